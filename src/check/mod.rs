//! Runs the readers and rules over one source. Nothing below here knows whether it is in a hook.

pub(crate) mod baseline;
mod chain_status;
mod ci;
mod commits;
mod fallbacks;
pub(crate) mod history;
mod lowered;
pub(crate) mod overview;
mod proposed;
mod protected;
mod push;
pub(crate) mod rules;
pub(crate) mod runtime;
mod updates;

use std::path::PathBuf;

pub(crate) use baseline::Baseline;
pub(crate) use chain_status::ChainStatus;
pub(crate) use commits::{Commits, combine};
pub(crate) use proposed::Proposed;
pub(crate) use protected::Protection;
pub(crate) use push::deleted_in_ci;
pub(crate) use updates::Update;

use crate::check::rules::packets::PacketRules;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::report::{Checked, Finding, Report};
use crate::scan::{self, Scan, WorkingTable, queue};
use crate::source::{ObjectId, Repo, Source};
use crate::trust::{Chain, Link};

pub(crate) struct Check<'a> {
    pub repo: &'a Repo,
    pub source: &'a Source<'a>,
    pub baseline: &'a Baseline,
    /// The commits that the source is, or builds on.
    pub tips: &'a [ObjectId],
    /// Rosters that the chain must hold.
    pub trusted: &'a [Digest],
    pub outside_queues: &'a [PathBuf],
    /// Take old rosters that the base also has on trust, to keep commits quick however long the chain.
    pub skips_old_rosters: bool,
}

pub(crate) fn not_guarded() -> Error {
    Error::new("this repository has no signed roster, so there is nothing to check against")
        .with_help("run `agentguard init`")
}

impl<'a> Check<'a> {
    pub fn new(repo: &'a Repo, source: &'a Source<'a>, baseline: &'a Baseline, tips: &'a [ObjectId]) -> Self {
        Self { repo, source, baseline, tips, trusted: &[], outside_queues: &[], skips_old_rosters: false }
    }

    /// `None` if there is no chain on either side.
    pub fn run(&self) -> Result<Option<Report>> {
        let Some(ChainStatus { chain, findings }) = self.chain_status()? else { return Ok(None) };
        let mut report = Report::of(findings);
        if let Some(signed) = chain.newest() {
            let (mut findings, checked) = self.judge(&chain, signed)?;
            signed.roster.policy.apply_levels(&mut findings);
            report.findings.extend(findings);
            report.checked = checked;
        }
        report.sort();
        self.source.quote_lines(&mut report.findings);
        Ok(Some(report))
    }

    fn judge(&self, chain: &Chain, signed: &Link) -> Result<(Vec<Finding>, Checked)> {
        let mut findings = Vec::new();
        let facts = Scan::read(self.source, &signed.roster.policy, Some(&signed.roster), &mut findings)?;
        if let Some(file) = scan::read_policy(self.source, &mut findings)? {
            findings.extend(rules::signed_files::policy(&file, signed));
        }
        findings.extend(facts.spec.iter().flat_map(|table| rules::signed_files::spec(table, signed)));
        findings.extend(rules::signed_files::pins(&facts.pins, signed));
        findings.extend(facts.roster_table().into_iter().flat_map(|table| rules::tables::roster(table, signed)));
        let layouts = &signed.roster.policy.tables;
        for (table, layout) in [(facts.spec.as_ref(), &layouts.spec), (facts.roster_table(), &layouts.roster)] {
            if let Some(table) = table {
                findings.extend(self.fallback_efforts(table, layout, signed)?);
            }
        }
        findings.extend(rules::definitions::check(&facts.agents, signed));
        let lowered = self.lowered_models(&facts, &signed.roster, &findings)?;
        findings.extend(lowered);
        if let Some(profile) = signed.roster.policy.lint {
            findings.extend(crate::lint::in_tree(self.source, &facts.agent_files, profile)?);
        }
        let packets = match &facts.roster {
            Some(roster) => self.judge_queues(chain, signed, roster, &mut findings)?,
            None if signed.roster.policy.working_table.is_none() && !self.outside_queues.is_empty() => {
                return Err(Error::new("the signed policy names no roster, so packets have no hash to carry")
                    .with_help("add `roster:` to the policy and sign it"));
            }
            None => 0,
        };
        Ok((
            findings,
            Checked { roles: signed.roster.roles.len(), packets, definitions: facts.agents.definitions.len() },
        ))
    }

    /// Gives the number of packet files.
    fn judge_queues(
        &self,
        chain: &Chain,
        signed: &Link,
        roster: &WorkingTable,
        findings: &mut Vec<Finding>,
    ) -> Result<usize> {
        let record = scan::read_record(self.source, findings)?;
        findings.extend(rules::tables::record(roster, record.as_ref()));
        let queued = queue::find(self.repo, self.source, &signed.roster.policy, self.outside_queues, findings)?;
        let files = queue::read(self.source, &queued, !signed.roster.legacy_packets.is_empty(), findings)?;
        let record = record.unwrap_or_default();
        let packet_rules = PacketRules::new(roster, &record, signed, chain.links());
        let mut found = packet_rules.check_all(&files);
        if chain.is_partial() && found.iter().any(Finding::is_error) {
            found = PacketRules::new(roster, &record, signed, Chain::of(self.source)?.links()).check_all(&files);
        }
        findings.extend(found);
        Ok(files.len())
    }
}
