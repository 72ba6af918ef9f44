//! `.env` files, as Node's `dotenv` reads them. `docs/architecture.md` says why no crate does this.

use super::reader::{Input, Reading};
use super::values::variable;
use crate::document::{MAX_NODES, Node, Value, too_many_nodes};
use crate::facts::field::{ANY_KEY, Shape, by_name};
use crate::text::{Flaw, Spot};

impl Input<'_> {
    pub fn environment(&self) -> Result<Reading, Flaw> {
        let source = self.text.as_str();
        let (mut pairs, mut read_to) = (Vec::new(), 0);
        for line in self.text.lines() {
            let Some((name, value_at)) = assignment(line.text).filter(|_| line.start >= read_to)
            else {
                continue;
            };
            if pairs.len() == MAX_NODES {
                return Err(too_many_nodes(Spot::START));
            }
            let rest = &source[line.start + value_at..];
            let value = match quoted(rest) {
                Some(inner) => {
                    read_to = line.start + value_at + inner.len() + 2;
                    inner
                }
                None => line.text[value_at..]
                    .split('#')
                    .next()
                    .unwrap_or_default()
                    .trim(),
            };
            let node = |text: &str| {
                Node::new(
                    Value::Quoted(text.replace("\r\n", "\n").into()),
                    line.range(),
                )
            };
            pairs.push((node(name), node(value)));
        }
        let table = [by_name(ANY_KEY, Shape::Any, |keys| variable(keys[0]))];
        self.settings_by(&Node::new(Value::Map(pairs), 0..0), &table)
    }
}

/// The name that a line sets, and where in the line its value starts.
fn assignment(line: &str) -> Option<(&str, usize)> {
    let (name, value) = line.split_once(['=', ':'])?;
    let name = name.trim();
    let name = name
        .strip_prefix("export")
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .unwrap_or(name)
        .trim();
    let is_name = !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    is_name.then(|| (name, line.len() - value.trim_start().len()))
}

/// What stands between the quotes that `rest` opens with, perhaps over several lines. The closing
/// quote is the last one on its line, but for a comment.
fn quoted(rest: &str) -> Option<&str> {
    let quote = rest
        .chars()
        .next()
        .filter(|first| ['"', '\'', '`'].contains(first))?;
    let inner = &rest[1..];
    let mut closing = None;
    for (at, _) in inner.match_indices(quote) {
        let after = inner[at + 1..].trim_start_matches([' ', '\t']);
        if after.is_empty() || after.starts_with(['\r', '\n', '#']) {
            closing = Some(at);
        }
        if !inner[..at].ends_with('\\') {
            break;
        }
    }
    closing.map(|at| &inner[..at])
}
