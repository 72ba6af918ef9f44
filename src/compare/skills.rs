//! Skills and commands. They may come and go freely, but not bring or gain power.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::change::Effect;
use super::comparison::Comparison;
use super::counterparts::Counterparts;
use super::merged_files::MergedFiles;
use crate::facts::{Key, Kind, Subject, Subjects};

impl Comparison<'_> {
    pub(super) fn skills(&mut self, old: &Subjects, new: &Subjects) {
        let [before, after] = [old, new].map(|all| all.skills_and_commands().collect());
        let skills = Counterparts::for_skills(before, after);
        for gone in skills.gone() {
            self.note_removed(gone, Effect::Neutral);
        }
        let mut with_rules = Vec::from_iter(old.of_kind(Kind::Project));
        with_rules.retain(|project| project.facts.contains_key(&Key::RULES));
        let by_name = LazyCell::new(|| -> HashMap<_, _> {
            let all = old.skills_and_commands();
            all.map(|old| ((&old.scope, &old.name.value), old))
                .collect()
        });
        for (previous, skill) in skills.pairs() {
            // A skill may allow whatever the signed settings of a project around it already allow.
            let is_around = |project: &&Subject| {
                project.client == skill.client && skill.scope.is_within(&project.scope)
            };
            let mut merged = MergedFiles::default();
            merged.before.neighbours = with_rules.iter().copied().filter(is_around).collect();
            if let Some(previous) = previous {
                self.subject_among(previous, skill, &merged);
            } else {
                let namesake = by_name.get(&(&skill.scope, &skill.name.value));
                let floor = floor_of_new(skill, namesake.copied());
                let mut changes = self.trial(|trial| trial.subject_among(&floor, skill, &merged));
                // The addition shows all the skill's facts, so only what breaks a rule is repeated.
                changes.retain(|change| change.rule.is_some());
                self.note_added(skill, Effect::Neutral);
                self.changes.extend(changes);
            }
            self.fork(previous, skill, old, new);
        }
    }
}

/// The subject that a new skill is compared with. A new skill may pick any model, unless it takes
/// the name of a skill that its client has already. A copy for another client may keep each fact
/// that the original has.
fn floor_of_new(skill: &Subject, namesake: Option<&Subject>) -> Subject {
    let mut floor = skill.clone();
    let is_free = |key: &Key| [Key::MODEL, Key::EFFORT, Key::TOOLS, Key::FORK].contains(key);
    floor.facts.retain(|key, fact| {
        is_free(key) || namesake.is_some_and(|old| old.facts.get(key) == Some(fact))
    });
    if let Some(old) = namesake.filter(|old| old.client == skill.client) {
        for key in [Key::MODEL, Key::EFFORT] {
            if let Some(fact) = old.facts.get(&key) {
                floor.facts.insert(key, fact.clone());
            }
        }
    }
    floor
}
