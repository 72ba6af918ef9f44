//! The run-time hooks of Codex, Copilot, Gemini CLI, OpenCode and Qwen Code. The interop tests run
//! the clients themselves.

use serde_json::{Value, json};

use crate::support::*;

/// Each client's name, and the file that gets its hook.
const HOOKS: [(&str, &str); 5] = [
    ("codex", ".codex/hooks.json"),
    ("copilot", ".github/hooks/agentguard.json"),
    ("gemini", ".gemini/settings.json"),
    ("opencode", ".opencode/plugins/agentguard.js"),
    ("qwen", ".qwen/settings.json"),
];

/// Each of the five clients has a signed agent `sec`.
pub fn project() -> Project {
    Project::signed_with(&[
        (
            ".codex/agents/sec.toml",
            &role(
                "sec",
                "model = \"gpt-6-sol\"\nmodel_reasoning_effort = \"high\"",
            ),
        ),
        (
            ".github/agents/sec.agent.md",
            &agent("sec", "model: claude-opus-4.7"),
        ),
        (
            ".gemini/agents/sec.md",
            &agent("sec", "model: gemini-2.5-pro"),
        ),
        (
            ".opencode/agents/sec.md",
            &agent("sec", "model: anthropic/claude-opus-4-7"),
        ),
        (".qwen/agents/sec.md", &agent("sec", "model: qwen3.7-max")),
    ])
}

/// With `is_spawn` false, it is a call of another tool by the main agent.
fn payload(client: &str, name: &str, is_spawn: bool) -> Value {
    let tool = |spawn: &'static str| if is_spawn { spawn } else { "shell" };
    let before = |event: &str, tool: &str, input: Value| json!({ "hook_event_name": event, "tool_name": tool, "tool_input": input });
    match client {
        "codex" => before(
            "PreToolUse",
            tool("collaborationspawn_agent"),
            json!({ "agent_type": name }),
        ),
        "copilot" => json!({ "toolName": tool("task"), "toolArgs": { "agent_type": name } }),
        "gemini" => before(
            "BeforeTool",
            tool("invoke_agent"),
            json!({ "agent_name": name }),
        ),
        "qwen" => before(
            "PreToolUse",
            tool("agent"),
            json!({ "subagent_type": name }),
        ),
        _ if is_spawn => json!({ "event": "task", "args": { "subagent_type": name } }),
        _ => {
            json!({ "event": "request", "agent": "build", "provider": "anthropic", "model": "claude-haiku-4-5" })
        }
    }
}

fn ask(project: &Project, client: &str, payload: &Value) -> Output {
    project.feed(&format!("hook {client}"), &payload.to_string())
}

#[track_caller]
fn assert_silent(output: Output) {
    assert_eq!(output.ok().text(), "");
}

/// In the form that this client honours.
#[track_caller]
fn refused(client: &str, output: Output) -> Output {
    if client != "copilot" {
        assert_eq!(output.stdout, "");
        return output.exits(2);
    }
    assert_eq!(output.json()["permissionDecision"], "deny");
    output.ok()
}

#[test]
fn installing_and_uninstalling_keep_every_other_byte() {
    let others =
        "{\r\n\t\"hooks\" : {\r\n\t\t\"Other\": [ ]\r\n\t},\r\n\t\"description\":\"\\u0041\"\r\n}";
    for (client, path) in HOOKS {
        let project = project();
        project.run(&format!("install --{client}")).ok();
        assert_eq!(project.verify(), "", "{client}");
        project.run("status").says(&format!("\n{client}  "));
        let written = project.read(path);
        project.run(&format!("install --{client}")).ok();
        assert_eq!(project.read(path), written);
        project.run(&format!("uninstall --{client}")).ok();
        project
            .sh(&format!("grep -qs agentguard {path} || echo gone"))
            .says("gone");

        project.write(path, others);
        if client == "opencode" {
            project
                .run("install --opencode")
                .exits(2)
                .says("would be lost");
        } else {
            project.run(&format!("install --{client}")).ok();
            assert!(
                project
                    .read(path)
                    .contains(&format!("agentguard hook {client}"))
            );
            project.run(&format!("uninstall --{client}")).ok();
        }
        assert_eq!(project.read(path), others, "{client}");
    }
}

