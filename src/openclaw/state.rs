//! What an earlier sync did: format version 1.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::source::read_if_present;

const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct State {
    version: u32,
    pub agents: BTreeMap<String, Provisioned>,
    /// The prompt files that we created, which are the only ones that we ever write again.
    pub prompts: BTreeSet<PathBuf>,
    /// `agents.ownership` is ours, not the user's.
    pub set_ownership: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Provisioned {
    pub source: PathBuf,
    /// Of the source when it was last provisioned; absent while that is under way.
    pub sha256: Option<Digest>,
}

impl State {
    pub fn read(path: &Path) -> Result<Self> {
        let Some(bytes) = read_if_present(path)? else {
            return Ok(Self {
                version: VERSION,
                agents: BTreeMap::new(),
                prompts: BTreeSet::new(),
                set_ownership: false,
            });
        };
        let unreadable = |reason: String| {
            Error::io("read", path, reason)
                .with_help("upgrade agentguard; or delete the file, and the next sync takes the agents over again")
        };
        let state: Self = serde_json::from_slice(&bytes).map_err(|cause| unreadable(cause.to_string()))?;
        if state.version != VERSION {
            return Err(unreadable(format!("unknown format version {}", state.version)));
        }
        Ok(state)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        serde_json::to_vec_pretty(self)
            .map_err(|cause| Error::new(format!("cannot record what was provisioned: {cause}")))
    }
}
