//! The comparators of models and efforts.

use std::collections::BTreeMap;

use super::change::{ChangeKind, Effect};
use super::comparison::{Comparison, Pair, paired};
use crate::facts::model::{Effort, Model, Models, Verdict};
use crate::facts::{Fact, Key, Subject, Topic, Value};
use crate::rules::Rule;

pub(super) fn effect_of(verdict: Verdict) -> Effect {
    match verdict {
        Verdict::Downgrade | Verdict::Unpinned => Effect::Weaker,
        Verdict::Unranked => Effect::Unranked,
        Verdict::Same | Verdict::Level | Verdict::Floating => Effect::Neutral,
        Verdict::Stronger => Effect::Stronger,
    }
}

fn models_in(fact: Option<&Fact>) -> Option<&Models> {
    match fact.map(|fact| &fact.value) {
        Some(Value::Model(models)) => Some(models),
        _ => None,
    }
}

fn effort_in(fact: Option<&Fact>) -> Option<&Effort> {
    match fact.map(|fact| &fact.value) {
        Some(Value::Effort(effort)) => Some(effort),
        _ => None,
    }
}

type Handoff<'a> = (&'a Key, &'a Fact);

fn have_one_label((old, _): Handoff<'_>, (new, _): Handoff<'_>) -> bool {
    old.path
        .get(2)
        .is_some_and(|label| new.path.get(2) == Some(label))
}

fn have_one_model((_, old): Handoff<'_>, (_, new): Handoff<'_>) -> bool {
    let [old, new] = [old, new].map(|fact| models_in(Some(fact)).map(|models| &models.primary));
    old == new
}

impl Comparison<'_> {
    pub(super) fn models(&mut self, pair: Pair<'_>) {
        let unpinned = Models::default();
        let [floor, found] = [pair.old, pair.new].map(|fact| models_in(fact).unwrap_or(&unpinned));
        let verdict = floor.judge(&found.primary, self.ranking);
        if verdict != Verdict::Same {
            let what = ChangeKind::Value {
                from: Some(floor.clone().into()),
                to: Some(found.clone().into()),
            };
            self.note_fact(pair, what, effect_of(verdict))
                .at(found.primary.at)
                .breaks(verdict.rule());
        } else {
            self.resolved(pair, floor, found);
        }
        for fallback in found
            .fallbacks
            .iter()
            .filter(|fallback| !floor.lists_fallback(fallback))
        {
            let verdict = floor.judge(fallback, self.ranking);
            let effect = if verdict.passes() {
                Effect::Neutral
            } else {
                effect_of(verdict)
            };
            self.note_fact(
                pair,
                ChangeKind::FallbackAdded(fallback.value.clone()),
                effect,
            )
            .at(fallback.at)
            .breaks(verdict.rule());
        }
        for fallback in floor
            .fallbacks
            .iter()
            .filter(|fallback| !found.lists_fallback(fallback))
        {
            self.note_fact(
                pair,
                ChangeKind::FallbackRemoved(fallback.value.clone()),
                Effect::Neutral,
            );
        }
    }

    /// The version that a name stands for is a floor too. A tree cannot breach it, but a roster can
    /// move it.
    pub(super) fn resolved(&mut self, pair: Pair<'_>, old: &Models, new: &Models) {
        let [from, to] =
            [old, new].map(|models| models.resolved.as_ref().unwrap_or(&models.primary).clone());
        if from != to {
            let effect = effect_of(Models::named(from.as_str()).judge(&to, self.ranking));
            self.note_fact(pair, ChangeKind::Resolved { from, to }, effect);
        }
    }

    /// The handoffs to one agent are matched by their labels, then by their models, then in order.
    pub(super) fn handoffs(&mut self, old: &Subject, new: &Subject) {
        fn by_agent(subject: &Subject) -> BTreeMap<&str, Vec<Handoff<'_>>> {
            let mut handoffs: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (key, fact) in subject
                .facts
                .iter()
                .filter(|(key, _)| key.topic == Topic::Handoff)
            {
                handoffs.entry(key.name()).or_default().push((key, fact));
            }
            handoffs
        }
        let (all_before, all_after) = (by_agent(old), by_agent(new));
        for (_, before, after) in paired(&all_before, &all_after) {
            let mut unmatched = before.cloned().unwrap_or_default();
            let mut left = after.cloned().unwrap_or_default();
            for matches in [
                have_one_label,
                have_one_model,
                |_: Handoff<'_>, _: Handoff<'_>| true,
            ] {
                for (key, fact) in std::mem::take(&mut left) {
                    match unmatched.iter().position(|&old| matches(old, (key, fact))) {
                        Some(index) => self.handoff(new, key, Some(unmatched.remove(index)), fact),
                        None => left.push((key, fact)),
                    }
                }
            }
            for (key, fact) in left {
                self.handoff(new, key, None, fact);
            }
            for (key, fact) in unmatched {
                self.respelled(Pair {
                    subject: new,
                    key,
                    old: Some(fact),
                    new: None,
                });
            }
        }
    }

    fn handoff(&mut self, subject: &Subject, key: &Key, old: Option<Handoff<'_>>, new: &Fact) {
        if old.is_some_and(|(old_key, old)| old_key == key && old.is_written_as(new)) {
            return;
        }
        let (pair, known) = (
            Pair {
                subject,
                key,
                old: old.map(|(_, fact)| fact),
                new: Some(new),
            },
            self.changes.len(),
        );
        self.models(pair);
        if self.changes.len() == known {
            self.respelled(pair);
        }
    }

    pub(super) fn effort(&mut self, pair: Pair<'_>) {
        let (effect, rule) = match (effort_in(pair.old), effort_in(pair.new)) {
            (floor, found) if floor == found => return,
            // Nobody knows what the client chose, so there is no floor to fall below.
            (None, found) => (
                Effect::Neutral,
                found
                    .is_some_and(Effort::is_low)
                    .then_some(Rule::ModelLowered),
            ),
            (Some(floor), Some(found)) if found.meets(floor) => (Effect::Stronger, None),
            (Some(floor), Some(found)) if !floor.meets(found) => {
                (Effect::Unranked, Some(Rule::EffortDowngrade))
            }
            (Some(_), _) => (Effect::Weaker, Some(Rule::EffortDowngrade)),
        };
        self.note_values(pair, effect).breaks(rule);
    }

    /// A fallback has such a fact only while its effort is below its role's.
    pub(super) fn fallback_effort(&mut self, old: &Subject, pair: Pair<'_>) {
        // The two may spell the fallback differently.
        let model = Model::new(pair.key.name());
        if pair.new.is_none() && pair.subject.fallback_key(&model).is_some() {
            return;
        }
        let pair = Pair {
            old: old.fallback_key(&model).and_then(|key| old.facts.get(key)),
            ..pair
        };
        let effect = match (effort_in(pair.old), effort_in(pair.new)) {
            (floor, found) if floor == found => return,
            (_, None) => Effect::Neutral,
            (Some(floor), Some(found)) if found.meets(floor) => Effect::Stronger,
            _ => Effect::Weaker,
        };
        self.note_values(pair, effect)
            .breaks((effect == Effect::Weaker).then_some(Rule::EffortDowngrade));
    }

    pub(super) fn table_effort(&mut self, old: &Subject, pair: Pair<'_>) {
        let [before, after] = [old, pair.subject].map(|role| {
            role.table_effort()
                .map(|effort| Value::Effort(effort.value).at(Default::default()))
        });
        self.effort(Pair {
            old: before.as_ref(),
            new: after.as_ref(),
            ..pair
        });
    }
}
