//! Holds the capabilities that `inventory` gives an agent to the tools that its real client offers it.

use crate::clients::Client;
use crate::support::{Project, agent, role};
use crate::with_only_loopback;

/// The test's own list of the tools, and of Codex's headings, that give each capability.
const TOOLS: [(&str, &[&str]); 4] = [
    (
        "shell",
        &[
            "Bash",
            "Monitor",
            "bash",
            "run_shell_command",
            "monitor",
            "### `exec_command`",
        ],
    ),
    (
        "write",
        &[
            "Edit",
            "Write",
            "NotebookEdit",
            "create",
            "edit",
            "write",
            "replace",
            "write_file",
            "notebook_edit",
            "### `apply_patch`",
        ],
    ),
    (
        "network",
        &[
            "WebFetch",
            "WebSearch",
            "webfetch",
            "web_fetch",
            "google_web_search",
        ],
    ),
    ("spawn", &["Agent", "agent", "task", "invoke_agent"]),
];

/// Each capability whose tool is offered must be listed. Shell and write are listed only then.
fn check(client: Client, path: &str, definitions: &[String]) {
    for definition in definitions {
        let project = Project::empty();
        project.write(path, definition);
        let run = client.spawn(&project, "sec", None);
        let request = run
            .subagent()
            .unwrap_or_else(|| panic!("{definition}\n{}", run.printed));
        // Claude Code lists the tools that it defers, one to a line.
        let text = request.body.to_string();
        let is_offered = |tool: &&str| {
            request.tools().contains(tool)
                || (tool.starts_with('#') && text.contains(tool))
                || text.contains(&format!("\\n{tool}\\n"))
        };
        let listed = project.run("inventory --format json").ok().json();
        let listed = listed["repositories"][0]["subjects"][0]["capabilities"].to_string();
        for (capability, tools) in TOOLS {
            let (has_it, is_listed) = (tools.iter().any(is_offered), listed.contains(capability));
            // Without a terminal, Gemini CLI withholds the tools that it would ask about.
            let is_exact =
                capability == "shell" || (capability == "write" && client != Client::Gemini);
            assert!(
                has_it == is_listed || (is_listed && !is_exact),
                "{capability} in {listed}:\n{definition}{:?}",
                request.tools()
            );
        }
    }
}

#[test]
fn claude_code() {
    let lines = [
        "model: opus",
        "tools: Read, Grep",
        "tools: Read, Bash(git log:*)",
        "tools: Monitor",
        "disallowedTools: Bash, Write, Edit",
        "disallowedTools: Bash, Monitor, Write, Edit, NotebookEdit",
    ];
    with_only_loopback(|| {
        check(
            Client::ClaudeCode,
            ".claude/agents/sec.md",
            &lines.map(|lines| agent("sec", lines)),
        )
    });
}

#[test]
fn codex() {
    let lines = [
        "",
        "sandbox_mode = 'read-only'",
        "features.shell_tool = false",
    ];
    with_only_loopback(|| {
        check(
            Client::Codex,
            ".codex/agents/sec.toml",
            &lines.map(|lines| role("sec", lines)),
        )
    });
}

#[test]
fn copilot() {
    let lines = [
        "user-invocable: true",
        "tools: [read, search]",
        "tools: [execute]",
        "tools: [edit, web, agent]",
    ];
    with_only_loopback(|| {
        check(
            Client::Copilot,
            ".github/agents/sec.agent.md",
            &lines.map(|lines| agent("sec", lines)),
        )
    });
}

#[test]
fn gemini_cli() {
    let lines = [
        "tools: [read_file]",
        "tools: [read_file, run_shell_command]",
        "kind: local",
    ];
    with_only_loopback(|| {
        check(
            Client::Gemini,
            ".gemini/agents/sec.md",
            &lines.map(|lines| agent("sec", lines)),
        )
    });
}

#[test]
fn opencode() {
    let lines = [
        "mode: subagent",
        "permission: { bash: deny, edit: deny }",
        "permission: { '*': deny, bash: { 'git *': allow } }",
    ];
    with_only_loopback(|| {
        check(
            Client::Opencode,
            ".opencode/agents/sec.md",
            &lines.map(|lines| agent("sec", lines)),
        )
    });
}

#[test]
fn qwen_code() {
    let lines = [
        "color: red",
        "tools: [read_file]",
        "disallowedTools: [run_shell_command, write_file, edit]",
    ];
    with_only_loopback(|| {
        check(
            Client::Qwen,
            ".qwen/agents/sec.md",
            &lines.map(|lines| agent("sec", lines)),
        )
    });
}
