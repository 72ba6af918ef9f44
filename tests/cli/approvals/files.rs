//! The files of format 3, and the key that signs them.

use crate::support::team::*;
use crate::support::*;

#[test]
fn one_rule_among_two_hundred_agents_is_under_forty_lines_to_review() {
    let project = Project::empty();
    for number in 0..200 {
        project.write(
            &format!(".claude/agents/a{number}.md"),
            &agent(&format!("a{number}"), "model: opus\ntools: Read"),
        );
    }
    project.init("").ok();
    project.commit().ok();
    project.replace(".claude/agents/a7.md", "Read\n", "Read, Bash\n");
    project.approve().ok();
    let added = project
        .sh("git add -A; git diff --cached")
        .ok()
        .says("a7: tool added: Bash")
        .stdout;
    assert!(added.lines().filter(|line| line.starts_with('+')).count() < 40);
}

#[test]
fn line_ends_change_nothing_and_any_other_edit_is_named() {
    let project = Project::team(1);
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    let (digest, _) = project.approvals().remove(0);
    project
        .sh("sed -i 's/$/\\r/' .agentguard/rosters/* .agentguard/approvals/*")
        .ok();
    assert_eq!(project.rules(&format!("verify --trust {digest}")), "");
    project.replace(
        &format!("{APPROVALS}/{digest}.approval"),
        "agreed",
        "urgent",
    );
    project
        .run("verify")
        .blocked_by("signature-invalid")
        .says("has been edited");
    project
        .run(&format!("verify --trust {digest}"))
        .blocked_by("trust-broken");
}

#[test]
fn an_approval_that_cannot_be_understood_never_passes() {
    let project = Project::team(1);
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    let honest = project.newest_approval();
    for (field, value, code) in [
        ("version", 4.into(), 2),
        ("coverage", 99.into(), 2),
        ("quorum", 1.into(), 2),
        ("changes", serde_json::json!([]), 1),
        ("serial", 2.into(), 1),
        ("roster", sha256(b"another chain").into(), 1),
    ] {
        project.forge_approval(&["alice"], |approval| {
            *approval = honest.clone();
            approval[field] = value;
        });
        project.run("verify").exits(code).says(APPROVALS);
    }
}

#[test]
fn the_file_that_stops_an_older_release_must_stay() {
    let project = Project::team(1);
    project.write(&json_path(1), "{\n\t\"version\": 3\n}\n");
    assert_eq!(project.verify(), "");
    project.remove(&json_path(1));
    assert_eq!(project.verify(), "trust-broken");
}

#[test]
fn a_reformatted_roster_of_an_older_format_is_named_with_its_cause() {
    let project = Project::from_fixture("format-v2/repository");
    project.write(&json_path(1), &project.roster(1).to_string());
    project
        .run("verify")
        .blocked_by("signature-invalid")
        .says("formatter");
}

#[test]
fn sign_remembers_the_key_that_init_was_given() {
    let project = Project::empty();
    project.write(LEAD, &agent("lead", "model: opus"));
    project.key("alice");
    project
        .at(".claude")
        .run("init --key ../../alice --signer alice")
        .ok();
    project.commit().ok();
    project.replace(LEAD, "opus", "sonnet");
    project
        .run("sign --allow-weaker --reason cost")
        .ok()
        .says("signed approval");
    project
        .sh("git grep -c alice -- . ':!.agentguard'")
        .exits(1);
    project.remove("../alice");
    project
        .run("sign")
        .exits(2)
        .says("git config agentguard.key");
}

#[test]
fn a_signer_who_signs_again_before_the_others_replaces_their_own_approval() {
    let project = Project::team(2);
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "--until 20d").ok();
    project.write(SETTINGS, &allowing(|program| program == "make"));
    project
        .sign_as("alice", "--allow-weaker")
        .ok()
        .says("is taken out")
        .says("ends on");
    assert_eq!(project.approvals().len(), 1);
    project
        .approve_as("bob", "")
        .ok()
        .says("make")
        .never_says("curl");
    project.push_to_main().ok();
}

#[test]
fn the_folder_of_approvals_cannot_be_moved_or_respelled() {
    let project = Project::team(1);
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    for place in [
        "elsewhere; ln -s ../elsewhere .agentguard/approvals",
        ".agentguard/Approvals",
    ] {
        project.start("topic", "origin/main");
        project.sh(&format!("git mv {APPROVALS} {place}")).ok();
        project.push_to_main().blocked_by("path-unsafe");
    }
}
