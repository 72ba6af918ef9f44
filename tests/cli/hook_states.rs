//! `status` and the hooks tell the truth when something else has taken over git's hooks.

use crate::support::*;

fn state(project: &Project) -> String {
    let hook = &project.run("status --format json").ok().json()["hooks"][0];
    format!("{} {}", hook["runs"], hook["detail"].as_str().unwrap())
}

#[test]
fn a_hooks_path_that_moves_or_is_empty_silences_the_hooks() {
    let project = Project::guarded();
    project.downgrade_consistently();
    for (path, said) in [
        ("", "core.hooksPath is empty"),
        ("tools", "tools/pre-commit, which does not exist"),
        ("~nobody/hooks", "looks for /"),
    ] {
        project
            .exec("git", &["config", "core.hooksPath", path], b"")
            .ok();
        assert!(
            state(&project).starts_with("false") && state(&project).contains(said),
            "{}",
            state(&project)
        );
        project.commit().ok();
    }
    project
        .exec("git", &["config", "core.hooksPath", ""], b"")
        .ok();
    project.run("install").ok().says("Unset it");
    assert!(!project.has("pre-commit"));
}

#[test]
fn a_check_that_still_runs_mentions_one_that_no_longer_does() {
    let project = Project::hosted();
    project.write_script(".git/hooks/pre-commit", "exit 0");
    project.commit().ok();
    project
        .git("push -q")
        .ok()
        .says("no longer runs agentguard for pre-commit");
    project.run("install").ok();
    project.commit().ok();
    assert_eq!(project.git("push -q").ok().text(), "");
}

#[test]
fn a_script_may_change_folder_before_it_runs_the_check() {
    let project = Project::guarded();
    project.write("frontend/a.js", "");
    project.write_script(
        ".git/hooks/pre-commit",
        "cd frontend && agentguard hook pre-commit",
    );
    assert_eq!(project.commit().ok().text(), "");
    project.downgrade_consistently();
    project
        .git("commit -qam change")
        .blocked_by("model-downgrade");
    project.commit().blocked_by("model-downgrade");
}

#[test]
fn a_linked_folder_that_is_checked_out_as_text_is_named() {
    let project = Project::empty();
    project.write("shelf/lead.md", &agent("lead", "model: opus"));
    project
        .sh("mkdir .claude && ln -s ../shelf .claude/agents")
        .ok();
    project.init("").ok();
    project.commit().ok();
    project.add_server(false);
    let clone = project.clone_of_server("clone", "-c core.symlinks=false");
    clone
        .run("verify")
        .blocked_by("role-missing")
        .says("core.symlinks=false")
        .never_says("sign");
    clone
        .approve()
        .exits(1)
        .says("the symlink .claude/agents as a text file");
    assert_eq!(clone.rules("verify --staged"), "");
    clone
        .sh("git config core.symlinks true && rm .claude/agents && git checkout .claude/agents")
        .ok();
    assert_eq!(clone.verify(), "");
}

#[test]
fn a_clients_hook_that_can_refuse_nothing_does_not_count_as_running() {
    let project = Project::guarded();
    project.run("install --claude-code").ok();
    let written = project.read(SETTINGS);
    let spawn = "\"agentguard hook claude-code || exit 2\"";
    for (old, new, cause) in [
        (spawn, format!("{spawn}, \"async\": true"), "sets `async`"),
        (spawn, format!("{spawn}, \"if\": \"Agent(x)\""), "sets `if`"),
        (
            spawn,
            "\"agentguard hook claude-code || true\"".to_owned(),
            "throws its answer away",
        ),
        (
            spawn,
            format!("{spawn}, \"async\": false, \"timeout\": 30"),
            "",
        ),
    ] {
        project.write(SETTINGS, &written.replacen(old, &new, 1));
        let status = project.run("status").ok().says(cause);
        assert_eq!(
            status.text().contains("does not run"),
            !cause.is_empty(),
            "{new}"
        );
    }
}

#[test]
fn an_earlier_hook_that_leaves_its_name_to_another_file_still_runs_and_keeps_its_log() {
    let project = Project::empty();
    project.write(
        ".git/hooks/dispatch",
        "echo ran > \"${0%/*}/log\"; [ \"${0##*/}\" != pre-commit ]",
    );
    project.write_script(".git/hooks/pre-commit", ". \"$(dirname \"$0\")/dispatch\"");
    project.run("install").ok();
    project.commit().exits(1);
    assert_eq!(project.read(".git/hooks/log"), "ran\n");
}

#[test]
fn the_last_releases_shim_is_replaced_and_a_generated_folder_is_left_alone() {
    let project = Project::guarded();
    project.write(
        ".git/hooks/pre-commit",
        &package_file("tests/fixtures/hooks-0.2/pre-commit"),
    );
    project.run("install").ok();
    assert_eq!(
        project.read(".git/hooks/pre-commit"),
        package_file("hooks/pre-commit")
    );

    project.write("tools/hooks/.gitignore", "*\n");
    project.git("config core.hooksPath tools/hooks").ok();
    project
        .run("install")
        .ok()
        .says("which a program generates");
    assert!(!project.has("tools/hooks/pre-commit"));
}
