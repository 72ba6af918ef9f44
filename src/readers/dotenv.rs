//! `.env` files, as Node's `dotenv` reads them. `docs/architecture.md` says why no crate does this.

use std::sync::LazyLock;

use regex::Regex;

use super::limits::MAX_SETTINGS;
use super::reader::{Input, Reading};
use super::values::variable;
use crate::digest::Digest;
use crate::document::{Node, Value};
use crate::facts::field::{ANY_KEY, Shape, by_name};
use crate::text::Flaw;

/// What JavaScript counts as white space, line ends included.
const SPACE: &str = r"[\t-\r \u{A0}\u{1680}\u{2000}-\u{200A}\u{202F}\u{205F}\u{3000}\u{FEFF}]";

/// An underscore stands for `SPACE`, so even the `=` can be on a later line than the name.
const ASSIGNMENT: &str = r#"(?mRx)
    ^ _* (?: export _+ )?
    (?<name> [[:word:].-]+ )
    (?: _* = _*? | : _+? )
    (?<value>
        _* ' (?: \\' | [^'] )* '
      | _* " (?: \\" | [^"] )* "
      | _* ` (?: \\` | [^`] )* `
      | [^\#\r\n]+
    )?
    _* (?: \# .* )? $"#;

static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&ASSIGNMENT.replace('_', &SPACE.replace(' ', r"\ ")))
        .expect("the pattern is constant and tested")
});

impl Input<'_> {
    pub fn environment(&self) -> Result<Reading, Flaw> {
        let source = self.text.as_str();
        if let Some(at) = source.find(['\u{2028}', '\u{2029}']) {
            let message = "this Unicode separator ends a comment, so it can hide a variable";
            return Err(Flaw::new(self.text.spot(at..at), message, "remove it"));
        }
        let mut pairs = Vec::new();
        for found in PATTERN.captures_iter(source) {
            let Some(name) = found.name("name") else {
                continue;
            };
            if pairs.len() == MAX_SETTINGS {
                let message = format!("the file sets more than {MAX_SETTINGS} variables");
                return Err(Flaw::limit(
                    self.text.spot(name.range()),
                    message,
                    "shorten it",
                ));
            }
            let value = unquoted(
                found
                    .name("value")
                    .map_or("", |value| value.as_str().trim()),
            );
            let node = |text: String| Node::new(Value::Quoted(text.into()), name.range());
            pairs.push((
                node(shown_name(name.as_str(), value)),
                node(value.replace("\r\n", "\n")),
            ));
        }
        let table = [by_name(ANY_KEY, Shape::Any, |keys| variable(keys[0]))];
        self.settings_by(&Node::new(Value::Map(pairs), 0..0), &table)
    }
}

fn unquoted(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    ['"', '\'', '`']
        .into_iter()
        .find_map(inside)
        .unwrap_or(value)
}

/// The last line of an unquoted Base64 secret looks like a name, with padding for a value.
fn shown_name(name: &str, value: &str) -> String {
    if ["", "="].contains(&value) && name.contains(char::is_lowercase) && !name.contains('_') {
        format!("sha256:{}", Digest::of_bytes(name.as_bytes()).short())
    } else {
        name.to_owned()
    }
}
