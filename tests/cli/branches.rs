//! `verify --all-branches`.

use crate::support::*;

const AGENT: &str = ".claude/agents/reviewer.md";

/// Its first commit predates the guard. The branch `stale` lacks the newest roster.
fn with_a_past() -> Project {
    let project = Project::empty();
    project.write(AGENT, &agent("reviewer", "model: claude-sonnet-4.6"));
    project.write(SETTINGS, r#"{"permissions": {"allow": ["Bash(curl *)"]}}"#);
    project.commit().ok();
    project.git("branch ancient").ok();
    project.init("").ok();
    project.commit().ok();
    project.git("branch stale").ok();
    project.replace(AGENT, SONNET, OPUS);
    project.remove(SETTINGS);
    project.write(".claude/agents/new.md", &agent("new", "model: opus"));
    project.approve().ok();
    project.commit().ok();
    project
}

fn commit_on(project: &Project, branch: &str, path: &str, text: &str) {
    project.git(&format!("checkout -q {branch}")).ok();
    project.write(path, text);
    project.commit_unchecked();
    project.git("checkout -q main").ok();
}

#[test]
fn branches_that_are_only_behind_are_no_errors() {
    let project = with_a_past();
    commit_on(&project, "stale", "notes.txt", "Work.");
    commit_on(&project, "ancient", "AGENTS.md", "Prose.");
    project.sh("git switch -q --orphan site && echo hi > index.html && git add index.html && git commit -qnm site && git switch -q main").ok();
    let anchored = format!("verify --all-branches --trust {}", project.approvals()[0].0);
    for (ci, line) in [
        ("", "verify --all-branches"),
        ("true", "verify --all-branches"),
        ("", &anchored),
    ] {
        assert_eq!(
            project.with_env("CI", ci).rules(line),
            "roster-behind*",
            "{line}"
        );
    }
}

#[test]
fn a_hook_is_found_however_old_its_branch_is() {
    for start in ["main", "stale", "ancient"] {
        let project = with_a_past();
        project.git(&format!("branch side {start}")).ok();
        commit_on(&project, "side", ".claude/settings.local.json", PLANTED);
        project.run("verify").ok();
        project
            .run("verify --all-branches")
            .blocked_by("privilege-widened")
            .says("on refs/heads/side")
            .never_says("error[role-missing]");
    }
}

#[test]
fn remote_branches_a_server_and_an_unrelated_history_are_checked_too() {
    let project = with_a_past();
    let server = project.add_server(false);
    project.git("switch -q --orphan side").ok();
    project.write(SETTINGS, PLANTED);
    project.commit_unchecked();
    project
        .sh("git push -q --no-verify origin side && git switch -q main && git branch -qD side")
        .ok();
    for (place, name) in [
        (&project, "refs/remotes/origin/side"),
        (&server, "refs/heads/side"),
    ] {
        let report = place
            .run("verify --all-branches --format json")
            .exits(1)
            .json();
        assert_eq!(
            (
                &report["findings"][0]["rule"],
                &report["findings"][0]["ref"]
            ),
            (&"privilege-widened".into(), &name.into())
        );
    }
}

#[test]
fn a_branchs_own_roster_counts_while_its_signer_is_trusted() {
    let project = with_a_past();
    project.git("checkout -q stale").ok();
    project.write(SETTINGS, PLANTED);
    project
        .sign_as("alice", "--allow-weaker --reason agreed --base stale")
        .ok();
    project.commit_unchecked();
    project.git("checkout -q main").ok();
    assert_eq!(project.rules("verify --all-branches"), "roster-behind*");

    project.replace(
        POLICY,
        &project.public_key("alice"),
        &project.public_key("successor"),
    );
    project.approve().ok();
    project.sign_as("successor", "--allow-weaker").ok();
    project.commit().ok();
    project
        .run("verify --all-branches")
        .blocked_by("privilege-widened");
}

#[test]
fn a_branch_cannot_go_back_to_a_looser_policy() {
    for (loose, tight) in [
        ("ignore: [tools]", "ignore: []"),
        ("rules: {privilege-widened: off}", "rules: {}"),
    ] {
        let project = Project::signed_with(&[(AGENT, &agent("reviewer", "model: opus"))]);
        project.add_to_policy(loose);
        project.git("branch side").ok();
        project.add_to_policy(tight);
        project.run("verify --all-branches").ok();
        commit_on(&project, "side", "tools/.claude/settings.json", PLANTED);
        project
            .run("verify --all-branches")
            .blocked_by("privilege-widened");
        project.run("inventory --all-branches").says("hooks:");
        project.git("checkout -q side").says("brought power");
    }
}

#[test]
fn a_branch_in_format_1_is_held_to_the_upgraded_default() {
    let project = Project::in_format_1(&[(AGENT, &agent("reviewer", "model: opus"))]);
    project.git("branch side").ok();
    commit_on(&project, "side", SETTINGS, PLANTED);
    assert_eq!(project.rules("verify --all-branches"), "privilege-widened");
    project.sign_as("alice", "--upgrade").ok();
    project.commit().ok();
    project
        .run("verify --all-branches")
        .blocked_by("privilege-widened");
}

#[test]
fn a_request_counts_as_in_any_other_check_and_an_old_fault_is_not_the_branchs() {
    let project = with_a_past();
    project
        .sh("git branch -qD stale ancient && git switch -qc side")
        .ok();
    project.write(SETTINGS, PLANTED);
    project.run("request --reason please").ok();
    project.commit().ok();
    assert_eq!(project.rules("verify --all-branches"), "approval-pending*");
    project
        .with_env("CI", "true")
        .run("verify --all-branches")
        .blocked_by("privilege-widened");

    project
        .sh("git switch -q main && git merge -q --ff-only side")
        .ok();
    project
        .run("verify --all-branches")
        .blocked_by("privilege-widened");
    project.git("revert --no-edit HEAD").ok();
    project
        .run("verify --all-branches --base main")
        .ok()
        .says("warning[privilege-widened]");
}

#[test]
fn a_branch_from_before_adoption_answers_for_what_is_unsafe_or_required() {
    let project = Project::empty();
    project.write(".claude/agents/a.md", &agent("a", "model: opus"));
    project.commit().ok();
    project.git("branch before").ok();
    project.write(POLICY, "require: [{roles: [reviewer], deny: [shell]}]\n");
    project.init("--no-hooks").ok();
    project.commit().ok();
    for (edit, rules) in [
        ("echo a > notes", "roster-behind*"),
        ("ln -s /tmp .codex", "path-unsafe roster-behind*"),
        (
            "sed 's/name: a/name: reviewer/' .claude/agents/a.md > .claude/agents/b.md",
            "requirement-unmet roster-behind*",
        ),
    ] {
        project
            .sh(&format!("git checkout -q -B old before && {edit}"))
            .ok();
        project.commit().ok();
        project.git("checkout -q main").ok();
        assert_eq!(project.rules("verify --all-branches"), rules, "{edit}");
    }
}
