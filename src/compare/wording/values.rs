//! The words for a key, and for each type of value.

use std::collections::BTreeSet;

use crate::digest::Digest;
use crate::facts::grants::{Action, Entry, Granted, Tools};
use crate::facts::{Item, Key, Kind, Topic, Value};
use crate::text::joined;

pub(crate) fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Role | Kind::Registered => "role",
        Kind::Agent => "definition",
        Kind::Skill => "skill",
        Kind::Command => "command",
        Kind::CiAgent => "CI agent",
        Kind::Project => "settings file",
        Kind::Code => "code file",
        Kind::Unreadable => "unreadable file",
    }
}

/// An entry, after the name of its list where the fact has several lists: "deny Bash(rm *)".
pub(super) fn listed(key: &Key, Entry { list, rule }: &Entry) -> String {
    if key.topic == Topic::Rules || *list != Action::Allow {
        format!("{} {rule}", action(*list))
    } else {
        rule.clone()
    }
}

/// The noun for a change to this fact: "model" in "model: opus → haiku", or "tool" in "tool added:
/// Bash".
pub(crate) fn aspect(key: &Key) -> String {
    let name = key.name();
    match key.topic {
        Topic::Model => "model".to_owned(),
        Topic::Effort | Topic::TableEffort => "effort".to_owned(),
        Topic::FallbackEffort => format!("effort on the fallback {name}"),
        Topic::Handoff => format!("{name} handoff's model"),
        Topic::OtherName => "name".to_owned(),
        Topic::Tools => format!("{name} tool").trim_start().to_owned(),
        Topic::Permissions => "permission".to_owned(),
        Topic::Rules => "rule".to_owned(),
        Topic::Fork => "agent that it runs as".to_owned(),
        Topic::Calls if !name.is_empty() => "script that starts it".to_owned(),
        Topic::Feed => format!("{name} that feeds it"),
        Topic::Gate => "gate".to_owned(),
        Topic::Ignored if !name.is_empty() => format!("patterns after the exception `{name}`"),
        Topic::Ignored => "ignored path".to_owned(),
        Topic::Unknown => "content".to_owned(),
        Topic::Calls => "command that its prompt calls".to_owned(),
        Topic::Off => format!("the switch of the MCP server {name}"),
        Topic::ByHand => "disable-model-invocation".to_owned(),
        Topic::Overruling => format!("rules after the exception `{name}`"),
        Topic::InlineShell => "inline shell".to_owned(),
        Topic::Token if name.is_empty() => "token".to_owned(),
        Topic::Token if name == "*" => "token's permissions".to_owned(),
        Topic::Token => format!("token's `{name}` permission"),
        Topic::Trigger if name.is_empty() => "event".to_owned(),
        Topic::Condition => "condition".to_owned(),
        Topic::HiddenText => "hidden text".to_owned(),
        Topic::Reached if !name.is_empty() => key.path.join("."),
        Topic::Script | Topic::Loaded | Topic::Reached => "code".to_owned(),
        Topic::Executable => "executable bit".to_owned(),
        Topic::LineEnds => "CRLF line ends".to_owned(),
        Topic::Hook => "hook".to_owned(),
        Topic::Server => "MCP server".to_owned(),
        Topic::Content => "pinned content".to_owned(),
        Topic::Opaque | Topic::Credential | Topic::Doubt => {
            // Quotes tell a key `"a.b"` from `b` inside `a`.
            let mut parts = key.path.clone();
            for part in parts.iter_mut().filter(|part| part.contains('.')) {
                *part = format!("{part:?}");
            }
            parts.join(".")
        }
        Topic::Level
        | Topic::Mode
        | Topic::Listed
        | Topic::Only
        | Topic::Helper
        | Topic::Trigger
        | Topic::Reference
        | Topic::Routing
        | Topic::Override
        | Topic::Plugin
        | Topic::GuardHook
        | Topic::HookSwitch => key.path.join("."),
    }
}

/// The name of the whole fact: "tools", where `aspect` gives "tool" for one entry.
pub(super) fn title(key: &Key) -> String {
    match key.topic {
        Topic::Tools | Topic::Permissions | Topic::Rules => aspect(key) + "s",
        Topic::Trigger | Topic::Token if key.path.is_empty() => aspect(key) + "s",
        Topic::Hook | Topic::Server => format!("{} {}", aspect(key), key.name()),
        Topic::TableEffort => "effort in the role table".to_owned(),
        Topic::Content => "content".to_owned(),
        _ => aspect(key),
    }
}

