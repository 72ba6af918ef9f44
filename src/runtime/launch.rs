//! Whether a client may be started on the working tree.

use std::collections::BTreeSet;

use super::gate::is_only_absent;
use crate::base::Baseline;
use crate::check::{Anchors, ChainStatus, Check, not_guarded};
use crate::error::Result;
use crate::readers::Search;
use crate::report::{Finding, Report};
use crate::rules::Rule;
use crate::source::{Paths, Repo, Source};
use crate::text::shell_word;
use crate::trust::Chain;

/// Checks the working tree before a client starts. An error forbids the start. A fault in a file
/// that git ignores is only a warning, since such a file is the user's own.
pub(crate) fn before_launch(repo: &Repo, anchors: &Anchors) -> Result<Report> {
    let baseline = Baseline::of_launch(repo)?;
    let (source, tips) = (Source::working_tree(repo)?, repo.next_parents()?);
    let check = Check::new(repo, &source, &baseline, &tips).under(anchors);
    let (status, only_in_the_base) = check.chain_in_force()?.ok_or_else(not_guarded)?;
    let mut report = check.refusals(&status, &only_in_the_base)?;
    if let Some(chain) = status.chain.as_ref().filter(|_| report.ok())
        && let Some(whole) = with_ignored_files(repo, &source, chain)?
    {
        let ignored = Check {
            source: &whole,
            ..check
        }
        .refusals(&status, &only_in_the_base)?;
        let help =
            "git ignores this file, so nobody else has approved it: check that it is your own";
        for finding in ignored.findings {
            report.findings.push(finding.only_told().help(help));
        }
    }
    Ok(report)
}

impl Check<'_> {
    fn refusals(
        &self,
        status: &ChainStatus,
        only_in_the_base: &BTreeSet<String>,
    ) -> Result<Report> {
        let mut report = self.run_with(Some(status))?.unwrap_or_default();
        let is_about_the_roster =
            |finding: &Finding| [Rule::RosterBehind, Rule::RosterPending].contains(&finding.rule);
        let is_stale = status.is_behind() || status.lacks_approvals;
        let has_other_roster = is_stale || status.problems.iter().any(is_about_the_roster);
        report.findings.retain(|finding| {
            // No client reads these two files, which belong to the branch's own roster.
            let is_of_the_other = has_other_roster
                && [Rule::PolicyUnsigned, Rule::SpecUnsigned].contains(&finding.rule);
            !is_of_the_other && (finding.is_error() || is_about_the_roster(finding))
        });
        if let Some(base) = self.baseline.base.as_ref().filter(|_| is_stale) {
            report
                .findings
                .retain(|finding| !is_only_absent(finding, only_in_the_base));
            let base = shell_word(&base.name);
            for Finding { change, help, .. } in &mut report.findings {
                if change.is_some() {
                    *help = format!("merge {base}, which has newer approvals; or else {help}");
                }
            }
        }
        // The warnings about a roster that is behind or pending only explain the errors, so without
        // an error they are noise.
        if report.ok() {
            report.findings.clear();
        }
        Ok(report)
    }
}

/// The working tree with the clients' files that git ignores. `None` if there are none.
fn with_ignored_files<'r>(
    repo: &'r Repo,
    tracked: &Source<'_>,
    chain: &Chain,
) -> Result<Option<Source<'r>>> {
    #![expect(clippy::disallowed_methods, reason = "only warnings come of it")]
    let search = chain.newest().roster.policy.search()?;
    let known = search.in_usual_places(tracked)?.despite_problems();
    let known = Paths::new(known.iter().map(|file| file.path.as_str()));
    // Build folders and virtual environments hold other people's projects.
    let search = Search {
        near: Some(&known),
        ..search
    };
    let mut files = search
        .in_usual_places(&Source::folder(repo.root()?))?
        .despite_problems();
    files.retain(|file| !known.contains(&file.path));
    if files.is_empty() {
        return Ok(None);
    }
    let paths = files.into_iter().map(|file| file.path);
    Source::working_tree_with(repo, paths).map(Some)
}
