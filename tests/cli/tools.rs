//! Tool lists and permission rules, compared by what they allow.

use crate::support::*;

const WIDER: &str = "privilege-widened";

/// Each case is a header's lines at signing, the same afterwards, and what `verify` then finds.
#[track_caller]
fn check(path: &str, cases: &[(&str, &str, &str)]) {
    let write = |project: &Project, index: usize, lines: &str| {
        project.write(
            &path.replace("NAME", &format!("a{index}")),
            &agent(&format!("a{index}"), lines),
        );
    };
    let project = Project::empty();
    cases
        .iter()
        .enumerate()
        .for_each(|(index, (before, ..))| write(&project, index, before));
    project.init("--no-hooks").ok();
    for (index, (before, after, expected)) in cases.iter().enumerate() {
        write(&project, index, after);
        assert_eq!(project.verify(), *expected, "{before} to {after}");
        write(&project, index, before);
    }
}

/// Claude Code ignores the brackets in an agent's list today, but another version may honour them.
/// So each pair is held in both directions, and the finding must name the very entry that was
/// gained.
#[test]
fn a_pattern_covers_only_what_it_certainly_matches() {
    let pairs = [
        ("Edit(docs/*)", "Edit(docs/a.md)", true),
        ("Edit(docs/*)", "Edit(docs/deep/a.md)", false),
        ("Edit(docs/**)", "Edit(docs/*)", true),
        ("Edit(docs/**)", "Edit(docs/deep/a.md)", true),
        ("Edit(docs/**)", "Edit(docs/../src/**)", false),
        ("Bash(cat *)", "Bash(cat a/b/c)", true),
        ("Bash(git * push * push)", "Bash(git -v push a push)", true),
        ("Bash(git * push * push)", "Bash(git -v push push)", false),
        ("Agent(a, b)", "Agent(b)", true),
        ("Bash(echo a, rm *)", "Bash(rm *)", false),
        ("mcp__db", "mcp__db__query", true),
        ("mcp__db", "mcp__dbadmin", false),
        ("mcp__db__query", "mcp__db__query__all", false),
    ];
    let project = Project::empty();
    let write = |swapped: bool| {
        for (index, (wide, narrow, _)) in pairs.iter().enumerate() {
            let [down, up] = if swapped {
                [narrow, wide]
            } else {
                [wide, narrow]
            };
            for (name, tools) in [(format!("down{index}"), down), (format!("up{index}"), up)] {
                project.write(
                    &format!(".claude/agents/{name}.md"),
                    &agent(&name, &format!("tools: {tools}")),
                );
            }
        }
    };
    write(false);
    project.init("--no-hooks").ok();
    write(true);
    let report = project.run("verify --format json").json();
    let gained = |name: String| -> Vec<&str> {
        let findings = report["findings"].as_array().unwrap().iter();
        findings
            .filter(|finding| finding["role"] == name)
            .map(|finding| finding["found"].as_str().unwrap())
            .collect()
    };
    for (index, (wide, narrow, covers)) in pairs.into_iter().enumerate() {
        assert_eq!(
            gained(format!("down{index}")),
            if covers { vec![] } else { vec![narrow] },
            "{wide} to {narrow}"
        );
        assert_eq!(gained(format!("up{index}")), [wide], "{narrow} to {wide}");
    }
}

#[test]
fn claude_code_lists() {
    check(
        ".claude/agents/NAME.md",
        &[
            ("tools: Edit", "tools: MultiEdit", ""),
            (
                "tools: Read",
                "tools: Read, Glob, Write",
                "privilege-added* privilege-widened",
            ),
            ("disallowedTools: Edit", "disallowedTools: MultiEdit", WIDER),
            ("disallowedTools: Bash", "disallowedTools: BASH", WIDER),
            ("disallowedTools: [LSP]", "tools: '*'", WIDER),
            (
                "tools: mcp__db\ndisallowedTools: mcp__db__drop",
                "tools: mcp__db",
                WIDER,
            ),
            ("tools: Read", "tools: [[Read]]", "definition-unreadable"),
            (
                "tools: Read",
                "tools: Read\n<<: {tools: Bash}",
                "definition-unreadable",
            ),
            (
                "permissionMode: odd",
                "permissionMode: odd\ncolor: red\nisolation: worktree",
                "",
            ),
            ("permissionMode: odd", "permissionMode: default", ""),
            ("permissionMode: odd", "permissionMode: acceptEdits", WIDER),
        ],
    );
}

#[test]
fn copilot_families() {
    check(
        ".github/agents/NAME.md",
        &[
            ("tools: [shell]", "tools: [execute/runInTerminal]", ""),
            (
                "tools: [edit]",
                "tools: [edit, read/problems, search/changes]",
                "privilege-added*",
            ),
            ("", "hooks: {Stop: [x]}", WIDER),
            (
                "handoffs: [{agent: b, model: opus}, {agent: b, model: opus}]",
                "handoffs: [{agent: b, model: haiku}, {agent: b, model: opus}]",
                "model-downgrade",
            ),
        ],
    );
}

