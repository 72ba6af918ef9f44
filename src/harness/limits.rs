//! Bounds on what agent files may say, so that comparing them takes little time and memory.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::claim::Reading;
use super::permissions::weight_of;
use super::{Definition, Tools};
use crate::error::{Error, Result};
use crate::text::{Flaw, Spot};

/// In one list of tools, models or handoffs.
pub(super) const MAX_NAMES: usize = 1000;
/// Of an agent's name, a permission's pattern, or the keys above a setting.
pub(super) const MAX_NAME_BYTES: usize = 1024;
pub(super) const MAX_SETTINGS: usize = 10_000;
/// Definitions, tools, rules, hooks, servers and settings, over all the files of a tree.
pub(super) const MAX_FACTS: usize = 250_000;

/// Refuses a file at the first limit that its reader reached.
pub(super) fn check_file(reading: &Reading) -> Result<(), Flaw> {
    if let Some(limit) = reading.misread.iter().find(|flaw| flaw.over_limit) {
        return Err(limit.clone());
    }
    if reading.settings.len() > MAX_SETTINGS {
        let message = format!("the file has more than {MAX_SETTINGS} guarded settings");
        return Err(Flaw::limit(Spot::START, message, "remove those that are not in use"));
    }
    Ok(())
}

pub(super) fn too_long(at: Spot, what: &str) -> Flaw {
    Flaw::limit(at.unquoted(), format!("{what} is longer than {MAX_NAME_BYTES} bytes"), "shorten it")
}

/// The facts that the threads reading one tree have found so far.
#[derive(Default)]
pub(super) struct Budget(AtomicUsize);

impl Budget {
    pub fn is_left(&self) -> bool {
        self.0.load(Ordering::Relaxed) <= MAX_FACTS
    }

    pub fn spend(&self, path: &str, reading: &Reading) {
        // Each finding repeats its path and its agent's name, so long ones count several times.
        let copies = |name: &str| 1 + (path.len() + name.len()) / 256;
        let in_definitions: usize = reading.definitions.iter().map(|agent| facts_in(agent) * copies(&agent.name)).sum();
        let in_settings: usize = reading.settings.iter().map(|setting| FINDING * copies(&setting.key)).sum();
        let in_references: usize = reading.references.iter().map(|(to, claim)| copies(to) + copies(&claim.scope)).sum();
        self.0.fetch_add(
            in_definitions + in_settings + in_references + weight_of(&reading.shared_permissions),
            Ordering::Relaxed,
        );
    }

    pub fn finish(self) -> Result<()> {
        if self.is_left() {
            return Ok(());
        }
        Err(Error::new("the agent files hold too many agents, tools, hooks and settings to check")
            .with_help("list generated folders under `ignore` in the policy"))
    }
}

/// What a fact costs that is a finding of its own when it is new.
const FINDING: usize = 4;

fn facts_in(agent: &Definition) -> usize {
    let privileges = &agent.privileges;
    let tools: usize = privileges.tools_by_provider.values().chain([&privileges.tools]).map(Tools::weight).sum();
    let fallbacks: usize = agent.handoffs.values().chain([&agent.runs_on]).map(|runs_on| runs_on.fallbacks.len()).sum();
    let findings = 1 + agent.handoffs.len() + privileges.hooks.len() + privileges.mcp_servers.len();
    FINDING * findings + tools + fallbacks + weight_of(&privileges.permissions)
}
