//! Changes to the policy.

use std::collections::BTreeSet;

use serde::Serialize;

use super::change::Effect::{Neutral, Stronger, Unranked, Weaker};
use super::change::{ChangeKind, Effect, PolicyKey};
use super::comparison::{Comparison, paired};
use crate::rules::Rule;
use crate::source::Globs;
use crate::text::{joined, word_for};
use crate::trust::{Credential, Owners, Policy, PublicKey, Requirement, UnknownAgents};

fn weaker_if(is_weaker: bool) -> Effect {
    if is_weaker { Weaker } else { Stronger }
}

fn as_json(value: &impl Serialize) -> Option<String> {
    serde_json::to_string(value).ok()
}

fn as_word(value: &impl Serialize) -> Option<String> {
    Some(word_for(value))
}

/// A line for each key and glob, so that taking one out shows as a tightening and nothing else.
fn owners_in_words(owners: &Owners) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, keys) in &owners.signers {
        for (key, glob) in keys
            .iter()
            .flat_map(|key| owners.paths.iter().map(move |glob| (key, glob)))
        {
            lines.push(format!(
                "{name} ({}) for {glob}, with a threshold of {}",
                key.label(),
                owners.threshold
            ));
        }
    }
    lines
}

fn only_in<'a, T: PartialEq>(list: &'a [T], other: &'a [T]) -> impl Iterator<Item = &'a T> {
    list.iter().filter(|entry| !other.contains(entry))
}

