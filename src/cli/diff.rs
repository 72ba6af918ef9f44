use super::console::{Console, Format};
use super::verify::commit_named;
use crate::check::Baseline;
use crate::check::history::changes_between;
use crate::compare::{Change, Effect};
use crate::error::{Error, Result};
use crate::report::escape::markdown;
use crate::report::{Report, Unread};
use crate::source::{Repo, Source};
use crate::text::counted;

/// Show changes in meaning, weakenings first
///
/// Needs no set-up, and judges nothing: it exits 0 whatever it finds.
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
}

impl Diff {
    pub fn run(self, console: &Console) -> Result<Report> {
        let repo = Repo::from_environment()?;
        let from = match &self.from {
            Some(revision) => commit_named(&repo, revision)?,
            None => {
                let base = Baseline::lenient(&repo)?
                    .base
                    .ok_or_else(|| Error::new("there is no commit to compare with yet"))?
                    .commit;
                repo.fork_point(base)?
            }
        };
        let old = Source::commit(&repo, from)?;
        let new = self.to.as_ref().map_or_else(
            || Source::working_tree(&repo),
            |revision| Source::commit(&repo, commit_named(&repo, revision)?),
        )?;
        let mut problems = Vec::new();
        let changes = changes_between(&old, &new)?.report_to(&mut problems);
        let unread = Unread::of(&problems);
        match console.format {
            Format::Markdown => console.print(&as_markdown(&changes, &unread)),
            _ if changes.is_empty() && unread.is_empty() => console.answer("no change in meaning"),
            _ => {
                console.changes(&changes);
                unread
                    .iter()
                    .for_each(|file| console.answer(file.to_string()));
            }
        }
        let mut report = Report::default();
        report.detail("changes", changes);
        report.detail("unread", unread);
        Ok(report)
    }
}

fn as_markdown(changes: &[Change], unread: &[Unread]) -> String {
    if changes.is_empty() && unread.is_empty() {
        return "**agentguard:** no change in meaning.\n".to_owned();
    }
    let weakenings = changes
        .iter()
        .filter(|change| change.effect == Effect::Weaker)
        .count();
    let rows = changes.iter().map(|change| {
        let effect = if change.effect <= Effect::Unranked {
            format!("**{}**", change.effect)
        } else {
            change.effect.to_string()
        };
        let lines = [change.words().to_string()]
            .into_iter()
            .chain(change.facts());
        let what = lines
            .map(|line| markdown(&line))
            .collect::<Vec<_>>()
            .join("<br>");
        format!(
            "| {effect} | {} | {what} | {} |\n",
            markdown(change.role.as_deref().unwrap_or_default()),
            markdown(&change.path)
        )
    });
    let rows = rows.chain(unread.iter().map(|file| {
        format!(
            "| **not read** |  | {} | {} |\n",
            markdown(&file.reason),
            markdown(&file.path)
        )
    }));
    let gaps = if unread.is_empty() {
        String::new()
    } else {
        format!("; {} could not be read", counted(unread.len(), "file"))
    };
    let title = format!(
        "**agentguard:** {} in meaning, {}{gaps}.",
        counted(changes.len(), "change"),
        counted(weakenings, "weakening")
    );
    format!(
        "{title}\n\n| Effect | Role | Change | File |\n|---|---|---|---|\n{}",
        rows.collect::<String>()
    )
}
