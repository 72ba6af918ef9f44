//! A partial clone has only the files that git has needed so far, and checks never fetch.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::tree::{Entry, Kind};
use super::{ObjectId, Source};
use crate::error::Result;

impl Source<'_> {
    /// The same tree, less what the clone lacks. Without this, reading such a file is an error.
    pub fn without_unfetched(mut self) -> Self {
        if self.repo.is_some_and(super::Repo::is_partial) {
            self.unfetched = Some(RefCell::default());
        }
        self
    }

    /// The paths that were looked for so far, and left out.
    pub fn unfetched(&self) -> BTreeSet<String> {
        let paths = self.unfetched.as_ref();
        paths
            .map(|paths| paths.borrow().clone())
            .unwrap_or_default()
    }

    /// Whether both have the same object at `path`, by its id alone.
    pub fn has_same_entry(&self, other: &Source<'_>, path: &str) -> Result<bool> {
        Ok(self.id_at(path)? == other.id_at(path)?)
    }

    /// For a commit.
    fn id_at(&self, path: &str) -> Result<Option<ObjectId>> {
        let mut id = None;
        for name in path.split('/') {
            let folder = id.take();
            self.tree.list(b"", folder, &mut |own, entry| {
                if own == name.as_bytes() {
                    id = entry.id;
                }
                Ok(())
            })?;
            if id.is_none() {
                break;
            }
        }
        Ok(id)
    }

    /// See [`super::Tree::inspect`].
    pub(super) fn inspect(&self, path: &[u8], entry: Entry) -> Result<Option<Entry>> {
        if let (Some(unfetched), Some(repo), Some(id)) = (&self.unfetched, self.repo, entry.id)
            && entry.kind != Kind::Submodule
            && !repo.objects.contains(id)
        {
            unfetched
                .borrow_mut()
                .insert(String::from_utf8_lossy(path).into_owned());
            return Ok(None);
        }
        self.tree.inspect(path, entry)
    }
}
