//! Whether a value has a shape, and the shape in words.

use super::{Shape, Typing, field_for};
use crate::document::{Node, Value};
use crate::text::joined;

impl Shape {
    /// This shape, or the alternative of an `Either`, if `node` has it at the top level. The items
    /// of a list and the values of a map are not looked at.
    pub fn taken_by(self, node: &Node<'_>, typing: Typing) -> Option<Self> {
        let is_loose = typing == Typing::Loose;
        let is_bare = matches!(node.value, Value::Bare(_));
        let fits = match (self, node.text()) {
            (Self::Either(shapes), _) => {
                return shapes.iter().find_map(|shape| shape.taken_by(node, typing));
            }
            (Self::Any, _) => true,
            (Self::List(_), _) => node.is_list(),
            (Self::Map(_) | Self::Record(_) | Self::Open(_), _) => node.is_map(),
            (_, None) => false,
            (Self::Text, Some(text)) if typing == Typing::Yaml => {
                !is_bare || (node.flag().is_none() && !looks_numeric(text))
            }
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
            Some(Self::Open(fields)) => node.entries().into_iter().all(|(name, _, value)| {
                field_for(fields, name).is_none_or(|field| field.shape.fits(value, typing))
            }),
            Some(_) => true,
        }
    }

    pub fn words(self) -> Vec<&'static str> {
        match self {
            Self::Choice(words) => words.to_vec(),
            Self::Either(shapes) => shapes.iter().flat_map(|shape| shape.words()).collect(),
            _ => Vec::new(),
        }
    }

    pub fn describe(self) -> String {
        match self {
            Self::Any | Self::Text => "text".to_owned(),
            Self::Flag => "true or false".to_owned(),
            Self::Number => "a number".to_owned(),
            Self::Count => "a whole number above 0".to_owned(),
            Self::Choice(words) => format!("one of {}", joined(words)),
            Self::List(_) => "a list".to_owned(),
            Self::Map(_) | Self::Record(_) | Self::Open(_) => "a map".to_owned(),
            Self::Either([Self::Flag, Self::Choice(["true", "false"])]) => Self::Flag.describe(),
            Self::Either(shapes) => {
                Vec::from_iter(shapes.iter().map(|shape| shape.describe())).join(", or ")
            }
        }
    }
}

/// A number or a date.
fn looks_numeric(text: &str) -> bool {
    let is_number = text.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    let is_hex_or_octal = ["0x", "0o"].iter().any(|prefix| {
        text.strip_prefix(prefix)
            .is_some_and(|digits| u64::from_str_radix(digits, 16).is_ok())
    });
    is_number || is_hex_or_octal || text.parse::<jiff::civil::Date>().is_ok()
}
