//! Converts format 1 to and from subjects, and says which facts it can hold.

use std::collections::{BTreeMap, BTreeSet};

use super::v1;
use crate::facts::grants::{Action, Permission, Tools};
use crate::facts::model::{Assignment, Effort, Model, Models};
use crate::facts::{Client, Coverage, Facts, Key, Kind, RoleId, Scope, Subject, Subjects, Topic, Value};
use crate::text::Located;
use crate::trust::policy::POLICY_PATH;
use crate::trust::roster::{Roster, TABLE_EFFORT};

pub(super) fn holds(kind: Kind, key: &Key) -> bool {
    use Topic::*;
    match (kind, key.topic) {
        (Kind::Agent, Level) => v1::MODES.iter().any(|(_, scale)| *scale == key.name()),
        (Kind::Agent, Model | Effort | Handoff | OtherName | Tools | Permissions | Hook | Server) => true,
        (Kind::Project, Routing | Override | Plugin | GuardHook | HookSwitch) => {
            let last =
                key.path.last().map(|name| name.to_ascii_lowercase().replace(['_', '-'], "")).unwrap_or_default();
            !["apikey", "token", "secret", "password", "authorization"].iter().any(|word| last.ends_with(word))
        }
        (Kind::Role, Model | Effort | TableEffort) | (Kind::Code | Kind::Unreadable, Content) => true,
        _ => false,
    }
}

/// Drops the facts that format 1 has no place for, and blurs scopes and keys as storing them would.
pub(super) fn narrow(mut subjects: Subjects) -> Subjects {
    for subject in &mut subjects.all {
        let is_known = subject.client.is_none_or(|client| v1::CLIENTS.contains(&client.id));
        let mut facts = std::mem::take(&mut subject.facts);
        facts.retain(|key, _| is_known && holds(subject.kind, key));
        if subject.kind == Kind::Project {
            subject.facts = facts.into_iter().map(|(key, fact)| (setting_key(&key.path.join(".")), fact)).collect();
            subject.scope = Scope::TOP;
        } else {
            subject.facts = facts;
            subject.scope = open_scope(&store_scope(&subject.scope));
        }
    }
    subjects.all.retain(|subject| !subject.facts.is_empty());
    subjects
}

/// Format 1 joins nested keys with dots, and only the first dot is certain to be such a joint.
fn setting_key(joined: &str) -> Key {
    let topic = match joined {
        "hooks.agentguard" => Topic::GuardHook,
        "hooks.dropped" | "disableAllHooks" | "env.PATH" => Topic::HookSwitch,
        _ if joined.starts_with("enabledPlugins.") => Topic::Plugin,
        _ if joined.starts_with("agents.overrides.") => Topic::Override,
        _ => Topic::Routing,
    };
    Key { topic, path: joined.splitn(2, '.').map(str::to_owned).collect() }
}

pub(super) fn open(
    stored: v1::Roster,
    client: impl Fn(&str) -> Result<&'static Client, String>,
) -> Result<Roster, String> {
    if let Some(id) = stored.policy.newer_rule() {
        return Err(format!("there is no rule `{id}` in format 1"));
    }
    let policy: crate::trust::policy::Policy = convert(&stored.policy)?;
    let table = policy.table_of_floors().unwrap_or(POLICY_PATH);
    let table_efforts: BTreeMap<RoleId, _> =
        stored.roster_efforts.into_iter().map(|(role, effort)| (RoleId::loosely(&role), effort)).collect();
    let roles: BTreeMap<RoleId, _> =
        stored.roles.into_iter().map(|(role, floor)| (RoleId::loosely(&role), floor)).collect();
    let mut all = Vec::new();
    for (id, floor) in roles {
        let mut role = Subject::of_role(&id, &Located::nowhere(open_assignment(floor)), table);
        if let Some(effort) = table_efforts.get(&id) {
            let value = effort.as_ref().map_or(Value::Empty, |effort| Value::Effort(Effort::new(effort)));
            role.facts.insert(TABLE_EFFORT, Located::nowhere(value));
        }
        all.push(role);
    }
    for definition in stored.agents.definitions {
        all.push(open_agent(client(&definition.harness)?, definition)?);
    }
    let mut by_file: BTreeMap<(String, String), Facts> = BTreeMap::new();
    for v1::Setting { harness, path, key, value } in stored.agents.settings {
        by_file.entry((path, harness)).or_default().insert(setting_key(&key), Located::nowhere(open_word(value)));
    }
    for ((path, id), facts) in by_file {
        all.push(Subject::of_settings(client(&id)?, Scope::TOP, &path, facts));
    }
    for (kind, files) in [(Kind::Unreadable, stored.agents.unreadable), (Kind::Code, stored.pins)] {
        all.extend(files.into_iter().map(|(path, digest)| Subject::of_file(kind, &path, digest)));
    }
    let v1::Roster { serial, previous, signed_at, reason, legacy_packets, .. } = stored;
    Ok(Roster {
        coverage: Coverage::One,
        serial,
        previous,
        signed_at,
        reason,
        policy,
        subjects: all.into(),
        legacy_packets,
    })
}

