//! One roster with its signers, and what makes it a valid successor.

use super::{Policy, PublicKey, Roster};
use crate::digest::Digest;
use crate::error::Result;
use crate::text::joined;

pub(crate) struct Link {
    pub roster: Roster,
    pub digest: Digest,
    /// Once the link is verified, only keys that it or the roster before it names.
    pub keys: Vec<PublicKey>,
    pub signers: Vec<String>,
    /// The signatures that it still needs, in words.
    pub awaits: Option<String>,
}

impl Link {
    /// For trying out a roster before anyone signs it.
    pub fn unsigned(roster: Roster) -> Self {
        Self {
            digest: Digest::of_bytes(&roster.to_bytes()),
            roster,
            keys: Vec::new(),
            signers: Vec::new(),
            awaits: None,
        }
    }

    /// "roster 3, signed by alice".
    pub fn credit(&self) -> String {
        format!("roster {}, signed by {}", self.roster.serial, joined(&self.signers))
    }

    /// Checks the link against the one before it, which must be complete.
    pub(super) fn verified(mut self, serial: u32, before: Option<&Self>) -> Result<Self, String> {
        let own = &self.roster.policy;
        own.validate().map_err(|(_, reason)| format!("has an invalid policy: {reason}"))?;
        if self.roster.serial != serial || self.roster.previous != before.map(|link| link.digest) {
            return Err("does not follow the roster before it".into());
        }
        let trusted = before.map_or(own, |link| &link.roster.policy);
        if trusted.owners_of(&self.keys).is_empty() {
            return Err(format!(
                "has no valid signature by {}",
                trusted.signers.keys().cloned().collect::<Vec<_>>().join(" or ")
            ));
        }
        self.awaits = shortfall(trusted, &self.keys).or_else(|| shortfall(own, &self.keys));
        self.keys.retain(|key| trusted.owner_of(key).or(own.owner_of(key)).is_some());
        self.signers =
            trusted.owners_of(&self.keys).union(&own.owners_of(&self.keys)).map(|name| (*name).to_owned()).collect();
        Ok(self)
    }
}

fn shortfall(policy: &Policy, keys: &[PublicKey]) -> Option<String> {
    let signed = policy.owners_of(keys);
    let missing = policy.threshold.checked_sub(signed.len()).filter(|missing| *missing > 0)?;
    let others = policy.keys().filter(|(name, _)| !signed.contains(name.as_str()));
    Some(format!("{missing} more of {}", joined(others.map(|(name, key)| format!("{name} (key {})", key.id())))))
}
