//! Claude Code: `.claude/agents`, plugins, `.claude/settings.json`, its hook and its transcripts.

pub(crate) mod agent;
pub(crate) mod hook;
pub(crate) mod install;
mod own_hook;
mod payload;
mod plugin;
mod routing;
mod settings;
pub(super) mod tools;
pub(crate) mod transcript;
mod user;

pub(crate) use settings::SHARED_PATH;

use crate::facts::Client;
use crate::readers::header::Style;
use crate::readers::{Input, Lint, Place, Purpose, Reader, Reading};
use crate::text::Flaw;

const PLACES: &[Place] = &[
    Place::Tree(".claude/agents", "md"),
    Place::File(settings::SHARED_PATH, Purpose::Settings),
    Place::File(settings::LOCAL_PATH, Purpose::Settings),
    Place::File(".claude-plugin/plugin.json", Purpose::Manifest),
    Place::File(".claude-plugin/marketplace.json", Purpose::Manifest),
];

const CLIENT: Client = Client {
    tool_names: tools::READING,
    folds_case_of_effort: true,
    built_in_agents: &[
        "general-purpose",
        "Explore",
        "Plan",
        "claude-code-guide",
        "statusline-setup",
    ],
    blocking_events: &[
        "PreToolUse",
        "PermissionRequest",
        "UserPromptSubmit",
        "UserPromptExpansion",
    ],
    ..Client::new("claude-code", agent::FIELDS)
};

pub(crate) static READER: Reader = Reader {
    setting_fields: settings::FIELDS,
    header: Some(Style::EndsAtAnyDashes),
    skipped_folders: &[".claude/worktrees"],
    lint: Lint {
        user_folder: Some(|| user::user_folder().join("agents")),
        tools: || tools::NAMES.to_vec(),
        implied_tools: Some(("memory", agent::MEMORY_TOOLS)),
        has_skill: Some(agent::has_skill),
        has_colours: true,
        last_path_wins: true,
        ..Lint::DEFAULT
    },
    ..Reader::new(CLIENT, PLACES, read)
};

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    match input.claim.purpose {
        Purpose::Definition => agent::read(input),
        Purpose::Manifest => plugin::read(input),
        _ => settings::read(input),
    }
}
