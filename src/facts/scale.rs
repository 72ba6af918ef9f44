//! The order of a permission mode or a sandbox.

use std::cmp::Ordering;

use super::value::Value;

/// Stands on a scale for a file that does not set the key.
pub(crate) const UNSET: &str = "";

pub(crate) struct Scale {
    /// Names the fact in signed rosters and in messages.
    pub name: &'static str,
    /// Tightest first. The words on one rung are equal.
    pub rungs: &'static [&'static [&'static str]],
    pub bypass: Bypass,
}

/// The values that even a new agent needs a signature for.
pub(crate) enum Bypass {
    Words(&'static [&'static str]),
    AnyValue,
}

impl Scale {
    pub const fn new(name: &'static str, rungs: &'static [&'static [&'static str]]) -> Self {
        Self {
            name,
            rungs,
            bypass: Bypass::Words(&[]),
        }
    }

    /// Clients match these words exactly, and drop any other.
    pub fn knows(&self, word: &str) -> bool {
        self.rungs.iter().any(|rung| rung.contains(&word))
    }

    fn rung(&self, value: Option<&Value>) -> Option<usize> {
        let word = value.map_or(Some(UNSET), Value::word)?;
        self.rungs.iter().position(|rung| rung.contains(&word))
    }

    /// `Greater` where `new` is looser. A value that cannot be ranked counts as the loosest.
    pub fn compare(&self, new: Option<&Value>, old: Option<&Value>) -> Ordering {
        match (self.rung(new), self.rung(old)) {
            _ if new == old => Ordering::Equal,
            (None, _) => Ordering::Greater,
            // The client dropped the old value, so it was as if unset.
            (new, None) => new.cmp(&self.rung(None)).then(Ordering::Less),
            (new, old) => new.cmp(&old),
        }
    }

    pub fn is_bypass(&self, value: &Value) -> bool {
        match self.bypass {
            Bypass::Words(words) => value.word().is_some_and(|word| words.contains(&word)),
            Bypass::AnyValue => true,
        }
    }
}
