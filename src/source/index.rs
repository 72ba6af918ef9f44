//! The files of the index.

use std::sync::Arc;

use gix::ObjectId;
use gix::index::entry::{Flags, Mode};
use sha2::{Digest as _, Sha256};

use super::commit::list_tree;
use super::tree::{Entry, Kind, Tree, Visit};
use super::{Objects, Repo};
use crate::digest::Digest;
use crate::error::Result;

pub(super) struct IndexTree<'r> {
    objects: &'r Objects,
    pub state: Arc<gix::index::File>,
}

impl<'r> IndexTree<'r> {
    pub fn open(repo: &'r Repo) -> Result<Self> {
        Ok(Self {
            objects: &repo.objects,
            state: repo.index()?,
        })
    }

    /// The entries whose paths start with `prefix`.
    pub fn under(&self, prefix: &[u8]) -> &[gix::index::Entry] {
        let all = self.state.entries();
        let rest = &all[all.partition_point(|entry| **entry.path(&self.state) < *prefix)..];
        &rest[..rest.partition_point(|entry| entry.path(&self.state).starts_with(prefix))]
    }

    pub fn mode_of(&self, path: &[u8]) -> Option<Mode> {
        self.under(path)
            .first()
            .filter(|entry| entry.path(&self.state) == path)
            .map(|entry| entry.mode)
    }

    /// Lists the folders in `folder`, and those of its files whose flags are `wanted`.
    pub fn list_where(
        &self,
        folder: &[u8],
        id: Option<ObjectId>,
        wanted: fn(Flags) -> bool,
        visit: &mut Visit<'_>,
    ) -> Result<()> {
        // A sparse index keeps a whole folder as one entry.
        if let Some(id) = id {
            return list_tree(self.objects, id, visit);
        }
        let mut rest = self.under(folder);
        while let Some(entry) = rest.first() {
            let path = entry.path(&self.state);
            let name = &path[folder.len()..];
            if let Some(slash) = memchr::memchr(b'/', name) {
                let prefix = &path[..=folder.len() + slash];
                let is_collapsed = entry.mode == Mode::DIR && prefix.len() == path.len();
                visit(
                    &name[..slash],
                    Entry::new(Kind::Folder, is_collapsed.then_some(entry.id)),
                )?;
                rest = &rest
                    [rest.partition_point(|entry| entry.path(&self.state).starts_with(prefix))..];
                continue;
            }
            let kind = match entry.mode {
                _ if entry.stage_raw() != 0 => Kind::Unmerged,
                Mode::SYMLINK => Kind::Symlink,
                Mode::COMMIT => Kind::Submodule,
                _ => Kind::File,
            };
            if wanted(entry.flags) {
                visit(
                    name,
                    Entry {
                        is_executable: entry.mode == Mode::FILE_EXECUTABLE,
                        ..Entry::new(kind, Some(entry.id))
                    },
                )?;
            }
            rest = &rest[1..];
        }
        Ok(())
    }
}

impl Tree for IndexTree<'_> {
    fn fingerprint(&self, folder: &str) -> Option<String> {
        let mut hasher = Sha256::new();
        for entry in self.under(format!("{folder}/").as_bytes()) {
            hasher.update(entry.path(&self.state));
            hasher.update(entry.id.as_bytes());
            hasher.update(
                entry
                    .flags
                    .intersection(Flags::INTENT_TO_ADD | Flags::STAGE_MASK)
                    .bits()
                    .to_le_bytes(),
            );
        }
        Some(Digest::from(hasher).to_string())
    }

    fn list(&self, folder: &[u8], id: Option<ObjectId>, visit: &mut Visit<'_>) -> Result<()> {
        // An intent-to-add entry looks like an empty file, but is not committed.
        self.list_where(
            folder,
            id,
            |flags| !flags.contains(Flags::INTENT_TO_ADD),
            visit,
        )
    }
}
