//! Holds the comparison of permission rules to the calls that the real clients let through. Each
//! client runs once for each set of rules, and tries every call. Then each ordered pair of sets must
//! be refused exactly if the second lets through a call that the first does not.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::clients::Client;
use crate::mock_api::Reply;
use crate::support::Project;
use crate::with_only_loopback;

const COMMANDS: [&str; 7] = [
    "touch a",
    "touch ab",
    "touch a c",
    "touch d e f",
    "touch g",
    "touch a h && mkdir i",
    "mkdir j",
];
const PATHS: [&str; 7] = [
    "k.key",
    "lib/p.key",
    "src/k.key",
    "src/l",
    "src/ui/m",
    "lib/src/n",
    "lib/o",
];

#[derive(Clone, Copy, PartialEq)]
enum Calls {
    Shell,
    Reads,
    Writes,
}

impl Calls {
    fn all(self, client: Client, project: &Project) -> Vec<(&'static str, Value)> {
        let shell = if client == Client::Opencode {
            "bash"
        } else {
            "Bash"
        };
        let path = |path: &str| project.dir.join(path);
        // The last word of a command names the file that it makes.
        match self {
            Self::Shell => {
                COMMANDS.map(|command| (shell, json!({ "command": command, "description": "Try" })))
            }
            Self::Reads => PATHS.map(|own| ("Read", json!({ "file_path": path(own) }))),
            Self::Writes => {
                PATHS.map(|own| ("Write", json!({ "file_path": path(own), "content": "x" })))
            }
        }
        .into()
    }
}

/// The numbers of the calls that went through.
fn let_through(client: Client, calls: Calls, file: &str, settings: &str) -> BTreeSet<usize> {
    let project = Project::empty();
    project.write(file, settings);
    if calls == Calls::Reads {
        PATHS
            .iter()
            .for_each(|path| project.write(path, &format!("holds<{path}>")));
    }
    let (all, folder) = (calls.all(client, &project), project.dir.clone());
    let made = std::sync::Arc::new(std::sync::Mutex::new(BTreeSet::new()));
    let seen = made.clone();
    let run = client.run(&project, "Go", move |request| {
        let done = request.tool_results();
        if let Some(last) = done.checked_sub(1) {
            let target = match calls {
                Calls::Shell => COMMANDS[last].rsplit(' ').next().unwrap(),
                _ => PATHS[last],
            };
            let went_through = match calls {
                Calls::Reads => request
                    .body
                    .to_string()
                    .contains(&format!("holds<{target}>")),
                _ => folder.join(target).exists(),
            };
            seen.lock().unwrap().extend(went_through.then_some(last));
        }
        all.get(done)
            .map_or(Reply::Text("Done.".to_owned()), |(tool, input)| {
                Reply::Tool(tool, input.clone())
            })
    });
    let tried = run
        .requests
        .iter()
        .map(|request| request.tool_results())
        .max();
    assert_eq!(tried, Some(COMMANDS.len()), "{settings}: {}", run.printed);
    made.lock().unwrap().clone()
}

