//! DELEGATE and HANDBACK packets. Models write them, so half are not valid YAML.

mod fields;
mod interpret;
mod lines;
mod scan;
mod stamp;

use std::ops::Range;

use fields::{Content, Field, Key, Section};
use interpret::interpret;
pub(crate) use stamp::{settle_hash_conflicts, stamp};

use crate::digest::Digest;
use crate::facts::RoleId;
use crate::facts::model::{Effort, Model};
use crate::report::{Finding, Rule};
use crate::text::{Flaw, Located, Spot, Text};

pub(crate) const HASH_KEY: &str = "model_verification_sha";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Delegate,
    Handback,
    Escalation,
}

impl Kind {
    const NAMED: [(&str, Self); 3] =
        [("delegate", Self::Delegate), ("handback", Self::Handback), ("escalation", Self::Escalation)];

    fn parse(text: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(name, _)| text.eq_ignore_ascii_case(name)).map(|(_, kind)| *kind)
    }

    /// The first kind that the name mentions.
    fn from_file_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let mentions = Self::NAMED.iter().filter_map(|(word, kind)| Some((name.find(word)?, *kind)));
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
    rule: Rule,
    flaw: Flaw,
}

impl Refusal {
    fn ambiguous(text: &Text<'_>, range: Range<usize>, message: String, help: &str) -> Self {
        Self { rule: Rule::PacketAmbiguous, flaw: Flaw::new(text.spot(range), message, help) }
    }

    pub fn finding(&self, path: &str) -> Finding {
        Finding::from_flaw(self.rule, path, self.flaw.clone())
    }
}

impl From<Flaw> for Refusal {
    fn from(flaw: Flaw) -> Self {
        Self { rule: Rule::PacketUnreadable, flaw }
    }
}

/// One packet per document, and at least one.
pub(crate) fn read(path: &str, bytes: &[u8]) -> Result<Vec<Packet>, Refusal> {
    let text = Text::decode(bytes)?;
    let name = file_name(path);
    scan::packet_sections(name, &text)?.iter().map(|section| interpret(name, &text, section)).collect()
}

/// The DELEGATEs in a prompt: as the whole of it, in a fence, or after prose.
pub(crate) fn delegates_in(prompt: &str) -> Result<Vec<Packet>, Refusal> {
    let prompt = prompt.replace('\0', " ");
    let text = Text::decode(prompt.as_bytes())?;
    let is_delegate = |section: &&Section<'_>| {
        let kinds = section.fields.iter().filter(|field| field.key == Key::Kind && field.identifies());
        let has = |key| section.fields.iter().any(|field| field.key == key);
        let is_other = |field: &Field<'_>| match &field.content {
            Content::Text(kind) => Kind::parse(kind) != Some(Kind::Delegate),
            _ => false,
        };
        if kinds.clone().next().is_some() {
            !kinds.into_iter().all(is_other)
        } else {
            has(Key::Hash) && !has(Key::HandbackId)
        }
    };
    scan::every_section(&text)?
        .iter()
        .filter(is_delegate)
        .map(|section| interpret("delegate", &text, section))
        .collect()
}

/// Whether a file in a queue is something other than a packet.
pub(crate) fn is_exempt(path: &str, live: bool, bytes: &[u8]) -> bool {
    let name = file_name(path);
    let starts_with = |prefix: &str| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    if starts_with("span-") {
        return !live;
    }
    if !(starts_with(".") || starts_with("readme") || name.eq_ignore_ascii_case("index.json")) {
        return false;
    }
    // Without its NULs, a UTF-16 packet still shows its keys.
    let visible: Vec<u8> = bytes.iter().copied().filter(|byte| !matches!(byte, 0 | 0xFE | 0xFF)).collect();
    let is_editor_swap = name.ends_with(".swp") && bytes.starts_with(b"b0VIM");
    is_editor_swap || Text::decode(&visible).is_ok_and(|text| !scan::has_packet_keys(name, &text))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', std::path::MAIN_SEPARATOR]).next().unwrap_or(path)
}

#[cfg(test)]
mod tests;
