//! What each finding says: its place, its values and its fix.

use serde_json::Value;

use crate::support::*;

const SCOUT: &str = ".claude/agents/scout.md";
const SETTINGS: &str = ".claude/settings.json";

#[test]
fn each_finding_names_its_place_its_values_and_its_own_fix() {
    let project = Project::empty();
    project.write(
        SCOUT,
        &agent("scout", "model: opus\ntools: Read\npermissionMode: plan"),
    );
    project.write(SETTINGS, "{\n  \"model\": \"opus\"\n}\n");
    project.write("prompts/a.md", "Be careful.\n");
    let project = project.with_roster();
    project.replace(POLICY, "pin: []", "pin: [prompts]");
    project.sign_as("alice", "").ok();
    project.commit().ok();
    let edit = |path: &str, old: &str, new: &str| format!("sed -i 's/{old}/{new}/' {path}");
    let roster = |old: &str, new: &str| edit("AGENTS.md", old, new);
    let mut said = String::new();
    for script in [
        roster(OPUS, "gpt-6-astra"),
        roster(OPUS, "opus"),
        roster("max | —", "max | 4.6"),
        roster("max | —", "max | gpt-6-astra"),
        roster("| max", "| low"),
        roster("| Engineer", "| Intern"),
        edit("SPEC.md", OPUS, SONNET),
        edit(SCOUT, "opus", "haiku"),
        edit(SCOUT, "plan", "acceptEdits"),
        edit(SCOUT, "Read$", "Read, Glob"),
        edit(SCOUT, "model", "Model"),
        format!("cp {SCOUT} .claude/agents/twin.md"),
        format!("sed 's/scout/engineer/; s/opus/claude-opus-5/' {SCOUT} > .claude/agents/new.md"),
        edit(SETTINGS, "opus", "haiku"),
        edit(LIVE, "security-engineer", "securty-engineer"),
        edit(LIVE, "sha: .*", "sha: soon"),
        edit(SETTLED, "sha: .*", "sha: soon"),
        "mv prompts/a.md prompts/b.md".to_owned(),
    ] {
        project.sh(&script).ok();
        said += &format!("$ {script}\n");
        let text = project.run("verify").stdout;
        let report = project.run("verify --format json").json();
        let is_aftermath = |finding: &&Value| finding["rule"].as_str().unwrap().ends_with("-stale");
        for finding in report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| !is_aftermath(finding))
        {
            let [rule, message, path, line, role, expected, found, help] = [
                "rule", "message", "path", "line", "role", "expected", "found", "help",
            ]
            .map(|key| {
                finding[key]
                    .as_str()
                    .map_or_else(|| finding[key].to_string(), str::to_owned)
            });
            said += &format!(
                "{path}:{line} {rule}: {message}\n  {role}: {expected} → {found}\n  {help}\n"
            );
        }
        said.extend(
            text.lines().filter_map(|line| {
                Some(format!("  ^ roster {}\n", line.split_once("^ roster ")?.1))
            }),
        );
        project.reset();
    }
    insta::assert_snapshot!(said.replace(&project.hash(), "HASH"));
}

#[test]
fn a_line_that_may_hold_a_whole_configuration_is_not_quoted() {
    let project = Project::signed_with(&[(SCOUT, &agent("scout", "model: opus"))]);
    project.write(
        SCOUT,
        "---\n{name: scout, description: d, model: haiku, x: s3cr3t}\n---\n",
    );
    project
        .run("verify")
        .blocked_by("model-downgrade")
        .never_says("s3cr3t");
    project.write(
        SCOUT,
        &agent(
            "scout",
            &format!("model: haiku # {}", "s3cr3t ".repeat(200)),
        ),
    );
    project
        .run("verify")
        .blocked_by("model-downgrade")
        .never_says("s3cr3t");
}
