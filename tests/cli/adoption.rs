//! `init` on repositories as they really are: it guards the right files, and only those.

use serde_json::json;

use crate::support::*;

fn with_files(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    files
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    project
}

fn three_tables() -> Project {
    with_files(&[
        ("SPEC.md", ROSTER),
        ("src/AGENTS.md", ROSTER),
        ("docs/AGENTS.md", &format!("An overview.\n\n{ROSTER}")),
        (
            "README.md",
            "| Agent | Model |\n|-|-|\n| Engineer | sonnet |\n",
        ),
        (
            "docs/cars.md",
            "| Name | Model |\n|-|-|\n| Van | Transit |\n",
        ),
    ])
}

const WEAKEN_SRC: &str = "sed -i s/opus-4.7/haiku-4.5/ src/AGENTS.md";

#[test]
fn an_existing_hash_record_decides_which_table_is_the_roster() {
    for (key, also_at_the_top) in [
        ("agent_sha256", false),
        ("agent_sha256", true),
        ("previous_sha256", false),
    ] {
        let project = three_tables();
        if also_at_the_top {
            project.write("AGENTS.md", &format!("Older.\n\n{ROSTER}"));
        }
        let record = format!("{key}={}\n", sha256(ROSTER.as_bytes()));
        project.write(RECORD, &record);
        project
            .init("")
            .ok()
            .says("src/AGENTS.md is the role table")
            .says("docs/AGENTS.md, README.md")
            .never_says("cars");
        assert_eq!(project.read(RECORD) == record, key == "agent_sha256");
        project.run("status").says("docs/AGENTS.md, README.md");
        project.assert_stops(WEAKEN_SRC, "model-downgrade");
    }
}

#[test]
fn a_record_decides_wherever_it_and_its_table_are() {
    for (table, record) in [
        ("templates/AGENTS.md", RECORD),
        ("src/TEAM.md", RECORD),
        ("src/AGENTS.md", "src/.agents_verification_sha"),
    ] {
        let project = with_files(&[
            ("SPEC.md", ROSTER),
            ("docs/AGENTS.md", &format!("Older.\n\n{ROSTER}")),
            (table, ROSTER),
        ]);
        project.write(
            record,
            &format!("agent_sha256={}\n", sha256(b"before an edit")),
        );
        if table.starts_with("src") {
            project
                .init("")
                .exits(2)
                .says(&format!("`roster: {table}`"));
        } else {
            project
                .init("--dry-run")
                .ok()
                .says("fits no table")
                .says(&format!("listed in {table}"));
        }
        project.write(
            record,
            &format!("agent_sha256={}\n", sha256(ROSTER.as_bytes())),
        );
        project.init("").ok();
        project.assert_stops(
            &format!("sed -i s/opus-4.7/haiku-4.5/ {table}"),
            "model-downgrade",
        );
    }
}

#[test]
fn where_nothing_decides_init_stops_with_the_line_to_write() {
    let project = three_tables();
    project
        .init("--yes")
        .exits(2)
        .says("`roster: docs/AGENTS.md` or `roster: src/AGENTS.md`");
    // A record that fits no table may still be any one's.
    project.write("AGENTS.md", ROSTER);
    project.init("--dry-run").ok();
    project.write(RECORD, &format!("agent_sha256={}\n", sha256(b"gone")));
    project.init("").exits(2).says("`roster: AGENTS.md` or");
    assert!(!project.has(".agentguard") && !project.has(".git/hooks/pre-commit"));

    project.write(POLICY, "roster: src/AGENTS.md");
    project.init("").ok().says("adds it: spec: SPEC.md");
    project.assert_stops(WEAKEN_SRC, "model-downgrade");
}

#[test]
fn links_to_one_table_are_one_table_and_the_floors_beside_the_roster_are_its_own() {
    let project = with_files(&[
        ("team/CLAUDE.md", ROSTER),
        ("team/SPEC.md", ROSTER),
        ("old/SPEC.md", ROSTER),
    ]);
    project
        .sh("ln -s CLAUDE.md team/AGENTS.md && mkdir web && ln -s ../team/CLAUDE.md web/AGENTS.md")
        .ok();
    project.init("").ok().says("listed in old/SPEC.md.");
    assert_eq!(project.roster(1)["policy"]["spec"], "team/SPEC.md");
    project.replace(POLICY, "ignore: []", "ignore: [old]");
    project.approve().ok().never_says("not guarded");
    project.assert_stops(
        "sed -i s/opus-4.7/haiku-4.5/ team/CLAUDE.md",
        "model-downgrade",
    );
}

