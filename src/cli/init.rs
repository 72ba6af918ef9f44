use super::{Console, DryRun, install};
use crate::check::stance::default_branch;
use crate::edit::init::{Init as Starter, Started};
use crate::error::Result;
use crate::install::git_hooks::Hooks;
use crate::install::github_workflow;
use crate::report::Report;
use crate::source::Repo;
use crate::text::counted;
use crate::trust::Signer;

/// Sign today's roles and definitions, and install the hooks
///
/// Finds tables, queues and definitions, then writes the policy, a SPEC table if there is only a
/// roster, the hash record and roster 1. If `verify` would then fail, it writes nothing.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard init --key ~/.ssh/agentguard\n  agentguard init --adopt    With packets that carry no hash yet"
)]
pub(super) struct Init {
    /// A private key, or the public key of one in ssh-agent [default: git's SSH user.signingkey]
    #[arg(long, value_name = "KEY")]
    key: Option<String>,
    /// The signer's name in the policy [default: from git's user.name]
    #[arg(long, value_name = "NAME")]
    signer: Option<String>,
    /// Ask nothing, and guard agent folders in other layouts too
    #[arg(long, short)]
    yes: bool,
    /// Sign the packets that already exist as legacy
    #[arg(long)]
    adopt: bool,
    /// Do not install the git hooks
    #[arg(long)]
    no_hooks: bool,
    /// Start a new chain in place of the present one, after lost keys
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    write: DryRun,
}

impl Init {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let signer = Signer::find(&repo, self.key.as_deref())?;
        let _lock = self.write.lock(&repo)?;
        let starter = Starter {
            repo: &repo,
            signer: &signer,
            signer_name: self.signer.as_deref(),
            adopts_packets: self.adopt,
            replaces_chain: self.force,
        };
        let accepts = |glob: &str| {
            Ok(self.yes
                || console.confirm(&format!("No harness reads {glob}, but it holds agents. Guard them too?"))?)
        };
        let Started { mut plan, roster, digest, mut report } = match starter.plan(accepts)? {
            Ok(started) => started,
            Err(refusal) => return Ok(refusal.with_notes(["nothing was written".to_owned()])),
        };
        let advice = if self.no_hooks { None } else { Some(Hooks::of(&repo).install(&mut plan)?) };
        console.apply(&plan, self.write.dry_run, &mut report, |path| repo.display_path(path))?;
        advice.into_iter().for_each(|advice| install::advise(console, advice, &mut report));

        let counts = [
            (roster.roles.len(), "role"),
            (roster.agents.definitions.len(), "definition"),
            (roster.legacy_packets.len(), "legacy packet"),
        ];
        let contents = crate::text::joined(
            counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)),
        );
        console.say(format!("{} roster 1: {contents}", if self.write.dry_run { "would sign" } else { "signed" }));
        if self.write.dry_run {
            return Ok(report);
        }
        let branch = default_branch(&repo)?
            .map(|branch| branch.name)
            .or(repo.symbolic_target("HEAD")?)
            .unwrap_or_else(|| "main".to_owned());
        let workflow = github_workflow(&digest, branch.trim_start_matches("refs/heads/"));
        console.say(format!("digest: {digest}"));
        console.say("");
        console.say("Commit these files. Local hooks can be skipped, so also save this as");
        console.say(".github/workflows/agentguard.yml and make it a required check:");
        console.say("");
        workflow.lines().for_each(|line| console.say(line));
        console.say("");
        if self.force {
            report.notes.push("this chain does not continue the old one, so every check refuses it: an administrator must override that once".to_owned());
        }
        report.detail("digest", digest);
        report.detail("ci_snippet", workflow);
        Ok(report)
    }
}
