//! `audit`.

use serde_json::{Value, json};

use crate::support::*;

const AGENT: &str = "../logs/s1/subagents/agent-1.jsonl";

fn reply(id: &str, model: &str, time: &str) -> String {
    let message = json!({ "id": id, "model": model, "content": [{ "type": "text", "text": "private words" }] });
    format!(
        "{}\n",
        json!({ "type": "assistant", "timestamp": time, "requestedModel": "opus", "message": message })
    )
}

fn with_transcript(rows: &str) -> Project {
    let project = Project::guarded();
    project.write(
        "../logs/s1.jsonl",
        &reply("m", "claude-haiku-4-5", "2090-01-01T00:00:00Z"),
    );
    project.write(
        "../logs/s1/subagents/agent-1.meta.json",
        r#"{"agentType": "security-engineer", "model": "opus"}"#,
    );
    project.write(AGENT, rows);
    project
}

fn tallies(report: &Value) -> Vec<String> {
    report["replies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| {
            format!(
                "{} {} {} {}",
                row["role"], row["model"], row["outcome"], row["replies"]
            )
            .replace('"', "")
        })
        .collect()
}

#[test]
fn replies_are_counted_once_by_the_model_that_answered() {
    let now = "2090-01-01T00:00:00Z";
    let rows = [
        ("a", OPUS),
        ("a", OPUS),
        ("b", "<synthetic>"),
        ("c", SONNET),
        ("d", SONNET),
    ]
    .map(|(id, model)| reply(id, model, now))
    .concat();
    let project = with_transcript(&format!(
        "{{\"type\": \"user\", \"message\": \"private words\"}}\n{rows}{{\"type\": \"assist"
    ));
    let report = project
        .run("audit ../logs/s1.jsonl --format json")
        .never_says("private words");
    assert_eq!(
        (
            report.rules().as_str(),
            &report.json()["findings"][0]["line"]
        ),
        ("model-downgrade", &json!(5))
    );
    let expected = [
        "(main) claude-haiku-4-5 no-floor 1",
        "security-engineer claude-opus-4.7 ok 1",
        "security-engineer claude-sonnet-4.6 below-floor 2",
    ];
    assert_eq!(tallies(&report.json()), expected);
    project
        .run("audit ../logs")
        .exits(1)
        .never_says("private words")
        .says("in 2 replies")
        .says("cut off");
}

#[test]
fn each_reply_answers_to_the_floor_of_its_time() {
    let project = with_transcript(&reply("a", SONNET, "2090-01-01T00:00:00Z"));
    project.lower_floor();
    project.approve().ok();
    project.forge_approval(&["alice"], |approval| {
        approval["signed_at"] = "2080-01-01T00:00:00Z".into()
    });
    assert_eq!(project.rules("audit ../logs"), "");
    project.append(AGENT, &reply("b", SONNET, "unknown"));
    assert_eq!(project.rules("audit ../logs"), "audit-unverified*");
    project.append(AGENT, &reply("c", SONNET, "2079-12-31T23:59:59Z"));
    project.append(
        AGENT,
        &reply("d", SONNET, "2090-01-01T00:00:00Z").replacen('{', "{\"effort\": \"low\",", 1),
    );
    assert_eq!(
        project.rules("audit ../logs"),
        "audit-unverified* effort-downgrade model-downgrade"
    );
}

#[test]
fn what_cannot_be_verified_is_said_and_is_no_pass() {
    let good = reply("a", OPUS, "2090-01-01T00:00:00Z");
    for bad in [
        "not json\n".to_owned(),
        reply("b", OPUS, "2001-01-01T00:00:00Z"),
        good.replace("\"model\"", "\"other\""),
    ] {
        let project = with_transcript(&format!("{bad}\n"));
        project
            .run("audit ../logs")
            .exits(2)
            .says("nothing could be verified");
        project.append(AGENT, &good);
        assert_eq!(project.rules("audit ../logs"), "audit-unverified*");
    }
    let project = with_transcript(&good);
    project.write("../logs/s1/subagents/agent-2.meta.json", "{}");
    project.run("audit ../logs").ok().says("has no transcript");
    project.run("audit ../nowhere").exits(2).says("nowhere");
}

#[test]
fn a_broken_row_is_excused_only_as_the_last_and_only_if_it_is_cut_off() {
    let good = reply("a", OPUS, "2090-01-01T00:00:00Z");
    for (rows, expected) in [
        (format!("{good}\n{{\"type\""), ""),
        (format!("{{\"type\"\n{good}"), "audit-unverified*"),
        (format!("{good}not json"), "audit-unverified*"),
    ] {
        assert_eq!(
            with_transcript(&rows).rules("audit ../logs"),
            expected,
            "{rows}"
        );
    }
}
