//! Definitions that share a name.

use std::collections::BTreeMap;

use super::Linted;
use crate::clients::READERS;
use crate::facts::{Scope, Subject};
use crate::report::Finding;
use crate::rules::Rule;

/// Tells each definition that loses its name to another which one wins.
pub(super) fn mark_duplicates(all: &mut [Linted]) {
    let mut by_name: BTreeMap<_, Vec<(usize, &Subject)>> = BTreeMap::new();
    for (index, definition) in all
        .iter()
        .enumerate()
        .filter_map(|(index, linted)| Some((index, linted.definition.as_ref()?)))
    {
        by_name
            .entry((
                definition.client.map(|client| client.id),
                definition.name.as_str(),
            ))
            .or_default()
            .push((index, definition));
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
            let finding = Finding::new(
                Rule::DefinitionShadowed,
                format!(
                    "{} has the name {} too, and {certainty}",
                    winner.path, loser.name.value
                ),
            );
            findings.push((
                *index,
                finding
                    .at(&loser.path, loser.name.at)
                    .role(loser.label())
                    .help("rename or remove one of them")
                    .warning_if(in_scope.is_none()),
            ));
        }
    }
    findings
        .into_iter()
        .for_each(|(index, finding)| all[index].findings.push(finding));
}
