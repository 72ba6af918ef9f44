//! The keys of a client's files: what each may hold, and what it means to the guard.
//! The readers, the linter and the schemas for editors all work from these tables.

use super::key::Topic;
use super::scale::Scale;
use crate::document::{Node, Value};

/// As a field's name: every key that no other field names.
pub(crate) const ANY_KEY: &str = "*";

#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub meaning: Meaning,
    pub is_required: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    /// Free to change, while the value has the field's shape.
    Inert,
    /// Signed as a digest, as is every key that has no field.
    Opaque,
    /// The reader's own function takes it.
    Custom,
    /// A map whose keys are the fields of its shape.
    Group,
    Model,
    /// A model, or a list of one and its fallbacks.
    Models,
    Effort,
    /// The allowed tools, with the name of the key that lists the denied ones.
    Tools(Option<&'static str>),
    Level(&'static Scale),
    Hooks,
    Servers,
    /// Each value under it is a fact of this topic.
    Setting(Topic),
    /// The same, and a stronger model or effort needs no signature.
    Ranked(Topic),
    /// Each value under it has the field that this gives for its keys, or else is opaque.
    ByName(fn(&[&str]) -> Option<Field>),
}

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Any,
    Text,
    Flag,
    Number,
    /// A positive whole number.
    Count,
    Choice(&'static [&'static str]),
    List(&'static Shape),
    /// Any keys, each with a value of this shape.
    Map(&'static Shape),
    /// A map with these keys and no others.
    Record(&'static [Field]),
    /// A map with these keys, and perhaps others.
    Open(&'static [Field]),
    Either(&'static [Shape]),
}

/// Whether a file's format tells a number from text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Typing {
    /// In a YAML header, clients take `5` for text, `"5"` for a count, and no value for no key.
    Loose,
    Strict,
}

pub(crate) const TEXTS: Shape = Shape::List(&Shape::Text);
pub(crate) const TEXT_OR_TEXTS: Shape = Shape::Either(&[Shape::Text, TEXTS]);
pub(crate) const ANY_MAP: Shape = Shape::Map(&Shape::Any);
pub(crate) const EFFORT: Shape =
    Shape::Choice(&["none", "minimal", "low", "medium", "high", "xhigh", "max"]);

pub(crate) const fn field(name: &'static str, shape: Shape, meaning: Meaning) -> Field {
    Field {
        name,
        shape,
        meaning,
        is_required: false,
    }
}

pub(crate) const fn inert(name: &'static str, shape: Shape) -> Field {
    field(name, shape, Meaning::Inert)
}

pub(crate) const fn opaque(name: &'static str, shape: Shape) -> Field {
    field(name, shape, Meaning::Opaque)
}

pub(crate) const fn custom(name: &'static str, shape: Shape) -> Field {
    field(name, shape, Meaning::Custom)
}

pub(crate) const fn group(name: &'static str, fields: &'static [Field]) -> Field {
    field(name, Shape::Open(fields), Meaning::Group)
}

/// A setting that picks a model or an effort.
pub(crate) const fn ranked(name: &'static str, shape: Shape) -> Field {
    field(name, shape, Meaning::Ranked(Topic::Routing))
}

/// A setting that decides where requests go, and has no order.
pub(crate) const fn routing(name: &'static str, shape: Shape) -> Field {
    field(name, shape, Meaning::Setting(Topic::Routing))
}

pub(crate) const fn by_name(
    name: &'static str,
    shape: Shape,
    find: fn(&[&str]) -> Option<Field>,
) -> Field {
    field(name, shape, Meaning::ByName(find))
}

impl Field {
    pub const fn required(self) -> Self {
        Self {
            is_required: true,
            ..self
        }
    }
}

impl Shape {
    /// The shape, or the alternative of it, that `node` has on the outside.
    pub fn taken_by(self, node: &Node<'_>, typing: Typing) -> Option<Self> {
        let (is_loose, is_bare) = (
            typing == Typing::Loose,
            matches!(node.value, Value::Bare(_)),
        );
        let fits = match (self, node.text()) {
            (Self::Either(shapes), _) => {
                return shapes.iter().find_map(|shape| shape.taken_by(node, typing));
            }
            (Self::Any, _) => true,
            (Self::List(_), _) => node.is_list(),
            (Self::Map(_) | Self::Record(_) | Self::Open(_), _) => node.is_map(),
            (_, None) => false,
            (Self::Text, _) => is_loose || !is_bare,
            (Self::Flag, _) => node.flag().is_some(),
            (Self::Number, Some(number)) => {
                is_bare && number.parse::<f64>().is_ok_and(f64::is_finite)
            }
            (Self::Count, Some(count)) => {
                (is_loose || is_bare) && count.parse::<u32>().is_ok_and(|count| count > 0)
            }
            (Self::Choice(words), Some(word)) => words.contains(&word),
        };
        fits.then_some(self)
    }

    /// Whether `node` has this shape throughout.
    pub fn fits(self, node: &Node<'_>, typing: Typing) -> bool {
        match self.taken_by(node, typing) {
            None => node.is_null() && typing == Typing::Loose,
            Some(Self::List(item)) => node.items().iter().all(|entry| item.fits(entry, typing)),
            Some(Self::Map(inner)) => node
                .pairs()
                .iter()
                .all(|(_, value)| inner.fits(value, typing)),
            Some(Self::Record(fields)) => node.pairs().iter().all(|(key, value)| {
                fields
                    .iter()
                    .any(|field| key.text() == Some(field.name) && field.shape.fits(value, typing))
            }),
            Some(_) => true,
        }
    }
}

#[cfg(test)]
impl Shape {
    pub fn schema(self) -> serde_json::Value {
        use Shape::*;
        use serde_json::json;
        match self {
            Any => json!(true),
            Text => json!({ "type": ["string", "number", "boolean"] }),
            Flag => json!({ "type": "boolean" }),
            Number => json!({ "type": "number" }),
            Count => {
                json!({ "type": ["integer", "string"], "minimum": 1, "pattern": "^0*[1-9][0-9]*$" })
            }
            Choice(words) => json!({ "enum": words }),
            List(item) => json!({ "type": "array", "items": item.schema() }),
            Map(value) => json!({ "type": "object", "additionalProperties": value.schema() }),
            Either(shapes) => {
                json!({ "anyOf": shapes.iter().map(|shape| shape.schema()).collect::<Vec<_>>() })
            }
            Record(fields) | Open(fields) => {
                let property = |field: &Field| {
                    if field.is_required {
                        field.shape.schema()
                    } else {
                        json!({ "anyOf": [field.shape.schema(), { "type": "null" }] })
                    }
                };
                let properties: serde_json::Value = fields
                    .iter()
                    .map(|field| (field.name, property(field)))
                    .collect();
                let required: Vec<_> = fields
                    .iter()
                    .filter(|field| field.is_required)
                    .map(|field| field.name)
                    .collect();
                json!({ "type": "object", "properties": properties, "required": required })
            }
        }
    }
}
