//! Merges all that a project's files say of one agent, in OpenCode's order, and puts the project's
//! own rules before each agent's.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::EFFORT_KEYS;
use super::permissions::{self, Rules};
use crate::facts::grants::weight_of;
use crate::facts::model::Models;
use crate::facts::{Facts, Key, Kind, Scope, Subject, Topic, Value};
use crate::readers::limits::MAX_FACTS;
use crate::readers::{FileReading, Purpose};
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{Located, Spot};

/// Where an agent is written. A later one wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Layer {
    Configuration,
    AgentFile,
    ModeFile,
    Mode,
}

/// What one place says of an agent.
#[derive(Clone)]
pub(super) struct Part {
    pub layer: Layer,
    pub agent: Subject,
    pub is_disabled: Option<bool>,
}

/// Each part beside the index of its file.
type Parts = Vec<(usize, Part)>;

/// The finding is a limit that was reached.
pub(super) fn merge(files: &mut [&mut FileReading<'_>]) -> Option<Finding> {
    // The top of the project comes before `.opencode`, and `.json` before `.jsonc`.
    files.sort_by_key(|file| file.found.file.path.len());
    let mut copied = 0;
    let shared = merge_projects(files);
    let mut by_name: BTreeMap<(Scope, String), Parts> = BTreeMap::new();
    for (index, file) in files.iter_mut().enumerate() {
        file.reading
            .subjects
            .retain(|subject| subject.kind != Kind::Agent);
        let parts: Option<Vec<Part>> = file.reading.take_unmerged();
        for part in parts.into_iter().flatten() {
            let name = (part.agent.scope.clone(), part.agent.name.value.clone());
            by_name.entry(name).or_default().push((index, part));
        }
    }
    for ((scope, name), mut parts) in by_name {
        parts.sort_by_key(|(_, part)| part.layer);
        // The model is a fact of the agent, so it is not also a setting that reroutes one.
        for (index, _) in &parts {
            files[*index]
                .reading
                .settings
                .remove(&Key::new(Topic::Routing, &["agent", &name, "model"]));
        }
        let shared = shared.get(&scope).map_or(&[][..], Vec::as_slice);
        for (index, mut agent) in merge_parts(parts) {
            copied += weight_of(shared);
            if copied > MAX_FACTS {
                let message = "the project's shared permission rules, times its agents, are too many to check";
                return Some(
                    Finding::new(Rule::LimitExceeded, message)
                        .in_file(&agent.path)
                        .help("use wildcards in the rules"),
                );
            }
            let own = permissions::finish(permissions::take(&mut agent.facts, &Key::PERMISSIONS));
            permissions::put(
                &mut agent.facts,
                Key::PERMISSIONS,
                [without_places(shared.to_vec()), own].concat(),
            );
            settle_effort(&mut agent);
            files[index].reading.subjects.push(agent);
        }
    }
    None
}

/// Gives each file that has rules the merged rules of its project, and returns those.
fn merge_projects(files: &mut [&mut FileReading<'_>]) -> BTreeMap<Scope, Rules> {
    let mut by_scope: BTreeMap<Scope, [Rules; 2]> = BTreeMap::new();
    let mut with_rules = Vec::new();
    for (index, file) in files
        .iter_mut()
        .enumerate()
        .filter(|(_, file)| file.found.claim.purpose == Purpose::Settings)
    {
        let own = [permissions::tools_key(), Key::PERMISSIONS]
            .map(|key| permissions::take(&mut file.reading.settings, &key));
        if own.iter().any(|rules| !rules.is_empty()) {
            with_rules.push(index);
        }
        for (merged, own) in by_scope
            .entry(file.found.claim.scope.clone())
            .or_default()
            .iter_mut()
            .zip(own)
        {
            *merged = without_places(std::mem::take(merged));
            permissions::merge(merged, &own);
        }
    }
    inherit(&mut by_scope);
    let finish = |(scope, [mut tools, permission]): (Scope, [Rules; 2])| {
        permissions::merge(&mut tools, &permission);
        (scope, permissions::finish(tools))
    };
    let by_scope: BTreeMap<Scope, Rules> = by_scope.into_iter().map(finish).collect();
    let mut seen = BTreeSet::new();
    for index in with_rules.into_iter().rev() {
        let scope = &files[index].found.claim.scope;
        // The places that are left are in the last file.
        let rules = by_scope[scope].clone();
        let rules = if seen.insert(scope) {
            rules
        } else {
            without_places(rules)
        };
        permissions::put(&mut files[index].reading.settings, Key::PERMISSIONS, rules);
    }
    by_scope
}

/// A project's rules go on top of those of the nearest project around it.
fn inherit(by_scope: &mut BTreeMap<Scope, [Rules; 2]>) {
    // A folder sorts before those inside it.
    for scope in by_scope.keys().cloned().collect::<Vec<_>>() {
        let outer = by_scope
            .range(..&scope)
            .rev()
            .find(|(outer, _)| scope.is_within(outer));
        let Some(mut merged) = outer.map(|(_, rules)| rules.clone().map(without_places)) else {
            continue;
        };
        for (merged, own) in merged.iter_mut().zip(&by_scope[&scope]) {
            permissions::merge(merged, own);
        }
        by_scope.insert(scope, merged);
    }
}

/// The agent, beside the index of the file that it counts as being in. Of two files in one layer
/// either may win, so the second stays apart, and neither can switch the other off.
fn merge_parts(mut parts: Parts) -> Vec<(usize, Subject)> {
    let is_file = |layer| matches!(layer, Layer::AgentFile | Layer::ModeFile);
    let mut layers = BTreeSet::new();
    let namesakes = parts.extract_if(.., |(_, part)| {
        is_file(part.layer) && !layers.insert(part.layer)
    });
    let mut agents: Vec<_> = namesakes
        .map(|(index, part)| {
            (
                index,
                Subject {
                    is_disabled: false,
                    ..part.agent
                },
            )
        })
        .collect();

    let home = parts
        .iter()
        .find(|(_, part)| is_file(part.layer))
        .unwrap_or(&parts[0]);
    let (home, mut agent) = (
        home.0,
        Subject {
            facts: Facts::new(),
            cautions: Vec::new(),
            is_disabled: false,
            ..home.1.agent.clone()
        },
    );
    let mut rules = Vec::new();
    for (index, mut part) in parts {
        agent.is_disabled = part.is_disabled.unwrap_or(agent.is_disabled) && agents.is_empty();
        let own = permissions::take(&mut part.agent.facts, &Key::PERMISSIONS);
        let is_elsewhere = index != home;
        let message = |what: &str| format!("{} sets its {what} too", part.agent.path);
        if is_elsewhere && !own.is_empty() {
            agent.caution(
                Key::PERMISSIONS,
                Spot::START,
                message("permissions"),
                "keep them in one place",
            );
        }
        permissions::merge(
            &mut rules,
            &if is_elsewhere {
                without_places(own)
            } else {
                own
            },
        );
        let has_model = !part.agent.models().primary.as_str().is_empty();
        if is_elsewhere && has_model {
            agent.caution(
                Key::MODEL,
                Spot::START,
                message("model"),
                "keep it in one place",
            );
        }
        agent.cautions.append(&mut part.agent.cautions);
        for (key, fact) in part.agent.facts {
            let fact = match fact.value {
                Value::Model(_) if !has_model && agent.facts.contains_key(&key) => continue,
                Value::Model(models) if is_elsewhere => {
                    Located::nowhere(Models::named(models.primary.as_str()).into())
                }
                value if is_elsewhere => Located::nowhere(value),
                _ => fact,
            };
            agent.facts.insert(key, fact);
        }
    }
    permissions::put(&mut agent.facts, Key::PERMISSIONS, rules);
    agents.insert(0, (home, agent));
    agents
}

/// A place in one file means nothing in another.
fn without_places(rules: Rules) -> Rules {
    rules
        .into_iter()
        .map(|rule| Located::nowhere(rule.value))
        .collect()
}

/// Three keys set an effort, and the model decides which of them reaches it.
fn settle_effort(agent: &mut Subject) {
    let [variant, for_claude, for_others] =
        EFFORT_KEYS.map(|name| agent.facts.remove(&Key::new(Topic::Effort, &[name])));
    let model = agent.models().primary.value;
    let effort = if model.is_unpinned() {
        // A variant is one of the agent's own model, so it does nothing without one.
        for_others.or(for_claude)
    } else if model.as_str().contains("claude") {
        variant.or(for_claude)
    } else {
        variant.or(for_others)
    };
    if let Some(effort) = effort {
        agent.facts.insert(Key::EFFORT, effort);
    }
}
