//! The signed roster: format version 1.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Policy;
use crate::digest::Digest;
use crate::facts::RoleId;
use crate::facts::model::{Effort, Model};
use crate::harness::Agents;
use crate::roles::Roles;
use crate::stored::is_default;
use crate::text::{Located, Spot};

const VERSION: u32 = 1;

/// What a team approved. The digest and the signatures cover the file's exact bytes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "agentguard signed roster")]
pub(crate) struct Roster {
    #[schemars(extend("const" = 1))]
    version: u32,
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
    pub roles: Roles,
    /// The working roster's effort for a role, where only one of it and the floor stated one; and
    /// under `ROLE-fallback-MODEL`, a fallback's own effort where that is below the role's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub roster_efforts: BTreeMap<RoleId, Option<Effort>>,
    #[serde(default, skip_serializing_if = "Agents::is_empty")]
    pub agents: Agents,
    /// The digest of each pinned file, by path.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pins: BTreeMap<String, Digest>,
    /// The digests of packets that predate the guard.
    #[serde(default, skip_serializing_if = "is_default")]
    pub legacy_packets: BTreeSet<Digest>,
}

pub(super) enum Unreadable {
    Malformed(String),
    /// Perhaps from a later release, so nothing can be said about it.
    Unknown(String),
}

impl Roster {
    /// A first roster that guards nothing yet.
    pub fn blank(policy: Policy) -> Self {
        Self {
            version: VERSION,
            serial: 1,
            previous: None,
            signed_at: jiff::Timestamp::UNIX_EPOCH,
            reason: String::new(),
            policy,
            roles: Roles::new(),
            roster_efforts: BTreeMap::new(),
            agents: Agents::default(),
            pins: BTreeMap::new(),
            legacy_packets: BTreeSet::new(),
        }
    }

    /// The floors as they hold for the working roster, whose effort column may differ from SPEC's.
    pub fn roster_floors(&self) -> Roles {
        let mut floors = self.roles.clone();
        for (role, effort) in &self.roster_efforts {
            if let Some(floor) = floors.get_mut(role) {
                floor.value.effort = effort.clone().map(|effort| Located::new(effort, Spot::default()));
            }
        }
        floors
    }

    /// The lowest effort that a role may have on one of its fallbacks.
    pub fn fallback_effort(&self, role: &RoleId, model: &Model) -> Option<&Effort> {
        let own = self.roster_efforts.get(&fallback_key(role, model)).and_then(Option::as_ref);
        own.or_else(|| self.roles.get(role)?.effort.as_deref()).or_else(|| self.roster_efforts.get(role)?.as_ref())
    }

    pub fn set_fallback_effort(&mut self, role: &RoleId, model: &Model, effort: Effort) {
        self.roster_efforts.insert(fallback_key(role, model), Some(effort));
    }

    /// Each fallback's own effort, under a name that tells its role and model.
    pub fn fallback_efforts(&self) -> BTreeMap<&RoleId, &Effort> {
        let of_fallbacks = self.roster_efforts.iter().filter(|(name, _)| !self.roles.contains_key(name));
        of_fallbacks.filter_map(|(name, effort)| Some((name, effort.as_ref()?))).collect()
    }

    pub(super) fn read(bytes: &[u8]) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Versioned {
            version: serde_json::Value,
        }
        let error = match serde_json::from_slice::<Self>(bytes) {
            Ok(roster) if roster.version == VERSION => return Ok(roster),
            parsed => parsed.err().map(|error| error.to_string()).unwrap_or_default(),
        };
        let is_unknown =
            ["unknown field", "unknown variant", "there is no rule"].iter().any(|start| error.starts_with(start));
        Err(match serde_json::from_slice::<Versioned>(bytes) {
            Ok(Versioned { version }) if version != VERSION => {
                Unreadable::Unknown(format!("unknown format version {version}"))
            }
            _ if is_unknown => Unreadable::Unknown(error),
            _ => Unreadable::Malformed(error),
        })
    }

    /// The same roster always gives the same bytes, and no hidden character reaches a reviewer's diff.
    pub fn to_bytes(&self) -> Vec<u8> {
        (crate::report::escape::json(self) + "\n").into_bytes()
    }
}

/// Format 1 has no field for a fallback's effort, and every release passes over a name that is no role's.
fn fallback_key(role: &RoleId, model: &Model) -> RoleId {
    // What an alias resolves to changes with the catalogue.
    let spelling = model.resolve().filter(|_| !model.is_alias());
    let name = spelling.as_ref().unwrap_or(model).as_str();
    // The key must load as a role's name, which may not mix alphabets.
    let name = if name.is_ascii() { name.to_owned() } else { Digest::of_bytes(name.as_bytes()).short() };
    RoleId::loosely(&format!("{role} fallback {name}"))
}
