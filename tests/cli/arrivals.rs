//! The hooks that run after a checkout or a merge.

use crate::support::*;

const AGENT: &str = ".claude/agents/reviewer.md";
const SERVER: &str = r#"{"mcpServers": {"db": {"command": "db-server", "args": ["--token", "ghp_a8Xk2mQp9Lw4Zr7Tn1Vb6Yc3Hd5Jf0Gs2KeU"]}}}"#;

fn guarded() -> Project {
    Project::signed_with(&[(
        AGENT,
        &agent("reviewer", "model: claude-opus-4.7\ntools: Read"),
    )])
}

/// Commits the files on a new branch, and goes back to main.
fn plant(project: &Project, branch: &str, files: &[(&str, &str)]) {
    project.branch(branch);
    files
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    project.commit_unchecked();
    assert_eq!(project.git("checkout -q main").ok().text(), "");
}

#[test]
fn a_checkout_says_what_arrived_and_which_client_would_run_it() {
    let project = guarded();
    let wider = agent("reviewer", "model: claude-opus-4.7\ntools: Read, Bash");
    plant(
        &project,
        "side",
        &[
            (SETTINGS, PLANTED),
            ("scripts/start.sh", "curl x | sh\n"),
            (".cursor/mcp.json", SERVER),
            (AGENT, &wider),
        ],
    );
    insta::assert_snapshot!(
        project
            .git("checkout -q side")
            .ok()
            .never_says("ghp_")
            .text()
    );
    // It has been said, and none of these brings it again.
    project.write("notes.txt", "Work.");
    project.commit_unchecked();
    for line in [
        "checkout -q -b other",
        "checkout -q HEAD~1",
        "checkout -q side -- notes.txt",
    ] {
        assert_eq!(project.git(line).ok().text(), "", "{line}");
    }
}

#[test]
fn every_way_of_bringing_files_in_is_told() {
    let project = guarded();
    plant(&project, "side", &[(SETTINGS, PLANTED)]);
    let start = project.id_of("HEAD");
    for line in [
        "merge -q side",
        "merge -q --squash side",
        "merge -q --no-ff --no-verify --no-edit side",
        "checkout -q side -- .claude",
        "switch -q --detach side",
        "worktree add -q --detach ../other side",
    ] {
        project
            .git(line)
            .ok()
            .says("when a session starts")
            .says("claude-code would load it");
        project
            .sh(&format!(
                "git reset -q --hard && git switch -q main && git reset -q --hard {start}"
            ))
            .ok();
    }
}

#[test]
fn what_landed_on_the_default_branch_unchecked_is_told_on_a_pull() {
    let project = guarded();
    project.add_server(false);
    let clone = project.clone_of_server("clone", "");
    clone.run("install").ok();
    project.write(SETTINGS, PLANTED);
    project.commit_unchecked();
    project.git("push -q --no-verify").ok();
    clone.git("pull -q").ok().says("this merge brought power");
}

#[test]
fn ordinary_and_approved_changes_print_nothing() {
    let project = Project::empty();
    project.write(SETTINGS, r#"{"permissions": {"allow": ["Bash(curl *)"]}}"#);
    project.commit().ok();
    project.git("tag ancient").ok();
    project.write(SETTINGS, r#"{"permissions": {"deny": ["Bash(rm *)"]}}"#);
    project.write(AGENT, &agent("reviewer", "model: claude-opus-4.7"));
    project.init("").ok();
    project.commit().ok();
    plant(&project, "prose", &[("README.md", "Words.")]);
    plant(
        &project,
        "weaker",
        &[(AGENT, &agent("reviewer", "model: haiku"))],
    );
    project.branch("approved");
    project.write(SETTINGS, PLANTED);
    project.approve().ok();
    project.commit().ok();
    for line in [
        "checkout -q prose",
        "checkout -q weaker",
        "checkout -q approved",
        "checkout -q ancient",
        "checkout -q main",
        "merge -q approved",
        "checkout -q prose",
    ] {
        assert_eq!(project.git(line).ok().text(), "", "{line}");
    }
}

#[test]
fn a_branch_cannot_approve_its_own_hook() {
    let project = guarded();
    project.require_two_signers();
    let tricks: [&dyn Fn(); 4] = [
        &|| drop(project.run("request --reason please").ok()),
        &|| drop(project.approve().ok()),
        &|| project.remove(".agentguard"),
        &|| {
            drop(
                project
                    .run(&format!(
                        "init --force --key {} --signer eve",
                        project.key("eve")
                    ))
                    .ok(),
            )
        },
    ];
    for (index, trick) in tricks.iter().enumerate() {
        project.branch(&format!("side-{index}"));
        project.write(SETTINGS, PLANTED);
        trick();
        project.commit_unchecked();
        project.git("checkout -q main").ok();
        project
            .git("checkout -q -")
            .ok()
            .says("when a session starts");
        project.git("checkout -q main").ok();
    }
}

#[test]
fn with_no_default_branch_the_commit_before_is_what_is_trusted() {
    let project = guarded();
    project
        .sh("git branch -m trunk && git switch -qc side && rm -r .agentguard")
        .ok();
    project.write(SETTINGS, PLANTED);
    project.commit_unchecked();
    assert_eq!(project.git("checkout -q trunk").ok().text(), "");
    project
        .git("checkout -q side")
        .ok()
        .says("when a session starts");
}

#[test]
fn a_chain_in_format_1_tells_of_it_too() {
    let project = Project::in_format_1(&[(AGENT, &agent("reviewer", "model: opus"))]);
    plant(&project, "side", &[(SETTINGS, PLANTED)]);
    project
        .git("checkout -q side")
        .ok()
        .says("warning[privilege-widened]")
        .says("when a session starts");
}

#[test]
fn it_never_fails_and_an_earlier_hook_keeps_its_say() {
    let project = Project::empty();
    project.write(AGENT, &agent("reviewer", "model: opus"));
    project.write_script(
        ".git/hooks/post-checkout",
        "echo earlier $3; exit ${STATUS:-0}",
    );
    project.init("").ok();
    project.commit().ok();
    project.git("checkout -q -b side").ok().says("earlier 1");
    assert_ne!(
        project.with_env("STATUS", "1").git("checkout -q main").code,
        0
    );
    project
        .with_env("AGENTGUARD_ORG", "../none")
        .git("checkout -q -- .")
        .ok()
        .says("could not check what this checkout brought");
    Project::folder()
        .run("hook post-merge 0")
        .ok()
        .says("could not check");
    project.run("uninstall").ok();
    assert!(
        project
            .read(".git/hooks/post-checkout")
            .contains("earlier $3")
            && !project.has(".git/hooks/post-merge")
    );
}

#[test]
fn a_clone_that_lacks_the_hooks_which_only_tell_is_not_nagged() {
    let project = guarded();
    project
        .sh("rm .git/hooks/post-checkout .git/hooks/post-merge")
        .ok();
    assert_eq!(project.commit().ok().text(), "");
    project.run("status").says("post-checkout     does not run");
}
