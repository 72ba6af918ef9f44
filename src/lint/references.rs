//! The models, tools and skills that a definition names.

use std::path::Path;

use super::{Document, Linted};
use crate::harness::Harness;
use crate::harness::claude_code::MEMORY_TOOLS;
use crate::report::{Finding, Rule};
use crate::text::{Located, nearest};
use crate::trust::Profile;

const CLAUDE_TOOLS: &[&str] = &[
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
const GEMINI_AND_QWEN_TOOLS: &[&str] = &[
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
const OPENCLAW_TOOLS: &[&str] = &[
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

pub(super) fn check(document: &Document<'_>, profile: Profile, linted: &mut Linted) {
    let skills = document.root.get("skills").filter(|_| document.harness() == Harness::ClaudeCode);
    for entry in
        skills.map_or(&[][..], |skills| if skills.is_list() { skills.items() } else { std::slice::from_ref(skills) })
    {
        let names = entry.text().unwrap_or_default().split([',', ' ']).filter(|name| !name.is_empty());
        linted.skills.extend(names.map(|name| document.text.located(name.to_owned(), entry.range.clone())));
    }
    let Some(definition) = &linted.definition else { return };
    let mut report = |rule, at, message: String, help: String| {
        linted.findings.push(Finding::new(rule, message).at(&definition.path, at).help(help))
    };
    for model in [&definition.runs_on.model]
        .into_iter()
        .chain(&definition.runs_on.fallbacks)
        .filter(|model| !model.is_catalogued())
    {
        match profile {
            // Only the repair of invalid YAML leaves a comment inside a value.
            _ if model.as_str().contains(" #") => {
                let message =
                    "the header is not valid YAML, so the harness takes this comment for part of the model's name";
                report(
                    Rule::FieldInvalid,
                    model.at,
                    message.to_owned(),
                    "move the comment to a line of its own".to_owned(),
                );
            }
            Profile::House if !model.as_str().is_empty() => {
                report(
                    Rule::HouseModel,
                    model.at,
                    format!("{} is not a catalogued model", model.value),
                    "use sonnet, opus or haiku, or leave `model` out".to_owned(),
                );
            }
            _ if model.is_unpinned() => {}
            _ => report(
                Rule::ModelUnknown,
                model.at,
                format!("{} is not a model that this release knows", model.value),
                "check its spelling".to_owned(),
            ),
        }
    }
    let tools = &definition.privileges.tools;
    let known = match definition.harness {
        Harness::ClaudeCode => CLAUDE_TOOLS,
        Harness::GeminiCli | Harness::QwenCode => GEMINI_AND_QWEN_TOOLS,
        Harness::Openclaw => OPENCLAW_TOOLS,
        _ => &[],
    };
    for (list, tool) in
        tools.allow.iter().chain([&tools.deny]).flat_map(|list| list.iter().map(move |tool| (list, tool)))
    {
        let name = tool.split('(').next().unwrap_or(tool);
        if name.is_empty()
            || tool.matches('(').count() != tool.matches(')').count()
            || name.contains(['[', ']', '"', '\''])
        {
            report(
                Rule::FieldInvalid,
                list.at,
                format!("`{tool}` is not a well-formed tool"),
                "write `Tool` or `Tool(pattern)`".to_owned(),
            );
        } else if !(known.is_empty() || known.contains(&name) || name.starts_with("mcp_") || name.contains('*')) {
            let help = nearest(name, known.iter().copied())
                .map_or_else(|| "check its spelling".to_owned(), |near| format!("did you mean `{near}`?"));
            report(Rule::ToolUnknown, list.at, format!("{name} is not a tool that this release knows"), help);
        }
    }
    let is_implied = |tool: &&String| document.root.get("memory").is_some() && MEMORY_TOOLS.contains(&tool.as_str());
    for tool in
        tools.allow.iter().flat_map(|allowed| allowed.intersection(&tools.deny)).filter(|tool| !is_implied(tool))
    {
        report(
            Rule::ToolConflict,
            tools.deny.at,
            format!("{tool} is both allowed and denied, and the denial wins"),
            "take it out of one list".to_owned(),
        );
    }
}

impl Linted {
    /// Looks for each preloaded skill in the folders above `location`, and among the user's own.
    pub fn check_skills(&mut self, location: &Path) {
        let exists = |skill: &Located<String>| {
            let homes = location
                .ancestors()
                .skip(1)
                .flat_map(|folder| [folder.to_owned(), folder.join(".claude")])
                .chain([crate::harness::claude_code::user_folder()]);
            let mut files = homes.flat_map(|home| {
                [
                    home.join("skills").join(&skill.value).join("SKILL.md"),
                    home.join(format!("commands/{}.md", skill.value)),
                ]
            });
            // One from a plugin is wherever that plugin is installed.
            skill.contains(':') || files.any(|file| file.is_file())
        };
        for skill in self.skills.iter().filter(|skill| !exists(skill)) {
            let finding =
                Finding::new(Rule::SkillMissing, format!("the preloaded skill {} does not exist here", skill.value))
                    .at(&self.path, skill.at);
            self.findings
                .push(finding.help(format!("add .claude/skills/{}/SKILL.md, or take it out of `skills`", skill.value)));
        }
    }
}
