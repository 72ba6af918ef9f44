//! What a packet says, or why a file gives none.

use std::ops::Range;

use crate::digest::Digest;
use crate::facts::RoleId;
use crate::facts::model::{Effort, Model};
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{Flaw, Located, Spot, Text};

pub(crate) const HASH_KEY: &str = "model_verification_sha";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Delegate,
    Handback,
    Escalation,
}

impl Kind {
    const NAMED: [(&str, Self); 3] = [
        ("delegate", Self::Delegate),
        ("handback", Self::Handback),
        ("escalation", Self::Escalation),
    ];

    pub(super) fn parse(text: &str) -> Option<Self> {
        Self::NAMED
            .iter()
            .find(|(name, _)| text.eq_ignore_ascii_case(name))
            .map(|(_, kind)| *kind)
    }

    /// The first kind that the name mentions.
    pub(super) fn from_file_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let mentions = Self::NAMED
            .iter()
            .filter_map(|(word, kind)| Some((name.find(word)?, *kind)));
        mentions.min_by_key(|(at, _)| *at).map(|(_, kind)| kind)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Hash {
    Valid(Digest),
    Malformed(Box<str>),
}

/// The guarded facts of one document.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Packet {
    pub kind: Option<Kind>,
    pub start: Spot,
    pub task_id: Option<Box<str>>,
    pub role: Option<Located<RoleId>>,
    pub model: Option<Located<Model>>,
    pub effort: Option<Located<Effort>>,
    pub hash: Option<Located<Hash>>,
}

impl Packet {
    pub fn digest(&self) -> Option<&Digest> {
        match &self.hash.as_ref()?.value {
            Hash::Valid(digest) => Some(digest),
            Hash::Malformed(_) => None,
        }
    }
}

/// Why a file gives no packets.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Refusal {
    pub(super) rule: Rule,
    pub(super) flaw: Flaw,
}

impl Refusal {
    pub(super) fn ambiguous(
        text: &Text<'_>,
        range: Range<usize>,
        message: String,
        help: &str,
    ) -> Self {
        Self {
            rule: Rule::PacketAmbiguous,
            flaw: Flaw::new(text.spot(range), message, help),
        }
    }

    pub fn finding(&self, path: &str) -> Finding {
        Finding::from_flaw(self.rule, path, self.flaw.clone())
    }
}

impl From<Flaw> for Refusal {
    fn from(flaw: Flaw) -> Self {
        Self {
            rule: Rule::PacketUnreadable,
            flaw,
        }
    }
}
