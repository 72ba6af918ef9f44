//! Gemini CLI's permission rules: the names in its settings, and its files of policies.

use super::tools::shared_name;
use crate::clients::claude_code;
use crate::document::{Node, toml};
use crate::facts::field::Shape::List;
use crate::facts::field::{ANY_MAP, custom};
use crate::facts::grants::{Action, Limit, Lists, Pattern, split_call};
use crate::facts::{Key, Topic, Value};
use crate::readers::{Input, Reading, without_secrets};
use crate::text::{Flaw, Spot};

/// `run_shell_command(git)` is every command that starts with the word `git`.
pub(super) fn read_rule(rule: &str, list: Action) -> Vec<Pattern> {
    if let Some(patterns) = claude_code::rules::read_if_of_a_skill(rule, list) {
        return patterns;
    }
    let (name, argument) = split_call(rule);
    let tool = match shared_name(name) {
        _ if name == "*" => name.to_owned(),
        _ if name == "ShellTool" => "bash".to_owned(),
        Some(shared) => shared.to_owned(),
        None if super::tools::NAMES.contains(&name) || name.starts_with("mcp_") => name.to_owned(),
        // It must not pass for a name that all clients share.
        None => format!("other {}", name.replace('*', "")),
    };
    let pattern = match argument {
        Some(prefix) if tool == "bash" && prefix.contains('*') => {
            Pattern::new(&tool, Limit::Exact(prefix.to_owned()))
        }
        Some(prefix) if tool == "bash" => {
            Pattern::new(&tool, Limit::Command(format!("{prefix} *")))
        }
        _ => Pattern::new(&tool, Limit::None),
    };
    // Only an allowance is read with its brackets.
    vec![if argument.is_some() && list != Action::Allow {
        pattern.in_doubt()
    } else {
        pattern
    }]
}

/// The rule with the highest priority wins, so each is compared whole. One that asks can beat a
/// denial as well as an allowance.
pub(super) fn read_policy(input: &Input<'_>) -> Result<Reading, Flaw> {
    let root = toml::parse(input.text)?;
    let mut reading = input.settings_by(&root, &[custom("rule", List(&ANY_MAP))])?;
    let mut lists = Lists::default();
    for rule in root.get("rule").map_or(&[][..], Node::items) {
        let entries = rule
            .entries()
            .into_iter()
            .filter(|(name, ..)| !["denyMessage", "deny_message"].contains(name));
        let mut parts: Vec<String> = entries
            .map(|(name, _, value)| format!("{name} = {}", value.to_json()))
            .collect();
        parts.sort();
        let (text, at) = (
            without_secrets(&parts.join(", ")),
            input.text.spot(rule.range.clone()).unquoted(),
        );
        let decision = rule.get("decision").and_then(Node::text);
        // One rule that is not valid can keep the whole file from loading.
        let priority = rule
            .get("priority")
            .and_then(|priority| priority.to_json().as_u64());
        let is_valid =
            priority.is_some_and(|priority| priority < 1000) && rule.get("toolName").is_some();
        if decision != Some("deny") || !is_valid {
            lists.add(Action::Allow, text.clone(), at);
        }
        if decision != Some("allow") {
            lists.add(Action::Deny, text, at);
        }
    }
    if !lists.is_empty() {
        reading.settings.insert(
            Key::new(Topic::Listed, &["policy"]),
            Value::Lists(lists).at(Spot::START),
        );
    }
    Ok(reading)
}
