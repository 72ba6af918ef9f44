//! Makes a sync's changes in an order that a killed run can finish.

use std::path::Path;

use super::Sync;
use crate::error::{Error, Result};
use crate::openclaw::settings::Settings;
use crate::openclaw::state::State;
use crate::writer::{Access, Lock, Plan, refuse_link_out_of_repository};

impl<'s> Sync<'s> {
    /// Plans, and if there is work, plans again under the lock and does it.
    pub fn run(settings: &'s Settings, plan: impl Fn() -> Result<Self>) -> Result<Self> {
        let unlocked = plan()?;
        if !unlocked.has_work() {
            return Ok(unlocked);
        }
        // A plan holds every prompt, so keep only one at a time.
        drop(unlocked);
        let _lock = Self::lock(settings)?;
        let sync = plan()?;
        if sync.has_work() {
            sync.apply()?;
        }
        Ok(sync)
    }

    fn has_work(&self) -> bool {
        self.changes_config() || !self.prompts.is_empty() || self.before != self.after
    }

    fn lock(settings: &Settings) -> Result<Lock> {
        let folder = settings.config.parent().unwrap_or(Path::new("."));
        refuse_link_out_of_repository(&settings.beside_config("lock"))?;
        std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
        Lock::acquire(&settings.beside_config("lock"))
    }

    /// The state first claims all that is about to be made, so that a killed run leaves nothing
    /// that the next would take for someone else's.
    fn apply(&self) -> Result<()> {
        self.config.confirm()?;
        let write_state = |state: &State| {
            let mut plan = Plan::default();
            plan.write(self.settings.beside_config("state.json"), state.to_bytes()?);
            plan.apply()
        };
        let mut claimed = self.before.clone();
        claimed.agents.extend(self.after.agents.clone());
        // A prompt keeps its old digest until it has been written.
        claimed.prompts = self.after.prompts.clone();
        for (path, digest) in &mut claimed.prompts {
            *digest = *self.before.prompts.get(path).unwrap_or(digest);
        }
        claimed.set_ownership |= self.after.set_ownership;
        claimed.set_main |= self.after.set_main;
        write_state(&claimed)?;
        self.prompts.apply()?;

        let (mut plan, path) = (Plan::default(), self.settings.config.clone());
        match self.config.original.clone() {
            _ if !self.changes_config() => {}
            Some(original) => {
                let backup = path.with_added_extension("agentguard-backup");
                plan.write_with(backup, original.clone(), Access::OwnerOnly);
                plan.edit(path, original, self.config.bytes.clone());
            }
            None => plan.create(path, self.config.bytes.clone(), Access::OwnerOnly),
        }
        plan.apply()?;
        write_state(&self.after)
    }
}
