//! Definitions that share a name.

use std::collections::BTreeMap;

use super::Linted;
use crate::clients::READERS;
use crate::facts::{Scope, Subject};
use crate::report::Finding;
use crate::rules::Rule;

/// Reports each definition that loses its name to another. Within one scope the last path wins, and
/// a project's agent wins over the user's.
pub(super) fn mark_duplicates(all: &mut [Linted]) {
    let mut by_name: BTreeMap<_, Vec<(usize, &Subject)>> = BTreeMap::new();
    for (index, linted) in all.iter().enumerate() {
        if let Some(definition) = &linted.definition {
            let client = definition.client.map(|client| client.id);
            let name = (client, definition.name.as_str());
            by_name.entry(name).or_default().push((index, definition));
        }
    }
    let mut findings = Vec::new();
    for namesakes in by_name.values().filter(|namesakes| namesakes.len() > 1) {
        for (index, loser) in namesakes {
            let others = || namesakes.iter().map(|(_, other)| *other);
            let in_scope = others()
                .filter(|other| other.scope == loser.scope)
                .max_by_key(|other| &other.path)
                .filter(|winner| winner.path != loser.path);
            let in_project = others().find(|other| {
                loser.scope == Scope::User && other.scope != loser.scope && other.plugin().is_none()
            });
            let Some(winner) = in_scope.or(in_project) else {
                continue;
            };
            let is_by_path = READERS
                .iter()
                .any(|reader| loser.is_of(&reader.client) && reader.lint.last_path_wins);
            let certainty = if in_scope.is_none() || is_by_path {
                "wins"
            } else {
                "may win"
            };
            let (path, name) = (&winner.path, &loser.name.value);
            let message = format!("{path} has the name {name} too, and {certainty}");
            let finding = Finding::new(Rule::DefinitionShadowed, message)
                .at(&loser.path, loser.name.at)
                .role(loser.label())
                .help("rename or remove one of them");
            findings.push((*index, finding.warning_if(in_scope.is_none())));
        }
    }
    for (index, finding) in findings {
        all[index].findings.push(finding);
    }
}
