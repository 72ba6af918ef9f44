//! Git LFS keeps a pointer in git and the content on disk. The pointer is what a pin signs, so
//! that the working tree and a commit give one digest.

use std::collections::BTreeMap;

use super::{File, Paths, Source, WithLfs};
use crate::digest::Digest;
use crate::error::{Error, Result};

const POINTER_START: &str = "version https://git-lfs.github.com/spec/v1\n";
const MAX_POINTER_BYTES: u64 = 1024;

impl Source<'_> {
    /// For those of `files` whose content is on disk where git holds a pointer, or will once they
    /// are added: the digest of that pointer, by path.
    pub fn lfs_pointers(&self, files: &[File]) -> Result<BTreeMap<String, Digest>> {
        let mut pointers = BTreeMap::new();
        let on_disk: Vec<&File> = files
            .iter()
            .filter(|file| file.is_in_lfs && file.location().is_some())
            .collect();
        let Some(repo) = self.repo.filter(|_| !on_disk.is_empty()) else {
            return Ok(pointers);
        };
        if repo
            .config("filter.lfs.process")
            .or(repo.config("filter.lfs.clean"))
            .is_none()
        {
            return Ok(pointers);
        }
        let index = Source::index(repo)?;
        let paths = Paths::new(on_disk.iter().map(|file| file.path.as_str()));
        #[expect(
            clippy::disallowed_methods,
            reason = "only asks which files are staged whole"
        )]
        let staged = index.find(&WithLfs(paths))?.despite_problems();
        let staged: BTreeMap<String, File> = staged
            .into_iter()
            .map(|file| (file.path.clone(), file))
            .collect();
        for file in on_disk {
            // A file that was committed before LFS tracked it stays whole until it is added again.
            let is_staged_whole = match staged.get(&file.path) {
                Some(staged) => !index.is_pointer(staged)?,
                None => false,
            };
            let Some(location) = file.location() else {
                continue;
            };
            if is_staged_whole || self.is_pointer(file)? {
                continue;
            }
            let (content, size) =
                Digest::of_file(location).map_err(|cause| Error::io("read", location, cause))?;
            // LFS leaves an empty file as it is.
            if size > 0 {
                let pointer = format!("{POINTER_START}oid sha256:{content}\nsize {size}\n");
                pointers.insert(file.path.clone(), Digest::of_text(pointer.as_bytes()));
            }
        }
        Ok(pointers)
    }

    fn is_pointer(&self, file: &File) -> Result<bool> {
        let small = self.read_up_to(file, MAX_POINTER_BYTES)?;
        Ok(small.is_some_and(|bytes| bytes.starts_with(POINTER_START.as_bytes())))
    }
}
