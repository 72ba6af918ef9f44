use std::path::PathBuf;

use super::console::Console;
use super::options::DryRun;
use crate::clients::claude_code::install as claude_code;
use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::files::Plan;
use crate::install::git_hooks::Hooks;
use crate::install::{ServerOptions, is_on_path};
use crate::report::Report;
use crate::source::Repo;
use crate::trust::OrgChoice;

/// Wire the hooks into this clone, or pre-receive into a bare repository
///
/// Hooks that are already there keep running. A `core.hooksPath` that is set stays as it is.
/// A server's options are kept in its git configuration, and a later `install` keeps them.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard install --claude-code\n  agentguard -C /srv/git/project.git install --each-commit"
)]
pub(super) struct Install {
    /// Also add the run-time hook to .claude/settings.json
    #[arg(long)]
    claude_code: bool,
    /// On a server: check every pushed commit, and not only each tip
    #[arg(long)]
    each_commit: bool,
    /// On a server: require each chain to hold the roster with this digest, in place of any earlier
    /// one
    #[arg(long, value_name = "DIGEST", value_delimiter = ',')]
    trust: Vec<Digest>,
    /// On a server: hold every push to the organisation that has this clone
    #[arg(long, value_name = "DIR")]
    org: Option<PathBuf>,
    /// On a server: require the organisation's chain to hold the roster with this digest
    #[arg(long, value_name = "DIGEST", value_delimiter = ',', requires = "org")]
    org_trust: Vec<Digest>,
    #[command(flatten)]
    write: DryRun,
}

/// Take the hooks out of this clone, and put back those that were there before
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agentguard uninstall --dry-run")]
pub(super) struct Uninstall {
    /// Also remove the run-time hook from .claude/settings.json
    #[arg(long)]
    claude_code: bool,
    #[command(flatten)]
    write: DryRun,
}

impl Install {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let _lock = self.write.lock(&repo)?;
        let (mut plan, mut report) = (Plan::default(), Report::default());
        let asked = ServerOptions {
            each_commit: self.each_commit,
            trusted: self.trust,
            org: OrgChoice {
                folder: self
                    .org
                    .map(std::path::absolute)
                    .transpose()
                    .context("cannot find `--org`")?,
                trusted: self.org_trust,
            },
        };
        if !repo.is_bare() && asked != ServerOptions::default() {
            return Err(Error::new(
                "`--each-commit`, `--trust` and `--org` are options of a server, and this repository is not bare",
            )
            .with_help("run this in the server's repository; in CI, give the same flags to `verify`; in a clone, set `git config agentguard.org`"));
        }
        // One that cannot be read would refuse every push.
        asked.org.open()?;
        let advice = Hooks::of(&repo).install(asked, &mut plan)?;
        report.notes.extend(unborn_head(&repo)?);
        if self.claude_code {
            claude_code::install(repo.root()?, &mut plan)?;
            report
                .notes
                .push("run `agentguard sign`, so that the Claude Code hook cannot be removed without a key".to_owned());
        }
        console.apply(&plan, self.write.dry_run, &mut report, |path| {
            repo.display_path(path)
        })?;
        if plan.is_empty() && advice.is_empty() {
            console.say("the hooks are already installed");
        }
        advise(console, advice, &mut report);
        Ok(report)
    }
}

/// A note for a server that has branches, none of which its `HEAD` names.
pub(super) fn unborn_head(repo: &Repo) -> Result<Option<String>> {
    let is_lost =
        repo.is_bare() && repo.commit_of("HEAD")?.is_none() && !repo.all_refs()?.is_empty();
    Ok(is_lost.then(|| {
        "HEAD names no branch: set it with `git symbolic-ref HEAD refs/heads/BRANCH`".to_owned()
    }))
}

/// Tells what must be done by hand before the hooks run.
pub(super) fn advise(console: &Console, advice: Vec<String>, report: &mut Report) {
    advice
        .iter()
        .flat_map(|text| [""].into_iter().chain(text.lines()))
        .for_each(|line| console.answer(line));
    report.detail("advice", advice);
    if !is_on_path() {
        report.notes.push(
            "agentguard is not on PATH, and the hooks refuse everything until it is".to_owned(),
        );
    }
}

impl Uninstall {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let _lock = self.write.lock(&repo)?;
        let mut plan = Plan::default();
        let mut report = Report {
            notes: Hooks::of(&repo).uninstall(&mut plan)?,
            ..Report::default()
        };
        if self.claude_code {
            claude_code::uninstall(repo.root()?, &mut plan)?;
        }
        console.apply(&plan, self.write.dry_run, &mut report, |path| {
            repo.display_path(path)
        })?;
        if plan.is_empty() {
            console.say("there was nothing to remove");
        }
        Ok(report)
    }
}
