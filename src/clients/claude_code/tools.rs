//! The names of Claude Code's tools.

use crate::facts::grants::{Side, ToolNames, bare_name, without_server_wildcard};

pub(crate) const NAMES: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "Bash",
    "BashOutput",
    "CronCreate",
    "CronDelete",
    "CronList",
    "Edit",
    "EnterPlanMode",
    "EnterWorktree",
    "ExitPlanMode",
    "ExitWorktree",
    "Glob",
    "Grep",
    "KillBash",
    "KillShell",
    "LS",
    "LSP",
    "ListMcpResourcesTool",
    "Monitor",
    "MultiEdit",
    "NotebookEdit",
    "NotebookRead",
    "PowerShell",
    "Read",
    "ReadMcpResourceTool",
    "SendMessage",
    "Skill",
    "SlashCommand",
    "Task",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoRead",
    "TodoWrite",
    "ToolSearch",
    "WebFetch",
    "WebSearch",
    "Write",
];

pub(super) const READING: ToolNames = ToolNames {
    split,
    synonyms,
    mend,
    ignores_brackets: true,
    // Copilot loads these definitions too, and ignores their `disallowedTools`.
    is_also_read_without_denials: true,
};

/// Commas and spaces separate, except after a `(` and up to the first `)`.
fn split(entry: &str, _: bool) -> Vec<&str> {
    let mut is_in_brackets = false;
    let is_separator = |c: char| {
        is_in_brackets = c == '(' || (is_in_brackets && c != ')');
        !is_in_brackets && (c == ',' || c == ' ')
    };
    entry.split(is_separator).collect()
}

/// The tool that `name` spells in any letter case, such as `Bash` for `bash`.
pub(crate) fn known(name: &str) -> Option<&'static str> {
    let mut names = NAMES.iter().copied();
    names.find(|known| known.eq_ignore_ascii_case(name))
}

fn mend(entry: &str) -> Option<&'static str> {
    let name = bare_name(entry);
    known(name).filter(|known| *known != name)
}

fn synonyms(name: &str, side: Side) -> Option<Vec<String>> {
    match known(name.trim()) {
        Some("MultiEdit") if side == Side::Allowed => Some(vec!["edit".to_owned()]),
        Some(_) => None,
        // Letter case counts in the name of a server, or of a tool that is newer than this list.
        None => Some(vec![without_server_wildcard(name.trim()).to_owned()]),
    }
}
