//! Runs the readers and the rules over one source.

use super::chain_status::ChainStatus;
use super::rules::{self, packets::PacketRules};
use super::run::Check;
use crate::clients::unread;
use crate::error::{Error, Result};
use crate::facts::Kind;
use crate::report::{Checked, Family, Finding, Report, Rule};
use crate::scan::{self, Scan, WorkingTable, queue};
use crate::trust::{Chain, PolicyFile, RuleSetting};

impl Check<'_> {
    /// `None` if there is no chain on either side, and no organisation.
    pub fn run(&self) -> Result<Option<Report>> {
        self.run_with(self.chain_status()?.as_ref())
    }

    pub fn run_with(&self, status: Option<&ChainStatus>) -> Result<Option<Report>> {
        if status.is_none() && self.org.is_none() {
            return Ok(None);
        }
        let mut report = Report::of(
            status
                .map(|status| status.findings.clone())
                .unwrap_or_default(),
        );
        let chain = status.and_then(|status| status.chain.as_ref());
        if let Some(chain) = chain {
            let (mut findings, checked) = self.judge(chain)?;
            let policy = &chain.newest().roster.policy;
            policy.apply_levels(&mut findings);
            self.heed_requests(policy, &mut findings)?;
            self.name_signers(policy, &mut findings);
            // The policy may have a level for `approval-pending` too.
            policy.apply_levels(&mut findings);
            report.findings.extend(findings);
            report.checked = checked;
            if self.names_unread {
                report
                    .notes
                    .extend(unread::note(&unread::files(self.source, policy)?));
            }
        }
        // After the levels, since nothing in a repository may lower these.
        if let Some(organisation) = self.org {
            let signed = chain.map(|chain| &chain.newest().roster.policy);
            self.hold_to(organisation, signed, &mut report)?;
        }
        report.sort();
        self.source.explain_flattened_links(&mut report.findings);
        self.source.quote_lines(&mut report.findings);
        Ok(Some(report))
    }

    pub(super) fn judge(&self, chain: &Chain) -> Result<(Vec<Finding>, Checked)> {
        let (signed, mut findings) = (chain.newest(), Vec::new());
        let (roster, policy) = (&signed.roster, &signed.roster.policy);
        let scan = Scan::read(self.source, policy, roster.coverage, Some(roster))?
            .report_to(&mut findings);
        if let Some(file) = PolicyFile::required(self.source)?.report_to(&mut findings) {
            findings.extend(rules::signed_files::policy(&file, signed));
        }
        findings.extend(rules::signed_files::pins(&scan.subjects, signed));
        if let Some(table) = &scan.spec {
            findings.extend(rules::signed_files::spec(table, signed));
            findings.extend(self.fallback_efforts(table, &policy.tables.spec, signed)?);
        }
        if let Some(table) = scan.working_table() {
            findings.extend(rules::tables::working(table, signed));
            findings.extend(self.fallback_efforts(table, &policy.tables.roster, signed)?);
        }
        let unreadable: Vec<_> = findings
            .iter()
            .filter(|finding| finding.rule.family() == Family::Tables)
            .map(|finding| finding.path.clone())
            .collect();
        let mut found = rules::definitions::check(&scan.subjects, signed);
        // The roles of a registry that cannot be read only seem to be missing.
        found.retain(|finding| {
            finding.rule != Rule::RoleMissing || !unreadable.contains(&finding.path)
        });
        findings.extend(found);
        if policy.level_of(Rule::LaunchMutable) == RuleSetting::Error {
            findings.extend(scan::gaps::mutable_launches(&scan.subjects));
        }
        findings.extend(rules::slips::check(
            &self.slips(&scan, roster)?,
            signed,
            &findings,
        ));
        findings.extend(self.own_requirements(&scan, signed)?);
        if let Some(profile) = policy.lint {
            let linted =
                crate::lint::in_tree(self.source, &scan.agent_files, profile, policy.ranking())?
                    .report_to(&mut findings);
            findings.extend(linted);
        }
        let packets = match &scan.working {
            Some(working) => self.judge_queues(chain, working, &mut findings)?,
            None if policy.working_table.is_none() && !self.outside_queues.is_empty() => {
                return Err(Error::new(
                    "the signed policy names no roster, so packets have no hash to carry",
                )
                .with_help("add `roster:` to the policy and sign it"));
            }
            None => 0,
        };
        Ok((
            findings,
            Checked {
                roles: signed.floors.len() + scan.subjects.of_kind(Kind::Registered).count(),
                packets,
                definitions: scan.subjects.agents().count(),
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
        let record = scan::read_record(self.source)?.report_to(findings);
        findings.extend(rules::tables::record(working, record.as_ref()));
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
        let mut found = PacketRules::new(working, &record, signed, chain.links()).check_all(&files);
        // An old record may rest on a roster that was skipped.
        if chain.skips_old_rosters()
            && found.iter().any(Finding::is_error)
            && let Some(whole) = Chain::of(self.source)?
        {
            found = PacketRules::new(working, &record, signed, whole.links()).check_all(&files);
        }
        findings.extend(found);
        Ok(files.len())
    }
}
