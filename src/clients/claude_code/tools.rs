//! The names of Claude Code's tools.

use crate::facts::grants::Side;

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

pub(super) fn synonyms(name: &str, side: Side) -> Option<Vec<String>> {
    // To Claude Code, `bash` is not `Bash`, so denying it denies nothing.
    let is_miscased =
        name.starts_with(char::is_lowercase) || (name.len() > 3 && name == name.to_uppercase());
    match side {
        Side::Denied if is_miscased && !name.starts_with("mcp__") => Some(Vec::new()),
        Side::Allowed if name.trim().eq_ignore_ascii_case("MultiEdit") => {
            Some(vec!["edit".to_owned()])
        }
        _ => None,
    }
}
