//! TOML.

use std::ops::Range;

use toml_edit::{Document, Item, TableLike};

use super::{MAX_DEPTH, Node, Value, too_deep, too_many_nodes};
use crate::text::{Flaw, Spot, Text};

/// Lower than for other formats, because the TOML parser keeps more for each value.
const MAX_SEPARATORS: usize = 100_000;

pub(crate) fn parse(text: &Text<'_>) -> Result<Node<'static>, Flaw> {
    if text
        .as_str()
        .bytes()
        .filter(|byte| b"=,.[".contains(byte))
        .count()
        > MAX_SEPARATORS
    {
        return Err(too_many_nodes(Spot::START));
    }
    let document = Document::parse(text.as_str()).map_err(|error| {
        let at = text.spot(error.span().unwrap_or_default());
        Flaw::new(
            at,
            format!("invalid TOML: {}", error.message()),
            "correct the TOML at that place",
        )
    })?;
    table(document.as_table(), 0..0, 0).map_err(|range| too_deep(text.spot(range)))
}

/// An error is where the nesting gets too deep.
type Converted = Result<Node<'static>, Range<usize>>;

fn table(table: &dyn TableLike, range: Range<usize>, depth: usize) -> Converted {
    let pairs = table.iter().map(|(name, entry)| {
        let at = table
            .key(name)
            .and_then(toml_edit::Key::span)
            .unwrap_or_else(|| range.clone());
        Ok((
            Node::new(Value::Quoted(name.to_owned().into()), at.clone()),
            item(entry, at, depth + 1)?,
        ))
    });
    Ok(Node::new(
        Value::Map(pairs.collect::<Result<_, Range<usize>>>()?),
        range,
    ))
}

fn item(item: &Item, key: Range<usize>, depth: usize) -> Converted {
    let range = item.span().unwrap_or(key);
    match item {
        _ if depth > MAX_DEPTH => Err(range),
        Item::None => Ok(Node::new(Value::Null, range)),
        Item::Value(inner) => value(inner, range, depth),
        Item::Table(inner) => table(inner, range, depth),
        Item::ArrayOfTables(tables) => {
            let items = tables
                .iter()
                .map(|inner| table(inner, range.clone(), depth + 1));
            Ok(Node::new(
                Value::List(items.collect::<Result<_, _>>()?),
                range,
            ))
        }
    }
}

fn value(inner: &toml_edit::Value, outer: Range<usize>, depth: usize) -> Converted {
    use toml_edit::Value as Toml;
    let range = inner.span().unwrap_or(outer);
    let converted = match inner {
        _ if depth > MAX_DEPTH => return Err(range),
        Toml::InlineTable(inner) => return table(inner, range, depth),
        Toml::Array(items) => Value::List(
            items
                .iter()
                .map(|item| value(item, range.clone(), depth + 1))
                .collect::<Result<_, _>>()?,
        ),
        Toml::String(text) => Value::Quoted(text.value().clone().into()),
        Toml::Integer(number) => Value::Bare(number.value().to_string().into()),
        Toml::Float(number) => Value::Bare(number.value().to_string().into()),
        Toml::Boolean(flag) => Value::Bare(flag.value().to_string().into()),
        Toml::Datetime(time) => Value::Quoted(time.value().to_string().into()),
    };
    Ok(Node::new(converted, range))
}
