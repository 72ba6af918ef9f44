//! Codex's rollouts: one for each agent. A subagent's may start with a copy of its parent's rows.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::adapters::transcript::{
    Format, ModelIs, Reply, Row, Start, Visit, read_lines, time_in, type_of,
};
use crate::error::Result;

const TYPES: [&str; 4] = [
    "session_meta",
    "turn_context",
    "token_usage_record",
    "event_msg",
];

pub(super) const FORMAT: Format = Format {
    recognises: |start| matches!(start, Start::Row(row) if row.get("payload").is_some() && row["type"].is_string()),
    read,
    model_is: ModelIs::Asked,
};

#[derive(Deserialize)]
struct Line {
    timestamp: Option<String>,
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    id: Option<String>,
    cwd: Option<PathBuf>,
    agent_role: Option<String>,
    thread_source: Option<String>,
    thread_id: Option<String>,
    model: Option<String>,
    effort: Option<String>,
    item: Option<Item>,
}

#[derive(Deserialize)]
struct Item {
    agent_thread_id: Option<String>,
}

fn read(path: &Path, visit: &mut Visit<'_>) -> Result<()> {
    let (mut session, mut turn, mut has_usage) = (None::<Payload>, None::<Line>, false);
    let reply = |session: &Option<Payload>, line: &Line, effort: Option<String>| {
        let role = session
            .as_ref()
            .and_then(|session| session.agent_role.clone());
        let is_subagent = session
            .as_ref()
            .is_none_or(|session| session.thread_source.as_deref() == Some("subagent"));
        Row::Reply(Reply {
            role: role.or((is_subagent && session.is_some()).then(|| "default".to_owned())),
            is_subagent,
            model: line.payload.model.clone(),
            effort,
            time: time_in(line.timestamp.clone()),
        })
    };
    read_lines(path, visit, |text, add| {
        let kind = type_of(text)?;
        let is_about_a_child = || memchr::memmem::find(text, b"\"SubAgentActivity\"").is_some();
        if !TYPES.contains(&kind.as_str()) || (kind == "event_msg" && !is_about_a_child()) {
            return Ok(());
        }
        let line: Line = serde_json::from_slice(text)?;
        let own_id = session.as_ref().and_then(|session| session.id.as_ref());
        let is_own = line
            .payload
            .thread_id
            .as_ref()
            .zip(own_id)
            .is_none_or(|(id, own)| id == own);
        match kind.as_str() {
            "session_meta" if session.is_none() => {
                add(Row::Session {
                    id: line.payload.id.clone().unwrap_or_default(),
                    folder: line.payload.cwd.clone(),
                });
                session = Some(line.payload);
            }
            "turn_context" => turn = Some(line),
            "token_usage_record" if is_own => {
                has_usage = true;
                add(reply(
                    &session,
                    &line,
                    turn.as_ref().and_then(|turn| turn.payload.effort.clone()),
                ));
            }
            "event_msg" if is_own => {
                if let Some(id) = line.payload.item.and_then(|item| item.agent_thread_id) {
                    add(Row::Child {
                        id,
                        role: None,
                        file: None,
                    });
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    // A provider that reports no usage leaves only what the last turn was set up with.
    if let Some(turn) = turn.filter(|_| !has_usage) {
        visit(1, reply(&session, &turn, turn.payload.effort.clone()));
    }
    Ok(())
}
