//! Qwen Code's chats. The session's own has an event for every reply, a subagent's too.

use std::path::Path;

use serde::Deserialize;

use crate::adapters::transcript::{Format, ModelIs, Reply, Row, Start, Visit, read_lines, time_in};
use crate::error::Result;

const REPLY: &str = "qwen-code.api_response";

pub(super) const FORMAT: Format = Format {
    recognises: |start| match start {
        Start::Row(row) => {
            ["provenance", "systemPayload"]
                .iter()
                .any(|key| row.get(key).is_some())
                || is_of_a_subagent(row)
        }
        Start::Bytes(_) => false,
    },
    read,
    model_is: ModelIs::Answered,
};

/// Claude Code has these keys too, but not all in one row.
fn is_of_a_subagent(row: &serde_json::Value) -> bool {
    ["agentId", "agentName", "isSidechain"]
        .iter()
        .all(|key| row.get(key).is_some())
        && row.get("userType").is_none()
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
            // A subagent's own file names no model, so it is its session's that must be there.
            add(match line.agent_id {
                Some(_) => Row::Child {
                    id,
                    role: None,
                    file: None,
                },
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