#[test]
fn discovery_fills_in_what_a_policy_leaves_out_and_nothing_that_it_states() {
    for policy in [
        "version: 1\nspec: SPEC.md\nroster: AGENTS.md",
        "\u{FEFF}---\r\n# ours\r\nspec: SPEC.md\r\nroster: AGENTS.md\r\nsigners: {}\r\n...\r\n",
        "{\"version\": 1, \"roster\": \"AGENTS.md\", \"signers\": {\"alice\": [\"KEY\"]}}",
        "{roster: AGENTS.md}\n",
        "  roster: AGENTS.md # indented\n",
        "",
    ] {
        let project = with_files(&[
            ("AGENTS.md", ROSTER),
            ("src/agents/a.md", &agent("a", "model: opus")),
        ]);
        project.write("ops/queue/incoming/a.yaml", "role: engineer\n");
        project.write(POLICY, &policy.replace("KEY", &project.public_key("alice")));
        project
            .init("--adopt")
            .ok()
            .says("adds it: queues: { live: [\"ops/queue/**\"]")
            .says("adds it: definitions");
        project.assert_stops(
            "echo 'model: haiku' >> ops/queue/incoming/a.yaml",
            "model-downgrade",
        );
        project.assert_stops("sed -i s/opus/haiku/ src/agents/a.md", "model-downgrade");
    }
    for queues in [
        "queues: {settled: [queue/done]}\n",
        "queues:\n  settled:\n    - queue/done\n",
    ] {
        let project = with_files(&[("AGENTS.md", ROSTER), (POLICY, queues)]);
        project.init("").ok().says("`queues` had no `live`");
        project.assert_stops(
            "mkdir queue && echo 'role: engineer' > queue/a.yaml",
            "packet-sha-missing",
        );
    }
    let project = with_files(&[("AGENTS.md", ROSTER), ("queue/a.yaml", "role: engineer\n")]);
    project.write(POLICY, "version: 1\nroster: AGENTS.md\nqueues: {}\n");
    project
        .init("")
        .ok()
        .never_says("adds it")
        .says("no queue in .agentguard/policy.yaml covers queue/a.yaml");
}

#[test]
fn a_marketplaces_catalogue_page_is_no_roster() {
    let page = "# Agents\n\n| Agent | Model | Description |\n|-|-|-|\n| [auditor](../plugins/a/agents/auditor.md) | opus | Audits |\n\
                | [auditor](../plugins/b/agents/auditor.md) | sonnet | Audits less |\n| retired | haiku | Gone |\n";
    let by_label = "| Agent | Model |\n|-|-|\n| `a:auditor` | opus |\n";
    let by_title =
        "| Agent | Model |\n|-|-|\n| [The Inspector](../plugins/a/agents/auditor.md) | Opus |\n";
    for (path, page) in [
        ("docs/agents.md", page),
        ("docs/AGENTS.md", page),
        ("agents.md", page),
        ("docs/agents.md", by_label),
        ("docs/agents.md", by_title),
    ] {
        let project = with_files(&[
            (path, page),
            (
                ".claude-plugin/marketplace.json",
                r#"{"plugins": [{"name": "a", "source": "./plugins/a"}, {"name": "b", "source": "./plugins/b"}]}"#,
            ),
            (
                "plugins/a/agents/auditor.md",
                &agent("auditor", "model: opus"),
            ),
            (
                "plugins/b/agents/auditor.md",
                &agent("auditor", "model: sonnet"),
            ),
        ]);
        project
            .init("")
            .ok()
            .says("2 definitions")
            .never_says("SPEC")
            .never_says("`roster:");
        assert!(!project.has("SPEC.md") && !project.has(RECORD));
        project.append(path, "| newcomer | haiku | New |\n");
        project.assert_stops(
            "sed -i s/opus/haiku/ plugins/a/agents/auditor.md",
            "model-downgrade",
        );
    }
    // The same name, with nothing that it could be a page about.
    let project = with_files(&[("docs/agents.md", ROSTER)]);
    project.init("").ok().says("2 roles");
}

