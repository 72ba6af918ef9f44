//! The names of Gemini CLI's tools. It skips a definition that lists any other.

use crate::facts::grants::{Side, ToolNames};

pub(super) const NAMES: &[&str] = &[
    "activate_skill",
    "ask_user",
    "complete_task",
    "enter_plan_mode",
    "exit_plan_mode",
    "get_internal_docs",
    "glob",
    "google_web_search",
    "grep_search",
    "invoke_agent",
    "list_directory",
    "list_mcp_resources",
    "read_file",
    "read_many_files",
    "read_mcp_resource",
    "replace",
    "run_shell_command",
    "search_file_content",
    "tracker_add_dependency",
    "tracker_create_task",
    "tracker_get_task",
    "tracker_list_tasks",
    "tracker_update_task",
    "tracker_visualize",
    "update_topic",
    "web_fetch",
    "write_file",
    "write_todos",
];

/// Gemini CLI's name for a tool, beside the name that agentguard uses for that tool in all clients.
const SHARED: [(&str, &str); 11] = [
    ("read_file", "read"),
    ("grep_search", "grep"),
    ("search_file_content", "grep"),
    ("list_directory", "ls"),
    ("run_shell_command", "bash"),
    ("write_file", "write"),
    ("replace", "edit"),
    ("web_fetch", "webfetch"),
    ("google_web_search", "websearch"),
    ("write_todos", "todowrite"),
    ("invoke_agent", "agent"),
];

pub(super) const READING: ToolNames = ToolNames {
    synonyms,
    ..ToolNames::PLAIN
};

pub(super) fn shared_name(name: &str) -> Option<&'static str> {
    let (_, shared) = SHARED.iter().find(|(own, _)| *own == name)?;
    Some(shared)
}

fn synonyms(name: &str, _: Side) -> Option<Vec<String>> {
    Some(vec![shared_name(name)?.to_owned()])
}

pub(super) fn is_valid(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.:-".contains(&byte);
    let is_slug = |part: &str| !part.is_empty() && part.bytes().all(is_plain);
    let is_of_a_server = name
        .strip_prefix("mcp_")
        .and_then(|rest| rest.split_once('_'))
        .is_some_and(|(server, tool)| {
            is_slug(server) && (tool == "*" || is_slug(tool.trim_matches('_')))
        });
    is_of_a_server
        || NAMES.contains(&name)
        || ["*", "mcp_*"].contains(&name)
        || name.starts_with("discovered_tool_")
}

/// This client's name for another's tool.
pub(super) fn own_name(other: &str) -> Option<&'static str> {
    let shared = SHARED
        .iter()
        .find(|(_, shared)| shared.eq_ignore_ascii_case(other));
    shared
        .map(|(own, _)| *own)
        .or_else(|| crate::text::nearest(other, NAMES.iter().copied()))
}
