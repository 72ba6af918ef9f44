//! Which file has a right to which agent, and which agents have lost theirs.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::Sync;
use crate::openclaw::agent::Agent;
use crate::openclaw::sources::Sources;
use crate::rules::Rule;

impl Sync<'_> {
    /// The agents whose files are certainly gone or disabled, each with its last source.
    pub(super) fn gone(&self, sources: &Sources) -> BTreeMap<String, Option<PathBuf>> {
        let by_path = sources.by_path();
        let mut claimed: HashMap<&str, bool> = HashMap::new();
        for (file, agent) in sources
            .files
            .iter()
            .filter_map(|file| Some((file, file.agent.as_ref()?)))
        {
            *claimed.entry(&agent.id).or_default() |= !agent.is_disabled || file.is_refused();
        }
        // A new file that is too broken to name its agent may be any of them, renamed.
        let known: std::collections::HashSet<&Path> = self
            .before
            .agents
            .values()
            .map(|known| known.source.as_path())
            .collect();
        let is_in_doubt = sources.files.iter().any(|file| {
            file.agent.is_none() && file.is_refused() && !known.contains(file.path.as_path())
        });
        let is_gone = |id: &str| match (
            claimed.get(id),
            self.before
                .agents
                .get(id)
                .map(|known| known.source.as_path()),
        ) {
            (Some(is_wanted), _) if *is_wanted => false,
            (_, Some(source)) if by_path.contains_key(source) => !by_path[source].is_refused(),
            (Some(_), _) => true,
            (None, Some(source)) => {
                let is_missed = sources.findings.iter().any(|finding| {
                    finding.is_error() && finding.path.as_deref().map(Path::new) == Some(source)
                });
                !is_in_doubt
                    && !is_missed
                    && !source.exists()
                    && !source
                        .ancestors()
                        .any(|above| above.is_symlink() && !above.exists())
                    && sources
                        .complete_folders
                        .iter()
                        .any(|folder| source.starts_with(folder))
            }
            (None, None) => {
                self.settings.has_plugin_block
                    && !is_in_doubt
                    && sources.complete_folders.len() == self.settings.folders.len()
            }
        };
        let ids = self
            .config
            .ours()
            .chain(self.before.agents.keys())
            .filter(|id| is_gone(id));
        ids.map(|id| {
            (
                id.clone(),
                self.before.agents.get(id).map(|known| known.source.clone()),
            )
        })
        .collect()
    }

    /// An id stays with its file for as long as that exists, even if this run was not pointed at
    /// it.
    pub(super) fn refuse_takeovers(&self, sources: &mut Sources) {
        let seen: std::collections::HashSet<PathBuf> =
            sources.files.iter().map(|file| file.path.clone()).collect();
        for file in &mut sources.files {
            let owner = file
                .agent
                .as_ref()
                .and_then(|agent| self.before.agents.get(&agent.id))
                .map(|known| &known.source);
            if let Some(owner) = owner.filter(|owner| !seen.contains(*owner) && owner.exists()) {
                file.refuse(
                    Rule::OpenclawConflict,
                    format!("{} has this id too", owner.display()),
                    "change one of them, or run `agentguard openclaw purge` first",
                );
            }
        }
    }

    /// What is left of a file that was cut off may not even look like an agent.
    pub(super) fn refuse_emptied(&self, sources: &mut Sources) {
        let known: std::collections::HashSet<&PathBuf> = self
            .before
            .agents
            .values()
            .map(|known| &known.source)
            .collect();
        for file in &mut sources.files {
            if file.agent.is_none() && !file.is_refused() && known.contains(&file.path) {
                let message = "the file no longer has a header that defines its agent".to_owned();
                file.refuse(Rule::DefinitionUnreadable, message, "restore the header; to remove the agent, sync once with `disabled: true` in it");
            }
        }
    }

    /// OpenClaw takes one default at most, and none beside `ownership`.
    pub(super) fn refuse_second_default(
        &self,
        sources: &mut Sources,
        gone: &BTreeMap<String, Option<PathBuf>>,
    ) {
        let Some(index) = sources
            .files
            .iter()
            .position(|file| file.active().is_some_and(Agent::is_default))
        else {
            return;
        };
        let is_replaced = |id: &String| {
            gone.contains_key(id)
                || self.is_our_main(id)
                || sources
                    .files
                    .iter()
                    .any(|file| file.active().is_some_and(|agent| agent.id == *id))
        };
        let rival = self
            .config
            .agents
            .iter()
            .find(|(id, entry)| entry.fields["default"] == true && !is_replaced(id));
        let reason = match rival {
            Some((id, _)) => format!("{id} in the configuration is the default already"),
            None if self.config.has_ownership && !self.before.set_ownership => {
                "the configuration sets `agents.ownership`, which allows no default".to_owned()
            }
            None => return,
        };
        sources.files[index].refuse(
            Rule::OpenclawConflict,
            reason,
            "remove that from the configuration, or `default` from this file",
        );
    }
}
