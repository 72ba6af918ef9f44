//! Runs the readers and rules over one source. Nothing below here knows whether it is in a hook.

mod ci;
pub(crate) mod history;
mod lowered;
pub(crate) mod push;
pub(crate) mod stance;
mod standing;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

pub(crate) use stance::Stance;
pub(crate) use standing::Standing;

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::facts::{self, Facts, Roster, queue};
use crate::report::text::SHOWN_PER_RULE;
use crate::report::{Checked, Family, Finding, Report};
use crate::roster::HashRecord;
use crate::rules::{self, packets::Standard};
use crate::source::{File, ObjectId, Repo, Source};
use crate::text::Text;
use crate::trust::{Chain, Link};

pub(crate) struct Check<'a> {
    pub repo: &'a Repo,
    pub source: &'a Source<'a>,
    pub stance: &'a Stance,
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
    pub fn new(repo: &'a Repo, source: &'a Source<'a>, stance: &'a Stance, tips: &'a [ObjectId]) -> Self {
        Self { repo, source, stance, tips, trusted: &[], outside_queues: &[], skips_old_rosters: false }
    }

    /// `None` if there is no chain on either side.
    pub fn run(&self) -> Result<Option<Report>> {
        let Some(Standing { chain, findings }) = self.standing()? else { return Ok(None) };
        let mut report = Report::of(findings);
        if let Some(signed) = chain.newest() {
            let (mut findings, checked) = self.judge(&chain, signed)?;
            signed.roster.policy.apply_levels(&mut findings);
            report.findings.extend(findings);
            report.checked = checked;
        }
        report.sort();
        quote_lines(self.source, &mut report.findings);
        Ok(Some(report))
    }

    fn judge(&self, chain: &Chain, signed: &Link) -> Result<(Vec<Finding>, Checked)> {
        let mut findings = Vec::new();
        let facts = Facts::read(self.source, &signed.roster.policy, &mut findings)?;
        if let Some(file) = facts::read_policy(self.source, &mut findings)? {
            findings.extend(rules::signed_files::policy(&file, signed));
        }
        findings.extend(facts.spec.iter().flat_map(|table| rules::signed_files::spec(table, signed)));
        findings.extend(rules::signed_files::pins(&facts.pins, signed));
        findings.extend(facts.roster_table().into_iter().flat_map(|table| rules::tables::roster(table, signed)));
        findings.extend(rules::definitions::check(&facts.agents, signed));
        let lowered = self.lowered_models(&facts, &signed.roster, &findings)?;
        findings.extend(lowered);
        if let Some(profile) = signed.roster.policy.lint {
            findings.extend(crate::lint::in_tree(self.source, &facts.agent_files, profile)?);
        }
        let packets = match &facts.roster {
            Some(roster) => self.judge_queues(chain, signed, roster, &mut findings)?,
            None if signed.roster.policy.roster.is_none() && !self.outside_queues.is_empty() => {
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
        roster: &Roster,
        findings: &mut Vec<Finding>,
    ) -> Result<usize> {
        let record = facts::read_record(self.source, findings)?;
        findings.extend(rules::tables::record(roster, record.as_ref()));
        let queued = queue::find(self.repo, self.source, &signed.roster.policy, self.outside_queues, findings)?;
        let files = queue::read(self.source, &queued, !signed.roster.legacy_packets.is_empty(), findings)?;
        let record = record.unwrap_or_default();
        let standard = roster.standard(signed, chain.links(), &record);
        let mut found = standard.check_all(&files);
        if chain.is_partial() && found.iter().any(Finding::is_error) {
            found = Standard { history: Chain::of(self.source)?.links(), ..standard }.check_all(&files);
        }
        findings.extend(found);
        Ok(files.len())
    }
}

impl Roster {
    pub fn standard<'a>(&'a self, signed: &'a Link, history: &'a [Link], record: &'a HashRecord) -> Standard<'a> {
        Standard { signed, history, working: self.table.as_ref().map(|table| &table.roles), hash: self.hash, record }
    }
}

/// Gives the findings that will be shown in full the line that they point at.
pub(crate) fn quote_lines(source: &Source<'_>, findings: &mut [Finding]) {
    let mut counts = HashMap::new();
    let mut by_path: BTreeMap<String, Vec<&mut Finding>> = BTreeMap::new();
    for finding in findings {
        let count = counts.entry(finding.rule).and_modify(|count| *count += 1).or_insert(1);
        if let Some(path) = finding.path.clone().filter(|_| finding.width > 0 && *count <= SHOWN_PER_RULE) {
            by_path.entry(path).or_default().push(finding);
        }
    }
    if by_path.is_empty() {
        return;
    }
    // A quote is a courtesy: the finding stands without one.
    let inside = source
        .find(&crate::source::Paths::new(by_path.keys().map(String::as_str)), &mut Vec::new())
        .unwrap_or_default();
    for (path, findings) in by_path {
        let outside =
            std::path::Path::new(&path).is_absolute().then(|| File::on_disk(path.clone(), path.clone().into()));
        let file = inside.iter().find(|file| file.path == path).or(outside.as_ref());
        if let Some(bytes) = file.and_then(|file| source.read(file, &mut Vec::new()).ok()?) {
            quote_from(&bytes, findings);
        }
    }
}

pub(crate) fn quote_from<'f>(bytes: &[u8], findings: impl IntoIterator<Item = &'f mut Finding>) {
    let Ok(text) = Text::decode(bytes) else { return };
    for finding in findings.into_iter().filter(|finding| finding.width > 0) {
        // A line with braces may hold a whole configuration, secrets included.
        let is_safe =
            |line: &&str| line.len() <= 1000 && (finding.rule.family() == Family::Packets || !line.contains('{'));
        finding.quote =
            finding.line.and_then(|line| text.line(line)).map(|line| line.text).filter(is_safe).map(str::to_owned);
    }
}
