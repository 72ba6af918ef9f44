//! Checks a branch for what it has brought itself, however far it is behind the default branch.

use std::collections::HashSet;

use super::chain_status::ChainStatus;
use super::{Anchors, Baseline, Check, Judged, combine};
use crate::compare::{Comparison, Effect, What};
use crate::error::{Error, Result};
use crate::report::{Family, Finding, Report, Rule, Severity};
use crate::source::{Repo, Source};
use crate::trust::Chain;

/// The tip of every local and remote-tracking branch. `progress` gets tips done and in all.
pub(crate) fn all_branches(
    repo: &Repo,
    anchors: &Anchors,
    baseline: &Baseline,
    mut progress: impl FnMut(usize, usize),
) -> Result<Option<Report>> {
    let (tips, mut all) = (repo.branch_tips()?, None);
    repo.expect_many_commits();
    let judged = Judged::by(|check| check.run_on_branch(check.chain_status()?));
    let nothing = Source::empty(repo);
    let check = Check::new(repo, &nothing, baseline, &[]).under(anchors);
    for (done, (commit, names)) in tips.iter().enumerate() {
        progress(done, tips.len());
        let report = judged.commit(*commit, &check);
        let mut report = report.map_err(|cause| {
            let error = Error::new(format!("cannot check {}: {cause}", names[0]));
            error.with_help(cause.help().unwrap_or("mend that branch, or delete it"))
        })?;
        for finding in report.iter_mut().flat_map(|report| &mut report.findings) {
            finding.commit = Some(commit.to_string());
            finding.reference = Some(names[0].clone());
        }
        combine(&mut all, report);
    }
    let names: Vec<&String> = tips.iter().flat_map(|(_, names)| names).collect();
    Ok(all.map(|mut report| {
        report.detail("branches", names);
        report
    }))
}

impl Check<'_> {
    /// What the branch shares with the base is no error of its own.
    pub(super) fn run_on_branch(&self, mut status: Option<ChainStatus>) -> Result<Option<Report>> {
        let mut is_borrowed = false;
        if let Some(status) = status.as_mut().filter(|status| status.is_behind()) {
            is_borrowed = self.catch_up(status)?;
        }
        let Some(mut report) = self.run_with(status.as_ref())? else {
            return Ok(None);
        };
        if self.is_the_base()
            || report
                .findings
                .iter()
                .all(|finding| finding.rule == Rule::RosterBehind)
        {
            return Ok(Some(report));
        }
        let shared = self.findings_at_fork(status.as_ref().filter(|_| is_borrowed))?;
        report.findings.retain_mut(|finding| {
            if finding.rule == Rule::RosterBehind {
                return true;
            }
            let is_shared = shared.contains(&identity(finding));
            if is_borrowed {
                // It never had that policy, table or hash, so only what it does to agents counts.
                let is_about_agents = finding.rule.family() == Family::Input
                    || finding.rule == Rule::RequirementUnmet
                    || (finding.change.is_some() && finding.rule.family() != Family::Trust);
                let is_about_the_chain =
                    [Rule::TrustBroken, Rule::SignatureInvalid].contains(&finding.rule);
                return finding.is_error()
                    && (is_about_the_chain || (is_about_agents && !is_shared));
            }
            let is_kept = !is_shared || finding.is_error();
            if is_shared {
                finding.severity = Severity::Warning;
            }
            is_kept
        });
        Ok(Some(report))
    }

    /// A branch that is behind answers to its own roster, if that guards as much as the base's and
    /// its signers are still trusted. Otherwise it is given the base's, and this says so.
    fn catch_up(&self, status: &mut ChainStatus) -> Result<bool> {
        let Some(newest) = self.chain_of_base()? else {
            return Ok(false);
        };
        // An anchor is met by the base that the branch will be merged into.
        let is_anchor = |finding: &Finding| {
            let digest = finding
                .expected
                .as_ref()
                .and_then(|digest| digest.parse().ok());
            finding.rule == Rule::TrustBroken && digest.is_some_and(|digest| newest.holds(digest))
        };
        status.findings.retain(|finding| !is_anchor(finding));
        for finding in status
            .findings
            .iter_mut()
            .filter(|finding| finding.rule == Rule::RosterBehind)
        {
            finding.severity = Severity::Warning;
        }
        if status
            .chain
            .as_ref()
            .is_some_and(|own| still_counts(own, &newest))
        {
            return Ok(false);
        }
        status.chain = Some(newest);
        Ok(true)
    }

    /// Under `borrowed` if there is one, or else under the fork's own chain.
    fn findings_at_fork(&self, borrowed: Option<&ChainStatus>) -> Result<HashSet<String>> {
        let fork = Vec::from_iter(self.forks()?.last().copied());
        let source = match fork[..] {
            [commit] => Source::commit(self.repo, commit)?,
            _ => Source::empty(self.repo),
        };
        let check = Check {
            trusted: &[],
            ..self.moved_to(&source, &fork)
        };
        let report = match borrowed {
            Some(status) => check.run_with(Some(status))?,
            None => check.run()?,
        };
        Ok(report
            .iter()
            .flat_map(|report| &report.findings)
            .map(identity)
            .collect())
    }
}

fn still_counts(own: &Chain, newest: &Chain) -> bool {
    let (link, in_force) = (own.newest(), &newest.newest().roster);
    // Someone whose key was taken out can still sign on top of an old roster.
    let is_vouched_for = |link: &crate::trust::Link| {
        let needed = if link.awaits.is_some() {
            1
        } else {
            in_force.policy.threshold
        };
        newest.holds(link.digest) || in_force.policy.owners_of(&link.keys).len() >= needed
    };
    // Anyone can start a branch at a time when the policy passed over more.
    let mut comparison = Comparison::under(in_force);
    comparison.policy(&in_force.policy, &link.roster.policy);
    let is_looser = comparison.finish().iter().any(|change| {
        let is_about_keys = matches!(&change.what, What::Policy { key, .. } if ["signers", "threshold", "protected"].contains(&key.top));
        change.effect <= Effect::Unranked && !is_about_keys
    });
    !is_looser
        && link.roster.coverage >= in_force.coverage
        && own.links().iter().all(|link| is_vouched_for(link))
}

/// The same in another tree, wherever its lines have moved.
pub(super) fn identity(finding: &Finding) -> String {
    let change = finding.change.as_ref().map(|change| change.digest);
    let what = (
        finding.rule,
        finding.is_error(),
        &finding.path,
        &finding.message,
        &finding.found,
    );
    format!("{what:?} {change:?}")
}