#[test]
fn copilot_agents_and_site_pages_are_told_from_openclaw_agents_by_their_keys() {
    let planner = "model: GPT-5.5\nreasoning-effort: high\ntools: [read]\nhandoffs: [{label: Go, agent: plain, model: opus}]";
    let project = with_files(&[
        ("agents/planner.agent.md", &agent("Planner", planner)),
        ("agents/plain.agent.md", &agent("Plain", "")),
        ("agents/README.md", "---\ntitle: Our agents\n---\n"),
        (
            "bots/scout.agent.md",
            "---\ndescription: Scouts\nmodel: anthropic/claude-opus-4-7\n---\n",
        ),
        (
            "bots/guide/AGENTS.md",
            "---\nid: guide\ntitle: Guide\ndescription: Guides\nsandbox: {mode: all}\n---\n",
        ),
        (
            "website/agents.md",
            "---\nid: agents\ntitle: Agents\n---\nAbout agents.\n",
        ),
        (
            "website/api/agents.md",
            "---\nid: api\ntitle: Agents\ndescription: The API\n---\n",
        ),
        ("docs/agents.md", "---\ndescription: How agents work\n---\n"),
    ]);
    project
        .init("")
        .ok()
        .never_says("warning")
        .never_says("guarded too");
    let rows = project.run("status --format json").json()["roles"].take();
    let clients: Vec<_> = rows
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["role"], row["harness"]]))
        .collect();
    assert_eq!(
        json!(clients),
        json!([
            ["plain", "copilot"],
            ["planner", "copilot"],
            ["guide", "openclaw"],
            ["scout", "openclaw"]
        ])
    );
    assert_eq!(
        project.rules("check-agents agents/planner.agent.md website"),
        ""
    );
    project.assert_stops(
        "sed -i s/high/low/ agents/planner.agent.md",
        "effort-downgrade",
    );
    project.assert_stops(
        "sed -i s/opus/haiku/ agents/planner.agent.md",
        "model-downgrade",
    );
    project.run("gate --role planner --model gpt-5.5").ok();

    for name in ["AGENTS.md", "agents.md"] {
        let twin = format!(
            "printf -- '---\\nid: scout\\ntitle: x\\ndescription: d\\n---\\n' > bots/{name}"
        );
        project.assert_stops(&twin, "definition-shadowed");
    }

    // No edit hands a signed file to another reader.
    project.assert_stops(
        "sed -i /^sandbox/d bots/guide/AGENTS.md",
        "privilege-widened",
    );
    project.write(
        "agents/planner.agent.md",
        &agent(
            "Planner",
            "model: openai/gpt-5.5\nreasoning-effort: high\ntools: [read]\nid: p",
        ),
    );
    project.append("website/agents.md", "More.\n");
    project.remove("website/api");
    assert_eq!(project.commit().ok().text(), "");
}

#[test]
fn proposed_globs_take_in_agents_and_nothing_else() {
    let real = agent("real", "model: opus");
    let page = "---\ntitle: Guide\ntoc: true\n---\n";
    for (others, globs) in [
        (
            vec![("src/agents/README.md", "# Agents\n")],
            "src/agents/**/*.md",
        ),
        (
            vec![("src/agents/core/broken.md", "---\nname: broken\n---\n")],
            "src/agents/**/*.md",
        ),
        (
            vec![
                ("src/agents/skills/x/SKILL.md", &*real),
                ("src/agents/docs/a.md", page),
            ],
            "src/agents/core/*.md",
        ),
        (
            vec![("src/agents/core/guide.md", page)],
            "src/agents/core/real.md",
        ),
        (
            vec![("src/agents/core/b.agent.md", &*real)],
            "src/agents/core/real.md",
        ),
        (
            vec![("docs/agents/intro.md", &*agent("intro", "title: Intro"))],
            "src/agents/**/*.md",
        ),
    ] {
        let project = with_files(&others);
        project.write("src/agents/core/real.md", &real);
        project.init("").ok();
        assert_eq!(
            project.roster(1)["policy"]["definitions"],
            json!([globs]),
            "{others:?}"
        );
        project.write("src/agents/core/new.md", &agent("new", ""));
        assert_eq!(
            project.run("status").text().contains("are not guarded"),
            globs.ends_with("real.md"),
            "{others:?}"
        );
    }
}

#[test]
fn where_the_floors_and_the_roster_disagree_init_shows_both_and_the_edit() {
    let row = "| Engineer | claude-sonnet-4.5 | high | claude-haiku-4.5 |\n";
    for (old, new, said, edit) in [
        (
            OPUS,
            SONNET,
            "claude-sonnet-4.6, and SPEC.md:7 gives it claude-opus-4.7",
            "write claude-opus-4.7 in AGENTS.md, or claude-sonnet-4.6 at SPEC.md:7",
        ),
        (
            "| high |",
            "| low |",
            "engineer low, and SPEC.md:8 gives it high",
            "write high in AGENTS.md",
        ),
        (
            "max | —",
            "max | haiku",
            "the fallback haiku, and SPEC.md:7 gives it claude-opus-4.7",
            "remove haiku from AGENTS.md",
        ),
        (
            row,
            "",
            "SPEC.md:8 gives engineer claude-sonnet-4.5",
            "add the row to AGENTS.md",
        ),
        (
            row,
            &format!("{row}| Intern | haiku | | |\n"),
            "gives intern haiku, and SPEC.md has no row",
            "add the row to SPEC.md",
        ),
    ] {
        let project = with_files(&[
            ("SPEC.md", ROSTER),
            ("AGENTS.md", &ROSTER.replace(old, new)),
        ]);
        project
            .init("")
            .exits(1)
            .says(said)
            .says(edit)
            .never_says("agentguard sign")
            .never_says("signed");
    }
}

