//! Claude Code: `.claude/agents`, plugins, and `.claude/settings.json`.

use std::path::{Path, PathBuf};

use super::claim::{Claim, Depth, Input, Purpose, Reading};
use super::fields::{Fields, digest_of, read_markdown};
use super::header::Style;
use super::settings::{HOOK_KEY, HOOKS_DROPPED_KEY, is_rerouting_variable, storable};
use super::{Harness, Mode, Privileges, Reader, Setting, plugin};
use crate::digest::Digest;
use crate::document::json::{self, Dialect};
use crate::document::{Node, Value};
use crate::files::expand_home;
use crate::text::{Flaw, Located};

const HARNESS: Harness = Harness::ClaudeCode;
pub(crate) const HOOK_COMMAND: &str = "agentguard hook claude-code";
/// `memory` adds these to any tool list.
pub(crate) const MEMORY_TOOLS: [&str; 3] = ["Read", "Write", "Edit"];
const REROUTING_KEYS: [&str; 10] = [
    "model",
    "agent",
    "fallbackModel",
    "modelOverrides",
    "availableModels",
    "modelSettings",
    "effortLevel",
    "maxEffortLevel",
    "alwaysThinkingEnabled",
    "enabledPlugins",
];

pub(super) const READER: Reader = Reader {
    harness: HARNESS,
    id: "claude-code",
    folders: &[".claude/agents", ".claude-plugin/plugin.json"],
    header: Some(Style::EndsAtAnyDashes),
    claim,
    read,
};

fn claim(path: &str) -> Option<Claim> {
    let files = [
        (Purpose::Settings, ".claude/settings.json"),
        (Purpose::Settings, ".claude/settings.local.json"),
        (Purpose::Manifest, ".claude-plugin/plugin.json"),
        (Purpose::Manifest, ".claude-plugin/marketplace.json"),
    ];
    Claim::under(HARNESS, path, ".claude/agents", "md", Depth::Any)
        .or_else(|| files.into_iter().find_map(|(purpose, tail)| Claim::file(HARNESS, purpose, path, tail)))
}

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    match input.claim.purpose {
        Purpose::Manifest => plugin::read_manifest(input),
        Purpose::Definition => read_markdown(input, |fields| {
            // A plugin's agent is named after its file if it does not say.
            if !input.claim.scope.starts_with("plugin:") {
                fields.require(&["name", "description"])?;
            }
            let runs_on = fields.assignment(fields.string("model"), fields.string("effort"));
            let modes = fields.modes(&[("permissionMode", Mode::Permission), ("isolation", Mode::Isolation)]);
            let mut privileges = Privileges { modes, ..privileges(fields) };
            if let Some((key, _)) = fields.entry("tools").filter(|(_, value)| value.is_null()) {
                privileges.tools.allow = Some(Located::new(Default::default(), fields.spot(key)));
            }
            if let Some((memory, allowed)) = fields.string("memory").zip(privileges.tools.allow.as_mut()) {
                for tool in MEMORY_TOOLS {
                    allowed.at = if allowed.value.insert(tool.to_owned()) { memory.at } else { allowed.at };
                }
            }
            input.definition(fields.string("name"), runs_on, privileges).map(Some)
        }),
        _ => read_settings(input),
    }
}

/// The keys that Qwen Code took over unchanged.
pub(super) fn privileges(fields: Fields<'_>) -> Privileges {
    Privileges {
        tools: fields.tools("tools", Some("disallowedTools")),
        hooks: fields.digests("hooks"),
        mcp_servers: fields.digests("mcpServers"),
        ..Privileges::default()
    }
}

fn read_settings(input: &Input<'_>) -> Result<Reading, Flaw> {
    let root = json::parse(input.text, Dialect::Strict)?;
    let mut settings = input.settings(&root, |keys| match keys {
        ["env", name] => is_rerouting_variable(name) || *name == "PATH",
        [first, ..] => REROUTING_KEYS.contains(first),
        [] => false,
    })?;
    let switch = root.get("disableAllHooks").filter(|value| value.flag() != Some(false));
    settings.extend(switch.map(|value| input.setting("disableAllHooks", value, storable(value))));
    settings.extend(own_hook(input, &root));
    if settings.iter().any(|setting| setting.key == HOOK_KEY) {
        settings.extend(
            mistyped(&root)
                .map(|(name, value)| input.setting(HOOKS_DROPPED_KEY, value, format!("`{name}` has the wrong type"))),
        );
    }
    Ok(Reading::of_settings(settings))
}

/// Each `PreToolUse` entry that runs agentguard, with the group that it is in.
pub(crate) fn own_hook_entries<'a>(settings: &'a Node<'a>) -> impl Iterator<Item = (&'a Node<'a>, &'a Node<'a>)> {
    let groups = settings.get("hooks").and_then(|hooks| hooks.get("PreToolUse")).map_or(&[][..], Node::items);
    let entries = groups
        .iter()
        .flat_map(|group| group.get("hooks").map_or(&[][..], Node::items).iter().map(move |entry| (group, entry)));
    entries.filter(|(_, entry)| {
        entry.get("command").and_then(Node::text).is_some_and(|command| command.contains(HOOK_COMMAND))
    })
}

fn own_hook(input: &Input<'_>, root: &Node<'_>) -> Option<Setting> {
    let (_, first) = own_hook_entries(root).next()?;
    let parts = own_hook_entries(root).map(|(group, entry)| {
        let matcher = group.get("matcher").and_then(Node::text).filter(|matcher| !matcher.is_empty()).unwrap_or("*");
        format!("{matcher}\n{}\n", digest_of(entry))
    });
    Some(input.setting(HOOK_KEY, first, format!("sha256:{}", Digest::of_bytes(parts.collect::<String>().as_bytes()))))
}

/// A value of the wrong type makes Claude Code drop the whole file, hooks and all.
pub(crate) fn mistyped<'a>(root: &'a Node<'a>) -> Option<(&'a str, &'a Node<'a>)> {
    let is_string = |value: &Node<'_>| matches!(value.value, Value::Quoted(_));
    let is_strings = |value: &Node<'_>| value.is_list() && value.items().iter().all(is_string);
    let wrong = root.entries().into_iter().find(|(name, _, value)| match *name {
        "model" | "agent" | "apiKeyHelper" | "outputStyle" | "language" | "forceLoginMethod" => !is_string(value),
        "fallbackModel" => !is_string(value) && !is_strings(value),
        "availableModels" | "enabledMcpjsonServers" | "disabledMcpjsonServers" | "companyAnnouncements" => {
            !is_strings(value)
        }
        "env" | "permissions" | "hooks" | "modelOverrides" | "enabledPlugins" | "statusLine" | "sandbox"
        | "attribution" => !value.is_map(),
        "alwaysThinkingEnabled"
        | "disableAllHooks"
        | "includeCoAuthoredBy"
        | "enableAllProjectMcpServers"
        | "respectGitignore" => value.flag().is_none(),
        "cleanupPeriodDays" => !value.to_json().is_u64(),
        _ => false,
    });
    wrong.map(|(name, _, value)| (name, value))
}

pub(crate) fn user_folder() -> PathBuf {
    crate::environment::path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| expand_home("~/.claude"))
}

/// Weakest in precedence first.
pub(crate) fn settings_files(project: &Path) -> [PathBuf; 3] {
    [
        user_folder().join("settings.json"),
        project.join(".claude/settings.json"),
        project.join(".claude/settings.local.json"),
    ]
}
