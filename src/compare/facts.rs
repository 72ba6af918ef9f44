//! Hands each fact that differs to the comparator of its type.

use super::change::{ChangeKind, Effect};
use super::comparison::{Comparison, Pair, paired};
use super::merged_files::MergedFiles;
use crate::facts::{Kind, Subject, Topic, Value};
use crate::rules::Rule;

impl Comparison<'_> {
    /// Compares a subject with the one that it continues.
    pub fn subject(&mut self, old: &Subject, new: &Subject) {
        self.subject_among(old, new, &MergedFiles::default());
    }

    pub(super) fn subject_among(&mut self, old: &Subject, new: &Subject, merged: &MergedFiles<'_>) {
        if (&old.path, &old.scope, &old.name) != (&new.path, &new.scope, &new.name) {
            self.note(
                new,
                ChangeKind::Moved {
                    from: old.path.clone(),
                },
                Effect::Neutral,
            );
        }
        self.handoffs(old, new);
        for (key, before, after) in paired(&old.facts, &new.facts) {
            let is_same = before
                .zip(after)
                .is_some_and(|(before, after)| before.is_written_as(after));
            if is_same || key.topic == Topic::Handoff {
                continue;
            }
            let (pair, known) = (
                Pair {
                    subject: new,
                    key,
                    old: before,
                    new: after,
                },
                self.changes.len(),
            );
            let holds = |is_of_type: fn(&Value) -> bool| {
                before.into_iter().chain(after).all(|fact| is_of_type(fact))
            };
            if holds(|value| value.lists().is_some()) {
                self.lists(old, pair, merged);
            } else if holds(|value| value.items().is_some()) {
                self.set(pair, merged);
            } else {
                let in_force = Pair {
                    old: before.or_else(|| merged.before.in_force(key)),
                    new: after.or_else(|| merged.after.in_force(key)),
                    ..pair
                };
                if in_force.old != in_force.new || (before.is_some() && after.is_some()) {
                    self.fact(old, in_force);
                }
            }
            self.note_silencing(pair, known);
            // Whatever is signed is shown, even if it means what it meant.
            if self.changes.len() == known {
                self.respelled(pair);
            }
        }
    }

    fn fact(&mut self, old: &Subject, pair: Pair<'_>) {
        let holds = |is_of_type: fn(&Value) -> bool| {
            pair.old
                .into_iter()
                .chain(pair.new)
                .all(|fact| is_of_type(fact))
        };
        match pair.key.topic {
            Topic::Model if holds(|value| matches!(value, Value::Model(_))) => self.models(pair),
            Topic::Effort if holds(|value| matches!(value, Value::Effort(_))) => self.effort(pair),
            Topic::TableEffort if pair.subject.kind == Kind::Role => self.table_effort(old, pair),
            Topic::FallbackEffort if holds(|value| matches!(value, Value::Effort(_))) => {
                self.fallback_effort(old, pair)
            }
            Topic::Tools if holds(|value| matches!(value, Value::Tools(_))) => self.tools(pair),
            Topic::Permissions if holds(|value| matches!(value, Value::Rules(_))) => {
                self.rules(pair)
            }
            Topic::Level | Topic::Mode => self.level(pair),
            Topic::Token => self.token(old, pair),
            Topic::Condition => self.condition(pair),
            // What that does to the model is judged apart.
            Topic::Fork => drop(self.note_values(pair, Effect::Neutral)),
            Topic::Routing | Topic::Override => self.routing(pair),
            Topic::Plugin | Topic::GuardHook | Topic::HookSwitch => self.switch(pair),
            // Whoever calls the agent by its old name now gets none, or a namesake.
            Topic::OtherName => drop(
                self.note_values(pair, Effect::Unranked)
                    .breaks(Rule::RoleMissing),
            ),
            _ => self.opaque(pair),
        }
    }

    /// Nothing can rank a digest, so any change needs a signature.
    pub(super) fn opaque(&mut self, pair: Pair<'_>) {
        self.note_values(pair, Effect::Unranked)
            .breaks(Rule::KeyUnsigned);
    }

    pub(super) fn respelled(&mut self, pair: Pair<'_>) {
        let [from, to] = [pair.old, pair.new].map(|fact| fact.map(|fact| fact.value.clone()));
        self.note_fact(pair, ChangeKind::Respelled { from, to }, Effect::Neutral);
    }
}
