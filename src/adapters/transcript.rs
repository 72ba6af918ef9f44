//! What the transcripts of all clients share: finding them, telling whose they are, and streaming
//! their lines. Their text is never kept.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{BufRead, BufReader, Read as _};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::value::RawValue;

use super::adapter::Adapter;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::source::{Globs, Source};
use crate::text::without_bom;

const MAX_ROW_BYTES: u64 = 32 << 20;
/// How many damaged rows may come before one that shows whose a file is.
const MAX_ROWS_SNIFFED: usize = 16;
/// The rows of one reply stand close together, so only the latest ids need remembering.
const REMEMBERED_IDS: usize = 256;

/// Is given each row of a transcript, with the number of its line.
pub(crate) type Visit<'a> = dyn FnMut(u32, Row) + 'a;

pub(crate) struct Format {
    pub recognised_by: Sign,
    pub read: fn(&Path, &mut Visit<'_>) -> Result<()>,
    pub model_is: ModelIs,
}

/// How the start of a file shows that a client wrote it.
pub(crate) enum Sign {
    /// A test of the first row that is JSON.
    FirstRow(fn(&serde_json::Value) -> bool),
    /// The texts that the file may start with, once its spaces are taken out.
    Prefixes(&'static [&'static str]),
}

/// Whether a transcript names the model that was asked for, or the model that answered. Only the
/// model that answered shows what a provider or a proxy really did.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ModelIs {
    Asked,
    Answered,
}

#[derive(Default)]
pub(crate) struct Reply {
    /// Absent for the main agent, or where this row does not say.
    pub role: Option<String>,
    pub is_subagent: bool,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub time: Option<jiff::Timestamp>,
}

pub(crate) enum Row {
    Reply(Reply),
    /// The file is of the session with this id, which ran in that folder.
    Session {
        id: String,
        folder: Option<PathBuf>,
    },
    /// A subagent whose replies are in a transcript of their own.
    Child {
        id: String,
        role: Option<String>,
        file: Option<PathBuf>,
    },
    Unreadable,
    /// The last line, still being written or cut off by a crash.
    CutOff,
}

impl Row {
    /// The row of a session. A session that states no id gets an empty one.
    pub fn session(id: Option<String>, folder: Option<PathBuf>) -> Self {
        let id = id.unwrap_or_default();
        Self::Session { id, folder }
    }

    /// The row of a subagent of which only the id is known.
    pub fn child(id: String) -> Self {
        let (role, file) = (None, None);
        Self::Child { id, role, file }
    }
}

/// The adapter of the client that wrote a transcript. `None` for a file in no known shape. A file
/// with no readable row goes to the last adapter, which reports the rows as unreadable.
pub(crate) fn owner(
    path: &Path,
    adapters: &[&'static Adapter],
) -> Result<Option<&'static Adapter>> {
    let fail = |cause: std::io::Error| Error::io("read", path, cause);
    let mut reader = BufReader::new(std::fs::File::open(path).map_err(fail)?);
    let mut head = without_bom(reader.fill_buf().map_err(fail)?).to_vec();
    head.retain(|byte| !byte.is_ascii_whitespace());
    let is_the_start = |prefix: &&str| head.starts_with(prefix.as_bytes());
    for adapter in adapters {
        if let Sign::Prefixes(prefixes) = adapter.transcripts.recognised_by
            && prefixes.iter().any(is_the_start)
        {
            return Ok(Some(adapter));
        }
    }
    if path.extension().is_some_and(|ending| ending == "json") {
        return Ok(None);
    }
    let mut line = Vec::new();
    for _ in 0..MAX_ROWS_SNIFFED {
        read_line(&mut reader, &mut line).map_err(fail)?;
        if let Some(row) = shallow_row(without_bom(&line)) {
            let knows_the_row = |adapter: &&Adapter| match adapter.transcripts.recognised_by {
                Sign::FirstRow(recognises) => recognises(&row),
                Sign::Prefixes(_) => false,
            };
            return Ok(adapters.iter().copied().find(knows_the_row));
        }
    }
    Ok(adapters.last().copied())
}

/// A row's keys and short values, with `true` in place of each long value. A whole tree of values
/// could take many times the row's size.
fn shallow_row(line: &[u8]) -> Option<serde_json::Value> {
    let raw: BTreeMap<String, &RawValue> = serde_json::from_slice(line).ok()?;
    let mut row = serde_json::Map::new();
    for (key, value) in raw {
        let is_short = value.get().len() < 200;
        let text = if is_short { value.get() } else { "true" };
        row.insert(key, serde_json::from_str(text).unwrap_or_default());
    }
    Some(row.into())
}

