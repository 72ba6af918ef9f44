//! A header must be plain YAML, since clients and reviewers read its finer points in different
//! ways.

use super::header::Header;
use crate::document::{Node, Value};
use crate::text::{Flaw, Spot, Text};

impl Header {
    /// The first tag, anchor, alias, merge key or complex key.
    pub(super) fn first_unplain(&self) -> Option<Flaw> {
        let (node, what) = find_unplain(&self.text, &self.root)?;
        let help =
            "write the keys and values out; put a value that starts with `!`, `&` or `*` in quotes";
        let at = self.text.spot(node.range.clone());
        Some(refusal(at, &format!("the header has {what}"), help))
    }
}

/// A flaw over which the guard refuses a file that the client may well load.
fn refusal(at: Spot, message: &str, help: &str) -> Flaw {
    Flaw {
        may_load: true,
        ..Flaw::new(at, message, help)
    }
}

fn find_unplain<'n>(text: &Text<'_>, node: &'n Node<'n>) -> Option<(&'n Node<'n>, &'static str)> {
    if node.decorated || matches!(node.value, Value::Alias) {
        return Some((node, "an anchor, alias or tag"));
    }
    let mut read_to = node.range.start;
    for (key, value) in node.pairs() {
        // A `?` before a key, outside a comment, marks the key as a complex one.
        let gap = text.as_str().get(read_to..key.range.start).unwrap_or("");
        let mut code = gap.lines().filter_map(|line| line.split('#').next());
        let is_explicit = code.any(|code| code.contains('?'));
        read_to = key.range.end.max(value.range.end);
        if key.is_indirect() {
            return Some((key, "a merge key, or an anchor, alias or tag on a key"));
        }
        if key.text().is_none() || is_explicit {
            return Some((key, "a complex key"));
        }
        if let Some(found) = find_unplain(text, value) {
            return Some(found);
        }
    }
    node.items()
        .iter()
        .find_map(|item| find_unplain(text, item))
}

/// A header in another language, such as `---js`, which some clients run.
pub(super) fn other_language(file: &Text<'_>) -> Option<Flaw> {
    let first = file.line(1)?.text.trim_end();
    let names_language = first.strip_prefix("---").is_some_and(|rest| {
        let word = rest.trim_start();
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    if !names_language && first != "+++" {
        return None;
    }
    let help = "write it as YAML, between two `---` lines";
    Some(refusal(Spot::START, "the header is not YAML", help))
}
