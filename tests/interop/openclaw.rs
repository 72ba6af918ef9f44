//! OpenClaw's own validator, offline.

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
        accepts_after("sync");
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

        project.write(
            "../openclaw.json",
            "{agents: {list: [{id: 'main'}]}} // older\n",
        );
        accepts_after("sync");
        project.replace("../openclaw.json", "\"telegram\"", "5");
        project.sh("openclaw config validate --json").exits(1);
    });
}
