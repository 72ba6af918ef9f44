//! Qwen Code's chats. The session's own has an event for every reply, a subagent's too.

use std::path::Path;

use serde::Deserialize;

use crate::adapters::transcript::{Format, ModelIs, Reply, Row, Sign, Visit, read_lines, time_in};
use crate::error::Result;

const REPLY: &str = "qwen-code.api_response";

pub(super) const FORMAT: Format = Format {
    recognised_by: Sign::FirstRow(is_own_row),
    read,
    model_is: ModelIs::Answered,
};

/// Claude Code's rows have a subagent's three keys too, but never all in one row without `userType`.
fn is_own_row(row: &serde_json::Value) -> bool {
    let has = |key: &str| row.get(key).is_some();
    let is_of_a_subagent = has("agentId") && has("agentName") && has("isSidechain");
    has("provenance") || has("systemPayload") || (is_of_a_subagent && !has("userType"))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    timestamp: Option<String>,
    session_id: Option<String>,
    agent_id: Option<String>,
    system_payload: Option<SystemPayload>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SystemPayload {
    ui_event: Option<Event>,
}

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "event.name")]
    name: Option<String>,
    model: Option<String>,
    subagent_name: Option<String>,
}

fn read(path: &Path, visit: &mut Visit<'_>) -> Result<()> {
    let mut is_first = true;
    read_lines(path, visit, |text, add| {
        let line: Line = serde_json::from_slice(text)?;
        if let Some(id) = line.session_id.filter(|_| std::mem::take(&mut is_first)) {
            // A subagent's own file names no model, so the audit needs the file of its session.
            add(match line.agent_id {
                Some(_) => Row::child(id),
                None => Row::Session { id, folder: None },
            });
        }
        let event = line.system_payload.and_then(|payload| payload.ui_event);
        if let Some(event) = event.filter(|event| event.name.as_deref() == Some(REPLY)) {
            add(Row::Reply(Reply {
                role: event.subagent_name,
                model: event.model,
                time: time_in(line.timestamp),
                ..Reply::default()
            }));
        }
        Ok(())
    })
}
