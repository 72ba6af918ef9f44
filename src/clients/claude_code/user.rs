//! Where a user keeps their own agents, skills and settings.

use std::path::PathBuf;

use crate::writer::expand_home;

pub(super) fn user_folder() -> PathBuf {
    crate::environment::path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| expand_home("~/.claude"))
}