pub(super) fn fallback(key: &Key) -> String {
    if key.topic == Topic::Handoff {
        format!("{} handoff's fallback", key.name())
    } else {
        "fallback".to_owned()
    }
}

pub(super) fn brief(value: &Value) -> String {
    match value {
        Value::Model(models) => models.label().to_owned(),
        _ => in_full(value),
    }
}

pub(super) fn in_full(value: &Value) -> String {
    match value {
        Value::Model(models) => {
            let mut text = models.label().to_owned();
            if let Some(resolved) = &models.resolved
                && *resolved != *models.primary
            {
                text += &format!(" ({resolved} or later)");
            }
            if !models.fallbacks.is_empty() {
                let fallbacks = models.fallbacks.iter().map(|model| &model.value);
                text += &format!(", falling back to {}", joined(fallbacks));
            }
            text
        }
        Value::Effort(effort) => effort.to_string(),
        Value::Word(word) => word.clone(),
        Value::Tools(tools) => tool_lists(tools),
        Value::Rules(rules) => joined(rules.iter().map(|rule| {
            let calls = calls(&rule.tool, &rule.pattern);
            format!("{} {calls}", action(rule.action))
        })),
        Value::Lists(lists) => {
            let words = [
                (Action::Allow, ""),
                (Action::Ask, "asks before "),
                (Action::Deny, "denies "),
            ];
            let stated = words
                .into_iter()
                .filter(|(list, _)| lists.rules_in(*list).next().is_some());
            let parts: Vec<String> = stated
                .map(|(list, verb)| format!("{verb}{}", joined(lists.rules_in(list))))
                .collect();
            parts.join("; ")
        }
        Value::Set(items) => labels(items.iter()),
        // The digest of a switch hides nothing, so the switch itself is shown.
        Value::Digest(digest) if *digest == Digest::of_json(&true.into()) => "true".to_owned(),
        Value::Digest(digest) if *digest == Digest::of_json(&false.into()) => "false".to_owned(),
        Value::Digest(digest) => format!("sha256:{}", digest.short()),
        Value::Empty => "present".to_owned(),
    }
}

/// The labels of the members of a set, each once. Format 1 stores no labels, so a digest stands in.
pub(super) fn labels<'a>(items: impl Iterator<Item = (&'a Digest, &'a Item)>) -> String {
    let label = |(digest, item): (&Digest, &Item)| match item.label.as_str() {
        "" => format!("sha256:{}", digest.short()),
        label => label.to_owned(),
    };
    // The label of a server's grant starts with that of the server, which is said once.
    let (mut text, mut first) = (String::new(), String::new());
    for label in BTreeSet::from_iter(items.map(label)) {
        match label.strip_prefix(&first).filter(|rest| {
            !first.is_empty() && (rest.starts_with(", with ") || rest.starts_with(", and "))
        }) {
            Some(rest) => text += rest,
            None => {
                text += &format!("{}{label}", if text.is_empty() { "" } else { "; " });
                first = label;
            }
        }
    }
    text
}

fn tool_lists(Tools { allow, deny }: &Tools) -> String {
    let allowed = match allow {
        None => "every tool".to_owned(),
        Some(list) if list.is_empty() => "none".to_owned(),
        Some(list) => joined(list.iter()),
    };
    if deny.is_empty() {
        allowed
    } else {
        format!("{allowed}; but not {}", joined(deny.iter()))
    }
}

pub(super) fn granted(granted: &Granted) -> String {
    match granted {
        Granted::Tool(written) => written.clone(),
        Granted::EveryTool => "every tool (it has no list)".to_owned(),
        Granted::Undenied(written) => format!("{written} (no longer denied)"),
        Granted::Calls {
            tool,
            pattern,
            from,
            to,
        } => {
            let calls = match tool.as_str() {
                "*" => calls("every other tool", pattern),
                tool => calls(tool, pattern),
            };
            format!("{calls} ({} became {})", action(*from), action(*to))
        }
        Granted::Unknown => {
            "whatever its rules now allow (they are too many to compare)".to_owned()
        }
    }
}

pub(super) fn lost(lost: &Granted) -> String {
    match lost {
        Granted::EveryTool => "every tool".to_owned(),
        Granted::Undenied(written) => written.clone(),
        _ => granted(lost),
    }
}

fn calls(tool: &str, pattern: &str) -> String {
    if pattern == "*" {
        tool.to_owned()
    } else {
        format!("{tool}({pattern})")
    }
}

fn action(action: Action) -> &'static str {
    match action {
        Action::Deny => "deny",
        Action::Ask => "ask",
        Action::Allow => "allow",
    }
}
