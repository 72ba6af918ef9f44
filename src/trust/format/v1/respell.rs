//! Format 1 spells some names and values otherwise than today's readers do. Where a stored one still
//! matches the tree, it is given the tree's spelling, so that the two compare as equal. Whatever
//! does not match stays as it was stored, and so shows as a change.

use std::collections::{HashMap, HashSet};

use crate::digest::Digest;
use crate::facts::{Items, Key, Kind, Subject, Subjects, Topic, Value};

pub fn respell(stored: &mut Subjects, now: &Subjects) {
    let mut by_path: HashMap<&str, Vec<&Subject>> = HashMap::new();
    for subject in &now.all {
        by_path.entry(&subject.path).or_default().push(subject);
    }
    let agents: HashSet<_> = stored
        .agents()
        .map(|agent| (agent.client_id(), agent.name.value.clone()))
        .collect();
    for old in &mut stored.all {
        // OpenCode's `agent.build.model` was stored twice, as the agent's model and as a setting.
        let client = old.client_id();
        old.facts.retain(|key, _| match &key.path[..] {
            [top, rest] if top == "agent" => !rest
                .strip_suffix(".model")
                .is_some_and(|name| agents.contains(&(client, name.to_owned()))),
            _ => true,
        });
        let mut in_the_file = by_path.get(old.path.as_str()).into_iter().flatten();
        let Some(new) = in_the_file.find(|new| is_the_same(old, new)) else {
            continue;
        };
        old.name = new.name.clone();
        if old.kind == Kind::Project {
            respell_keys(old, new);
        }
        for (key, fact) in &mut old.facts {
            let Some(value) = new.get(key) else { continue };
            match (&fact.value, value) {
                (Value::Set(entries), Value::Set(items)) => {
                    fact.value = Value::Set(signed_items(entries, items))
                }
                (stored, _) if stands_for(stored, key, new, now) => fact.value = value.clone(),
                _ => {}
            }
        }
    }
}

/// A plugin's agent in `agents/review/deep.md` was `deep`, and is `review:deep`.
fn is_the_same(old: &Subject, new: &Subject) -> bool {
    let has_gained_folders =
        new.plugin().is_some() && new.name.ends_with(&format!(":{}", old.name.value));
    (old.kind, old.client) == (new.kind, new.client) && (old.name == new.name || has_gained_folders)
}

/// A setting was stored with no project and no topic, and with its keys joined by dots.
fn respell_keys(old: &mut Subject, new: &Subject) {
    old.scope = new.scope.clone();
    let is_a_setting = |key: &&Key| {
        use Topic::*;
        matches!(
            key.topic,
            Routing | Override | Plugin | GuardHook | HookSwitch
        )
    };
    let by_name: HashMap<String, &Key> = new
        .facts
        .keys()
        .filter(is_a_setting)
        .map(|key| (key.path.join("."), key))
        .collect();
    for (key, fact) in std::mem::take(&mut old.facts) {
        let spelled = by_name.get(&key.path.join(".")).copied().cloned();
        old.facts.insert(spelled.unwrap_or(key), fact);
    }
}

/// Whether `stored` is how format 1 kept the value that `new` has under this key: as a bare word, or
/// as the digest of the value exactly as it is written.
fn stands_for(stored: &Value, key: &Key, new: &Subject, now: &Subjects) -> bool {
    let word = new.get(key).and_then(Value::word);
    match stored {
        Value::Word(stored) => word == Some(stored),
        Value::Digest(digest) if key.topic == Topic::Content => {
            now.with_lone_returns.get(&new.path) == Some(digest)
        }
        Value::Digest(digest) => {
            let written = new
                .routing
                .as_deref()
                .and_then(|top| key.path.iter().try_fold(top, |json, name| json.get(name)));
            written.map(Digest::of_json) == Some(*digest)
                || word.is_some_and(|word| stored.stands_for(word))
        }
        _ => false,
    }
}

/// Format 1 has one digest for each entry in a list of hooks or servers, where today an entry can
/// give several items. These are the items of the signed entries, and the entries that are gone.
fn signed_items(entries: &Items, items: &Items) -> Items {
    // Items that come from a later roster do not say how they were written, so nothing can be compared.
    if items.values().all(|item| item.entries.is_empty()) {
        return items.clone();
    }
    let found: HashSet<&Digest> = items.values().flat_map(|item| &item.entries).collect();
    let mut signed = items.clone();
    signed.retain(|digest, item| {
        entries.contains_key(digest) || item.entries.iter().all(|entry| entries.contains_key(entry))
    });
    let mut gone = entries.clone();
    gone.retain(|entry, _| !found.contains(entry));
    signed.extend(gone);
    signed
}
