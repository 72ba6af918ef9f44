//! Claude Code's transcripts: one for each agent, beside a file that names it.

use std::path::Path;

use serde::Deserialize;

use crate::adapters::effort_in;
use crate::adapters::transcript::{
    Format, ModelIs, Recent, Reply, Row, Sign, Visit, read_lines, time_in, type_of,
};
use crate::error::Result;
use crate::source::read_if_present;

pub(super) const FORMAT: Format = Format {
    recognised_by: Sign::FirstRow(|row| row["type"].is_string()),
    read,
    model_is: ModelIs::Answered,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Assistant {
    message: Option<Message>,
    attribution_agent: Option<String>,
    is_sidechain: Option<bool>,
    #[serde(default)]
    effort: serde_json::Value,
    timestamp: Option<String>,
}

#[derive(Default, Deserialize)]
struct Message {
    id: Option<String>,
    model: Option<String>,
}

fn read(path: &Path, visit: &mut Visit<'_>) -> Result<()> {
    let meta = read_if_present(&path.with_extension("meta.json"))?
        .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
    let agent_type = meta.as_ref().and_then(|meta| meta["agentType"].as_str());
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut recent = Recent::default();
    read_lines(path, visit, |line, add| {
        if type_of(line)? != "assistant" {
            return Ok(());
        }
        let row: Assistant = serde_json::from_slice(line)?;
        let Message { id, model } = row.message.unwrap_or_default();
        if model.as_deref() != Some("<synthetic>") && recent.is_new(id.as_deref(), model.as_deref())
        {
            add(Row::Reply(Reply {
                role: agent_type.map(str::to_owned).or(row.attribution_agent),
                is_subagent: file_name.starts_with("agent-") || row.is_sidechain == Some(true),
                model,
                effort: effort_in(&row.effort).map(|effort| effort.to_string()),
                time: time_in(row.timestamp),
            }));
        }
        Ok(())
    })
}
