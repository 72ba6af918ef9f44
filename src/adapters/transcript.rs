//! What the transcripts of all clients share: finding them, telling whose they are, and streaming
//! their lines. Their text is never kept.

use std::collections::{BTreeSet, VecDeque};
use std::io::{BufRead, BufReader, Read as _};
use std::path::{Path, PathBuf};

use serde::Serialize;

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

/// Takes each row with its line.
pub(crate) type Visit<'a> = dyn FnMut(u32, Row) + 'a;

pub(crate) struct Format {
    pub recognises: fn(&Start<'_>) -> bool,
    pub read: fn(&Path, &mut Visit<'_>) -> Result<()>,
    pub model_is: ModelIs,
}

pub(crate) enum Start<'a> {
    /// The first row that is JSON.
    Row(&'a serde_json::Value),
    /// The first bytes, less spaces.
    Bytes(&'a [u8]),
}

/// Only the second shows what a provider or a proxy really did.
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

/// `None` for a file in no shape that is known. One with no row at all is the last adapter's.
pub(crate) fn owner(
    path: &Path,
    adapters: &[&'static Adapter],
) -> Result<Option<&'static Adapter>> {
    let fail = |cause: std::io::Error| Error::io("read", path, cause);
    let by = |start: Start<'_>| {
        adapters
            .iter()
            .copied()
            .find(|adapter| (adapter.transcripts.recognises)(&start))
    };
    let mut reader = BufReader::new(std::fs::File::open(path).map_err(fail)?);
    let head = without_bom(reader.fill_buf().map_err(fail)?)
        .iter()
        .copied();
    if let Some(adapter) = by(Start::Bytes(&Vec::from_iter(
        head.filter(|byte| !byte.is_ascii_whitespace()).take(64),
    ))) {
        return Ok(Some(adapter));
    }
    if path.extension().is_some_and(|ending| ending == "json") {
        return Ok(None);
    }
    let mut line = Vec::new();
    for _ in 0..MAX_ROWS_SNIFFED {
        line.clear();
        reader
            .by_ref()
            .take(MAX_ROW_BYTES)
            .read_until(b'\n', &mut line)
            .map_err(fail)?;
        if let Ok(row) = serde_json::from_slice::<Shallow>(without_bom(&line)) {
            return Ok(by(Start::Row(&row.into_value())));
        }
    }
    Ok(adapters.last().copied())
}

/// A row's keys and short values. A whole tree of values could take many times the row's size.
#[derive(serde::Deserialize)]
struct Shallow<'a>(
    #[serde(borrow)] std::collections::BTreeMap<String, &'a serde_json::value::RawValue>,
);

impl Shallow<'_> {
    fn into_value(self) -> serde_json::Value {
        let short = |text: &str| {
            if text.len() < 200 {
                serde_json::from_str(text).unwrap_or_default()
            } else {
                serde_json::Value::Bool(true)
            }
        };
        self.0
            .into_iter()
            .map(|(key, value)| (key, short(value.get())))
            .collect()
    }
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
        let json = without_bom(&line).trim_ascii();
        if !json.is_empty()
            && let Err(cause) = parse(json, &mut |row| visit(number, row))
        {
            let is_last = cause.is_eof() && reader.fill_buf().map_err(fail)?.is_empty();
            visit(
                number,
                if is_last {
                    Row::CutOff
                } else {
                    Row::Unreadable
                },
            );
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
    Ok(serde_json::from_slice::<Typed>(row)?
        .kind
        .unwrap_or_default())
}

pub(crate) fn time_in(text: Option<String>) -> Option<jiff::Timestamp> {
    text?.parse().ok()
}

/// For a client that writes one reply in several rows.
#[derive(Default)]
pub(crate) struct Recent(VecDeque<Digest>);

impl Recent {
    /// A reply with no id is always new.
    pub fn is_new(&mut self, id: Option<&str>, model: Option<&str>) -> bool {
        let Some(seen) = id.map(|id| Digest::of_bytes(format!("{id}\n{model:?}").as_bytes()))
        else {
            return true;
        };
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
    /// Those of them that were named themselves.
    pub named: BTreeSet<PathBuf>,
    /// Files that describe a subagent, with no transcript beside them.
    pub orphans: Vec<PathBuf>,
}

/// The files at or under each path.
pub(crate) fn find(paths: &[PathBuf]) -> Result<Files> {
    let (mut all, mut files) = (BTreeSet::new(), Files::default());
    for path in paths {
        let path = path
            .canonicalize()
            .map_err(|cause| Error::io("read", path, cause))?;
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
        let stem = file
            .to_str()
            .and_then(|file| file.strip_suffix(".meta.json"));
        match stem.map(|stem| PathBuf::from(format!("{stem}.jsonl"))) {
            Some(own) if !own.is_file() => files.orphans.push(file.clone()),
            own => drop(transcripts.insert(own.unwrap_or_else(|| file.clone()))),
        }
    }
    files.transcripts = Vec::from_iter(transcripts);
    files
        .transcripts
        .sort_by_key(|file| file.components().count());
    Ok(files)
}