impl Comparison<'_> {
    pub fn policy(&mut self, old: &Policy, new: &Policy) {
        let known = self.changes.len();
        // Naming every field makes a new one a compile error until it is compared.
        let Policy {
            version: _,
            spec,
            working_table,
            tables,
            queues,
            definitions,
            registries,
            ignore,
            inert,
            pin,
            signers: _,
            threshold,
            owners,
            witnesses,
            revoked,
            protected,
            ladders,
            models,
            preapproved,
            requests,
            require,
            rules: _,
            unknown_agents,
            lint,
            org_models: _,
        } = new;
        for (key, before, after) in [
            ("spec", &old.spec, spec),
            ("roster", &old.working_table, working_table),
        ] {
            let effect = weaker_if(before.is_some());
            self.value(key, before, after, effect, Clone::clone);
        }
        self.value("tables", &old.tables, tables, Weaker, as_json);
        let live = Globs::new(&old.queues.live).unwrap_or_default();
        // A settled packet may carry an old hash, so settling what was live is a weakening.
        for glob in queues.settled.difference(&old.queues.settled) {
            let effect = weaker_if(live.may_overlap(glob));
            self.policy_key(effect, ("queues", "settled"), None, Some(glob.clone()));
        }
        for glob in old.queues.settled.difference(&queues.settled) {
            self.policy_key(Weaker, ("queues", "settled"), Some(glob.clone()), None);
        }
        self.list(("queues", "live"), &old.queues.live, &queues.live, Stronger);
        self.list("inert", &old.inert, inert, Weaker);
        self.list("ignore", &old.ignore, ignore, Weaker);
        self.list("definitions", &old.definitions, definitions, Stronger);
        self.list("pin", &old.pin, pin, Stronger);
        self.list("protected", &old.protected, protected, Stronger);
        let [before, after] =
            [&old.registries, registries].map(|all| all.iter().filter_map(as_json).collect());
        self.list("registries", &before, &after, Stronger);
        self.list("preapproved", &old.preapproved, preapproved, Weaker);
        let [before, after] =
            [&old.models, models].map(|all| all.iter().map(ToString::to_string).collect());
        self.list("models", &before, &after, Neutral);
        // A request lands nothing, so allowing requests weakens nothing.
        self.value("requests", &old.requests, requests, Neutral, as_word);
        self.requirements(&old.require, require);
        self.signers(old, new);
        let [before, after] =
            [&old.owners, owners].map(|all| all.iter().flat_map(owners_in_words).collect());
        self.list("owners", &before, &after, Weaker);
        let speaks =
            |key: &PublicKey| format!("key {}, which can speak for every account", key.id());
        let [before, after] =
            [&old.witnesses, witnesses].map(|all| all.iter().map(speaks).collect());
        self.list("witnesses", &before, &after, Weaker);
        let [before, after] =
            [&old.revoked, revoked].map(|all| all.iter().map(ToString::to_string).collect());
        self.list("revoked", &before, &after, Stronger);
        let effect = weaker_if(*threshold < old.threshold);
        self.value("threshold", &old.threshold, threshold, effect, as_json);
        for ladder in only_in(ladders, &old.ladders) {
            self.policy_key(Weaker, "ladders", None, Some(joined(ladder)));
        }
        for ladder in only_in(&old.ladders, ladders) {
            // Where two ladders disagree the stricter wins, so dropping one of several can loosen.
            let was_the_last = ladders.is_empty();
            let effect = if was_the_last { Stronger } else { Unranked };
            self.policy_key(effect, "ladders", Some(joined(ladder)), None);
        }
        self.severities(old, new);
        let (before, after) = (&old.unknown_agents, unknown_agents);
        let effect = weaker_if(*after == UnknownAgents::Allow);
        self.value("unknown_agents", before, after, effect, as_word);
        let effect = weaker_if(*lint < old.lint);
        self.value("lint", &old.lint, lint, effect, |lint| lint.map(word_for));
        if self.changes.len() == known
            && serde_json::to_value(old).ok() != serde_json::to_value(new).ok()
        {
            self.note_policy(ChangeKind::PolicyRespelled, Neutral);
        }
    }

    fn requirements(&mut self, old: &[Requirement], new: &[Requirement]) {
        // A requirement that only gains or loses an exception is shown as that.
        let exceptions = |all: &[Requirement]| {
            BTreeSet::from_iter(all.iter().flat_map(Requirement::exceptions_in_words))
        };
        let (before, after) = (exceptions(old), exceptions(new));
        for own in new {
            for (exception, words) in own.except.iter().zip(own.exceptions_in_words()) {
                // An exception to a new rule lets nobody off what they had to meet.
                let lets_off = |earlier: &Requirement| {
                    own.includes(earlier)
                        && !earlier.except.iter().any(|known| known.includes(exception))
                };
                if !before.contains(&words) {
                    let effect = if old.iter().any(lets_off) {
                        Weaker
                    } else {
                        Neutral
                    };
                    self.policy_key(effect, ("require", "except"), None, Some(words));
                }
            }
        }
        for gone in before.difference(&after) {
            self.policy_key(Stronger, ("require", "except"), Some(gone.clone()), None);
        }
        let [old, new] = [old, new].map(|all| {
            Vec::from_iter(all.iter().map(|own| Requirement {
                except: Vec::new(),
                ..own.clone()
            }))
        });
        for added in only_in(&new, &old) {
            self.policy_key(Stronger, "require", None, Some(added.in_words()));
        }
        for removed in only_in(&old, &new) {
            let is_kept = new.iter().any(|other| other.includes(removed));
            let effect = if is_kept { Neutral } else { Weaker };
            self.policy_key(effect, "require", Some(removed.in_words()), None);
        }
    }

    fn signers(&mut self, old: &Policy, new: &Policy) {
        for (name, before, after) in paired(&old.signers, &new.signers) {
            let [before, after] = [before, after].map(|keys| keys.map_or(&[][..], Vec::as_slice));
            let ids_only_in = |keys: &[Credential], others: &[Credential]| {
                let ids = only_in(keys, others).map(Credential::label);
                Some(joined(ids)).filter(|ids| !ids.is_empty())
            };
            let (removed, added) = (ids_only_in(before, after), ids_only_in(after, before));
            let effect = match (&removed, &added) {
                (None, None) => continue,
                (_, None) => Stronger,
                // A rotation leaves as many keys able to sign as before.
                _ if after.len() <= before.len() => Unranked,
                _ => Weaker,
            };
            self.policy_key(effect, ("signers", name.as_str()), removed, added);
        }
    }

    fn severities(&mut self, old: &Policy, new: &Policy) {
        for (&rule, ..) in paired(&old.rules, &new.rules).filter(|(_, old, new)| old != new) {
            let (before, after) = (old.level_of(rule), new.level_of(rule));
            // Writing out the default severity of a rule changes the policy, but not the severity.
            let effect = if before == after {
                Neutral
            } else {
                weaker_if(after < before)
            };
            let key = ("rules", rule.id());
            self.policy_key(effect, key, as_word(&before), as_word(&after));
        }
    }

    /// Compares a key that has one value. `effect` is that of a change, if there is one.
    fn value<T: PartialEq>(
        &mut self,
        key: &'static str,
        old: &T,
        new: &T,
        effect: Effect,
        show: fn(&T) -> Option<String>,
    ) {
        if old != new {
            self.policy_key(effect, key, show(old), show(new));
        }
    }

    /// `added` is the effect of a new entry. Removing one has the opposite effect.
    fn list(
        &mut self,
        key: impl Into<PolicyKey> + Copy,
        old: &BTreeSet<String>,
        new: &BTreeSet<String>,
        added: Effect,
    ) {
        let removed = match added {
            Weaker => Stronger,
            Stronger => Weaker,
            other => other,
        };
        for entry in new.difference(old) {
            self.policy_key(added, key, None, Some(entry.clone()));
        }
        for entry in old.difference(new) {
            self.policy_key(removed, key, Some(entry.clone()), None);
        }
    }

    fn policy_key(
        &mut self,
        effect: Effect,
        key: impl Into<PolicyKey>,
        from: Option<String>,
        to: Option<String>,
    ) {
        let key = key.into();
        let what = ChangeKind::Policy { key, from, to };
        self.note_policy(what, effect).breaks(Rule::PolicyUnsigned);
    }
}

impl From<&'static str> for PolicyKey {
    fn from(top: &'static str) -> Self {
        Self { top, inner: None }
    }
}

impl From<(&'static str, &str)> for PolicyKey {
    fn from((top, inner): (&'static str, &str)) -> Self {
        Self {
            top,
            inner: Some(inner.to_owned()),
        }
    }
}
