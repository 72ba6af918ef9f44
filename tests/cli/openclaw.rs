//! `openclaw`. The interop tests hand its output to the real validator.

use serde_json::{Value, json};

use crate::support::*;

const CONFIG: &str = "../.openclaw/openclaw.json";
const SYNC: &str = "openclaw sync --dir .";
const PROMPT: &str = "../.openclaw/workspaces/scout/AGENTS.md";
const SCOUT: &str = "\
---
name: The ${SECRET} scout
description: Looks around
model:
  primary: anthropic/claude-opus-4-7
  fallbacks: [anthropic/claude-opus-4-8]
tools:
  allow: [read]
  byProvider: {openai: {deny: [read]}}
sandbox: {mode: all}
bindings:
  - match: {provider: telegram, peer: {kind: dm, id: 007}}
---

Look around.
";
const LEAD: &str = "---\ndescription: Leads\n---\nLead them.\n";
const THEIRS: &str = "// Ours, by hand.\n{\n\tgateway: {token: '${TOKEN}'},\n\tlogging: {$include: './log.json'},\n\tagents: {\n\t\tentries: {\n\t\t\tmain: {default: true}, // stays\n\t\t},\n\t},\n\tbindings: [\n\t\t{agentId: 'main', match: {channel: 'slack'}}\n\t],\n}\n";

fn agents() -> Project {
    let project = Project::folder();
    project.write("scout.agent.md", SCOUT);
    project.write("lead/AGENTS.md", LEAD);
    project.write("docs/AGENTS.md", "# No agent\n");
    project
}

fn config(project: &Project) -> Value {
    jsonc_parser::cst::CstRootNode::parse(&project.read(CONFIG), &Default::default())
        .unwrap()
        .to_serde_value()
        .unwrap()
}

