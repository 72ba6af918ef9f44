//! Which entries are live, and the state that they make. The order of approvals plays no part.

use std::collections::{BTreeMap, BTreeSet};

use super::{Entry, Name};
use crate::facts::{Slot, Subject, Subjects, Value};

pub(crate) struct Ledger<'a> {
    first: &'a Subjects,
    /// Only the facts that some approval touches.
    facts: BTreeMap<&'a Slot, Live<'a>>,
}

/// The entries of one fact that nothing replaces.
pub(crate) struct Live<'a> {
    /// Each with its value. `Name::First` counts as one.
    sets: Vec<(Name, Option<&'a Value>)>,
    /// Adds and untils.
    others: Vec<(Name, &'a Entry)>,
    /// One of them names an entry that the ledger lacks.
    names_a_stranger: bool,
}

/// What is approved.
#[derive(Clone, Default)]
pub(crate) struct State {
    /// Without the untils.
    pub standing: Subjects,
    /// The live untils, ended or not. Those with a whole value come first.
    pub temporary: Vec<Entry>,
    /// Each fact on which approvals disagree, with the values between which they do.
    pub conflicts: Vec<(Slot, Vec<Option<Value>>)>,
}

impl<'a> Ledger<'a> {
    pub fn new(
        first: &'a Subjects,
        approvals: impl IntoIterator<Item = (Name, &'a [Entry])>,
    ) -> Self {
        let mut by_fact: BTreeMap<&Slot, Vec<(Name, &Entry)>> = BTreeMap::new();
        for (name, entries) in approvals {
            for entry in entries {
                by_fact.entry(&entry.slot).or_default().push((name, entry));
            }
        }
        let facts = by_fact
            .into_iter()
            .map(|(slot, entries)| (slot, Live::among(first.value_at(slot), entries)));
        Self {
            first,
            facts: facts.collect(),
        }
    }

    /// The facts that some approval touches.
    pub fn slots(&self) -> impl Iterator<Item = &'a Slot> {
        self.facts.keys().copied()
    }

    pub fn live(&self, slot: &Slot) -> Live<'a> {
        match self.facts.get(slot) {
            Some(live) => Live {
                sets: live.sets.clone(),
                others: live.others.clone(),
                ..*live
            },
            None => Live::among(self.first.value_at(slot), Vec::new()),
        }
    }

    pub fn state(&self) -> State {
        let mut state = State::default();
        for (&slot, live) in &self.facts {
            if live.is_in_conflict() {
                let values = live.sets.iter().map(|(name, _)| live.value_on(*name));
                state.conflicts.push((slot.clone(), values.collect()));
            } else {
                state.temporary.extend(live.untils());
            }
        }
        state.temporary.sort_by_key(|until| until.adds);
        let values = self.facts.iter().map(|(&slot, live)| (slot, live.value()));
        state.standing = self.first.with_values(values);
        state
    }
}

/// Whether `names`, which stand in the approval `own`, hold `wanted`.
fn holds(names: &[Name], own: Name, wanted: Name) -> bool {
    names.iter().any(|name| resolved(*name, own) == wanted)
}

fn resolved(name: Name, own: Name) -> Name {
    if name == Name::This { own } else { name }
}

