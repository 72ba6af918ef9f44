//! Format 1, as the first release stored it. Frozen: never change these types or lists.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::digest::Digest;
use crate::trust::format::policy::StoredPolicy;

pub const VERSION: u32 = 1;

/// Format 1. The digest and the signatures cover the file's exact bytes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Format1")]
pub(crate) struct Roster {
    #[schemars(extend("const" = 1))]
    #[allow(dead_code, reason = "it is read before the rest")]
    version: u32,
    #[schemars(range(min = 1))]
    pub serial: u32,
    /// The digest of the roster before this one; null in the first.
    pub previous: Option<Digest>,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub signed_at: jiff::Timestamp,
    pub reason: String,
    pub policy: StoredPolicy,
    /// Each role's floor.
    #[serde(default)]
    pub roles: BTreeMap<String, Assignment>,
    /// The working roster's effort for a role, where only one of it and the floor stated one.
    #[serde(default)]
    pub roster_efforts: BTreeMap<String, Option<String>>,
    #[serde(default)]
    pub agents: Agents,
    /// The digest of each pinned file, by path.
    #[serde(default)]
    pub pins: BTreeMap<String, Digest>,
    /// The digests of packets that predate the guard.
    #[serde(default)]
    pub legacy_packets: BTreeSet<Digest>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    /// In any spelling; empty where none is pinned.
    pub model: String,
    /// The vendor's id for `model`; for an alias, the newest version catalogued at signing.
    #[serde(default)]
    pub resolved: Option<String>,
    #[serde(default)]
    pub effort: Option<String>,
    #[serde(default)]
    pub fallbacks: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Agents {
    pub definitions: Vec<Definition>,
    /// Settings that reroute a model or bear on agentguard's own hook.
    pub settings: Vec<Setting>,
    /// The digests of files that the client skips or misreads, by path.
    pub unreadable: BTreeMap<String, Digest>,
}

pub const CLIENTS: [&str; 8] = [
    "claude-code",
    "qwen-code",
    "copilot",
    "codex",
    "gemini-cli",
    "opencode",
    "cursor",
    "openclaw",
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    #[schemars(extend("enum" = CLIENTS))]
    pub harness: String,
    /// The project's folder (empty at the top), `plugin:NAME`, or `folder:PATH` under a policy
    /// glob.
    pub scope: String,
    pub name: String,
    #[serde(default)]
    pub other_name: Option<String>,
    pub path: String,
    pub runs_on: Assignment,
    /// By agent, with one `+` more for each further handoff to the same agent.
    #[serde(default)]
    pub handoffs: BTreeMap<String, Assignment>,
    #[serde(default)]
    pub privileges: Privileges,
}

/// Each mode's name here, and the name of its scale.
pub const MODES: [(&str, &str); 13] = [
    ("permission", "permissionMode"),
    ("approval", "approvalMode"),
    ("isolation", "isolation"),
    ("executor", "executor"),
    ("sandbox", "sandbox_mode"),
    ("sandbox-network", "network_access"),
    ("writable-roots", "writable_roots"),
    ("approval-policy", "approval_policy"),
    ("web-search", "web_search"),
    ("readonly", "readonly"),
    ("session-sandbox", "sandbox.mode"),
    ("sandbox-scope", "sandbox.scope"),
    ("workspace-access", "sandbox.workspaceAccess"),
];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Privileges {
    pub tools: Tools,
    pub tools_by_provider: BTreeMap<String, Tools>,
    /// In order; the last that matches wins.
    pub permissions: Vec<Permission>,
    /// A word, or `sha256:` and a digest.
    pub modes: BTreeMap<String, String>,
    /// The digest of each hook, by event.
    pub hooks: BTreeMap<String, BTreeSet<Digest>>,
    /// The digest of each server's configuration, by name.
    pub mcp_servers: BTreeMap<String, BTreeSet<Digest>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    /// Absent where every tool is allowed.
    pub allow: Option<BTreeSet<String>>,
    pub deny: BTreeSet<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Permission {
    pub tool: String,
    pub pattern: String,
    pub action: Action,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Deny,
    Ask,
    Allow,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    #[schemars(extend("enum" = CLIENTS))]
    pub harness: String,
    pub path: String,
    /// Nested keys are joined by dots.
    pub key: String,
    /// A model name or plain switch as written, and anything else as `sha256:` and its digest.
    pub value: String,
}
