//! Finding the base in CI, and the output formats made for it.

use serde_json::{Value, json};

use crate::support::*;

fn github(project: &Project, name: &str, mut event: Value) -> Project {
    event["repository"] = json!({ "default_branch": "main" });
    project.write("../event.json", &event.to_string());
    let path = project.home().join("event.json");
    project
        .with_env("CI", "true")
        .with_env("GITHUB_EVENT_NAME", name)
        .with_env("GITHUB_EVENT_PATH", path.to_str().unwrap())
}

/// Main as it was, and a project whose `HEAD` has swapped the chain.
fn swapped() -> (String, Project) {
    let project = Project::guarded();
    project.add_server(false);
    let before = project.id_of("HEAD");
    project.run(&format!("init --force --key {}", project.key("mallory"))).ok();
    project.commit_unchecked();
    (before, project)
}

#[test]
fn a_pull_request_or_merge_queue_is_held_to_its_target() {
    let (before, project) = swapped();
    let request = json!({ "pull_request": { "base": { "ref": "main", "sha": before } } });
    let queued = json!({ "merge_group": { "base_ref": "refs/heads/main", "base_sha": before } });
    github(&project, "pull_request", request.clone()).run("verify").blocked_by("trust-broken");
    github(&project, "merge_group", queued.clone()).run("verify").blocked_by("trust-broken");
    let gitlab = project
        .with_env("CI", "true")
        .with_env("CI_DEFAULT_BRANCH", "main")
        .with_env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main");
    gitlab.run("verify").blocked_by("trust-broken");

    // A target that is not protected vouches for nothing.
    project.git("push -q --no-verify origin HEAD:refs/heads/mine").ok();
    let to_own_branch = json!({ "pull_request": { "base": { "ref": "mine", "sha": project.id_of("HEAD") } } });
    github(&project, "pull_request", to_own_branch).run("verify").blocked_by("trust-broken");

    project.sh("git checkout -q --detach HEAD~ && git commit -q --allow-empty -m fine").ok();
    assert_eq!(github(&project, "pull_request", request).verify(), "");
    assert_eq!(github(&project, "merge_group", queued).verify(), "");
    assert_eq!(gitlab.verify(), "");
}

#[test]
fn a_push_is_held_to_the_refs_old_value() {
    let (before, project) = swapped();
    let push = |name: &str, before: &str| github(&project, "push", json!({ "ref": name, "before": before }));
    push("refs/heads/topic", &"0".repeat(40)).run("verify").blocked_by("trust-broken");
    push("refs/heads/topic", &project.id_of("HEAD")).run("verify").blocked_by("trust-broken");
    project.git("push -q --no-verify").ok();
    push("refs/heads/main", &before).run("verify").blocked_by("trust-broken");
    assert_eq!(push("refs/heads/main", &"0".repeat(40)).verify(), "");
    push("refs/heads/main", &"1".repeat(40)).run("verify").exits(2).says("git fetch origin 1111");
    let gitlab =
        project.with_env("CI", "true").with_env("CI_DEFAULT_BRANCH", "main").with_env("CI_COMMIT_BRANCH", "main");
    gitlab.with_env("CI_COMMIT_BEFORE_SHA", &before).run("verify").blocked_by("trust-broken");
    assert_eq!(github(&project, "push", json!({ "ref": "refs/heads/main", "deleted": true })).verify(), "trust-broken");
}

#[test]
fn ci_checks_the_commit_and_the_working_tree_too() {
    let project = Project::guarded();
    let ci = project.with_env("CI", "true");
    project.downgrade_consistently();
    assert_eq!(ci.verify(), "model-downgrade");
    project.commit_unchecked();
    project.git("restore --source HEAD~ .").ok();
    assert_eq!((project.verify().as_str(), ci.verify().as_str()), ("", "model-downgrade"));
}

#[test]
fn a_shallow_clone_without_its_base_cannot_be_checked_until_it_runs_the_given_command() {
    let project = Project::guarded();
    project.add_server(false);
    project.sh("git checkout -q -b topic && git commit -q --allow-empty -m x && git push -q origin topic").ok();
    let shallow = project.clone_of_server("shallow", "--depth 1 --branch topic");
    assert_eq!(shallow.verify(), "");
    shallow.run(&format!("verify --base origin/main --trust {}", project.digest(1))).exits(2);
    let refusal = shallow.with_env("CI", "true").run("verify").exits(2).says("shallow");
    shallow.sh(refusal.stderr.split('`').nth(1).unwrap()).ok();
    assert_eq!(shallow.with_env("CI", "true").verify(), "");
}

#[test]
fn sarif_and_annotations_keep_the_failing_exit_code() {
    let project = Project::guarded();
    project.write("queue/a b,c.yaml", &project.packet("DELEGATE", "security-engineer", "haiku"));
    let sarif = project.run("verify --format sarif").exits(1).json();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!(
        (&sarif["version"], &run["tool"]["driver"]["rules"][0]["id"], &result["level"]),
        (&json!("2.1.0"), &result["ruleId"], &json!("error"))
    );
    let place = json!({ "artifactLocation": { "uri": "queue/a%20b%2Cc.yaml" }, "region": { "startLine": 4, "startColumn": 8, "endColumn": 13 } });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    project
        .run("verify --format github")
        .exits(1)
        .says("::error file=queue/a b%2Cc.yaml,line=4,col=8,title=model-downgrade::haiku is too weak");
    assert_eq!(
        project.run("verify --rev nothing --format sarif").exits(2).json()["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );
}