/// Replaces `line` with the next line, up to `MAX_ROW_BYTES` of it. Gives 0 at the end of the file.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> std::io::Result<usize> {
    line.clear();
    reader.take(MAX_ROW_BYTES).read_until(b'\n', line)
}

/// Hands each line that is not blank to `parse`, which gives the rows that it holds.
pub(crate) fn read_lines(
    path: &Path,
    visit: &mut Visit<'_>,
    mut parse: impl FnMut(&[u8], &mut dyn FnMut(Row)) -> serde_json::Result<()>,
) -> Result<()> {
    let fail = |cause: std::io::Error| Error::io("read", path, cause);
    let mut reader = BufReader::with_capacity(1 << 16, std::fs::File::open(path).map_err(fail)?);
    let mut line = Vec::new();
    for number in 1.. {
        if read_line(&mut reader, &mut line).map_err(fail)? == 0 {
            break;
        }
        if line.len() as u64 == MAX_ROW_BYTES && !line.ends_with(b"\n") {
            reader.skip_until(b'\n').map_err(fail)?;
            visit(number, Row::Unreadable);
            continue;
        }
        let json = without_bom(&line).trim_ascii();
        if !json.is_empty()
            && let Err(cause) = parse(json, &mut |row| visit(number, row))
        {
            if cause.is_eof() && reader.fill_buf().map_err(fail)?.is_empty() {
                visit(number, Row::CutOff);
            } else {
                visit(number, Row::Unreadable);
            }
        }
    }
    Ok(())
}

/// The `type` of a row, without reading the rest into memory.
pub(crate) fn type_of(row: &[u8]) -> serde_json::Result<String> {
    #[derive(serde::Deserialize)]
    struct Typed {
        #[serde(rename = "type")]
        kind: Option<String>,
    }
    let Typed { kind } = serde_json::from_slice(row)?;
    Ok(kind.unwrap_or_default())
}

pub(crate) fn time_in(text: Option<String>) -> Option<jiff::Timestamp> {
    text?.parse().ok()
}

/// The latest replies, so that a reply counts once even where a client writes it in several rows.
#[derive(Default)]
pub(crate) struct Recent(VecDeque<Digest>);

impl Recent {
    /// A reply with no id is always new.
    pub fn is_new(&mut self, id: Option<&str>, model: Option<&str>) -> bool {
        let Some(id) = id else { return true };
        let seen = Digest::of_bytes(format!("{id}\n{model:?}").as_bytes());
        let is_new = !self.0.contains(&seen);
        if is_new {
            self.0.truncate(REMEMBERED_IDS);
            self.0.push_front(seen);
        }
        is_new
    }
}

#[derive(Default)]
pub(crate) struct Files {
    /// Shallowest first, so that a session comes before its subagents.
    pub transcripts: Vec<PathBuf>,
    /// The transcripts that the user named one by one, and not by their folder.
    pub named: BTreeSet<PathBuf>,
    /// Files that describe a subagent, with no transcript beside them.
    pub orphans: Vec<PathBuf>,
}

/// The files at or under each path.
pub(crate) fn find(paths: &[PathBuf]) -> Result<Files> {
    let (mut all, mut files) = (BTreeSet::new(), Files::default());
    for path in paths {
        let fail = |cause| Error::io("read", path, cause);
        let path = path.canonicalize().map_err(fail)?;
        // A session's subagents may be in the folder that has its name.
        let folder = if path.is_dir() {
            path.clone()
        } else {
            path.with_extension("").join("subagents")
        };
        if folder.is_dir() {
            let found = Source::folder_with_links(&folder)
                .find(&Globs::new(["**/*.{json,jsonl}"])?)?
                .complete()?;
            all.extend(found.into_iter().map(|file| folder.join(file.path)));
        }
        if path.is_file() {
            files.named.insert(path);
        } else if !path.is_dir() {
            return Err(Error::io("read", &path, "it is not a regular file"));
        }
    }
    let mut transcripts = BTreeSet::new();
    for file in all.union(&files.named) {
        let stem = file.to_str().unwrap_or_default().strip_suffix(".meta.json");
        match stem.map(|stem| PathBuf::from(format!("{stem}.jsonl"))) {
            Some(own) if !own.is_file() => files.orphans.push(file.clone()),
            own => drop(transcripts.insert(own.unwrap_or_else(|| file.clone()))),
        }
    }
    let mut transcripts = Vec::from_iter(transcripts);
    transcripts.sort_by_key(|file| file.components().count());
    files.transcripts = transcripts;
    Ok(files)
}
