//! The entries that turn one approved state into another.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::facts::{Slot, Subjects, Topic, Value};
use crate::trust::approvals::{Entry, Ledger, Name};

pub(super) struct Entries<'a> {
    pub ledger: Ledger<'a>,
    /// When the new entries end.
    pub until: Option<Timestamp>,
    /// What only an until allows stays temporary, unless the signer is giving it a new end.
    pub keeps_ends: bool,
}

impl Entries<'_> {
    /// `restated` are the facts that need an entry even where they do not change.
    pub fn between(&self, old: &Subjects, new: &Subjects, restated: &BTreeSet<Slot>) -> Vec<Entry> {
        let (before, after) = (old.values(), new.values());
        let differs =
            |slot: &&Slot| !are_alike(before.get(*slot).copied(), after.get(*slot).copied());
        let mut slots: BTreeSet<&Slot> = before
            .keys()
            .chain(after.keys())
            .filter(differs)
            .chain(restated)
            .collect();
        // One approval can remove a subject while another gives it a fact. That must not come back with it.
        let changed = BTreeSet::from_iter(slots.iter().map(|slot| &slot.subject));
        let is_left_over = |slot: &&Slot| {
            changed.contains(&slot.subject)
                && !before.contains_key(*slot)
                && !after.contains_key(*slot)
                && self.ledger.live(slot).value().is_some()
        };
        let left_over = Vec::from_iter(self.ledger.slots().filter(is_left_over));
        slots.extend(left_over);
        slots
            .into_iter()
            .flat_map(|slot| self.for_fact(slot, after.get(slot).copied()))
            .collect()
    }

    fn for_fact(&self, slot: &Slot, value: Option<&Value>) -> Vec<Entry> {
        let live = self.ledger.live(slot);
        let (standing, now) = (live.value(), Timestamp::now());
        let is_kept = |until: &Entry| {
            self.keeps_ends && until.lasts_beyond(now) && until.is_used(value, standing.as_ref())
        };
        let (added, whole): (Vec<Entry>, Vec<Entry>) =
            live.untils().filter(is_kept).partition(|until| until.adds);
        let approved = whole
            .iter()
            .chain(&added)
            .fold(standing.clone(), |value, until| until.over(value));
        let end = whole
            .iter()
            .filter_map(|until| until.until)
            .chain(self.until)
            .min();
        let entry = |value, until, on, replaces| Entry {
            until,
            on,
            ..Entry::set(slot, value, replaces)
        };

        let is_a_new_limit = approved.is_none()
            && slot
                .key
                .as_ref()
                .is_some_and(|key| key.topic == Topic::Only);
        let members = value
            .filter(|_| !is_a_new_limit)
            .and_then(|value| value.members_beyond(approved.as_ref()));
        if members.is_some() && !live.is_in_conflict() {
            return vec![Entry {
                adds: true,
                ..entry(members, self.until, live.sets(), Vec::new())
            }];
        }
        let lasting = added.iter().fold(value.cloned(), |value, until| {
            let only_temporary = match &standing {
                Some(standing) => until
                    .value
                    .as_ref()
                    .and_then(|members| members.without_members(standing)),
                None => until.value.clone(),
            };
            match only_temporary {
                Some(members) => value?.without_members(&members),
                None => value,
            }
        });
        if self.until.is_some() {
            // It takes account of every add, and ends every until with a whole value.
            let replaces = live.others(|other| other.adds == other.until.is_none());
            let replaces = replaces
                .into_iter()
                .filter(|name| *name != Name::This)
                .collect();
            return vec![entry(lasting, end, live.sets(), replaces)];
        }
        let replaces = BTreeSet::from_iter(live.sets().into_iter().chain(live.others(|_| true)));
        let mut entries = Vec::new();
        if whole.is_empty() {
            entries.push(Entry::set(slot, lasting, Vec::from_iter(replaces)));
        } else {
            entries.push(Entry::set(slot, standing, Vec::from_iter(replaces)));
            entries.push(entry(lasting, end, vec![Name::This], Vec::new()));
        }
        let carried = |until: Entry| Entry {
            adds: true,
            ..entry(until.value, until.until, vec![Name::This], Vec::new())
        };
        entries.extend(added.into_iter().map(carried));
        entries
    }
}

fn are_alike(old: Option<&Value>, new: Option<&Value>) -> bool {
    old.zip(new)
        .map_or(old == new, |(old, new)| old.is_written_as(new))
}
