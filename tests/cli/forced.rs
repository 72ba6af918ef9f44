//! A fault that someone forced onto the default branch stops only what would land there.

use crate::support::*;

const REVIEWER: &str = ".claude/agents/reviewer.md";

/// A colleague's clone, after a downgrade, a planted hook and an edit of the policy reached the server
/// without its hook.
fn after_a_forced_push() -> Project {
    let project =
        Project::signed_with(&[(REVIEWER, &agent("reviewer", "model: opus\ntools: Read"))]);
    project.add_to_policy("rules: {model-downgrade: error}");
    let server = project.add_server(false);
    project.replace(REVIEWER, "opus", "sonnet");
    project.write(SETTINGS, PLANTED);
    project.append(POLICY, "unknown_agents: deny\n");
    project.commit_unchecked();
    project.git("push -q --no-verify").ok();
    server.run("install").ok();
    let colleague = project.clone_of_server("colleague", "");
    colleague.run("install").ok();
    colleague
}

#[test]
fn a_colleague_can_commit_and_push_a_branch() {
    let colleague = after_a_forced_push();
    colleague.branch("docs");
    for text in ["Hello.\n", "Hello again.\n"] {
        colleague.write("README.md", text);
        colleague
            .commit()
            .ok()
            .says("warning[model-downgrade]")
            .says("the default branch has this fault too");
    }
    colleague
        .sibling("server.git")
        .run("install --each-commit")
        .ok();
    colleague
        .git("push -q origin docs")
        .ok()
        .says("remote: warning[privilege-widened]");
}

#[test]
fn it_stays_an_error_wherever_something_lands_or_runs() {
    let colleague = after_a_forced_push();
    colleague.write("README.md", "Hello.\n");
    colleague.commit().ok();
    for command in [
        "verify",
        "verify --staged",
        "verify --base origin/main",
        "exec -- true",
    ] {
        colleague.run(command).blocked_by("model-downgrade");
    }
    colleague
        .with_env("CI", "true")
        .run("hook pre-commit")
        .blocked_by("model-downgrade");
    colleague
        .git("push -q origin main")
        .blocked_by("model-downgrade");
    colleague
        .git("push -q --no-verify origin main")
        .blocked_by("model-downgrade")
        .says("pre-receive hook declined");
}

#[test]
fn it_excuses_no_other_fault_even_in_the_same_place() {
    let colleague = after_a_forced_push();
    colleague.branch("worse");
    for (path, old, new, rule) in [
        (REVIEWER, "sonnet", "haiku", "model-downgrade"),
        (REVIEWER, "Read\n", "Read, Bash\n", "privilege-widened"),
        (SETTINGS, "start.sh", "other.sh", "privilege-widened"),
        (POLICY, "protected: []", "protected: [x]", "policy-unsigned"),
    ] {
        colleague.replace(path, old, new);
        colleague.commit().blocked_by(rule);
        colleague.commit_unchecked();
        colleague
            .git("push -q --no-verify origin worse")
            .blocked_by(rule);
        colleague.git("reset -q --hard origin/main").ok();
    }
}

#[test]
fn a_fault_of_the_users_own_branch_is_not_excused() {
    let project = Project::signed_with(&[(REVIEWER, &agent("reviewer", "model: opus"))]);
    let signed = project.id_of("HEAD");
    project.replace(REVIEWER, "opus", "haiku");
    project.commit_unchecked();
    project.commit().blocked_by("model-downgrade");

    // Nor once there is a remote, whether or not it has a branch yet.
    project
        .sh("git init -q --bare ../server.git && git remote add origin ../server.git")
        .ok();
    project.commit().blocked_by("model-downgrade");
    project
        .git("push -q origin main:topic")
        .blocked_by("model-downgrade");
    project
        .git(&format!("push -q origin {signed}:refs/heads/main"))
        .ok();
    project.commit().blocked_by("model-downgrade");
}
