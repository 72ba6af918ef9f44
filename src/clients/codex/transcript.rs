//! Codex's rollouts: one for each agent. A subagent's may start with a copy of its parent's rows.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::adapters::transcript::{
    Format, ModelIs, Reply, Row, Sign, Visit, read_lines, time_in, type_of,
};
use crate::error::Result;

const TYPES: [&str; 4] = [
    "session_meta",
    "turn_context",
    "token_usage_record",
    "event_msg",
];

pub(super) const FORMAT: Format = Format {
    recognised_by: Sign::FirstRow(|row| row.get("payload").is_some() && row["type"].is_string()),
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

/// `session` is the file's first `session_meta`. Without that row, nothing says that the rollout is
/// the main agent's.
fn reply(session: Option<&Payload>, line: &Line, turn: Option<&Line>) -> Row {
    let (mut role, mut is_subagent) = (None, true);
    if let Some(session) = session {
        role = session.agent_role.clone();
        is_subagent = session.thread_source.as_deref() == Some("subagent");
        if is_subagent && role.is_none() {
            role = Some("default".to_owned());
        }
    }
    Row::Reply(Reply {
        role,
        is_subagent,
        model: line.payload.model.clone(),
        effort: turn.and_then(|turn| turn.payload.effort.clone()),
        time: time_in(line.timestamp.clone()),
    })
}

fn read(path: &Path, visit: &mut Visit<'_>) -> Result<()> {
    let (mut session, mut turn, mut has_usage) = (None::<Payload>, None::<Line>, false);
    read_lines(path, visit, |text, add| {
        let kind = type_of(text)?;
        let is_about_a_child = || memchr::memmem::find(text, b"\"SubAgentActivity\"").is_some();
        if !TYPES.contains(&kind.as_str()) || (kind == "event_msg" && !is_about_a_child()) {
            return Ok(());
        }
        let line: Line = serde_json::from_slice(text)?;
        let own_id = session.as_ref().and_then(|session| session.id.as_ref());
        let thread_id = line.payload.thread_id.as_ref();
        let is_own = thread_id.zip(own_id).is_none_or(|(id, own)| id == own);
        match kind.as_str() {
            "session_meta" if session.is_none() => {
                let Payload { id, cwd, .. } = session.insert(line.payload);
                add(Row::session(id.clone(), cwd.clone()));
            }
            "turn_context" => turn = Some(line),
            "token_usage_record" if is_own => {
                has_usage = true;
                add(reply(session.as_ref(), &line, turn.as_ref()));
            }
            "event_msg" if is_own => {
                if let Some(id) = line.payload.item.and_then(|item| item.agent_thread_id) {
                    add(Row::child(id));
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    // A provider that reports no usage leaves only what the last turn was set up with.
    if !has_usage && let Some(turn) = turn {
        visit(1, reply(session.as_ref(), &turn, Some(&turn)));
    }
    Ok(())
}
