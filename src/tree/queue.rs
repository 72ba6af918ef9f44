//! Finds the files of queues, inside the repository and outside it, and keeps only their facts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::digest::Digest;
use crate::error::{Context, Error, Result};
use crate::report::{Finding, Partial};
use crate::roles::packet::{self, Packet, Refusal};
use crate::source::{Except, File, Globs, Repo, Source};
use crate::trust::Policy;
use crate::writer::{expand_home, is_unfinished, refuse_link_out_of_repository};

pub(crate) const SETTLED_FOLDERS: [&str; 3] = ["done", "failed", "archive"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum State {
    Live,
    Settled,
    /// Settled in a queue outside the repository, where old records were never adopted.
    SettledOutside,
}

pub(crate) struct Queued {
    pub file: File,
    pub state: State,
}

impl AsRef<File> for Queued {
    fn as_ref(&self) -> &File {
        &self.file
    }
}

/// What a file in a queue says.
pub(crate) struct PacketFile<'a> {
    pub path: &'a str,
    pub state: State,
    /// Of the whole file, where legacy packets make that worth computing.
    pub digest: Option<Digest>,
    pub packets: Result<Arc<[Packet]>, Arc<Refusal>>,
}

impl<'a> PacketFile<'a> {
    pub fn read(path: &'a str, state: State, bytes: &[u8], with_digest: bool) -> Self {
        let digest = with_digest.then(|| Digest::of_text(bytes));
        Self {
            path,
            state,
            digest,
            packets: packet::read(path, bytes).map(Arc::from).map_err(Arc::new),
        }
    }
}

/// The files under the policy's queue globs, then those in `outside`.
pub(crate) fn find(
    repo: &Repo,
    source: &Source<'_>,
    policy: &Policy,
    outside: &[PathBuf],
) -> Result<Partial<Vec<Queued>>> {
    let mut problems = Vec::new();
    let (all, settled) = (
        Globs::new(policy.queues.live.iter().chain(&policy.queues.settled))?,
        Globs::new(&policy.queues.settled)?,
    );
    let files = if all.is_empty() {
        Vec::new()
    } else {
        source
            .find(&Except(all, Globs::new(&policy.ignore)?))?
            .report_to(&mut problems)
    };
    let queue = |file: File| Queued {
        state: if settled.matches(&file.path) {
            State::Settled
        } else {
            State::Live
        },
        file,
    };
    let mut queued: Vec<Queued> = files.into_iter().map(queue).collect();
    let mut known = HashSet::new();
    if !outside.is_empty() {
        known.extend(queued.iter().map(|queued| queued.file.path.clone()));
    }
    for folder in outside {
        let shown = |inside: &str| repo.display_path(&folder.join(inside));
        let mut unsafe_paths = Vec::new();
        for mut file in Source::folder(folder)
            .find(&Globs::new(["**"])?)?
            .report_to(&mut unsafe_paths)
        {
            let state = state_by_folder(
                &Path::new(folder.file_name().unwrap_or_default()).join(&file.path),
            );
            file.path = shown(&file.path);
            if known.insert(file.path.clone()) {
                queued.push(Queued { file, state });
            }
        }
        problems.extend(unsafe_paths.into_iter().map(|problem| Finding {
            path: problem.path.as_deref().map(shown),
            ..problem
        }));
    }
    queued.retain(|queued| queued.file.location().is_none() || !is_unfinished(queued.file.name()));
    Ok(Partial::new(queued, problems))
}

/// The nearest folder with a state's name decides.
pub(crate) fn state_by_folder(path: &Path) -> State {
    let mut folders = path
        .iter()
        .rev()
        .skip(1)
        .map(|name| name.to_string_lossy().to_lowercase());
    let state = folders.find_map(|name| match name.as_str() {
        "incoming" | "processing" => Some(State::Live),
        name => SETTLED_FOLDERS
            .contains(&name)
            .then_some(State::SettledOutside),
    });
    state.unwrap_or(State::Live)
}

/// Exempt files are left out.
pub(crate) fn read<'a>(
    source: &Source<'_>,
    queued: &'a [Queued],
    with_digests: bool,
) -> Result<Partial<Vec<PacketFile<'a>>>> {
    let key = |Queued { file, state }: &Queued| (file.path.clone(), *state, with_digests);
    let files = source.read_each_once(queued, key, |Queued { file, state }, bytes| {
        let is_exempt = packet::is_exempt(&file.path, *state == State::Live, bytes);
        let read =
            (!is_exempt).then(|| PacketFile::read(&file.path, *state, bytes, with_digests))?;
        Some((read.digest, read.packets))
    })?;
    let in_place = |(queued, (digest, packets)): (&'a Queued, _)| PacketFile {
        path: &queued.file.path,
        state: queued.state,
        digest,
        packets,
    };
    Ok(files.map(|files| files.into_iter().map(in_place).collect()))
}

/// The folders that were named, which must exist, and those in `git config agentguard.queue` that
/// do.
pub(crate) fn outside_folders(
    repo: &Repo,
    named: &[PathBuf],
    notes: &mut Vec<String>,
) -> Result<Vec<PathBuf>> {
    folders_as_named(repo, named, notes)?
        .iter()
        .map(|folder| real_path(folder))
        .collect()
}

/// The same, for a command that writes in them.
pub(crate) fn outside_folders_to_write(
    repo: &Repo,
    named: &[PathBuf],
    notes: &mut Vec<String>,
) -> Result<Vec<PathBuf>> {
    let folders = folders_as_named(repo, named, notes)?;
    folders
        .iter()
        .map(|folder| refuse_link_out_of_repository(folder).and_then(|()| real_path(folder)))
        .collect()
}

fn real_path(folder: &Path) -> Result<PathBuf> {
    folder
        .canonicalize()
        .map_err(|cause| Error::io("open", folder, cause))
}

fn folders_as_named(
    repo: &Repo,
    named: &[PathBuf],
    notes: &mut Vec<String>,
) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for pattern in named {
        let found = folders_matching(Path::new(""), pattern)?;
        if found.is_empty() {
            return Err(Error::new(format!(
                "the queue folder {} does not exist",
                pattern.display()
            ))
            .with_help("correct the path, or leave it out"));
        }
        folders.extend(found);
    }
    for configured in repo.config_all("agentguard.queue") {
        let found = folders_matching(repo.root().unwrap_or(Path::new("")), Path::new(&configured))?;
        if found.is_empty() {
            notes.push(format!("the queue folder {configured} in `git config agentguard.queue` does not exist, or is a glob that matches no folder"));
        }
        folders.extend(found);
    }
    Ok(folders)
}

/// The folder of that very name, or else those that it matches as a glob. It may start with `~`.
fn folders_matching(base: &Path, pattern: &Path) -> Result<Vec<PathBuf>> {
    let (base, pattern) = match pattern.strip_prefix("~") {
        Ok(rest) => (expand_home("~"), rest),
        Err(_) => (base.to_owned(), pattern),
    };
    if base.join(pattern).is_dir() {
        return Ok(vec![base.join(pattern)]);
    }
    let whole = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(pattern);
    // What is no valid glob was a plain name, and names nothing.
    let Ok(matches) = glob::glob(&whole.to_string_lossy()) else {
        return Ok(Vec::new());
    };
    let found: Result<Vec<PathBuf>, _> = matches.collect();
    let mut folders = found.context(format_args!(
        "cannot expand the queue folders {}",
        pattern.display()
    ))?;
    folders.retain(|folder| folder.is_dir());
    Ok(folders)
}
