//! `sign [PATH…]` records only what needs approval. With `--all`, or when nothing does, it records the
//! free changes as new floors.

use std::collections::BTreeSet;

use crate::support::team::*;
use crate::support::*;

/// A file, the text to replace and its replacement, the topic of the fact, and whether it needs a key.
type Edit = (&'static str, &'static str, &'static str, &'static str, bool);

const EDITS: [Edit; 6] = [
    (LEAD, "model: opus", "model: fable", "model", false),
    (LEAD, "effort: high", "effort: max", "effort", false),
    (LEAD, "tools: Read", "tools: Read, Bash", "tools", true),
    (WEB, "\"Read(src/npm/**)\",", "", "rules", false),
    (
        WEB,
        "\"Read(README.md)\"",
        "\"Bash(tar *)\", \"Read(README.md)\"",
        "rules",
        true,
    ),
    (
        SETTINGS,
        "{\"permissions\"",
        "{\"enableAllProjectMcpServers\": true, \"permissions\"",
        "mode",
        true,
    ),
];

#[test]
fn an_approval_holds_what_was_asked_for_and_no_more() {
    let project = Project::team(1);
    for seed in seeds(30) {
        let mut dice = Dice::new(seed);
        project.reset();
        let edits = Vec::from_iter(EDITS.into_iter().filter(|_| dice.one_in(2)));
        edits
            .iter()
            .for_each(|(path, old, new, ..)| project.replace(path, old, new));
        let (named, takes_all) = (
            dice.pick(&["", "", "web", ".claude/agents", SETTINGS]),
            dice.one_in(4),
        );
        project.approve_as(
            "alice",
            &format!("{named} {}", if takes_all { "--all" } else { "" }),
        );

        let mut expected =
            Vec::from_iter(edits.iter().filter(|(path, ..)| path.starts_with(named)));
        if !takes_all && expected.iter().any(|(.., needs_a_key)| *needs_a_key) {
            expected.retain(|(.., needs_a_key)| *needs_a_key);
        }
        let approvals = project.approvals();
        let changes = approvals
            .iter()
            .flat_map(|(_, approval)| approval["changes"].as_array().unwrap());
        let fact = |change: &serde_json::Value| {
            format!(
                "{} {}",
                change["subject"]["path"].as_str().unwrap(),
                change["key"][0].as_str().unwrap()
            )
        };
        let facts = expected
            .iter()
            .map(|(path, _, _, topic, _)| format!("{path} {topic}"));
        assert_eq!(
            BTreeSet::from_iter(changes.map(fact)),
            facts.collect(),
            "seed {seed}"
        );

        // What was recorded is a floor, and what was not can be undone freely.
        let is_left = |edit: &Edit| edit.4 && !expected.contains(&edit);
        for edit @ (path, old, new, _, needs_a_key) in
            edits.iter().filter(|_| !edits.iter().any(is_left))
        {
            let text = project.read(path);
            let undone = if new.is_empty() {
                text.replace("[\n", &format!("[\n{old}"))
            } else {
                text.replace(new, old)
            };
            project.write(path, &undone);
            let is_refused = project.run("verify").text().contains(path) && !needs_a_key;
            assert_eq!(
                is_refused,
                expected.contains(&edit) && !needs_a_key,
                "seed {seed}, {edit:?}"
            );
            project.write(path, &text);
        }
    }
}