fn open_agent(client: &'static Client, stored: v1::Definition) -> Result<Subject, String> {
    let mut agent = Subject {
        client: Some(client),
        scope: open_scope(&stored.scope),
        ..Subject::new(Kind::Agent, Located::nowhere(stored.name), &stored.path, Facts::new())
    };
    agent.set_runs_on(open_assignment(stored.runs_on));
    let privileges = stored.privileges;
    agent.set_tools(Key::TOOLS, open_tools(privileges.tools));
    for (provider, tools) in privileges.tools_by_provider {
        agent.set_tools(Key::new(Topic::Tools, &[&provider]), open_tools(tools));
    }
    let mut add = |topic, path: &[&str], value| agent.facts.insert(Key::new(topic, path), Located::nowhere(value));
    if let Some(name) = stored.other_name {
        add(Topic::OtherName, &[], Value::Word(name));
    }
    for (marked, runs_on) in stored.handoffs {
        let target = marked.trim_end_matches('+');
        let number = marked.len() - target.len() + 1;
        add(Topic::Handoff, &[target, &number.to_string()], open_assignment(runs_on).models.into());
    }
    if !privileges.permissions.is_empty() {
        add(Topic::Permissions, &[], Value::Rules(privileges.permissions.into_iter().map(open_rule).collect()));
    }
    for (mode, word) in privileges.modes {
        let known = v1::MODES.iter().find(|(name, _)| *name == mode);
        add(Topic::Level, &[known.ok_or(format!("unknown variant `{mode}` of a mode"))?.1], open_word(word));
    }
    for (topic, sets) in [(Topic::Hook, privileges.hooks), (Topic::Server, privileges.mcp_servers)] {
        for (name, digests) in sets {
            add(topic, &[&name], Value::Set(digests));
        }
    }
    Ok(agent)
}

fn open_scope(stored: &str) -> Scope {
    match stored.split_once(':') {
        Some(("plugin", name)) => Scope::Plugin(name.to_owned()),
        Some(("folder", path)) => Scope::Folder(path.to_owned()),
        _ => Scope::Project(stored.to_owned()),
    }
}

fn open_assignment(stored: v1::Assignment) -> Assignment {
    let model = |name: &String| Located::nowhere(Model::new(name));
    let models = Models {
        primary: model(&stored.model),
        resolved: stored.resolved.as_deref().map(Model::new),
        fallbacks: stored.fallbacks.iter().map(model).collect(),
    };
    Assignment { models, effort: stored.effort.map(|effort| Located::nowhere(Effort::new(&effort))) }
}

fn open_tools(stored: v1::Tools) -> Tools {
    Tools { allow: stored.allow.map(Located::nowhere), deny: Located::nowhere(stored.deny) }
}

const ACTIONS: [(v1::Action, Action); 3] =
    [(v1::Action::Deny, Action::Deny), (v1::Action::Ask, Action::Ask), (v1::Action::Allow, Action::Allow)];

fn open_rule(v1::Permission { tool, pattern, action }: v1::Permission) -> Located<Permission> {
    Located::nowhere(Permission { tool, pattern, action: ACTIONS[action as usize].1 })
}

