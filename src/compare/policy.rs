//! Changes to the policy.

use std::collections::BTreeSet;

use super::change::{Change, Effect, PolicyKey, What};
use super::comparison::{Comparison, paired};
use crate::report::Rule;
use crate::source::Globs;
use crate::text::{joined, word_for};
use crate::trust::{Policy, PublicKey, Requirement, UnknownAgents};

fn weaker_if(is_weaker: bool) -> Effect {
    if is_weaker {
        Effect::Weaker
    } else {
        Effect::Stronger
    }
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
            if before != after {
                self.policy_key(
                    weaker_if(before.is_some()),
                    key,
                    before.clone(),
                    after.clone(),
                );
            }
        }
        if old.tables != *tables {
            self.policy_key(
                Effect::Weaker,
                "tables",
                serde_json::to_string(&old.tables).ok(),
                serde_json::to_string(tables).ok(),
            );
        }
        let is_live_in = |policy: &Policy, glob: &str| {
            Globs::new(&policy.queues.live).is_ok_and(|live| live.may_overlap(glob))
        };
        self.globs(
            ("queues", "live"),
            &old.queues.live,
            &queues.live,
            |_| Effect::Stronger,
            |_| Effect::Weaker,
        );
        let settles = |glob: &str| weaker_if(is_live_in(old, glob));
        self.globs(
            ("queues", "settled"),
            &old.queues.settled,
            &queues.settled,
            settles,
            |_| Effect::Weaker,
        );
        self.globs(
            "inert",
            &old.inert,
            inert,
            |_| Effect::Weaker,
            |_| Effect::Stronger,
        );
        self.globs(
            "ignore",
            &old.ignore,
            ignore,
            |_| Effect::Weaker,
            |_| Effect::Stronger,
        );
        for (key, before, after) in [
            ("definitions", &old.definitions, definitions),
            ("pin", &old.pin, pin),
            ("protected", &old.protected, protected),
        ] {
            self.globs(key, before, after, |_| Effect::Stronger, |_| Effect::Weaker);
        }
        let [before, after] = [&old.registries, registries].map(|all| {
            all.iter()
                .filter_map(|registry| serde_json::to_string(registry).ok())
                .collect()
        });
        self.globs(
            "registries",
            &before,
            &after,
            |_| Effect::Stronger,
            |_| Effect::Weaker,
        );
        self.globs(
            "preapproved",
            &old.preapproved,
            preapproved,
            |_| Effect::Weaker,
            |_| Effect::Stronger,
        );
        let [before, after] =
            [&old.models, models].map(|all| all.iter().map(ToString::to_string).collect());
        self.globs(
            "models",
            &before,
            &after,
            |_| Effect::Neutral,
            |_| Effect::Neutral,
        );
        // A request lands nothing, so allowing them weakens nothing.
        if old.requests != *requests {
            self.policy_key(
                Effect::Neutral,
                "requests",
                Some(word_for(old.requests)),
                Some(word_for(requests)),
            );
        }
        self.requirements(&old.require, require);
        self.signers(old, new);
        if old.threshold != *threshold {
            self.policy_key(
                weaker_if(*threshold < old.threshold),
                "threshold",
                Some(old.threshold.to_string()),
                Some(threshold.to_string()),
            );
        }
        for ladder in ladders
            .iter()
            .filter(|ladder| !old.ladders.contains(ladder))
        {
            self.policy_key(Effect::Weaker, "ladders", None, Some(joined(ladder)));
        }
        for ladder in old
            .ladders
            .iter()
            .filter(|ladder| !ladders.contains(ladder))
        {
            // Where two ladders disagree the stricter wins, so dropping one of several can loosen.
            self.policy_key(
                if ladders.is_empty() {
                    Effect::Stronger
                } else {
                    Effect::Unranked
                },
                "ladders",
                Some(joined(ladder)),
                None,
            );
        }
        for (&rule, ..) in
            paired(&old.rules, &new.rules).filter(|(_, before, after)| before != after)
        {
            let (before, after) = (old.level_of(rule), new.level_of(rule));
            let effect = if before == after {
                Effect::Neutral
            } else {
                weaker_if(after < before)
            };
            self.policy_key(
                effect,
                ("rules", rule.id()),
                Some(word_for(before)),
                Some(word_for(after)),
            );
        }
        if old.unknown_agents != *unknown_agents {
            self.policy_key(
                weaker_if(*unknown_agents == UnknownAgents::Allow),
                "unknown_agents",
                Some(word_for(old.unknown_agents)),
                Some(word_for(unknown_agents)),
            );
        }
        if old.lint != *lint {
            self.policy_key(
                weaker_if(*lint < old.lint),
                "lint",
                old.lint.map(word_for),
                lint.map(word_for),
            );
        }
        if self.changes.len() == known
            && serde_json::to_value(old).ok() != serde_json::to_value(new).ok()
        {
            self.changes
                .push(Change::of_policy(What::PolicyRespelled, Effect::Neutral));
        }
    }

    fn requirements(&mut self, old: &[Requirement], new: &[Requirement]) {
        for added in new.iter().filter(|own| !old.contains(own)) {
            self.policy_key(Effect::Stronger, "require", None, Some(added.in_words()));
        }
        for removed in old.iter().filter(|own| !new.contains(own)) {
            let is_kept = new.iter().any(|other| other.includes(removed));
            let effect = if is_kept {
                Effect::Neutral
            } else {
                Effect::Weaker
            };
            self.policy_key(effect, "require", Some(removed.in_words()), None);
        }
    }

    fn signers(&mut self, old: &Policy, new: &Policy) {
        for (name, before, after) in paired(&old.signers, &new.signers) {
            let (before, after) = (
                before.map_or(&[][..], Vec::as_slice),
                after.map_or(&[][..], Vec::as_slice),
            );
            let only_in = |keys: &[PublicKey], others: &[PublicKey]| {
                Some(joined(
                    keys.iter()
                        .filter(|key| !others.contains(key))
                        .map(|key| format!("key {}", key.id())),
                ))
                .filter(|ids| !ids.is_empty())
            };
            let (removed, added) = (only_in(before, after), only_in(after, before));
            let effect = match (&removed, &added) {
                (None, None) => continue,
                (_, None) => Effect::Stronger,
                // A rotation leaves as many keys able to sign as before.
                _ if after.len() <= before.len() => Effect::Unranked,
                _ => Effect::Weaker,
            };
            self.policy_key(effect, ("signers", name.as_str()), removed, added);
        }
    }

    fn globs(
        &mut self,
        key: impl Into<PolicyKey> + Copy,
        old: &BTreeSet<String>,
        new: &BTreeSet<String>,
        added: impl Fn(&str) -> Effect,
        removed: impl Fn(&str) -> Effect,
    ) {
        for glob in new.difference(old) {
            self.policy_key(added(glob), key, None, Some(glob.clone()));
        }
        for glob in old.difference(new) {
            self.policy_key(removed(glob), key, Some(glob.clone()), None);
        }
    }

    fn policy_key(
        &mut self,
        effect: Effect,
        key: impl Into<PolicyKey>,
        from: Option<String>,
        to: Option<String>,
    ) {
        let what = What::Policy {
            key: key.into(),
            from,
            to,
        };
        self.changes
            .push_mut(Change::of_policy(what, effect))
            .breaks(Rule::PolicyUnsigned);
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
