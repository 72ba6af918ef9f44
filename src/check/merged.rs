//! Judges a branch that is behind as it would be once merged. Without this, a branch from before a
//! grant was withdrawn could carry the grant back, for example by moving it to a sibling file.

use std::collections::{BTreeMap, BTreeSet};

use super::{ChainStatus, Check};
use crate::base::Baseline;
use crate::error::Result;
use crate::report::{Earlier, Finding, Report};
use crate::rules::Rule;
use crate::source::{File, Paths, Source, WithLfs};
use crate::text::shell_word;
use crate::tree::Tree;

impl Check<'_> {
    /// Adds the errors of the tree with the base's version of each guarded file that the branch has left
    /// alone. That tree answers to both sets of approvals, and to the base's tip as its reference.
    pub fn judge_as_merged(&self, mut status: ChainStatus, report: &mut Report) -> Result<()> {
        let baseline = self.baseline;
        let Some(base) = baseline
            .base
            .as_ref()
            .filter(|_| baseline.strict && !status.is_behind())
        else {
            return Ok(());
        };
        let Some(chain) = status
            .chain
            .as_ref()
            .filter(|chain| chain.newest().roster.takes_approvals())
        else {
            return Ok(());
        };
        if self.reference()? == Some(base.commit) {
            return Ok(());
        }
        let roster = &chain.newest().roster;
        let tip = self.source_at(base.commit)?;
        let mut paths = BTreeSet::new();
        for source in [self.source, &tip] {
            paths.extend(Self::read_earlier(source, &roster.policy, roster)?.paths());
        }
        let (own, of_tip) = (files_at(self.source, &paths)?, files_at(&tip, &paths)?);
        // With several merge bases, git may take the branch's version of a file that differs from any.
        let mut left_alone = paths.clone();
        for &fork in self.forks()? {
            let fork = self.source_at(fork)?;
            let of_fork = files_at(&fork, &paths)?;
            for path in &paths {
                if !are_alike((self.source, own.get(path)), (&fork, of_fork.get(path)))? {
                    left_alone.remove(path);
                }
            }
        }
        let place = |path: &String| {
            own.get(path)
                .map_or(path.as_bytes(), File::real_path)
                .to_owned()
        };
        let mut taken = Vec::new();
        for path in &left_alone {
            if !are_alike((self.source, own.get(path)), (&tip, of_tip.get(path)))? {
                taken.push((place(path), of_tip.get(path)));
            }
        }
        self.add_the_bases_approvals(&mut status)?;
        let source = self.source.with_files_of_a_commit(taken.into_iter());
        let baseline = Baseline {
            lands_as_it_is: true,
            ..baseline.clone()
        };
        let merged = Check {
            baseline: &baseline,
            org: None,
            outside_queues: &[],
            ..self.moved_to(&source, self.tips)
        };
        let mut findings = merged.run_with(Some(&status))?.unwrap_or_default();
        let mut said: Earlier = report.findings.iter().collect();
        let is_about_approval = |finding: &Finding| {
            finding.change.is_some()
                || [Rule::ApprovalConflict, Rule::SignatureInvalid].contains(&finding.rule)
        };
        findings.findings.retain(|finding| {
            finding.is_error() && is_about_approval(finding) && !said.take(finding)
        });
        for mut finding in findings.findings {
            finding.help = format!(
                "{} has changed since this branch left it: merge it, and then have approved whatever is left",
                shell_word(&base.name)
            );
            finding.consent = None;
            report.findings.push(finding);
        }
        report.sort();
        Ok(())
    }
}

impl Tree {
    fn paths(&self) -> Vec<String> {
        let of_subjects = self.subjects.all.iter().map(|subject| &subject.path);
        let of_agents = self.agent_files.iter().map(|found| &found.file.path);
        of_subjects
            .chain(of_agents)
            .chain(self.policy.files_of_roles())
            .cloned()
            .collect()
    }
}

#[expect(
    clippy::disallowed_methods,
    reason = "each tree's own check reports what is unsafe in it"
)]
fn files_at(source: &Source<'_>, paths: &BTreeSet<String>) -> Result<BTreeMap<String, File>> {
    let wanted = WithLfs(Paths::new(paths.iter().map(String::as_str)));
    let files = source.find(&wanted)?.despite_problems();
    Ok(files
        .into_iter()
        .map(|file| (file.path.clone(), file))
        .collect())
}

/// A file of a source, if it has one at some path.
type Side<'a> = (&'a Source<'a>, Option<&'a File>);

fn are_alike((source, file): Side<'_>, (other_source, other): Side<'_>) -> Result<bool> {
    let has_same_mode = file.map(|file| source.is_executable(file))
        == other.map(|other| other_source.is_executable(other));
    Ok(has_same_mode && source.has_same_bytes(file, other_source, other)?)
}
