//! Clones that lack some files, on disk or altogether.

use crate::approvals::cache::{age, with_approvals};
use crate::support::team::LEAD;
use crate::support::*;

const REVIEWER: &str = "web/.claude/agents/reviewer.md";
const GATE: &str = "gate --role security-engineer --model claude-opus-4.7";

/// A project on a server that lets clones leave files out.
fn hosted() -> Project {
    let project = Project::empty();
    project.write(REVIEWER, &agent("reviewer", "model: opus\ntools: Read"));
    project.write(
        "api/.claude/agents/tester.md",
        &agent("tester", "model: opus"),
    );
    project.write(SETTINGS, PLANTED);
    project.write("scripts/start.sh", "true\n");
    let project = project.with_roster();
    project
        .add_server(true)
        .git("config uploadpack.allowFilter true")
        .ok();
    project
}

fn clone(project: &Project, flags: &str, folders: &str) -> Project {
    let clone = project.clone_of_server("clone", flags);
    if !folders.is_empty() {
        clone.git(&format!("sparse-checkout set {folders}")).ok();
    }
    clone.run("install").ok();
    // `install` writes the team's copies of the hooks, which a sparse checkout has left out.
    clone
        .sh("git sparse-checkout reapply 2>/dev/null || true")
        .ok();
    clone
}

#[track_caller]
fn commit_and_push_notes(clone: &Project, text: &str) {
    clone.write("notes.txt", text);
    clone.git("add notes.txt").ok();
    clone.git("commit -q -m notes").ok();
    clone.git("push -q origin HEAD").ok();
}

#[test]
fn a_colleagues_approval_that_is_fetched_without_its_files_stops_nothing() {
    let project = hosted();
    let clone = clone(&project, "--filter=blob:none", "");
    clone.branch("topic");
    project.replace(REVIEWER, "tools: Read", "tools: Bash");
    project.approve().ok();
    project.commit().ok();
    project.git("push -q").ok();
    clone.git("fetch -q").ok();

    commit_and_push_notes(&clone, "one");
    assert_eq!(clone.verify(), "");
    clone.run(GATE).ok();
    clone.run(&GATE.replace("opus", "haiku")).exits(1);
    clone.replace(REVIEWER, "opus", "haiku");
    clone.commit().blocked_by("model-downgrade");
}

#[test]
fn a_sparse_checkout_without_the_chain_has_it_in_the_index() {
    let clone = clone(&hosted(), "--sparse", "web");
    assert!(!clone.has(".agentguard"));
    clone.run(GATE).ok();
    clone.run(&GATE.replace("opus", "haiku")).exits(1);
    commit_and_push_notes(&clone, "one");
}

#[test]
fn a_hook_in_a_sparse_partial_clone_checks_the_files_that_it_has() {
    let clone = clone(
        &hosted(),
        "--sparse --filter=blob:none",
        "web scripts .agentguard",
    );
    commit_and_push_notes(&clone, "one");
    clone.branch("topic");
    commit_and_push_notes(&clone, "two");
    clone.run(GATE).ok();
    // Only a hook may pass over a file.
    for command in ["verify", "verify --rev HEAD"] {
        clone
            .run(command)
            .exits(2)
            .says("is missing from this clone");
    }
    for (path, old, new, rule) in [
        (REVIEWER, "opus", "haiku", "model-downgrade"),
        // The settings that run it are not in this clone.
        ("scripts/start.sh", "true", "false", "code-changed"),
    ] {
        clone.replace(path, old, new);
        clone.git("commit -qam change").blocked_by(rule);
        clone.git("commit -qam change --no-verify").ok();
        clone
            .git("push -q origin HEAD")
            .blocked_by(rule)
            .never_says("pre-receive");
        clone.git("reset -q --hard HEAD~").ok();
    }
}

#[test]
fn without_the_roster_a_hook_passes_only_what_could_need_no_approval() {
    let clone = clone(&hosted(), "--sparse --filter=blob:none", "web");
    commit_and_push_notes(&clone, "one");
    clone.run(GATE).exits(2).says("sparse-checkout add");
    clone.append(REVIEWER, "Be brief.\n");
    clone.git("commit -qam prose").ok();
    for (path, old, new) in [(REVIEWER, "opus", "haiku"), ("AGENTS.md", OPUS, SONNET)] {
        clone.replace(path, old, new);
        clone
            .git("commit -qam change")
            .exits(1)
            .says("git sparse-checkout add .agentguard");
        clone.git("reset -q --hard").ok();
    }
}

#[test]
fn a_file_that_a_hook_passed_over_is_checked_once_it_is_fetched() {
    const TESTER: &str = "api/.claude/agents/tester.md";
    let project = hosted();
    project.replace(TESTER, "opus", "haiku");
    project
        .sh("git commit -qam weaker --no-verify; git -C ../server.git fetch -q ../work HEAD:topic")
        .ok();
    let clone = clone(
        &project,
        "--sparse --filter=blob:none --branch topic",
        "web scripts .agentguard",
    );
    clone.run("hook pre-commit").ok();
    clone.git(&format!("show HEAD:{TESTER}")).ok();
    clone.run("hook pre-commit").blocked_by("model-downgrade");
}

#[test]
fn an_approval_that_was_passed_over_counts_once_it_is_fetched() {
    let project = with_approvals(5);
    project
        .git("-C ../server.git config uploadpack.allowFilter true")
        .ok();
    let clone = project.clone_of_server("clone", "--filter=blob:none");
    project.replace(LEAD, "sonnet", "opus");
    project.approve_as("alice", "--all").ok();
    project.push_to_main().ok();
    clone.git("fetch -q").ok();
    age(&clone);
    let gate = "gate --role lead --model sonnet";
    clone.run(gate).ok();
    clone.git("diff HEAD origin/main").ok();
    clone.run(gate).blocked_by("model-downgrade");
}
