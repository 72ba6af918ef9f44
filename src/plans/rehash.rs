//! Records the role table's hash, and restamps the live packets that still pass.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Allowed, chain_status, has_error, now, refusal};
use crate::base::Baseline;
use crate::check::steps::packets::{PacketRules, Tasks};
use crate::check::{Check, steps};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::report::{Finding, Partial, Report};
use crate::roles::{HashRecord, RECORD_PATH, packet};
use crate::rules::Rule;
use crate::source::{Repo, Source, read_if_present, read_named_file};
use crate::tree::queue::{self, Queued, State};
use crate::tree::{self, WorkingTable};
use crate::trust::{Chain, Link};
use crate::writer::Plan;

/// Plans the record that makes `hash` current, and gives it. No hash of a parent commit is lost,
/// whichever side of a conflict was kept.
pub(super) fn plan_record(repo: &Repo, hash: Digest, plan: &mut Plan) -> Result<HashRecord> {
    let path = repo.root()?.join(RECORD_PATH);
    let bytes = read_if_present(&path)?;
    let mut record = bytes.as_deref().map(HashRecord::read).unwrap_or_default();
    let mut is_outdated = !record.is_current(&hash);
    for parent in repo.next_parents()? {
        #[expect(
            clippy::disallowed_methods,
            reason = "a parent's record can only give back hashes"
        )]
        let theirs = tree::read_record(&Source::commit(repo, parent)?)?.despite_problems();
        is_outdated |= theirs.is_some_and(|theirs| record.absorb(&theirs));
    }
    if is_outdated {
        let rendered = record.render(hash, &now().to_string());
        record = HashRecord::read(rendered.as_bytes());
        plan.edit_or_create(path, bytes, rendered.into_bytes());
    }
    Ok(record)
}

/// A role table that meets its floors, with the chain that says so.
pub(crate) struct Stamping<'r> {
    pub(super) repo: &'r Repo,
    /// The disk as it is: a queue that git ignores still has packets to stamp.
    pub(super) disk: Source<'r>,
    chain: Chain,
    /// For settled packets.
    eras: Vec<Arc<Link>>,
    pub(super) working: WorkingTable,
    findings: Vec<Finding>,
    pub plan: Plan,
}

impl<'r> Stamping<'r> {
    pub fn open(repo: &'r Repo) -> Result<Allowed<Self>> {
        let source = Source::working_tree(repo)?;
        let baseline = Baseline::lenient(repo)?;
        let chain_status = chain_status(repo, &source, &baseline)?;
        let trust = chain_status.findings();
        let Some(chain) = chain_status.chain else {
            return Ok(Err(refusal(&source, trust)));
        };
        let signed = chain.newest();
        let policy = &signed.roster.policy;
        if policy.working_table.is_none() {
            return Err(Error::new(
                "the signed policy names no role table, so there is no hash to record or stamp",
            )
            .with_help("definitions need no hash: run `agentguard verify`"));
        }
        let mut found = Report::default();
        let working = WorkingTable::read(&source, policy)?.report_to(&mut found.findings);
        if let Some(table) = working
            .as_ref()
            .and_then(|working| working.table.as_ref())
            .filter(|_| !chain.is_retired())
        {
            found.findings.extend(steps::tables::working(table, signed));
            found
                .findings
                .extend(steps::tables::fallback_efforts(table, signed));
        }
        // Without its hash, a table could not even be committed for review.
        Check::new(repo, &source, &baseline, &[]).heed_requests(policy, &mut found)?;
        policy.grading().apply(&mut found.findings);
        let findings = [trust, found.findings].concat();
        Ok(match working.filter(|_| !has_error(&findings)) {
            Some(working) => Ok(Self {
                repo,
                disk: Source::folder(repo.root()?),
                eras: chain.eras(),
                chain,
                working,
                findings,
                plan: Plan::default(),
            }),
            None => Err(Report {
                approvers: found.approvers,
                ..refusal(&source, findings)
            }),
        })
    }

    pub fn hash(&self) -> Digest {
        self.working.hash
    }

    pub(super) fn signed(&self) -> &Link {
        self.chain.newest()
    }

    pub(super) fn packet_rules<'a>(&'a self, record: &'a HashRecord) -> PacketRules<'a> {
        PacketRules::new(&self.working, record, self.signed(), &self.eras)
    }

    pub(super) fn queued(&self, outside: &[PathBuf]) -> Result<Partial<Vec<Queued>>> {
        queue::find(self.repo, &self.disk, &self.signed().roster.policy, outside)
    }

