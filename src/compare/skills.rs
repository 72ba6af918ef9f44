//! Skills and commands. They may come and go freely, but not bring or gain power.

use std::collections::HashMap;
use std::hash::Hash;

use super::change::{ChangeKind, Effect};
use super::comparison::Comparison;
use super::counterparts::kept;
use super::merged_files::{MergedFiles, Others};
use crate::facts::{Key, Kind, Subject, Subjects};

impl Comparison<'_> {
    pub(super) fn skills(&mut self, old: &Subjects, new: &Subjects) {
        let (before, after): (Vec<_>, Vec<_>) = (
            old.skills_and_commands().collect(),
            new.skills_and_commands().collect(),
        );
        let counterparts = skill_counterparts(&before, &after);
        for (gone, is_kept) in before.iter().zip(kept(before.len(), &counterparts)) {
            if !is_kept {
                self.note(
                    gone,
                    ChangeKind::Removed(Box::new((*gone).clone())),
                    Effect::Neutral,
                );
            }
        }
        let with_rules: Vec<&Subject> = old
            .of_kind(Kind::Project)
            .filter(|project| project.facts.contains_key(&Key::RULES))
            .collect();
        let mut namesakes = None;
        for (skill, counterpart) in after.into_iter().zip(counterparts) {
            // What its project was approved to allow, a skill may too.
            let is_around = |project: &&Subject| {
                project.client == skill.client && skill.scope.is_within(&project.scope)
            };
            let around =
                || Others::of_neighbours(with_rules.iter().copied().filter(is_around).collect());
            let merged = MergedFiles {
                before: around(),
                after: Others::default(),
            };
            let own = counterpart.map(|index| before[index]);
            match own {
                Some(own) => self.subject_among(own, skill, &merged),
                None => {
                    let by_name: &HashMap<_, _> = namesakes.get_or_insert_with(|| {
                        before
                            .iter()
                            .map(|old| ((&old.scope, &old.name.value), *old))
                            .collect()
                    });
                    let start = start_of(
                        skill,
                        by_name.get(&(&skill.scope, &skill.name.value)).copied(),
                    );
                    let mut changes = self.trial(|own| own.subject_among(&start, skill, &merged));
                    // The new subject is shown with all its facts.
                    changes.retain(|change| change.rule.is_some());
                    self.note(
                        skill,
                        ChangeKind::Added(Box::new(skill.clone())),
                        Effect::Neutral,
                    );
                    self.changes.extend(changes);
                }
            }
            self.fork(own, skill, old, new);
        }
    }
}

/// What a new skill is held to. It may pick any model, unless it takes the name of one that its
/// client has; and a copy for another client may have what the original has.
fn start_of(skill: &Subject, namesake: Option<&Subject>) -> Subject {
    let mut start = skill.clone();
    let is_free = |key: &Key| [Key::MODEL, Key::EFFORT, Key::TOOLS, Key::FORK].contains(key);
    start.facts.retain(|key, fact| {
        is_free(key) || namesake.is_some_and(|old| old.facts.get(key) == Some(fact))
    });
    if let Some(old) = namesake.filter(|old| old.client == skill.client) {
        let floors = old
            .facts
            .iter()
            .filter(|(key, _)| [Key::MODEL, Key::EFFORT].contains(key));
        start
            .facts
            .extend(floors.map(|(key, fact)| (key.clone(), fact.clone())));
    }
    start
}

/// For each of `new`, the index of the one in `old` that it continues. A command may become a
/// skill, and a skill may move to another client's folder, or be renamed if nothing else changes.
pub(crate) fn skill_counterparts(old: &[&Subject], new: &[&Subject]) -> Vec<Option<usize>> {
    let mut found = vec![None; new.len()];
    pair_by(
        old,
        new,
        &mut found,
        |skill| (&skill.path, &skill.name.value),
        |_, _| true,
    );
    pair_by(
        old,
        new,
        &mut found,
        |skill| (&skill.scope, &skill.name.value),
        |old, new| old.client == new.client,
    );
    pair_by(
        old,
        new,
        &mut found,
        |skill| (skill.scope.project(), &skill.name.value),
        |_, _| true,
    );
    let is_renamed = |old: &Subject, new: &Subject| !old.facts.is_empty() && old.facts == new.facts;
    pair_by(
        old,
        new,
        &mut found,
        |skill| {
            (
                skill.scope.project(),
                skill.facts.keys().collect::<Vec<_>>(),
            )
        },
        is_renamed,
    );
    found
}

fn pair_by<'a, K: Hash + Eq>(
    old: &[&'a Subject],
    new: &[&'a Subject],
    found: &mut [Option<usize>],
    identity: impl Fn(&'a Subject) -> K,
    continues: impl Fn(&Subject, &Subject) -> bool,
) {
    const MAX_CANDIDATES: usize = 200;
    let mut unclaimed: HashMap<K, Vec<usize>> = HashMap::new();
    for (index, is_kept) in kept(old.len(), found).into_iter().enumerate() {
        if !is_kept {
            unclaimed
                .entry(identity(old[index]))
                .or_default()
                .push(index);
        }
    }
    for (slot, subject) in found.iter_mut().zip(new).filter(|(slot, _)| slot.is_none()) {
        if let Some(candidates) = unclaimed.get_mut(&identity(subject)) {
            let position = candidates
                .iter()
                .take(MAX_CANDIDATES)
                .position(|&index| continues(old[index], subject));
            *slot = position.map(|position| candidates.remove(position));
        }
    }
}
