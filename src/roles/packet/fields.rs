//! The guarded keys of a document, as the YAML parser or the line reader finds them.

use std::borrow::Cow;
use std::ops::Range;

use super::{HASH_KEY, Kind};
use crate::document::{Node, Value};
use crate::facts::model::Effort;
use crate::text::Text;

pub(super) const INDIRECT_KEY: &str =
    "a merge key, anchor, alias or tag could stand for a guarded key";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Key {
    Kind,
    HandbackId,
    TaskId,
    Role,
    FromAgent,
    Model,
    ModelUsed,
    Effort,
    /// What a HANDBACK reports. Teams also put hours there, so only a named level counts.
    EffortUsed,
    Hash,
    /// Guarded only for the reported model and effort inside it.
    Metrics,
}

impl Key {
    const NAMED: [(&str, Self); 19] = [
        ("handoff_type", Self::Kind),
        ("type", Self::Kind),
        ("handback_id", Self::HandbackId),
        ("task_id", Self::TaskId),
        ("role", Self::Role),
        ("agent", Self::Role),
        ("agent_role", Self::Role),
        ("from_agent", Self::FromAgent),
        ("model", Self::Model),
        ("model_used", Self::ModelUsed),
        ("model_actual", Self::ModelUsed),
        ("actual_model", Self::ModelUsed),
        ("effort_actual", Self::EffortUsed),
        ("effort_used", Self::EffortUsed),
        ("actual_effort", Self::EffortUsed),
        ("effort", Self::Effort),
        ("reasoning_effort", Self::Effort),
        (HASH_KEY, Self::Hash),
        ("metrics", Self::Metrics),
    ];

    pub fn parse(name: &str) -> Option<Self> {
        Self::NAMED
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, key)| *key)
    }

    /// Whether the key also counts under `metrics`.
    pub fn is_metric(self) -> bool {
        matches!(self, Self::ModelUsed | Self::EffortUsed)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Content<'a> {
    Text(Cow<'a, str>),
    Empty,
    /// A list, a map, or plain text folded over lines.
    Compound,
    Indirect,
}

#[derive(Clone, Debug)]
pub(super) struct Field<'a> {
    pub key: Key,
    pub key_range: Range<usize>,
    pub content: Content<'a>,
    pub value_range: Range<usize>,
}

impl Field<'_> {
    pub fn name<'t>(&self, text: &'t Text<'_>) -> &'t str {
        text.as_str()[self.key_range.clone()].trim_matches(['"', '\''])
    }

    /// Whether prose is unlikely to have this key: "Model: opus" could be a sentence, while
    /// `model: opus`, a kind or a hash could not.
    pub fn is_firm(&self, text: &Text<'_>) -> bool {
        matches!(self.key, Key::Kind | Key::Hash) || self.name(text).starts_with(char::is_lowercase)
    }

    /// Whether this field marks its document as a packet.
    pub fn identifies(&self) -> bool {
        match (self.key, &self.content) {
            (Key::Kind, Content::Text(value)) => Kind::parse(value).is_some(),
            (Key::Effort | Key::EffortUsed, Content::Text(value)) => Effort::named(value).is_some(),
            (Key::Kind | Key::Effort | Key::EffortUsed, content) => *content == Content::Indirect,
            (key, _) => key != Key::TaskId,
        }
    }
}

/// One document of a file.
#[derive(Debug, Default)]
pub(super) struct Section<'a> {
    pub fields: Vec<Field<'a>>,
    pub first_key: Option<Range<usize>>,
    /// Written between braces, as JSON is.
    pub is_flow: bool,
    /// Something that could give a guarded key another value for another reader.
    pub doubt: Option<(Range<usize>, String)>,
    /// A merge key or its like could supply every key of a packet.
    pub has_indirect_key: bool,
}

impl<'a> Section<'a> {
    pub fn from_node(text: &Text<'_>, root: &Node<'a>) -> Self {
        let source = text.as_str().get(root.range.start..).unwrap_or_default();
        let mut section = Self {
            first_key: root.pairs().first().map(|(key, _)| key.range.clone()),
            is_flow: source.starts_with('{'),
            ..Self::default()
        };
        section.add_pairs(text, root, false);
        section
    }

    pub fn add_pairs(&mut self, text: &Text<'_>, map: &Node<'a>, in_metrics: bool) {
        for (name, value) in map.pairs() {
            let key = name
                .text()
                .and_then(Key::parse)
                .filter(|&key| !in_metrics || key.is_metric());
            match key {
                // Some YAML readers merge a quoted `<<` too, and a tag can turn any key into
                // another.
                None if name.is_indirect() || name.text() == Some("<<") => {
                    self.has_indirect_key = true;
                    self.doubt(name.range.clone(), INDIRECT_KEY);
                }
                None => {}
                Some(Key::Metrics) if matches!(value.value, Value::Alias) => {
                    self.doubt(value.range.clone(), "an alias could bring in `model_used`");
                }
                Some(Key::Metrics) => self.add_pairs(text, value, true),
                Some(key) => self.fields.push(Field {
                    key,
                    key_range: name.range.clone(),
                    content: content(text, name, value),
                    value_range: value_range(text, name, value),
                }),
            }
        }
    }

    pub fn doubt(&mut self, range: Range<usize>, message: &str) {
        self.doubt
            .get_or_insert_with(|| (range, message.to_owned()));
    }

    pub fn is_packet(&self) -> bool {
        self.fields.iter().any(Field::identifies)
    }

    pub fn has(&self, key: Key) -> bool {
        self.fields.iter().any(|field| field.key == key)
    }

    /// Whether the document is more than prose with a line that starts "Model:" or "Role:".
    pub fn is_firm(&self, text: &Text<'_>) -> bool {
        let mut fields = self.fields.iter();
        fields.any(|field| field.identifies() && field.is_firm(text))
    }
}

fn content<'a>(text: &Text<'_>, name: &Node<'a>, value: &Node<'a>) -> Content<'a> {
    match &value.value {
        _ if name.decorated || value.decorated => Content::Indirect,
        Value::Alias => Content::Indirect,
        Value::Null => Content::Empty,
        Value::Bare(_) if text.as_str()[value.range.clone()].contains('\n') => Content::Compound,
        Value::Bare(scalar) | Value::Quoted(scalar) => match scalar.trim() {
            "" => Content::Empty,
            trimmed if trimmed.len() == scalar.len() => Content::Text(scalar.clone()),
            trimmed => Content::Text(trimmed.to_owned().into()),
        },
        Value::List(_) | Value::Map(_) => Content::Compound,
    }
}

/// Where the value is written. For a key with nothing after it, that is the place just after the
/// colon.
fn value_range(text: &Text<'_>, name: &Node<'_>, value: &Node<'_>) -> Range<usize> {
    let source = text.as_str();
    let is_written = |null: &str| source[value.range.clone()].eq_ignore_ascii_case(null);
    if !value.is_null() || is_written("~") || is_written("null") {
        return value.range.clone();
    }
    let colon = source[name.range.end..].find(':');
    let after_colon = name.range.end + colon.map_or(0, |colon| colon + 1);
    after_colon..after_colon
}
