//! Copilot CLI's `events.jsonl`, in which the events of all agents stand together.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::adapters::transcript::{
    Format, ModelIs, Reply, Row, Sign, Visit, read_lines, time_in, type_of,
};
use crate::error::Result;

const MAX_AGENTS: usize = 20_000;
const MAX_NAME_BYTES: usize = 1000;
const TYPES: [&str; 7] = [
    "assistant.message",
    "session.model_change",
    "session.start",
    "subagent.configured",
    "subagent.deselected",
    "subagent.selected",
    "subagent.started",
];

pub(super) const FORMAT: Format = Format {
    recognised_by: Sign::FirstRow(|row| {
        row.get("data").is_some() && row["type"].as_str().is_some_and(|kind| kind.contains('.'))
    }),
    read,
    model_is: ModelIs::Asked,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    /// Absent for the main agent.
    agent_id: Option<String>,
    timestamp: Option<String>,
    data: Data,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    session_id: Option<String>,
    context: Option<Context>,
    agent_name: Option<String>,
    model: Option<String>,
    reasoning_effort: Option<String>,
}

#[derive(Deserialize)]
struct Context {
    cwd: Option<PathBuf>,
}

#[derive(Default)]
struct Agent {
    name: Option<String>,
    effort: Option<String>,
}

fn read(path: &Path, visit: &mut Visit<'_>) -> Result<()> {
    let mut agents: HashMap<Option<String>, Agent> = HashMap::new();
    read_lines(path, visit, |text, add| {
        let kind = type_of(text)?;
        if !TYPES.contains(&kind.as_str()) {
            return Ok(());
        }
        let event: Event = serde_json::from_slice(text)?;
        let (agent_id, data) = (event.agent_id, event.data);
        let names = [&agent_id, &data.agent_name, &data.reasoning_effort];
        let is_too_long = |name: &String| name.len() >= MAX_NAME_BYTES;
        if agents.len() > MAX_AGENTS || names.into_iter().flatten().any(is_too_long) {
            add(Row::Unreadable);
            return Ok(());
        }
        let is_subagent = agent_id.is_some();
        let agent = agents.entry(agent_id).or_default();
        match kind.as_str() {
            "assistant.message" => add(Row::Reply(Reply {
                role: agent.name.clone(),
                is_subagent,
                model: data.model,
                effort: agent.effort.clone(),
                time: time_in(event.timestamp),
            })),
            "session.start" => {
                agent.effort = data.reasoning_effort;
                let folder = data.context.and_then(|context| context.cwd);
                add(Row::session(data.session_id, folder));
            }
            "session.model_change" | "subagent.configured" => agent.effort = data.reasoning_effort,
            _ => agent.name = data.agent_name,
        }
        Ok(())
    })
}
