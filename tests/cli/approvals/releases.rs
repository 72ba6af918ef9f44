//! A release branch has its own approved state, but takes nothing that the default branch has given up.

use crate::support::*;

const INVALID: &str = "signature-invalid";

fn released() -> Project {
    let project = Project::team(1);
    project.git("push -q origin main:release/1").ok();
    project
}

fn push_to_the_release(project: &Project) -> Output {
    project
        .sh("git add -A; git commit -q --allow-empty -m change; git push -q origin HEAD:release/1")
}

#[test]
fn a_grant_that_main_has_given_up_needs_an_approval_of_its_own_there() {
    for (is_signed, rule) in [(true, INVALID), (false, "privilege-widened")] {
        let project = released();
        project.set_grant(SETTINGS, "curl", true);
        project.approve_as("alice", "").ok();
        project.push_to_main().ok();
        project.git("branch granted").ok();
        project.set_grant(SETTINGS, "curl", false);
        if is_signed {
            project.sign_as("alice", "").ok();
        }
        project.push_to_main().ok();
        project
            .land_on("release/1", "granted", "merge")
            .blocked_by(rule);
        project
            .approve_as("alice", "--base origin/release/1")
            .ok()
            .says("curl");
        push_to_the_release(&project).ok();
    }
}

#[test]
fn mains_policy_counts_there_too() {
    let project = released();
    project.branch("topic");
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("bob", "").ok();
    project.commit().ok();
    let (revoked, _) = project.approvals().remove(0);
    project.start("main", "origin/main");
    project
        .sh(&format!(
            "sed -i /carol/d {POLICY}; echo 'revoked: [\"{revoked}\"]' >> {POLICY}"
        ))
        .ok();
    project.sign_as("alice", "").ok();
    project.push_to_main().ok();
    project
        .land_on("release/1", "topic", "merge")
        .blocked_by(INVALID)
        .says("is revoked");

    for (signer, lands) in [("carol", false), ("bob", true)] {
        for edit in [
            "echo 'ignore: [web]' >> .agentguard/policy.yaml",
            "sed -i s/opus/haiku/ .claude/agents/lead.md",
        ] {
            project.start("release/1", "origin/release/1");
            project.sh(edit).ok();
            project.approve_as(signer, "").ok();
            assert_eq!(
                push_to_the_release(&project).code == 0,
                lands,
                "{signer}: {edit}"
            );
        }
    }
}

#[test]
fn a_retirement_that_main_has_ended_retires_no_other_branch() {
    let project = released();
    project.sign_as("alice", "--retire --reason done").ok();
    project.push_to_main().ok();
    project.git("branch retired").ok();
    project.sign_as("alice", "").ok();
    project.push_to_main().ok();
    project
        .land_on("release/1", "retired", "merge")
        .blocked_by(INVALID);
    project.land_on("release/1", "main", "merge").ok();
}

#[test]
fn a_cherry_pick_lands_or_is_signed_again_on_the_branch() {
    let project = released();
    for (program, policy) in [("curl", ""), ("make", "unknown_agents: deny\n")] {
        project.start("main", "origin/main");
        project.append(POLICY, policy);
        project.sign_as("alice", "").ok();
        project.push_to_main().ok();
        project.set_grant(SETTINGS, program, true);
        project.approve_as("alice", "").ok();
        project.push_to_main().ok();
        project.start("release/1", "origin/release/1");
        project.git("cherry-pick main").ok();
        if !policy.is_empty() {
            push_to_the_release(&project).blocked_by(INVALID);
            project
                .sign_as("alice", "--allow-weaker")
                .ok()
                .says("is taken out");
        }
        push_to_the_release(&project).ok();
    }
}
