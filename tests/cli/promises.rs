//! Every command, flag, rule id and JSON field of the last release is still there.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::*;

/// Between them, their reports have every field that the manual names.
const COMMANDS: [&str; 19] = [
    "verify",
    "verify --rev nothing",
    "verify --all-branches",
    "verify-queue",
    "status",
    "log",
    "log --history",
    "diff main HEAD",
    "inventory",
    "check-agents",
    "explain",
    "hash",
    "gate --role reviewer --model haiku",
    "hook post-merge",
    "install --dry-run",
    "rehash --dry-run",
    "stamp --dry-run queue/incoming/review.yaml",
    "request --reason more --dry-run",
    "sign --key ../first --allow-weaker --reason agreed",
];

/// The completion script names each subcommand and flag.
fn commands_and_flags(project: &Project) -> BTreeSet<String> {
    let script = project.run("completions bash").ok().stdout;
    let (mut command, mut names) = (String::new(), BTreeSet::new());
    for line in script.lines().map(str::trim) {
        if let Some(options) = line.strip_prefix("opts=\"") {
            let options = options.split([' ', '"']);
            let named = options.filter(|word| !word.is_empty() && !word.starts_with(['<', '[']));
            names.extend(named.map(|word| format!("{command} {word}")));
        }
        command = line.trim_end_matches(')').replace("__subcmd__", " ");
    }
    names.retain(|name| !name.contains(" help "));
    names
}

/// Such as `log: .rosters[].serial`.
fn add_fields(place: &str, json: &Value, fields: &mut BTreeSet<String>) {
    match json {
        Value::Array(items) => {
            for item in items {
                add_fields(&format!("{place}[]"), item, fields);
            }
        }
        Value::Object(entries) => {
            for (key, value) in entries {
                fields.insert(format!("{place}.{key}"));
                add_fields(&format!("{place}.{key}"), value, fields);
            }
        }
        _ => {}
    }
}

fn json_fields() -> BTreeSet<String> {
    let project = Project::from_fixture("format-v2/every-key");
    project.replace_keys(&["first", "second"]);
    project.commit_unchecked();
    project.branch("topic");
    project.copy_fixture("request-v1/branch");
    project.replace(".claude/agents/reviewer.md", "opus-4-7", "haiku-4-5");
    project.append("prompts/review.txt", "And kind.\n");
    project.commit_unchecked();
    let mut fields = BTreeSet::new();
    for command in COMMANDS {
        let report = project.run(&format!("{command} --format json")).json();
        let name = command.split(' ').next().unwrap();
        add_fields(&format!("{name}: "), &report, &mut fields);
    }
    fields
}

#[test]
fn every_name_of_the_last_release_is_still_there() {
    let project = Project::folder();
    let mut today = commands_and_flags(&project);
    let rules = project.run("explain --format json").ok().json();
    for rule in rules["rules"].as_array().unwrap() {
        let [id, severity] = ["id", "severity"].map(|key| rule[key].as_str().unwrap());
        today.insert(format!("rule {id} {severity}"));
    }
    today.extend(json_fields());

    // At a release, `AGENTGUARD_REGENERATE=1` makes today's names the promised ones.
    let path = "tests/fixtures/release/names.txt";
    if std::env::var_os("AGENTGUARD_REGENERATE").is_some() {
        let lines: String = today.iter().map(|name| format!("{name}\n")).collect();
        std::fs::write(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")), lines).unwrap();
    }
    let promised = package_file(path);
    let lost: Vec<&str> = (promised.lines())
        .filter(|name| !today.contains(*name))
        .collect();
    assert!(promised.contains("agentguard verify --staged\n"));
    assert_eq!(lost, Vec::<&str>::new());
}
