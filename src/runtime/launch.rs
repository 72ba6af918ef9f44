//! Whether a client may be started on the working tree.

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
    let status = check.newest_approved()?;
    let mut report = check.refusals(&status)?;
    if let Some(chain) = status.chain.as_ref().filter(|_| report.ok())
        && let Some(whole) = with_ignored_files(repo, &source, chain)?
    {
        let ignored = Check {
            source: &whole,
            ..check
        }
        .refusals(&status)?;
        let help =
            "git ignores this file, so nobody else has approved it: check that it is your own";
        for finding in ignored.findings {
            report.findings.push(finding.only_told().help(help));
        }
    }
    Ok(report)
}

impl Check<'_> {
    /// The base's newest roster, or a later one that has all its signatures.
    fn newest_approved(&self) -> Result<ChainStatus> {
        let status = self.chain_status()?.ok_or_else(not_guarded)?;
        let mut status = status.without_pending();
        if status.is_behind() {
            status.chain = self.chain_of_base()?;
        }
        status.may_be_unfinished = status.chain.is_some();
        Ok(status)
    }

    fn refusals(&self, status: &ChainStatus) -> Result<Report> {
        let mut report = self.run_with(Some(status))?.unwrap_or_default();
        let is_about_the_roster =
            |finding: &Finding| [Rule::RosterBehind, Rule::RosterPending].contains(&finding.rule);
        let has_other_roster = status.problems.iter().any(is_about_the_roster);
        report.findings.retain(|finding| {
            // No client reads these two files, which belong to the branch's own roster.
            let is_of_the_other = has_other_roster
                && [Rule::PolicyUnsigned, Rule::SpecUnsigned].contains(&finding.rule);
            !is_of_the_other && (finding.is_error() || is_about_the_roster(finding))
        });
        if let Some(base) = self.baseline.base.as_ref().filter(|_| status.is_behind()) {
            // An agent that was added since gives this tree no power by being absent.
            let own = Chain::verified_part(self.source)?;
            let had = |role: &str| {
                own.iter()
                    .flat_map(|chain| &chain.newest().roster.subjects.all)
                    .any(|subject| subject.label() == role)
            };
            report.findings.retain(|finding| {
                finding.rule != Rule::RoleMissing || finding.role.as_deref().is_none_or(had)
            });
            let base = shell_word(&base.name);
            for Finding { change, help, .. } in &mut report.findings {
                if change.is_some() {
                    *help = format!("merge {base}, whose roster is newer; or else {help}");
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
