//! JSON, and its dialects with comments.

use jsonc_parser::ast::{self, ObjectPropName};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions};
use serde::de::IgnoredAny;

use super::{MAX_DEPTH, MAX_NODES, Node, Value, too_deep, too_many_nodes};
use crate::text::{Flaw, Spot, Text};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Strict,
    /// Comments, trailing commas and the rest of JSON5.
    Relaxed,
}

impl Dialect {
    pub fn options(self) -> ParseOptions {
        let relaxed = self == Self::Relaxed;
        ParseOptions {
            allow_comments: relaxed,
            allow_loose_object_property_names: relaxed,
            allow_trailing_commas: relaxed,
            allow_missing_commas: false,
            allow_single_quoted_strings: relaxed,
            allow_hexadecimal_numbers: relaxed,
            allow_unary_plus_numbers: relaxed,
            allow_bare_decimal_point_numbers: relaxed,
            allow_non_finite_numbers: relaxed,
            allow_extended_string_escapes: relaxed,
        }
    }
}

/// An empty file reads as null.
pub(crate) fn parse<'a>(text: &'a Text<'_>, dialect: Dialect) -> Result<Node<'a>, Flaw> {
    let source = text.as_str();
    if has_too_many_values(source) {
        return Err(too_many_nodes(Spot::START));
    }
    let parsed = jsonc_parser::parse_to_ast(source, &CollectOptions::default(), &dialect.options())
        .map_err(|error| {
            let at = text.spot(error.range().start..error.range().end);
            match error.kind() {
                jsonc_parser::errors::ParseErrorKind::NestingDepthExceeded => too_deep(at),
                kind => Flaw::new(
                    at,
                    format!("invalid JSON: {kind}"),
                    "correct the JSON at that place",
                ),
            }
        })?;
    let Some(root) = parsed.value else {
        return Ok(Node::new(Value::Null, 0..0));
    };
    let root = convert(text, root, 0)?;
    if dialect == Dialect::Strict {
        refuse_stray_characters(text)?;
    }
    Ok(root)
}

/// Asked before the tree is built, since each value takes a few hundred bytes there.
fn has_too_many_values(source: &str) -> bool {
    if source.len() <= MAX_NODES {
        return false;
    }
    let mut scanner = Scanner::new(source, &ScannerOptions::default());
    let mut values = 0_usize;
    // The parser names whatever stops the scanner.
    while let Ok(Some(token)) = scanner.scan() {
        match token {
            // The text before a colon was a key.
            Token::Colon => values = values.saturating_sub(1),
            Token::Comma | Token::CloseBrace | Token::CloseBracket => {}
            Token::CommentLine(_) | Token::CommentBlock(_) => {}
            _ => values += 1,
        }
    }
    values > MAX_NODES
}

/// Our parser takes a no-break space between values, and a tab inside a string. A client's does not,
/// and then drops the whole file.
fn refuse_stray_characters(text: &Text<'_>) -> Result<(), Flaw> {
    let Err(error) = serde_json::from_str::<IgnoredAny>(text.as_str()) else {
        return Ok(());
    };
    let at = Spot {
        line: error.line() as u32,
        column: error.column().max(1) as u32,
        width: 0,
    };
    Err(Flaw::new(
        at,
        "invalid JSON: a no-break space between values, or a tab or line end inside a string",
        "type a plain space there",
    ))
}

fn convert<'a>(text: &Text<'_>, value: ast::Value<'a>, depth: usize) -> Result<Node<'a>, Flaw> {
    let range = value.start()..value.end();
    let value = match value {
        ast::Value::Array(_) | ast::Value::Object(_) if depth == MAX_DEPTH => {
            return Err(too_deep(text.spot(range)));
        }
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::StringLit(string) => Value::Quoted(string.value),
        ast::Value::NumberLit(number) => Value::Bare(number.value.into()),
        ast::Value::BooleanLit(flag) => {
            Value::Bare(if flag.value { "true" } else { "false" }.into())
        }
        ast::Value::Array(array) => Value::List(
            array
                .elements
                .into_iter()
                .map(|item| convert(text, item, depth + 1))
                .collect::<Result<_, _>>()?,
        ),
        ast::Value::Object(object) => {
            let pairs = object
                .properties
                .into_iter()
                .map(|pair| Ok((key(pair.name), convert(text, pair.value, depth + 1)?)));
            Value::Map(pairs.collect::<Result<_, Flaw>>()?)
        }
    };
    Ok(Node::new(value, range))
}

fn key(name: ObjectPropName<'_>) -> Node<'_> {
    let range = name.start()..name.end();
    let text = match name {
        ObjectPropName::String(string) => string.value,
        ObjectPropName::Word(word) => word.value.into(),
    };
    Node::new(Value::Quoted(text), range)
}
