//! One model, with the spelling that it was given.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use super::name::{self, Name};
use crate::stored::stored_as_string;

/// A model as someone wrote it. Two spellings of one model are equal.
#[derive(Clone, Debug)]
pub(crate) struct Model {
    text: Box<str>,
    pub(super) name: Name,
}

impl Model {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        Self {
            text: text.into(),
            name: name::parse(text),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_unpinned(&self) -> bool {
        self.name == Name::Unpinned
    }

    /// Whether the name is one of a catalogued vendor's, whatever its version.
    pub fn is_recognised(&self) -> bool {
        matches!(self.name, Name::Known(_))
    }

    pub fn is_catalogued(&self) -> bool {
        match self.name {
            Name::Known(known) => known.is_catalogued(),
            Name::Unranked(_) => true,
            Name::Unpinned | Name::Opaque => false,
        }
    }

    pub fn is_alias(&self) -> bool {
        self.alias_tier().is_some()
    }

    /// The tier that an alias stands for.
    pub fn alias_tier(&self) -> Option<&'static str> {
        match self.name {
            Name::Known(known) if known.version.is_none() => Some(known.tier.name),
            _ => None,
        }
    }

    /// Whether both are one vendor's one tier, as `opus` and `claude-opus-4.7` are.
    pub fn shares_tier_with(&self, other: &Self) -> bool {
        matches!((self.name, other.name), (Name::Known(a), Name::Known(b)) if std::ptr::eq(a.tier, b.tier))
    }

    /// The model of this tier that a bare version such as `4.8` means.
    pub fn at_version(&self, version: &str) -> Option<Self> {
        let Name::Known(known) = self.name else {
            return None;
        };
        let version = Some(version.parse().ok()?);
        Some(Self::new(&name::Known { version, ..known }.id()?))
    }

    /// The vendor's id for what this stands for today.
    pub fn resolve(&self) -> Option<Self> {
        match self.name {
            Name::Known(known) => known.id().map(|id| Self::new(&id)),
            _ => None,
        }
    }
}

impl Default for Model {
    fn default() -> Self {
        Self {
            text: "".into(),
            name: Name::Unpinned,
        }
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
            && (self.name != Name::Opaque || self.text.eq_ignore_ascii_case(&other.text))
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl FromStr for Model {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self::new(text))
    }
}

stored_as_string!(Model, "description": "A model name in any spelling; empty where none is pinned.");
