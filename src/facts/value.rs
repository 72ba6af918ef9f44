//! The types of value that a fact can have. `compare` has one comparator for each.

use std::collections::{BTreeMap, BTreeSet};

use super::grants::{Permission, Tools};
use super::key::Key;
use super::model::{Effort, Models};
use crate::digest::Digest;
use crate::text::{Located, Spot};

pub(crate) type Facts = BTreeMap<Key, Fact>;
pub(crate) type Fact = Located<Value>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Model(Box<Models>),
    Effort(Effort),
    /// A word that is safe to store and show: a rung of a scale, a switch or a small number.
    Word(String),
    Tools(Box<Tools>),
    /// In order; the last that matches wins.
    Rules(Vec<Located<Permission>>),
    Set(BTreeSet<Digest>),
    /// Stands for a value that could hold a secret, or that nothing can rank.
    Digest(Digest),
    /// The key alone is the fact.
    Empty,
}

impl Value {
    pub fn at(self, spot: Spot) -> Fact {
        Located::new(self, spot)
    }

    /// The value as it was written, if it is one word.
    pub fn word(&self) -> Option<&str> {
        match self {
            Self::Model(models) => Some(models.primary.as_str()),
            Self::Effort(effort) => Some(effort.as_str()),
            Self::Word(word) => Some(word),
            _ => None,
        }
    }

    /// Whether this is how a setting with that text is stored. A release that does not know a
    /// model's name stores its digest, and a later one the name.
    pub fn stands_for(&self, text: &str) -> bool {
        match self {
            Self::Digest(digest) => *digest == Digest::of_json(&text.into()),
            _ => self.word() == Some(text),
        }
    }

    /// Equal to the letter, where `==` takes two spellings of a model for one.
    pub fn is_written_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Model(own), Self::Model(other)) => own.spellings().eq(other.spellings()),
            _ => self == other,
        }
    }
}

impl From<Models> for Value {
    fn from(models: Models) -> Self {
        Self::Model(Box::new(models))
    }
}

impl From<Tools> for Value {
    fn from(tools: Tools) -> Self {
        Self::Tools(Box::new(tools))
    }
}
