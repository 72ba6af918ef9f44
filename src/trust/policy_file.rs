//! Reads the policy from the file in which people keep it.

use std::collections::BTreeMap;

use super::policy::Policy;
use crate::document::yaml;
use crate::facts::RoleId;
use crate::text::{Flaw, Spot, Text};

/// A policy as people keep it, with the place of each top-level key.
pub(crate) struct PolicyFile {
    pub policy: Policy,
    keys: BTreeMap<String, Spot>,
}

impl PolicyFile {
    /// Reads the file, which may still lack signers.
    pub fn read_draft(bytes: &[u8]) -> Result<Self, Flaw> {
        let text = Text::decode(bytes)?;
        let documents = yaml::parse(&text, 0..text.as_str().len())?;
        let pairs = documents.iter().flat_map(|root| root.pairs());
        let keys = pairs
            .filter_map(|(key, _)| Some((key.text()?.to_owned(), text.spot(key.range.clone()))))
            .collect();
        Ok(Self {
            policy: yaml::deserialize(&text)?,
            keys,
        })
    }

    pub fn read(bytes: &[u8]) -> Result<Self, Flaw> {
        let file = Self::read_draft(bytes)?;
        // A stored policy is not held to this, since what counts as a look-alike changes with
        // Unicode.
        let names = file
            .policy
            .signers
            .keys()
            .try_for_each(|name| name.parse::<RoleId>().map(drop));
        match names
            .map_err(|reason| ("signers", reason.replace("role", "signer")))
            .and(file.policy.validate())
        {
            Ok(()) => Ok(file),
            Err((key, reason)) => Err(Flaw::new(
                file.spot_of(key),
                reason,
                format!("correct `{key}`"),
            )),
        }
    }

    pub fn spot_of(&self, key: &str) -> Spot {
        self.keys.get(key).copied().unwrap_or(Spot::START)
    }
}
