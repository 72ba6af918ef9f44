//! The names of OpenClaw's tools, and of its groups of them.

use crate::facts::Capability::{Bypass, Mcp, Network, Shell, Spawn, Write};
use crate::facts::grants::{Side, ToolNames};
use crate::facts::powers::{Powers, gives};

/// Each group, and then its tools.
const GROUPS: [&[&str]; 11] = [
    &["group:fs", "ls", "read", "write", "edit", "apply_patch"],
    &[
        "group:runtime",
        "exec",
        "process",
        "code_execution",
        "secrets",
    ],
    &["group:web", "web_search", "web_fetch", "x_search"],
    &["group:memory", "memory_search", "memory_get"],
    &[
        "group:sessions",
        "sessions",
        "sessions_list",
        "sessions_history",
        "sessions_search",
        "conversations_list",
        "conversations_send",
        "conversations_turn",
        "sessions_send",
        "sessions_spawn",
        "github_identity_status",
        "github_publish",
        "agents_wait",
        "sessions_yield",
        "subagents",
        "session_status",
        "suggest_task",
        "dismiss_task",
    ],
    &[
        "group:ui",
        "browser",
        "screen",
        "theme",
        "dashboard",
        "terminal",
        "portal",
        "canvas",
        "show_widget",
    ],
    &["group:messaging", "message"],
    &[
        "group:automation",
        "heartbeat_respond",
        "automations",
        "gateway",
        "plugins",
        "openclaw",
    ],
    &["group:nodes", "nodes", "computer", "mobile_ui"],
    &[
        "group:agents",
        "agents_list",
        "get_goal",
        "create_goal",
        "update_goal",
        "progress_card",
        "ask_user",
        "skill_workshop",
    ],
    &[
        "group:media",
        "view_image",
        "image_generate",
        "music_generate",
        "video_generate",
        "tts",
        "pdf",
    ],
];

/// `group:openclaw` has every tool but these.
const OUTSIDE_THE_MAIN_GROUP: [&str; 8] = [
    "ls",
    "read",
    "write",
    "edit",
    "apply_patch",
    "exec",
    "process",
    "canvas",
];
const MAIN_GROUP: &str = "group:openclaw";

const ALIASES: [(&str, &str); 3] = [
    ("bash", "exec"),
    ("apply-patch", "apply_patch"),
    ("cron", "automations"),
];

pub(super) const READING: ToolNames = ToolNames {
    synonyms,
    ..ToolNames::PLAIN
};

pub(super) const POWERS: Powers = Powers {
    tools: &[
        "exec",
        "process",
        "code_execution",
        "terminal",
        "write",
        "edit",
        "apply_patch",
        "web_fetch",
        "web_search",
        "x_search",
        "browser",
        "group:plugins",
        "sessions_spawn",
        "subagents",
    ],
    of_tool: |name| match name {
        "exec" | "process" | "code_execution" | "terminal" => Some(Shell),
        "write" | "edit" | "apply_patch" => Some(Write),
        "web_fetch" | "web_search" | "x_search" | "browser" => Some(Network),
        "group:plugins" => Some(Mcp),
        "sessions_spawn" | "subagents" => Some(Spawn),
        _ => None,
    },
    switches: &[gives("sandbox.mode", &["off"], &[Bypass])],
    ..Powers::DEFAULT
};

pub(super) fn names() -> Vec<&'static str> {
    let mut names = GROUPS.concat();
    names.extend(ALIASES.map(|(alias, _)| alias));
    names.extend([MAIN_GROUP, "group:plugins"]);
    names
}

fn synonyms(name: &str, side: Side) -> Option<Vec<String>> {
    let name = name.trim().to_lowercase();
    let tools: Vec<&str> = match name.as_str() {
        "write" if side == Side::Allowed => vec!["write", "apply_patch"],
        // The group's own name stays in the list, since each version of OpenClaw adds tools to it.
        MAIN_GROUP => {
            let all = GROUPS.iter().flat_map(|group| &group[1..]).copied();
            all.filter(|tool| !OUTSIDE_THE_MAIN_GROUP.contains(tool))
                .chain([MAIN_GROUP])
                .collect()
        }
        _ => match GROUPS.iter().find(|group| group[0] == name) {
            Some(group) => group[1..].to_vec(),
            None => vec![ALIASES.iter().find(|(alias, _)| *alias == name)?.1],
        },
    };
    Some(tools.into_iter().map(str::to_owned).collect())
}