    /// The record goes first: with it written, a second run finishes what a killed one left.
    pub fn rehash(&mut self, outside: Option<&[PathBuf]>) -> Result<Report> {
        let mut plan = Plan::default();
        let record = plan_record(self.repo, self.hash(), &mut plan)?;
        let mut findings = Vec::new();
        let queued = match outside {
            Some(outside) => self.queued(outside)?.report_to(&mut findings),
            None => Vec::new(),
        };
        let packet_rules = self.packet_rules(&record);
        let files = queue::read(
            &self.disk,
            &queued,
            !self.signed().roster.legacy_packets.is_empty(),
        )?
        .report_to(&mut findings);
        let tasks = Tasks::from_delegates(files.iter());
        let mut locations = queued.iter().map(|queued| &queued.file);
        for file in &files {
            let location = locations
                .find(|found| found.path == file.path)
                .and_then(|found| found.location());
            let Some(location) = location.filter(|_| file.state == State::Live) else {
                continue;
            };
            let found = packet_rules.check(file, &tasks);
            if !found.iter().any(|finding| {
                matches!(
                    finding.rule,
                    Rule::PacketShaStale | Rule::PacketAmbiguous | Rule::PacketUnreadable
                )
            }) {
                findings.extend(found);
                continue;
            }
            let before = read_named_file(location)?;
            let merged = packet::settle_hash_conflicts(&before, |hash| record.knows(hash))
                .unwrap_or_else(|| before.clone());
            let is_recorded =
                |packet: &packet::Packet| packet.digest().is_some_and(|hash| record.knows(hash));
            if !packet::read(file.path, &merged)
                .is_ok_and(|packets| packets.iter().all(is_recorded))
            {
                findings.extend(found);
            } else if let Some(after) =
                self.stamp_if_it_passes(&packet_rules, &tasks, file.path, &merged, &mut findings)
            {
                plan.edit_queued(location.to_owned(), before, after);
            }
        }
        let live = queued.iter().filter(|queued| queued.state == State::Live);
        let folders: BTreeSet<&Path> = live
            .filter_map(|queued| queued.file.location()?.parent())
            .collect();
        folders
            .into_iter()
            .for_each(|folder| plan.remove_leftovers(folder));
        self.plan = plan;
        let mut report = self.report(findings, files.len());
        if outside.is_some() && self.lacks_live_packets()? {
            report.notes.push(
                "this checkout is sparse: to restamp a queue outside it, `git sparse-checkout add` its folder"
                    .to_owned(),
            );
        }
        Ok(report)
    }

    /// Whether a sparse checkout has left live packets off the disk.
    fn lacks_live_packets(&self) -> Result<bool> {
        if self.repo.config("core.sparseCheckout").is_none() {
            return Ok(false);
        }
        let (tracked, policy) = (
            Source::working_tree(self.repo)?,
            &self.signed().roster.policy,
        );
        #[expect(clippy::disallowed_methods, reason = "only a note comes of it")]
        let queued = queue::find(self.repo, &tracked, policy, &[])?.despite_problems();
        Ok(queued
            .iter()
            .any(|queued| queued.state == State::Live && queued.file.location().is_none()))
    }

    pub(super) fn stamp_if_it_passes(
        &self,
        packet_rules: &PacketRules<'_>,
        tasks: &Tasks,
        path: &str,
        bytes: &[u8],
        findings: &mut Vec<Finding>,
    ) -> Option<Vec<u8>> {
        let stamped = packet::read(path, bytes)
            .and_then(|packets| Ok((packets, packet::stamp(path, bytes, self.hash())?)));
        let (packets, stamped) = stamped
            .map_err(|refusal| findings.push(refusal.finding(path)))
            .ok()?;
        let mut found: Vec<Finding> = packets
            .iter()
            .flat_map(|packet| packet_rules.check_content(path, packet, tasks, false))
            .collect();
        self.signed().roster.policy.grading().apply(&mut found);
        let passes = !has_error(&found);
        findings.extend(found);
        passes.then_some(stamped)
    }

    pub(super) fn report(&self, mut findings: Vec<Finding>, packets: usize) -> Report {
        self.signed().roster.policy.grading().apply(&mut findings);
        let mut report =
            Report::with_findings(self.findings.iter().cloned().chain(findings).collect());
        (report.checked.roles, report.checked.packets) = (self.signed().floors.len(), packets);
        report.sort();
        self.disk.quote_lines(&mut report.findings);
        report
    }
}
