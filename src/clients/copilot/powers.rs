//! What gives a subject of Copilot's its capabilities.

use crate::facts::Capability::{self, Hooks, Mcp, Network, Shell, Spawn, Write};
use crate::facts::grants::is_harmless;
use crate::facts::powers::{Powers, gives};

pub(super) const POWERS: Powers = Powers {
    // A rule calls its own kinds of tool `own …`.
    tools: &["bash", "own write", "own url", "own server", "agent"],
    of_tool,
    switches: &[
        gives("--allow-url", &[], &[Network]),
        gives("--additional-mcp-config", &[], &[Mcp]),
        gives("--add-github-mcp-tool", &[], &[Mcp]),
        gives("--add-github-mcp-toolset", &[], &[Mcp]),
        gives("--enable-all-github-mcp-tools", &["true"], &[Mcp]),
        gives("--plugin-dir", &[], &[Hooks]),
    ],
    ..Powers::DEFAULT
};

/// Any name that is not the client's own, or the editor's, is that of a server.
fn of_tool(name: &str) -> Option<Capability> {
    let name = name.trim_start_matches("own ");
    let set = name.split('/').next().unwrap_or(name);
    match set {
        "runinterminal" | "runtasks" | "runtests" | "runnotebooks" | "terminal" | "vscode" => {
            Some(Shell)
        }
        "create" | "createfile" | "createdirectory" | "new" => Some(Write),
        "web" | "url" | "web_fetch" | "web_search" | "githubrepo" | "opensimplebrowser" => {
            Some(Network)
        }
        "runsubagent" => Some(Spawn),
        "*"
        | "extensions"
        | "findtestfiles"
        | "searchresults"
        | "skill"
        | "terminallastcommand"
        | "terminalselection"
        | "testfailure"
        | "think"
        | "vscodeapi" => None,
        _ if is_harmless(set) => None,
        _ => Capability::of_shared_tool(set).or(Some(Mcp)),
    }
}