#[test]
fn openclaw_groups_and_files_that_are_really_copilots() {
    check(
        "bots/NAME.agent.md",
        &[
            (
                "tools: {allow: [write]}",
                "tools: {allow: [apply_patch]}",
                "",
            ),
            (
                "tools: {deny: [apply_patch]}",
                "tools: {deny: [write]}",
                WIDER,
            ),
            ("tools: [read]", "tools: [read, exec]", WIDER),
            ("sandbox: {mode: all}", "sandbox: {mode: off}", WIDER),
            ("", "mcp-servers: {db: {command: x}}", WIDER),
            ("", "hooks: {Stop: [x]}", WIDER),
        ],
    );
}

#[test]
fn gemini_servers_and_remote_agents() {
    check(
        ".gemini/agents/NAME.md",
        &[
            ("", "mcp_servers: {db: {command: x}}", WIDER),
            ("", "agent_card_url: https://example.com/card", WIDER),
            ("tools: [glob]", "tools: glob", "definition-unreadable"),
            (
                "tools: [glob]",
                "tools: [glob]\ntools: [glob]",
                "definition-unreadable",
            ),
            ("", "temperature: warm", "definition-unreadable"),
        ],
    );
}

#[test]
fn qwen_reads_claude_codes_modes_its_own_way() {
    check(
        ".qwen/agents/NAME.md",
        &[
            ("approvalMode: default", "permissionMode: dontAsk", ""),
            (
                "approvalMode: default",
                "permissionMode: acceptEdits",
                WIDER,
            ),
            ("", "permissionMode: bypassPermissions", WIDER),
            ("", "approvalMode: odd", "definition-unreadable"),
        ],
    );
}

#[test]
fn opencode_rules_whose_order_matters() {
    let many: String = (0..1001)
        .map(|number| format!("t{number}: deny, "))
        .collect();
    check(
        ".opencode/agents/NAME.md",
        &[
            (
                "permission: {bash: {'git *': allow, '* --force': deny}}",
                "permission: {bash: {'* --force': deny, 'git *': allow}}",
                WIDER,
            ),
            ("permission: {read: deny}", "", WIDER),
            ("permission: {grep: deny}", "", "privilege-added*"),
            ("", "permission: {read: allow}", WIDER),
            ("permission: {read: {'*.env': deny}}", "", WIDER),
            ("", &format!("permission: {{{many}}}"), "limit-exceeded"),
        ],
    );
}

#[test]
fn a_narrowed_permission_can_be_signed_as_the_new_limit() {
    let path = ".opencode/agents/a.md";
    let project = Project::signed_with(&[(path, &agent("a", "permission: {bash: ask}"))]);
    project.replace(path, "ask", "deny");
    project
        .sign_as("alice", "")
        .ok()
        .says("permissions narrowed");
    project.replace(path, "deny", "ask");
    project
        .run("verify")
        .blocked_by(WIDER)
        .says("bash (deny became ask)");
}

#[test]
fn a_setting_covers_only_what_it_certainly_matches() {
    let allow = |rule: &str| format!(r#"{{"permissions": {{"allow": ["{rule}"]}}}}"#);
    let deny = |rules: &str| format!(r#"{{"permissions": {{"deny": [{rules}]}}}}"#);
    let domains = |list: &str, name: &str| {
        format!(r#"{{"sandbox": {{"network": {{"{list}Domains": ["{name}"]}}}}}}"#)
    };
    let (folder, file, exception) = (
        r#""Read(keys/**)""#,
        r#""Read(keys/a)""#,
        r#""Read(!keys/a)""#,
    );
    for (before, after, rules) in [
        (allow("Edit(/a/*/c)"), allow("Edit(/a/b/c)"), ""),
        (allow("Edit(/a/*/c)"), allow("Edit(/a/**/c)"), WIDER),
        (allow("Edit(/a/*)"), allow("Edit(/a/**)"), ""),
        (allow("Edit(/a/?.md)"), allow("Edit(/a/?.md/b)"), ""),
        (allow("Edit(/a/?.md)"), allow("Edit(/a/other.md)"), WIDER),
        (allow("Edit(/a/[bc]*)"), allow("Edit(/a/[bc]d*)"), WIDER),
        (domains("allowed", "*"), domains("allowed", "a.example"), ""),
        (
            domains("allowed", "a*"),
            domains("allowed", "a.example"),
            WIDER,
        ),
        (
            domains("denied", "a.example"),
            domains("denied", "*"),
            WIDER,
        ),
        (
            domains("denied", "a.example"),
            domains("denied", "*.example"),
            WIDER,
        ),
        (deny(&format!("{folder}, {file}")), deny(folder), ""),
        (
            deny(&format!("{folder}, {exception}, {file}")),
            deny(&format!("{folder}, {exception}")),
            WIDER,
        ),
        (
            deny(r#""Edit(keys/**)""#),
            deny(&format!(r#""Edit(keys/**)", {exception}"#)),
            "",
        ),
    ] {
        let project = Project::signed_with(&[(SETTINGS, &before)]);
        project.write(SETTINGS, &after);
        assert_eq!(project.verify(), rules, "{before} to {after}");
    }
}
