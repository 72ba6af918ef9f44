//! Hostile files get a clear result within a memory cap, and people's text stays text.

use crate::support::*;

const DEFINITION: &str = ".claude/agents/a.md";

#[track_caller]
fn within_memory_cap(project: &Project, command: &str) -> String {
    // The cap is on data, since each thread reserves far more address space than it uses.
    project
        .sh(&format!(
            "ulimit -d 524288; agentguard {command} --format json"
        ))
        .rules()
}

#[test]
fn oversized_nested_and_binary_files_are_refused_by_name() {
    let project = Project::signed_with(&[("AGENTS.md", ROSTER)]);
    let packet = project.packet("DELEGATE", "engineer", "claude-sonnet-4.5");
    let utf16 = |text: &str| {
        [0xFEFF]
            .into_iter()
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let bomb: String = (1..40)
        .map(|level| {
            format!(
                "a{level}: &a{level} [{}]\n",
                format!("*a{}, ", level - 1).repeat(9)
            )
        })
        .collect();
    let nested = "[".repeat(5000) + &"]".repeat(5000);
    let cases: [(&str, Vec<u8>, &str); 18] = [
        (
            "queue/a.yaml",
            (packet.clone() + &"#".repeat(9 << 20)).into(),
            "limit-exceeded",
        ),
        (
            "queue/a.yaml",
            format!("{packet}x: {nested}\n").into(),
            "limit-exceeded",
        ),
        (
            "queue/a.yaml",
            (packet.clone() + &"\n".repeat(600_000)).into(),
            "limit-exceeded",
        ),
        ("queue/a.json", nested.clone().into(), "limit-exceeded"),
        (
            "queue/a.yaml",
            format!("{packet}a0: &a0 [x]\n{bomb}").into(),
            "",
        ),
        ("queue/a.yaml", b"\x89PNG\0\0".into(), "packet-unreadable"),
        ("queue/a.yaml", utf16(&packet), "packet-unreadable"),
        (
            "queue/a.yaml",
            packet.replace("engineer", "engi\u{200d}neer").into(),
            "packet-unreadable",
        ),
        (
            "queue/a.yaml",
            packet.replace("sonnet", "s\u{43e}nnet").into(),
            "model-unranked",
        ),
        ("SPEC.md", utf16(ROSTER), "table-unreadable"),
        (
            "SPEC.md",
            (ROSTER.to_owned() + &"*".repeat(1_100_000)).into(),
            "limit-exceeded",
        ),
        (
            "queue/a.yaml",
            (packet.clone() + &"---\n".repeat(1100)).into(),
            "limit-exceeded",
        ),
        (
            &format!("queue/{}a.yaml", "a/".repeat(300)),
            packet.clone().into(),
            "limit-exceeded",
        ),
        (RECORD, utf16(&project.read(RECORD)), "hash-missing"),
        (
            RECORD,
            (project.read(RECORD) + "previous_sha256=abc\n").into(),
            "hash-stale",
        ),
        (
            DEFINITION,
            agent("a", &format!("hooks: {nested}")).into(),
            "limit-exceeded",
        ),
        (
            ".codex/agents/a.toml",
            format!("name = 'a'\nx = {nested}").into(),
            "definition-unreadable",
        ),
        (
            POLICY,
            format!("version: 1\na0: &a0 [x]\n{bomb}").into(),
            "policy-unsigned",
        ),
    ];
    for (path, bytes, expected) in cases {
        project.write_bytes(path, &bytes);
        project.git("add -A").ok();
        assert_eq!(
            [
                within_memory_cap(&project, "verify"),
                within_memory_cap(&project, "verify --staged")
            ],
            [expected; 2],
            "{path}"
        );
        project.reset();
    }
    project.write_bytes("AGENTS.md", &utf16(ROSTER));
    project.run("verify").says("UTF-16");
}

#[test]
fn long_lists_are_refused_by_name_and_those_within_the_limits_are_judged() {
    const SETTINGS: &str = ".claude/settings.json";
    let project = Project::signed_with(&[
        ("AGENTS.md", ROSTER),
        (
            DEFINITION,
            &agent("a", "tools: Read, Agent(x)\ndisallowedTools: Bash"),
        ),
        (
            "opencode.json",
            r#"{"agent": {"signed": {"permission": {"bash": "ask"}}}}"#,
        ),
    ]);
    let list = |count: usize, item: &str| {
        (0..count)
            .map(|n| item.replace('#', &n.to_string()))
            .collect::<Vec<_>>()
            .join(",")
    };
    let header = |lines: String| (DEFINITION, agent("a", &lines));
    let rows = |count: usize| {
        let row = |n: usize| {
            format!(
                "| Engineer | claude-sonnet-4.5 | high | {} |\n",
                list(60, &format!("m{n}-#"))
            )
        };
        (
            "SPEC.md",
            ROSTER.replace(
                "\nClosing",
                &((0..count).map(row).collect::<String>() + "\nClosing"),
            ),
        )
    };
    let opencode = |rules: String, agents: usize| {
        let agents = list(agents, r#""a#": {}"#);
        (
            "opencode.json",
            format!(r#"{{"permission": {rules}, "agent": {{"signed": {{}}, {agents}}}}}"#),
        )
    };
    let bash = |count: usize| format!(r#"{{"bash": {{{}}}}}"#, list(count, r#""c# *": "deny""#));
    let crossed = format!(
        r#"{{"*": {{{}}}, {}}}"#,
        list(500, r#""c# *": "deny""#),
        list(499, r#""t#": "deny""#)
    );
    for ((path, text), expected) in [
        (
            header(format!("tools: {}", list(50_000, "T#"))),
            "limit-exceeded",
        ),
        (
            header(format!("tools: [{}]", list(1001, "T#"))),
            "limit-exceeded",
        ),
        (
            header(format!(
                "tools: Read\ndisallowedTools: {}",
                list(50_000, "T#")
            )),
            "limit-exceeded",
        ),
        (
            header(format!("tools: Agent({})", list(50_000, "a#"))),
            "limit-exceeded",
        ),
        (
            header(format!(
                "tools: {}\ndisallowedTools: {}",
                list(1000, "T#"),
                list(1000, "U#")
            )),
            "privilege-widened",
        ),
        (
            (
                ".github/agents/b.md",
                agent("b", &format!("model: [{}]", list(500, "m#"))),
            ),
            "limit-exceeded",
        ),
        (
            (
                ".github/agents/b.md",
                agent("b", &format!("handoffs: [{}]", list(50_000, "{agent: x}"))),
            ),
            "limit-exceeded",
        ),
        (
            (".claude/agents/b.md", agent(&"b".repeat(100_000), "")),
            "limit-exceeded",
        ),
        (rows(400), "limit-exceeded"),
        (rows(1), "spec-unsigned"),
        (
            (
                "SPEC.md",
                ROSTER.to_owned() + &"<!-- | Engineer | x | -->\n".repeat(50_000),
            ),
            "limit-exceeded",
        ),
        (
            (
                SETTINGS,
                format!(
                    r#"{{"modelOverrides": {{"{}": {{{}}}}}}}"#,
                    "k".repeat(80_000),
                    list(10_000, r#""c#": 1"#)
                ),
            ),
            "limit-exceeded",
        ),
        (
            (
                SETTINGS,
                format!(
                    r#"{{"modelOverrides": {{{}}}}}"#,
                    list(100_000, r#""c#": 1"#)
                ),
            ),
            "limit-exceeded",
        ),
        (
            (
                SETTINGS,
                format!(
                    r#"{{"permissions": {{"{}": 1}}, "model": "x"}}"#,
                    "k".repeat(80_000)
                ),
            ),
            "override-unsigned",
        ),
        (opencode(bash(999), 15_000), "limit-exceeded"),
        (opencode(crossed, 1), "privilege-widened"),
        (
            (
                ".claude-plugin/plugin.json",
                format!(r#"{{"agents": [{}]}}"#, list(50_000, r#""a#""#)),
            ),
            "limit-exceeded",
        ),
        (
            (".gitattributes", "x ident\n".repeat(300_000)),
            "limit-exceeded",
        ),
    ] {
        project.write(path, &text);
        let rules = within_memory_cap(&project, "verify");
        let is_refused = rules.contains("limit-exceeded");
        assert!(
            rules.contains(expected) && is_refused == (expected == "limit-exceeded"),
            "{text:.200}: {rules}"
        );
        project.reset();
    }
    let hooks = agent("b", &format!("hooks: {{{}}}", list(9000, "E#: x")));
    (0..10).for_each(|copy| project.write(&format!(".claude/agents/{copy}.md"), &hooks));
    project
        .sh("ulimit -d 524288; agentguard verify")
        .exits(2)
        .says("too many agents, tools, hooks");
}

#[test]
fn one_shared_rule_of_a_large_team_can_be_tightened() {
    let map = |count: usize,
               value: serde_json::Value,
               name: fn(usize) -> String|
     -> serde_json::Map<_, _> {
        (0..count)
            .map(|number| (name(number), value.clone()))
            .collect()
    };
    let rules = map(56, "ask".into(), |number| format!("tool{number} *"));
    let agents = map(160, serde_json::json!({}), |number| {
        format!("agent{number}")
    });
    let settings =
        serde_json::json!({ "permission": { "bash": rules }, "agent": agents }).to_string();
    let project = Project::signed_with(&[("opencode.json", &settings)]);
    for (action, expected) in [("deny", ""), ("allow", "privilege-widened")] {
        project.write("opencode.json", &settings.replacen("ask", action, 1));
        assert_eq!(project.verify(), expected);
    }
}

#[test]
fn fifos_loops_and_names_that_are_not_utf8_are_unsafe() {
    let project = Project::guarded();
    for script in [
        "mkfifo queue/a.yaml",
        "rm AGENTS.md && mkfifo AGENTS.md",
        "ln -s b queue/a && ln -s a queue/b",
        "touch \"queue/$(printf 'a\\377')\"",
    ] {
        project.sh(script).ok();
        assert_eq!(
            within_memory_cap(&project, "verify"),
            "path-unsafe",
            "{script}"
        );
        project.sh("find . -type p -delete").ok();
        project.reset();
    }
    project
        .sh("mkfifo fifo && mkdir -p .claude/agents && ln -s .. .claude/agents/up")
        .ok();
    for command in [
        "hash fifo",
        "gate fifo",
        "stamp fifo",
        "check-agents fifo",
        "audit fifo",
        "red-team fifo --dry-run",
    ] {
        project.run(command).exits(2).says("not a regular file");
    }
    project
        .run("check-agents .claude")
        .says("no agent definitions");
}

#[test]
fn names_paths_and_reasons_stay_text_in_every_output() {
    let hostile = "x\u{1b}[31m\n::error::y ##[error] <img>|[a](b)\u{202e}";
    let project = Project::guarded();
    project.write(
        &format!("queue/{hostile}.yaml"),
        &format!(
            "role: engineer\nmodel: {}\n",
            serde_json::Value::from(hostile)
        ),
    );
    project.write(
        &format!(".claude/agents/{hostile}.md"),
        &agent("a", &format!("model: {}", serde_json::Value::from(hostile))),
    );
    project
        .exec(
            BINARY,
            &[
                "sign",
                "--key",
                &project.key("alice"),
                "--allow-weaker",
                "--reason",
                hostile,
            ],
            b"",
        )
        .ok();
    for command in [
        "verify",
        "verify --format json",
        "verify --format sarif",
        "verify --format github",
        "status",
        "log",
        "diff",
        "check-agents",
        "diff --format markdown",
    ] {
        let output = project
            .run(command)
            .never_says("\u{1b}")
            .never_says("\u{202e}")
            .never_says("##[")
            .says("31m");
        assert!(
            !output
                .text()
                .lines()
                .any(|line| line.trim_start().starts_with("::error::")),
            "{command}"
        );
    }
    project
        .run("diff --format markdown")
        .never_says("<img>")
        .never_says("[a](b)")
        .says("\\|");
    project
        .sh("cat .agentguard/approvals/*.approval")
        .says("31m")
        .never_says("\u{202e}");
}

#[test]
fn a_suggested_command_is_safe_to_paste_and_like_findings_are_summarised() {
    let project = Project::guarded();
    project.write("queue/a'; touch pasted; '.yaml", "role: engineer\n");
    let report = project.run("verify --format json").json();
    project
        .sh(report["findings"][0]["help"]
            .as_str()
            .unwrap()
            .split('`')
            .nth(1)
            .unwrap())
        .ok();
    assert_eq!(
        (project.verify().as_str(), project.has("pasted")),
        ("", false)
    );

    (0..1000).for_each(|number| project.write(&format!("queue/{number}.yaml"), "role: engineer\n"));
    assert!(
        project
            .run("verify")
            .exits(1)
            .says("990 more packet-sha-missing")
            .stdout
            .lines()
            .count()
            < 100
    );
}

#[test]
fn a_few_trees_that_spell_a_trillion_paths_cannot_be_checked() {
    let project = Project::guarded();
    let script = r#"tree=$(git mktree < /dev/null)
        for level in 1 2 3 4; do
            tree=$(seq 1000 | sed "s/^/040000 tree $tree\t/" | git mktree)
        done
        root=$({ git ls-tree HEAD | grep -v queue; printf '040000 tree %s\tqueue\n' $tree; } | git mktree)
        ulimit -d 524288
        agentguard verify --rev $(git commit-tree -m bomb $root)"#;
    project.sh(script).exits(2).says("too many paths");
}
