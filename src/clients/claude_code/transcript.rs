//! Reads a Claude Code transcript as a stream. Its text is never kept.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read as _};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::check::runtime::audit::{Reply, Row};
use crate::error::{Error, Result};
use crate::source::{Globs, Source, read_if_present};

const MAX_ROW_BYTES: u64 = 32 << 20;
/// The rows of one reply stand close together, so only the latest ids need remembering.
const REMEMBERED_IDS: usize = 256;

#[derive(Deserialize)]
struct Kind {
    #[serde(rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Assistant {
    message: Option<Message>,
    attribution_agent: Option<String>,
    is_sidechain: Option<bool>,
    effort: Option<serde_json::Value>,
    timestamp: Option<String>,
}

#[derive(Default, Deserialize)]
struct Message {
    id: Option<String>,
    model: Option<String>,
}

/// Calls `visit` with each reply once, and with each row that cannot be read, by line.
pub(crate) fn read(path: &Path, mut visit: impl FnMut(u32, Row)) -> Result<()> {
    let fail = |cause: std::io::Error| Error::io("read", path, cause);
    let mut reader = BufReader::with_capacity(1 << 16, std::fs::File::open(path).map_err(fail)?);
    let meta = read_if_present(&path.with_extension("meta.json"))?
        .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
    let agent_type = meta.as_ref().and_then(|meta| meta["agentType"].as_str());
    let is_subagents = path
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with("agent-"));
    let (mut line, mut recent) = (Vec::new(), VecDeque::new());
    for number in 1.. {
        line.clear();
        if reader
            .by_ref()
            .take(MAX_ROW_BYTES)
            .read_until(b'\n', &mut line)
            .map_err(fail)?
            == 0
        {
            break;
        }
        if line.len() as u64 == MAX_ROW_BYTES && !line.ends_with(b"\n") {
            reader.skip_until(b'\n').map_err(fail)?;
            visit(number, Row::Unreadable);
            continue;
        }
        let json = crate::text::without_bom(&line).trim_ascii();
        let row = match serde_json::from_slice::<Kind>(json) {
            _ if json.is_empty() => continue,
            Ok(Kind { kind }) if kind.as_deref() != Some("assistant") => continue,
            kind => kind.and_then(|_| serde_json::from_slice::<Assistant>(json)),
        };
        let row = match row {
            Ok(row) => row,
            Err(cause) => {
                visit(
                    number,
                    if cause.is_eof() && reader.fill_buf().map_err(fail)?.is_empty() {
                        Row::CutOff
                    } else {
                        Row::Unreadable
                    },
                );
                continue;
            }
        };
        let Message { id, model } = row.message.unwrap_or_default();
        let seen =
            id.map(|id| crate::digest::Digest::of_bytes(format!("{id}\n{model:?}").as_bytes()));
        if model.as_deref() == Some("<synthetic>")
            || seen.is_some_and(|seen| recent.contains(&seen))
        {
            continue;
        }
        recent.truncate(REMEMBERED_IDS);
        seen.into_iter().for_each(|seen| recent.push_front(seen));
        let effort = row
            .effort
            .as_ref()
            .map(|effort| effort.get("level").unwrap_or(effort))
            .filter(|effort| !effort.is_null());
        visit(
            number,
            Row::Reply(Reply {
                role: agent_type.map(str::to_owned).or(row.attribution_agent),
                is_subagent: is_subagents || row.is_sidechain == Some(true),
                model,
                effort: effort.map(|effort| effort.to_string().trim_matches('"').to_owned()),
                time: row.timestamp.and_then(|time| time.parse().ok()),
            }),
        );
    }
    Ok(())
}

/// The transcripts at or under each path, and the meta files that have none.
pub(crate) fn find(paths: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let mut files = std::collections::BTreeSet::new();
    for path in paths {
        let path = path
            .canonicalize()
            .map_err(|cause| Error::io("read", path, cause))?;
        // A session's subagents are in the folder that has its name.
        let folder = if path.is_dir() {
            path.clone()
        } else {
            path.with_extension("").join("subagents")
        };
        if folder.is_dir() {
            let found = Source::folder_with_links(&folder)
                .find(&Globs::new(["**/*.jsonl", "**/*.meta.json"])?)?
                .complete()?;
            files.extend(found.into_iter().map(|file| folder.join(file.path)));
        }
        if !path.is_dir() {
            files.insert(
                Some(path.clone())
                    .filter(|path| path.is_file())
                    .ok_or_else(|| Error::io("read", &path, "it is not a regular file"))?,
            );
        }
    }
    let transcript_of = |meta: &Path| {
        meta.to_str()?
            .strip_suffix(".meta.json")
            .map(|stem| PathBuf::from(format!("{stem}.jsonl")))
    };
    let (metas, mut transcripts): (Vec<_>, Vec<_>) = files
        .iter()
        .cloned()
        .partition(|file| transcript_of(file).is_some());
    transcripts.extend(
        metas
            .iter()
            .filter_map(|meta| transcript_of(meta))
            .filter(|file| file.is_file() && !files.contains(file)),
    );
    Ok((
        transcripts,
        metas
            .into_iter()
            .filter(|meta| transcript_of(meta).is_none_or(|file| !file.is_file()))
            .collect(),
    ))
}
