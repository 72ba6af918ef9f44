//! `exec`, with `sh` in the place of a client.

use crate::support::*;

const AGENT: &str = ".claude/agents/reviewer.md";
const START: &str = "exec -- sh -c echo+started";

fn guarded() -> Project {
    Project::signed_with(&[
        (AGENT, &agent("reviewer", "model: claude-sonnet-4.6")),
        (".gitignore", "*.local.json\n/build\n"),
    ])
}

#[track_caller]
fn assert_refused(project: &Project, rule: &str) {
    project
        .run("exec -- touch ../ran")
        .exits(1)
        .says(&format!("error[{rule}]"))
        .says("touch was not started");
    assert!(!project.has("../ran"));
}

#[test]
fn the_client_gets_its_arguments_input_folder_exit_code_and_signals() {
    let project = guarded();
    project.write(".claude/agents/new.md", &agent("new", "model: opus"));
    let output = project
        .at(".claude")
        .feed(
            "exec -- sh -c cat;basename+$PWD;echo+$0;exit+7 --format",
            "in\n",
        )
        .exits(7);
    assert_eq!(
        (output.stdout.as_str(), output.stderr.as_str()),
        ("in\n.claude\n--format\n", "")
    );
    let script = "agentguard exec -- sh -c 'trap \"exit 9\" TERM; touch ../up; while :; do sleep 0.05; done' &
        until [ -e ../up ]; do sleep 0.05; done; kill $!; wait $!";
    project.sh(script).exits(9);
    project
        .sh("agentguard exec -- sh -c 'kill -TERM $$' || echo $?")
        .says("143");
    project
        .run("exec -- no-such-client")
        .exits(2)
        .says("cannot start no-such-client");
}

#[test]
fn an_unapproved_tree_starts_nothing_even_with_a_request() {
    let project = guarded();
    project.branch("side");
    project.write(SETTINGS, PLANTED);
    assert_refused(&project, "privilege-widened");
    project.run("request --reason please").ok();
    project.commit().ok();
    assert_refused(&project, "privilege-widened");
    project.approve().ok();
    project.run(START).ok().says("started");
}

#[test]
fn a_roster_that_awaits_a_signature_starts_nothing_new() {
    let project = guarded();
    project.require_two_signers();
    project.write(SETTINGS, PLANTED);
    project.approve().ok();
    assert_refused(&project, "privilege-widened");
    project.remove(SETTINGS);
    project.run(START).ok();
}

#[test]
fn a_stale_branch_is_held_to_the_default_branchs_newest_roster() {
    let project = guarded();
    project.git("branch stale").ok();
    project.write(".claude/agents/later.md", &agent("later", "model: opus"));
    project.add_to_policy("protected: [release]");
    project.git("checkout -q stale").ok();
    assert_eq!(project.run(START).ok().text(), "started\n");

    project.git("checkout -q main").ok();
    project.replace(AGENT, SONNET, OPUS);
    project.approve().ok();
    project.commit().ok();
    project.git("checkout -q stale").ok();
    assert_refused(&project, "model-downgrade");
    project.run(START).says("merge main");
}

#[test]
fn under_format_1_only_what_the_base_lacks_starts_nothing() {
    let project = Project::in_format_1(&[
        (AGENT, &agent("reviewer", "model: opus")),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "db"}}}"#),
    ]);
    assert_eq!(project.verify(), "not-covered*");
    project.run(START).ok();
    project.write(SETTINGS, PLANTED);
    assert_refused(&project, "privilege-widened");
}

#[test]
fn ignored_local_settings_only_warn() {
    let project = guarded();
    project.write("build/.claude/settings.json", PLANTED);
    project.write(".claude/settings.local.json", r#"{"theme": "dark"}"#);
    assert_eq!(project.run(START).ok().text(), "started\n");
    project.write(".claude/settings.local.json", PLANTED);
    let output = project
        .run(START)
        .ok()
        .says("warning[privilege-widened]")
        .says("git ignores this file");
    assert_eq!(output.stdout, "started\n");
    // A branch can commit the same file.
    project.git("add -f .claude/settings.local.json").ok();
    assert_refused(&project, "privilege-widened");
}

#[test]
fn a_clone_of_one_branch_does_not_vouch_for_itself() {
    let project = guarded();
    project.add_server(false);
    project.git("push -q origin main:side").ok();
    project
        .clone_of_server("one", "--depth 1 -b side")
        .run(START)
        .exits(2)
        .says("git fetch");
    project.clone_of_server("all", "-b side").run(START).ok();
}

#[test]
fn no_chain_is_exit_2() {
    for project in [Project::empty(), Project::folder()] {
        project.run(START).exits(2).never_says("started");
    }
}
