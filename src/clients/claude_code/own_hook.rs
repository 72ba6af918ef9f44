//! agentguard's own entries among Claude Code's hooks.

use serde_json::json;

use crate::digest::Digest;
use crate::document::Node;
use crate::facts::Coverage;
use crate::readers::digest_of;

pub(super) const EVENT: &str = "PreToolUse";
pub(super) const COMMAND: &str = "agentguard hook claude-code";

/// What `install` writes, as matcher and command. A missing binary blocks spawns, but not the tools
/// that the main agent needs to install it.
pub(super) fn groups() -> [(&'static str, String); 2] {
    [
        ("Agent|Task", format!("{COMMAND} || exit 2")),
        (
            "*",
            format!("command -v agentguard >/dev/null || exit 0; {COMMAND} || exit 2"),
        ),
    ]
}

/// Whether a group runs nothing, or is to the letter one that `install` writes. Any other command
/// that merely mentions agentguard is someone's own hook.
pub(super) fn needs_no_signature(group: &Node<'_>) -> bool {
    let group = group.to_json();
    let is_installed = groups().into_iter().any(|(matcher, command)| {
        group
            == json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command, "onFailure": "block" }] })
    });
    is_installed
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
pub(super) fn digest(settings: &Node<'_>, coverage: Coverage) -> Digest {
    let parts = entries(settings).map(|(group, entry)| {
        let matcher = group
            .get("matcher")
            .and_then(Node::text)
            .filter(|matcher| !matcher.is_empty())
            .unwrap_or("*");
        format!("{matcher}\n{}\n", digest_of(entry, coverage))
    });
    Digest::of_bytes(parts.collect::<String>().as_bytes())
}
