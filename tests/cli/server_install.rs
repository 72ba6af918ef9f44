//! A server stays guarded, with its options, whoever writes its hook again.

use serde_json::json;

use crate::support::*;

const HOOK: &str = "hooks/pre-receive";

/// A downgrade that the next commit undoes passes by its tip, and fails under `--each-commit`.
fn push_with_a_bad_commit_on_the_way(project: &Project) -> Output {
    project.downgrade_consistently();
    project.commit_unchecked();
    project.git("revert --no-edit HEAD").ok();
    let pushed = project.git("push -q --no-verify");
    project.git("reset -q --hard origin/main").ok();
    pushed
}

#[track_caller]
fn assert_options(server: &Project, each_commit: bool, trust: &[&str]) {
    let status = server.run("status --format json").ok().json();
    assert_eq!(
        [&status["each_commit"], &status["trust"]],
        [&json!(each_commit), &json!(trust)]
    );
}

#[test]
fn a_servers_options_outlive_its_hook() {
    let project = Project::hosted();
    let (server, digest) = (project.sibling("server.git"), project.digest(1));
    push_with_a_bad_commit_on_the_way(&project).ok();
    server
        .run("install --each-commit --dry-run")
        .ok()
        .says("would write");
    assert_options(&server, false, &[]);

    let config = server.read("config");
    server
        .run(&format!("install --each-commit --trust {digest}"))
        .ok();
    assert!(server.read("config").starts_with(&config));
    server.remove(HOOK);
    server.run("install").ok();
    assert_options(&server, true, &[&digest]);
    server
        .run("status")
        .says(&format!("--each-commit is on, and --trust is {digest}"));
    push_with_a_bad_commit_on_the_way(&project).blocked_by("model-downgrade");

    let other = sha256(b"another chain");
    server.run(&format!("install --trust {other}")).ok();
    assert_options(&server, true, &[&other]);
    server.run("status").says("every push is refused");
    project.commit().ok();
    project.git("push -q").blocked_by("trust-broken");
    server.git("config agentguard.trust soon").ok();
    project
        .git("push -q")
        .exits(1)
        .says("invalid `git config agentguard.trust`");
    server
        .sh("git config --unset agentguard.trust && git config agentguard.eachCommit maybe")
        .ok();
    project
        .git("push -q")
        .exits(1)
        .says("expected true or false");
    project
        .run("install --each-commit")
        .exits(2)
        .says("not bare");
}

#[test]
fn options_written_into_the_hook_survive_uninstall_and_install() {
    let project = Project::hosted();
    let (server, digest) = (project.sibling("server.git"), project.digest(1));
    let shim = server.read(HOOK);
    let with_flag = shim.replace("hook pre-receive ||", "hook pre-receive --each-commit ||");
    for edited in [
        with_flag.replace(
            "refs=$(cat)",
            &format!("export AGENTGUARD_TRUST=\"{digest}\"\nrefs=$(cat)"),
        ),
        with_flag.replace(
            "refs=$(cat)",
            &format!("AGENTGUARD_TRUST={digest}; export AGENTGUARD_TRUST\nrefs=$(cat)"),
        ),
        with_flag.replace(
            "| \"$guard\"",
            &format!("| AGENTGUARD_TRUST='{digest}' \"$guard\""),
        ),
        with_flag.replace("--each-commit", &format!("--trust {digest} --each-commit")),
    ] {
        server.write(HOOK, &edited);
        assert_options(&server, true, &[&digest]);
        server.run("install").exits(2).says("agentguard uninstall");
        server.sh("agentguard uninstall && agentguard install").ok();
        assert_eq!(server.read(HOOK), shim);
        assert_options(&server, true, &[&digest]);
        server.git("config --remove-section agentguard").ok();
    }
}

#[test]
fn any_other_edit_of_a_hook_is_refused_and_kept() {
    let project = Project::hosted();
    for (repository, hook) in [
        (project.sibling("server.git"), HOOK),
        (project.clone(), ".git/hooks/pre-push"),
    ] {
        repository.replace(
            hook,
            "refs=$(cat)",
            "export AGENTGUARD_TRUST=$(cat ~/digest)\nrefs=$(cat)",
        );
        let edited = repository.read(hook);
        repository
            .run("install")
            .exits(2)
            .says(&format!("{hook}:33: this hook was edited by hand"));
        assert_eq!(repository.read(hook), edited);
        repository
            .run("uninstall")
            .ok()
            .says(&format!("{hook}.edited"));
        assert_eq!(
            (
                repository.has(hook),
                repository.read(&format!("{hook}.edited"))
            ),
            (false, edited)
        );
    }
}

/// Hands its input to every script in `pre-receive.d`, as a forge's hook does.
const DISPATCHER: &str = r#"input=$(cat); failed=0
for part in "$(dirname "$0")/$(basename "$0").d"/*; do echo "$input" | "$part" || failed=1; done
exit $failed"#;

#[test]
fn a_hook_that_runs_a_folder_of_scripts_gets_one_more() {
    let project = Project::guarded();
    let server = project.add_server(false);
    server.write_script("hooks/pre-receive.d/forge", "cat > ../received");
    server.write_script(HOOK, DISPATCHER);
    let theirs = server.read(HOOK);
    server.run("install").ok();
    assert_eq!(server.read(HOOK), theirs);
    server.run("install").ok().says("already installed");
    server
        .run("status")
        .says("runs")
        .says("pre-receive.d/agentguard");
    project.assert_stops("sed -i s/opus-4.7/haiku-4.5/ AGENTS.md", "model-downgrade");
    assert!(project.read("../received").contains("refs/heads/main"));
    server.run("uninstall").ok();
    assert_eq!(server.sh("ls hooks/pre-receive.d").stdout, "forge\n");

    // Here the first script would use up the refs, and ours would pass.
    server.write_script(HOOK, "for part in \"$0\".d/*; do \"$part\" || exit; done");
    server
        .sh("mv hooks/pre-receive.d/forge hooks/pre-receive.d/00-forge")
        .ok();
    server.run("install").ok();
    project.assert_stops("sed -i s/opus-4.7/haiku-3.5/ AGENTS.md", "model-downgrade");
}

#[test]
fn gitlab_is_told_where_its_hook_goes() {
    let project = Project::guarded();
    project
        .git("clone -q --bare . ../@hashed/ab/cd/abcd.git")
        .ok();
    let server = project.sibling("@hashed/ab/cd/abcd.git");
    server
        .run("install --each-commit")
        .ok()
        .says("gitaly hooks set")
        .says("exec agentguard hook pre-receive --each-commit");
    assert!(!server.has(HOOK));
    server.write_script(HOOK, "exec agentguard hook pre-receive");
    server.run("status").says("does not run");
    server.write_script(
        "custom_hooks/pre-receive.d/agentguard",
        "exec agentguard hook pre-receive",
    );
    server
        .run("status")
        .ok()
        .says("pre-receive")
        .never_says("does not run");
    server.run("install").ok().says("already installed");
}
