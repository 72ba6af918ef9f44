//! What was only ever approved for a time still ends, after any sequence of edits and signatures.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::team::*;
use crate::support::*;

const FILE: &str = "api/.claude/settings.json";
const TEMPORARY: [&str; 4] = ["curl", "ssh", "WebFetch", "start-debug"];
const LASTING: [&str; 4] = ["git", "kubectl", "Write", "start-log"];

/// A name with a capital is a tool of the lead's, one with `start-` is a hook, and any other a program
/// that the settings allow.
fn write(project: &Project, grants: &BTreeSet<&str>) {
    let (tools, programs): (Vec<&str>, Vec<&str>) = grants
        .iter()
        .partition(|name| name.starts_with(char::is_uppercase));
    let (hooks, programs): (Vec<&str>, Vec<&str>) =
        programs.iter().partition(|name| name.starts_with("start-"));
    let hooks = Vec::from_iter(
        hooks
            .iter()
            .map(|name| json!({ "hooks": [{ "type": "command", "command": name }] })),
    );
    let rules = Vec::from_iter(programs.iter().map(|name| format!("Bash({name} *)")));
    project.write(
        FILE,
        &json!({ "permissions": { "allow": rules }, "hooks": { "SessionStart": hooks } })
            .to_string(),
    );
    let tools = [&["Read"], &tools[..]].concat().join(", ");
    let lines = format!("model: opus\neffort: high\nmaxTurns: 9\ntools: {tools}");
    project.write(LEAD, &agent("lead", &lines));
}

#[test]
fn no_later_signature_makes_a_grant_permanent_unasked() {
    for seed in seeds(4) {
        let (project, mut dice) = (Project::team(1), Dice::new(seed));
        let (mut grants, mut steps) = (BTreeSet::from(LASTING), Vec::new());
        write(&project, &grants);
        project.approve_as("alice", "").ok();
        project.push_to_main().ok();
        for _ in 0..12 {
            if dice.one_in(2) {
                grants.remove(dice.pick(&[TEMPORARY, LASTING].concat()));
            }
            let until = dice.pick(&["--until 2d", "--until 4d", "--until 6d"]);
            let (name, flags) = match dice.below(4) {
                0 | 1 => (Some(dice.pick(&TEMPORARY)), until),
                2 => (Some(dice.pick(&LASTING)), dice.pick(&["", "--all"])),
                _ => (None, dice.pick(&[until, until, ""])),
            };
            grants.extend(name);
            write(&project, &grants);
            project.approve_as("alice", flags).ok();
            let lands = dice.one_in(2);
            steps.push(format!("{grants:?} {flags}, lands: {lands}"));
            if lands {
                let pushed = project.push_to_main();
                assert_eq!(pushed.code, 0, "seed {seed}: {steps:#?}\n{}", pushed.text());
            }
            let said = project.run("verify").text();
            for name in TEMPORARY.iter().filter(|name| grants.contains(*name)) {
                let ends = |line: &str| line.contains("[approval-expiring]") && line.contains(name);
                assert!(
                    said.lines().any(ends),
                    "seed {seed}, {name}: {steps:#?}\n{said}"
                );
            }
        }
    }
}

const SKILL: &str = "api/.claude/skills/fetch/SKILL.md";

fn skill(tools: &str) -> String {
    format!("---\nname: fetch\ndescription: Fetches\nallowed-tools: {tools}\n---\nGo.\n")
}

fn mode(name: &str) -> String {
    json!({ "permissions": { "defaultMode": name } }).to_string()
}

fn bypass_for_a_time(project: &Project) {
    project
        .push_file(FILE, &mode("bypassPermissions"), Some("--until 30d"))
        .ok();
}

