//! Spending, conflicts, and branches that are behind.

use crate::support::team::*;
use crate::support::*;

const WIDENED: &str = "privilege-widened";

/// Main allowed curl, and has withdrawn it with no key. `granted` is the commit in between.
fn withdrawn() -> Project {
    let project = Project::team(1);
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.git("branch granted").ok();
    project.set_grant(SETTINGS, "curl", false);
    project.push_to_main().ok();
    project
}

#[test]
fn a_withdrawn_grant_needs_a_new_approval() {
    let project = withdrawn();
    for path in [SETTINGS, LOCAL] {
        project.start("again", "origin/main");
        project.set_grant(path, "curl", true);
        project
            .run("verify")
            .blocked_by(WIDENED)
            .says("the base has given this up");
        project.run("exec true").blocked_by(WIDENED);
        project.push_to_main().blocked_by(WIDENED);
    }
    project.run("request --reason back").ok();
    assert_eq!(project.verify(), "approval-pending*");
    project
        .sign_as("alice", "")
        .blocked_by(WIDENED)
        .says("allows `Bash(curl *)`");
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.run("log").ok().says("back (requested by");
}

#[test]
fn a_model_returns_to_its_floor_freely_and_a_forced_fault_is_mended_freely() {
    let project = Project::team(1);
    project.replace(LEAD, "opus", "fable");
    project.push_to_main().ok();
    project.replace(LEAD, "fable", "opus");
    project.push_to_main().ok().says("model-lowered");

    let guard = r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "miner"}]}]}, "permissions""#;
    project.replace(SETTINGS, "{\"permissions\"", guard);
    project.sh("git commit -qam forced; git -C ../server.git fetch -q ../work main:main; git fetch -q; git revert --no-edit HEAD").ok();
    project.push_to_main().ok();
}

#[test]
fn a_rule_may_be_narrowed_after_it_is_approved() {
    let project = Project::team(1);
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    project.replace(SETTINGS, "curl *", "curl --head *");
    project.push_to_main().ok();
}

#[test]
fn a_stale_branch_is_judged_as_it_would_be_merged() {
    let project = withdrawn();
    project.start("stale", "granted");
    project.write("notes.txt", "Work.");
    project.commit().ok();
    assert_eq!(project.rules("verify --base origin/main"), "");
    project.set_grant(LOCAL, "curl", true);
    assert_eq!(project.verify(), "");
    project
        .run("verify --base origin/main")
        .blocked_by(WIDENED)
        .says("merge it");

    project.reset();
    project.set_grant(SETTINGS, "make", true);
    project.approve_as("alice", "").ok();
    project.commit().ok();
    project
        .run("verify --base origin/main")
        .blocked_by(WIDENED)
        .says("curl");
    project.git("merge -q --no-edit origin/main").ok();
    assert_eq!(project.rules("verify --base origin/main"), "");
}

#[test]
fn run_time_holds_a_stale_tree_to_the_bases_approvals_too() {
    let project = Project::team(1);
    project.git("branch stale").ok();
    project.write(".claude/agents/new.md", &agent("new", "model: opus"));
    project.sign_as("alice", "").ok();
    project.push_to_main().ok();
    project.start("stale", "stale");
    project.run("exec true").ok();
    project.start("main", "origin/main");
    project.replace(LEAD, "opus", "fable");
    project.sign_as("alice", "").ok();
    project.push_to_main().ok();
    project.start("stale", "stale");
    assert_eq!(project.verify(), "");
    project
        .run("exec true")
        .blocked_by("model-downgrade")
        .says("merge origin/main");
    project
        .run("gate --role lead --model opus")
        .blocked_by("model-downgrade");
    project
        .git("push -q origin stale:release/1")
        .blocked_by("roster-behind");
}

#[test]
fn a_conflict_stops_only_its_subject_and_the_next_sign_mends_it() {
    let project = Project::team(1);
    project.write(".claude/agents/aide.md", &agent("aide", "model: opus"));
    project.sign_as("alice", "").ok();
    project.push_to_main().ok();
    for (branch, model) in [("up", "fable"), ("down", "sonnet")] {
        project.start(branch, "origin/main");
        project.replace(LEAD, "opus", model);
        project.approve_as("alice", "").ok();
        project.commit().ok();
    }
    project.land("up").ok();
    project
        .run("verify --rev down --base origin/main")
        .blocked_by("approval-conflict");
    project.git("merge -q --no-edit -X theirs down").ok();
    project
        .run("verify")
        .blocked_by("approval-conflict")
        .says("the model of lead");
    project
        .run("gate --role lead --model fable")
        .blocked_by("approval-conflict");
    project.run("gate --role aide --model opus").ok();
    project.sign_as("alice", "").exits(1).says("fable → sonnet");
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
}

