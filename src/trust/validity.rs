//! What every policy must meet, whether people wrote it or a roster holds it.

use std::collections::BTreeSet;

use super::key::PublicKey;
use super::policy::Policy;
use crate::roles::Registry;
use crate::rules::{Family, RuleSetting};
use crate::source::Globs;
use crate::stored::is_default;
use crate::text::counted;

impl Policy {
    /// On failure, the key at fault and why.
    pub fn validate(&self) -> Result<(), (&'static str, String)> {
        let require =
            |holds: bool, key, reason: String| if holds { Ok(()) } else { Err((key, reason)) };
        require(
            self.version == 1,
            "version",
            format!("policy version {} is unknown to this release", self.version),
        )?;
        let tables = [
            ("spec", self.spec.as_ref()),
            ("roster", self.working_table.as_ref()),
        ];
        let registries = self
            .registries
            .iter()
            .map(|registry| ("registries", Some(&registry.file)));
        for (key, path) in tables.into_iter().chain(registries) {
            let is_inside = |path: &String| {
                path.trim_start_matches("./")
                    .split(['/', '\\'])
                    .all(|part| !["", ".", ".."].contains(&part))
            };
            require(
                path.is_none_or(is_inside),
                key,
                format!("`{key}` must be a path inside the repository"),
            )?;
        }
        require(
            self.working_table.is_some() || is_default(&self.queues),
            "queues",
            "queues need a `roster` to take their hash from".into(),
        )?;
        for (index, registry) in self.registries.iter().enumerate() {
            registry
                .validate()
                .map_err(|reason| ("registries", reason))?;
            let is_same = |other: &Registry| {
                other.file == registry.file && other.model.join(".") == registry.model.join(".")
            };
            require(
                !self.registries[..index].iter().any(is_same),
                "registries",
                format!("{} is listed twice", registry.file),
            )?;
        }
        for requirement in &self.require {
            requirement
                .validate()
                .map_err(|reason| ("require", reason))?;
        }
        for (key, globs) in self.glob_lists() {
            Globs::new(globs).map_err(|error| (key, error.to_string()))?;
        }
        let keys: Vec<(&String, &PublicKey)> = self.keys().collect();
        for (index, (name, key)) in keys.iter().enumerate() {
            if let Some((first, _)) = keys[..index]
                .iter()
                .find(|(other, known)| other != name && known.shares_secret_with(key))
            {
                return Err((
                    "signers",
                    format!(
                        "{first} and {name} have the same key, and a key belongs to one signer"
                    ),
                ));
            }
        }
        for (name, keys) in &self.signers {
            require(!keys.is_empty(), "signers", format!("{name} has no key"))?;
        }
        require(
            !self.signers.is_empty(),
            "signers",
            "the policy names no signer".into(),
        )?;
        let reason = format!(
            "a threshold of {} cannot be met by {}",
            self.threshold,
            counted(self.signers.len(), "signer")
        );
        require(
            self.threshold > 0,
            "threshold",
            "the threshold must be at least 1".into(),
        )?;
        require(self.threshold <= self.signers.len(), "threshold", reason)?;
        let lowered = self
            .rules
            .iter()
            .find(|(rule, level)| rule.family() == Family::Trust && **level != RuleSetting::Error);
        lowered.map_or(Ok(()), |(rule, _)| {
            Err((
                "rules",
                format!("{rule} is a trust rule, which cannot be lowered"),
            ))
        })
    }

    pub fn has_valid_globs(&self) -> bool {
        self.glob_lists()
            .iter()
            .all(|(_, globs)| Globs::new(*globs).is_ok())
    }

    fn glob_lists(&self) -> [(&'static str, &BTreeSet<String>); 6] {
        [
            ("queues", &self.queues.live),
            ("queues", &self.queues.settled),
            ("definitions", &self.definitions),
            ("ignore", &self.ignore),
            ("pin", &self.pin),
            ("protected", &self.protected),
        ]
    }
}
