//! Which file has a right to which agent, and which agents have lost theirs.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Sync;
use crate::openclaw::agent::AgentFile;
use crate::openclaw::sources::Sources;
use crate::rules::Rule;

impl Sync<'_> {
    /// The ids of the agents whose files are certainly gone or disabled. In doubt an agent stays.
    pub(super) fn gone(&self, sources: &Sources) -> BTreeSet<String> {
        let by_path = sources.by_path();
        // For each id that a file names, whether it stays. A refused file cannot disable its agent.
        let mut is_wanted: HashMap<&str, bool> = HashMap::new();
        for file in &sources.files {
            if let Some(agent) = &file.agent {
                *is_wanted.entry(&agent.id).or_default() |= !agent.is_disabled || file.is_refused();
            }
        }
        // A new file that is too broken to name its agent may be any of them, renamed.
        let known = self.before.sources();
        let is_in_doubt = sources.files.iter().any(|file| {
            file.agent.is_none() && file.is_refused() && !known.contains(file.path.as_path())
        });
        let is_gone = |id: &str| match (is_wanted.get(id), self.before.source_of(id)) {
            (Some(true), _) => false,
            (_, Some(source)) if by_path.contains_key(source) => !by_path[source].is_refused(),
            (Some(false), _) => true,
            (None, Some(source)) => !is_in_doubt && was_deleted(source, sources),
            // No sync made this agent, so it is ours to remove only if the old plugin made it.
            (None, None) => {
                self.settings.has_plugin_block
                    && !is_in_doubt
                    && sources.complete_folders.len() == self.settings.folders.len()
            }
        };
        let ids = self.config.ours().chain(self.before.agents.keys());
        ids.filter(|id| is_gone(id)).cloned().collect()
    }

    /// An id stays with its file for as long as the file exists, even if `--dir` leaves that file
    /// out of this run. Another file with the same id is refused.
    pub(super) fn refuse_takeovers(&self, sources: &mut Sources) {
        let seen: HashSet<PathBuf> = sources.files.iter().map(|file| file.path.clone()).collect();
        for file in &mut sources.files {
            if let Some(agent) = &file.agent
                && let Some(owner) = self.before.source_of(&agent.id)
                && !seen.contains(owner)
                && owner.exists()
            {
                let message = format!("{} has this id too", owner.display());
                let help = "change one of them, or run `agentguard openclaw purge` first";
                file.refuse(Rule::OpenclawConflict, message, help);
            }
        }
    }

    /// What is left of a file that was cut off may not even look like an agent.
    pub(super) fn refuse_emptied(&self, sources: &mut Sources) {
        let known = self.before.sources();
        for file in &mut sources.files {
            if !file.is_definition() && known.contains(file.path.as_path()) {
                let message = "the file no longer has a header that defines its agent";
                file.refuse(Rule::DefinitionUnreadable, message, "restore the header; to remove the agent, sync once with `disabled: true` in it");
            }
        }
    }

    /// OpenClaw takes one default at most, and none beside `ownership`.
    pub(super) fn refuse_second_default(&self, sources: &mut Sources, gone: &BTreeSet<String>) {
        let is_default = |file: &AgentFile| file.active().is_some_and(|own| own.entry.is_default());
        let Some(index) = sources.files.iter().position(is_default) else {
            return;
        };
        let is_replaced = |id: &String| {
            let mut active = sources.files.iter().filter_map(AgentFile::active);
            gone.contains(id) || self.is_our_main(id) || active.any(|agent| agent.id == *id)
        };
        let mut agents = self.config.agents.iter();
        let reason = match agents.find(|(id, entry)| entry.is_default() && !is_replaced(id)) {
            Some((id, _)) => format!("{id} in the configuration is the default already"),
            None if self.user_set_ownership() => {
                "the configuration sets `agents.ownership`, which allows no default".to_owned()
            }
            None => return,
        };
        let help = "remove that from the configuration, or `default` from this file";
        sources.files[index].refuse(Rule::OpenclawConflict, reason, help);
    }
}

/// Whether a file is certainly deleted, and the guard does not object. A file behind a dangling
/// symlink may be on a disk that is not mounted, and a signed file that is missing is an error.
fn was_deleted(source: &Path, sources: &Sources) -> bool {
    let mut errors = sources.findings.iter().filter(|finding| finding.is_error());
    let mut folders = sources.complete_folders.iter();
    let dangles = |above: &Path| above.is_symlink() && !above.exists();
    !errors.any(|error| error.path.as_deref().map(Path::new) == Some(source))
        && !source.exists()
        && !source.ancestors().any(dangles)
        && folders.any(|folder| source.starts_with(folder))
}
