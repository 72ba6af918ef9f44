mod history;

use serde_json::{Value, json};

use super::console::Console;
use super::verify::commit_named;
use crate::base::Baseline;
use crate::check::{Check, not_guarded};
use crate::compare::Change;
use crate::error::Result;
use crate::facts::RoleId;
use crate::history::weakenings;
use crate::report::{Report, Unread};
use crate::source::{Repo, Source};
use crate::trust::Link;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard log security-engineer\n  agentguard log --history    Works in any repository, with no set-up"
)]
pub(super) struct Log {
    /// Only what concerns this role
    role: Option<String>,
    /// List every commit that weakened a role or widened its power, whether or not anything is signed
    #[arg(long)]
    history: bool,
    /// Read this commit, or with --history start from it
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
}

pub(super) fn summary(link: &Link) -> Value {
    json!({
        "serial": link.roster.serial,
        "digest": link.digest,
        "signed_at": link.roster.signed_at,
        "reason": link.roster.reason,
        "coverage": link.roster.coverage.number(),
        "signers": link.signers(),
        "pending": link.awaits.is_some(),
    })
}

impl Log {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        if self.history {
            self.history(&repo, console)
        } else {
            self.approvals(&repo, console)
        }
    }

    /// Keeps the changes to the role that was asked for, and says whether any is left. With no
    /// role, all are kept, and a roster that changes nothing is shown too.
    fn narrow(&self, changes: &mut Vec<Change>) -> bool {
        let Some(wanted) = self.role.as_deref().map(RoleId::loosely) else {
            return true;
        };
        let is_wanted = |name: &str| {
            [name, name.rsplit(':').next().unwrap_or(name)]
                .iter()
                .any(|name| RoleId::loosely(name).answers_to(&wanted))
        };
        changes.retain(|change| change.role.as_deref().is_some_and(is_wanted));
        !changes.is_empty()
    }

    fn approvals(&self, repo: &Repo, console: &Console) -> Result<Report> {
        let (source, tips) = if self.rev.is_some() || repo.is_bare() {
            let commit = commit_named(repo, self.rev.as_deref().unwrap_or("HEAD"))?;
            (Source::commit(repo, commit)?, vec![commit])
        } else {
            (Source::working_tree(repo)?, repo.next_parents()?)
        };
        let chain_status = Check::new(repo, &source, &Baseline::lenient(repo)?, &tips)
            .chain_status()?
            .ok_or_else(|| not_guarded().with_help("`agentguard log --history` needs none"))?;
        let mut entries = Vec::new();
        let links = chain_status
            .chain
            .as_ref()
            .map_or(&[][..], |chain| chain.links());
        for (index, link) in links.iter().enumerate().rev() {
            let mut changes = match index.checked_sub(1) {
                Some(before) => link.roster.changes_since(&links[before].roster),
                None => link.roster.changes_since_nothing(),
            };
            if !self.narrow(&mut changes) {
                continue;
            }
            let (credit, time) = (link.credit(), &link.roster.signed_at);
            let pending = link.awaits.as_ref().map_or("", |_| " (pending)");
            console.answer(format!("{credit} on {time}{pending}"));
            console.answer(format!("  digest: {}", link.digest));
            match link.roster.reason.as_str() {
                "" => console.answer("  reason: none given"),
                reason => console.answer(format!("  reason: {reason}")),
            }
            console.changes(&changes);
            console.answer("");
            let mut entry = summary(link);
            entry["changes"] = json!(changes);
            entries.push(entry);
        }
        let mut report = Report::with_findings(chain_status.findings());
        if entries.is_empty()
            && let Some(role) = &self.role
        {
            report.notes.push(format!("no roster mentions {role}"));
        }
        report.detail("rosters", entries);
        Ok(report)
    }

    fn history(&self, repo: &Repo, console: &Console) -> Result<Report> {
        let tip = commit_named(repo, self.rev.as_deref().unwrap_or("HEAD"))?;
        let mut problems = Vec::new();
        let (mut found, total) = weakenings(repo, tip, |done, total| {
            console.progress(|| format!("read {done} of {total} commits"))
        })?
        .report_to(&mut problems);
        found.retain_mut(|weakening| self.narrow(&mut weakening.changes));
        let mut report = Report::default();
        history::print(console, &found, total, &mut report);
        if repo.is_shallow() {
            report.notes.push(
                "this clone is shallow: `git fetch --unshallow` gets the older commits".to_owned(),
            );
        }
        let unread = Unread::from_problems(&problems);
        report
            .notes
            .extend(unread.iter().map(|file| format!("in some commits, {file}")));
        report.detail("unread", unread);
        Ok(report)
    }
}
