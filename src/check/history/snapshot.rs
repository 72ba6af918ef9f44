//! What one tree says, and how that differs in meaning from another.

use std::collections::HashMap;

use crate::clients::unread;
use crate::compare::{Change, Comparison, Effect, What};
use crate::error::Result;
use crate::facts::Coverage;
use crate::readers::{Found, differ_only_in_prose};
use crate::report::{Finding, Partial, Rule};
use crate::roles::Table;
use crate::scan::survey::Survey;
use crate::scan::{self, Scan};
use crate::source::{Difference, Source, fold};
use crate::text::Text;
use crate::trust::{Policy, Roster};

/// What one tree says, whether or not it was signed.
pub(super) struct Snapshot {
    pub terms: Roster,
    /// The working table, where it is not also the table of floors.
    working: Option<Table>,
    /// By folded path, the files that one reader reads as an agent or a prompt, and nothing else does.
    prompts: HashMap<String, Found>,
}

/// The policy that the tree itself holds, signed or not.
pub(super) fn policy_in(source: &Source<'_>) -> Result<Partial<Option<Policy>>> {
    Ok(scan::read_policy(source)?.map(|file| file.map(|file| file.policy)))
}

/// A policy for a tree that has none, wide enough for what its past may have held.
pub(super) fn assumed_policy(source: &Source<'_>) -> Result<Policy> {
    let mut policy = Survey::of(source, &Policy::default())?.widened()?;
    policy.working_table.get_or_insert("AGENTS.md".to_owned());
    policy.spec.get_or_insert("SPEC.md".to_owned());
    policy.definitions.insert("agents/**/*.md".to_owned());
    Ok(policy)
}

impl Snapshot {
    /// The problems are what could not be read.
    pub fn read(source: &Source<'_>, policy: &Policy) -> Result<Partial<Self>> {
        let mut problems = Vec::new();
        let scan = Scan::read(source, policy, Coverage::NEWEST, None)?.report_to(&mut problems);
        let mut prompts = prompts_in(&scan);
        let registries = policy.registries.iter().map(|registry| &registry.file);
        for path in [&policy.spec, &policy.working_table]
            .into_iter()
            .flatten()
            .chain(registries)
        {
            let loaded = source.load(path)?.report_to(&mut problems);
            let shown = loaded.as_ref().map_or(path, |(file, _)| &file.path);
            // A file that is not there, or holds no table, was understood: it has no roles.
            let is_registry = policy
                .registries
                .iter()
                .any(|registry| registry.file == *path);
            let has_no_roles = !scan.tables().any(|table| table.path == *shown)
                && loaded
                    .as_ref()
                    .is_none_or(|(_, bytes)| !is_registry && Text::decode(bytes).is_ok());
            if has_no_roles {
                problems.retain(|problem: &Finding| {
                    problem.rule != Rule::TableUnreadable || problem.path.as_ref() != Some(shown)
                });
            }
            prompts.remove(&fold(path));
        }
        let mut terms = scan.draft(None);
        // The working table's own rows show its efforts.
        terms
            .subjects
            .all
            .iter_mut()
            .for_each(|subject| drop(subject.facts.remove(&crate::trust::TABLE_EFFORT)));
        let working = scan
            .working_table()
            .filter(|_| policy.spec.is_some())
            .cloned();
        Ok(Partial::new(
            Self {
                terms,
                working,
                prompts,
            },
            problems,
        ))
    }

    /// Whether the difference is an edit to a prompt's prose, which changes nothing here.
    pub fn is_unmoved_by(&self, difference: &Difference, source: &Source<'_>) -> bool {
        let path = &difference.folded_path;
        // Whose a loosely claimed file is depends on all of its header.
        if crate::clients::claim(path).is_some_and(|claim| claim.is_loose) {
            return false;
        }
        let known = self.prompts.get(path);
        known.zip(difference.edited_to).is_some_and(|(old, blob)| {
            let new = Found {
                file: old.file.edited_to(blob),
                claim: old.claim.clone(),
            };
            differ_only_in_prose(source, [old, &new], self.terms.terms())
        })
    }

    pub fn changes_since(&self, old: &Self) -> Vec<Change> {
        let mut comparison = Comparison::of_rosters(&old.terms, &self.terms);
        if let Some(table) = self.working.as_ref().or(old.working.as_ref()) {
            let [before, after] = [old, self].map(|snapshot| {
                snapshot
                    .working
                    .as_ref()
                    .map(Table::subjects)
                    .unwrap_or_default()
            });
            comparison.roles(&before, &after, &table.path, table.header);
        }
        let mut changes = comparison.finish();
        changes.retain(|change| !change.is_cosmetic());
        changes
    }
}

fn prompts_in(scan: &Scan<'_>) -> HashMap<String, Found> {
    let mut claims: HashMap<String, Vec<&Found>> = HashMap::new();
    for found in &scan.agent_files {
        claims
            .entry(fold(&found.file.path))
            .or_default()
            .push(found);
    }
    for file in &scan.code_files {
        claims.remove(&fold(&file.path));
    }
    let prompt = |(path, claims): (String, Vec<&Found>)| match claims[..] {
        [found] if !found.claim.purpose.is_of_the_project() => Some((path, found.clone())),
        _ => None,
    };
    claims.into_iter().filter_map(prompt).collect()
}

/// The problems are the files, on either side, in which a change could have gone unseen.
pub(crate) fn changes_between(old: &Source<'_>, new: &Source<'_>) -> Result<Partial<Vec<Change>>> {
    let mut problems = Vec::new();
    // A side with no policy of its own is read by the other's, so that only real changes show.
    let (old_policy, new_policy) = (
        policy_in(old)?.report_to(&mut problems),
        policy_in(new)?.report_to(&mut problems),
    );
    let shared = old_policy
        .clone()
        .or(new_policy.clone())
        .map_or_else(|| assumed_policy(old), Ok)?;
    let after =
        Snapshot::read(new, new_policy.as_ref().unwrap_or(&shared))?.report_to(&mut problems);
    let mut changes = after.changes_since(&Snapshot::read(old, &shared)?.report_to(&mut problems));
    let [before, now] = [old, new].map(|source| unread::files(source, &shared));
    for file in before?.iter().chain(&now?) {
        if !old.has_same_file(new, &file.path)? {
            let client = unread::client_of(&fold(&file.path)).unwrap_or_default();
            let message = format!("it has changed, and the files of {client} are not read");
            problems.push(Finding::new(Rule::DefinitionUnreadable, message).in_file(&file.path));
        }
    }
    if old_policy.is_some() && new_policy.is_none() {
        changes.insert(0, Change::of_policy(What::PolicyLost, Effect::Weaker));
    }
    Ok(Partial::new(changes, problems))
}
