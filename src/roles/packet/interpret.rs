//! Turns a document's guarded keys into one packet, or refuses keys that disagree.

use super::fields::{Content, Field, Key, Section};
use super::{Hash, Kind, Packet, Refusal};
use crate::digest::Digest;
use crate::facts::RoleId;
use crate::facts::model::{Effort, Model};
use crate::text::{Flaw, Located, Spot, Text};

/// `name` is the name of the file, which gives the kind where no key does.
pub(super) fn interpret(
    name: &str,
    text: &Text<'_>,
    section: &Section<'_>,
) -> Result<Packet, Refusal> {
    if let Some((range, message)) = section.doubt.clone() {
        let help =
            "write each of kind, role, model, effort and hash once, as a plain `key: value` line";
        return Err(Refusal::ambiguous(text, range, message, help));
    }
    let fields = &section.fields;
    let mut agreed = Agreed {
        text,
        fields,
        kind: None,
    };
    let kind = match agreed.value(&[Key::Kind], Kind::parse)? {
        Some(stated) => Some(stated.value),
        None if section.has(Key::HandbackId) => Some(Kind::Handback),
        None => Kind::from_file_name(name),
    };
    agreed.kind = kind;
    let parse_role = |value: &str| value.parse().map(Some);
    let role = agreed.value_by(&[Key::Role, Key::FromAgent], parse_role, RoleId::answers_to)?;
    // A packet with no role takes the role of the DELEGATE with its task, so only there must the
    // task be certain.
    let task_id = match agreed.value(&[Key::TaskId], |value| Some(Box::from(value))) {
        Err(refusal) if role.is_none() => return Err(refusal),
        task_id => task_id.ok().flatten().map(|id| id.value),
    };
    let asked = agreed.value(&[Key::Effort], |value| Some(Effort::new(value)))?;
    let without_remark = |value: &str| Effort::named(value.split(['(', ',']).next()?);
    let reported = agreed.value(&[Key::EffortUsed], without_remark)?;
    // A HANDBACK may repeat the effort that was asked for. The lower of the two must meet the
    // floor.
    let effort = match (asked, reported) {
        (Some(asked), Some(reported)) if reported.value < asked.value => Some(reported),
        (asked, reported) => asked.or(reported),
    };
    let hash = |value: &str| match Digest::from_lower_hex(value) {
        Some(digest) => Some(Hash::Valid(digest)),
        None => Some(Hash::Malformed(value.into())),
    };
    let first_key = section.first_key.clone();
    Ok(Packet {
        kind,
        start: first_key.map_or(Spot::START, |key| text.spot(key)),
        task_id,
        role,
        model: agreed.value(&[Key::Model, Key::ModelUsed], |name| Some(Model::new(name)))?,
        effort,
        hash: agreed.value(&[Key::Hash], hash)?,
    })
}

/// Reads values on which all the keys that mean the same thing must agree, such as `role` and
/// `agent`.
struct Agreed<'a> {
    text: &'a Text<'a>,
    fields: &'a [Field<'a>],
    kind: Option<Kind>,
}

impl Agreed<'_> {
    /// A DELEGATE reports nothing about its own run, and only in a HANDBACK is the sender the role.
    fn counts(&self, key: Key) -> bool {
        match key {
            Key::ModelUsed | Key::EffortUsed => self.kind != Some(Kind::Delegate),
            Key::FromAgent => self.kind == Some(Kind::Handback),
            _ => true,
        }
    }

    /// The one value that all of `keys` give. `parse` may pass over a value with `None`.
    fn value<T: PartialEq>(
        &self,
        keys: &[Key],
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<Located<T>>, Refusal> {
        self.value_by(keys, |value| Ok(parse(value)), T::eq)
    }

    /// As `value`, where `parse` may refuse a value, and `same` says whether two values agree.
    fn value_by<T>(
        &self,
        keys: &[Key],
        parse: impl Fn(&str) -> Result<Option<T>, String>,
        same: impl Fn(&T, &T) -> bool,
    ) -> Result<Option<Located<T>>, Refusal> {
        let text = self.text;
        let mut agreed: Option<(T, &Field<'_>)> = None;
        let is_wanted = |field: &&Field<'_>| keys.contains(&field.key) && self.counts(field.key);
        let fields = self.fields.iter().filter(is_wanted);
        for field in fields.clone() {
            let (name, range) = (field.name(text), &field.value_range);
            let refuse =
                |message, help| Err(Refusal::ambiguous(text, range.clone(), message, help));
            let value = match &field.content {
                Content::Text(value) => parse(value).map_err(|reason| {
                    let help = "type the name again in plain letters";
                    Flaw::new(text.spot(range.clone()), reason, help)
                })?,
                Content::Empty => None,
                Content::Compound if matches!(field.key, Key::Kind | Key::EffortUsed) => None,
                Content::Compound => {
                    let message = format!("`{name}` is not one value on one line");
                    return refuse(message, "write it as `key: value`");
                }
                Content::Indirect => {
                    let message = format!("`{name}` has an anchor, alias or tag behind it");
                    return refuse(message, "write the value itself");
                }
            };
            let Some(value) = value else { continue };
            let rival = match &agreed {
                Some((first, _)) if same(first, &value) => None,
                Some((_, first_field)) => Some(*first_field),
                None => {
                    agreed = Some((value, field));
                    // The same key with no value disagrees too: some readers take the empty one.
                    let mut empty = fields.clone().filter(|own| own.content == Content::Empty);
                    empty.find(|other| other.name(text).eq_ignore_ascii_case(name))
                }
            };
            if let Some(rival) = rival {
                let (rival, line) = (rival.name(text), text.spot(rival.key_range.clone()).line);
                let message = format!("`{name}` disagrees with `{rival}` on line {line}");
                return refuse(message, "keep one of the two: readers differ on which wins");
            }
        }
        Ok(agreed.map(|(value, field)| text.located(value, field.value_range.clone())))
    }
}
