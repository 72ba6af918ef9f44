//! Turns subjects into a format-1 roster.

use std::collections::{BTreeMap, BTreeSet};

use super::held::store_scope;
use super::open::{ACTIONS, convert};
use super::stored as v1;
use crate::facts::grants::{Permission, Tools};
use crate::facts::model::Assignment;
use crate::facts::{Kind, Subject, Topic, Value};
use crate::text::Located;
use crate::trust::roster::{Roster, TABLE_EFFORT};

/// An error names what format 1 cannot hold.
pub fn store(roster: &Roster) -> Result<v1::Roster, String> {
    let policy: v1::Policy = convert(&roster.policy).map_err(|reason| {
        format!(
            "the policy's key `{}`",
            reason.split('`').nth(1).unwrap_or(&reason)
        )
    })?;
    if let Some(id) = policy.newer_rule() {
        return Err(format!("the rule `{id}` under `rules`"));
    }
    if let Some((name, _)) = roster.policy.keys().find(|(_, key)| !key.is_ed25519()) {
        return Err(format!("the ECDSA or RSA key of {name}"));
    }
    let Roster {
        serial,
        previous,
        signed_at,
        reason,
        subjects,
        legacy_packets,
        ..
    } = roster.clone();
    let files = |kind| {
        subjects
            .contents(kind)
            .into_iter()
            .map(|(path, digest)| (path.to_owned(), digest))
            .collect()
    };
    let roles = || subjects.of_kind(Kind::Role);
    let table_effort = |role: &Subject| {
        Some((
            role.name.value.clone(),
            role.get(&TABLE_EFFORT)?.word().map(str::to_owned),
        ))
    };
    Ok(v1::Roster {
        version: v1::VERSION,
        serial,
        previous,
        signed_at,
        reason,
        policy,
        roles: roles()
            .map(|role| (role.name.value.clone(), store_assignment(role.runs_on())))
            .collect(),
        roster_efforts: roles().filter_map(table_effort).collect(),
        agents: v1::Agents {
            definitions: subjects.agents().map(store_agent).collect(),
            settings: subjects
                .of_kind(Kind::Project)
                .flat_map(store_settings)
                .collect(),
            unreadable: files(Kind::Unreadable),
        },
        pins: files(Kind::Code),
        legacy_packets,
    })
}

fn store_agent(agent: &Subject) -> v1::Definition {
    let (mut handoffs, mut privileges) = (BTreeMap::new(), v1::Privileges::default());
    for (key, fact) in &agent.facts {
        let name = key.name().to_owned();
        match (key.topic, &fact.value) {
            (Topic::Handoff, Value::Model(models)) => {
                let number: usize = key
                    .path
                    .last()
                    .and_then(|number| number.parse().ok())
                    .unwrap_or(1);
                let runs_on = Assignment {
                    models: (**models).clone(),
                    effort: None,
                };
                handoffs.insert(
                    name + &"+".repeat(number.saturating_sub(1)),
                    store_assignment(runs_on),
                );
            }
            (_, Value::Tools(tools)) if key.path.is_empty() => {
                privileges.tools = store_tools(tools)
            }
            (_, Value::Tools(tools)) => drop(
                privileges
                    .tools_by_provider
                    .insert(name, store_tools(tools)),
            ),
            (_, Value::Rules(rules)) => {
                privileges.permissions = rules.iter().map(store_rule).collect()
            }
            (Topic::Level, value) => {
                let mode = v1::MODES.iter().find(|(_, scale)| *scale == name);
                privileges
                    .modes
                    .extend(mode.map(|(mode, _)| ((*mode).to_owned(), store_word(value))));
            }
            (Topic::Hook, Value::Set(digests)) => drop(
                privileges
                    .hooks
                    .insert(name, digests.keys().copied().collect()),
            ),
            (Topic::Server, Value::Set(digests)) => drop(
                privileges
                    .mcp_servers
                    .insert(name, digests.keys().copied().collect()),
            ),
            _ => {}
        }
    }
    v1::Definition {
        harness: client_id(agent),
        scope: store_scope(&agent.scope),
        name: agent.name.value.clone(),
        other_name: agent.other_name().map(str::to_owned),
        path: agent.path.clone(),
        runs_on: store_assignment(agent.runs_on()),
        handoffs,
        privileges,
    }
}

fn store_settings(project: &Subject) -> impl Iterator<Item = v1::Setting> {
    project.facts.iter().map(|(key, fact)| v1::Setting {
        harness: client_id(project),
        path: project.path.clone(),
        key: key.path.join("."),
        value: store_word(fact),
    })
}

fn client_id(subject: &Subject) -> String {
    subject.client.map(ToString::to_string).unwrap_or_default()
}

fn store_assignment(Assignment { models, effort }: Assignment) -> v1::Assignment {
    v1::Assignment {
        model: models.primary.to_string(),
        resolved: models.resolved.map(|model| model.to_string()),
        effort: effort.map(|effort| effort.to_string()),
        fallbacks: models
            .fallbacks
            .iter()
            .map(|model| model.to_string())
            .collect(),
    }
}

fn store_tools(tools: &Tools) -> v1::Tools {
    v1::Tools {
        allow: tools.allow.as_deref().cloned(),
        deny: BTreeSet::clone(&tools.deny),
    }
}

fn store_rule(rule: &Located<Permission>) -> v1::Permission {
    let Permission {
        tool,
        pattern,
        action,
    } = rule.value.clone();
    v1::Permission {
        tool,
        pattern,
        action: ACTIONS[action as usize].0,
    }
}

fn store_word(value: &Value) -> String {
    match value {
        Value::Digest(digest) => format!("sha256:{digest}"),
        _ => value.word().unwrap_or_default().to_owned(),
    }
}