#[test]
fn a_refusal_of_init_cites_no_file_that_does_not_exist() {
    let project = with_files(&[
        ("AGENTS.md", ROSTER),
        (
            ".claude/agents/engineer.md",
            &agent("engineer", "model: haiku"),
        ),
    ]);
    project
        .init("")
        .exits(1)
        .says("AGENTS.md:8 gives it claude-sonnet-4.5")
        .never_says("SPEC")
        .never_says("roster 1");
    project.remove(".claude");
    project.write("queue/a.yaml", "role: security-engineer\nmodel: haiku\n");
    project
        .init("")
        .exits(1)
        .says("--adopt")
        .never_says("roster 1");
    project.write_bytes("AGENTS.md", b"\xFF\xFE#\0");
    project.init("").exits(1).says("UTF-16").never_says("SPEC");
    for policy in ["roster: TEAM.md\n", "roster: TEAM.md\nspec: TEAM.md\n"] {
        project.write(POLICY, policy);
        project
            .init("")
            .exits(1)
            .says("correct its path")
            .never_says("agentguard sign");
    }
}

#[test]
fn a_table_with_a_title_row_or_plural_headers_is_read() {
    for header in [
        "| Roles | Models |\n|---|---|\n",
        "| The team | |\n|---|---|\n| Role | Model |\n",
    ] {
        let project =
            Project::signed_with(&[("AGENTS.md", &format!("{header}| Lead | {OPUS} |\n"))]);
        project.replace("AGENTS.md", OPUS, SONNET);
        project.run("verify").blocked_by("model-downgrade");
    }
}

#[test]
fn init_names_each_row_with_a_model_that_it_does_not_read() {
    let project = Project::empty();
    let late = format!("| Designer | {OPUS} |\n");
    project.write("AGENTS.md", &format!("| Team |\n|---|---|\n{late}"));
    project.init("").exits(2).says("line 3 (Designer)");
    let table = format!("| Role | Model |\n|---|---|\n| Lead | {OPUS} |\n");
    for gap in ["\n", "<!-- New this year. -->\n"] {
        project.write("AGENTS.md", &format!("{table}{gap}{late}"));
        project.init("--dry-run").ok().says("line 5 (Designer)");
    }
    for row in [
        "| opus | Designer |",
        "| Designer | llama-3-70b | Lead |",
        "<!-- New. -->| Designer | opus |",
    ] {
        project.write("AGENTS.md", &format!("{table}\n{row}\n"));
        project.init("--dry-run").ok().says("line 5 (Designer)");
    }
    project.write("AGENTS.md", &format!("{table}\n```\n{late}```\n"));
    project.init("").ok().never_says("Designer");
}

#[test]
fn the_pages_of_a_documentation_site_are_no_agents() {
    let project = Project::empty();
    project.write(SETTINGS, r#"{"model": "opus"}"#);
    project.write(
        "docs/agents/planner.md",
        "---\nname: Planner\ndescription: What it does\n---\n",
    );
    project.write("docs/agents/index.md", "---\nname: Overview\n---\n");
    project.write("docs/agents/real/lead.md", &agent("lead", "model: opus"));
    project.init("--yes").ok();
    assert!(
        project
            .read(POLICY)
            .contains(r#"definitions: ["docs/agents/real/*.md"]"#)
    );
    assert_eq!(project.verify(), "");
}

#[test]
fn ignore_rules_for_other_files_keep_nothing_of_the_guard_out_of_git() {
    for (at_first, later) in [
        ("*.sig\n", ""),
        ("*.json\n*.yaml\n", ""),
        ("", "*.sig\nrequests\n"),
    ] {
        let project = Project::signed_with(&[
            (".gitignore", at_first),
            (".claude/agents/a.md", &agent("a", "tools: Read")),
        ]);
        project.append(".gitignore", later);
        project.branch("topic");
        project.replace(".claude/agents/a.md", "tools: Read", "tools: Bash");
        project.run("request --reason tests").ok();
        project.commit().ok();
        project.approve().ok();
        project.commit().ok();
        assert_eq!(
            project.rules("verify --rev HEAD --base main"),
            "",
            "{at_first}{later}"
        );
    }
}