#[test]
fn a_comment_in_an_empty_list_stays_and_a_file_that_would_not_work_is_refused() {
    let (project, path) = (project(), ".gemini/settings.json");
    project.write(
        path,
        "{\n  \"hooks\": {\n    \"BeforeTool\": [\n      // lint is off\n    ]\n  }\n}\n",
    );
    project.run("install --gemini").ok();
    project.run("uninstall --gemini").ok();
    assert!(project.read(path).contains("// lint is off"));
    project.write(path, r#"{"hooks": {}, "hooks": {"Stop": []}}"#);
    project.run("install --gemini").exits(2).says(path);
    project.write(".codex/hooks.json", "\u{feff}{}");
    project
        .run("install --codex")
        .exits(2)
        .says("byte order mark");
}

#[test]
fn installing_names_the_step_that_the_client_needs() {
    let project = project();
    project.run("install --codex").ok().says("/hooks");
    project.run("status").says("not trusted yet");
    project.run("install --copilot").ok().says("--trust-folder");
    project
        .run("install --gemini")
        .ok()
        .says("folder that you trust");
}

#[test]
fn a_signed_hook_can_be_neither_removed_nor_silenced() {
    let project = project();
    project
        .run("install --codex --copilot --gemini --opencode --qwen")
        .ok();
    project.approve().ok();
    project.commit().ok();
    let mut edits = vec![
        r"printf '[features]\nhooks = false\n' > .codex/config.toml".to_owned(),
        r#"sed -i '1s/{/{"hooksConfig": {"enabled": false},/' .gemini/settings.json"#.to_owned(),
        r#"sed -i '1s/{/{"hooksConfig": {"disabled": ["agentguard"]},/' .gemini/settings.json"#.to_owned(),
        r#"sed -i '1s/{/{"disableAllHooks": true,/' .qwen/settings.json"#.to_owned(),
        r#"sed -i '1s/{/{"disableAllHooks": true,/' .github/hooks/agentguard.json"#.to_owned(),
        r#"mkdir .github/copilot; echo '{"disableAllHooks": true}' > .github/copilot/settings.json"#.to_owned(),
        r"sed -i '1s/^/\xef\xbb\xbf/' .codex/hooks.json".to_owned(),
        r"sed -i '1s/^/\xef\xbb\xbf/' .github/hooks/agentguard.json".to_owned(),
        r#"sed -i '1s/{/{"$schema": "x",/' .codex/hooks.json"#.to_owned(),
        "sed -i '/version/s/1/2/' .github/hooks/agentguard.json".to_owned(),
        "sed -i '$s/}/,}/' .qwen/settings.json".to_owned(),
        "sed -i s/invoke_agent/nothing/ .gemini/settings.json".to_owned(),
        "sed -i 's/ || exit 2//' .codex/hooks.json".to_owned(),
        "sed -i s/throw/return/ .opencode/plugins/agentguard.js".to_owned(),
    ];
    edits.extend(HOOKS.map(|(_, path)| format!("rm {path}")));
    for edit in edits {
        project.sh(&edit).ok();
        assert!(
            project.verify().contains("guard-disabled"),
            "{edit}: {}",
            project.verify()
        );
        project.reset();
    }
    for (_, path) in HOOKS {
        project.write(path, &project.read(path).replace('\n', "\r\n"));
    }
    assert_eq!(project.verify(), "");
    project
        .sh(r#"sed -i '1s/{/{"hooksConfig": {"disabled": ["lint"]},/' .gemini/settings.json"#)
        .ok();
    assert!(!project.verify().contains("guard-disabled"));
}

#[test]
fn a_spawn_passes_in_silence_or_is_refused_and_other_tools_are_never_blocked() {
    let project = project();
    for (client, _) in HOOKS {
        assert_silent(ask(&project, client, &payload(client, "sec", true)));
        assert_silent(ask(&project, client, &payload(client, "stranger", true)));
    }
    project.add_to_policy("unknown_agents: deny");
    for (client, _) in HOOKS {
        assert_silent(ask(&project, client, &payload(client, "sec", true)));
        refused(
            client,
            ask(&project, client, &payload(client, "stranger", true)),
        )
        .says("role-unauthorized");
    }
    project.append(&roster_path(1), " ");
    for (client, _) in HOOKS {
        refused(client, ask(&project, client, &payload(client, "sec", true)));
        assert_silent(ask(&project, client, &payload(client, "sec", false)));
    }
}

#[test]
fn input_that_cannot_be_read_is_refused_with_a_reason() {
    let project = project();
    for (client, _) in HOOKS {
        let mistyped = payload(client, "sec", true)
            .to_string()
            .replace("\"sec\"", "[7]");
        for input in [
            "",
            "[]",
            "{\"a\":",
            "\u{0}\u{1b}[2J",
            &"[".repeat(100_000),
            &mistyped,
        ] {
            refused(client, project.feed(&format!("hook {client}"), input))
                .says("cannot read the hook's input")
                .never_says("\u{1b}");
        }
        let endless = project.sh(&format!("{BINARY} hook {client} < /dev/zero"));
        refused(client, endless).says("cannot check it");
    }
}

#[test]
fn a_running_agent_is_stopped_where_the_client_shows_its_model() {
    let project = project();
    let codex = |model: &str| json!({ "hook_event_name": "PreToolUse", "tool_name": "shell", "agent_type": "sec", "model": model });
    assert_silent(ask(&project, "codex", &codex("gpt-6-sol")));
    let answer = ask(&project, "codex", &codex("gpt-6-luna")).ok().json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_eq!(answer.get("continue"), None);

    let opencode = |sent: &str| json!({ "event": "request", "agent": "sec", "provider": "anthropic", "model": "claude-opus-4-7", "sent": sent });
    assert_silent(ask(&project, "opencode", &opencode("claude-opus-4-7")));
    ask(&project, "opencode", &opencode("claude-haiku-4-5"))
        .ok()
        .says(r#"{"stop":"#)
        .says("model-downgrade");
}

#[test]
fn in_codex_the_definition_beats_the_call_and_in_copilot_the_call_wins() {
    let project = project();
    let mut codex = payload("codex", "sec", true);
    codex["tool_input"]["model"] = "gpt-6-luna".into();
    codex["tool_input"]["reasoning_effort"] = "low".into();
    assert_silent(ask(&project, "codex", &codex));
    project.replace(
        ".codex/agents/sec.toml",
        "model_reasoning_effort = \"high\"",
        "",
    );
    ask(&project, "codex", &codex)
        .exits(2)
        .says("effort-downgrade");

    let mut copilot = payload("copilot", "sec", true);
    copilot["toolArgs"]["model"] = "claude-haiku-4.5".into();
    refused("copilot", ask(&project, "copilot", &copilot)).says("without the `model` parameter");
    project.replace(
        ".github/agents/sec.agent.md",
        "model:",
        "model-policy: required\nmodel:",
    );
    assert_silent(ask(&project, "copilot", &copilot));
}
