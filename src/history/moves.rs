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

/// Drops the addition of an MCP server whose very definition left the same file under another name.
fn drop_renamed_servers(changes: &mut Vec<Change>) {
    let definition = |change: &Change, value: &Value| {
        if change.key.as_ref()?.topic != Topic::Server {
            return None;
        }
        let digests: Vec<Digest> = value.items()?.keys().copied().collect();
        Some((change.path.clone(), digests))
    };
    let mut gone = HashSet::new();
    for change in changes.iter() {
        if let ChangeKind::Value { from, to: None } = &change.what
            && let Some(old) = from
        {
            gone.extend(definition(change, old));
        }
    }
    changes.retain(|change| match &change.what {
        ChangeKind::Value {
            from: None,
            to: Some(new),
        } => !definition(change, new).is_some_and(|new| gone.contains(&new)),
        _ => true,
    });
}

/// The subjects of `own` in files where `other` has none.
fn only_in<'s>(own: &'s Tree, other: &Tree) -> Vec<&'s Subject> {
    let paths: HashSet<&String> = other.subjects.all.iter().map(|own| &own.path).collect();
    let is_own = |subject: &&Subject| !paths.contains(&subject.path);
    own.subjects.all.iter().filter(is_own).collect()
}

/// Whether `new` is `old` in another file.
fn continues(old: &Subject, new: &Subject) -> bool {
    match new.kind {
        _ if old.kind != new.kind => false,
        Kind::Agent => {
            old.name == new.name && (old.client == new.client || old.models() == new.models())
        }
        _ => old.facts == new.facts && old.client == new.client,
    }
}
