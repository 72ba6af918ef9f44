//! Finds the files that bind roles to models in a form that is known: CrewAI's, or a list of roles.

use super::as_found;
use crate::error::Result;
use crate::facts::model::Model;
use crate::facts::{RoleId, Subject};
use crate::roles::Registry;
use crate::source::Source;
use crate::trust::Policy;

const FILES: &str = "**/{agents,models,roles}.{yaml,yml,json,toml}";
/// The keys above the roles, and those from a role to its model.
const SECTIONS: [&[&str]; 4] = [&["roles"], &["agents"], &["models"], &[]];
const MODEL_KEYS: [&[&str]; 4] = [&["model"], &["llm"], &["llm", "model"], &[]];
const EFFORT_KEYS: [&str; 2] = ["effort", "reasoning_effort"];

/// Those that the policy does not list yet.
pub(crate) fn registries(source: &Source<'_>, policy: &Policy) -> Result<Vec<Registry>> {
    let mut files = super::find(source, policy, &[FILES])?;
    files.retain(|file| {
        !policy
            .registries
            .iter()
            .any(|known| known.file.trim_start_matches("./") == file.path)
    });
    let found = source.read_each(&files, |file, bytes| registry_in(&file.path, bytes))?;
    Ok(as_found(found).into_iter().flatten().collect())
}

fn registry_in(path: &str, bytes: &[u8]) -> Option<Registry> {
    let keys = |section: &[&str], rest: &[&str]| {
        [section, &["*"], rest]
            .concat()
            .into_iter()
            .map(str::to_owned)
            .collect()
    };
    let roles = |registry: &Registry| registry.read(path, bytes).complete().unwrap_or_default();
    let mut shapes = SECTIONS
        .into_iter()
        .flat_map(|section| MODEL_KEYS.map(|rest| (section, rest)));
    shapes.find_map(|(section, rest)| {
        let plain = Registry {
            file: path.to_owned(),
            model: keys(section, rest),
            effort: Vec::new(),
        };
        // CrewAI's form is plain whatever its models are.
        let is_a_crew = || {
            rest == ["llm"]
                && memchr::memmem::find(bytes, b"goal").is_some()
                && roles(&plain).iter().any(states_a_value)
        };
        if !binds_roles(&roles(&plain)) && !is_a_crew() {
            return None;
        }
        let mut with_effort = EFFORT_KEYS.iter().map(|key| Registry {
            effort: keys(section, &[key]),
            ..plain.clone()
        });
        let has_effort = |registry: &Registry| {
            roles(registry)
                .iter()
                .any(|role| role.runs_on().effort.is_some())
        };
        Some(with_effort.find(has_effort).unwrap_or(plain.clone()))
    })
}

fn states_a_value(role: &Subject) -> bool {
    !role.models().primary.as_str().is_empty()
}

/// A catalogue of models has the same shape, but its entries are named after models.
fn binds_roles(roles: &[Subject]) -> bool {
    let stated = roles.iter().filter(|role| states_a_value(role));
    let known = stated
        .clone()
        .filter(|role| role.models().primary.is_recognised())
        .count();
    let is_a_model = |role: &Subject| {
        let own = RoleId::loosely(role.models().label());
        Model::new(&role.name).is_recognised() || own.as_str().ends_with(role.role().as_str())
    };
    known > 0 && 2 * known >= stated.count() && !roles.iter().any(is_a_model)
}
