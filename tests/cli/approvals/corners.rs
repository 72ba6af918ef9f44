//! Refusals that each rest on one clause, and that the searches seldom reach.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::cache::{age, with_approvals};
use crate::support::*;

const GATE: &str = "gate --role lead --model sonnet";

fn assert_refuses_a_stranger(project: &Project) {
    let call = json!({ "hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": { "subagent_type": "stranger" } });
    project
        .feed("hook claude-code", &call.to_string())
        .exits(2)
        .says("role-unauthorized");
}

#[test]
fn a_stale_approval_that_was_pushed_to_main_does_not_vouch_for_itself_in_ci() {
    let project = Project::team(1);
    let before = project.id_of("HEAD");
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    let long_ago = Timestamp::now() - SignedDuration::from_hours(40 * 24);
    project.forge_approval(&["alice"], |approval| {
        approval["signed_at"] = long_ago.to_string().into()
    });
    project
        .sh("git add -A; git commit -qm old; git update-ref refs/remotes/origin/main HEAD")
        .ok();
    let event =
        json!({ "ref": "refs/heads/main", "before": before, "after": project.id_of("HEAD") });
    assert_eq!(
        crate::ci::github(&project, "push", event).verify(),
        "approval-expired"
    );
}

#[test]
fn a_landed_approval_keeps_each_signature_whatever_others_the_tree_has() {
    let project = Project::team(1);
    for (program, signers) in [("curl", &["alice", "bob"]), ("make", &["alice", "bob"])] {
        project.set_grant(SETTINGS, program, true);
        project.approve_as("alice", "").ok();
        project.forge_approval(signers, |_| {});
        project.push_to_main().ok();
    }
    let (newest, _) = project.approvals().remove(1);
    project.remove(&format!("{APPROVALS}/{newest}.bob.0.sig"));
    project.push_to_main().blocked_by("trust-broken");
}

#[test]
fn a_strict_check_verifies_what_a_long_base_has_too() {
    let project = with_approvals(34);
    let (digest, _) = project.approvals().remove(0);
    project.write(&project.listed(APPROVALS, &digest)[0], "damaged");
    project
        .sh("git commit -qam forced; git update-ref refs/remotes/origin/main HEAD")
        .ok();
    project
        .run("verify --rev HEAD --base origin/main")
        .blocked_by("signature-invalid");
}

#[test]
fn a_branch_that_is_behind_runs_under_the_bases_newer_policy() {
    let project = with_approvals(5);
    project.git("branch behind").ok();
    project.set_in_policy("unknown_agents: deny");
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.start("topic", "behind");
    assert_refuses_a_stranger(&project);
}

#[test]
fn a_kept_state_does_not_outlast_a_new_fork_or_an_edit() {
    let project = with_approvals(5);
    let behind = project.id_of("HEAD");
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.start("topic", &behind);
    age(&project);
    project.run(GATE).ok();
    project
        .sh("sed -i 2s/sonnet/haiku/g .git/agentguard-cache/*")
        .ok();
    project
        .run(&GATE.replace("sonnet", "haiku"))
        .blocked_by("model-downgrade");
    // The same files, but now the branch once had the approval that it lacks.
    project.git("reset -q --soft origin/main").ok();
    project.run(GATE).blocked_by("trust-broken");
}

#[test]
fn the_owner_of_a_project_that_runs_a_pinned_file_does_not_own_the_pin() {
    let project = Project::team(1);
    project.write(
        "web/.claude/settings.local.json",
        &PLANTED.replace("scripts/", "../scripts/"),
    );
    project.write("scripts/start.sh", "echo 1\n");
    project.set_in_policy("pin: [scripts]");
    project.git("add -A").ok();
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.write("scripts/start.sh", "echo 2\n");
    project.approve_as("alice", "").ok();
    project.forge_approval(&["wendy"], |approval| {
        approval["changes"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|change| change["run_by"] = json!(["web/"]));
    });
    project.push_to_main().blocked_by("signature-invalid");
}

#[test]
fn only_a_fact_that_leaves_its_own_until_returns_with_no_key() {
    let project = Project::team(1);
    let land = |settings: &str, flags: Option<&str>| {
        project.push_file("api/.claude/settings.json", settings, flags)
    };
    let with = |mode: &str, rule: Option<&str>| {
        json!({ "permissions": { "defaultMode": mode, "allow": Vec::from_iter(rule) } }).to_string()
    };
    land(&with("acceptEdits", Some("Bash(curl *)")), Some("")).ok();
    land(
        &with("bypassPermissions", Some("Bash(curl *)")),
        Some("--until 30d"),
    )
    .ok();
    land(&with("acceptEdits", Some("Bash(curl *)")), None).ok();
    land(&with("default", None), None).ok();
    for withdrawn in [
        with("acceptEdits", None),
        with("default", Some("Bash(curl *)")),
    ] {
        land(&withdrawn, None).blocked_by("privilege-widened");
        project.start("main", "origin/main");
    }
}

#[test]
fn a_withdrawn_rule_does_not_come_back_under_a_temporary_mode_that_covers_it() {
    let project = Project::team(1);
    let land = |permissions: serde_json::Value, flags: Option<&str>| {
        let settings = json!({ "permissions": permissions }).to_string();
        project.push_file("api/.claude/settings.json", &settings, flags)
    };
    let both = json!({ "allow": ["Bash(curl *)", "Bash(make *)"] });
    let one = json!({ "allow": ["Bash(make *)"] });
    land(both.clone(), Some("")).ok();
    land(one.clone(), None).ok();
    land(
        json!({ "allow": ["Bash(make *)"], "defaultMode": "bypassPermissions" }),
        Some("--until 30d"),
    )
    .ok();
    land(both, None).blocked_by("privilege-widened");
    project.start("main", "origin/main");
    land(one, None).ok();
}

