//! One verdict: find what is wrong, note what an earlier tree has too, and grade it.

use std::sync::Arc;

use super::chain_status::ChainStatus;
use super::run::Check;
use super::steps::{self, packets::PacketRules};
use crate::error::{Error, Result};
use crate::facts::Kind;
use crate::report::{Checked, Finding, Grading, Report};
use crate::rules::{Family, Rule, RuleSetting};
use crate::tree::{self, Tree, WorkingTable, queue, unread};
use crate::trust::{Chain, Link, PolicyFile};

impl Check<'_> {
    /// `None` if there is no chain on either side, and no organisation.
    pub fn run(&self) -> Result<Option<Report>> {
        let status = self.quick_chain_status()?;
        let has_chain = status.as_ref().is_some_and(|status| status.chain.is_some());
        let is_from_before_the_guard = !has_chain
            && status.as_ref().is_some_and(ChainStatus::is_behind)
            && self.source.unfetched().is_empty();
        if is_from_before_the_guard && !self.baseline.strict {
            return self.run_before_the_guard(status);
        }
        let mut report = self.run_with(status.as_ref())?;
        if let (Some(status), Some(report)) = (status, &mut report) {
            self.judge_as_merged(status, report)?;
        }
        if self.source.unfetched().is_empty() {
            return Ok(report);
        }
        self.beside_unfetched(report.filter(|_| has_chain))
            .map(Some)
    }

    pub fn run_with(&self, status: Option<&ChainStatus>) -> Result<Option<Report>> {
        let Some(mut report) = self.find(status)? else {
            return Ok(None);
        };
        self.excuse_faults_of_the_default_branch(status, &mut report.findings);
        self.conclude(status, report).map(Some)
    }

    /// All findings, not yet graded.
    pub(super) fn find(&self, status: Option<&ChainStatus>) -> Result<Option<Report>> {
        if status.is_none() && self.org.is_none() {
            return Ok(None);
        }
        let mut report =
            Report::with_findings(status.map(ChainStatus::ungraded).unwrap_or_default());
        let chain = status.and_then(|status| status.chain.as_ref());
        let chain = chain.filter(|chain| !chain.is_retired());
        let policy = chain.map(|chain| &chain.newest().roster.policy);
        if let Some(chain) = chain {
            let (findings, checked) = self.judge(chain)?;
            report.findings.extend(findings);
            report.checked = checked;
        }
        if let Some(policy) = policy.filter(|_| self.names_unread) {
            report
                .notes
                .extend(unread::note(&unread::files(self.source, policy)?));
        }
        if let Some(organisation) = self.org {
            self.hold_to(organisation, policy, &mut report)?;
        }
        Ok(Some(report))
    }

    pub(super) fn conclude(
        &self,
        status: Option<&ChainStatus>,
        mut report: Report,
    ) -> Result<Report> {
        if let Some(chain) = status.and_then(|status| status.chain.as_ref()) {
            self.heed_requests(&chain.newest().roster.policy, &mut report)?;
        }
        status
            .map_or(Grading::PLAIN, ChainStatus::grading)
            .apply(&mut report.findings);
        report.sort();
        self.source.explain_flattened_links(&mut report.findings);
        self.source.quote_lines(&mut report.findings);
        Ok(report)
    }

    pub(super) fn judge(&self, chain: &Chain) -> Result<(Vec<Finding>, Checked)> {
        let mut findings = Vec::new();
        let roster = &chain.newest().roster;
        let policy = &roster.policy;
        let ends = chain
            .state()
            .temporary
            .iter()
            .filter_map(|entry| entry.until);
        ends.for_each(|end| self.note_end(end));
        let tree = Tree::read(self.source, policy, Some(roster))?.report_to(&mut findings);
        let signed = &*self.approved_state(&tree, chain)?;
        if let Some(file) = PolicyFile::required(self.source)?.report_to(&mut findings) {
            findings.extend(steps::signed_files::policy(&file, signed));
        }
        let mut found = against(&tree, signed);
        if !chain.state().temporary.is_empty() {
            let subjects = tree.draft(Some(roster)).subjects;
            chain.note_ends(&mut found, Some(&subjects), |signed| {
                Ok(against(&tree, signed))
            })?;
        }
        // The roles of a registry that cannot be read only seem to be missing.
        found.retain(|finding| {
            let is_unreadable = |problem: &Finding| {
                problem.rule.family() == Family::Tables && problem.path == finding.path
            };
            finding.rule != Rule::RoleMissing || !findings.iter().any(is_unreadable)
        });
        findings.extend(found);
        findings.extend(chain.conflicts(|_| true));
        findings.extend(super::spending::misclaimed_scripts(&tree, chain));
        if policy.level_of(Rule::LaunchMutable) == RuleSetting::Error {
            findings.extend(tree::gaps::mutable_launches(&tree.subjects));
        }
        let weaker = self.weaker_than_base(&tree, &signed.roster)?;
        let unpaid = self.unpaid(weaker.reference.gains(&tree, chain), &tree, chain)?;
        steps::unsigned::add(&weaker, &unpaid, signed, &mut findings);
        findings.extend(super::older_format::not_covered(
            &tree,
            signed,
            &weaker.unsigned,
        ));
        findings.extend(self.own_requirements(&tree, signed)?);
        if let Some(profile) = policy.lint {
            let linted =
                crate::lint::in_tree(self.source, &tree.agent_files, profile, policy.ranking())?
                    .report_to(&mut findings);
            findings.extend(linted);
        }
        let packets = match &tree.working {
            Some(working) => self.judge_queues(chain, working, &mut findings)?,
            None if policy.working_table.is_none() && !self.outside_queues.is_empty() => {
                return Err(Error::new(
                    "the signed policy names no role table, so packets have no hash to carry",
                )
                .with_help("add `roster:` to the policy and sign it"));
            }
            None => 0,
        };
        Ok((
            findings,
            Checked {
                roles: signed.floors.len() + tree.subjects.of_kind(Kind::Registered).count(),
                packets,
                definitions: tree.subjects.agents().count(),
            },
        ))
    }

    /// Gives the number of packet files.
    fn judge_queues(
        &self,
        chain: &Chain,
        working: &WorkingTable,
        findings: &mut Vec<Finding>,
    ) -> Result<usize> {
        let signed = chain.newest();
        let record = tree::read_record(self.source)?.report_to(findings);
        findings.extend(steps::tables::record(working, record.as_ref()));
        let queued = queue::find(
            self.repo,
            self.source,
            &signed.roster.policy,
            self.outside_queues,
        )?
        .report_to(findings);
        let files = queue::read(
            self.source,
            &queued,
            !signed.roster.legacy_packets.is_empty(),
        )?
        .report_to(findings);
        let record = record.unwrap_or_default();
        let check = |history: &[Arc<Link>]| {
            PacketRules::new(working, &record, signed, history).check_all(&files)
        };
        let mut found = check(chain.present_era());
        // A settled packet may rest on a floor of the past.
        if found.iter().any(Finding::is_error) {
            let whole = if chain.skips_history() {
                Chain::verified_part(self.source)?
            } else {
                None
            };
            found = check(&whole.as_ref().unwrap_or(chain).eras());
        }
        findings.extend(found);
        Ok(files.len())
    }
}

/// The findings of a tree against one approved state.
pub(crate) fn against(tree: &Tree, signed: &Link) -> Vec<Finding> {
    let mut findings = steps::signed_files::pins(&tree.subjects, signed);
    if let Some(table) = &tree.spec {
        findings.extend(steps::signed_files::spec(table, signed));
        findings.extend(steps::tables::fallback_efforts(table, signed));
    }
    if let Some(table) = tree.working_table() {
        findings.extend(steps::tables::working(table, signed));
        findings.extend(steps::tables::fallback_efforts(table, signed));
    }
    findings.extend(steps::definitions::check(&tree.subjects, signed));
    findings
}
