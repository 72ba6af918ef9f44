//! Symlinks that lead to nothing that can be checked.

use crate::support::*;

const LINK: &str = ".claude/skills/old";

fn with_link(target: &str) -> Project {
    let project = Project::signed_with(&[
        (SETTINGS, r#"{"model": "opus"}"#),
        (".gitignore", "/build\ngenerated/*\n"),
        ("shelf/.gitignore", "mine\n"),
    ]);
    project.add_server(true);
    project
        .sh(&format!("mkdir -p .claude/skills && ln -s {target} {LINK}"))
        .ok();
    project
}

#[test]
fn a_link_to_nothing_inside_the_tree_is_harmless_until_its_target_comes() {
    let project = with_link("../../shelf/old");
    assert_eq!(project.commit().ok().text(), "");
    project.git("push -q").ok();
    let skill = "---\\nallowed-tools: Bash\\n---\\n";
    project.assert_stops(
        &format!("mkdir shelf/old && printf -- '{skill}' > shelf/old/SKILL.md"),
        "privilege-widened",
    );
    project.assert_stops("echo old >> shelf/.gitignore", "path-unsafe");
}

#[test]
fn any_other_link_is_shown_and_can_be_signed_by_its_text() {
    for target in [
        "../../build/old",
        "../../generated",
        "../../shelf/mine/old",
        "../../.git/old",
        "../../gone/../../outside",
        "../../../outside",
        "/opt/skills/old",
        "old",
    ] {
        let project = with_link(target);
        project
            .commit()
            .blocked_by("path-unsafe")
            .says(&format!("the symlink to {target} "));
        project.sign_as("alice", "").exits(1);
        project.approve().ok().says(target);
        project.commit().ok();
        assert_eq!(project.verify(), "", "{target}");
        project.assert_stops(&format!("ln -sfn /elsewhere {LINK}"), "path-unsafe");
    }
}

#[test]
fn init_signs_such_a_link_and_says_so() {
    let project = Project::empty();
    project.write(SETTINGS, r#"{"model": "opus"}"#);
    project.sh("ln -s /opt/skills .claude/skills").ok();
    project
        .init("")
        .ok()
        .says("the symlink to /opt/skills leaves the repository");
    project.commit().ok();
}

#[test]
fn a_link_to_nothing_stops_no_spawn() {
    let project =
        Project::signed_with(&[(".claude/agents/lead.md", &agent("lead", "model: opus"))]);
    project
        .sh("ln -s ../gone.md .claude/agents/old.md && ln -s /gone .claude/skills")
        .ok();
    let spawn = |model: &str| {
        let input = serde_json::json!({ "subagent_type": "lead", "prompt": "Go", "model": model });
        let call = serde_json::json!({
            "hook_event_name": "PreToolUse", "tool_name": "Agent", "cwd": project.dir, "tool_input": input,
        });
        project.feed("hook claude-code", &call.to_string()).text()
    };
    assert_eq!(spawn("opus"), "");
    assert!(spawn("haiku").contains("model-downgrade"));
}
