//! DELEGATE and HANDBACK packets. Models write them, so half are not valid YAML.

mod fields;
mod lines;
mod scan;
mod stamp;

use std::ops::Range;

use fields::{Content, Field, Key, Section};
pub(crate) use stamp::{settle_hash_conflicts, stamp};

use crate::digest::Digest;
use crate::model::{Effort, Model};
use crate::report::{Finding, Rule};
use crate::roster::RoleId;
use crate::text::{Flaw, Spot, Stated, Text};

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
    pub role: Option<Stated<RoleId>>,
    pub model: Option<Stated<Model>>,
    pub effort: Option<Stated<Effort>>,
    pub hash: Option<Stated<Hash>>,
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
        let is_other = |field: &Field<'_>| matches!(&field.content, Content::Text(kind) if Kind::parse(kind) != Some(Kind::Delegate));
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

fn interpret(name: &str, text: &Text<'_>, section: &Section<'_>) -> Result<Packet, Refusal> {
    if let Some((range, message)) = &section.doubt {
        let help = "write each of kind, role, model, effort and hash once, as a plain `key: value` line";
        return Err(Refusal::ambiguous(text, range.clone(), message.clone(), help));
    }
    let agreed = Agreed { text, fields: &section.fields };
    let stated_kind = agreed.value(&[Key::Kind], |value| Ok(Kind::parse(value)), PartialEq::eq)?;
    let has_handback_id = section.fields.iter().any(|field| field.key == Key::HandbackId);
    let kind = stated_kind
        .map(|kind| kind.value)
        .or(has_handback_id.then_some(Kind::Handback))
        .or_else(|| Kind::from_file_name(name));
    let role_keys: &[Key] = if kind == Some(Kind::Handback) { &[Key::Role, Key::FromAgent] } else { &[Key::Role] };
    let model_keys: &[Key] = if kind == Some(Kind::Delegate) { &[Key::Model] } else { &[Key::Model, Key::ModelUsed] };
    let hash = |value: &str| {
        Ok(Some(Digest::from_lower_hex(value).map_or_else(|| Hash::Malformed(value.into()), Hash::Valid)))
    };
    let role = agreed.value(role_keys, |value| value.parse().map(Some), RoleId::answers_to)?;
    // The task only matters where it stands in for the role, or lends one.
    let task_id = match agreed.value(&[Key::TaskId], |value| Ok(Some(Box::from(value))), PartialEq::eq) {
        Err(refusal) if role.is_none() => return Err(refusal),
        task_id => task_id.ok().flatten().map(|id| id.value),
    };
    Ok(Packet {
        kind,
        start: section.first_key.as_ref().map_or(Spot::START, |key| text.spot(key.clone())),
        task_id,
        role,
        model: agreed.value(model_keys, |value| Ok(Some(Model::new(value))), PartialEq::eq)?,
        effort: agreed.value(&[Key::Effort], |value| Ok(Some(Effort::new(value))), PartialEq::eq)?,
        hash: agreed.value(&[Key::Hash], hash, PartialEq::eq)?,
    })
}

struct Agreed<'a> {
    text: &'a Text<'a>,
    fields: &'a [Field<'a>],
}

impl Agreed<'_> {
    /// The one value that all of `keys` give. `parse` may pass over a value with `Ok(None)`.
    fn value<T>(
        &self,
        keys: &[Key],
        parse: impl Fn(&str) -> Result<Option<T>, String>,
        same: impl Fn(&T, &T) -> bool,
    ) -> Result<Option<Stated<T>>, Refusal> {
        let mut agreed: Option<(T, &Field<'_>)> = None;
        let fields = self.fields.iter().filter(|field| keys.contains(&field.key));
        for field in fields.clone() {
            let refuse = |message, help| Refusal::ambiguous(self.text, field.value_range.clone(), message, help);
            let name = field.name(self.text);
            let value = match &field.content {
                Content::Text(value) => parse(value).map_err(|reason| {
                    Flaw::new(self.text.spot(field.value_range.clone()), reason, "type the name again in plain letters")
                })?,
                Content::Empty => None,
                Content::Compound if field.key == Key::Kind => None,
                Content::Compound => {
                    return Err(refuse(format!("`{name}` is not one value on one line"), "write it as `key: value`"));
                }
                Content::Indirect => {
                    return Err(refuse(
                        format!("`{name}` has an anchor, alias or tag behind it"),
                        "write the value itself",
                    ));
                }
            };
            let emptied = || {
                let is_twin = |other: &&Field<'_>| other.name(self.text).eq_ignore_ascii_case(name);
                fields.clone().take(64).filter(is_twin).find(|other| other.content == Content::Empty)
            };
            let rival = match (value, &agreed) {
                (Some(value), Some((first, rival))) => (!same(first, &value)).then_some(*rival),
                (Some(value), None) => {
                    agreed = Some((value, field));
                    emptied()
                }
                (None, _) => None,
            };
            if let Some(rival) = rival {
                let line = self.text.spot(rival.key_range.clone()).line;
                let message = format!("`{name}` disagrees with `{}` on line {line}", rival.name(self.text));
                return Err(refuse(message, "keep one of the two: readers differ on which wins"));
            }
        }
        Ok(agreed.map(|(value, field)| self.text.stated(value, field.value_range.clone())))
    }
}

#[cfg(test)]
mod tests;
