//! Gemini CLI's chats: one for each agent. Only the parent's says which agent a child is.

use std::path::Path;

use serde::Deserialize;

use crate::adapters::transcript::{
    Format, ModelIs, Recent, Reply, Row, Sign, Visit, read_lines, time_in,
};
use crate::error::Result;

pub(super) const FORMAT: Format = Format {
    recognised_by: Sign::FirstRow(|row| {
        row.get("projectHash").is_some() || row.get("$set").is_some() || row["type"] == "gemini"
    }),
    read,
    model_is: ModelIs::Asked,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    session_id: Option<String>,
    kind: Option<String>,
    #[serde(rename = "type")]
    author: Option<String>,
    id: Option<String>,
    timestamp: Option<String>,
    model: Option<String>,
    tool_calls: Option<Vec<ToolCall>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall {
    agent_id: Option<String>,
    args: Option<Arguments>,
}

#[derive(Deserialize)]
struct Arguments {
    #[serde(default)]
    agent_name: serde_json::Value,
}

fn read(path: &Path, visit: &mut Visit<'_>) -> Result<()> {
    // Without its first row, nothing says that a chat is the main agent's.
    let (mut session, mut is_subagent, mut recent) = (String::new(), true, Recent::default());
    read_lines(path, visit, |text, add| {
        let line: Line = serde_json::from_slice(text)?;
        if let Some(id) = line.session_id {
            (session, is_subagent) = (id.clone(), line.kind.as_deref() == Some("subagent"));
            add(Row::Session { id, folder: None });
        }
        for ToolCall { agent_id, args } in line.tool_calls.into_iter().flatten() {
            let Some(id) = agent_id else { continue };
            let is_plain = |id: &str| {
                id.bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
            };
            let file = (is_plain(&id) && is_plain(&session))
                .then(|| path.with_file_name(&session).join(format!("{id}.jsonl")));
            let role = args.and_then(|args| args.agent_name.as_str().map(str::to_owned));
            add(Row::Child { id, role, file });
        }
        if line.author.as_deref() == Some("gemini")
            && recent.is_new(line.id.as_deref(), line.model.as_deref())
        {
            add(Row::Reply(Reply {
                is_subagent,
                model: line.model,
                time: time_in(line.timestamp),
                ..Reply::default()
            }));
        }
        Ok(())
    })
}
