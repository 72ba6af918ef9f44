//! `check-agents`.

use crate::support::*;

const PATH: &str = ".claude/agents/security-engineer.md";
const MODEL_AGENT: &str = "\
---
name: security-engineer
description: Audits changes
model: opus
color: red
---

# Security Engineer

## Purpose
## When to use
## Workflow
## Deliverables

You find the holes.
";

#[track_caller]
fn check(flags: &str, cases: &[(&str, &str, &str)]) {
    let project = Project::folder();
    project.write(
        ".claude/skills/present/SKILL.md",
        "---\nname: present\ndescription: A skill\n---\n",
    );
    for (old, new, expected) in cases {
        project.write(PATH, MODEL_AGENT);
        project.replace(PATH, old, new);
        assert_eq!(
            project.rules(&format!("check-agents {flags}")),
            *expected,
            "{new}"
        );
    }
}

#[test]
fn the_default_profile_fails_only_what_will_not_load_or_behave_as_written() {
    let all_fields = "effort: max\ntools: Read, Bash, mcp__a__b\ndisallowedTools: [Write]\npermissionMode: plan\nmcpServers: [a]\n\
                      hooks: {Stop: [{hooks: []}]}\nmaxTurns: \"5\"\nskills: [present]\ninitialPrompt: Go\nmemory: user\nbackground: true\nisolation: worktree";
    let long = "word ".repeat(90);
    check(
        "",
        &[
            ("color: red", all_fields, ""),
            ("Audits changes", &long, ""),
            ("name: security-engineer", "name: Other Name", ""),
            ("Audits changes", "Use when: asked", "yaml-invalid*"),
            ("Audits changes", "Audits PR #12 and more", "yaml-invalid*"),
            ("Audits changes", "Audits changes # a remark", ""),
            (
                "Audits changes",
                "Audits --- changes",
                "definition-unreadable",
            ),
            (
                "Audits changes",
                "Audits\nmore prose\nand: more: still",
                "definition-unreadable",
            ),
            (
                "changes\nmodel: opus",
                "changes: all\nmodel: opus # pinned",
                "field-invalid yaml-invalid*",
            ),
            ("---\nname", "\n---\nname", "definition-unreadable"),
            (
                "name: security-engineer\ndescription: Audits changes\n",
                "",
                "field-missing",
            ),
            ("model:", "Model:", "field-ignored"),
            ("color: red", "allowedTools: Read", "field-ignored"),
            ("color: red", "version: 2", "field-ignored*"),
            ("color: red", "model: haiku", "definition-unreadable"),
            ("opus", "[opus]", "field-invalid"),
            ("opus", "opus-99", "model-unknown*"),
            ("color: red", "permissionMode: Plan", "field-invalid"),
            ("color: red", "maxTurns: many", "field-invalid"),
            ("color: red", "maxTurns: null", ""),
            ("red", "teal", "field-invalid*"),
            ("color: red", "tools: Reed", "tool-unknown*"),
            ("color: red", "tools: Bash(npm", "field-invalid"),
            (
                "color: red",
                "tools: Read\ndisallowedTools: Read",
                "tool-conflict*",
            ),
            ("color: red", "skills: present, absent", "skill-missing*"),
            ("You find", "````\n```\n", "fence-unclosed*"),
            ("You find", "````\n```\n````\n", ""),
        ],
    );
}

#[test]
fn the_house_profile_adds_its_style() {
    let (longest, too_long) = ("é".repeat(200), "é".repeat(201));
    check(
        "--profile house",
        &[
            ("model: opus", "category: security", ""),
            ("model: opus", "category: [a]", "field-invalid"),
            (
                "name: security-engineer",
                "name: Security_Engineer",
                "house-name",
            ),
            ("name: security-engineer", "name: security", "house-name"),
            ("Audits changes", &longest, ""),
            ("Audits changes", &too_long, "house-description"),
            ("opus", "gpt-5.6", ""),
            ("opus", "opus-99", "house-model"),
            ("color: red\n", "", "color-missing"),
            ("red", "pink", "color-invalid"),
            ("red", "magenta", "color-mismatch*"),
            (
                "# Security Engineer",
                "```\n# Security Engineer\n```",
                "heading-missing",
            ),
            ("# Security Engineer", "# Gardener", "heading-mismatch*"),
            ("## Workflow\n", "", "section-missing*"),
            (
                "You find the holes.",
                "Du bist ein Prüfer und das ist nicht leicht.",
                "body-not-english*",
            ),
            (
                "You find the holes.",
                "あなたはセキュリティの専門家です。",
                "body-not-english*",
            ),
        ],
    );
}

