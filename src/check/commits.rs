//! Checks a commit, and on request all that it adds to the base.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Anchors, Check, VerdictCache};
use crate::base::Baseline;
use crate::digest::Digest;
use crate::error::Result;
use crate::report::{Finding, Report};
use crate::source::{ObjectId, Repo, Source};

pub(crate) struct Commits<'a> {
    pub repo: &'a Repo,
    pub anchors: &'a Anchors,
    pub outside_queues: &'a [PathBuf],
    pub each_commit: bool,
    /// A hook leaves out what the change did not bring: older warnings, and files that are not read.
    pub is_a_hook: bool,
    pub verdicts: VerdictCache,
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
        if self.each_commit {
            self.repo.expect_many_commits();
        }
        let mut report =
            self.check_one(tip, baseline, &self.anchors.trusted, self.outside_queues)?;
        if self.each_commit {
            // On the way to a tip, a roster may await its co-signer and a branch its merge.
            let on_the_way = Baseline {
                strict: false,
                heeds_requests: false,
                replaces_base: false,
                lands_as_it_is: false,
                ..baseline.clone()
            };
            let still_pending: Vec<Digest> = report
                .iter()
                .flat_map(|report| &report.findings)
                .filter(|finding| finding.is_requested)
                .filter_map(|finding| Some(finding.change.as_ref()?.digest))
                .collect();
            let mut said = HashSet::new();
            for commit in self
                .repo
                .objects
                .commits_since(tip, baseline.base.as_ref().map(|base| base.commit))?
                .into_iter()
                .filter(|id| *id != tip)
            {
                let mut earlier = self.check_one(commit, &on_the_way, &[], &[])?;
                if let Some(earlier) = &mut earlier {
                    earlier.findings.retain(|finding| {
                        let is_pending = finding
                            .to_request()
                            .is_some_and(|id| still_pending.contains(&id));
                        finding.is_error() && !(finding.is_requested && is_pending)
                    });
                    self.drop_approved(&mut earlier.findings, commit, tip, &on_the_way)?;
                    // The report would drop the repeats too, but only at its end.
                    earlier.findings.retain(|finding| {
                        said.insert((finding.identity(), finding.line, finding.column))
                    });
                }
                combine(&mut report, earlier);
            }
        }
        Ok(report)
    }

    /// A change in `commit` may land if the `tip` approves it, as it does after `approve`.
    fn drop_approved(
        &self,
        errors: &mut Vec<Finding>,
        commit: ObjectId,
        tip: ObjectId,
        baseline: &Baseline,
    ) -> Result<()> {
        if errors.iter().all(|error| error.change.is_none()) {
            return Ok(());
        }
        // What is wrong with that chain has been reported for the tip itself.
        let (at_tip, tips) = (Source::commit(self.repo, tip)?, [tip]);
        let status = Check::new(self.repo, &at_tip, baseline, &tips).chain_status()?;
        let Some(chain) = status.and_then(|status| status.chain) else {
            return Ok(());
        };
        let source = Source::commit(self.repo, commit)?;
        let (unapproved, _) = Check::new(self.repo, &source, baseline, &[commit]).judge(&chain)?;
        errors.retain(|error| {
            let is_the_same = |other: &Finding| {
                let changes = other.change.as_ref().zip(error.change.as_ref());
                changes.is_some_and(|(theirs, own)| {
                    theirs.digest == own.digest || (other.is_error() && theirs.overlaps(own))
                })
            };
            error.change.is_none() || unapproved.iter().any(is_the_same)
        });
        for error in errors.iter_mut().filter(|error| error.is_requested) {
            error.help = "this commit asks for a change that nobody has approved: squash it away, or have the change signed".to_owned();
        }
        Ok(())
    }

    fn check_one(
        &self,
        commit: ObjectId,
        baseline: &Baseline,
        trusted: &[Digest],
        outside_queues: &[PathBuf],
    ) -> Result<Option<Report>> {
        let nothing = Source::empty(self.repo);
        let check = Check {
            trusted,
            org: self.anchors.org.as_ref(),
            names_unread: !self.is_a_hook,
            is_quick: self.is_a_hook,
            may_use_a_cache: self.is_a_hook,
            outside_queues,
            ..Check::new(self.repo, &nothing, baseline, &[])
        };
        let mut report = self.verdicts.commit(commit, &check)?;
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
