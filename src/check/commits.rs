//! Checks a commit, and on request all that it adds to the base.

use std::path::PathBuf;

use super::{Baseline, Check};
use crate::digest::Digest;
use crate::error::Result;
use crate::report::{Finding, Report};
use crate::source::{ObjectId, Repo, Source};

pub(crate) struct Commits<'a> {
    pub repo: &'a Repo,
    pub trusted: &'a [Digest],
    pub outside_queues: &'a [PathBuf],
    pub each_commit: bool,
}

/// Adds `more` to `all`. Either is `None` where there was no chain to check against.
pub(crate) fn combine(all: &mut Option<Report>, more: Option<Report>) {
    if let Some(more) = more {
        all.get_or_insert_default().absorb(more);
    }
}

impl Commits<'_> {
    /// Checks `tip`, and with `each_commit` all that it adds to the base.
    pub fn check(&self, tip: ObjectId, baseline: &Baseline) -> Result<Option<Report>> {
        let mut report = self.check_one(tip, baseline, self.trusted, self.outside_queues)?;
        if self.each_commit {
            // On the way to a tip, a roster may await its co-signer and a branch its merge.
            let on_the_way = Baseline {
                strict: false,
                ..baseline.clone()
            };
            for commit in self
                .repo
                .objects
                .commits_since(tip, baseline.base.as_ref().map(|base| base.commit))?
                .into_iter()
                .filter(|id| *id != tip)
            {
                let mut earlier = self.check_one(commit, &on_the_way, &[], &[])?;
                earlier
                    .iter_mut()
                    .for_each(|earlier| earlier.findings.retain(Finding::is_error));
                combine(&mut report, earlier);
            }
        }
        Ok(report)
    }

    fn check_one(
        &self,
        commit: ObjectId,
        baseline: &Baseline,
        trusted: &[Digest],
        outside_queues: &[PathBuf],
    ) -> Result<Option<Report>> {
        let source = Source::commit(self.repo, commit)?;
        let mut report = Check {
            trusted,
            outside_queues,
            ..Check::new(self.repo, &source, baseline, &[commit])
        }
        .run()?;
        let in_commit = |finding: &&mut Finding| {
            !finding
                .path
                .as_ref()
                .is_some_and(|path| std::path::Path::new(path).is_absolute())
        };
        for finding in report
            .iter_mut()
            .flat_map(|report| &mut report.findings)
            .filter(in_commit)
        {
            finding.commit = Some(commit.to_string());
        }
        Ok(report)
    }
}
