//! What coverage 1 could hold. Frozen: never change these lists.

use super::stored::{CLIENTS, MODES};
use crate::facts::{Key, Kind, Topic};
use crate::source::fold;
use crate::trust::format::Place;

/// The ends of the paths of the files whose settings it held.
const SETTINGS_FILES: [&str; 11] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/config.toml",
    ".gemini/.env",
    ".gemini/settings.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".qwen/.env",
    ".qwen/settings.json",
    "opencode.json",
    "opencode.jsonc",
];

/// Settings in those files that came under one of its topics only later.
const LATER_SETTINGS: [&[&str]; 6] = [
    &["advisorModel"],
    &["agents", "browser", "visualModel"],
    &["compactionModel"],
    &["env", "CLAUDE_CODE_SHELL_PREFIX"],
    &["review", "effort"],
    &["visionModel"],
];

pub fn holds(Place { kind, client, path }: Place<'_>, key: Option<&Key>) -> bool {
    use Topic::*;
    if client.is_some_and(|client| !CLIENTS.contains(&client.id)) {
        return false;
    }
    let Some(key) = key else {
        return matches!(kind, Kind::Role | Kind::Agent);
    };
    match (kind, key.topic) {
        (Kind::Role, Model | Effort | TableEffort) | (Kind::Code, Content) => true,
        (
            Kind::Agent,
            Model | Effort | Handoff | OtherName | Tools | Permissions | Hook | Server,
        ) => true,
        (Kind::Agent, Level) => MODES.iter().any(|(_, scale)| *scale == key.name()),
        (Kind::Project, GuardHook) => key.path == ["hooks", "agentguard"],
        (Kind::Project, Routing | Override | HookSwitch) => {
            let path = fold(path);
            let is_later = |later: &&[&str]| key.path.iter().take(later.len()).eq(later.iter());
            SETTINGS_FILES.iter().any(|end| path.ends_with(end))
                && !LATER_SETTINGS.iter().any(is_later)
        }
        _ => false,
    }
}