fn open_word(stored: String) -> Value {
    match stored.strip_prefix("sha256:").and_then(|hex| hex.parse().ok()) {
        Some(digest) => Value::Digest(digest),
        None => Value::Word(stored),
    }
}

/// An error names what format 1 cannot hold.
pub(super) fn store(roster: &Roster) -> Result<v1::Roster, String> {
    let policy: v1::Policy = convert(&roster.policy)
        .map_err(|reason| format!("the policy's key `{}`", reason.split('`').nth(1).unwrap_or(&reason)))?;
    if let Some(id) = policy.newer_rule() {
        return Err(format!("the rule `{id}` under `rules`"));
    }
    let Roster { serial, previous, signed_at, reason, subjects, legacy_packets, .. } = roster.clone();
    let files = |kind| subjects.contents(kind).into_iter().map(|(path, digest)| (path.to_owned(), digest)).collect();
    let roles = || subjects.of_kind(Kind::Role);
    let table_effort =
        |role: &Subject| Some((role.name.value.clone(), role.get(&TABLE_EFFORT)?.word().map(str::to_owned)));
    Ok(v1::Roster {
        version: v1::VERSION,
        serial,
        previous,
        signed_at,
        reason,
        policy,
        roles: roles().map(|role| (role.name.value.clone(), store_assignment(role.runs_on()))).collect(),
        roster_efforts: roles().filter_map(table_effort).collect(),
        agents: v1::Agents {
            definitions: subjects.agents().map(store_agent).collect(),
            settings: subjects.of_kind(Kind::Project).flat_map(store_settings).collect(),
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
                let number: usize = key.path.last().and_then(|number| number.parse().ok()).unwrap_or(1);
                let runs_on = Assignment { models: (**models).clone(), effort: None };
                handoffs.insert(name + &"+".repeat(number.saturating_sub(1)), store_assignment(runs_on));
            }
            (_, Value::Tools(tools)) if key.path.is_empty() => privileges.tools = store_tools(tools),
            (_, Value::Tools(tools)) => drop(privileges.tools_by_provider.insert(name, store_tools(tools))),
            (_, Value::Rules(rules)) => privileges.permissions = rules.iter().map(store_rule).collect(),
            (Topic::Level, value) => {
                let mode = v1::MODES.iter().find(|(_, scale)| *scale == name);
                privileges.modes.extend(mode.map(|(mode, _)| ((*mode).to_owned(), store_word(value))));
            }
            (Topic::Hook, Value::Set(digests)) => drop(privileges.hooks.insert(name, digests.clone())),
            (Topic::Server, Value::Set(digests)) => drop(privileges.mcp_servers.insert(name, digests.clone())),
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

fn store_scope(scope: &Scope) -> String {
    match scope {
        Scope::Project(folder) => folder.clone(),
        Scope::Plugin(name) => format!("plugin:{name}"),
        Scope::Folder(path) => format!("folder:{path}"),
        Scope::User => String::new(),
    }
}

fn store_assignment(Assignment { models, effort }: Assignment) -> v1::Assignment {
    v1::Assignment {
        model: models.primary.to_string(),
        resolved: models.resolved.map(|model| model.to_string()),
        effort: effort.map(|effort| effort.to_string()),
        fallbacks: models.fallbacks.iter().map(|model| model.to_string()).collect(),
    }
}

fn store_tools(tools: &Tools) -> v1::Tools {
    v1::Tools { allow: tools.allow.as_deref().cloned(), deny: BTreeSet::clone(&tools.deny) }
}

fn store_rule(rule: &Located<Permission>) -> v1::Permission {
    let Permission { tool, pattern, action } = rule.value.clone();
    v1::Permission { tool, pattern, action: ACTIONS[action as usize].0 }
}

fn store_word(value: &Value) -> String {
    match value {
        Value::Digest(digest) => format!("sha256:{digest}"),
        _ => value.word().unwrap_or_default().to_owned(),
    }
}

/// The stored policy and the working one spell each key alike.
fn convert<T: serde::de::DeserializeOwned>(from: &impl serde::Serialize) -> Result<T, String> {
    serde_json::to_value(from).and_then(serde_json::from_value).map_err(|error| error.to_string())
}
