//! `except`, in a repository's own policy and in an organisation's.

use jiff::{SignedDuration, Timestamp};

use crate::organisation::organisation_beside;
use crate::support::*;

const TRIAGE: &str = ".github/workflows/triage.yml";
const PUBLIC: &str =
    "on: issues\njobs:\n  sort:\n    runs-on: x\n    steps:\n      - run: claude -p Sort\n";

fn rule(exception: &str) -> String {
    format!(
        "require: [{{deny: [public-trigger], except: [{{{exception}, reason: Public by design}}]}}]"
    )
}

fn in_days(days: i64) -> String {
    let time = Timestamp::now() + SignedDuration::from_hours(24 * days);
    time.strftime("%Y-%m-%d").to_string()
}

#[test]
fn it_lets_off_what_it_names_until_its_last_day() {
    let project = Project::signed_with(&[(TRIAGE, PUBLIC)]);
    for (exception, expected) in [
        ("roles: ['Triage.yml/*']".to_owned(), ""),
        (format!("paths: [{TRIAGE}], until: {}", in_days(9)), ""),
        (
            format!("roles: ['triage.yml/*'], until: {}", in_days(5)),
            "approval-expiring*",
        ),
        (
            format!("roles: ['triage.yml/*'], until: {}", in_days(0)),
            "approval-expiring*",
        ),
        (
            format!("roles: ['triage.yml/*'], until: {}", in_days(-1)),
            "requirement-unmet",
        ),
        ("roles: ['other.yml/*']".to_owned(), "requirement-unmet*"),
    ] {
        project.set_in_policy(&rule(&exception));
        project.approve().ok().says("(Public by design)");
        assert_eq!(project.verify(), expected, "{exception}");
    }
}

#[test]
fn it_does_not_follow_a_rename_or_reach_a_look_alike() {
    let project = Project::signed_with(&[(TRIAGE, PUBLIC)]);
    project.add_to_policy(&rule("roles: ['triage.yml/*']"));
    project.git(&format!("mv {TRIAGE} {TRIAGE}-2.yml")).ok();
    assert_eq!(project.verify(), "requirement-unmet");
}

#[test]
fn an_organisations_counts_only_in_the_chain_that_it_names() {
    let project = Project::signed_with(&[(SETTINGS, "{}")]);
    project.add_to_policy("inert: [mood]");
    project.write(TRIAGE, PUBLIC);
    project.approve().ok();
    let chain = project.run("status --format json").json()["chain"].clone();
    let org = organisation_beside(&project, "require: [{deny: [bypass]}]");
    for (field, expected) in [
        (format!(", chain: {chain}"), ""),
        (
            format!(", chain: '{}'", "a".repeat(64)),
            "requirement-unmet",
        ),
        (String::new(), "requirement-unmet"),
    ] {
        org.set_in_policy(&rule(&format!("roles: ['triage.yml/*']{field}")));
        let signed = org.sign_as("olga", "--allow-weaker --reason agreed").ok();
        assert_eq!(
            signed
                .stdout
                .contains("has no effect on other repositories"),
            field.is_empty()
        );
        org.commit().ok();
        assert_eq!(project.rules("verify --org ../org"), expected, "{field}");
    }
}

#[test]
fn the_signer_of_an_organisation_is_told_of_keys_that_reach_no_repository() {
    let project = Project::signed_with(&[(SETTINGS, r#"{"model": "opus"}"#)]);
    let org = organisation_beside(&project, "require: [{deny: [bypass]}]");
    let note = "`preapproved` holds only in this repository";
    org.set_in_policy("preapproved: ['Bash(git log *)']");
    org.sign_as("olga", "--allow-weaker --reason agreed")
        .ok()
        .says(note);
    project.set_in_policy("preapproved: ['Bash(git log *)']");
    project.set_in_policy("require: [{deny: [bypass]}]");
    project.approve().ok().never_says(note);
}

#[test]
fn retiring_does_not_outlast_it_and_a_copied_chain_is_pointed_out() {
    let project = Project::signed_with(&[(TRIAGE, PUBLIC)]);
    let chain = project.run("status --format json").json()["chain"].clone();
    organisation_beside(
        &project,
        &rule(&format!(
            "roles: ['triage.yml/*'], chain: {chain}, until: {}",
            in_days(-1)
        )),
    );
    project.git("clone -q . ../copy").ok();
    project
        .run("inventory . ../copy --org ../org")
        .says("an exception is for its chain, which 2 repositories have");
    project.sign_as("alice", "--retire --reason done").ok();
    project.commit().ok();
    assert_eq!(project.rules("verify --org ../org"), "requirement-unmet");
    project.run("inventory").says("1 subject, retired");
}

#[test]
fn it_is_a_weakening_only_where_it_lets_off_more_than_before() {
    let project = Project::signed_with(&[(TRIAGE, PUBLIC)]);
    let until = |days| {
        rule(&format!(
            "roles: ['triage.yml/*'], until: {}",
            in_days(days)
        ))
    };
    for (policy, is_weaker) in [
        (until(20), false),
        (until(10), false),
        (until(30), true),
        (rule("roles: ['*']"), true),
        (
            rule("paths: ['**']").replace("public-trigger", "public-trigger, bypass"),
            true,
        ),
    ] {
        project.set_in_policy(&policy);
        let said = project.sign_as("alice", "--reason agreed --dry-run");
        assert_eq!(
            said.text().contains("--allow-weaker"),
            is_weaker,
            "{policy}"
        );
        project.approve().ok();
    }
}
