//! Backing out needs a signer, and no administrator.

use crate::support::team::*;
use crate::support::*;

#[test]
fn after_the_last_roster_every_check_passes_in_silence() {
    let project = Project::team(2);
    project.git("branch stale").ok();
    project
        .sign_as("alice", "--retire")
        .exits(2)
        .says("--reason");
    project
        .sign_as("wendy", "--retire --reason done")
        .blocked_by("signature-invalid");
    project
        .sign_as("alice", "--retire --reason done")
        .ok()
        .says("is retired");
    project.push_to_main().blocked_by("roster-pending");
    project
        .run("gate --role lead --model haiku")
        .blocked_by("model-downgrade");
    project
        .sign_as("bob", "--allow-weaker")
        .ok()
        .says("is retired");
    project.push_to_main().ok();

    for start in ["stale", "origin/main"] {
        project.start("topic", start);
        project.replace(LEAD, "opus", "haiku");
        project.write(SETTINGS, PLANTED);
        project.git("add -A").ok();
        for command in [
            "verify",
            "verify --base origin/main",
            "gate --role lead --model haiku",
        ] {
            assert_eq!(project.rules(command), "", "{command}");
        }
        assert_eq!(project.run("hook pre-commit").ok().text(), "");
        assert_eq!(project.run("exec echo started").ok().text(), "started\n");
    }
    assert_eq!(project.push_to_main().ok().text(), "");
    project.run("status").ok().says("is retired");

    project
        .run(&format!(
            "init --force --no-hooks --key {}",
            project.key("mallory")
        ))
        .ok();
    project.push_to_main().blocked_by("trust-broken");
    project.start("topic", "origin/main");
    project
        .approve_as("mallory", "")
        .blocked_by("signature-invalid");
    for signer in ["alice", "bob"] {
        project
            .approve_as(signer, "")
            .ok()
            .says("starts again")
            .says("haiku");
    }
    project.push_to_main().ok();
    project.replace(LEAD, "tools: Read", "tools: Bash");
    project.push_to_main().blocked_by("privilege-widened");
}

#[test]
fn an_organisations_requirements_outlast_it() {
    let project = Project::team(1);
    let org = project.sibling("org");
    project.git("init -q ../org").ok();
    org.write(
        POLICY,
        "version: 1\nrequire: [{ kinds: [agent], model: [opus] }]\n",
    );
    org.init("").ok();
    org.commit().ok();
    project.sign_as("alice", "--retire --reason done").ok();
    project.push_to_main().ok();
    project.replace(LEAD, "opus", "haiku");
    assert_eq!(project.rules("verify --org ../org"), "requirement-unmet");
}
