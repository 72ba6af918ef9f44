//! agentguard's own entries among Claude Code's hooks. Those before a tool call are one fact.

use serde_json::json;

use crate::digest::Digest;
use crate::document::Node;
use crate::document::json::Dialect;
use crate::readers::digest_of;
use crate::readers::wiring::{Form, Wiring, is_entry};

pub(super) const EVENT: &str = "PreToolUse";
const COMMAND: &str = "agentguard hook claude-code";

/// A missing binary blocks spawns, but not the tools that the main agent needs to install it.
const ENTRIES: &[(&str, &str)] = &[
    (
        EVENT,
        r#"{"matcher": "Agent|Task", "hooks": [{"type": "command", "command": "agentguard hook claude-code || exit 2", "onFailure": "block"}]}"#,
    ),
    (
        EVENT,
        r#"{"matcher": "*", "hooks": [{"type": "command", "command": "command -v agentguard >/dev/null || exit 0; agentguard hook claude-code || exit 2", "onFailure": "block"}]}"#,
    ),
    (
        "UserPromptExpansion",
        r#"{"hooks": [{"type": "command", "command": "command -v agentguard >/dev/null || exit 0; agentguard hook claude-code"}]}"#,
    ),
];

pub(super) static WIRING: Wiring = Wiring {
    name: "claude-code",
    path: super::settings::SHARED_PATH,
    why_skipped: |_| None,
    form: Form::Entries {
        dialect: Dialect::Strict,
        empty: "",
        entries: ENTRIES,
    },
};

/// Whether a group runs nothing, or is to the letter one that `install` writes. Any other command
/// that merely mentions agentguard is someone's own hook.
pub(super) fn needs_no_signature(group: &Node<'_>) -> bool {
    let group = group.to_json();
    ENTRIES
        .iter()
        .any(|(event, entry)| *event == EVENT && is_entry(&group, entry))
        || (group["matcher"].is_string()
            && group == json!({ "matcher": group["matcher"], "hooks": [] }))
}

/// Each entry that runs agentguard, with the group that it is in.
pub(super) fn entries<'a>(
    settings: &'a Node<'a>,
) -> impl Iterator<Item = (&'a Node<'a>, &'a Node<'a>)> {
    let groups = settings
        .get("hooks")
        .and_then(|hooks| hooks.get(EVENT))
        .map_or(&[][..], Node::items);
    let entries = groups.iter().flat_map(|group| {
        group
            .get("hooks")
            .map_or(&[][..], Node::items)
            .iter()
            .map(move |entry| (group, entry))
    });
    entries.filter(|(_, entry)| {
        entry
            .get("command")
            .and_then(Node::text)
            .is_some_and(|command| command.contains(COMMAND))
    })
}

/// Of all those entries and their matchers.
pub(super) fn digest(settings: &Node<'_>) -> Digest {
    let parts = entries(settings).map(|(group, entry)| {
        let matcher = group
            .get("matcher")
            .and_then(Node::text)
            .filter(|matcher| !matcher.is_empty())
            .unwrap_or("*");
        format!("{matcher}\n{}\n", digest_of(entry))
    });
    Digest::of_bytes(parts.collect::<String>().as_bytes())
}
