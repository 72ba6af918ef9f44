//! Most commits only edit files that no check reads. So a check of the index that had nothing to say is
//! remembered, and passes again for as long as nothing that it went by has changed.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Anchors;
use super::cache::CacheFile;
use crate::base::Baseline;
use crate::digest::Digest;
use crate::error::Result;
use crate::report::{Checked, Report};
use crate::source::{Inputs, ObjectId, Repo};

#[derive(Serialize, Deserialize)]
struct Pass {
    inputs: Inputs,
    index: Digest,
    commits: Vec<String>,
    at: Timestamp,
    checked: Checked,
}

/// One way of checking the index.
pub(crate) struct StagedCheck<'a> {
    pub repo: &'a Repo,
    pub anchors: &'a Anchors,
    pub baseline: &'a Baseline,
    /// Tells apart the commands, which do not all print the same.
    pub name: &'a str,
}

impl StagedCheck<'_> {
    /// Gives what `check` would give. `is_silent` says whether a report would print nothing but its counts.
    pub fn run(
        &self,
        check: impl FnOnce() -> Result<Option<Report>>,
        is_silent: fn(&Report) -> bool,
    ) -> Result<Option<Report>> {
        let parents = self.repo.next_parents()?;
        let Some(file) = self.file(&parents) else {
            return check();
        };
        // A pass must be remembered for the very index that was checked.
        self.repo.hold_index()?;
        if let Some(pass) = file
            .read()
            .filter(|pass| self.still_holds(pass, &parents) == Some(true))
        {
            return Ok(Some(Report {
                checked: pass.checked,
                ..Report::default()
            }));
        }
        let at = Timestamp::now();
        let (report, inputs) = self.repo.record_inputs(check);
        let report = report?;
        if let Some(report) = report.as_ref().filter(|report| is_silent(report))
            && let Ok(index) = inputs.digest_of_the_index(self.repo)
            && let Some(commits) = self.commits(&inputs, &parents)
        {
            let commits = commits.iter().map(ObjectId::to_string).collect();
            file.write(&Pass {
                inputs,
                index,
                commits,
                at,
                checked: report.checked,
            });
        }
        Ok(report)
    }

    fn file(&self, parents: &[ObjectId]) -> Option<CacheFile> {
        let (repo, baseline) = (self.repo, self.baseline);
        if baseline.strict || !self.anchors.trusted.is_empty() || repo.is_partial() {
            return None;
        }
        let base = baseline.base.as_ref().map(|base| base.commit);
        let how_they_stand = (
            parents.len(),
            base.map(|base| parents == [base]),
            baseline.excuses_faults_of.map(|tip| Some(tip) == base),
        );
        let organisation = self.anchors.org.as_ref().map(|org| &org.policy);
        CacheFile::new(
            repo,
            (self.name, how_they_stand, repo.is_shallow(), organisation),
        )
    }

    /// Every commit whose tree a lenient check can read.
    fn commits(&self, inputs: &Inputs, parents: &[ObjectId]) -> Option<Vec<ObjectId>> {
        let base = self.baseline.base.as_ref().map(|base| base.commit);
        let mut commits = Vec::from_iter(
            parents
                .iter()
                .copied()
                .chain(base)
                .chain(self.baseline.excuses_faults_of),
        );
        if let Some(base) = base.filter(|_| inputs.has_merge_bases) {
            for tips in parents.chunks(1).chain([parents]) {
                commits.extend(self.repo.objects.merge_bases(base, tips).ok()?);
            }
        }
        Some(commits)
    }

    fn still_holds(&self, pass: &Pass, parents: &[ObjectId]) -> Option<bool> {
        let (inputs, now) = (&pass.inputs, Timestamp::now());
        let commits = self.commits(inputs, parents)?;
        let is_alike = |(old, new): (&String, &ObjectId)| {
            old.parse()
                .is_ok_and(|old| inputs.are_alike(self.repo, old, *new))
        };
        Some(
            pass.at <= now
                && inputs.deadlines.range(pass.at..=now).next().is_none()
                && inputs.digest_of_the_index(self.repo).ok()? == pass.index
                && commits.len() == pass.commits.len()
                && pass.commits.iter().zip(&commits).all(is_alike),
        )
    }
}
