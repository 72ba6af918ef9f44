//! Checks a definition's keys and values against its client's fields.

use super::document::{self, Document};
use super::linted::Linted;
use crate::clients::READERS;
use crate::document::Node;
use crate::facts::Scope;
use crate::facts::field::{Field, Shape, TEXT_OR_TEXTS, Typing};
use crate::readers::Reader;
use crate::rules::{Rule, Severity};
use crate::text::{Spot, joined, nearest};
use crate::trust::Profile;

/// Keys that people write for another, which no spelling distance would find.
const MISNOMERS: [(&str, &str); 9] = [
    ("allowedtools", "tools"),
    ("toolsallowed", "tools"),
    ("deniedtools", "disallowedTools"),
    ("blockedtools", "disallowedTools"),
    ("modeloverride", "model"),
    ("modelname", "model"),
    ("reasoningeffort", "effort"),
    ("mcp", "mcpServers"),
    ("colour", "color"),
];
/// Losing one of these silently changes what the agent runs on or may do.
const CONSEQUENTIAL: [&str; 8] = [
    "model",
    "effort",
    "tools",
    "disallowedTools",
    "permissionMode",
    "sandbox",
    "sandbox_mode",
    "permission",
];

pub(super) fn check(document: &Document<'_>, profile: Profile, linted: &mut Linted) {
    let fields = document.reader().client.agent_fields;
    let claim = &document.found.claim;
    let is_toml = claim.reader.header.is_none();
    // A manifest can give a definition what it lacks.
    let is_waived =
        matches!(claim.scope, Scope::Plugin(_)) || (is_toml && !claim.default_name.is_empty());
    let missing: Vec<&str> = missing_in(document.root, fields).collect();
    if !is_waived && !missing.is_empty() {
        let names = joined(missing.iter().map(|name| format!("`{name}`")));
        let message = format!("the definition lacks {names}");
        let help = format!("add {names}");
        linted.report(Rule::FieldMissing, Spot::START, &message, &help);
        for name in missing {
            let value = match name {
                "name" => document::stem(document.found),
                _ => "…",
            };
            linted.additions.push(if is_toml {
                format!("{name} = \"{value}\"")
            } else {
                format!("{name}: {value}")
            });
        }
    }
    let mut checker = Checker { document, linted };
    for (name, key, value) in document.root.entries() {
        match (name, fields.iter().find(|field| field.name == name)) {
            ("color", _) if profile == Profile::House && claim.reader.lint.has_colours => {}
            ("category", None) if profile == Profile::House => {
                checker.value(name, value, Shape::Text)
            }
            ("allowed-tools", None) if profile == Profile::House => {
                checker.value(name, value, TEXT_OR_TEXTS);
                checker.unknown_key(name, key);
            }
            (_, Some(field)) => checker.value(name, value, field.shape),
            (_, None) => checker.unknown_key(name, key),
        }
    }
}

fn missing_in<'a>(
    map: &'a Node<'_>,
    fields: &'static [Field],
) -> impl Iterator<Item = &'static str> + 'a {
    let is_absent = |name| {
        map.get(name).is_none_or(|value| {
            value.is_null() || value.text().is_some_and(|text| text.trim().is_empty())
        })
    };
    fields
        .iter()
        .filter(move |field| field.is_required && is_absent(field.name))
        .map(|field| field.name)
}

/// The same for `allowedTools`, `allowed-tools` and `allowed_tools`.
pub(super) fn plain(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

struct Checker<'a> {
    document: &'a Document<'a>,
    linted: &'a mut Linted,
}

impl Checker<'_> {
    /// Checks a value against its shape. `name` is its path of keys, such as `sandbox.mode`.
    fn value(&mut self, name: &str, node: &Node<'_>, shape: Shape) {
        match shape.taken_by(node, Typing::Loose) {
            _ if node.is_null() || node.is_indirect() => {}
            Some(Shape::List(item)) => {
                for entry in node.items() {
                    self.value(name, entry, *item);
                }
            }
            Some(Shape::Map(inner)) => {
                for (key, _, entry) in node.entries() {
                    self.value(&format!("{name}.{key}"), entry, *inner);
                }
            }
            Some(Shape::Record(fields)) => self.record(name, node, fields),
            Some(_) => {}
            None => {
                let help = match node.text().and_then(|text| nearest(text, shape.words())) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => format!("make it {}", shape.describe()),
                };
                let message = format!("`{name}` must be {}", shape.describe());
                // A colour that the client drops changes nothing that the agent does.
                self.invalid(node, &message, &help, name == "color");
            }
        }
    }

    fn record(&mut self, name: &str, node: &Node<'_>, fields: &'static [Field]) {
        for lacked in missing_in(node, fields) {
            let message = format!("`{name}` lacks `{lacked}`");
            let (at, help) = (self.document.spot(node), format!("add `{lacked}`"));
            self.linted.report(Rule::FieldMissing, at, &message, &help);
        }
        for (key, place, entry) in node.entries() {
            if let Some(field) = fields.iter().find(|field| field.name == key) {
                self.value(&format!("{name}.{key}"), entry, field.shape);
            } else {
                let message = format!("`{name}` has no key `{key}`");
                let keys = joined(fields.iter().map(|field| field.name));
                let is_mild = !self.document.reader().lint.refuses_inner_keys;
                self.invalid(
                    place,
                    &message,
                    &format!("the keys here are {keys}"),
                    is_mild,
                );
            }
        }
    }

    fn invalid(&mut self, node: &Node<'_>, message: &str, help: &str, is_mild: bool) {
        let at = self.document.spot(node);
        let finding = self.linted.report(Rule::FieldInvalid, at, message, help);
        if is_mild {
            finding.severity = Severity::Warning;
        }
    }

    /// Reports a key that the client does not read, with the key that was probably meant.
    fn unknown_key(&mut self, name: &str, key: &Node<'_>) {
        let Reader { client, lint, .. } = self.document.reader();
        let names = || client.agent_fields.iter().map(|field| field.name);
        let misnamed = MISNOMERS
            .iter()
            .find(|(wrong, right)| *wrong == plain(name) && names().any(|known| known == *right))
            .map(|(_, right)| *right);
        let mut clients = READERS.iter().map(|reader| &reader.client);
        let owner = clients.find(|other| other.agent_fields.iter().any(|field| field.name == name));
        let respelt = names()
            .find(|known| plain(known) == plain(name))
            .or(misnamed);
        let meant = respelt.or_else(|| nearest(name, names()).filter(|_| owner.is_none()));
        let (message, help) = match (meant, owner) {
            (Some(meant), _) => (
                format!("`{name}` does nothing"),
                format!("did you mean `{meant}`?"),
            ),
            _ if lint.takes_any_key => return,
            (None, Some(owner)) => (
                format!("{client} ignores `{name}`, which is a field of {owner}"),
                "remove it".to_owned(),
            ),
            (None, None) => (
                format!("{client} ignores `{name}`"),
                "remove it, unless another tool reads it".to_owned(),
            ),
        };
        // `allowed-tools` is right in a skill, and common in agents that are fine without a limit.
        let is_lost =
            |meant| CONSEQUENTIAL.contains(&meant) && self.document.root.get(meant).is_none();
        let loses_something = meant.is_some_and(is_lost) && name != "allowed-tools";
        let at = self.document.spot(key);
        let finding = self.linted.report(Rule::FieldIgnored, at, &message, &help);
        if loses_something {
            finding.severity = Severity::Error;
        }
    }
}
