//! What gives a subject of Claude Code's its capabilities.

use super::routing::Routing;
use crate::facts::Capability::{Bypass, Hooks, Mcp, Network, Shell, Spawn, Write};
use crate::facts::powers::{Powers, gives};

pub(super) const POWERS: Powers = Powers {
    // Denying `Bash` takes `Monitor` away too.
    tools: &[
        "bash",
        "edit",
        "write",
        "notebookedit",
        "webfetch",
        "websearch",
        "mcp__*",
        "agent",
    ],
    switches: &[
        gives("defaultMode", &["acceptEdits"], &[Write]),
        gives("--permission-mode", &["acceptEdits"], &[Write]),
        gives("defaultMode", &["auto"], &[Shell, Write, Network]),
        gives("--permission-mode", &["auto"], &[Shell, Write, Network]),
        gives("--allow-dangerously-skip-permissions", &["true"], &[Bypass]),
        gives("enableAllProjectMcpServers", &["true"], &[Mcp]),
        gives("enabledMcpjsonServers", &[], &[Mcp]),
        gives("--mcp-config", &[], &[Mcp]),
        gives("--plugin-dir", &[], &[Hooks]),
        gives("--plugin-url", &[], &[Hooks]),
        gives("plugins", &[], &[Hooks]),
        // A file of settings that a step names is signed whole, and could say anything.
        gives(
            "settings",
            &[],
            &[Shell, Write, Network, Mcp, Spawn, Hooks, Bypass],
        ),
    ],
    action_checks_actor: true,
    reroute: |agent, settings| {
        let routing = Routing::of_settings(settings);
        let last = routing
            .model(None, Some(agent), routing.main.as_deref())
            .pop()?;
        Some(last.value)
    },
    ..Powers::DEFAULT
};