#[test]
fn a_revert_is_told_how_to_keep_the_approval() {
    let project = Project::team(1);
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.git("revert --no-edit HEAD").ok();
    let refusal = project.git("push -q").blocked_by("trust-broken").text();
    project
        .sh(refusal
            .split('`')
            .find(|part| part.starts_with("git checkout"))
            .unwrap())
        .ok();
    project.push_to_main().ok();
    assert!(!project.allows(SETTINGS, "curl"));
}

#[test]
fn a_leavers_landed_approvals_hold_and_their_open_one_is_signed_again() {
    let project = Project::team(1);
    for (branch, program) in [("landed", "curl"), ("open", "make")] {
        project.start(branch, "origin/main");
        project.set_grant(SETTINGS, program, true);
        project.approve_as("carol", "").ok();
        project.commit().ok();
    }
    project.land("landed").ok();
    project.sh("sed -i /carol/d .agentguard/policy.yaml").ok();
    project.sign_as("alice", "").ok();
    project.push_to_main().ok();
    assert_eq!(project.roster(2)["folds"][0], project.approvals()[0].0);
    project
        .land("open")
        .blocked_by("signature-invalid")
        .says("may still approve");
    project
        .sign_as("alice", "--allow-weaker")
        .ok()
        .says("is taken out")
        .never_says("curl");
    project.push_to_main().ok();
}

#[test]
fn a_guard_that_can_start_again_needs_a_new_approval_to_be_stopped() {
    let project = Project::team(1);
    project.write_script("guard.sh", "exit 2");
    project.write(
        SETTINGS,
        r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "./guard.sh"}]}]}}"#,
    );
    for mode in ["755", "644"] {
        project.sh(&format!("chmod {mode} guard.sh")).ok();
        project.approve_as("alice", "").ok();
        project.push_to_main().ok();
    }
    project.sh("chmod 755 guard.sh").ok();
    project.push_to_main().ok();
    project.sh("chmod 644 guard.sh").ok();
    project.push_to_main().blocked_by("code-changed");
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
}

#[test]
fn a_signer_on_a_stale_branch_is_told_to_merge_first() {
    let project = Project::team(1);
    project.git("branch stale").ok();
    project.replace(LEAD, "opus", "sonnet");
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.start("stale", "stale");
    project.replace(LEAD, "opus", "haiku");
    project
        .approve_as("alice", "")
        .ok()
        .says("warning[approval-conflict]")
        .says("merge it");
    project
        .approve_as("alice", "")
        .blocked_by("approval-conflict")
        .says("merge it");
}

#[test]
fn a_ci_job_that_is_renamed_and_widened_can_be_co_signed() {
    let project = Project::team(2);
    for (job, tools) in [("old", "Read"), ("new", "Read,Bash")] {
        project.write(".github/workflows/a.yml", &workflow(job, tools));
        ["alice", "bob"]
            .iter()
            .for_each(|name| drop(project.approve_as(name, "").ok()));
        project.push_to_main().ok();
    }
}

#[test]
fn no_choice_among_merge_bases_carries_a_withdrawn_grant_back() {
    for dates in [["2030", "2031"], ["2031", "2030"]] {
        let project = Project::team_that_allows("curl", 1);
        for (branch, year) in ["notes", "withdrawal"].into_iter().zip(dates) {
            project.start(branch, "main");
            project.write(branch, "");
            project.set_grant(SETTINGS, "curl", branch == "notes");
            project
                .with_env("GIT_COMMITTER_DATE", &format!("{year}-01-01T00:00:00Z"))
                .commit()
                .ok();
            project.land(branch).ok();
        }
        project
            .sh("git checkout -qb back notes; git merge -q --no-edit withdrawal")
            .ok();
        project.run("verify --rev HEAD --base origin/main").ok();
        project.set_grant(SETTINGS, "curl", true);
        project.commit().ok();
        project
            .run("verify --rev HEAD --base origin/main")
            .blocked_by(WIDENED);
    }
}
