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
