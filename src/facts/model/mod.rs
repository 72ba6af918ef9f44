//! Model names, efforts, and their order.

mod catalogue;
mod effort;
mod name;
mod order;

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

pub(crate) use effort::Effort;
use name::Name;
pub(crate) use order::{Ladders, Verdict};

use crate::stored::stored_as_string;
use crate::text::Located;

/// Readers refuse a longer list, since each fallback is compared with every other.
pub(crate) const MAX_FALLBACKS: usize = 64;

/// A model as someone wrote it. Two spellings of one model are equal.
#[derive(Clone, Debug)]
pub(crate) struct Model {
    text: Box<str>,
    name: Name,
}

impl Model {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        Self { text: text.into(), name: name::parse(text) }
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
        matches!(self.name, Name::Known(known) if known.is_catalogued())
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
        let Name::Known(known) = self.name else { return None };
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
        Self { text: "".into(), name: Name::Unpinned }
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && (self.name != Name::Opaque || self.text.eq_ignore_ascii_case(&other.text))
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

/// A model, and those that stand in when it is not to be had.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Models {
    pub primary: Located<Model>,
    /// The vendor's id for `primary`; for an alias, the newest version catalogued at signing.
    pub resolved: Option<Model>,
    pub fallbacks: Vec<Located<Model>>,
}

impl Models {
    pub fn new(primary: Located<Model>, fallbacks: Vec<Located<Model>>) -> Self {
        let mut distinct: Vec<Located<Model>> = Vec::new();
        for fallback in fallbacks {
            if fallback != primary && !distinct.contains(&fallback) {
                distinct.push(fallback);
            }
        }
        Self { resolved: primary.resolve(), primary, fallbacks: distinct }
    }

    /// One model, from no place in particular.
    pub fn named(name: &str) -> Self {
        Self::new(Located::nowhere(Model::new(name)), Vec::new())
    }

    pub fn lists_fallback(&self, model: &Model) -> bool {
        self.fallbacks.iter().any(|fallback| fallback.value == *model)
    }

    /// How `found` stands against this as a floor. Every check of a model comes here.
    pub fn judge(&self, found: &Model, ladders: &Ladders) -> Verdict {
        order::judge(&self.primary, self.resolved.as_ref(), found, ladders)
    }

    /// What meets this as a floor, in words.
    pub fn requirement(&self) -> String {
        match &self.resolved {
            Some(resolved) if self.primary.is_alias() => format!("{} ({resolved} or later)", self.primary.value),
            _ if self.primary.is_unpinned() => "a catalogued model above its vendor's lowest tier".to_owned(),
            _ => self.label().to_owned(),
        }
    }

    /// The primary's name for a message, which cannot be empty.
    pub fn label(&self) -> &str {
        if self.primary.as_str().is_empty() { "no model" } else { self.primary.as_str() }
    }

    /// Each name as it is written.
    pub fn spellings(&self) -> impl Iterator<Item = Option<&str>> {
        let fallbacks = self.fallbacks.iter().map(|fallback| Some(fallback.as_str()));
        [Some(self.primary.as_str()), self.resolved.as_ref().map(Model::as_str)].into_iter().chain(fallbacks)
    }
}

/// What a role or an agent runs on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assignment {
    pub models: Models,
    pub effort: Option<Located<Effort>>,
}

impl Assignment {
    pub fn new(model: Located<Model>, effort: Option<Located<Effort>>, fallbacks: Vec<Located<Model>>) -> Self {
        Self { models: Models::new(model, fallbacks), effort }
    }
}

#[cfg(test)]
mod tests;
