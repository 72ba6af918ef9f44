//! What Claude Code hands to a hook.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::{Context, Result};

const SPAWN_TOOLS: [&str; 2] = ["Agent", "Task"];

/// Enough to tell whether a call is ours, whatever types its other fields have.
#[derive(Deserialize)]
struct Call {
    #[serde(default)]
    hook_event_name: serde_json::Value,
    #[serde(default)]
    tool_name: serde_json::Value,
    agent_type: Option<serde_json::Value>,
}

#[derive(Deserialize)]
pub(super) struct Payload<'a> {
    tool_name: Option<String>,
    /// Left unread unless it is a spawn's: it can hold a whole file.
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    pub cwd: Option<PathBuf>,
    pub model: Option<String>,
    pub effort: Option<serde_json::Value>,
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Spawn {
    pub prompt: Option<String>,
    pub subagent_type: Option<String>,
    pub model: Option<String>,
    pub effort: Option<serde_json::Value>,
}

impl<'a> Payload<'a> {
    /// `None` unless it is about to spawn an agent, or is the call of a named one.
    pub fn read(input: &'a [u8]) -> Result<Option<Self>> {
        let call: Call = serde_json::from_slice(input).context("cannot read the hook's input")?;
        let is_spawn = SPAWN_TOOLS.iter().any(|tool| call.tool_name == *tool);
        if call.hook_event_name != "PreToolUse" || (!is_spawn && call.agent_type.is_none()) {
            return Ok(None);
        }
        serde_json::from_slice(input).context("cannot read the hook's input")
    }

    pub fn is_spawn(&self) -> bool {
        self.tool_name
            .as_deref()
            .is_some_and(|tool| SPAWN_TOOLS.contains(&tool))
    }

    pub fn spawn(&self) -> Result<Spawn> {
        serde_json::from_str(self.tool_input.map_or("null", RawValue::get))
            .context("cannot read the spawn's input")
    }
}
