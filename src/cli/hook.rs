use std::io::IsTerminal;

use super::console::{read_stdin, to_stderr};
use super::verify::Verify;
use super::{Console, Trust};
use crate::check::push::{Commits, Update};
use crate::error::{Error, Result};
use crate::facts::queue::outside_folders;
use crate::report::{Finding, Report};
use crate::runtime::claude_hook::{self, Answer};
use crate::source::{Branch, Repo, Tags};

const MAX_INPUT_BYTES: u64 = 128 << 20;

/// Entry points for git's hooks and Claude Code's
#[derive(clap::Subcommand)]
pub(super) enum Hook {
    /// Check the index, for pre-commit and pre-merge-commit
    PreCommit(Trust),
    /// Check the tip of each ref that is about to be pushed
    PrePush {
        /// The remote's name and address, as git passes them
        #[arg(value_name = "REMOTE")]
        remote: Vec<String>,
        #[command(flatten)]
        push: Push,
    },
    /// Check the tip of each ref that a server is receiving
    PreReceive(Push),
    /// Check a spawn or a subagent's tool call, given on standard input
    ClaudeCode(Trust),
}

#[derive(clap::Args)]
pub(super) struct Push {
    #[command(flatten)]
    trust: Trust,
    /// Also check every commit since the base
    #[arg(long)]
    each_commit: bool,
}

impl Hook {
    pub fn run(self, console: &Console) -> Result<Report> {
        let report = match self {
            Self::ClaudeCode(trust) => return claude_code(console, &trust),
            Self::PreCommit(trust) => Verify::staged(trust).check(None)?,
            Self::PrePush { remote, push } => push.sending(remote.into_iter().next())?,
            Self::PreReceive(push) => push.receiving()?,
        };
        let mut report = report.unwrap_or_else(|| Report {
            notes: vec!["agentguard found no signed roster, so it checked nothing".to_owned()],
            ..Report::default()
        });
        report.sort();
        Ok(report)
    }
}

impl Push {
    fn sending(&self, remote: Option<String>) -> Result<Option<Report>> {
        let repo = Repo::from_environment()?;
        let remote = remote
            .or_else(|| std::env::var("PRE_COMMIT_REMOTE_NAME").ok())
            .filter(|name| repo.config(&format!("remote.{name}.url")).is_some());
        let remote = remote.unwrap_or_else(|| repo.main_remote());
        // A local ref can be any expression, spaces included, so count from the right.
        let mut updates = read_updates(&repo, |words| match words {
            [_, .., new, name, old] => Some([name, old, new]),
            _ => None,
        })?;
        updates.extend(update_from_pre_commit(&repo, &remote)?.filter(|_| updates.is_empty()));
        let default = repo.default_branch(&remote)?;
        let mut notes = Vec::new();
        let outside = outside_folders(&repo, &[], &mut notes)?;
        let report = self.check(&repo, &updates, default.as_slice(), &outside)?;
        Ok(report.map(|report| Report { notes, ..report }))
    }

    fn receiving(&self) -> Result<Option<Report>> {
        let repo = Repo::from_environment()?;
        let updates = read_updates(&repo, |words| match words {
            [old, new, name] => Some([name, old, new]),
            _ => None,
        })?;
        self.check(&repo, &updates, &repo.served_default_branches()?, &[])
    }

    fn check(
        &self,
        repo: &Repo,
        updates: &[Update],
        defaults: &[Branch],
        outside_queues: &[std::path::PathBuf],
    ) -> Result<Option<Report>> {
        let commits = Commits { repo, trusted: &self.trust.digests()?, outside_queues, each_commit: self.each_commit };
        let report = commits.check_push(updates, defaults)?;
        // Only a pushed branch makes the lack of a roster worth a remark.
        let has_branch = updates.iter().any(|update| update.new.is_some() && update.name.starts_with("refs/heads/"));
        Ok(report.or_else(|| (!has_branch).then(Report::default)))
    }
}

/// `fields` picks the ref's name, old id and new id from a line's words.
fn read_updates(
    repo: &Repo,
    fields: impl for<'a> Fn(&'a [&'a str]) -> Option<[&'a &'a str; 3]>,
) -> Result<Vec<Update>> {
    let input = if std::io::stdin().is_terminal() { Vec::new() } else { read_stdin(MAX_INPUT_BYTES)? };
    let id = |hex: &str| repo.object_id(hex).map(|id| Some(id).filter(|id| !id.is_null()));
    let update = |line: &str| {
        let words: Vec<&str> = line.split_ascii_whitespace().collect();
        let [name, old, new] = fields(&words)
            .ok_or_else(|| Error::new(format!("`{line:.200}` is not a ref update as git writes them")))?;
        Ok(Update { name: (*name).to_owned(), old: id(old)?, new: id(new)? })
    };
    String::from_utf8_lossy(&input).lines().filter(|line| !line.trim().is_empty()).map(update).collect()
}

/// pre-commit and prek keep git's input to themselves, and name one ref in the environment.
fn update_from_pre_commit(repo: &Repo, remote: &str) -> Result<Option<Update>> {
    let Ok(name) = std::env::var("PRE_COMMIT_REMOTE_BRANCH") else { return Ok(None) };
    let pushed = std::env::var("PRE_COMMIT_TO_REF")
        .or_else(|_| std::env::var("PRE_COMMIT_LOCAL_BRANCH"))
        .unwrap_or_else(|_| "HEAD".to_owned());
    let new = repo
        .resolve(&pushed, Tags::Allowed)?
        .ok_or_else(|| Error::new(format!("{pushed}, which is being pushed, names no commit")))?;
    let old = repo.commit_of(&name.replacen("refs/heads/", &format!("refs/remotes/{remote}/"), 1))?;
    Ok(Some(Update { old: old.filter(|_| name.starts_with("refs/heads/")), name, new: Some(new) }))
}

/// Exit 2 blocks the call, with standard error as the reason. A pass must print nothing.
fn claude_code(console: &Console, trust: &Trust) -> Result<Report> {
    let reasons =
        |findings: &[Finding]| findings.iter().take(10).map(|finding| format!("{finding}\n")).collect::<String>();
    match claude_hook::answer(&read_stdin(MAX_INPUT_BYTES)?, || trust.digests())? {
        Answer::Pass => {}
        Answer::Refuse(findings) => {
            to_stderr(&reasons(&findings));
            return Err(Error::new("agentguard refused this call"));
        }
        Answer::Stop(findings) => {
            let reason = format!("agentguard stopped this agent.\n{}", reasons(&findings));
            let decision = serde_json::json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
            console.print(&format!(
                "{}\n",
                serde_json::json!({ "continue": false, "stopReason": reason, "hookSpecificOutput": decision })
            ));
        }
    }
    Ok(Report::default())
}
