//! OpenCode's three ways to write permission rules.

use crate::document::Node;
use crate::facts::grants::{Action, Permission};
use crate::facts::{Facts, Key, Value};
use crate::readers::Fields;
use crate::readers::limits::{MAX_NAME_BYTES, MAX_NAMES, too_long};
use crate::text::{Flaw, Located};

/// The older map of booleans, then `permission`, then the newer `permissions` list.
pub(super) fn add(fields: Fields<'_>, facts: &mut Facts) -> Result<(), Flaw> {
    let mut rules = Vec::new();
    let mut add = |tool: &str, pattern: &str, action: &Node<'_>| {
        let at = fields.spot(action);
        let action = match (action.flag(), action.text()) {
            (Some(true), _) | (_, Some("allow")) => Action::Allow,
            (Some(false), _) | (_, Some("deny")) => Action::Deny,
            (_, Some("ask")) => Action::Ask,
            _ => {
                return Err(Flaw::new(
                    at,
                    "unknown permission, so OpenCode rejects the file",
                    "use allow, ask or deny",
                ));
            }
        };
        let tool = match tool {
            "write" | "patch" | "multiedit" => "edit",
            "shell" => "bash",
            other => other,
        };
        if tool.len() + pattern.len() > MAX_NAME_BYTES {
            return Err(too_long(at, "the rule"));
        }
        rules.push(Located::new(
            Permission {
                tool: tool.to_owned(),
                pattern: pattern.to_owned(),
                action,
            },
            at,
        ));
        if rules.len() > MAX_NAMES {
            return Err(Flaw::limit(
                at,
                format!("more than {MAX_NAMES} permission rules"),
                "use wildcards",
            ));
        }
        Ok(())
    };
    for value in [fields.get("tools"), fields.get("permission")]
        .into_iter()
        .flatten()
    {
        if !value.is_map() {
            add("*", "*", value)?;
        }
        for (tool, _, rule) in value.entries() {
            if !rule.is_map() {
                add(tool, "*", rule)?;
            }
            rule.entries()
                .into_iter()
                .try_for_each(|(pattern, _, action)| add(tool, pattern, action))?;
        }
    }
    for rule in fields.get("permissions").map_or(&[][..], Node::items) {
        let part = |name| rule.get(name).and_then(Node::text).unwrap_or("*");
        add(
            part("action"),
            part("resource"),
            rule.get("effect").unwrap_or(rule),
        )?;
    }
    if !rules.is_empty() {
        facts.insert(Key::PERMISSIONS, Located::nowhere(Value::Rules(rules)));
    }
    Ok(())
}
