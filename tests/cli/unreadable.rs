//! What cannot be read is never taken for empty.

use serde_json::json;

use crate::support::*;

const WORKFLOW: &str = ".github/workflows/review.yml";
const REVIEW: &str = "on: pull_request\njobs:\n  review:\n    runs-on: ubuntu-latest\n    steps:\n      - run: claude -p Review --model opus\n";
const REVIEWER: &str = ".claude/agents/reviewer.md";

fn utf_16(text: &str) -> Vec<u8> {
    let units = "\u{FEFF}".encode_utf16().chain(text.encode_utf16());
    units.flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_workflow_in_utf_16_is_refused_and_its_agent_is_not_called_removed() {
    let project = Project::signed_with(&[(WORKFLOW, REVIEW)]);
    project.write_bytes(".github/workflows/new.yml", &utf_16(REVIEW));
    project
        .commit()
        .blocked_by("definition-unreadable")
        .says("UTF-8");
    project.reset();
    project.write_bytes(WORKFLOW, &utf_16(REVIEW));
    assert_eq!(project.verify(), "definition-unreadable");
    project
        .run("diff")
        .ok()
        .says("UTF-16")
        .never_says("removed");
    project.sign_as("alice", "").exits(1).never_says("removed");
}

#[test]
fn a_file_that_is_too_large_or_behind_a_link_has_that_finding_alone() {
    let project = Project::signed_with(&[
        (REVIEWER, &agent("reviewer", "model: opus")),
        (SETTINGS, r#"{"permissions": {"deny": ["Bash"]}}"#),
    ]);
    for path in [REVIEWER, SETTINGS] {
        project.append(path, &" ".repeat(9 << 20));
        assert_eq!(project.verify(), "limit-exceeded", "{path}");
        project.reset();
    }
    project.sh("rm -r .claude && ln -s /elsewhere .claude").ok();
    assert_eq!(project.verify(), "path-unsafe");
}

#[test]
fn json_is_limited_by_its_values_and_not_its_commas() {
    let project = Project::signed_with(&[(SETTINGS, r#"{"model": "opus"}"#)]);
    let with = |value: String| format!(r#"{{"model": "opus", "$schema": {value}}}"#);
    project.write(SETTINGS, &with(json!(",".repeat(600_000)).to_string()));
    assert_eq!(project.verify(), "");
    let nested = format!("{}1{}", r#"{"":"#.repeat(50), "}".repeat(50));
    project.write(
        SETTINGS,
        &with(format!("[{}]", vec![nested; 28_000].join(","))),
    );
    let capped = project.sh("ulimit -v 1000000; exec agentguard verify --format json");
    assert_eq!(capped.rules(), "limit-exceeded");
}

#[test]
fn thousands_of_rules_can_be_respelled_at_once() {
    let settings = |wildcard: &str| {
        let rules = |verb: &str| {
            Vec::from_iter((0..3000).map(|n| format!("Bash({verb} task{n}{wildcard})")))
        };
        json!({ "permissions": { "allow": rules("kubectl"), "deny": rules("rm") } }).to_string()
    };
    let project = Project::signed_with(&[(SETTINGS, &settings(":*"))]);
    project.write(SETTINGS, &settings(" *"));
    assert_eq!(project.verify(), "");
    project.replace(SETTINGS, "kubectl task7 *", "kubectl *");
    assert_eq!(project.verify(), "privilege-widened");
}
