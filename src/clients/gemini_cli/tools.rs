//! The names of the tools of Gemini CLI, and of Qwen Code, which is a fork of it.

use crate::facts::grants::Side;

pub(crate) const NAMES: &[&str] = &[
    "activate_skill",
    "agent",
    "ask_user",
    "edit",
    "glob",
    "google_web_search",
    "grep_search",
    "list_directory",
    "lsp",
    "read_file",
    "read_many_files",
    "replace",
    "run_shell_command",
    "save_memory",
    "search_file_content",
    "skill",
    "task",
    "todo_write",
    "web_fetch",
    "web_search",
    "write_file",
    "write_todos",
];

pub(crate) fn synonyms(name: &str, _: Side) -> Option<Vec<String>> {
    let shared = match name.trim().to_lowercase().as_str() {
        "read_file" | "readfile" => "read",
        "grep_search" | "search_file_content" => "grep",
        "list_directory" | "listfiles" => "ls",
        "run_shell_command" | "shell" => "bash",
        "write_file" | "writefile" => "write",
        "replace" => "edit",
        "web_fetch" => "webfetch",
        "web_search" | "google_web_search" => "websearch",
        "todo_write" | "write_todos" => "todowrite",
        _ => return None,
    };
    Some(vec![shared.to_owned()])
}
