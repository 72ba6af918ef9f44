//! What Claude Code hands to a hook.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::{Context, Result};

const SPAWN_TOOLS: [&str; 2] = ["Agent", "Task"];

#[derive(Deserialize)]
pub(super) struct Payload<'a> {
    hook_event_name: Option<String>,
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
        let payload: Self = match serde_json::from_slice(input) {
            Ok(payload) => payload,
            Err(_) if is_evidently_not_ours(input) => return Ok(None),
            Err(cause) => return Err(cause).context("cannot read the hook's input"),
        };
        let is_ours = payload.hook_event_name.as_deref() == Some("PreToolUse")
            && (payload.is_spawn() || payload.agent_type.is_some());
        Ok(is_ours.then_some(payload))
    }

    pub fn is_spawn(&self) -> bool {
        self.tool_name.as_deref().is_some_and(|tool| SPAWN_TOOLS.contains(&tool))
    }

    pub fn spawn(&self) -> Result<Spawn> {
        serde_json::from_str(self.tool_input.map_or("null", RawValue::get)).context("cannot read the spawn's input")
    }
}

/// Whether input that does not fit the payload still shows itself to be no spawn and no subagent's call.
fn is_evidently_not_ours(input: &[u8]) -> bool {
    let compact: String = String::from_utf8_lossy(input).split_whitespace().collect();
    let is_spawn = SPAWN_TOOLS.iter().any(|tool| compact.contains(&format!("\"tool_name\":\"{tool}\"")));
    let names_a_tool = compact.split("\"tool_name\":\"").nth(1).is_some_and(|rest| rest.contains('"'));
    let is_other_event = serde_json::from_slice::<serde_json::Value>(input)
        .is_ok_and(|json| json.is_object() && json["hook_event_name"] != "PreToolUse");
    is_other_event || (names_a_tool && !is_spawn && !compact.contains("\"agent_id\":"))
}
