//! Asks whether an earlier commit has a finding too, by running the same check on that commit.

use super::{Anchors, ChainStatus, Check, VerdictCache};
use crate::base::Baseline;
use crate::error::Result;
use crate::report::{Earlier, Finding, Grading, Report, Standing};
use crate::source::{ObjectId, Repo, Source};

impl Check<'_> {
    /// The graded findings of `commit`, or of an empty tree. It is judged under `status` if that is
    /// given, or else under its own chain. `--trust` and outside queues are no part of a commit, so
    /// an earlier one never excuses their faults.
    pub(super) fn findings_at(
        &self,
        commit: Option<ObjectId>,
        status: Option<&ChainStatus>,
    ) -> Result<Vec<Finding>> {
        let source = match commit {
            Some(commit) => self.source_at(commit)?,
            None => Source::empty(self.repo),
        };
        let baseline = Baseline {
            excuses_faults_of: None,
            ..self.baseline.clone()
        };
        let check = Check {
            baseline: &baseline,
            trusted: &[],
            outside_queues: &[],
            names_unread: false,
            ..self.moved_to(&source, commit.as_slice())
        };
        let report = match status {
            Some(status) => check.run_with(Some(status))?,
            None => check.run_with(check.chain_status()?.as_ref())?,
        };
        Ok(report.unwrap_or_default().findings)
    }

    /// A fault that someone forced onto the default branch must not stop everyone else's work.
    pub(super) fn excuse_faults_of_the_default_branch(
        &self,
        status: Option<&ChainStatus>,
        findings: &mut [Finding],
    ) {
        let grading = status.map_or(Grading::PLAIN, ChainStatus::grading);
        let mut errors = findings
            .iter_mut()
            .filter(|finding| grading.refuses(finding))
            .peekable();
        let Some(default) = self
            .baseline
            .excuses_faults_of
            .filter(|_| errors.peek().is_some())
        else {
            return;
        };
        // If that commit cannot be checked, it excuses nothing.
        let theirs = self.findings_at(Some(default), None).unwrap_or_default();
        let mut theirs: Earlier = theirs.iter().filter(|finding| finding.is_error()).collect();
        for error in errors.filter(|error| theirs.take(error)) {
            error.standing = Standing::Shared;
            error.help.insert_str(
                0,
                "the default branch has this fault too, and takes no change until it is mended: ",
            );
        }
    }
}

/// Keeps a hook from repeating itself: takes out of `report` each warning that one of the `earlier`
/// commits has too.
pub(crate) fn hide_old_warnings(
    repo: &Repo,
    anchors: &Anchors,
    verdicts: &VerdictCache,
    earlier: &[ObjectId],
    baseline: &Baseline,
    report: &mut Report,
) {
    let nothing = Source::empty(repo);
    // A fault of the default branch is an error there, so it is never hidden as an old warning.
    let baseline = Baseline {
        excuses_faults_of: None,
        ..baseline.clone()
    };
    let check = Check {
        is_quick: true,
        may_use_a_cache: true,
        org: anchors.org.as_ref(),
        ..Check::new(repo, &nothing, &baseline, &[])
    };
    let is_warning = |finding: &Finding| !finding.is_error();
    let mut earlier = earlier.to_vec();
    earlier.dedup();
    for commit in earlier {
        // If that commit cannot be checked, every warning is shown.
        if report.findings.iter().any(is_warning)
            && let Ok(Some(old)) = verdicts.commit(commit, &check)
        {
            let old: Earlier = old.findings.iter().filter(|old| is_warning(old)).collect();
            report
                .old_warnings
                .extend(old.take_even_if_moved(&mut report.findings, is_warning));
        }
    }
}
