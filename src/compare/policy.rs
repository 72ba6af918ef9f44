//! Changes to the policy.

use std::collections::BTreeSet;

use super::change::Effect::{Neutral, Stronger, Unranked, Weaker};
use super::change::{Change, ChangeKind, Effect, PolicyKey};
use super::comparison::{Comparison, paired};
use crate::rules::Rule;
use crate::source::Globs;
use crate::text::{joined, word_for};
use crate::trust::{Policy, PublicKey, Requirement, UnknownAgents};

fn weaker_if(is_weaker: bool) -> Effect {
    if is_weaker { Weaker } else { Stronger }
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
                Weaker,
                "tables",
                serde_json::to_string(&old.tables).ok(),
                serde_json::to_string(tables).ok(),
            );
        }
        let live = Globs::new(&old.queues.live).unwrap_or_default();
        // A settled packet may carry an old hash, so settling what was live is a weakening.
        for glob in queues.settled.difference(&old.queues.settled) {
            self.policy_key(
                weaker_if(live.may_overlap(glob)),
                ("queues", "settled"),
                None,
                Some(glob.clone()),
            );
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
        let [before, after] = [&old.registries, registries].map(|all| {
            all.iter()
                .filter_map(|registry| serde_json::to_string(registry).ok())
                .collect()
        });
        self.list("registries", &before, &after, Stronger);
        self.list("preapproved", &old.preapproved, preapproved, Weaker);
        let [before, after] =
            [&old.models, models].map(|all| all.iter().map(ToString::to_string).collect());
        self.list("models", &before, &after, Neutral);
        // A request lands nothing, so allowing them weakens nothing.
        if old.requests != *requests {
            self.policy_key(
                Neutral,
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
            self.policy_key(Weaker, "ladders", None, Some(joined(ladder)));
        }
        for ladder in old
            .ladders
            .iter()
            .filter(|ladder| !ladders.contains(ladder))
        {
            // Where two ladders disagree the stricter wins, so dropping one of several can loosen.
            self.policy_key(
                if ladders.is_empty() {
                    Stronger
                } else {
                    Unranked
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
                Neutral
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
                .push(Change::to_policy(ChangeKind::PolicyRespelled, Neutral));
        }
    }

    fn requirements(&mut self, old: &[Requirement], new: &[Requirement]) {
        for added in new.iter().filter(|own| !old.contains(own)) {
            self.policy_key(Stronger, "require", None, Some(added.in_words()));
        }
        for removed in old.iter().filter(|own| !new.contains(own)) {
            let is_kept = new.iter().any(|other| other.includes(removed));
            let effect = if is_kept { Neutral } else { Weaker };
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
                (_, None) => Stronger,
                // A rotation leaves as many keys able to sign as before.
                _ if after.len() <= before.len() => Unranked,
                _ => Weaker,
            };
            self.policy_key(effect, ("signers", name.as_str()), removed, added);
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
        let what = ChangeKind::Policy {
            key: key.into(),
            from,
            to,
        };
        self.changes
            .push_mut(Change::to_policy(what, effect))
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
