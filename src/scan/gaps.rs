//! What looks guarded and is not.

use super::survey::{FoundTable, Survey};
use crate::clients::{self, READERS};
use crate::error::Result;
use crate::facts::Coverage;
use crate::source::{Globs, Repo, Source};
use crate::text::joined;
use crate::trust::{POLICY_PATH, Policy};

/// Notes on role tables, packets and agents that the policy does not reach, and on definitions that
/// git ignores.
pub(crate) fn unguarded(
    repo: &Repo,
    tracked: &Source<'_>,
    policy: &Policy,
    coverage: Coverage,
) -> Result<Vec<String>> {
    let survey = Survey::of(tracked, policy)?;
    let mut notes = tables(&survey, policy)?;
    if policy.working_table.is_some()
        && let Some(path) = survey.packet_outside(&policy.queues)?
    {
        notes.push(format!(
            "no queue in {POLICY_PATH} covers {path}: add its folder under `queues`, and sign that"
        ));
    }
    for layout in survey.other_layouts()? {
        notes.push(format!(
            "some agents in {}/ are not guarded: add them under `definitions` in {POLICY_PATH}, and sign that",
            layout.folder
        ));
    }
    let acted_on: Vec<_> = policy
        .inert
        .iter()
        .filter(|key| clients::acts_on(key))
        .collect();
    if !acted_on.is_empty() {
        notes.push(format!(
            "`inert` does not free a key for a client that acts on it: {}",
            joined(acted_on)
        ));
    }
    if coverage < Coverage::NEWEST {
        notes.push("this chain is in format 1, which signs only the keys that it knows; `agentguard sign --upgrade` signs the rest".to_owned());
    }
    let disk = Source::folder(repo.root()?);
    for folder in READERS
        .iter()
        .flat_map(|reader| reader.places)
        .filter_map(|place| place.folder())
    {
        let definitions = Globs::new([format!("{folder}/**/*.{{md,toml}}")])?;
        #[expect(clippy::disallowed_methods, reason = "only a note comes of it")]
        let is_in = |source: &Source<'_>| {
            source
                .find(&definitions)
                .map(|files| !files.despite_problems().is_empty())
        };
        if is_in(&disk)? && !is_in(tracked)? {
            notes.push(format!(
                "git ignores the agents in {folder}, so they are not guarded"
            ));
        }
    }
    Ok(notes)
}

fn tables(survey: &Survey<'_>, policy: &Policy) -> Result<Vec<String>> {
    let (tables, pinned) = (survey.tables()?, Globs::new(&policy.pin)?);
    let is_guarded = |table: &FoundTable| {
        table.is_at(policy.working_table.as_ref())
            || table.is_at(policy.spec.as_ref())
            || pinned.matches(&table.path)
    };
    let mut left: Vec<&FoundTable> = tables
        .all
        .iter()
        .filter(|table| !is_guarded(table))
        .collect();
    let mut notes = Vec::new();
    if let ([table], None) = (
        &tables.working_tables(policy.spec.as_ref())[..],
        &policy.working_table,
    ) {
        let path = &table.path;
        notes.push(format!(
            "the role table in {path} is not guarded: add `roster: {path}` to {POLICY_PATH}, and sign that"
        ));
        left.retain(|other| other.path != *path);
    }
    if !left.is_empty() {
        notes.push(format!(
            "not guarded: the roles and models listed in {}. If a program reads one, list it under `pin` in the policy; `ignore` silences this",
            joined(left.iter().map(|table| &table.path))
        ));
    }
    Ok(notes)
}
