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
        let flaw = Flaw::new(
            self.text.spot(node.range.clone()),
            format!("the header has {what}"),
            help,
        );
        Some(Flaw {
            may_load: true,
            ..flaw
        })
    }
}

fn find_unplain<'n>(text: &Text<'_>, node: &'n Node<'n>) -> Option<(&'n Node<'n>, &'static str)> {
    if node.decorated || matches!(node.value, Value::Alias) {
        return Some((node, "an anchor, alias or tag"));
    }
    let mut read_to = node.range.start;
    for (key, value) in node.pairs() {
        let gap = text
            .as_str()
            .get(read_to..key.range.start)
            .unwrap_or_default();
        let is_explicit = gap.lines().any(|line| {
            line.split('#')
                .next()
                .is_some_and(|code| code.contains('?'))
        });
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
    let flaw = || {
        Flaw::new(
            Spot::START,
            "the header is not YAML",
            "write it as YAML, between two `---` lines",
        )
    };
    (names_language || first == "+++").then(|| Flaw {
        may_load: true,
        ..flaw()
    })
}