#[test]
fn each_client_has_its_own_fields() {
    for (path, text, expected) in [
        (
            ".qwen/agents/a.md",
            agent("qa", "effort: high"),
            "field-ignored*",
        ),
        (
            ".gemini/agents/a.md",
            agent("a", "color: red"),
            "definition-unreadable field-ignored*",
        ),
        (
            ".github/agents/a.agent.md",
            agent("a", "model: [gpt-5.6, opus]\ntarget: emacs"),
            "field-invalid",
        ),
        (
            ".opencode/agents/a.md",
            agent(
                "a",
                "mode: subagent\npermission: {bash: {'*': ask}}\ntextVerbosity: low",
            ),
            "",
        ),
        (
            ".cursor/agents/a.md",
            agent("a", "readonly: maybe"),
            "field-invalid",
        ),
        (
            "a.agent.md",
            agent("a", "tools: {alow: [read]}"),
            "field-invalid",
        ),
        (
            ".codex/agents/a.toml",
            role("a", "web_search = 'on'"),
            "field-invalid",
        ),
    ] {
        let project = Project::folder();
        project.write(path, &text);
        assert_eq!(project.rules("check-agents"), expected, "{path}");
        assert_eq!(
            project.rules(&format!("check-agents {path}")),
            expected,
            "{path}"
        );
    }
}

#[test]
fn paths_duplicates_and_bad_files() {
    let project = Project::folder();
    project
        .run("check-agents")
        .ok()
        .says("no agent definitions were found");
    project.run("check-agents nowhere").exits(2).says("nowhere");
    project.run("check-agents --pick").exits(2).says("terminal");
    project.write("team/a.md", &agent("twin", ""));
    project.write("team/b.md", &agent("twin", ""));
    project.write_bytes("team/binary.md", b"\0\x01");
    project.write("team/README.md", "# Ours\n");
    project.write("docs/guide.md", "---\ntitle: Guide\n---\n");
    let report = project.run("check-agents . team --format json");
    assert_eq!(
        (
            report.rules().as_str(),
            &report.json()["checked"]["definitions"]
        ),
        ("definition-shadowed definition-unreadable", &3.into())
    );
    report.says("team/b.md has the name twin too, and wins");

    project.write(PATH, MODEL_AGENT);
    project.write("../.claude/agents/mine.md", MODEL_AGENT);
    assert_eq!(
        (
            project.rules("check-agents").as_str(),
            project.rules("check-agents --user").as_str()
        ),
        ("", "definition-shadowed*")
    );
}

#[test]
fn reports_for_one_file_and_for_many() {
    let project = Project::folder();
    project.write(
        PATH,
        &MODEL_AGENT
            .replace("color: red\n", "")
            .replace("# Security Engineer\n", ""),
    );
    let one = project.run("check-agents --profile house").exits(1).stdout;
    project.write(
        ".claude/agents/qa.md",
        &MODEL_AGENT
            .replace("security-engineer", "qa")
            .replace("Security Engineer", "QA")
            .replace("red", "green"),
    );
    insta::assert_snapshot!(
        one + "\n" + &project.run("check-agents --profile house").exits(1).stdout
    );
}

#[test]
fn fix_shows_its_diff_and_keeps_every_other_byte() {
    let project = Project::folder();
    let faulty = MODEL_AGENT
        .replace("color: red\n", "")
        .replace("Audits changes", "Use: \"now\"")
        .replace("opus", "opus 4.8")
        .replace('\n', "\r\n");
    let (tied, pinned) = (
        agent("test-writer", "color: pink").replace("Reviews", "Does"),
        agent("qa", "model: opus # pinned").replace("Reviews changes", "a: b"),
    );
    for (path, text) in [
        (PATH, &faulty),
        (".claude/agents/test-writer.md", &tied),
        (".claude/agents/qa.md", &pinned),
    ] {
        project.write(path, text);
    }
    project
        .run("check-agents --profile house --fix --dry-run")
        .says("+color: red")
        .says("would write");
    assert_eq!(project.read(PATH), faulty);
    project
        .run("check-agents --profile house --fix --yes")
        .says("a fix was left out");
    assert_eq!(
        project.read(PATH),
        faulty
            .replace("Use: \"now\"", "\"Use: \\\"now\\\"\"")
            .replace("4.8\r\n", "4.8\r\ncolor: red\r\n")
    );
    assert_eq!(project.read(".claude/agents/test-writer.md"), tied);
    assert_eq!(
        project.read(".claude/agents/qa.md"),
        pinned.replace("pinned\n", "pinned\ncolor: green\n")
    );
    let once = project.read(PATH);
    let again = project
        .run("check-agents --profile house --fix --yes --format json")
        .exits(1)
        .json();
    assert_eq!(
        (&again["written"], project.read(PATH)),
        (&serde_json::json!([]), once)
    );
    assert_eq!(
        project.rules(&format!("check-agents {PATH} --profile house")),
        ""
    );
}

#[test]
fn the_policy_can_switch_the_house_profile_on_for_the_hooks() {
    let project = Project::signed_with(&[(PATH, MODEL_AGENT)]);
    project.append(POLICY, "lint: house\n");
    project.sign_as("alice", "").ok();
    project.commit().ok();
    project.replace(PATH, "red", "pink");
    project.commit().blocked_by("color-invalid");
}