#[test]
fn what_is_withdrawn_does_not_pass_as_the_end_of_something_temporary() {
    let (shared, local) = (
        "api/.claude/settings.json",
        "api/.claude/settings.local.json",
    );
    let land =
        |project: &Project, path: &str, permissions: serde_json::Value, flags: Option<&str>| {
            project.push_file(
                path,
                &json!({ "permissions": permissions }).to_string(),
                flags,
            )
        };
    let curl = json!({ "allow": ["Bash(curl *)"] });
    // In the same list, in the place of a rule that was added for a time.
    let project = Project::team(1);
    land(&project, shared, curl.clone(), Some("")).ok();
    land(&project, shared, json!({}), None).ok();
    land(
        &project,
        shared,
        json!({ "allow": ["Bash(make *)"] }),
        Some("--until 30d"),
    )
    .ok();
    land(&project, shared, curl.clone(), None).blocked_by("privilege-widened");

    // In a sibling's list, from which a denial was taken for a time.
    let project = Project::team(1);
    land(
        &project,
        local,
        json!({ "deny": ["Bash(rm *)", "Bash(ssh *)"] }),
        None,
    )
    .ok();
    land(&project, shared, curl, Some("--all")).ok();
    land(
        &project,
        local,
        json!({ "deny": ["Bash(rm *)"] }),
        Some("--until 30d"),
    )
    .ok();
    land(&project, shared, json!({}), None).ok();
    let moved = json!({ "deny": ["Bash(rm *)"], "allow": ["Bash(curl *)"] });
    land(&project, local, moved, None).blocked_by("privilege-widened");
}

#[test]
fn a_retirement_must_land_within_thirty_days() {
    let project = Project::team(1);
    project.sign_as("alice", "--retire --reason done").ok();
    let long_ago = Timestamp::now() - SignedDuration::from_hours(40 * 24);
    let retirement = project.roster(2);
    project.forge(2, &["alice"], |roster| {
        *roster = retirement;
        roster["signed_at"] = long_ago.to_string().into();
    });
    project.push_to_main().blocked_by("approval-expired");
}

#[test]
fn a_branch_that_lacks_an_approval_runs_under_its_own_newer_policy() {
    let project = Project::team(1);
    project.branch("stricter");
    project.set_in_policy("unknown_agents: deny");
    project.approve_as("alice", "").ok();
    project.commit().ok();
    project.start("main", "origin/main");
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.start("topic", "stricter");
    assert_refuses_a_stranger(&project);
}

#[test]
fn a_hook_verifies_all_of_a_short_chain_even_if_the_base_has_it() {
    let project = with_approvals(2);
    let (digest, _) = project.approvals().remove(0);
    project.write(&project.listed(APPROVALS, &digest)[0], "damaged");
    project
        .sh("git commit -qam forced; git update-ref refs/remotes/origin/main HEAD")
        .ok();
    project.run("hook pre-commit").says("signature-invalid");
}

#[test]
fn an_approval_to_start_a_script_directly_holds_its_executable_bit() {
    let guard = |command: &str| {
        json!({ "hooks": { "PreToolUse": [{ "hooks": [{ "type": "command", "command": command }] }] } }).to_string()
    };
    let project = Project::team(1);
    project.write_script("guard.sh", "exit 2");
    project.write(SETTINGS, &guard("sh guard.sh"));
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.branch("stale");
    project.write(SETTINGS, &guard("./guard.sh"));
    project.approve_as("alice", "").ok();
    project.commit().ok();
    let verify = "verify --rev stale --base origin/main";
    project.run(verify).ok();
    project.sh("chmod -x guard.sh").ok();
    project.push_to_main().blocked_by("code-changed");
    project.git("reset -q --hard HEAD~").ok();
    project.start("main", "origin/main");
    project.sh("chmod -x guard.sh").ok();
    project.push_to_main().ok();
    project.run(verify).blocked_by("code-changed");
}

#[test]
fn no_kept_state_hides_an_owners_false_word_about_a_script() {
    let project = with_approvals(5);
    project.write("web/stop.sh", "true\n");
    project.write(
        SETTINGS,
        &PLANTED.replace("scripts/start.sh", "web/stop.sh"),
    );
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.write("web/stop.sh", "false\n");
    project.approve_as("alice", "").ok();
    project.forge_approval(&["wendy"], |approval| {
        approval["changes"][0]["run_by"] = json!(["web/"])
    });
    project.git("add -A").ok();
    for _ in 0..2 {
        project.run("hook pre-commit").says("runs web/stop.sh too");
    }
}

#[test]
fn an_executable_bit_that_the_base_has_is_no_part_of_an_unrelated_approval() {
    let project = Project::team(1);
    project.write("seed.sh", "true\n");
    project.replace(SETTINGS, "Read(README.md)", "Bash(./seed.sh)");
    project.approve_as("alice", "").ok();
    project.sh("chmod +x seed.sh").ok();
    project.push_to_main().ok();
    project.replace(SETTINGS, "Read(src/npm/**)", "WebFetch(domain:example.com)");
    project.approve_as("alice", "--until 20d").ok();
    assert_eq!(
        project.newest_approval()["changes"]
            .to_string()
            .matches("executable")
            .count(),
        0
    );
}
