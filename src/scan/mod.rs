//! Everything that a policy guards in one tree, read into typed facts.

pub(crate) mod gaps;
pub(crate) mod queue;
pub(crate) mod survey;

use std::collections::BTreeMap;

use crate::digest::Digest;
use crate::error::Result;
use crate::harness::{Agents, Found, Search};
use crate::report::{Finding, Rule};
use crate::roles::{HashRecord, Layout, RECORD_PATH, Table};
use crate::source::{Except, File, Globs, Source, WithLfs};
use crate::trust::{POLICY_PATH, Policy, PolicyFile, Roster};

/// The working roster.
pub(crate) struct WorkingTable {
    pub file: File,
    pub hash: Digest,
    pub table: Option<Table>,
}

impl WorkingTable {
    /// `None` if the policy names no roster, or with a problem if the file cannot be had.
    pub fn read(source: &Source<'_>, policy: &Policy, problems: &mut Vec<Finding>) -> Result<Option<Self>> {
        let Some((file, bytes)) = load_table_file(source, policy.working_table.as_deref(), problems)? else {
            return Ok(None);
        };
        let table = Table::read(&file.path, &bytes, &policy.tables.roster, problems);
        Ok(Some(Self { file, hash: Digest::of_text(&bytes), table }))
    }
}

pub(crate) fn read_table(
    source: &Source<'_>,
    path: Option<&str>,
    layout: &Layout,
    problems: &mut Vec<Finding>,
) -> Result<Option<Table>> {
    Ok(load_table_file(source, path, problems)?
        .and_then(|(file, bytes)| Table::read(&file.path, &bytes, layout, problems)))
}

fn load_table_file(
    source: &Source<'_>,
    path: Option<&str>,
    problems: &mut Vec<Finding>,
) -> Result<Option<(File, Vec<u8>)>> {
    let Some(path) = path else { return Ok(None) };
    let known = problems.len();
    let loaded = source.load(path, problems)?;
    if loaded.is_none() && problems.len() == known {
        let help = "restore it and `git add` it; to stop guarding it, change the policy and run `agentguard sign --allow-weaker --reason \"…\"`";
        problems.push(Finding::new(Rule::TableUnreadable, format!("{path} is missing")).in_file(path).help(help));
    }
    Ok(loaded)
}

pub(crate) fn read_record(source: &Source<'_>, problems: &mut Vec<Finding>) -> Result<Option<HashRecord>> {
    Ok(source.load(RECORD_PATH, problems)?.map(|(_, bytes)| HashRecord::read(&bytes)))
}

/// The editable policy. If there is none to be had, `problems` says why.
pub(crate) fn read_policy(source: &Source<'_>, problems: &mut Vec<Finding>) -> Result<Option<PolicyFile>> {
    let Some((file, bytes)) = source.load(POLICY_PATH, problems)? else {
        problems.push(
            Finding::new(Rule::PolicyUnsigned, "the policy file is missing")
                .in_file(POLICY_PATH)
                .help("restore it from git"),
        );
        return Ok(None);
    };
    let invalid =
        |flaw| Finding { rule: Rule::PolicyUnsigned, ..Finding::from_flaw(Rule::PolicyUnsigned, &file.path, flaw) };
    Ok(PolicyFile::read(&bytes).map_err(|flaw| problems.push(invalid(flaw))).ok())
}

impl Policy {
    pub fn search<'a>(&self, signed: Option<&'a Agents>) -> Result<Search<'a>> {
        Ok(Search { also: Globs::new(&self.definitions)?, ignore: Globs::new(&self.ignore)?, signed })
    }
}

/// All but the packets, which can be many.
pub(crate) struct Scan {
    pub spec: Option<Table>,
    pub roster: Option<WorkingTable>,
    pub agent_files: Vec<Found>,
    pub agents: Agents,
    pub pins: BTreeMap<String, Digest>,
}

impl Scan {
    /// A file that can be read in two ways is read as `signed` has it.
    pub fn read(
        source: &Source<'_>,
        policy: &Policy,
        signed: Option<&Roster>,
        problems: &mut Vec<Finding>,
    ) -> Result<Self> {
        let agent_files = policy.search(signed.map(|roster| &roster.agents))?.files(source, problems)?;
        Ok(Self {
            spec: read_table(source, policy.spec.as_deref(), &policy.tables.spec, problems)?,
            roster: WorkingTable::read(source, policy, problems)?,
            agents: Agents::read(source, &agent_files, problems)?,
            agent_files,
            pins: read_pins(source, policy, problems)?,
        })
    }

    pub fn roster_table(&self) -> Option<&Table> {
        self.roster.as_ref()?.table.as_ref()
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.spec.iter().chain(self.roster_table())
    }

    /// The roster that signing these facts would make, as yet with no place in a chain.
    pub fn draft(&self, policy: &Policy) -> Roster {
        let floors = if policy.spec.is_some() { self.spec.as_ref() } else { self.roster_table() };
        let mut draft = Roster::blank(policy.clone());
        draft.roles = floors.map(|table| table.roles.clone()).unwrap_or_default();
        for (role, row) in self.roster_table().iter().flat_map(|table| &table.roles) {
            if draft.roles.get(role).is_some_and(|floor| floor.effort.is_some() != row.effort.is_some()) {
                draft.roster_efforts.insert(role.clone(), row.effort.as_ref().map(|effort| effort.value.clone()));
            }
        }
        for fallback in self.tables().flat_map(|table| &table.fallback_efforts) {
            if fallback.is_below(draft.fallback_effort(&fallback.role, &fallback.model)) {
                draft.set_fallback_effort(&fallback.role, &fallback.model, fallback.effort.value.clone());
            }
        }
        draft.agents = self.agents.clone();
        draft.pins = self.pins.clone();
        draft
    }
}

fn read_pins(source: &Source<'_>, policy: &Policy, problems: &mut Vec<Finding>) -> Result<BTreeMap<String, Digest>> {
    if policy.pin.is_empty() {
        return Ok(BTreeMap::new());
    }
    // Signing changes the rosters, so a pin on them could never hold.
    let ignored = Globs::new(policy.ignore.iter().map(String::as_str).chain([crate::trust::ROSTERS_PATH]))?;
    let mut files = source.find(&WithLfs(&Except(&Globs::new(&policy.pin)?, &ignored)), problems)?;
    let mut pins = source.lfs_pointers(&files)?;
    files.retain(|file| !pins.contains_key(&file.path));
    pins.extend(source.read_each(&files, problems, |file, bytes| (file.path.clone(), Digest::of_text(bytes)))?);
    Ok(pins)
}