impl<'a> Live<'a> {
    fn among(first: Option<&'a Value>, mut entries: Vec<(Name, &'a Entry)>) -> Self {
        entries.sort_by_key(|(name, _)| *name);
        let known: BTreeSet<Name> = entries
            .iter()
            .map(|(name, _)| *name)
            .chain([Name::First])
            .collect();
        // A set replaces whatever it names, but an until ends only other untils.
        let [by_sets, by_untils]: [BTreeSet<Name>; 2] = [true, false].map(|is_set| {
            let own = entries.iter().filter(|(_, entry)| entry.is_set() == is_set);
            own.flat_map(|(_, entry)| entry.replaces.iter().copied())
                .collect()
        });
        entries.retain(|(name, entry)| {
            let is_ended = entry.until.is_some() && !entry.adds && by_untils.contains(name);
            !by_sets.contains(name) && !is_ended
        });
        let names_a_stranger = entries
            .iter()
            .any(|(_, entry)| entry.replaces.iter().any(|name| !known.contains(name)));
        let (sets, others): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|(_, entry)| entry.is_set());
        let first = (!by_sets.contains(&Name::First)).then_some((Name::First, first));
        let sets = sets
            .into_iter()
            .map(|(name, entry)| (name, entry.value.as_ref()));
        Self {
            sets: first.into_iter().chain(sets).collect(),
            others,
            names_a_stranger,
        }
    }

    /// What an add or an until builds on.
    pub fn sets(&self) -> Vec<Name> {
        self.sets.iter().map(|(name, _)| *name).collect()
    }

    /// What a new set replaces.
    pub fn all(&self) -> Vec<Name> {
        Vec::from_iter(BTreeSet::from_iter(
            self.sets().into_iter().chain(self.others(|_| true)),
        ))
    }

    /// The adds and untils that `is_wanted` picks.
    pub fn others(&self, is_wanted: impl Fn(&Entry) -> bool) -> Vec<Name> {
        let wanted = self.others.iter().filter(|(_, entry)| is_wanted(entry));
        BTreeSet::from_iter(wanted.map(|(name, _)| *name))
            .into_iter()
            .collect()
    }

    /// The standing value. In a conflict, it is one of those in dispute.
    pub fn value(&self) -> Option<Value> {
        self.value_on(self.sets.first()?.0)
    }

    fn value_on(&self, set: Name) -> Option<Value> {
        let (_, value) = self.sets.iter().find(|(name, _)| *name == set)?;
        let adds = self.on(set).filter(|(_, entry)| entry.until.is_none());
        adds.fold(value.cloned(), |value, (_, add)| add.over(value))
    }

    fn on(&self, set: Name) -> impl Iterator<Item = &(Name, &'a Entry)> {
        self.others
            .iter()
            .filter(move |(own, entry)| holds(&entry.on, *own, set))
    }

    /// An add that the signer of an until did not see counts on top of that until too.
    pub fn untils(&self) -> impl Iterator<Item = Entry> {
        let untils = self
            .others
            .iter()
            .filter(|(_, entry)| entry.until.is_some());
        untils.map(|(_, until)| {
            let mut until = (*until).clone();
            for (name, add) in &self.others {
                if !until.adds && add.until.is_none() && !until.replaces.contains(name) {
                    until.value = add.over(until.value);
                }
            }
            until
        })
    }

    pub fn is_in_conflict(&self) -> bool {
        let sets = self.sets();
        let has_lost_its_set = |(own, entry): &(Name, &Entry)| {
            entry.on.is_empty()
                || entry
                    .on
                    .iter()
                    .any(|set| !sets.contains(&resolved(*set, *own)))
        };
        let outcome = |set: Name| {
            let untils = self.on(set).filter(|(_, entry)| entry.until.is_some());
            (
                self.value_on(set),
                Vec::from_iter(untils.map(|(name, _)| *name)),
            )
        };
        let whole_untils = Vec::from_iter(self.untils().filter(|until| !until.adds));
        self.names_a_stranger
            || self.others.iter().any(has_lost_its_set)
            || sets
                .windows(2)
                .any(|pair| outcome(pair[0]) != outcome(pair[1]))
            || whole_untils
                .windows(2)
                .any(|pair| pair[0].value != pair[1].value)
    }
}

impl State {
    /// The standing subjects, with the untils that `applies` picks on top.
    pub fn with_untils(&self, applies: impl Fn(&Entry) -> bool) -> Subjects {
        let mut values: BTreeMap<&Slot, Option<Value>> = BTreeMap::new();
        for until in self.temporary.iter().filter(|until| applies(until)) {
            let value = values
                .entry(&until.slot)
                .or_insert_with(|| self.standing.value_at(&until.slot).cloned());
            *value = until.over(value.take());
        }
        self.standing.with_values(values)
    }

    /// The part of an approval's entry that still ends when the entry says. A later approval may have
    /// renewed the rest, made it permanent or replaced it.
    pub fn ending_part(&self, entry: &Entry) -> Option<Entry> {
        let end = entry.until?;
        let of_the_fact = self.temporary.iter().filter(|own| own.slot == entry.slot);
        let is_live = of_the_fact.clone().any(|own| own.until == Some(end));
        let standing = self.standing.value_at(&entry.slot).cloned();
        let afterwards = of_the_fact
            .filter(|own| own.lasts_beyond(end))
            .fold(standing, |value, own| own.over(value));
        if !is_live || entry.over(afterwards.clone()) == afterwards {
            return None;
        }
        let mut part = entry.clone();
        if entry.adds
            && let Some(afterwards) = &afterwards
        {
            part.value = part.value?.without_members(afterwards);
        }
        Some(part)
    }

    /// Whether `tree` relies on `until`. If not, the fact has returned to its standing value. A
    /// subject that has moved, or been renamed, is taken to rely on it.
    pub fn is_used(&self, until: &Entry, tree: &Subjects) -> bool {
        let id = &until.slot.subject;
        let is_a_namesake = |other: &Subject| {
            (other.kind, other.client, &other.scope, &*other.name)
                == (id.kind, id.client, &id.scope, &id.name)
        };
        let is_lasting = id.kind.is_named() && self.standing.find(id).is_some();
        let has_moved =
            tree.find(id).is_none() && (is_lasting || tree.all.iter().any(is_a_namesake));
        has_moved
            || until.is_used(
                tree.value_at(&until.slot),
                self.standing.value_at(&until.slot),
            )
    }
}
