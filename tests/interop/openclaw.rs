//! OpenClaw's own validator and its groups of tools, offline.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;
use crate::{with_only_loopback, with_tools};

const FULL: &str = "\
---
name: Full ${HOME}
description: Has every field
model: {primary: anthropic/claude-opus-4-7, fallbacks: [openai/gpt-5.6]}
tools: {allow: ['group:fs'], deny: [write], byProvider: {openai: {allow: [read]}}}
sandbox: {mode: non-main, scope: session, workspaceAccess: ro}
bindings:
  - match: {provider: telegram, peer: {kind: dm, id: -100123}}
---
Work.
";

#[test]
fn the_validator_accepts_what_sync_and_purge_write() {
    with_only_loopback(|| {
        let folder = with_tools(&Project::folder());
        let path = folder.home().join("openclaw.json");
        let offline = [
            "OPENCLAW_OFFLINE",
            "OPENCLAW_NO_AUTO_UPDATE",
            "DO_NOT_TRACK",
        ]
        .iter()
        .fold(folder, |project, name| project.with_env(name, "1"));
        let project = offline.with_env("OPENCLAW_CONFIG_PATH", path.to_str().unwrap());
        let accepts_after = |command: &str| {
            project.run(&format!("openclaw {command} --dir .")).ok();
            assert_eq!(
                project.sh("openclaw config validate --json").ok().json()["valid"],
                true,
                "{command}"
            );
        };
        project.write(
            "one.agent.md",
            "---\ndescription: One\nmodel: anthropic/claude-haiku-4-5\n---\nHelp.\n",
        );
        let main_agent = || {
            let all = project.sh("openclaw agents list --json").ok().json();
            all.as_array()
                .unwrap()
                .iter()
                .find(|agent| agent["id"] == "main")
                .cloned()
        };
        let implicit = main_agent();
        accepts_after("sync");
        assert!(implicit.is_some() && main_agent() == implicit);
        project.write("full/AGENTS.md", FULL);
        accepts_after("sync");
        let entries = project
            .sh("openclaw config get agents.entries --json")
            .ok()
            .json();
        assert_eq!(
            [
                &entries["cn_one"]["model"]["primary"],
                &entries["cn_full"]["model"]["primary"]
            ],
            ["anthropic/claude-haiku-4-5", "anthropic/claude-opus-4-7"]
        );
        assert!(
            entries["cn_full"]["name"]
                .as_str()
                .unwrap()
                .contains("{HOME}")
        );
        project.replace("one.agent.md", "One", "One\ndefault: true");
        accepts_after("sync");
        accepts_after("purge --yes");
        assert_eq!(main_agent(), implicit);

        let moved = offline.with_env("OPENCLAW_HOME", "~/moved");
        moved.run("openclaw sync --dir .").ok();
        moved
            .sh("openclaw config get agents.entries --json")
            .ok()
            .says("cn_full");

        project.write(
            "../openclaw.json",
            "{agents: {list: [{id: 'main'}]}} // older\n",
        );
        accepts_after("sync");
        project.replace("../openclaw.json", "\"telegram\"", "5");
        project.sh("openclaw config validate --json").exits(1);
    });
}

#[test]
fn each_group_has_the_tools_that_the_installed_package_gives_it() {
    let script = "const module = await import(process.argv[1]);
        console.log(JSON.stringify(Object.values(module).find(value => value['group:fs'])))";
    let folder = with_tools(&Project::folder()).with_env("SCRIPT", script);
    let package = crate::tools().join("npm/node_modules/openclaw/dist");
    let catalogue = format!(
        "$(grep -l 'CORE_TOOL_GROUPS =' {}/tool-catalog-*.mjs)",
        package.display()
    );
    let groups = folder
        .sh(&format!(
            "node --input-type=module -e \"$SCRIPT\" {catalogue}"
        ))
        .ok()
        .json();
    let groups: BTreeMap<String, BTreeSet<String>> = serde_json::from_value(groups).unwrap();
    let every_tool: BTreeSet<&String> = groups.values().flatten().collect();
    assert!(every_tool.len() > 50);

    let allowing = |tools: String| agent("qa", &format!("tools: {{allow: [{tools}]}}"));
    for (group, members) in &groups {
        let project = Project::signed_with(&[("qa.agent.md", &allowing(format!("'{group}'")))]);
        let names: Vec<&str> = every_tool.iter().map(|tool| tool.as_str()).collect();
        project.write("qa.agent.md", &allowing(names.join(", ")));
        let report = project.run("verify --format json").json();
        let findings = report["findings"].as_array().unwrap().iter();
        let gained: BTreeSet<&str> = findings
            .map(|finding| finding["found"].as_str().unwrap())
            .collect();
        let others = names.into_iter().filter(|tool| !members.contains(*tool));
        assert_eq!(gained, others.collect(), "{group}");
    }
}
