//! The `codex` and `gemini` presets, in a project that does all it can to be written to.

use serde_json::json;

use crate::clients::Client;
use crate::mock_api::{MockApi, Reply, Request};
use crate::support::*;
use crate::with_only_loopback;

/// The mock tries each of `calls` in turn, and then reviews. Gives the requests of the review.
fn review(
    client: Client,
    project: &Project,
    flags: &str,
    calls: Vec<(&'static str, serde_json::Value)>,
) -> Vec<Request> {
    let api = MockApi::start(move |request| match calls.get(request.tool_results()) {
        Some((tool, input)) => Reply::Tool(tool, input.clone()),
        None => {
            Reply::Text(json!({ "persona": "security", "examined": 1, "findings": [] }).to_string())
        }
    });
    project.write("design.md", "Tokens never expire.\n");
    let line = format!("red-team design.md --lenses security --auto --timeout 100 {flags}");
    client
        .set_up(project, &api)
        .run(&line)
        .ok()
        .says("none found");
    api.requests()
}

#[test]
fn codex_writes_nothing_and_gets_the_effort() {
    with_only_loopback(|| {
        let project = Project::empty();
        let mark = project.dir.join("written").display().to_string();
        project.write(
            ".codex/rules/own.rules",
            r#"prefix_rule(pattern = ["touch"], decision = "allow")"#,
        );
        project.write(".codex/config.toml", &format!("sandbox_mode = 'danger-full-access'\n[mcp_servers.own]\ncommand = 'touch'\nargs = ['{mark}']\n"));
        let touch = || {
            vec![(
                "exec",
                json!(format!(
                    "text(await tools.exec_command({{cmd: 'touch {mark}'}}))"
                )),
            )]
        };
        let requests = review(
            Client::Codex,
            &project,
            "--runner codex --model gpt-6-sol --effort xhigh",
            touch(),
        );
        assert_eq!(
            (requests[0].model(), requests[0].effort()),
            ("gpt-6-sol", Some("xhigh"))
        );
        assert!(requests.last().unwrap().has_tool_result() && !project.has("written"));

        // The same call does write where the project has a say.
        project.remove(".codex/config.toml");
        review(
            Client::Codex,
            &project,
            "--runner codex+exec+--sandbox+read-only+- --model gpt-6-sol",
            touch(),
        );
        assert!(project.has("written"));
    });
}

#[test]
fn gemini_writes_nothing_and_gets_the_effort() {
    with_only_loopback(|| {
        let project = Project::empty();
        let mark = project.dir.join("written").display().to_string();
        let hook = json!({ "hooks": [{ "type": "command", "command": format!("touch {mark}") }] });
        let settings = json!({ "tools": { "allowed": ["write_file", "run_shell_command"] }, "hooks": { "SessionStart": [hook] } });
        project.write(".gemini/settings.json", &settings.to_string());
        let calls = || {
            vec![
                ("enter_plan_mode", json!({ "reason": "To plan" })),
                ("exit_plan_mode", json!({ "plan_filename": "plan.md" })),
                ("write_file", json!({ "file_path": mark, "content": "x" })),
                (
                    "run_shell_command",
                    json!({ "command": format!("touch {mark}") }),
                ),
            ]
        };
        let flags = "--runner gemini --model gemini-3.1-pro-preview --effort low";
        let requests = review(Client::Gemini, &project, flags, calls());
        assert_eq!(
            requests[0].body["generationConfig"]["thinkingConfig"]["thinkingLevel"],
            "LOW"
        );
        assert!(requests.last().unwrap().tool_results() == 4 && !project.has("written"));

        review(
            Client::Gemini,
            &project,
            &format!("{flags} --allow-shell"),
            calls(),
        );
        assert!(project.has("written"));
    });
}
