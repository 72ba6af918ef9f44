//! Reads lists of permission rules, and of names that are allowed or denied.

use super::fields::Fields;
use crate::document::Node;
use crate::facts::field::Typing;
use crate::facts::grants::{Action, Lists};
use crate::facts::{Fact, Value};

impl Fields<'_> {
    /// The fact of an allow, ask or deny list. `None` for an empty list. In YAML and on a command
    /// line, one text can hold several entries, as in `Read, Bash(git:*)`.
    pub fn list(&self, value: &Node<'_>, list: Action, holds_rules: bool) -> Option<Fact> {
        let mut lists = Lists::default();
        for item in value.items_or_itself() {
            // An entry that is a map is compared as a whole.
            let json = item.is_map().then(|| item.to_json().to_string());
            let text = json.as_deref().or(item.text()).unwrap_or_default();
            let entries = match (self.typing, holds_rules) {
                (Typing::Strict, _) => vec![text],
                (_, true) => split_rules(text, list),
                (_, false) => text.split([',', '\n']).map(str::trim).collect(),
            };
            for entry in entries.into_iter().filter(|entry| !entry.is_empty()) {
                // The line is not quoted, since the list may share it with a secret.
                lists.add(list, entry.to_owned(), self.spot(item).unquoted());
            }
        }
        (!lists.is_empty()).then(|| Value::Lists(lists).at(self.spot(value).unquoted()))
    }
}

/// Splits a text into rules. Commas and spaces separate, except inside brackets such as `Bash(git
/// push)`. A client may split at a line end too, so an allow list is split there: that reading
/// grants more.
fn split_rules(text: &str, list: Action) -> Vec<&str> {
    let mut is_in_brackets = false;
    let is_separator = |c: char| {
        is_in_brackets = c == '(' || (is_in_brackets && c != ')');
        !is_in_brackets && (c == ',' || c == ' ' || (c.is_whitespace() && list == Action::Allow))
    };
    text.split(is_separator).map(str::trim).collect()
}
