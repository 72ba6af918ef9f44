//! What every harness's files reduce to. These types are stored in signed rosters.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::permissions::Permission;
use super::{Harness, Mode, Setting, Tools};
use crate::digest::Digest;
use crate::facts::RoleId;
use crate::facts::model::Assignment;
use crate::stored::is_default;
use crate::text::{Flaw, Located};

/// The definitions and settings of a tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Agents {
    pub definitions: Vec<Definition>,
    /// Settings that reroute a model or bear on the harness hook.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<Setting>,
    /// The digests of files that the harness skips or misreads, by path.
    #[serde(skip_serializing_if = "is_default")]
    pub unreadable: BTreeMap<String, Digest>,
    /// Why each of those is unreadable.
    #[serde(skip)]
    pub flaws: BTreeMap<String, Flaw>,
    /// Files among definitions that make no attempt to be one, such as a README.
    #[serde(skip)]
    pub notes: BTreeSet<String>,
}

impl Agents {
    pub fn is_empty(&self) -> bool {
        self.definitions.is_empty() && self.settings.is_empty() && self.unreadable.is_empty()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Definition {
    pub harness: Harness,
    /// The project's folder (empty at the top), `plugin:NAME`, or `folder:PATH` under a policy glob.
    pub scope: String,
    pub name: Located<String>,
    /// A second name, by which some of the harness's clients know it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_name: Option<Located<String>>,
    /// Where it was; a moved file keeps its floor.
    pub path: String,
    pub runs_on: Assignment,
    /// The models that it hands work on to, by agent.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub handoffs: BTreeMap<String, Assignment>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub privileges: Privileges,
    /// Switched off, so as good as gone. Never signed.
    #[serde(skip)]
    pub is_disabled: bool,
}

impl Definition {
    pub fn role(&self) -> RoleId {
        RoleId::loosely(&self.name)
    }

    pub fn plugin(&self) -> Option<&str> {
        self.scope.strip_prefix("plugin:")
    }

    pub fn is_under_glob(&self) -> bool {
        self.scope.starts_with("folder:")
    }

    /// The name by which its harness calls it.
    pub fn label(&self) -> String {
        self.plugin().map_or_else(|| self.name.value.clone(), |plugin| format!("{plugin}:{}", self.name.value))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Privileges {
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Tools,
    /// Further limits for one model provider.
    #[serde(skip_serializing_if = "is_default")]
    pub tools_by_provider: BTreeMap<String, Tools>,
    /// Rules in order; the last that matches wins.
    #[serde(skip_serializing_if = "is_default")]
    pub permissions: Vec<Located<Permission>>,
    #[serde(skip_serializing_if = "is_default")]
    pub modes: BTreeMap<Mode, Located<String>>,
    /// The digest of each hook, by event.
    #[serde(skip_serializing_if = "is_default")]
    pub hooks: BTreeMap<String, Located<BTreeSet<Digest>>>,
    /// The digest of each server's configuration, by name.
    #[serde(skip_serializing_if = "is_default")]
    pub mcp_servers: BTreeMap<String, Located<BTreeSet<Digest>>>,
}
