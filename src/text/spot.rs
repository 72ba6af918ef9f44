//! Places in a file, and what was found there.

use std::ops::Deref;

/// A place in a file, counted from 1. The default is "nowhere in particular".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spot {
    pub line: u32,
    pub column: u32,
    /// In characters. A spot with no width is never quoted in a report.
    pub width: u32,
}

impl Spot {
    pub const START: Self = Self {
        line: 1,
        column: 1,
        width: 0,
    };

    /// The same place, for a line that may hold a secret.
    pub fn unquoted(self) -> Self {
        Self { width: 0, ..self }
    }
}

/// A value and where a file states it. Only the value is compared and stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Located<T> {
    pub value: T,
    pub at: Spot,
}

impl<T> Located<T> {
    pub fn new(value: T, at: Spot) -> Self {
        Self { value, at }
    }

    /// For a value that comes from no file, or from another than the one being reported on.
    pub fn nowhere(value: T) -> Self {
        Self::new(value, Spot::default())
    }
}

impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Why a reader gave up, and how to mend the file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Flaw {
    pub message: String,
    pub help: String,
    pub at: Spot,
    /// A limit was hit; the input may be well formed.
    pub over_limit: bool,
    /// The guard refuses it, though the client may well load it.
    pub may_load: bool,
    /// The file is a symlink to something that cannot be checked.
    pub is_of_a_link: bool,
}

impl Flaw {
    pub fn new(at: Spot, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
            at,
            over_limit: false,
            may_load: false,
            is_of_a_link: false,
        }
    }

    pub fn limit(at: Spot, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            over_limit: true,
            ..Self::new(at, message, help)
        }
    }
}
