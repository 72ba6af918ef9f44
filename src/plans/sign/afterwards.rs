//! What the approved state is to allow once a temporary approval has ended: just what the reference tree
//! has for good.

use std::collections::{BTreeMap, BTreeSet};

use super::needs::{Drafter, Needs};
use crate::compare::{Change, ChangeKind};
use crate::facts::{Kind, Slot, Subject, SubjectId, Subjects};
use crate::trust::Roster;
use crate::trust::approvals::Entry;

impl Drafter<'_> {
    /// The reference tree, less what it has only by an until that is not `kept`. Otherwise a grant would
    /// become permanent by being renewed, or swapped for another. `state` has only the kept untils.
    pub(super) fn without_other_untils(
        &self,
        reference: &Subjects,
        state: &Subjects,
        kept: &[Entry],
    ) -> Subjects {
        let of_base = self.chain.with_only(|signed| signed.is_spent);
        let untils = of_base
            .state()
            .temporary
            .iter()
            .chain(&self.chain.state().temporary);
        let (adds, whole): (Vec<&Entry>, Vec<&Entry>) = untils
            .filter(|until| !kept.contains(until))
            .partition(|until| until.adds);
        let mut values = BTreeMap::new();
        for Entry { slot, .. } in adds {
            // A temporary rule may have been narrowed since, so all that is beyond the state goes.
            let found = reference.value_at(slot);
            let shared = found
                .zip(state.value_at(slot))
                .and_then(|(found, approved)| match found.without_members(approved) {
                    Some(beyond) => found.without_members(&beyond),
                    None => Some(found.clone()),
                });
            values.insert(slot, shared);
        }
        let breaches = self
            .changes(reference, state)
            .into_iter()
            .filter(Change::is_breach);
        let beyond = Vec::from_iter(breaches.filter_map(|change| change.slot()));
        for Entry { slot, .. } in whole {
            let is_it = |other: &Slot| {
                other == slot || (other.key.is_none() && other.subject == slot.subject)
            };
            if beyond.iter().any(is_it) {
                values.insert(slot, state.value_at(slot).cloned());
            }
        }
        reference.with_values(values)
    }

    /// What the standing state still allows in and under the changed subjects, and the reference tree has
    /// given up. Under a temporary `bypassPermissions`, a withdrawn allow rule is no gain, and could come
    /// back to stay.
    pub(super) fn withdrawn_beside(&self, needs: &Needs, tree: &Roster) -> Vec<Change> {
        let reference = &needs.reference.start().subjects;
        let is_near = |id: &SubjectId| {
            let mut changed = needs
                .changes
                .iter()
                .filter_map(|own| own.subject.as_deref());
            changed.any(|own| {
                own == id
                    || (own.kind == Kind::Project
                        && own.client == id.client
                        && id.scope.is_within(&own.scope))
            })
        };
        // After an unsigned move, all of a subject's facts would seem to have been given up.
        let has_moved = |id: &SubjectId| {
            let is_it = |own: &Subject| {
                own.client == id.client && (own.path == id.path || *own.name == id.name)
            };
            id.kind.is_named() && reference.find(id).is_none() && reference.all.iter().any(is_it)
        };
        // A list that the tree only adds to is left alone, so that such approvals land in any order.
        let is_wanted = |slot: Slot| {
            let old = reference.value_at(&slot);
            slot.key.is_some()
                && (old == tree.subjects.value_at(&slot)
                    || (old.is_none() && needs.reference.start().was_read))
                && is_near(&slot.subject)
                && !has_moved(&slot.subject)
                && self.has_a_say(&slot)
        };
        let mut withdrawn = self.changes(&self.chain.with_untils(|_| false), reference);
        withdrawn.retain(|change| {
            change.rule.is_some()
                && change.can_have_been_withdrawn()
                && change.slot().is_some_and(is_wanted)
        });
        withdrawn
    }

    /// The subjects that are free to be as they are only while an until lasts, such as a skill under a
    /// temporary `bypassPermissions`, or a script that a temporary edit no longer runs.
    pub(super) fn resting_on_untils(&self, tree: &Roster, needs: &Needs) -> BTreeSet<SubjectId> {
        let state = self.chain.state();
        let used = Vec::from_iter(
            state
                .temporary
                .iter()
                .filter(|until| state.is_used(until, &tree.subjects)),
        );
        if used.is_empty() {
            return BTreeSet::new();
        }
        let rests_on_one = |change: &Change| {
            // An entry for the until's own fact keeps what is temporary apart, even through a move.
            let is_its_own = change.slot().is_some_and(|Slot { subject, key }| {
                used.iter().any(|Entry { slot: own, .. }| {
                    let is_it = own.subject.path == subject.path
                        || (&own.subject.scope, &own.subject.name)
                            == (&subject.scope, &subject.name);
                    own.key == key && is_it
                })
            });
            let is_approved_now = needs.changes.iter().any(|own| own.slot() == change.slot());
            matches!(change.what, ChangeKind::NoLongerRun)
                || (tree.policy.refuses(change) && !is_its_own && !is_approved_now)
        };
        let changes = self
            .changes(&tree.subjects, &state.standing)
            .into_iter()
            .filter(rests_on_one);
        changes
            .filter_map(|change| Some(change.subject.as_deref()?.clone()))
            .collect()
    }
}

/// The needed changes to facts in which the tree does more than add to what the reference tree has.
pub(super) fn swaps(needs: &Needs, tree: &Roster) -> Vec<Change> {
    let is_a_swap = |slot: Slot| {
        let (old, new) = (
            needs.reference.start().subjects.value_at(&slot),
            tree.subjects.value_at(&slot),
        );
        slot.key.is_some()
            && old.is_some()
            && old != new
            && new.and_then(|new| new.members_beyond(old)).is_none()
    };
    let grants = needs
        .changes
        .iter()
        .filter(|change| change.can_have_been_withdrawn());
    grants
        .filter(|change| change.slot().is_some_and(is_a_swap))
        .cloned()
        .collect()
}

/// `state`, with whatever allows these changes as the reference tree has it.
pub(super) fn as_in_the_reference(
    state: &Subjects,
    reference: &Subjects,
    changes: &[Change],
) -> Subjects {
    let mut floor = state.clone();
    for Slot { subject: id, key } in changes.iter().filter_map(Change::slot) {
        let is_divisible = id.kind == Kind::Project
            || (floor.find(&id).is_some() && reference.find(&id).is_some());
        let Some(key) = key.filter(|_| is_divisible) else {
            floor.all.retain(|subject| !subject.is(&id));
            floor.all.extend(reference.find(&id).cloned());
            continue;
        };
        let around = floor
            .of_kind(Kind::Project)
            .filter(|project| project.client == id.client && id.scope.is_within(&project.scope));
        let slots = Vec::from_iter(
            around
                .map(|project| project.id().slot(&key))
                .chain([id.slot(&key)]),
        );
        floor = floor.with_values(
            slots
                .iter()
                .map(|slot| (slot, reference.value_at(slot).cloned())),
        );
    }
    floor
}
