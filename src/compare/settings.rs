//! Changes to the settings that reroute a model, and to agentguard's own hook.

use super::change::Effect;
use super::comparison::{Comparison, Pair};
use super::models::effect_of;
use crate::facts::model::{Effort, Model, Models, Verdict};
use crate::facts::{Fact, Key, Kind, Subject, Topic, Value};
use crate::rules::Rule;

impl Comparison<'_> {
    pub(super) fn routing(&mut self, pair: Pair<'_>) {
        let (effect, rule) = match (pair.old, pair.new) {
            (Some(old), Some(new)) if means_the_same(old, new) => {
                if let (Value::Model(old), Value::Model(new)) = (&old.value, &new.value) {
                    self.resolved(pair, old, new);
                }
                return;
            }
            (old, Some(new)) => self.rerouted(pair.key, old, new),
            (Some(old), None) => self.unrouted(pair.key, old),
            (None, None) => return,
        };
        self.note_values(pair, effect).breaks(rule);
    }

    fn rerouted(&self, key: &Key, old: Option<&Fact>, new: &Fact) -> (Effect, Option<Rule>) {
        // Only a reader knows whether a word such as `opus` names a model here, or an agent.
        let is_ranked = old.is_some() && matches!(new.value, Value::Model(_) | Value::Effort(_));
        let effort = |fact: &Fact| Effort::named(fact.word()?);
        if let Some((old, new)) = old.and_then(effort).zip(effort(new)) {
            let effect = if new.meets(&old) {
                Effect::Stronger
            } else {
                Effect::Weaker
            };
            return (
                effect,
                (!is_ranked || effect == Effect::Weaker).then_some(Rule::OverrideUnsigned),
            );
        }
        let verdict = self.verdict(key, old, new);
        let had_a_model = old
            .and_then(|old| old.word())
            .is_some_and(|word| Model::new(word).is_recognised());
        match effect_of(verdict) {
            effect if is_ranked && had_a_model && verdict.passes() => (effect, verdict.rule()),
            Effect::Neutral => (Effect::Unranked, Some(Rule::OverrideUnsigned)),
            effect => (effect, Some(Rule::OverrideUnsigned)),
        }
    }

    fn unrouted(&self, key: &Key, old: &Fact) -> (Effect, Option<Rule>) {
        let word = old.word().unwrap_or_default();
        let names_a_model = Model::new(word).is_recognised();
        let effort = Effort::named(word);
        if names_a_model && key.topic == Topic::Override {
            // It may be all that holds an agent above its own file's model.
            (Effect::Unranked, Some(Rule::OverrideUnsigned))
        } else if names_a_model {
            let was_lowering = effect_of(self.verdict(key, None, old)) == Effect::Weaker;
            (
                Effect::Neutral,
                (!was_lowering).then_some(Rule::ModelLowered),
            )
        } else if let Some(effort) = effort {
            (
                Effect::Neutral,
                (!effort.is_low()).then_some(Rule::ModelLowered),
            )
        } else {
            // It may have been a restriction.
            (Effect::Unranked, Some(Rule::OverrideUnsigned))
        }
    }

    /// Ranks a value against the old one, or else against the model that the key itself names.
    fn verdict(&self, key: &Key, old: Option<&Fact>, new: &Fact) -> Verdict {
        let Some(found) = new.word() else {
            return Verdict::Unranked;
        };
        let floor = match old.map(|old| &old.value) {
            Some(Value::Model(models)) => (**models).clone(),
            Some(old) => match old.word() {
                Some(word) => Models::named(word),
                None => return Verdict::Unranked,
            },
            None => {
                let last = key.path.last().map_or("", String::as_str);
                let mut names = [last].into_iter().chain(last.split('_'));
                Models::named(
                    names
                        .find(|name| Model::new(name).is_recognised())
                        .unwrap_or_default(),
                )
            }
        };
        floor.judge(&Model::new(found), self.ranking)
    }

    fn is_guarded(&self, settings: &Subject) -> bool {
        self.guarded_clients
            .iter()
            .any(|client| settings.is_of(client))
    }

    /// Gives the more exact rule to each change since `known` that widens a switch on all hooks.
    pub(super) fn note_silencing(&mut self, pair: Pair<'_>, known: usize) {
        let mut switches = pair
            .subject
            .client
            .iter()
            .flat_map(|client| client.hook_switches);
        // A list of the hooks that are off silences only those that it names.
        let listed = pair.new.and_then(|fact| fact.lists());
        let names_ours = listed.is_none_or(|names| {
            names
                .iter()
                .any(|(entry, _)| entry.rule.contains("agentguard"))
        });
        if switches.any(|path| pair.key.path == *path)
            && names_ours
            && pair.subject.kind == Kind::Project
            && self.is_guarded(pair.subject)
        {
            for change in self.changes[known..]
                .iter_mut()
                .filter(|change| change.is_breach())
            {
                change.rule = Some(Rule::GuardDisabled);
            }
        }
    }

    /// A plugin, agentguard's own hook, or a setting that can keep hooks from running.
    pub(super) fn switch(&mut self, pair: Pair<'_>) {
        if pair
            .old
            .zip(pair.new)
            .is_some_and(|(old, new)| means_the_same(old, new))
        {
            return;
        }
        let is_on = pair.new.is_some_and(|new| new.word() != Some("false"));
        let (effect, rule) = match pair.key.topic {
            Topic::GuardHook if pair.old.is_none() => (Effect::Stronger, None),
            Topic::GuardHook => (Effect::Weaker, Some(Rule::GuardDisabled)),
            Topic::Plugin if is_on => (Effect::Weaker, Some(Rule::PrivilegeWidened)),
            Topic::Plugin => (Effect::Neutral, None),
            _ if is_on && self.is_guarded(pair.subject) => {
                (Effect::Weaker, Some(Rule::GuardDisabled))
            }

            _ if pair.key.name() != "disableAllHooks" => return self.opaque(pair),
            _ if is_on => (Effect::Weaker, Some(Rule::PrivilegeWidened)),
            _ => (Effect::Stronger, None),
        };
        self.note_values(pair, effect).breaks(rule);
    }
}

fn means_the_same(old: &Fact, new: &Fact) -> bool {
    match (old.word(), new.word()) {
        (Some(old), Some(new)) => Model::new(old) == Model::new(new),
        (Some(word), None) => new.stands_for(word),
        (None, Some(word)) => old.stands_for(word),
        (None, None) => old == new,
    }
}
