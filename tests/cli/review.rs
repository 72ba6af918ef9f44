//! `status`, `diff`, `log` and `explain`.

use serde_json::json;

use crate::support::*;

#[test]
fn status_shows_floors_models_signers_and_hooks() {
    let project = Project::guarded();
    project.downgrade_consistently();
    project.sh("chmod -x .git/hooks/pre-push").ok();
    let text = project.run("status").ok().stdout;
    insta::assert_snapshot!(text.lines().skip(4).collect::<Vec<_>>().join("\n"));
    let status = project.run("status --format json").json();
    assert_eq!(
        (&status["verifies"], &status["roster"]["digest"]),
        (&json!(false), &json!(project.digest(1)))
    );
    assert_eq!(status["signers"]["alice"][0], project.public_key("alice"));
}

#[test]
fn diff_puts_weakenings_first_and_ignores_prose() {
    let project = Project::guarded();
    project.branch("topic");
    project.replace("AGENTS.md", "everything", "all");
    project.run("diff").ok().says("no change in meaning");
    project.replace("AGENTS.md", "claude-sonnet-4.5", SONNET);
    project.replace("AGENTS.md", "| max |", "| low |");
    project.replace(POLICY, "ignore: []", "ignore: [\"a|b*\"]");
    project.write(".claude/agents/new.md", &agent("new", "model: opus"));
    project.commit_unchecked();
    insta::assert_snapshot!(
        project.run("diff").ok().stdout
            + &project.run("diff main topic --format markdown").ok().stdout
    );
    assert_eq!(
        project.run("diff topic main --format json").json()["changes"][0]["effect"],
        "weaker"
    );
    project.run("verify --format markdown").exits(2);
}

#[test]
fn log_tells_who_approved_what_and_why() {
    let project = Project::guarded();
    project.require_two_signers();
    project.lower_floor();
    project
        .sign_as("bob", "--allow-weaker --reason too+dear")
        .ok();
    project
        .run("log")
        .ok()
        .says(", signed by bob on")
        .says("(pending)")
        .says("reason: too dear")
        .says("roster 2, signed by alice, bob");
    let log = project.run("log Security+Engineer --format json").json();
    assert_eq!(
        [
            &log["approvals"][0]["roster"],
            &log["rosters"][0]["serial"],
            &log["approvals"][0]["changes"][0]["to"]
        ],
        [&json!(2), &json!(1), &json!(SONNET)]
    );
}

#[test]
fn explain_needs_no_repository() {
    let folder = Project::folder();
    folder.run("explain model-downgrade").ok().says("Fix: ");
    folder.run("explain").ok().says("packet-sha-stale");
    folder
        .run("explain model-downgrad")
        .exits(2)
        .says("did you mean");
}

#[test]
fn status_on_a_server_says_what_is_still_missing() {
    let project = Project::guarded();
    project.git("init -q --bare -b master ../server.git").ok();
    let server = project.sibling("server.git");
    server.run("status").exits(2).says("hook does not run");
    server.run("install").ok();
    server.run("status").exits(2).says("hook runs");
    project.git("push -q ../server.git main").ok();
    server
        .run("status")
        .ok()
        .says("security-engineer")
        .says("HEAD names no branch");
    server.git("symbolic-ref HEAD refs/heads/main").ok();
    server.run("status").ok().never_says("note");
}
