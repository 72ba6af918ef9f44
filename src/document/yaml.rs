//! The only module that knows the YAML crate.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle};

use super::{MAX_DEPTH, MAX_NODES, Node, Value, too_deep, too_many_nodes};
use crate::text::{Flaw, Spot, Text};

const HELP: &str = "correct the YAML at that place";

/// Reads the documents in `range` of `text`.
pub(crate) fn parse<'a>(text: &'a Text<'_>, range: Range<usize>) -> Result<Vec<Node<'a>>, Flaw> {
    let offset = range.start;
    let source = &text.as_str()[range];
    let mut documents = Vec::new();
    let mut open: Vec<Collection<'a>> = Vec::new();
    let mut parser = Parser::new_from_str(source);
    for count in 0.. {
        let Some(step) = parser.next_event() else {
            break;
        };
        let (event, span) = step.map_err(|error| {
            let at = offset + error.marker().byte_offset().unwrap_or(0).min(source.len());
            match error.kind() {
                ErrorKind::RecursionLimitExceeded => too_deep(text.spot(at..at)),
                _ => Flaw::new(text.spot(at..at), error.info(), HELP),
            }
        })?;
        let local = span.byte_range().unwrap_or_default();
        let range = offset + local.start.min(source.len())..offset + local.end.min(source.len());
        if count > MAX_NODES {
            return Err(too_many_nodes(text.spot(range)));
        }
        let is_map = matches!(event, Event::MappingStart { .. });
        let node = match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => Node {
                value: scalar(value, style),
                range,
                decorated: anchor_id != 0 || tag.is_some(),
            },
            Event::Alias { .. } => Node::new(Value::Alias, range),
            Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. } => {
                if open.len() == MAX_DEPTH {
                    return Err(too_deep(text.spot(range)));
                }
                let decorated = anchor_id != 0 || tag.is_some();
                open.push(Collection {
                    is_map,
                    decorated,
                    start: range.start,
                    children: Vec::new(),
                });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => match open.pop() {
                Some(collection) => collection.close(range.end),
                None => continue,
            },
            _ => continue,
        };
        open.last_mut()
            .map_or(&mut documents, |parent| &mut parent.children)
            .push(node);
    }
    Ok(documents)
}

/// Reads a whole file into a type of ours.
pub(crate) fn deserialize<T: DeserializeOwned>(text: &Text<'_>) -> Result<T, Flaw> {
    // The tree reader enforces our limits before serde expands anything.
    parse(text, 0..text.as_str().len())?;
    serde_saphyr::from_str(text.as_str()).map_err(|error| {
        let at = error.location().map_or(Spot::START, |place| Spot {
            line: place.line() as u32,
            column: place.column() as u32,
            width: 1,
        });
        let message = error.without_snippet().to_string();
        let message = message
            .rsplit_once(" at line ")
            .map_or(message.as_str(), |(reason, _)| reason);
        let is_number = ["u32", "u64", "usize"]
            .iter()
            .any(|kind| message.strip_prefix("invalid ") == Some(kind));
        Flaw::new(
            at,
            if is_number {
                "expected a whole number, with no quotes"
            } else {
                message
            },
            HELP,
        )
    })
}

fn scalar(value: Cow<'_, str>, style: ScalarStyle) -> Value<'_> {
    match style {
        ScalarStyle::Plain { .. } => bare(value),
        _ => Value::Quoted(value),
    }
}

/// What an unquoted scalar means.
pub(crate) fn bare(value: Cow<'_, str>) -> Value<'_> {
    match &*value {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        _ => Value::Bare(value),
    }
}

struct Collection<'a> {
    is_map: bool,
    decorated: bool,
    start: usize,
    children: Vec<Node<'a>>,
}

impl<'a> Collection<'a> {
    fn close(self, end: usize) -> Node<'a> {
        let value = if self.is_map {
            let mut children = self.children.into_iter();
            Value::Map(std::iter::from_fn(|| children.next().zip(children.next())).collect())
        } else {
            Value::List(self.children)
        };
        Node {
            value,
            range: self.start..end.max(self.start),
            decorated: self.decorated,
        }
    }
}
