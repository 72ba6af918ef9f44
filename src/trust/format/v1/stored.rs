//! Format 1, as the first release stored it. Frozen: never change these types or lists.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::stored::{is_default, or_default};

pub const VERSION: u32 = 1;

/// Format 1. The digest and the signatures cover the file's exact bytes.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Format1")]
pub(crate) struct Roster {
    #[schemars(extend("const" = 1))]
    pub version: u32,
    #[schemars(range(min = 1))]
    pub serial: u32,
    /// The digest of the roster before this one; null in the first.
    pub previous: Option<Digest>,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub signed_at: jiff::Timestamp,
    pub reason: String,
    pub policy: Policy,
    /// Each role's floor.
    #[serde(default)]
    pub roles: BTreeMap<String, Assignment>,
    /// The working roster's effort for a role, where only one of it and the floor stated one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub roster_efforts: BTreeMap<String, Option<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agents: Agents,
    /// The digest of each pinned file, by path.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pins: BTreeMap<String, Digest>,
    /// The digests of packets that predate the guard.
    #[serde(default, skip_serializing_if = "is_default")]
    pub legacy_packets: BTreeSet<Digest>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Format1Policy")]
pub struct Policy {
    version: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    spec: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    roster: Option<String>,
    /// For `spec` and `roster`: the heading, and the header of each column.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    tables: BTreeMap<String, BTreeMap<String, Option<String>>>,
    /// The globs of `live` and `settled`.
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    queues: BTreeMap<String, Option<Vec<String>>>,
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    definitions: Vec<String>,
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    ignore: Vec<String>,
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    pin: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    signers: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    threshold: Option<usize>,
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    protected: Vec<String>,
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    ladders: Vec<Vec<String>>,
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "is_default"
    )]
    rules: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    unknown_agents: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    lint: Option<String>,
}

const RULES: &str = "signature-invalid trust-broken roster-behind roster-pending spec-unsigned policy-unsigned \
    pin-changed table-unreadable table-ambiguous role-unauthorized role-missing hash-missing hash-stale \
    model-downgrade model-unranked model-unpinned effort-downgrade model-floating model-fallback model-lowered \
    model-above-roster packet-unreadable packet-ambiguous packet-sha-missing packet-sha-mismatch packet-sha-stale \
    packet-legacy definition-unreadable definition-shadowed definition-new privilege-widened privilege-added \
    override-unsigned guard-disabled path-unsafe limit-exceeded audit-unverified field-missing field-invalid \
    field-ignored yaml-invalid model-unknown tool-unknown tool-conflict skill-missing fence-unclosed house-name \
    house-description house-model color-missing color-invalid color-mismatch heading-missing heading-mismatch \
    section-missing body-not-english openclaw-conflict openclaw-drift openclaw-prompt-kept red-team-finding \
    red-team-incomplete";

impl Policy {
    /// The first rule under `rules` that the first release does not know.
    pub fn newer_rule(&self) -> Option<&str> {
        let is_known = |id: &&str| {
            RULES
                .split(' ')
                .any(|known| known.eq_ignore_ascii_case(id.trim()))
        };
        self.rules
            .keys()
            .map(String::as_str)
            .find(|id| !is_known(id))
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    /// In any spelling; empty where none is pinned.
    pub model: String,
    /// The vendor's id for `model`; for an alias, the newest version catalogued at signing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub resolved: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub effort: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fallbacks: Vec<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Agents {
    pub definitions: Vec<Definition>,
    /// Settings that reroute a model or bear on agentguard's own hook.
    #[serde(skip_serializing_if = "is_default")]
    pub settings: Vec<Setting>,
    /// The digests of files that the client skips or misreads, by path.
    #[serde(skip_serializing_if = "is_default")]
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

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    #[schemars(extend("enum" = CLIENTS))]
    pub harness: String,
    /// The project's folder (empty at the top), `plugin:NAME`, or `folder:PATH` under a policy
    /// glob.
    pub scope: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_name: Option<String>,
    pub path: String,
    pub runs_on: Assignment,
    /// By agent, with one `+` more for each further handoff to the same agent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub handoffs: BTreeMap<String, Assignment>,
    #[serde(default, skip_serializing_if = "is_default")]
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

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Privileges {
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Tools,
    #[serde(skip_serializing_if = "is_default")]
    pub tools_by_provider: BTreeMap<String, Tools>,
    /// In order; the last that matches wins.
    #[serde(skip_serializing_if = "is_default")]
    pub permissions: Vec<Permission>,
    /// A word, or `sha256:` and a digest.
    #[serde(skip_serializing_if = "is_default")]
    pub modes: BTreeMap<String, String>,
    /// The digest of each hook, by event.
    #[serde(skip_serializing_if = "is_default")]
    pub hooks: BTreeMap<String, BTreeSet<Digest>>,
    /// The digest of each server's configuration, by name.
    #[serde(skip_serializing_if = "is_default")]
    pub mcp_servers: BTreeMap<String, BTreeSet<Digest>>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    /// Absent where every tool is allowed.
    #[serde(skip_serializing_if = "is_default")]
    pub allow: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub deny: BTreeSet<String>,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Permission {
    pub tool: String,
    pub pattern: String,
    pub action: Action,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Deny,
    Ask,
    Allow,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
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
