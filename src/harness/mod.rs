//! Agent definitions and settings, read as each harness reads them.

mod claim;
pub(crate) mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod definition;
mod discover;
mod fields;
mod gemini_cli;
pub(crate) mod header;
mod limits;
mod modes;
mod openclaw;
mod opencode;
mod permissions;
mod plugin;
mod qwen_code;
mod settings;
mod shared_names;
mod tools;

use std::fmt;

pub(crate) use claim::{Claim, Purpose};
use claim::{Input, Reading};
pub(crate) use definition::{Agents, Definition, Privileges};
pub(crate) use discover::{Found, Search};
pub(crate) use gemini_cli::GEMINI_KINDS;
pub(crate) use modes::Mode;
pub(crate) use opencode::OPENCODE_MODES;
pub(crate) use permissions::{Tries, widest_gains};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(crate) use settings::{Setting, SettingKind, stored_form};
pub(crate) use shared_names::has_site_header;
pub(crate) use tools::{Gain, Tools};

use crate::text::Flaw;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Harness {
    ClaudeCode,
    QwenCode,
    Copilot,
    Codex,
    GeminiCli,
    Opencode,
    Cursor,
    Openclaw,
}

/// How one harness finds and reads its files.
struct Reader {
    harness: Harness,
    id: &'static str,
    /// The folders in which a symlink or a submodule matters. Each guards the folder above it too.
    folders: &'static [&'static str],
    /// Absent where definitions are not Markdown.
    header: Option<header::Style>,
    claim: fn(&str) -> Option<Claim>,
    /// An error means that the harness skips the file.
    read: fn(&Input<'_>) -> Result<Reading, Flaw>,
}

/// The first to claim a path reads it, so OpenClaw's loose patterns come last.
const READERS: [Reader; 8] = [
    claude_code::READER,
    qwen_code::READER,
    copilot::READER,
    codex::READER,
    gemini_cli::READER,
    opencode::READER,
    cursor::READER,
    openclaw::READER,
];

/// Whether a path is in a folder of files that have a header like an agent's, and are something else.
pub(crate) fn is_among_other_kinds(path: &str) -> bool {
    path.split('/').any(|part| ["skills", "commands", "rules", "prompts"].contains(&part))
}

impl Harness {
    pub fn header_style(self) -> Option<header::Style> {
        self.reader().header
    }

    /// Where the harnesses look for definitions, from the top of a project.
    pub fn folders() -> impl Iterator<Item = &'static str> {
        READERS.iter().flat_map(|reader| reader.folders).copied()
    }

    fn reader(self) -> &'static Reader {
        READERS.iter().find(|reader| reader.harness == self).expect("every harness has a reader")
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.reader().id)
    }
}
