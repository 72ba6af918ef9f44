//! A slip that is hard to see is named, with its line and its fix.

use crate::support::*;

const REVIEWER: &str = ".claude/agents/reviewer.md";
const SKILL: &str = ".claude/skills/audit/SKILL.md";
const QWEN: &str = ".qwen/agents/scout.md";
const GEMINI: &str = ".gemini/agents/scout.md";

#[test]
fn the_cause_is_named() {
    let project = Project::signed_with(&[
        (
            REVIEWER,
            &agent(
                "reviewer",
                "model: opus\ntools: Read\ndisallowedTools: Bash, Write",
            ),
        ),
        (QWEN, &agent("scout", "tools:\n  - read_file")),
        (GEMINI, &agent("scout", "tools:\n  - read_file")),
        (SKILL, "---\nmodel: opus\n---\nAudit it.\n"),
        (SETTINGS, r#"{"permissions": {"deny": ["Bash"]}}"#),
    ]);
    for (path, old, new, cause) in [
        (
            REVIEWER,
            "model: ",
            "model:\u{A0}",
            "line 4 has a no-break space",
        ),
        (
            REVIEWER,
            "name: ",
            "name:\u{A0}",
            "line 2 has a no-break space",
        ),
        (
            REVIEWER,
            "tools: ",
            "tools\u{A0}: ",
            "line 5 has a no-break space",
        ),
        (SETTINGS, ": [", ":\u{A0}[", "a no-break space"),
        (
            POLICY,
            "threshold: ",
            "threshold:\u{A0}",
            "has a no-break space",
        ),
        (QWEN, "  - ", "\t- ", "line 5 has a tab"),
        (GEMINI, "  - ", "\t- ", "line 5 has a tab"),
        (POLICY, "pin: []", "pin:\n\t- a", "line 6 has a tab"),
        (SKILL, "---", "\n---", "a blank line above the header"),
        (POLICY, "pin: []", "pin: [*.md]", "put the glob in quotes"),
        (
            POLICY,
            "pin: []",
            "pin:\n  - **/a.md",
            "put the glob in quotes",
        ),
        (
            POLICY,
            "pin: []",
            "pin:\n  - {a,b}/c.md",
            "put the glob in quotes",
        ),
    ] {
        project.replace(path, old, new);
        project.run("verify").exits(1).says(cause);
        project.reset();
    }
    project.replace(REVIEWER, "Reviews changes", "Relit le code\u{A0}: tout");
    project.replace(REVIEWER, "opus", "haiku");
    project.run("verify").exits(1).never_says("no-break");
}

#[test]
fn a_tab_between_two_tools_is_named_where_it_changes_the_list() {
    let project =
        Project::signed_with(&[(REVIEWER, &agent("reviewer", "disallowedTools: Bash Write"))]);
    project.replace(REVIEWER, "Bash Write", "Bash\tWrite");
    project.run("verify").exits(1).says("line 4 has a tab");
}

#[test]
fn a_request_that_is_not_staged_is_named() {
    let project = Project::signed_with(&[(REVIEWER, &agent("reviewer", "tools: Read"))]);
    project.branch("topic");
    project.replace(REVIEWER, "tools: Read", "tools: Bash");
    project
        .git("commit -qam widen")
        .exits(1)
        .never_says("not staged");
    project.run("request --reason tests").ok();
    project
        .git("commit -qam widen")
        .exits(1)
        .says("is not staged: run `git add .agentguard/requests/");
    project.commit().ok();
}

#[test]
fn the_linter_names_a_blank_line_above_any_header_of_a_skill() {
    let project = Project::empty();
    project.write(
        SKILL,
        "\n---\ndisable-model-invocation: true\n---\nAudit it.\n",
    );
    project
        .run("check-agents")
        .says("a blank line above the header");
}
