//! Turns a document's guarded keys into one packet, or refuses keys that disagree.

use super::fields::{Content, Field, Key, Section};
use super::{Hash, Kind, Packet, Refusal};
use crate::digest::Digest;
use crate::facts::RoleId;
use crate::facts::model::{Effort, Model};
use crate::text::{Flaw, Located, Spot, Text};

pub(super) fn interpret(
    name: &str,
    text: &Text<'_>,
    section: &Section<'_>,
) -> Result<Packet, Refusal> {
    if let Some((range, message)) = &section.doubt {
        let help =
            "write each of kind, role, model, effort and hash once, as a plain `key: value` line";
        return Err(Refusal::ambiguous(
            text,
            range.clone(),
            message.clone(),
            help,
        ));
    }
    let agreed = Agreed {
        text,
        fields: &section.fields,
    };
    let stated_kind = agreed.value(&[Key::Kind], |value| Ok(Kind::parse(value)), PartialEq::eq)?;
    let has_handback_id = section
        .fields
        .iter()
        .any(|field| field.key == Key::HandbackId);
    let kind = stated_kind
        .map(|kind| kind.value)
        .or(has_handback_id.then_some(Kind::Handback))
        .or_else(|| Kind::from_file_name(name));
    let role_keys: &[Key] = if kind == Some(Kind::Handback) {
        &[Key::Role, Key::FromAgent]
    } else {
        &[Key::Role]
    };
    let model_keys: &[Key] = if kind == Some(Kind::Delegate) {
        &[Key::Model]
    } else {
        &[Key::Model, Key::ModelUsed]
    };
    let hash = |value: &str| {
        Ok(Some(Digest::from_lower_hex(value).map_or_else(
            || Hash::Malformed(value.into()),
            Hash::Valid,
        )))
    };
    let role = agreed.value(
        role_keys,
        |value| value.parse().map(Some),
        RoleId::answers_to,
    )?;
    // The task only matters where it stands in for the role, or lends one.
    let task_id = match agreed.value(
        &[Key::TaskId],
        |value| Ok(Some(Box::from(value))),
        PartialEq::eq,
    ) {
        Err(refusal) if role.is_none() => return Err(refusal),
        task_id => task_id.ok().flatten().map(|id| id.value),
    };
    let asked = agreed.value(
        &[Key::Effort],
        |value| Ok(Some(Effort::new(value))),
        PartialEq::eq,
    )?;
    let reported_keys: &[Key] = if kind == Some(Kind::Delegate) {
        &[]
    } else {
        &[Key::EffortUsed]
    };
    let without_remark =
        |value: &str| Effort::named(value.split(['(', ',']).next().unwrap_or(value));
    let reported = agreed.value(
        reported_keys,
        |value| Ok(without_remark(value)),
        PartialEq::eq,
    )?;
    // A HANDBACK may repeat the effort that was asked for. The lower of the two must meet the
    // floor.
    let effort = match (asked, reported) {
        (Some(asked), Some(reported)) if reported.value < asked.value => Some(reported),
        (asked, reported) => asked.or(reported),
    };
    Ok(Packet {
        kind,
        start: section
            .first_key
            .as_ref()
            .map_or(Spot::START, |key| text.spot(key.clone())),
        task_id,
        role,
        model: agreed.value(
            model_keys,
            |value| Ok(Some(Model::new(value))),
            PartialEq::eq,
        )?,
        effort,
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
    ) -> Result<Option<Located<T>>, Refusal> {
        let mut agreed: Option<(T, &Field<'_>)> = None;
        let fields = self.fields.iter().filter(|field| keys.contains(&field.key));
        for field in fields.clone() {
            let refuse = |message, help| {
                Refusal::ambiguous(self.text, field.value_range.clone(), message, help)
            };
            let name = field.name(self.text);
            let value = match &field.content {
                Content::Text(value) => parse(value).map_err(|reason| {
                    Flaw::new(
                        self.text.spot(field.value_range.clone()),
                        reason,
                        "type the name again in plain letters",
                    )
                })?,
                Content::Empty => None,
                Content::Compound if matches!(field.key, Key::Kind | Key::EffortUsed) => None,
                Content::Compound => {
                    return Err(refuse(
                        format!("`{name}` is not one value on one line"),
                        "write it as `key: value`",
                    ));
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
                fields
                    .clone()
                    .filter(is_twin)
                    .find(|other| other.content == Content::Empty)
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
                let message = format!(
                    "`{name}` disagrees with `{}` on line {line}",
                    rival.name(self.text)
                );
                return Err(refuse(
                    message,
                    "keep one of the two: readers differ on which wins",
                ));
            }
        }
        Ok(agreed.map(|(value, field)| self.text.located(value, field.value_range.clone())))
    }
}
