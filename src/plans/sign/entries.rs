//! The entries that turn one approved state into another.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::facts::{Kind, Slot, SubjectId, Subjects, Topic, Value};
use crate::trust::Chain;
use crate::trust::approvals::{Entry, Live, Name};

/// Those of one approval, which is made in steps.
pub(super) struct Entries<'a> {
    chain: &'a Chain,
    /// What these allow stays temporary.
    kept: Vec<Entry>,
    pub all: Vec<Entry>,
}

impl<'a> Entries<'a> {
    pub fn new(chain: &'a Chain, kept: Vec<Entry>) -> Self {
        Self {
            chain,
            kept,
            all: Vec::new(),
        }
    }

    /// Gives the facts of `old` to `new`, here and in `state`.
    pub fn record_move(&mut self, state: &mut Subjects, old: &SubjectId, new: &SubjectId) {
        let ledger = self.chain.ledger(&self.all);
        let stored = Subjects::from(Vec::from_iter(self.chain.standing().find(old).cloned()));
        let mut slots = BTreeSet::from_iter(stored.values().into_keys());
        slots.extend(ledger.slots().filter(|slot| slot.subject == *old).cloned());
        let (mut entries, mut carried) = (Vec::new(), Vec::new());
        for slot in slots {
            let (live, moved) = (
                ledger.live(&slot),
                Slot {
                    subject: new.clone(),
                    ..slot.clone()
                },
            );
            entries.push(Entry::set(&slot, None, live.all()));
            entries.push(Entry::set(&moved, live.value(), ledger.live(&moved).all()));
            let untils = self.kept.iter().filter(|until| until.slot == slot);
            carried.extend(untils.map(|until| on_this(&moved, until)));
        }
        self.kept.extend(carried.clone());
        self.join([entries, carried].concat());
        for subject in state.all.iter_mut().filter(|subject| subject.is(old)) {
            subject.move_to(new);
        }
    }

    /// `restated` are the facts that need an entry even where they do not change. The entries end at `until`.
    pub fn record(
        &mut self,
        old: &Subjects,
        new: &Subjects,
        restated: &BTreeSet<Slot>,
        until: Option<Timestamp>,
    ) {
        // A subject that is removed takes its untils with it.
        self.kept.retain(|kept| {
            new.find(&kept.slot.subject).is_some() || old.find(&kept.slot.subject).is_none()
        });
        let ledger = self.chain.ledger(&self.all);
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
                && ledger.live(slot).value().is_some()
        };
        slots.extend(Vec::from_iter(ledger.slots().filter(is_left_over)));
        let standing = ledger.state().standing;
        let mut entries = Vec::new();
        for slot in slots {
            // No fact can outlast an agent that is itself approved only for a time.
            let is_temporary = ![Kind::Project, Kind::Code].contains(&slot.subject.kind)
                && standing.find(&slot.subject).is_none();
            let of_the_subject = self
                .kept
                .iter()
                .filter(|kept| is_temporary && kept.slot.subject == slot.subject);
            let until = until.or(of_the_subject.filter_map(|kept| kept.until).max());
            entries.extend(self.for_fact(
                slot,
                &ledger.live(slot),
                after.get(slot).copied(),
                until,
            ));
        }
        self.join(entries);
    }

    /// A later step's set, or until with a whole value, takes the place of an earlier step's.
    fn join(&mut self, mut more: Vec<Entry>) {
        for new in more.iter_mut().filter(|new| !new.adds) {
            let is_outdated = |old: &mut Entry| {
                old.slot == new.slot && (new.is_set() || (old.until.is_some() && !old.adds))
            };
            let outdated = Vec::from_iter(self.all.extract_if(.., is_outdated));
            new.replaces
                .extend(outdated.into_iter().flat_map(|old| old.replaces));
            new.replaces.retain(|name| *name != Name::This);
        }
        self.all.append(&mut more);
    }

    fn for_fact(
        &self,
        slot: &Slot,
        live: &Live<'_>,
        value: Option<&Value>,
        until: Option<Timestamp>,
    ) -> Vec<Entry> {
        let standing = live.value();
        let is_kept = |own: &Entry| {
            let is_it =
                |kept: &Entry| (&kept.slot, kept.until, kept.adds) == (slot, own.until, own.adds);
            // In a conflict no until is in force, but none may be taken in either.
            (self.kept.iter().any(is_it) || live.is_in_conflict())
                && own.is_used(value, standing.as_ref())
        };
        let (mut added, mut whole): (Vec<Entry>, Vec<Entry>) =
            live.untils().filter(is_kept).partition(|own| own.adds);
        let approved = whole
            .iter()
            .chain(&added)
            .fold(standing.clone(), |value, own| own.over(value));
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
        // Between an add and another until, only a set can end the earlier entry. So bringing an end
        // forward takes one.
        let with_an_end = |new: Entry, kept: Vec<Entry>| {
            let outlasts_it = |old: Entry| {
                (old.adds || new.adds)
                    && old.is_used(value, standing.as_ref())
                    && !is_kept(&old)
                    && until.is_some_and(|end| old.lasts_beyond(end))
            };
            if !live.untils().any(outlasts_it) {
                return vec![new];
            }
            let mut entries = vec![Entry::set(slot, standing.clone(), live.all())];
            entries.extend(kept.iter().chain([&new]).map(|own| on_this(slot, own)));
            entries
        };
        if members.is_some() && !live.is_in_conflict() {
            let add = Entry {
                adds: true,
                ..entry(members, until, live.sets(), Vec::new())
            };
            return with_an_end(add, [whole, added].concat());
        }
        // A temporary rule may have been narrowed, and then nothing tells it from the lasting ones.
        let is_respelled = |own: &mut Entry| own.over(value.cloned()).as_ref() != value;
        whole.extend(
            added
                .extract_if(.., is_respelled)
                .filter(|own| own.lasts_beyond(Timestamp::now())),
        );
        let end = whole.iter().filter_map(|own| own.until).chain(until).min();
        let lasting = added.iter().fold(value.cloned(), |value, own| {
            match only_temporary(own, standing.as_ref()) {
                Some(members) => value?.without_members(&members),
                None => value,
            }
        });
        if until.is_some() {
            // It takes account of every add, and ends every until with a whole value.
            let replaces = live.others(|other| other.adds == other.until.is_none());
            return with_an_end(entry(lasting, end, live.sets(), replaces), added);
        }
        let mut entries = match end {
            None => vec![Entry::set(slot, lasting, live.all())],
            Some(_) => vec![
                Entry::set(slot, standing, live.all()),
                entry(lasting, end, vec![Name::This], Vec::new()),
            ],
        };
        entries.extend(added.iter().map(|own| on_this(slot, own)));
        entries
    }
}

/// The members of an until that the standing value lacks.
fn only_temporary(until: &Entry, standing: Option<&Value>) -> Option<Value> {
    let members = until.value.as_ref()?;
    standing.map_or_else(
        || Some(members.clone()),
        |standing| members.without_members(standing),
    )
}

/// The same until, on top of this approval's own set.
fn on_this(slot: &Slot, until: &Entry) -> Entry {
    Entry {
        adds: until.adds,
        until: until.until,
        on: vec![Name::This],
        ..Entry::set(slot, until.value.clone(), Vec::new())
    }
}

fn are_alike(old: Option<&Value>, new: Option<&Value>) -> bool {
    old.zip(new)
        .map_or(old == new, |(old, new)| old.is_written_as(new))
}
