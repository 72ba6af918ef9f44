//! The members of a set: hooks, servers and other things that are signed by their digests.

use std::collections::BTreeMap;

use crate::digest::Digest;
use crate::text::Spot;

pub(crate) type Items = BTreeMap<Digest, Item>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Item {
    /// What it does, in words that hold no secret. Format 1 has none.
    pub label: String,
    /// Of a hook that can refuse a call, in its client's unit. A call goes through once it is up.
    pub timeout: Option<u32>,
    /// In a tree: where it is written.
    pub at: Spot,
    /// In a tree: the code that it starts.
    pub runs: Vec<Runs>,
    /// In a tree: the digest of each list entry that it comes from, exactly as written. Format 1
    /// signed those.
    pub entries: Vec<Digest>,
}

impl Item {
    pub fn new(label: String, at: Spot) -> Self {
        Self {
            label,
            at,
            ..Self::default()
        }
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        (&self.label, self.timeout) == (&other.label, other.timeout)
    }
}

/// Paths are from the top of the repository.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Runs {
    /// A file that is started directly, and so needs its executable bit.
    Program(String),
    /// A file that an interpreter is given.
    Script(String),
    /// A file of settings. It counts as a script unless a reader has it.
    Settings(String),
    /// Every file but Markdown in this folder.
    Folder(String),
    /// A command whose code cannot be told from its words, such as `npm run check`.
    Unfollowed(String),
    /// Code that is fetched by a name that can move, such as `tool@latest`.
    Mutable(String),
}