#[test]
fn an_end_that_nothing_would_enforce_is_not_signed() {
    let (project, path) = (Project::team(1), "api/.claude/agents/new.md");
    project
        .push_file(FILE, r#"{"model": "opus"}"#, Some("--all"))
        .ok();
    project.write(path, &agent("new", "model: haiku"));
    project
        .approve_as("alice", "--until 3d")
        .exits(2)
        .says("nothing would refuse this");
    project
        .push_file(path, &agent("new", "model: opus"), Some("--all"))
        .ok();
    project
        .push_file(path, &agent("new", "model: haiku"), Some("--until 3d"))
        .ok();
    assert_eq!(project.verify(), "approval-expiring*");
}

#[test]
fn what_is_free_only_for_a_time_is_not_recorded_as_a_floor() {
    let project = Project::team(1);
    project
        .push_file(FILE, &mode("default"), Some("--all"))
        .ok();
    bypass_for_a_time(&project);
    project
        .push_file(SKILL, &skill("Bash(curl *)"), Some("--all"))
        .ok();
    project
        .push_file(FILE, &mode("default"), None)
        .blocked_by("privilege-widened");

    let project = Project::team(1);
    project.write("scripts/lib.sh", "true\n");
    project.write(LOCAL, PLANTED);
    let start = |text, flags| project.push_file("scripts/start.sh", text, flags).ok();
    start(". scripts/lib.sh\n", Some(""));
    start("exit 0\n", Some("--until 30d"));
    start("exit 0\n", Some("--all"));
    start(". scripts/lib.sh\n", None);
}

#[test]
fn what_was_withdrawn_before_a_temporary_grant_does_not_come_back_after_it() {
    let server = |command| json!({ "mcpServers": { "db": { "command": command } } }).to_string();
    let with_mode = |name| {
        agent(
            "lead",
            &format!("model: opus\neffort: high\nmaxTurns: 9\ntools: Read\npermissionMode: {name}"),
        )
    };
    let plain = agent(
        "lead",
        "model: opus\neffort: high\nmaxTurns: 9\ntools: Read",
    );
    for (path, withdrawn, without, temporary) in [
        (".mcp.json", server("old"), "{}".to_owned(), server("new")),
        (
            LEAD,
            with_mode("acceptEdits"),
            plain,
            with_mode("bypassPermissions"),
        ),
    ] {
        let project = Project::team(1);
        // So that at one point the base has no subject at all.
        project.git("rm -rq .claude web").ok();
        project.push_file(path, &withdrawn, Some("--all")).ok();
        project.push_file(path, &without, None).ok();
        project.push_file(path, &temporary, Some("--until 3d")).ok();
        project.write(path, &withdrawn);
        // What is narrower than the temporary grant may stay as long as that does.
        let verdict = project.verify();
        assert!(
            ["privilege-widened", "approval-expiring*"].contains(&verdict.as_str()),
            "{path}: {verdict}"
        );
        project.push_file(path, &without, None).ok();
    }

    let project = Project::team(1);
    project
        .push_file(SKILL, &skill("Bash(curl *)"), Some(""))
        .ok();
    project
        .push_file(SKILL, &skill("Bash(curl --version)"), None)
        .ok();
    bypass_for_a_time(&project);
    project.write(SKILL, &skill("Bash(curl *)"));
    project
        .push_file(FILE, "{}", None)
        .blocked_by("privilege-widened");
}

#[test]
fn a_temporary_mode_takes_nothing_from_what_was_narrowed_and_moved_under_it() {
    let (project, path) = (Project::team(1), "api/.claude/agents/old.md");
    project.write(path, &agent("helper", "tools: Read, Bash"));
    project
        .push_file(SKILL, &skill("Bash(curl *), Bash(make *)"), Some("--all"))
        .ok();
    project.remove(path);
    project.remove(SKILL);
    project.write("api/.claude/agents/new.md", &agent("helper", "tools: Read"));
    project
        .push_file(
            "api/.claude/commands/fetch.md",
            &skill("Bash(curl *)"),
            None,
        )
        .ok();
    bypass_for_a_time(&project);
    project.push_file(FILE, "{}", None).ok();
}
