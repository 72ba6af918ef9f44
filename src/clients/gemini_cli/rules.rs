//! Gemini CLI's permission rules: the names in its settings, and its files of policies.

use super::tools::shared_name;
use crate::clients::claude_code;
use crate::document::{Node, toml};
use crate::facts::field::Shape::List;
use crate::facts::field::{ANY_MAP, custom};
use crate::facts::grants::{Action, Limit, Lists, Pattern, split_call};
use crate::facts::{Key, Topic};
use crate::readers::{Input, Reading};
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
        // An unknown name such as `bash` must not pass for the name that all clients share.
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
    // The client honours the brackets only in a rule that allows.
    if argument.is_some() && list != Action::Allow {
        return vec![pattern.in_doubt()];
    }
    vec![pattern]
}

/// The rule with the highest priority wins, so each is compared whole. One that asks can beat a
/// denial as well as an allowance.
pub(super) fn read_policy(input: &Input<'_>) -> Result<Reading, Flaw> {
    let root = toml::parse(input.text)?;
    let mut reading = input.settings_by(&root, &[custom("rule", List(&ANY_MAP))])?;
    let mut lists = Lists::default();
    for rule in root.items_under("rule") {
        let mut parts = Vec::new();
        for (name, _, value) in rule.entries() {
            if name != "denyMessage" && name != "deny_message" {
                parts.push(format!("{name} = {}", value.to_json()));
            }
        }
        parts.sort();
        let text = parts.join(", ");
        let at = input.spot_of(rule).unquoted();
        let decision = rule.text_under("decision");
        // One rule that is not valid can keep the whole file from loading.
        let priority = rule.get("priority").map(Node::to_json);
        let priority = priority.and_then(|priority| priority.as_u64());
        let is_valid =
            priority.is_some_and(|priority| priority < 1000) && rule.get("toolName").is_some();
        if decision != Some("deny") || !is_valid {
            lists.add(Action::Allow, text.clone(), at);
        }
        if decision != Some("allow") {
            lists.add(Action::Deny, text, at);
        }
    }
    reading.add_lists(Key::new(Topic::Listed, &["policy"]), lists, Spot::START);
    Ok(reading)
}
