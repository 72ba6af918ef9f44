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
