//! The names of OpenClaw's tools, and of its groups of them.

use crate::facts::grants::Side;

pub(crate) const NAMES: &[&str] = &[
    "apply_patch",
    "browser",
    "canvas",
    "cron",
    "edit",
    "exec",
    "gateway",
    "group:fs",
    "group:openclaw",
    "group:runtime",
    "group:web",
    "image",
    "nodes",
    "process",
    "read",
    "sessions_list",
    "sessions_send",
    "sessions_spawn",
    "tts",
    "web_fetch",
    "web_search",
    "write",
];

pub(super) fn synonyms(name: &str, side: Side) -> Option<Vec<String>> {
    let shared: &[&str] = match name.trim().to_lowercase().as_str() {
        "bash" => &["exec"],
        "write" if side == Side::Allowed => &["write", "apply_patch"],
        "group:fs" => &["read", "write", "edit", "apply_patch"],
        "group:runtime" => &["exec", "process"],
        "group:web" => &["web_search", "web_fetch"],
        "group:openclaw" => &[
            "group:openclaw",
            "browser",
            "web_search",
            "web_fetch",
            "sessions_list",
            "sessions_spawn",
            "sessions_send",
            "nodes",
            "canvas",
            "cron",
            "gateway",
            "image",
            "tts",
        ],
        _ => return None,
    };
    Some(shared.iter().map(|name| (*name).to_owned()).collect())
}
