//! What nobody has signed may not sink below the tree that a change starts from.

use crate::support::*;

const SIGNED: &str = ".claude/agents/signed.md";
const NEW: &str = ".claude/agents/new.md";

/// The server's main has an agent that no roster holds.
fn with_new_agent(project: Project) -> Project {
    project.add_server(true);
    project.write(NEW, &agent("new", "model: opus\neffort: high\ntools: Read"));
    project.commit().ok().says("definition-new");
    project.git("push -q").ok();
    project
}

fn hosted() -> Project {
    with_new_agent(Project::signed_with(&[(
        SIGNED,
        &agent("signed", "model: opus"),
    )]))
}

#[test]
fn a_new_agent_that_has_landed_cannot_be_lowered_without_a_key() {
    let project = hosted();
    for (script, rule) in [
        (
            "sed -i s/opus/haiku/ .claude/agents/new.md",
            "model-downgrade",
        ),
        (
            "sed s/opus/haiku/ .claude/agents/new.md > .claude/agents/moved.md && rm .claude/agents/new.md",
            "model-downgrade",
        ),
        (
            "sed s/opus/haiku/ .claude/agents/new.md > .claude/agents/z.md",
            "definition-shadowed",
        ),
        (
            "sed -i s/high/medium/ .claude/agents/new.md",
            "effort-downgrade",
        ),
        (
            "sed -i /^tools/d .claude/agents/new.md",
            "privilege-widened",
        ),
    ] {
        project.assert_stops(script, rule);
    }
    for script in [
        "sed -i s/opus/fable/ .claude/agents/new.md",
        "rm .claude/agents/new.md",
    ] {
        project.sh(script).ok();
        project.run("verify").ok();
        project.reset();
    }
    project.replace(NEW, "opus", "haiku");
    project
        .run("verify")
        .blocked_by("model-downgrade")
        .says("before this change it was opus");
    project
        .sign_as("alice", "")
        .blocked_by("model-downgrade")
        .says("opus → haiku");
    project.approve().ok();
    assert_eq!(project.commit().ok().text(), "");
    project.git("push -q").ok();
}

#[test]
fn under_format_1_that_is_an_error_too() {
    let project = with_new_agent(Project::in_format_1(&[(
        SIGNED,
        &agent("signed", "model: opus"),
    )]));
    project.replace(NEW, "opus", "haiku");
    assert_eq!(project.verify(), "definition-new* model-downgrade");
    project.sign_as("alice", "").blocked_by("model-downgrade");
    project.approve().ok();
    assert_eq!(project.verify(), "");
}

#[test]
fn an_effort_that_was_never_signed_holds_once_it_has_landed() {
    let project = hosted();
    project.replace(SIGNED, "opus", "opus\neffort: max");
    project.commit().ok();
    project.git("push -q").ok();
    project.assert_stops(
        "sed -i s/max/medium/ .claude/agents/signed.md",
        "effort-downgrade",
    );
    // That is what was signed.
    project.replace(SIGNED, "\neffort: max", "");
    assert_eq!(project.verify(), "definition-new*");
}

#[test]
fn a_branch_answers_to_where_it_started() {
    let project = hosted();
    project.branch("topic");
    project.write(".claude/agents/draft.md", &agent("draft", "model: opus"));
    project.commit().ok();
    project.replace(".claude/agents/draft.md", "opus", "haiku");
    project.commit().ok();
    project.git("push -q origin topic").ok();

    // It merely predates main's upgrade.
    project.git("checkout -q main").ok();
    project.replace(NEW, "opus", "fable");
    project.commit().ok();
    project.git("push -q").ok();
    project.git("checkout -q topic").ok();
    assert_eq!(
        project.rules("verify --base origin/main"),
        "definition-new*"
    );
    // Forced onto main, it would take that upgrade back.
    project
        .git("push -q --no-verify --force origin topic:main")
        .blocked_by("model-downgrade");
}

#[test]
fn a_release_branch_may_take_what_the_default_branch_has() {
    let project = hosted();
    project.replace(POLICY, "protected: []", "protected: [release]");
    project.remove(NEW);
    project.approve().ok();
    project.git(&format!("checkout {NEW}")).ok();
    project.commit().ok();
    project.git("push -q origin main main:release").ok();
    // On main it is removed and comes back weaker, which no rule can stop.
    for script in [
        "rm .claude/agents/new.md",
        "git show origin/release:.claude/agents/new.md | sed s/opus/sonnet/ > .claude/agents/new.md",
    ] {
        project.sh(script).ok();
        project.commit().ok();
        project.git("push -q").ok();
    }
    project.replace(NEW, "sonnet", "haiku");
    project.commit_unchecked();
    project
        .git("push -q --no-verify origin main:release")
        .blocked_by("model-downgrade");
    project.git("push -q origin main~:release").ok();
}

#[test]
fn an_unsigned_agent_whose_earlier_file_is_missing_cannot_be_checked() {
    let signed = [(".claude/agents/a.md", &*agent("a", "model: opus"))];
    for project in [Project::signed_with(&signed), Project::in_format_1(&signed)] {
        let path = ".claude/agents/later.md";
        project.write(path, &agent("later", "model: opus"));
        project.commit().ok();
        let blob = project.id_of(&format!("HEAD:{path}"));
        project.replace(path, "opus", "haiku");
        project.remove(&format!(".git/objects/{}/{}", &blob[..2], &blob[2..]));
        project.run("verify").exits(2);
    }
}

#[test]
fn an_unsigned_effort_whose_earlier_file_is_missing_cannot_be_checked() {
    let project = Project::signed_with(&[(SIGNED, &agent("signed", "model: opus"))]);
    project.replace(SIGNED, "opus", "opus\neffort: max");
    project.commit().ok();
    let blob = project.id_of(&format!("HEAD:{SIGNED}"));
    project.replace(SIGNED, "max", "medium");
    project.remove(&format!(".git/objects/{}/{}", &blob[..2], &blob[2..]));
    project.run("verify").exits(2);
}
