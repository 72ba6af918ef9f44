//! The names of Qwen Code's tools. It takes a tool's own name or its display name, to the letter.

use crate::clients::claude_code;
use crate::facts::grants::{
    Action, Pattern, Side, ToolNames, bare_name, split_call, without_server_wildcard,
};

pub(super) const NAMES: &[&str] = &[
    "agent",
    "ask_user_question",
    "cron_create",
    "cron_delete",
    "cron_list",
    "edit",
    "enter_plan_mode",
    "enter_worktree",
    "exec",
    "exit_plan_mode",
    "exit_worktree",
    "glob",
    "grep_search",
    "image_gen",
    "list_agents",
    "list_directory",
    "lsp",
    "monitor",
    "notebook_edit",
    "read_file",
    "read_mcp_resource",
    "run_shell_command",
    "save_memory",
    "send_message",
    "skill",
    "task_create",
    "task_list",
    "task_stop",
    "task_update",
    "todo_write",
    "tool_search",
    "web_fetch",
    "web_search",
    "workflow",
    "write_file",
    "zoom_image",
];

/// A display name is the tool's own in Pascal case, but for these. Some are older ones that still work.
const DISPLAY_NAMES: [(&str, &str); 8] = [
    ("Grep", "grep_search"),
    ("SearchFiles", "grep_search"),
    ("FindFiles", "glob"),
    ("ListFiles", "list_directory"),
    ("ReadFolder", "list_directory"),
    ("Shell", "run_shell_command"),
    ("Task", "agent"),
    ("TodoList", "todo_write"),
];

/// The names that all clients share, where that is not the tool's own without its underscores.
const SHARED: [(&str, &str); 5] = [
    ("grep_search", "grep"),
    ("list_directory", "ls"),
    ("read_file", "read"),
    ("run_shell_command", "bash"),
    ("write_file", "write"),
];

pub(super) const READING: ToolNames = ToolNames {
    synonyms,
    mend,
    ..ToolNames::PLAIN
};

fn pascal_case(name: &str) -> String {
    name.split('_')
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect()
}

/// The tool that the client takes this for.
pub(super) fn resolve(written: &str) -> Option<&'static str> {
    // These three are shown under quite another name.
    let has_plain_display_name =
        |own: &str| !["grep_search", "list_directory", "run_shell_command"].contains(&own);
    let is_it = |own: &&str| {
        *own == written || (has_plain_display_name(own) && pascal_case(own) == written)
    };
    let displayed = DISPLAY_NAMES.iter().find(|(shown, _)| *shown == written);
    displayed
        .map(|(_, own)| *own)
        .or_else(|| NAMES.iter().copied().find(is_it))
}

/// The tool that someone means by it, in another letter case or by another client's name.
fn meant(written: &str) -> Option<&'static str> {
    let plain = written.to_lowercase().replace('_', "");
    let displayed = DISPLAY_NAMES
        .iter()
        .find(|(shown, _)| shown.eq_ignore_ascii_case(&plain));
    let is_it = |own: &&str| own.replace('_', "") == plain || shared(own) == plain;
    displayed
        .map(|(_, own)| *own)
        .or_else(|| NAMES.iter().copied().find(is_it))
}

fn shared(own: &str) -> String {
    let listed = SHARED.iter().find(|(name, _)| *name == own);
    listed.map_or_else(|| own.replace('_', ""), |(_, shared)| (*shared).to_owned())
}

fn mend(entry: &str) -> Option<&'static str> {
    if resolve(entry).is_some() {
        None
    } else {
        meant(bare_name(entry))
    }
}

fn synonyms(name: &str, _: Side) -> Option<Vec<String>> {
    let own = resolve(name).or_else(|| meant(name));
    Some(vec![own.map_or_else(
        || without_server_wildcard(name).to_owned(),
        shared,
    )])
}

/// A rule in its settings is written as in Claude Code, with either client's name for the tool.
pub(super) fn read_rule(rule: &str, list: Action) -> Vec<Pattern> {
    let (name, argument) = split_call(rule.trim());
    let own = resolve(name.trim_end().trim_end_matches("Tool"));
    match own.and_then(|own| claude_code::tools::known(&shared(own))) {
        Some(tool) => claude_code::rules::patterns(tool, argument, list),
        None if ["Bash", "Read", "Write"].contains(&name) => {
            claude_code::rules::patterns(name, argument, list)
        }
        None if own.is_some() || name.starts_with("mcp__") => {
            claude_code::rules::patterns(own.unwrap_or(name), argument, list)
        }
        None => {
            let patterns = claude_code::rules::read(rule, list);
            patterns.into_iter().map(Pattern::in_doubt).collect()
        }
    }
}