#[test]
fn a_bare_run_finds_folders_of_agents_or_says_where_it_looked() {
    let project = Project::folder();
    project.write(
        ".github/ISSUE_TEMPLATE/bug.md",
        "---\nname: Bug\ndescription: Report one\n---\n",
    );
    project.write(
        "forms/idea.md",
        "---\nname: Idea\nabout: Suggest one\n---\n",
    );
    project.write("people/ada.md", "---\nname: A\n---\n");
    project
        .run("check-agents")
        .ok()
        .says(".claude/agents, ")
        .says("subagents");
    project
        .run("check-agents .")
        .ok()
        .says("no agent definitions were found in .");
    project.write("agents/claude/agents/qa.md", &agent("qa", "modle: opus"));
    project
        .run("check-agents")
        .exits(1)
        .says("agents/claude/agents/qa.md:4");
}

#[test]
fn advice_names_the_right_word_and_points_at_it() {
    let project = Project::folder();
    for (name, advised) in [
        ("CodeReviewer", "code-reviewer"),
        ("APIDesigner", "api-designer"),
        ("db_Admin", "db-admin"),
    ] {
        project.write(PATH, &agent(name, ""));
        project
            .run("check-agents --profile house")
            .says(&format!("like `{advised}`"));
    }
    for (tools, place) in [
        ("Read, Rea", ":4:14"),
        ("[Read, Gerp]", ":4:15"),
        ("\n  - Read\n  - Gerp", ":6:5"),
    ] {
        project.write(PATH, &agent("qa", &format!("tools: {tools}")));
        project.run("check-agents").says("tool-unknown").says(place);
    }
}

#[test]
fn skills_commands_hooks_and_settings_are_linted_too() {
    const SKILL: &str = ".claude/skills/ship/SKILL.md";
    let rule = |list: &str, rule: &str| format!(r#"{{"permissions": {{"{list}": ["{rule}"]}}}}"#);
    for (path, text, expected) in [
        (
            SETTINGS,
            r#"{"permissions": {"#.to_owned(),
            "definition-unreadable",
        ),
        (SETTINGS, rule("deny", "bash(rm:*)"), "field-ignored*"),
        (SETTINGS, rule("allow", "Write(src/**)"), "field-ignored*"),
        (SETTINGS, rule("denny", "Bash(rm:*)"), "field-ignored*"),
        (SETTINGS, rule("deny", "Bash(rm:*)"), ""),
        (SETTINGS, rule("allow", "Edit(src/**)"), ""),
        (SETTINGS, r#"{"aKeyOfNextYear": 1}"#.to_owned(), ""),
        (SETTINGS, PLANTED.to_owned(), ""),
        (SETTINGS, PLANTED.replace("SessionStart", "PostToolUse"), ""),
        (
            SETTINGS,
            PLANTED.replace("SessionStart", "preToolUse"),
            "field-ignored*",
        ),
        (
            SETTINGS,
            PLANTED.replace("start.sh", "gone.sh"),
            "script-missing*",
        ),
        (
            ".codex/config.toml",
            "model = ".to_owned(),
            "definition-unreadable",
        ),
        (
            SKILL,
            "---\nallowed_tools: Read\n---\nShip.\n".to_owned(),
            "field-ignored*",
        ),
        (
            SKILL,
            "---\nallowed-tools: Read\n---\nShip.\n".to_owned(),
            "",
        ),
        (
            ".claude/commands/ship.md",
            "---\nmodel: opus\nShip.\n".to_owned(),
            "definition-unreadable",
        ),
        (
            ".claude/commands/ship.md",
            "---\ndescription: x\n".to_owned(),
            "yaml-invalid*",
        ),
        (
            ".gemini/commands/ship.toml",
            "x = ".to_owned(),
            "definition-unreadable",
        ),
        (
            ".codex/hooks.json",
            PLANTED.replace("scripts/", "$(git rev-parse --show-toplevel)/scripts/"),
            "",
        ),
        (
            "plugin/commands/ship.md",
            "---\ndescription: x\n---\nShip.\n".to_owned(),
            "",
        ),
        ("plugin/hooks/hooks.json", r#"{"hooks": {}}"#.to_owned(), ""),
        (
            "plugin/hooks/hooks.json",
            "{".to_owned(),
            "definition-unreadable",
        ),
        (".claude/commands/ship.md", "Ship.\n".to_owned(), ""),
    ] {
        let project = Project::folder();
        project.write("plugin/.claude-plugin/plugin.json", r#"{"name": "p"}"#);
        project.write("scripts/start.sh", "true\n");
        project.write(path, &text);
        for target in ["", ".", path] {
            assert_eq!(
                project.rules(&format!("check-agents {target}")),
                expected,
                "{target}: {text}"
            );
        }
    }
}
