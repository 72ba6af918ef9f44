//! What an earlier sync did: format version 1.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::config::Entry;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::source::read_if_present;

const VERSION: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct State {
    version: u32,
    pub agents: BTreeMap<String, Provisioned>,
    /// The prompt files that we created, the only ones that we ever write again, and what we wrote.
    pub prompts: BTreeMap<PathBuf, Digest>,
    /// A sync, and not the user, set `agents.ownership`, so a later sync may remove it.
    pub set_ownership: bool,
    /// A sync added the entry of the agent `main`, so a later sync may remove it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub set_main: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Provisioned {
    pub source: PathBuf,
    /// Of the source when it was last provisioned.
    pub sha256: Digest,
    /// The last good entry, which is restored while the source is refused.
    pub entry: Entry,
}

impl State {
    pub fn read(path: &Path) -> Result<Self> {
        let Some(bytes) = read_if_present(path)? else {
            return Ok(Self {
                version: VERSION,
                ..Self::default()
            });
        };
        let unreadable = |reason: String| {
            Error::io("read", path, reason)
                .with_help("upgrade agentguard; or delete the file, and the next sync takes the agents over again")
        };
        let state: Self =
            serde_json::from_slice(&bytes).map_err(|cause| unreadable(cause.to_string()))?;
        if state.version != VERSION {
            let reason = format!("unknown format version {}", state.version);
            return Err(unreadable(reason));
        }
        Ok(state)
    }

    /// The file that an agent was last provisioned from.
    pub fn source_of(&self, id: &str) -> Option<&Path> {
        Some(&self.agents.get(id)?.source)
    }

    pub fn sources(&self) -> HashSet<&Path> {
        self.agents.values().map(|known| &*known.source).collect()
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        serde_json::to_vec_pretty(self)
            .map_err(|cause| Error::new(format!("cannot record what was provisioned: {cause}")))
    }
}
