//! To a check, an agent that leaves its client's folder is gone. In a history, that is only a move.

use std::collections::HashSet;

use crate::compare::{Change, ChangeKind, Comparison};
use crate::digest::Digest;
use crate::facts::{Kind, Subject, Topic, Value};
use crate::tree::Tree;

/// Beyond this many pairs, all that has moved is listed.
const MAX_PAIRS: usize = 1_000_000;

/// Drops the changes of each subject that is in another file now, and puts in their place what else
/// has changed about it.
pub(super) fn drop_moves(changes: &mut Vec<Change>, before: &Tree, after: &Tree) {
    drop_renamed_servers(changes);
    let (mut gone, new) = (only_in(before, after), only_in(after, before));
    if changes.is_empty() || gone.len() * new.len() > MAX_PAIRS {
        return;
    }
    let (mut moved, mut comparison) = (HashSet::new(), Comparison::new(&before.policy));
    for subject in new {
        let Some(position) = gone.iter().position(|old| continues(old, subject)) else {
            continue;
        };
        let old = gone.swap_remove(position);
        moved.extend(
            [old, subject].map(|own| (own.path.as_str(), own.kind.is_named().then(|| own.label()))),
        );
        // Nothing can be said about the tools of one client in the terms of another.
        if old.client == subject.client && subject.kind == Kind::Agent {
            comparison.subject(old, subject);
        }
    }
    changes.retain(|change| {
        matches!(change.what, ChangeKind::Shadows { .. })
            || !moved.contains(&(change.path.as_str(), change.role.clone()))
    });
    changes.extend(comparison.finish());
}

fn drop_renamed_servers(changes: &mut Vec<Change>) {
    let definition = |change: &Change, value: &Value| {
        let is_a_server = change
            .key
            .as_ref()
            .is_some_and(|key| key.topic == Topic::Server);
        let digests: Vec<Digest> = value
            .items()
            .filter(|_| is_a_server)?
            .keys()
            .copied()
            .collect();
        Some((change.path.clone(), digests))
    };
    let gone: HashSet<_> = changes
        .iter()
        .filter_map(|change| match &change.what {
            ChangeKind::Value {
                from: Some(old),
                to: None,
            } => definition(change, old),
            _ => None,
        })
        .collect();
    changes.retain(|change| match &change.what {
        ChangeKind::Value {
            from: None,
            to: Some(new),
        } => !definition(change, new).is_some_and(|new| gone.contains(&new)),
        _ => true,
    });
}

fn only_in<'s>(own: &'s Tree, other: &Tree) -> Vec<&'s Subject> {
    let paths: HashSet<&str> = other
        .subjects
        .all
        .iter()
        .map(|subject| subject.path.as_str())
        .collect();
    let subjects = own.subjects.all.iter();
    subjects
        .filter(|subject| !paths.contains(subject.path.as_str()))
        .collect()
}

fn continues(old: &Subject, new: &Subject) -> bool {
    match new.kind {
        _ if old.kind != new.kind => false,
        Kind::Agent => {
            old.name == new.name && (old.client == new.client || old.models() == new.models())
        }
        _ => old.facts == new.facts && old.client == new.client,
    }
}
