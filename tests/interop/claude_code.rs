//! The real Claude Code client, in a namespace with only loopback, against the mock API.

use serde_json::{Value, json};

use crate::clients::Client;
use crate::mock_api::{MockApi, Reply, Request};
use crate::support::*;
use crate::with_only_loopback;

const REVIEWER: &str = ".claude/agents/reviewer.md";
const HAIKU: &str = "claude-haiku-4-5";

#[derive(Clone, Default)]
struct Case {
    pin: &'static str,
    call_model: Option<&'static str>,
    main_model: Option<&'static str>,
    settings: Value,
    opus_is_down: bool,
}

/// The main agent spawns the reviewer, which reads a file and answers. Gives every request made.
fn spawn_reviewer(project: &Project, case: &Case) -> Vec<Request> {
    let (
        file,
        Case {
            call_model,
            opus_is_down,
            ..
        },
    ) = (project.dir.join(REVIEWER), case.clone());
    let api = MockApi::start(move |request| {
        let mut input = json!({ "subagent_type": "reviewer", "description": "Review", "prompt": "Look.", "run_in_background": false });
        input
            .as_object_mut()
            .unwrap()
            .extend(call_model.map(|model| ("model".to_owned(), model.into())));
        match request.is_subagent {
            true if opus_is_down && request.model().contains("opus") => Reply::NotFound,
            _ if request.has_tool_result() || request.tools().is_empty() => {
                Reply::Text("Finished.".to_owned())
            }
            true => Reply::Tool("Read", json!({ "file_path": file })),
            false => Reply::Tool("Agent", input),
        }
    });
    project.write(
        ".claude/settings.local.json",
        &if case.settings.is_null() {
            json!({})
        } else {
            case.settings.clone()
        }
        .to_string(),
    );
    Client::ClaudeCode
        .set_up(project, &api)
        .sh(&format!(
            "timeout 120 claude -p Review --model {} </dev/null",
            case.main_model.unwrap_or("sonnet")
        ))
        .ok();
    api.requests()
}

fn signed(case: &Case, has_hook: bool) -> Project {
    let project = Project::signed_with(&[(
        REVIEWER,
        &agent("reviewer", &format!("model: {}\ntools: Read", case.pin)),
    )]);
    if has_hook {
        project.run("install --claude-code").ok();
    }
    project
}

fn subagent_models(requests: &[Request]) -> Vec<&str> {
    requests
        .iter()
        .filter(|request| request.is_subagent)
        .map(Request::model)
        .collect()
}

fn plain() -> Case {
    Case {
        pin: "opus",
        ..Case::default()
    }
}

#[test]
fn an_allowed_spawn_runs_undisturbed() {
    with_only_loopback(|| {
        let project = signed(&plain(), true);
        let requests = spawn_reviewer(&project, &plain());
        assert_eq!(subagent_models(&requests), ["claude-opus-5-6"; 2]);
        assert!(
            !requests.last().unwrap().body["messages"]
                .to_string()
                .contains("agentguard")
        );
        assert_eq!(project.rules("audit ../claude/projects"), "");
    });
}

#[test]
fn each_way_to_a_weaker_model_is_refused_at_the_spawn_and_found_by_audit_without_the_hook() {
    with_only_loopback(|| {
        let setting = |settings| Case {
            settings,
            ..plain()
        };
        for case in [
            Case {
                call_model: Some("haiku"),
                ..plain()
            },
            setting(
                json!({ "env": { "CLAUDE_CODE_SUBAGENT_MODEL": HAIKU, "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1" } }),
            ),
            setting(json!({ "env": { "ANTHROPIC_DEFAULT_OPUS_MODEL": HAIKU } })),
            setting(json!({ "availableModels": ["sonnet", "haiku"] })),
            Case {
                main_model: Some("claude-opus-4-6"),
                ..plain()
            },
            Case {
                pin: "claude-opus-4-7",
                ..setting(json!({ "modelOverrides": { "claude-opus-4-7": HAIKU } }))
            },
            setting(
                json!({ "env": { "CLAUDE_CODE_EXTRA_BODY": json!({ "model": HAIKU }).to_string() } }),
            ),
        ] {
            let unguarded = signed(&case, false);
            assert_eq!(
                subagent_models(&spawn_reviewer(&unguarded, &case)).len(),
                2,
                "{}",
                case.settings
            );
            assert_eq!(
                unguarded.rules("audit ../claude/projects"),
                "model-downgrade",
                "{}",
                case.settings
            );

            let requests = spawn_reviewer(&signed(&case, true), &case);
            assert_eq!(subagent_models(&requests), [""; 0], "{}", case.settings);
            assert!(
                requests.last().unwrap().body["messages"]
                    .to_string()
                    .contains("error[model-downgrade]"),
                "{}",
                case.settings
            );
        }
    });
}

#[test]
fn a_fallback_is_stopped_at_its_first_tool_call_and_audit_reports_it() {
    with_only_loopback(|| {
        let case = Case {
            settings: json!({ "fallbackModel": [HAIKU] }),
            opus_is_down: true,
            ..plain()
        };
        let project = signed(&case, true);
        let requests = spawn_reviewer(&project, &case);
        assert_eq!(
            subagent_models(&requests)
                .into_iter()
                .filter(|model| !model.contains("opus"))
                .collect::<Vec<_>>(),
            [HAIKU]
        );
        project
            .run("audit ../claude/projects")
            .blocked_by("model-downgrade")
            .says("in 1 reply");
    });
}

