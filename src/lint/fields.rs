//! Checks a definition's keys and values against its client's fields.

use super::document::{self, Document};
use super::linted::Linted;
use crate::clients::READERS;
use crate::document::Node;
use crate::facts::Scope;
use crate::facts::field::{Field, Shape, TEXT_OR_TEXTS, Typing};
use crate::readers::Reader;
use crate::report::Finding;
use crate::rules::{Rule, Severity};
use crate::text::{joined, nearest};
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
    let missing: Vec<&str> = missing_in(document.root, fields)
        .filter(|_| !is_waived)
        .collect();
    if !missing.is_empty() {
        let names = joined(missing.iter().map(|name| format!("`{name}`")));
        let finding = document.finding(
            Rule::FieldMissing,
            None,
            format!("the definition lacks {names}"),
            format!("add {names}"),
        );
        linted.findings.push(finding);
        let value = |name: &str| {
            if name == "name" {
                document::stem(document.found).to_owned()
            } else {
                "…".to_owned()
            }
        };
        let line = |name: &&str| {
            if is_toml {
                format!("{name} = \"{}\"", value(name))
            } else {
                format!("{name}: {}", value(name))
            }
        };
        linted.additions.extend(missing.iter().map(line));
    }
    let mut checker = Checker {
        document,
        findings: &mut linted.findings,
    };
    for (name, key, value) in document.root.entries() {
        match (name, fields.iter().find(|field| field.name == name)) {
            ("color", _) if profile == Profile::House && claim.reader.lint.has_colours => {}
            ("category", None) if profile == Profile::House => {
                checker.value(name, value, Shape::Text)
            }
            ("allowed-tools", None) if profile == Profile::House => {
                checker.value(name, value, TEXT_OR_TEXTS);
                checker.ignored(name, key, document.root, fields);
            }
            (_, Some(field)) => checker.value(name, value, field.shape),
            (_, None) => checker.ignored(name, key, document.root, fields),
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
    findings: &'a mut Vec<Finding>,
}

impl Checker<'_> {
    fn value(&mut self, name: &str, node: &Node<'_>, shape: Shape) {
        match shape.taken_by(node, Typing::Loose) {
            _ if node.is_null() || node.is_indirect() => {}
            Some(Shape::List(item)) => node
                .items()
                .iter()
                .for_each(|entry| self.value(name, entry, *item)),
            Some(Shape::Map(inner)) => node
                .entries()
                .into_iter()
                .for_each(|(key, _, entry)| self.value(&format!("{name}.{key}"), entry, *inner)),
            Some(Shape::Record(fields)) => {
                for lacked in missing_in(node, fields) {
                    self.findings.push(self.document.finding(
                        Rule::FieldMissing,
                        Some(node),
                        format!("`{name}` lacks `{lacked}`"),
                        format!("add `{lacked}`"),
                    ));
                }
                for (key, place, entry) in node.entries() {
                    match fields.iter().find(|field| field.name == key) {
                        Some(field) => self.value(&format!("{name}.{key}"), entry, field.shape),
                        None => {
                            let help = format!(
                                "the keys here are {}",
                                joined(fields.iter().map(|field| field.name))
                            );
                            let finding = self.document.finding(
                                Rule::FieldInvalid,
                                Some(place),
                                format!("`{name}` has no key `{key}`"),
                                help,
                            );
                            self.findings.push(
                                finding.warning_if(!self.document.reader().lint.refuses_inner_keys),
                            );
                        }
                    }
                }
            }
            Some(_) => {}
            None => {
                let near = node.text().and_then(|text| nearest(text, shape.words()));
                let help = near.map_or_else(
                    || format!("make it {}", shape.describe()),
                    |near| format!("did you mean `{near}`?"),
                );
                let finding = self.document.finding(
                    Rule::FieldInvalid,
                    Some(node),
                    format!("`{name}` must be {}", shape.describe()),
                    help,
                );
                // A colour that the client drops changes nothing that the agent does.
                self.findings.push(finding.warning_if(name == "color"));
            }
        }
    }

    fn ignored(&mut self, name: &str, key: &Node<'_>, map: &Node<'_>, fields: &'static [Field]) {
        let Reader { client, lint, .. } = self.document.reader();
        let names = || fields.iter().map(|field| field.name);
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
        let loses_something = meant
            .is_some_and(|meant| CONSEQUENTIAL.contains(&meant) && map.get(meant).is_none())
            && name != "allowed-tools";
        let finding = self
            .document
            .finding(Rule::FieldIgnored, Some(key), message, help);
        self.findings.push(if loses_something {
            Finding {
                severity: Severity::Error,
                ..finding
            }
        } else {
            finding
        });
    }
}
