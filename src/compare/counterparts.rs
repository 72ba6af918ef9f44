//! Pairs each subject of the newer state with the subject of the older state that it continues.

use std::collections::HashMap;
use std::hash::Hash;

use crate::facts::{Scope, Subject};

/// How many old subjects are tried for one new subject, so that time stays linear.
pub(super) const MAX_CANDIDATES: usize = 200;

/// For each of `new`, the index of the subject in `old` that it continues. All are of one kind.
pub(crate) fn counterparts(old: &[&Subject], new: &[&Subject]) -> Vec<Option<usize>> {
    Counterparts::by_name(old.to_vec(), new.to_vec()).found
}

/// As `counterparts`, for skills and commands.
pub(crate) fn skill_counterparts(old: &[&Subject], new: &[&Subject]) -> Vec<Option<usize>> {
    Counterparts::for_skills(old.to_vec(), new.to_vec()).found
}

/// Subjects are paired in passes, from the closest match to the loosest. Each pass looks only at
/// the subjects that are still unpaired.
pub(super) struct Counterparts<'a> {
    pub old: Vec<&'a Subject>,
    pub new: Vec<&'a Subject>,
    /// For each of `new`, an index into `old`.
    pub found: Vec<Option<usize>>,
}

impl<'a> Counterparts<'a> {
    fn unpaired(old: Vec<&'a Subject>, new: Vec<&'a Subject>) -> Self {
        let found = vec![None; new.len()];
        Self { old, new, found }
    }

    /// A subject continues the one with its client, name and scope, even if its file has moved.
    pub fn by_name(old: Vec<&'a Subject>, new: Vec<&'a Subject>) -> Self {
        let name = |subject: &'a Subject| (subject.client_id(), &subject.name.value);
        let mut all = Self::unpaired(old, new);
        all.pair_by(|subject| (name(subject), &subject.scope, &subject.path));
        all.pair_by(|subject| (name(subject), &subject.scope));
        // No client reads a `Scope::Folder`, so a move between two such folders changes nothing.
        all.pair_by(|subject| match &subject.scope {
            Scope::Folder(_) => (name(subject), None),
            scope => (name(subject), Some(scope)),
        });
        all
    }

    /// A command may become a skill, and a skill may move to another client's folder, or be renamed
    /// if nothing else changes.
    pub fn for_skills(old: Vec<&'a Subject>, new: Vec<&'a Subject>) -> Self {
        let mut all = Self::unpaired(old, new);
        all.pair_by(|skill| (&skill.path, &skill.name.value));
        all.pair_if(
            |skill| (&skill.scope, &skill.name.value),
            MAX_CANDIDATES,
            |old, new| old.client == new.client,
        );
        all.pair_by(|skill| (skill.scope.project(), &skill.name.value));
        all.pair_if(
            |skill| (skill.scope.project(), Vec::from_iter(skill.facts.keys())),
            MAX_CANDIDATES,
            |old, new| !old.facts.is_empty() && old.facts == new.facts,
        );
        all
    }

    /// Pairs the subjects that have the same `identity`, in order.
    fn pair_by<K: Hash + Eq>(&mut self, identity: impl Fn(&'a Subject) -> K) {
        self.pair_if(identity, 1, |_, _| true);
    }

    /// Pairs a new subject with the first old one that has the same `identity` and for which
    /// `continues(old, new)` holds. At most `limit` old subjects are tried for each new one.
    pub fn pair_if<K: Hash + Eq>(
        &mut self,
        identity: impl Fn(&'a Subject) -> K,
        limit: usize,
        mut continues: impl FnMut(&Subject, &Subject) -> bool,
    ) {
        let mut unclaimed: HashMap<K, Vec<usize>> = HashMap::new();
        for (index, is_kept) in self.are_kept().into_iter().enumerate() {
            if !is_kept {
                let key = identity(self.old[index]);
                unclaimed.entry(key).or_default().push(index);
            }
        }
        for (slot, subject) in self.found.iter_mut().zip(&self.new) {
            if slot.is_none()
                && let Some(candidates) = unclaimed.get_mut(&identity(subject))
            {
                let mut tried = candidates.iter().take(limit);
                let position = tried.position(|&index| continues(self.old[index], subject));
                *slot = position.map(|position| candidates.remove(position));
            }
        }
    }

    /// For each of `old`, whether a new subject continues it.
    pub fn are_kept(&self) -> Vec<bool> {
        let mut are_kept = vec![false; self.old.len()];
        for &index in self.found.iter().flatten() {
            are_kept[index] = true;
        }
        are_kept
    }

    /// The old subjects that no new subject continues.
    pub fn gone(&self) -> Vec<&'a Subject> {
        let all = self.old.iter().zip(self.are_kept());
        let gone = all.filter(|(_, is_kept)| !is_kept);
        gone.map(|(subject, _)| *subject).collect()
    }

    /// Each new subject, after the old subject that it continues, if there is one.
    pub fn pairs(&self) -> impl Iterator<Item = (Option<&'a Subject>, &'a Subject)> {
        let all = self.found.iter().zip(&self.new);
        all.map(|(index, new)| (index.map(|index| self.old[index]), *new))
    }
}
