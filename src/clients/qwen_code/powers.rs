//! What gives a subject of Qwen Code's its capabilities.

use crate::facts::Capability::{self, Mcp, Network, Shell, Spawn, Write};
use crate::facts::powers::{Powers, gives};

pub(super) const POWERS: Powers = Powers {
    // `monitor` runs a command, and stays when the shell is denied.
    tools: &[
        "bash",
        "monitor",
        "edit",
        "write",
        "notebookedit",
        "webfetch",
        "mcp__*",
        "agent",
    ],
    of_tool: |name| match name {
        "exec" => Some(Shell),
        "workflow" => Some(Spawn),
        _ => Capability::of_shared_tool(name),
    },
    switches: &[
        gives("approvalMode", &["auto-edit"], &[Write]),
        gives("approvalMode", &["auto"], &[Shell, Write, Network]),
        gives("--approval-mode", &["auto-edit"], &[Write]),
        gives("--approval-mode", &["auto"], &[Shell, Write, Network]),
        gives("--mcp-config", &[], &[Mcp]),
    ],
    ..Powers::DEFAULT
};
