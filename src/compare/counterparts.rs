//! Which subject continues which.

use std::collections::HashMap;

use crate::facts::{Scope, Subject};

/// For each of `new`, the index of the one in `old` that it continues. All are of one kind.
pub(crate) fn counterparts(old: &[&Subject], new: &[&Subject]) -> Vec<Option<usize>> {
    fn identity(subject: &Subject) -> (Option<&'static str>, &str) {
        (subject.client.map(|client| client.id), &subject.name)
    }
    let mut by_name: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, old) in old.iter().enumerate() {
        by_name.entry(identity(old)).or_default().push(index);
    }
    let closest_first: [fn(&Subject, &Subject) -> bool; 3] = [
        |old, new| old.scope == new.scope && old.path == new.path,
        |old, new| old.scope == new.scope,
        // No client reads such folders, so a move between them changes nothing.
        |old, new| {
            matches!(
                (&old.scope, &new.scope),
                (Scope::Folder(_), Scope::Folder(_))
            )
        },
    ];
    let mut counterparts = vec![None; new.len()];
    for continues in closest_first {
        for (slot, subject) in counterparts
            .iter_mut()
            .zip(new)
            .filter(|(slot, _)| slot.is_none())
        {
            let Some(unclaimed) = by_name.get_mut(&identity(subject)) else {
                continue;
            };
            let position = unclaimed
                .iter()
                .position(|&index| continues(old[index], subject));
            *slot = position.map(|position| unclaimed.remove(position));
        }
    }
    counterparts
}

/// Whether each of `count` old subjects has a counterpart.
pub(super) fn kept(count: usize, counterparts: &[Option<usize>]) -> Vec<bool> {
    let mut is_kept = vec![false; count];
    counterparts
        .iter()
        .flatten()
        .for_each(|&index| is_kept[index] = true);
    is_kept
}
