//! Where a user keeps their own agents, skills and settings.

use std::path::{Path, PathBuf};

use crate::adapters::Site;
use crate::writer::expand_home;

pub(super) fn user_folder() -> PathBuf {
    crate::environment::path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| expand_home("~/.claude"))
}

/// The folders that hold skills and workflows: each project's `.claude`, nearest first, and then
/// the user's own.
pub(super) fn claude_folders(site: &Site<'_>) -> Vec<PathBuf> {
    let of_projects = site.projects().map(|project| project.join(".claude"));
    of_projects.chain([user_folder()]).collect()
}

/// The paths in a folder. A folder that cannot be read has none.
pub(super) fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}
