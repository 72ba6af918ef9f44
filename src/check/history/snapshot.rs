//! What one tree says, and how that differs in meaning from another.

use std::collections::HashSet;

use crate::compare::{Change, Comparison};
use crate::error::Result;
use crate::roles::Table;
use crate::scan::survey::Survey;
use crate::scan::{self, Scan};
use crate::source::{ObjectId, Source};
use crate::trust::{Policy, Roster};

/// What one tree says, whether or not it was signed.
pub(super) struct Snapshot {
    pub terms: Roster,
    /// The working roster, where it is not also the table of floors.
    roster: Option<Table>,
    /// The blobs of the files that were read.
    pub blobs: HashSet<ObjectId>,
}

/// The policy that the tree itself holds, signed or not.
pub(super) fn policy_in(source: &Source<'_>) -> Result<Option<Policy>> {
    Ok(scan::read_policy(source, &mut Vec::new())?.map(|file| file.policy))
}

/// A policy for a tree that has none, wide enough for what its past may have held.
pub(super) fn assumed_policy(source: &Source<'_>) -> Result<Policy> {
    let blank = Policy::default();
    let (survey, mut policy) = (Survey::of(source, &blank)?, Policy::default());
    let tables = survey.tables()?;
    // Nobody can be asked here, so the shallowest of several tables is taken.
    let roster = tables.rosters(None).first().copied();
    policy.working_table = Some(roster.map_or("AGENTS.md", |table| &table.path).to_owned());
    policy.tables.roster.role = roster.and_then(|table| table.role_column.clone());
    let spec = tables.specs(policy.working_table.as_ref()).first().copied();
    policy.spec = Some(spec.map_or("SPEC.md", |table| &table.path).to_owned());
    policy.tables.spec.role = spec.and_then(|table| table.role_column.clone());
    policy.definitions = survey.other_layouts()?.into_iter().flat_map(|layout| layout.globs).collect();
    policy.definitions.insert("agents/**/*.md".to_owned());
    Ok(policy)
}

impl Snapshot {
    pub fn read(source: &Source<'_>, policy: &Policy) -> Result<Self> {
        let facts = Scan::read(source, policy, None, &mut Vec::new())?;
        let spec = policy.spec.as_deref().map(|path| source.file(path, &mut Vec::new())).transpose()?.flatten();
        let files = facts
            .agent_files
            .iter()
            .map(|found| &found.file)
            .chain(facts.roster.as_ref().map(|roster| &roster.file))
            .chain(&spec);
        let mut terms = facts.draft(policy);
        // The roster's own rows show the roles' efforts.
        terms.roster_efforts.retain(|name, _| !terms.roles.contains_key(name));
        Ok(Self {
            terms,
            roster: facts.roster_table().filter(|_| policy.spec.is_some()).cloned(),
            blobs: files.filter_map(|file| file.blob()).collect(),
        })
    }

    pub fn changes_since(&self, old: &Self) -> Vec<Change> {
        let mut comparison = Comparison::of_rosters(&old.terms, &self.terms);
        if let Some(table) = self.roster.as_ref().or(old.roster.as_ref()) {
            let [before, after] = [old, self]
                .map(|snapshot| snapshot.roster.as_ref().map(|table| table.roles.clone()).unwrap_or_default());
            comparison.roles(&before, &after, &table.path, table.header);
        }
        comparison.finish()
    }
}

pub(crate) fn changes_between(old: &Source<'_>, new: &Source<'_>) -> Result<Vec<Change>> {
    // A side with no policy of its own is read by the other's, so that only real changes show.
    let (old_policy, new_policy) = (policy_in(old)?, policy_in(new)?);
    let shared = old_policy.clone().or(new_policy.clone()).map_or_else(|| assumed_policy(old), Ok)?;
    let loses_policy = old_policy.is_some() && new_policy.is_none();
    let mut changes =
        Snapshot::read(new, new_policy.as_ref().unwrap_or(&shared))?.changes_since(&Snapshot::read(old, &shared)?);
    changes.splice(..0, loses_policy.then(Change::lost_policy));
    Ok(changes)
}
