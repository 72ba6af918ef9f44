//! `audit` on the transcripts of clients other than Claude Code. The interop tests read real ones.

use serde_json::{Value, json};

use crate::client_hooks::project;

const PRIVATE: &str = "a private remark";
const LATER: &str = "2099-01-01T00:00:00Z";

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// The files of a session in which `sec` gave one reply. The last file has that reply.
fn session(client: &str, model: &str) -> Vec<(&'static str, String)> {
    let rows = match client {
        "codex" => vec![
            json!({ "type": "session_meta", "payload": { "id": "c", "agent_role": "sec", "thread_source": "subagent" } }),
            json!({ "type": "response_item", "payload": { "content": PRIVATE } }),
            json!({ "type": "token_usage_record", "timestamp": LATER, "payload": { "thread_id": "parent", "model": "gpt-6-luna" } }),
            json!({ "type": "token_usage_record", "timestamp": LATER, "payload": { "thread_id": "c", "model": model } }),
        ],
        "copilot" => vec![
            json!({ "type": "subagent.started", "agentId": "a", "data": { "agentName": "sec" } }),
            json!({ "type": "assistant.message", "agentId": "a", "timestamp": LATER, "data": { "model": model, "content": PRIVATE } }),
        ],
        "qwen-code" => {
            let event = json!({ "event.name": "qwen-code.api_response", "model": model, "subagent_name": "sec", "response_text": PRIVATE });
            vec![json!({ "timestamp": LATER, "systemPayload": { "uiEvent": event } })]
        }
        "gemini-cli" => {
            let call =
                json!({ "agentId": "child", "args": { "agent_name": "sec", "prompt": PRIVATE } });
            let parent = [
                json!({ "sessionId": "s", "projectHash": "p" }),
                json!({ "type": "user", "toolCalls": [call] }),
            ];
            let reply = json!({ "type": "gemini", "id": "1", "timestamp": LATER, "model": model, "content": PRIVATE });
            let child = [
                json!({ "sessionId": "child", "projectHash": "p", "kind": "subagent" }),
                reply.clone(),
                reply,
            ];
            return vec![
                ("chat.jsonl", lines(&parent)),
                ("s/child.jsonl", lines(&child)),
            ];
        }
        _ => {
            let info = json!({ "role": "assistant", "agent": "sec", "providerID": "anthropic", "modelID": model, "time": { "created": 4_070_908_800_000_i64 } });
            let export = json!({ "info": { "id": "s" }, "messages": [{ "info": info, "parts": [{ "text": PRIVATE }] }] });
            return vec![("export.json", format!("{export:#}\n"))];
        }
    };
    vec![("log.jsonl", lines(&rows))]
}

#[test]
fn each_client_is_known_by_its_shape_and_held_to_its_own_floor() {
    let project = project();
    for (client, strong, weak, model_is) in [
        ("codex", "gpt-6-sol", "gpt-6-luna", "asked"),
        ("copilot", "claude-opus-4.7", "claude-haiku-4.5", "asked"),
        ("gemini-cli", "gemini-2.5-pro", "gemini-2.5-flash", "asked"),
        ("opencode", "claude-opus-4-7", "claude-haiku-4-5", "asked"),
        ("qwen-code", "qwen3.7-max", "qwen3.7-plus", "answered"),
    ] {
        let audit = |model: &str, save: &dyn Fn(String) -> String| {
            for (path, text) in session(client, model) {
                project.write(&format!("../{client}/{path}"), &save(text));
            }
            project
                .run(&format!("audit ../{client} --format json"))
                .never_says(PRIVATE)
        };
        let tally = &audit(strong, &|text| text).ok().json()["replies"][0];
        let found = ["harness", "model_is", "outcome"].map(|key| tally[key].as_str().unwrap());
        assert_eq!(
            (found, &tally["replies"]),
            ([client, model_is, "ok"], &json!(1))
        );
        audit(weak, &|text| text).exits(1).says("model-downgrade");
        audit(weak, &|text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
        })
        .exits(1)
        .says("model-downgrade");
        audit(strong, &|text| format!("{text}{{\"{PRIVATE}\n{text}")).says("audit-unverified");
    }
}

#[test]
fn a_subagent_whose_transcript_is_missing_is_unverified() {
    let project = project();
    let info = json!({ "role": "assistant", "agent": "sec", "providerID": "anthropic", "modelID": "claude-opus-4-7" });
    let task = json!({ "tool": "task", "state": { "metadata": { "sessionId": "ses_child" } } });
    let export =
        json!({ "info": { "id": "ses_parent" }, "messages": [{ "info": info, "parts": [task] }] });
    project.write("../exports/parent.json", &export.to_string());
    project
        .run("audit ../exports")
        .says("audit-unverified")
        .says("ses_child")
        .says("opencode export");
    project.write(
        "../exports/child.json",
        r#"{"info": {"id": "ses_child"}, "messages": []}"#,
    );
    assert_eq!(project.rules("audit ../exports"), "");
}

#[test]
fn a_session_of_another_repository_counts_only_if_it_is_named() {
    let project = project();
    let other = project.sibling("other");
    project.git("init ../other").ok();
    let own = session("codex", "gpt-6-sol").remove(0).1;
    let folder = format!(r#""cwd":{},"id":"c""#, json!(other.dir));
    project.write("../sessions/own.jsonl", &own);
    project.write(
        "../sessions/other.jsonl",
        &own.replace(r#""id":"c""#, &folder)
            .replace("6-sol", "6-luna"),
    );
    project
        .run("audit ../sessions")
        .ok()
        .says("1 session ran in another repository");
    project
        .run("audit ../sessions/other.jsonl")
        .blocked_by("model-downgrade");
}