fn ids(project: &Project) -> String {
    config(project)["agents"]["entries"]
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn every_field_is_translated_and_no_source_is_written_to() {
    let project = agents();
    project
        .run(&format!("{SYNC} --dry-run"))
        .ok()
        .says("would add cn_scout");
    assert!(!project.has("../.openclaw"));
    project.run(SYNC).ok();
    let scout = json!({
        "name": "The $${SECRET} scout",
        "description": "Looks around",
        "workspace": project.home().join(".openclaw/workspaces/scout"),
        "model": { "primary": "anthropic/claude-opus-4-7", "fallbacks": ["anthropic/claude-opus-4-8"] },
        "tools": { "allow": ["read"], "byProvider": { "openai": { "deny": ["read"] } } },
        "sandbox": { "mode": "all" },
    });
    let lead =
        json!({ "name": "lead", "description": "Leads", "workspace": project.dir.join("lead") });
    let bindings = json!([{ "agentId": "cn_scout", "match": { "channel": "telegram", "peer": { "kind": "direct", "id": "007" } } }]);
    assert_eq!(
        config(&project),
        json!({ "agents": { "entries": { "main": { "default": true }, "cn_scout": scout, "cn_lead": lead } }, "bindings": bindings })
    );
    assert_eq!(
        (
            project.read(PROMPT).as_str(),
            project.read("lead/AGENTS.md").as_str()
        ),
        ("Look around.\n", LEAD)
    );
    assert_eq!(
        project.run("openclaw preview scout.agent.md").ok().json()["agents"]["entries"]["cn_scout"],
        scout
    );
    project
        .run("openclaw list --dir .")
        .ok()
        .says("anthropic/claude-opus-4-7  unchanged");

    project.replace("lead/AGENTS.md", "Leads", "Leads\ndefault: true");
    project
        .run(SYNC)
        .ok()
        .says("update cn_lead")
        .says("1 unchanged");
    assert_eq!(config(&project)["agents"]["ownership"], Value::Null);
}

#[test]
fn everything_of_other_people_survives_a_sync_and_a_purge() {
    for line_end in ["\n", "\r\n"] {
        let project = agents();
        let theirs = THEIRS.replace('\n', line_end);
        project.write(CONFIG, &theirs);
        project.write(PROMPT, "Someone's own.\n");
        project.sh(&format!("chmod 640 {CONFIG}")).ok();
        assert_eq!(project.rules(SYNC), "openclaw-prompt-kept*");
        assert_eq!(
            (
                ids(&project).as_str(),
                project.read(&format!("{CONFIG}.agentguard-backup"))
            ),
            ("cn_lead cn_scout main", theirs.clone())
        );
        project.sh(&format!("ls -l {CONFIG}")).says("-rw-r-----");
        project.run("openclaw purge").exits(2).says("--yes");
        project.run("openclaw purge --yes").ok();
        assert_eq!(
            (project.read(CONFIG), project.read(PROMPT).as_str()),
            (theirs, "Someone's own.\n")
        );
    }
}

#[test]
fn a_sync_with_nothing_to_do_writes_nothing_and_drift_is_restored() {
    let project = agents();
    project
        .run(&format!("{SYNC} --check"))
        .blocked_by("openclaw-drift");
    project.run(SYNC).ok();
    let (listing, synced) = (
        || project.sh("ls -AliR ../.openclaw").stdout,
        project.read(CONFIG),
    );
    let before = listing();
    project.run(SYNC).ok().says("0 changes");
    project.run(&format!("{SYNC} --check")).ok();
    assert_eq!(listing(), before);
    project
        .run(&format!("{SYNC} --force"))
        .ok()
        .says("2 changes");
    for (path, old, new) in [
        (CONFIG, "opus-4-7", "haiku-4-5"),
        (CONFIG, "007", "008"),
        (PROMPT, "around", "away"),
    ] {
        project.replace(path, old, new);
        assert_eq!(project.rules(&format!("{SYNC} --check")), "openclaw-drift");
        project.run(SYNC).ok();
        assert_eq!(
            (project.read(CONFIG), project.read(PROMPT).as_str()),
            (synced.clone(), "Look around.\n")
        );
    }
    assert_eq!(
        project.read(&format!("{PROMPT}.agentguard-backup")),
        "Look away.\n"
    );
}

#[test]
fn only_a_removed_or_disabled_file_removes_its_agent() {
    for (script, rules, is_kept) in [
        ("rm scout.agent.md", "", false),
        (
            "printf -- '---\\ndescription: x\\ndisabled: true\\n---\\n' > scout.agent.md",
            "",
            false,
        ),
        ("mv scout.agent.md docs/", "", true),
        (
            "printf -- '---\\nx: [\\ny\\n---\\n' > scout.agent.md",
            "definition-unreadable",
            true,
        ),
        (": > scout.agent.md", "definition-unreadable", true),
        (
            "rm scout.agent.md && printf 'oops' > renamed.agent.md",
            "definition-unreadable",
            true,
        ),
        (
            "rm scout.agent.md && ln -s nowhere scout.agent.md",
            "path-unsafe",
            true,
        ),
        (
            "mkdir scout && rm scout.agent.md && printf '<<<<<<< HEAD\\n---\\n' > scout/AGENTS.md",
            "definition-unreadable",
            true,
        ),
        (
            "printf -- '---\\ndescription: x\\nworkspace: lead/AGENTS.md\\n---\\n' > scout.agent.md",
            "path-unsafe",
            true,
        ),
        ("cp scout.agent.md docs/", "openclaw-conflict", true),
        (
            "mv ../work ../away && mkdir ../elsewhere",
            "definition-unreadable",
            true,
        ),
    ] {
        let project = agents();
        project.run(SYNC).ok();
        project.sh(script).ok();
        let project = project.sibling(".openclaw");
        assert_eq!(
            project.rules("openclaw sync --dir ../work"),
            rules,
            "{script}"
        );
        assert_eq!(
            (
                ids(&project).contains("cn_scout"),
                config(&project)["bindings"][0].is_object()
            ),
            (is_kept, is_kept),
            "{script}"
        );
    }
    let project = agents();
    project.run(SYNC).ok();
    project
        .run("openclaw sync --dir lead")
        .ok()
        .says("kept cn_scout");
}

#[test]
fn bad_agents_are_refused_and_validate_writes_nothing() {
    for (text, rule) in [
        (
            LEAD.replace("Leads", "Leads\nid: ../../evil"),
            "field-invalid",
        ),
        (
            LEAD.replace("Leads", "Leads\nmodel: {primary: opus}"),
            "field-invalid",
        ),
        (
            LEAD.replace("Leads", "Leads\nbindings: [{match: {peer: {id: 1}}}]"),
            "field-invalid",
        ),
        (LEAD.replace("description: Leads", "id: x"), "field-missing"),
        (
            LEAD.replace("Leads", "Leads\ndefault: true"),
            "openclaw-conflict",
        ),
    ] {
        let project = agents();
        project.replace("lead/AGENTS.md", "Leads", "Leads\ndefault: true");
        project.write("x.agent.md", &text);
        assert_eq!(project.rules("openclaw validate ."), rule, "{text}");
        assert!(!project.has("../.openclaw"));
        project.run(SYNC).exits(1);
        assert!(
            !ids(&project).contains("cn_x")
                && ids(&project).contains("cn_scout")
                && !project.has("../evil")
        );
    }
    let project = agents();
    project.write(CONFIG, THEIRS);
    project.replace("lead/AGENTS.md", "Leads", "Leads\ndefault: true");
    project.sh("mkdir ../.openclaw/workspaces ../outside && ln -s ../../outside ../.openclaw/workspaces/scout").ok();
    assert_eq!(
        (project.rules(SYNC).as_str(), project.read(CONFIG).as_str()),
        ("openclaw-conflict path-unsafe", THEIRS)
    );
}

#[test]
fn the_older_list_shape_is_kept_and_the_plugins_agents_are_taken_over() {
    let project = agents();
    let block = json!({ "enabled": true, "watchDirs": [project.dir], "filePattern": "**/*.agent.md", "debounceMs": 5, "defaultWorkspaceBase": "~/old" });
    let list = json!([{ "id": "cn_scout", "model": "x/y" }, { "id": "main" }, { "id": "cn_left" }]);
    project.write(
        "../oc.json",
        &json!({ "plugins": { "canonical-agents": block }, "agents": { "list": list } })
            .to_string(),
    );
    project
        .with_env("OPENCLAW_CONFIG_PATH", "../oc.json")
        .run("openclaw sync")
        .ok()
        .says("agentguard.yaml");
    let agents =
        serde_json::from_str::<Value>(&project.read("../oc.json")).unwrap()["agents"].clone();
    assert_eq!(
        (
            &agents["list"][0]["model"]["primary"],
            &agents["list"][1],
            &agents["list"][2]
        ),
        (&json!("anthropic/claude-opus-4-7"), &list[1], &Value::Null)
    );
    assert!(agents["entries"].is_null() && project.has("../old/scout/AGENTS.md"));

    project.write("../.openclaw/agentguard.yaml", "dirs: [../work/lead]\n");
    project.run("openclaw sync").ok();
    assert_eq!(ids(&project), "cn_lead main");
}

#[test]
fn a_configuration_that_cannot_be_edited_safely_is_left_alone() {
    let project = agents();
    project.write("../.openclaw/more.json", "{agents: {entries: {main: {}}}}");
    for (text, reason) in [
        ("{$include: './more.json'}", "$include"),
        ("{agents: {list: [], entries: {}}}", "both"),
        ("{agents: ", "openclaw.json:1:"),
        ("[]", "must be objects"),
    ] {
        project.write(CONFIG, text);
        project.run(SYNC).exits(2).says(reason);
        assert_eq!(project.read(CONFIG), text);
    }
    project.write("../.openclaw/more.json", "{agents: {defaults: {}}}");
    project.write(CONFIG, "{$include: './more.json'}");
    project.run(SYNC).ok();
}

#[test]
fn an_agent_that_fails_the_guard_keeps_its_last_good_entry() {
    let project = Project::signed_with(&[
        ("scout.agent.md", SCOUT),
        ("lead/AGENTS.md", LEAD),
        (".claude/agents/a.md", &agent("a", "")),
    ]);
    assert_eq!(project.rules(SYNC), "");
    let good = project.read(CONFIG);
    for (script, rule) in [
        ("echo 'x' >> lead/AGENTS.md", ""),
        ("rm scout.agent.md", "role-missing"),
        ("rm -r .agentguard scout.agent.md", "trust-broken"),
    ] {
        project.sh(script).ok();
        assert_eq!(
            (project.rules(SYNC).as_str(), project.read(CONFIG)),
            (rule, good.clone())
        );
        project.reset();
    }
    project.replace("scout.agent.md", "opus-4-7", "sonnet-5");
    assert_eq!(
        (project.rules(SYNC).as_str(), project.read(CONFIG)),
        ("model-downgrade", good)
    );
    let good = project.read(CONFIG);
    project.replace(CONFIG, "opus-4-7", "haiku-4-5");
    assert_eq!(
        (project.rules(SYNC).as_str(), project.read(CONFIG)),
        ("model-downgrade", good.clone())
    );
    project
        .sh("mkdir ../other && cp scout.agent.md ../other")
        .ok();
    assert_eq!(
        project.rules("openclaw sync --dir ../other"),
        "openclaw-conflict"
    );
    project
        .sh("git init -q nested && mv scout.agent.md nested/")
        .ok();
    assert_eq!(
        (project.rules(SYNC).as_str(), project.read(CONFIG)),
        ("model-downgrade", good)
    );
    project.sh("mv nested/scout.agent.md .").ok();
    project.approve().ok();
    project.run(SYNC).ok().says("update cn_scout");
}

#[test]
fn watch_follows_renames_checkouts_and_bad_files_and_stops_on_a_signal() {
    let project = agents();
    project
        .sh("git init -q && git add -A && git commit -qm agents")
        .ok();
    let mut command = project.command(BINARY);
    let watcher = command
        .args(["openclaw", "watch", "--dir", ".", "--debounce-ms", "20"])
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let eventually = |text: &str| {
        let holds = || {
            std::fs::read_to_string(project.dir.join(CONFIG))
                .is_ok_and(|config| config.contains(text))
        };
        (0..3000).any(|_| {
            holds()
                || (
                    std::thread::sleep(std::time::Duration::from_millis(20)),
                    false,
                )
                    .1
        })
    };
    let steps = [
        ("true", "Looks around"),
        (
            "echo broken > bad.agent.md && sed 's/Looks around/Saved/' scout.agent.md > .tmp && mv .tmp scout.agent.md",
            "Saved",
        ),
        ("git checkout -q .", "Looks around"),
    ];
    let followed = steps.map(|(script, text)| project.sh(script).code == 0 && eventually(text));
    project.sh(&format!("kill -TERM {}", watcher.id())).ok();
    let output = watcher.wait_with_output().unwrap();
    assert_eq!((followed, output.status.code()), ([true; 3], Some(0)));
    assert!(String::from_utf8_lossy(&output.stdout).contains("bad.agent.md"));
}

#[test]
fn a_prompt_that_someone_took_over_after_its_agent_went_is_theirs() {
    let project = agents();
    project.run(SYNC).ok();
    project.run("openclaw purge --yes").ok();
    project.write(PROMPT, "Mine now.\n");
    for _ in 0..2 {
        assert_eq!(
            (project.rules(SYNC).as_str(), project.read(PROMPT).as_str()),
            ("openclaw-prompt-kept*", "Mine now.\n")
        );
    }
}

#[test]
fn each_hand_edit_of_a_prompt_is_kept() {
    let project = agents();
    project.run(SYNC).ok();
    for edit in ["First.", "Second.", "First.", "Third."] {
        project.write(PROMPT, edit);
        project.run(SYNC).ok();
    }
    let kept =
        ["", "-2", "-3"].map(|number| project.read(&format!("{PROMPT}.agentguard-backup{number}")));
    assert_eq!(kept, ["First.", "Second.", "Third."]);
}

#[test]
fn a_file_that_is_cut_off_in_its_header_keeps_its_entry() {
    let project = agents();
    project.run(SYNC).ok();
    let before = project.read(CONFIG);
    for path in ["scout.agent.md", "lead/AGENTS.md"] {
        let whole = project.read(path);
        let cuts = (0..whole.rfind("---").unwrap() + 2)
            .filter(|end| *end < 6 || end % 9 == 0)
            .map(|end| &whole[..end]);
        for cut in cuts.chain([
            "---\ndescription: [",
            "---\ndescription: [\n---\nLook.\n",
            "---\n---\n",
        ]) {
            project.write(path, cut);
            let output = project.run(SYNC);
            assert_eq!(project.read(CONFIG), before, "{path} {cut:?}");
            output.exits(1).says(path);
        }
        project.write(path, &whole);
    }
}

#[test]
fn the_implicit_main_agent_stays_and_goes_back_to_being_implicit() {
    let project = agents().with_env("OPENCLAW_HOME", "~/moved");
    let entries = || {
        let text = project.read("../moved/.openclaw/openclaw.json");
        serde_json::from_str::<Value>(&text).unwrap()["agents"]["entries"].clone()
    };
    project.run(SYNC).ok().says("`main`");
    assert!(project.has("../moved/.openclaw/workspaces/scout/AGENTS.md") && !project.has(CONFIG));
    assert_eq!(entries()["main"], json!({ "default": true }));
    project.run("openclaw sync --check --dir .").ok();
    project.replace("lead/AGENTS.md", "Leads", "Leads\ndefault: true");
    project.run(SYNC).ok();
    assert_eq!(
        (&entries()["main"], &entries()["cn_lead"]["default"]),
        (&json!({}), &json!(true))
    );
    project.run("openclaw purge --yes").ok();
    assert_eq!(entries(), json!({}));
}
