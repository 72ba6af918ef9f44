//! One roster with its signers, and what makes it a valid successor.

use super::key::PublicKey;
use super::policy::Policy;
use super::roster::Roster;
use crate::digest::Digest;
use crate::roles::Roles;
use crate::text::joined;

/// A roster as a tree holds it, with the keys that signed it, whether or not anyone trusts them.
pub(crate) struct Unverified {
    pub roster: Roster,
    pub digest: Digest,
    pub keys: Vec<PublicKey>,
}

/// A roster that follows the one before it, and that a trusted key has signed.
#[derive(Clone)]
pub(crate) struct Link {
    pub roster: Roster,
    pub digest: Digest,
    /// The keys that signed, less those that neither this roster nor the previous one names.
    pub keys: Vec<PublicKey>,
    /// The signatures that the roster still needs, in words.
    pub awaits: Option<String>,
    /// Each role's floor. It is worked out once here, because thousands of packets may be held to
    /// it.
    pub floors: Roles,
    signers: Vec<String>,
}

impl Link {
    /// For trying packets against a first roster before anyone signs it. No chain takes such a
    /// link.
    pub fn on_trial(roster: Roster) -> Self {
        let (keys, signers) = Default::default();
        Self {
            floors: roster.floors(),
            roster,
            digest: Digest::of_bytes(b""),
            keys,
            awaits: None,
            signers,
        }
    }

    /// The same signatures, beside a roster that means the same in other spellings.
    pub fn respelled(&self, roster: Roster) -> Self {
        Self {
            roster,
            ..self.clone()
        }
    }

    pub fn signers(&self) -> &[String] {
        &self.signers
    }

    /// "roster 3, signed by alice".
    pub fn credit(&self) -> String {
        let (serial, signers) = (self.roster.serial, joined(&self.signers));
        format!("roster {serial}, signed by {signers}")
    }
}

impl Unverified {
    /// Checks this roster against `before`: the previous roster, which must have all its
    /// signatures, and that roster's digest. The signatures must meet the thresholds of both
    /// rosters' policies.
    pub(super) fn verify(
        self,
        serial: u32,
        before: Option<(&Roster, Digest)>,
    ) -> Result<Link, String> {
        let Self {
            roster,
            digest,
            mut keys,
        } = self;
        let own = &roster.policy;
        own.validate()
            .map_err(|(_, reason)| format!("has an invalid policy: {reason}"))?;
        if roster.serial != serial || roster.previous != before.map(|(_, digest)| digest) {
            return Err("does not follow the roster before it".into());
        }
        let trusted = before.map_or(own, |(roster, _)| &roster.policy);
        if trusted.owners_of(&keys).is_empty() {
            let names: Vec<&str> = trusted.signers.keys().map(String::as_str).collect();
            return Err(format!("has no valid signature by {}", names.join(" or ")));
        }
        let awaits = shortfall(trusted, &keys).or_else(|| shortfall(own, &keys));
        keys.retain(|key| trusted.owner_of(key).or(own.owner_of(key)).is_some());
        let signers = &trusted.owners_of(&keys) | &own.owners_of(&keys);
        let signers = signers.into_iter().map(str::to_owned).collect();
        Ok(Link {
            floors: roster.floors(),
            roster,
            digest,
            keys,
            awaits,
            signers,
        })
    }
}

/// Who must still sign for `keys` to meet the threshold, such as "1 of bob (key …), carol (key …)".
fn shortfall(policy: &Policy, keys: &[PublicKey]) -> Option<String> {
    let signed = policy.owners_of(keys);
    let missing = policy.threshold.saturating_sub(signed.len());
    if missing == 0 {
        return None;
    }
    let others = policy
        .keys()
        .filter(|(name, _)| !signed.contains(name.as_str()));
    let names = joined(others.map(|(name, key)| format!("{name} (key {})", key.id())));
    if missing == policy.signers.len() - signed.len() {
        return Some(names);
    }
    Some(format!("{missing} of {names}"))
}
