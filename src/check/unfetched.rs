//! A hook in a sparse, partial clone, which lacks the guarded files that are not checked out.

use std::collections::BTreeSet;

use super::Check;
use crate::compare::Change;
use crate::error::{Error, Result};
use crate::report::{Earlier, Report};
use crate::source::Source;
use crate::tree::Tree;

const ADD_THE_CHAIN: &str = "run `git sparse-checkout add .agentguard`";

impl Check<'_> {
    /// `report` is about the files that the clone has, or `None` if the chain is not among them. The
    /// reference tree lacks the same files, so whatever is found there too comes of that lack.
    pub(super) fn beside_unfetched(&self, report: Option<Report>) -> Result<Report> {
        let reference = self.reference()?;
        if self.baseline.strict {
            self.refuse_unfetched_changes()?;
        }
        let Some(mut report) = report else {
            let earlier = match reference {
                Some(commit) => self.source_at(commit)?,
                None => Source::empty(self.repo),
            };
            return self.without_the_chain(&earlier);
        };
        let earlier = self.findings_at(reference, None)?;
        let mut earlier: Earlier = earlier.iter().collect();
        report.findings.retain(|finding| !earlier.take(finding));
        Ok(report)
    }

    /// A protected ref may not gain a file that nobody has read.
    fn refuse_unfetched_changes(&self) -> Result<()> {
        let (Some(base), [tip]) = (&self.baseline.base, self.tips) else {
            return Ok(());
        };
        let [base, own] = [base.commit, *tip].map(|commit| Source::commit(self.repo, commit));
        let (base, own) = (base?, own?);
        for path in self.source.unfetched() {
            if !own.has_same_entry(&base, &path)? {
                let message =
                    format!("{path} has changed, and this partial clone has not fetched it");
                return Err(
                    Error::new(message).with_help("check it out with `git sparse-checkout add`")
                );
            }
        }
        Ok(())
    }

    /// With no roster to read, only a change that could need no approval passes.
    #[expect(
        clippy::disallowed_methods,
        reason = "new problems are looked for below"
    )]
    fn without_the_chain(&self, earlier: &Source<'_>) -> Result<Report> {
        let nothing_ignored = BTreeSet::new();
        let old = Tree::read_widely(earlier, None, &nothing_ignored)?.despite_problems();
        let mut problems = Vec::new();
        let new = Tree::read_widely(self.source, None, &nothing_ignored)?.report_to(&mut problems);
        let changes = new.changes_since(&old);
        let unread = problems
            .iter()
            .filter_map(|problem| problem.path.as_deref());
        let mut paths = (changes.iter().filter(|change| change.is_breach()))
            .map(|Change { path, .. }| path.as_str())
            .chain(unread.filter(|path| !old.subjects.is_unread(path)));
        if let Some(path) = paths.next() {
            let message = format!(
                "{path} has changed, and this partial clone has not fetched the signed roster"
            );
            return Err(Error::new(message).with_help(ADD_THE_CHAIN));
        }
        let note = format!(
            "this clone lacks the signed roster, so pinned files and scripts were not checked: {ADD_THE_CHAIN}"
        );
        Ok(Report::default().with_notes([note]))
    }
}