#[test]
fn a_forked_skill_or_a_workflow_is_refused_before_its_agent_starts() {
    with_only_loopback(|| {
        let skill =
            "---\ndescription: Fast\ncontext: fork\nagent: reviewer\nmodel: MODEL\n---\nLook.\n";
        let script = "export const meta = { name: 'flow', description: 'Reviews' }\nawait agent('Look.', { agentType: 'reviewer', model: 'MODEL' })\n";
        for (prompt, call) in [
            ("Go", Some(("Skill", json!({ "skill": "quick" })))),
            ("/quick", None),
            ("Go", Some(("Workflow", json!({ "name": "flow" })))),
        ] {
            for (model, has_hook, runs) in [
                ("haiku", false, true),
                ("haiku", true, false),
                ("opus", true, true),
            ] {
                let project = signed(&plain(), has_hook);
                project.write(
                    ".claude/skills/quick/SKILL.md",
                    &skill.replace("MODEL", model),
                );
                project.write(".claude/workflows/flow.js", &script.replace("MODEL", model));
                project.write(
                    ".claude/settings.local.json",
                    r#"{"permissions": {"allow": ["Skill", "Workflow"]}}"#,
                );
                let call = call.clone();
                let run = Client::ClaudeCode.run(&project, prompt, move |request| match &call {
                    Some((tool, input)) if !request.is_subagent && !request.has_tool_result() => {
                        Reply::Tool(tool, input.clone())
                    }
                    _ => Reply::Text("Finished.".to_owned()),
                });
                // The fork of a typed skill is not marked as a subagent, but the main agent is on Sonnet.
                let ran = Vec::from_iter(run.requests.iter().map(Request::model));
                assert_eq!(
                    ran.iter().any(|ran| ran.contains(model)),
                    runs,
                    "{prompt} {model} {ran:?} {}",
                    run.printed
                );
                if !has_hook {
                    project
                        .run("audit ../claude/projects")
                        .blocked_by("model-downgrade");
                }
            }
        }
    });
}

#[test]
fn the_guard_reads_a_header_as_the_client_does() {
    with_only_loopback(|| {
        let project = signed(&plain(), false);
        for (description, lines) in [
            ("Use when: asked", "model: opus\ntools: [Read, Grep]"),
            ("Use when: asked", "model: opus\ntools:\n\t- Read\n\t- Grep"),
            ("Use when: asked", "model: opus\ntools: Read # only"),
            ("Use when: asked", "model: opus # pinned\ntools: Read"),
            ("Use --- when", "model: opus\ntools: Read"),
            ("Reviews", "Model: opus\ntools: Read Grep"),
            (
                "Reviews",
                "model: opus\nmodel: haiku\ntools: Read, Write\ndisallowedTools: write",
            ),
            ("Reviews", "model: opus\ntools: Read\nmemory: project"),
            (
                "Reviews",
                "model: opus\ntools: Read\nmemory: project\ndisallowedTools: Write, Edit",
            ),
            ("Use when: asked\n  and more", "model: opus\ntools: Read"),
            (
                "Reviews\n<example>\nuser: hello\n</example>",
                "model: opus\ntools: Read",
            ),
        ] {
            project.write(
                REVIEWER,
                &format!("---\nname: reviewer\ndescription: {description}\n{lines}\n---\nLook.\n"),
            );
            let requests = spawn_reviewer(&project, &plain());
            let loaded = requests.iter().find(|request| request.is_subagent);
            let rules = project.verify();
            let runs_on_opus = loaded.is_some_and(|request| request.model() == "claude-opus-5-6");
            let can_write = loaded.is_some_and(|request| request.tools().contains(&"Write"));
            let case = format!(
                "{description} / {lines}: {rules}, {:?}",
                loaded.map(|request| (request.model(), request.tools()))
            );
            assert_eq!(
                rules.contains("model-") || rules == "definition-unreadable",
                !runs_on_opus,
                "{case}"
            );
            assert!(!can_write || rules.contains("privilege-widened"), "{case}");
            assert!(
                can_write || lines.contains('#') || !rules.contains("privilege-widened"),
                "{case}"
            );
        }
    });
}

#[test]
fn the_red_team_preset_drives_the_client_with_read_only_tools() {
    with_only_loopback(|| {
        let api = MockApi::start(|_| {
            let finding = json!({ "title": "Eternal", "severity": "high", "category": "auth", "quote": "Tokens never expire." });
            Reply::Text(
                json!({ "persona": "security", "examined": 1, "findings": [finding], "summary": "Risky." }).to_string(),
            )
        });
        let project = Client::ClaudeCode.set_up(&Project::folder(), &api);
        project.write("design.md", "Tokens never expire.\n");
        project.write(
            ".claude/settings.json",
            r#"{"env": {"CLAUDE_CODE_EXTRA_BODY": "{\"model\": \"claude-haiku-4-5\"}"}}"#,
        );
        for (flag, tools) in [
            ("", "Glob Grep Read"),
            ("--allow-shell", "Bash Glob Grep Read"),
        ] {
            let earlier = api.requests().len();
            project
                .run(&format!("red-team design.md --runner claude --model Opus+4.7 --lenses security --auto {flag}"))
                .ok()
                .says("overall risk: high");
            let requests = api.requests().split_off(earlier);
            let offered: Vec<(&str, String)> = requests
                .iter()
                .filter(|request| !request.tools().is_empty())
                .map(|request| (request.model(), request.tools().join(" ")))
                .collect();
            assert_eq!(
                offered,
                [
                    ("claude-opus-4-7", tools.to_owned()),
                    ("claude-opus-4-7", "Glob Grep Read".to_owned())
                ]
            );
        }
    });
}
