//! Files that are only hashed, and so may be of any size.

use std::collections::HashSet;
use std::io::{self, Write};
use std::process::Stdio;

use super::tree::{Content, File};
use super::{Paths, Source, WithLfs, read};
use crate::error::{Context, Error, Result};
use crate::report::Partial;

/// A few kilobytes of a pack can inflate to far more than a hook has time for.
const MAX_STREAMED_BYTES: u64 = 2 << 30;

impl Source<'_> {
    /// 0 for a file that is not there, since reading it will say so.
    pub fn size_of(&self, file: &File) -> u64 {
        let size = match &file.content {
            Content::Blob(id) => self.repo.and_then(|repo| repo.objects.size(*id)),
            Content::Disk(path) => path.metadata().ok().map(|file| file.len()),
            Content::Memory(bytes) => Some(bytes.len() as u64),
        };
        size.unwrap_or(0)
    }

    /// Says whether the file was within the limit. gix holds a whole object in memory, so a blob comes
    /// from the git program.
    pub fn stream(&self, file: &File, sink: &mut impl Write) -> Result<Partial<bool>> {
        let size = self.size_of(file);
        if size > MAX_STREAMED_BYTES {
            return Ok(Partial::new(
                false,
                vec![read::too_large(file, MAX_STREAMED_BYTES)],
            ));
        }
        let copied = match (&file.content, self.repo) {
            (Content::Blob(id), Some(repo)) => {
                let mut git = repo.git_command(&["cat-file", "blob", &id.to_string()]);
                git.stdout(Stdio::piped()).spawn().and_then(|mut git| {
                    let copied = git
                        .stdout
                        .take()
                        .map_or(Ok(0), |mut blob| io::copy(&mut blob, sink));
                    git.wait().and(copied)
                })
            }
            (Content::Disk(path), _) => {
                std::fs::File::open(path).and_then(|mut file| io::copy(&mut file, sink))
            }
            (Content::Memory(bytes), _) => io::copy(&mut &bytes[..], sink),
            (Content::Blob(_), None) => Ok(0),
        };
        if copied.context(format_args!("cannot read {}", file.path))? != size {
            return Err(Error::new(format!("cannot read all of {}", file.path)));
        }
        Ok(Partial::new(true, Vec::new()))
    }

    /// The paths of those `files`, which have CRLF on disk, whose blobs have none. For a new file, that
    /// goes by `core.autocrlf`.
    pub fn with_crlf_only_on_disk<'f>(
        &self,
        files: impl Iterator<Item = &'f File>,
    ) -> Result<HashSet<String>> {
        let mut paths: HashSet<String> = files.map(|file| file.path.clone()).collect();
        let Some(repo) = self.repo.filter(|_| !paths.is_empty()) else {
            return Ok(paths);
        };
        let converts = repo.config("core.autocrlf").is_some()
            && repo.config_flag("core.autocrlf") != Some(false);
        let index = Source::index(repo)?;
        #[expect(
            clippy::disallowed_methods,
            reason = "only asks which files are staged"
        )]
        let staged = index
            .find(&WithLfs(Paths::new(paths.iter().map(String::as_str))))?
            .despite_problems();
        if !converts {
            let is_staged: HashSet<&String> = staged.iter().map(|file| &file.path).collect();
            paths.retain(|path| is_staged.contains(path));
        }
        for file in &staged {
            let mut finder = CrlfFinder::default();
            match index.read(file)? {
                Some(bytes) => finder.write_all(&bytes).context("cannot read a blob")?,
                None => drop(index.stream(file, &mut finder)?.complete()?),
            }
            if finder.has_found_one {
                paths.remove(&file.path);
            }
        }
        Ok(paths)
    }
}

#[derive(Default)]
struct CrlfFinder {
    last: u8,
    has_found_one: bool,
}

impl Write for CrlfFinder {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        for &byte in piece {
            self.has_found_one |= (self.last, byte) == (b'\r', b'\n');
            self.last = byte;
        }
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