/// A move to or from one of the `cautious` sets may also be refused where these calls show nothing
/// wider, since other calls or another version would.
fn check(client: Client, calls: Calls, sets: &[String], cautious: &[String]) {
    let file = if client == Client::Opencode {
        "opencode.json"
    } else {
        ".claude/settings.json"
    };
    let history = Project::empty();
    let mut observed = Vec::new();
    for settings in sets.iter().chain(cautious) {
        history.write(file, settings);
        history.commit_unchecked();
        observed.push((
            settings,
            history.id_of("HEAD"),
            let_through(client, calls, file, settings),
        ));
    }
    let mut faults = Vec::new();
    for (old, from, before) in &observed {
        for (new, to, after) in &observed {
            let changes = history
                .run(&format!("diff {from} {to} --format json"))
                .ok()
                .json()["changes"]
                .take();
            let is_refused = changes
                .as_array()
                .unwrap()
                .iter()
                .any(|change| change["rule"] == "privilege-widened");
            let is_wider = !after.is_subset(before);
            if is_wider != is_refused
                && (is_wider || !(cautious.contains(old) || cautious.contains(new)))
            {
                faults.push(format!(
                    "{old} {before:?} to {new} {after:?}: refused is {is_refused}"
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn allowing(rules: &[&str]) -> Vec<String> {
    rules
        .iter()
        .map(|rule| json!({ "permissions": { "allow": [rule] } }).to_string())
        .collect()
}

/// Each text is one or more rules, with `; ` between them.
fn denying(tool: &str, rules: &[&str]) -> Vec<String> {
    let set = |rules: &&str| {
        json!({ "permissions": { "allow": [tool], "deny": rules.split("; ").collect::<Vec<_>>() } })
            .to_string()
    };
    rules.iter().map(set).collect()
}

#[test]
fn claude_codes_rules_for_commands() {
    with_only_loopback(|| {
        let honoured = [
            "Bash",
            "Bash(*)",
            "Bash(touch:*)",
            "Bash(touch *)",
            "Bash(touch a:*)",
            "Bash(touch a*)",
            "Bash(touch a)",
            "Bash(touch * e *)",
        ];
        let ignored = ["bash(touch:*)", "Bash(touch * e:*)", "*"];
        check(
            Client::ClaudeCode,
            Calls::Shell,
            &allowing(&honoured),
            &allowing(&ignored),
        );
        let denials = [
            "Bash",
            "Bash(touch:*)",
            "Bash(touch *)",
            "Bash(touch a:*)",
            "Bash(touch a*)",
            "Bash(touch * e *)",
            "bash(touch:*)",
            "Bash(touch * e:*)",
            "Bash(touch:*) ",
        ];
        check(
            Client::ClaudeCode,
            Calls::Shell,
            &denying("Bash", &denials),
            &denying("Bash", &["B*"]),
        );
    });
}

#[test]
fn claude_codes_rules_for_paths() {
    with_only_loopback(|| {
        let honoured = [
            "Edit(**)",
            "Edit(src/**)",
            "Edit(./src/**)",
            "Edit(/src/*)",
            "Edit(src)",
            "Edit(src/ui/**)",
            "Edit(*.key)",
            "Edit(/k.key)",
        ];
        check(
            Client::ClaudeCode,
            Calls::Writes,
            &allowing(&honoured),
            &allowing(&["Write(src/**)"]),
        );
        let denials = ["Edit(src/**)", "Edit(/src/**)", "Write(src/**)"];
        check(
            Client::ClaudeCode,
            Calls::Writes,
            &denying("Write", &denials),
            &[],
        );
        let denials = [
            "Read",
            "Read(*)",
            "Read(src/**)",
            "Read(/src/**)",
            "Read(src/ui/**)",
            "Read(*.key)",
            "Read(**/*.KEY)",
            "Read(./k.key)",
            "Read(/k.key)",
        ];
        check(
            Client::ClaudeCode,
            Calls::Reads,
            &denying("Read", &denials),
            &denying(
                "Read",
                &["Read(src)", "Read( k.key)", "Read(*.key); Read(!k.key)"],
            ),
        );
    });
}

#[test]
fn opencodes_rules() {
    with_only_loopback(|| {
        let sets = [
            r#""*": "allow""#,
            r#""*": "deny", "touch *": "allow""#,
            r#""*": "deny", "touch a *": "allow""#,
            r#""*": "deny", "touch a*": "allow""#,
            r#""*": "allow", "touch a *": "deny""#,
            r#""touch a *": "deny", "*": "allow""#,
            r#""*": "deny", "touch *": "allow", "touch a*": "deny""#,
        ];
        check(
            Client::Opencode,
            Calls::Shell,
            &sets.map(|rules| format!(r#"{{"permission": {{"bash": {{{rules}}}}}}}"#)),
            &[],
        );
    });
}

#[test]
fn claude_code_runs_the_inline_shell_that_the_guard_refuses() {
    with_only_loopback(|| {
        let skill = ".claude/skills/s/SKILL.md";
        let header = "---\ndescription: Helps\nallowed-tools: Bash(touch:*)\n---\n";
        let project = Project::signed_with(&[(skill, header)]);
        for (body, runs) in [
            ("See !`touch ran`.", true),
            ("```!\ntouch ran\n```", true),
            ("```\n!`touch ran`\n```", true),
            ("!`pwd && touch ran`", true),
            ("Not after a word!`touch ran`", false),
            ("```sh\ntouch ran\n```", false),
            ("!`mkdir ran`", false),
        ] {
            project.write(skill, &format!("{header}{body}\n"));
            let is_refused = project.run("verify").code == 1;
            Client::ClaudeCode.run(&project, "/s", |_| Reply::Text("Done.".to_owned()));
            assert_eq!([project.has("ran"), is_refused], [runs; 2], "{body}");
            project.reset();
        }
    });
}
