mod markdown;

use serde_json::json;

use super::console::{Console, Format};
use super::verify::commit_named;
use crate::base::{Baseline, Proposed};
use crate::environment::is_ci;
use crate::error::{Error, Result};
use crate::history::{approvals, changes_between};
use crate::report::{Report, Unread};
use crate::source::{ObjectId, Repo, Source, Tip};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agentguard diff\n  agentguard diff origin/main HEAD --format markdown"
)]
pub(super) struct Diff {
    /// The older commit [default: where this branch left the default branch]
    #[arg(value_name = "A")]
    from: Option<String>,
    /// The newer commit [default: the working tree]
    #[arg(value_name = "B")]
    to: Option<String>,
    /// The branch that the change is headed for [default: CI's event, or the default branch]
    #[arg(long, value_name = "BRANCH", conflicts_with = "from")]
    base: Option<String>,
}

impl Diff {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let (from, to) = self.commits(&repo)?;
        let old = Source::commit(&repo, from)?;
        let (new, tips) = match to {
            Some(commit) => (Source::commit(&repo, commit)?, vec![commit]),
            None => (Source::working_tree(&repo)?, repo.next_parents()?),
        };
        let (mut problems, mut report) = (Vec::new(), Report::default());
        let changes = changes_between(&old, &new)?.report_to(&mut problems);
        let unread = Unread::from_problems(&problems);
        let mut approvals = None;
        if matches!(console.format, Format::Markdown | Format::Json) && !changes.is_empty() {
            // The changes are worth showing even where the check cannot be made.
            match approvals::for_each(&repo, from, &new, &tips, &changes) {
                Ok(found) => approvals = found,
                Err(error) => report
                    .notes
                    .push(format!("cannot tell what is approved: {error}")),
            }
        }
        match console.format {
            Format::Markdown => {
                console.print(&markdown::table(&changes, approvals.as_deref(), &unread))
            }
            _ if changes.is_empty() && unread.is_empty() => console.answer("no change in meaning"),
            _ => {
                console.changes(&changes);
                unread
                    .iter()
                    .for_each(|file| console.answer(file.to_string()));
            }
        }
        let mut listed: Vec<_> = changes.iter().map(|change| json!(change)).collect();
        for (change, approval) in listed.iter_mut().zip(approvals.iter().flatten()) {
            change["approval"] = json!(approval);
        }
        report.detail("changes", listed);
        report.detail("unread", unread);
        Ok(report)
    }

    /// The older commit, and the newer one unless that is the working tree.
    fn commits(&self, repo: &Repo) -> Result<(ObjectId, Option<ObjectId>)> {
        if let Some(from) = &self.from {
            let to = self.to.as_ref().map(|name| commit_named(repo, name));
            return Ok((commit_named(repo, from)?, to.transpose()?));
        }
        let baseline = Baseline::of_review(repo, self.base.as_deref())?;
        let Some(Tip { commit: base, .. }) = baseline.base else {
            return Err(Error::new("there is no commit to compare with yet"));
        };
        if is_ci()
            && let Proposed::InsteadOfCheckout(head) = Proposed::find(repo, &baseline)?
        {
            let fork = repo.objects.merge_bases(base, &[head])?.pop();
            return Ok((fork.unwrap_or(base), Some(head)));
        }
        Ok((repo.fork_point(base)?, None))
    }
}
