//! Which facts format 1 can hold, and how it spells their keys and scopes.

use super::stored as v1;
use crate::digest::Digest;
use crate::facts::{Key, Kind, Scope, Subjects, Topic, Value};

/// The first release knows these only by their digests.
const LATER_LEVELS: [&str; 1] = ["indexed"];

pub fn holds(kind: Kind, key: &Key) -> bool {
    use Topic::*;
    match (kind, key.topic) {
        (Kind::Agent, Level) => v1::MODES.iter().any(|(_, scale)| *scale == key.name()),
        (
            Kind::Agent,
            Model | Effort | Handoff | OtherName | Tools | Permissions | Hook | Server,
        ) => true,
        (Kind::Project, GuardHook) => key.path == ["hooks", "agentguard"],
        (Kind::Project, Routing | Override | Plugin | HookSwitch) => {
            let last = key
                .path
                .last()
                .map(|name| name.to_ascii_lowercase().replace(['_', '-'], ""))
                .unwrap_or_default();
            !["apikey", "token", "secret", "password", "authorization"]
                .iter()
                .any(|word| last.ends_with(word))
        }
        (Kind::Role, Model | Effort | TableEffort) | (Kind::Code | Kind::Unreadable, Content) => {
            true
        }
        _ => false,
    }
}

/// Drops the facts that format 1 has no place for, and blurs scopes and keys as storing them would.
pub fn narrow(mut subjects: Subjects) -> Subjects {
    for subject in &mut subjects.all {
        let is_known = subject
            .client
            .is_none_or(|client| v1::CLIENTS.contains(&client.id));
        let mut facts = std::mem::take(&mut subject.facts);
        facts.retain(|key, _| is_known && holds(subject.kind, key));
        if subject.kind == Kind::Project {
            subject.facts = facts
                .into_iter()
                .map(|(key, fact)| (setting_key(&key.path.join(".")), fact))
                .collect();
            subject.scope = Scope::TOP;
        } else {
            for (key, fact) in &mut facts {
                let later = fact
                    .word()
                    .filter(|word| key.topic == Topic::Level && LATER_LEVELS.contains(word));
                if let Some(word) = later {
                    fact.value = Value::Digest(Digest::of_json(&word.into()));
                }
            }
            subject.facts = facts;
            subject.scope = open_scope(&store_scope(&subject.scope));
        }
    }
    subjects.all.retain(|subject| !subject.facts.is_empty());
    subjects
}

/// Format 1 joins nested keys with dots, and only the first dot is certain to be such a joint.
pub(super) fn setting_key(joined: &str) -> Key {
    let topic = match joined {
        "hooks.agentguard" => Topic::GuardHook,
        "hooks.dropped" | "disableAllHooks" | "env.PATH" => Topic::HookSwitch,
        _ if joined.starts_with("enabledPlugins.") => Topic::Plugin,
        _ if joined.starts_with("agents.overrides.") => Topic::Override,
        _ => Topic::Routing,
    };
    Key {
        topic,
        path: joined.splitn(2, '.').map(str::to_owned).collect(),
    }
}

pub(super) fn open_scope(stored: &str) -> Scope {
    match stored.split_once(':') {
        Some(("plugin", name)) => Scope::Plugin(name.to_owned()),
        Some(("folder", path)) => Scope::Folder(path.to_owned()),
        _ => Scope::Project(stored.to_owned()),
    }
}

pub(super) fn store_scope(scope: &Scope) -> String {
    match scope {
        Scope::Project(folder) => folder.clone(),
        Scope::Plugin(name) => format!("plugin:{name}"),
        Scope::Folder(path) => format!("folder:{path}"),
        Scope::Registry(_) | Scope::User => String::new(),
    }
}
