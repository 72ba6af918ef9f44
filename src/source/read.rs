//! Reads files within a size limit, on all cores when there are many.

use std::io::Read as _;
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;

use super::objects::Objects;
use super::tree::{Content, File};
use crate::error::{Error, Result};
use crate::report::Finding;
use crate::rules::Rule;

pub(crate) const MAX_FILE_BYTES: u64 = 8 << 20;
/// Files per unit of work. With only one unit, no thread is started.
const BATCH: usize = 48;
const MAX_THREADS: usize = 8;

/// `None` on a system that allows no more threads.
static THREADS: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new()
        .num_threads(useful_threads())
        .build()
        .ok()
});

pub(crate) fn useful_threads() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    cores.min(MAX_THREADS)
}

pub(super) fn too_large(file: &File, limit: u64) -> Finding {
    Finding::new(
        Rule::LimitExceeded,
        format!("the file is larger than {} MiB", limit >> 20),
    )
    .in_file(&file.path)
    .help("move the bulk into a file that is not guarded")
}

/// Fills `buffer`, and says whether the file is within `limit`.
pub(super) fn read_into(
    objects: Option<&Objects>,
    file: &File,
    limit: u64,
    buffer: &mut Vec<u8>,
) -> Result<bool> {
    buffer.clear();
    match (&file.content, objects) {
        (Content::Memory(bytes), _) => buffer.extend_from_slice(bytes),
        (Content::Disk(path), _) => {
            return read_disk(path, limit, buffer).map_err(|cause| Error::io("read", path, cause));
        }
        (Content::Blob(id), Some(objects)) => {
            match objects
                .read(*id, gix::objs::Kind::Blob, &file.path, buffer)
                .map(<[u8]>::len)
            {
                Ok(length) => buffer.truncate(length),
                Err(_) if objects.size(*id).is_some_and(|size| size > limit) => return Ok(false),
                Err(error) => return Err(error),
            }
        }
        (Content::Blob(_), None) => {
            return Err(Error::new(format!("{} is in no repository", file.path)));
        }
    }
    Ok(buffer.len() as u64 <= limit)
}

fn read_disk(path: &Path, limit: u64, buffer: &mut Vec<u8>) -> std::io::Result<bool> {
    let file = std::fs::File::open(path)?;
    let size = file.metadata()?.len();
    if size <= limit {
        buffer.reserve(size as usize + 1);
        file.take(limit.saturating_add(1)).read_to_end(buffer)?;
    }
    Ok(size <= limit && buffer.len() as u64 <= limit)
}

/// Reads a file on disk into `buffer`, or gives the finding that says why not.
pub(crate) fn read_file_within_limit(
    file: &File,
    buffer: &mut Vec<u8>,
) -> Result<(), Box<Finding>> {
    match read_into(None, file, MAX_FILE_BYTES, buffer) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Box::new(too_large(file, MAX_FILE_BYTES))),
        Err(error) => Err(Box::new(
            Finding::new(Rule::DefinitionUnreadable, error.to_string())
                .in_file(&file.path)
                .help("make it readable"),
        )),
    }
}

/// A file that a person named. A FIFO or device is refused before it can block.
pub(crate) fn read_named_file(path: &Path) -> Result<Vec<u8>> {
    let fail = |cause: &dyn std::fmt::Display| Error::io("read", path, cause);
    if !path.metadata().map_err(|cause| fail(&cause))?.is_file() {
        return Err(fail(&"it is not a regular file"));
    }
    let mut bytes = Vec::new();
    let fits = read_disk(path, MAX_FILE_BYTES, &mut bytes).map_err(|cause| fail(&cause))?;
    if !fits {
        return Err(fail(&format_args!(
            "it is larger than {} MiB",
            MAX_FILE_BYTES >> 20
        )));
    }
    Ok(bytes)
}

/// As [`read_named_file`], for one that need not exist.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match path.metadata() {
        Err(cause)
            if matches!(
                cause.kind(),
                std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        _ => read_named_file(path).map(Some),
    }
}

pub(super) fn is_worth_threads<I>(items: &[I]) -> bool {
    items.len() > BATCH
}

/// Maps `items` in order. `start` makes each thread's own state.
pub(crate) fn in_parallel<'i, I: Sync, S, T: Send>(
    items: &'i [I],
    start: impl Fn() -> S + Send + Sync,
    work: impl Fn(&mut S, &'i I) -> T + Send + Sync,
) -> Vec<T> {
    if is_worth_threads(items)
        && let Some(threads) = &*THREADS
    {
        return threads.install(|| {
            items
                .par_iter()
                .with_min_len((items.len() / 64).max(BATCH / 4))
                .map_init(start, work)
                .collect()
        });
    }
    let mut state = start();
    items.iter().map(|item| work(&mut state, item)).collect()
}
