use super::console::{Console, cancelled};
use super::install;
use super::options::DryRun;
use crate::compare::noun;
use crate::error::Result;
use crate::facts::Kind;
use crate::install::git_hooks::Hooks;
use crate::install::github_workflow;
use crate::plans::init::{Init as Starter, Questions, Started};
use crate::report::Report;
use crate::source::Repo;
use crate::text::counted;
use crate::trust::{Signer, remember_key};
use crate::writer::Plan;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard init --key ~/.ssh/agentguard\n  agentguard init --adopt    With packets that carry no hash yet"
)]
pub(super) struct Init {
    /// A private key, or the public key of one in ssh-agent; `sign` remembers it [default: git's SSH
    /// user.signingkey]
    #[arg(long, value_name = "KEY")]
    key: Option<String>,
    /// The signer's name in the policy [default: from git's user.name]
    #[arg(long, value_name = "NAME")]
    signer: Option<String>,
    /// Ask nothing, and guard the agent folders and registries that are found too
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

struct Asking<'a> {
    console: &'a Console,
    asks: bool,
}

impl Questions for Asking<'_> {
    fn guards_folder(&self, folder: &str) -> Result<bool> {
        Ok(!self.asks
            || self.console.confirm(&format!(
                "No client reads {folder}/, but it holds agents. Guard them too?"
            ))?)
    }

    fn guards_registry(&self, path: &str) -> Result<bool> {
        let question = format!("{path} binds roles to models. Guard it too?");
        Ok(!self.asks || !self.console.can_ask() || self.console.confirm(&question)?)
    }

    fn which_table(&self, what: &str, paths: &[&str]) -> Result<Option<usize>> {
        if !self.asks || !self.console.can_ask() {
            return Ok(None);
        }
        let choices = crate::text::joined(
            paths
                .iter()
                .zip(1..)
                .map(|(path, number)| format!("{number}) {path}")),
        );
        loop {
            let answer = self
                .console
                .ask(&format!("Which is {what}? {choices}:"))?
                .ok_or_else(cancelled)?;
            let is_answer =
                |(path, number): (&&str, usize)| answer == *path || answer == number.to_string();
            if let Some(index) = paths.iter().zip(1..).position(is_answer) {
                return Ok(Some(index));
            }
        }
    }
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
            questions: &Asking {
                console,
                asks: !self.yes,
            },
        };
        let mut plan = Plan::default();
        if let Some(key) = &self.key {
            remember_key(&repo, key, &mut plan)?;
        }
        let advice = if self.no_hooks {
            None
        } else {
            Some(Hooks::locate(&repo).install(Default::default(), &mut plan)?)
        };
        let Started {
            plan,
            roster,
            digest,
            mut report,
        } = match starter.plan(plan)? {
            Ok(started) => started,
            Err(refusal) => return Ok(refusal.with_notes(["nothing was written".to_owned()])),
        };
        console.apply(&plan, self.write.dry_run, &mut report, |path| {
            repo.display_path(path)
        })?;
        advice
            .into_iter()
            .for_each(|advice| install::advise(console, advice, &mut report));

        let count = |kinds: &[Kind]| {
            roster
                .subjects
                .all
                .iter()
                .filter(|subject| kinds.contains(&subject.kind))
                .count()
        };
        let mut counts = vec![(count(&[Kind::Role, Kind::Registered]), "role")];
        let others = [
            Kind::Agent,
            Kind::Skill,
            Kind::Command,
            Kind::CiAgent,
            Kind::Project,
            Kind::Code,
        ];
        counts.extend(others.map(|kind| (count(&[kind]), noun(kind))));
        counts.push((roster.legacy_packets.len(), "legacy packet"));
        let contents = crate::text::joined(
            counts
                .into_iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, noun)| counted(count, noun)),
        );
        console.say(format!(
            "{} roster 1: {}",
            if self.write.dry_run {
                "would sign"
            } else {
                "signed"
            },
            if contents.is_empty() {
                "no power is granted yet"
            } else {
                &contents
            }
        ));
        if self.write.dry_run {
            return Ok(report);
        }
        let workflow = github_workflow(&digest, &repo.default_branch_name()?, &roster.policy);
        console.say(format!("digest: {digest}"));
        console.say("");
        console.say("Commit these files. Local hooks can be skipped, so also save this as");
        console.say(".github/workflows/agentguard.yml and make it a required check:");
        console.say("");
        workflow.lines().for_each(|line| console.say(line));
        console.say("");
        if self.force {
            report.notes.push("this chain does not continue the old one, so every check refuses it: commit with `--no-verify`, and have an administrator override the check once".to_owned());
        }
        report.detail("digest", digest);
        report.detail("ci_snippet", workflow);
        Ok(report)
    }
}
