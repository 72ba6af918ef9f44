//! The state of one comparison. Its steps are in the files beside this one.

use std::collections::BTreeMap;

use super::change::{Change, ChangeKind, Effect};
use crate::facts::grants::Budget;
use crate::facts::model::Ranking;
use crate::facts::{Client, Fact, Key, Subject};
use crate::trust::Policy;

pub(crate) struct Comparison<'a> {
    /// The older state's, so that a change never ranks itself.
    pub(super) ranking: Ranking<'a>,
    pub(super) policy: &'a Policy,

    pub(super) changes: Vec<Change>,
    /// The clients for which the older state has agentguard's own hook.
    pub(super) guarded_clients: Vec<&'static Client>,
    pub(super) budget: Budget,
    /// What is narrowed is only for people to read, so it must not use up the tries of the check.
    pub(super) spare_budget: Budget,
}

/// One fact of one subject, before and after.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub subject: &'a Subject,
    pub key: &'a Key,
    pub old: Option<&'a Fact>,
    pub new: Option<&'a Fact>,
}

impl<'a> Pair<'a> {
    pub fn between(old: &'a Subject, new: &'a Subject, key: &'a Key) -> Self {
        Self {
            subject: new,
            key,
            old: old.facts.get(key),
            new: new.facts.get(key),
        }
    }
}

impl<'a> Comparison<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Self {
            ranking: policy.ranking(),
            policy,
            changes: Vec::new(),
            guarded_clients: Vec::new(),
            budget: Budget::default(),
            spare_budget: Budget::default(),
        }
    }

    /// Weakenings first.
    pub fn finish(mut self) -> Vec<Change> {
        self.changes.sort_by_key(|change| change.effect);
        self.changes
    }

    /// The changes that `compare` finds, which are not noted.
    pub(super) fn trial(&mut self, compare: impl FnOnce(&mut Self)) -> Vec<Change> {
        let known = self.changes.len();
        compare(self);
        self.changes.split_off(known)
    }

    pub(super) fn note(
        &mut self,
        subject: &Subject,
        what: ChangeKind,
        effect: Effect,
    ) -> &mut Change {
        self.changes
            .push_mut(Change::to_subject(subject, None, what, effect))
    }

    pub(super) fn note_fact(
        &mut self,
        pair: Pair<'_>,
        what: ChangeKind,
        effect: Effect,
    ) -> &mut Change {
        self.changes.push_mut(Change::to_subject(
            pair.subject,
            Some(pair.key),
            what,
            effect,
        ))
    }

    /// Notes that the fact went from its old value to its new one.
    pub(super) fn note_values(&mut self, pair: Pair<'_>, effect: Effect) -> &mut Change {
        let [from, to] = [pair.old, pair.new].map(|fact| fact.map(|fact| fact.value.clone()));
        self.note_fact(pair, ChangeKind::Value { from, to }, effect)
            .at(pair.new.map(|fact| fact.at).unwrap_or_default())
    }
}

/// Every key of either map, with its old and new value.
pub(super) fn paired<'m, K: Ord, V>(
    old: &'m BTreeMap<K, V>,
    new: &'m BTreeMap<K, V>,
) -> impl Iterator<Item = (&'m K, Option<&'m V>, Option<&'m V>)> {
    let kept = new
        .iter()
        .map(|(key, value)| (key, old.get(key), Some(value)));
    kept.chain(
        old.iter()
            .filter(|(key, _)| !new.contains_key(key))
            .map(|(key, value)| (key, Some(value), None)),
    )
}
