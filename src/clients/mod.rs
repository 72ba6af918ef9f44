//! A folder for each client. All that agentguard knows of a client is in its folder.

pub(crate) mod claude_code;
pub(crate) mod codex;
pub(crate) mod copilot;
mod cursor;
mod gemini_cli;
pub(crate) mod openclaw;
mod opencode;
mod qwen_code;
#[cfg(test)]
mod toy;

use crate::facts::field::Meaning;
use crate::readers::{Claim, Reader};

/// The first also reads the policy's `definitions`.
pub(crate) static READERS: &[&Reader] = &[
    &claude_code::READER,
    &qwen_code::READER,
    &copilot::READER,
    &codex::READER,
    &gemini_cli::READER,
    &opencode::READER,
    &cursor::READER,
    &openclaw::READER,
];

pub(crate) fn claim(path: &str) -> Option<Claim> {
    Claim::among(READERS, path)
}

/// Whether some client is known to act on this top-level key, so that `inert` cannot free it.
pub(crate) fn acts_on(key: &str) -> bool {
    let mut fields = READERS.iter().flat_map(|reader| {
        reader
            .client
            .agent_fields
            .iter()
            .chain(reader.setting_fields)
    });
    fields.any(|field| field.name == key && !matches!(field.meaning, Meaning::Inert))
}
