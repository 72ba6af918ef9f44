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
    assert_eq!((&status["verifies"], &status["roster"]["digest"]), (&json!(false), &json!(project.digest(1))));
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
        project.run("diff").ok().stdout + &project.run("diff main topic --format markdown").ok().stdout
    );
    assert_eq!(project.run("diff topic main --format json").json()["changes"][0]["effect"], "weaker");
    project.run("verify --format markdown").exits(2);
}

#[test]
fn log_tells_who_approved_what_and_why() {
    let project = Project::guarded();
    project.require_two_signers();
    project.lower_floor();
    project.sign_as("bob", "--allow-weaker --reason too+dear").ok();
    project
        .run("log")
        .ok()
        .says("roster 3, signed by bob on")
        .says("(pending)")
        .says("reason: too dear")
        .says("roster 2, signed by alice, bob");
    let rosters = project.run("log Security+Engineer --format json").json()["rosters"].clone();
    assert_eq!(
        [&rosters[0]["serial"], &rosters[1]["serial"], &rosters[0]["changes"][0]["to"]],
        [&json!(3), &json!(1), &json!(SONNET)]
    );
}

#[test]
fn history_lists_each_weakening_once_with_no_set_up() {
    let project = Project::empty();
    let reviewer = "plugins/a/agents/reviewer.md";
    let step = |subject: &str| project.sh(&format!("git add -A && git commit -qm '{subject}'")).ok();
    project.write("CLAUDE.md", ROSTER);
    project.sh("ln -s CLAUDE.md AGENTS.md").ok();
    project.write(reviewer, &agent("reviewer", "model: opus\ntools: Read"));
    step("start");
    project.branch("topic");
    project.replace(reviewer, "opus", "inherit");
    step("refactor");
    project.git("checkout -q main").ok();
    project.replace("CLAUDE.md", OPUS, "claude-opus-5");
    project.write(".claude/agents/new.md", &agent("new", "model: haiku"));
    step("upgrade");
    project.git("merge -q --no-ff -m merge topic").ok();
    project.replace("CLAUDE.md", "claude-opus-5", OPUS);
    step("tidy");
    project.replace(reviewer, "Read the", "Study the");
    step("prose");
    project.replace(reviewer, "tools: Read", "tools: Read, Bash");
    step("helpful");

    let subjects = |flags: &str| {
        let found = project.run(&format!("log --history {flags} --format json")).ok().json();
        let mut subjects: Vec<String> = found["commits"]
            .as_array()
            .unwrap()
            .iter()
            .map(|commit| commit["subject"].as_str().unwrap().to_owned())
            .collect();
        subjects.sort();
        subjects.join(" ")
    };
    assert_eq!((subjects("").as_str(), subjects("reviewer").as_str()), ("helpful refactor tidy", "helpful refactor"));
    project.run("log --history").says("model: opus → inherit").says("3 of 7 commits");
    project.add_server(false);
    project.clone_of_server("shallow", "--depth 2").run("log --history").ok().says("1 of 2 commits").says("shallow");
    project.run("diff HEAD~1").says("tool added: Bash");
}

#[test]
fn explain_needs_no_repository() {
    let folder = Project::folder();
    folder.run("explain model-downgrade").ok().says("Fix: ");
    folder.run("explain").ok().says("packet-sha-stale");
    folder.run("explain model-downgrad").exits(2).says("did you mean");
}
