//! A tree as it would be after some writes, so that a command can check before it writes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gix::ObjectId;

use super::tree::{Content, Entry, Kind, Tree, Visit};
use crate::error::Result;

pub(super) struct Overlay<'r> {
    pub below: Below<'r>,
    /// `None` removes the file.
    pub changes: BTreeMap<Vec<u8>, Option<Written>>,
}

pub(super) enum Below<'r> {
    Owned(Box<dyn Tree + 'r>),
    Borrowed(&'r (dyn Tree + 'r)),
}

pub(super) enum Written {
    Bytes(Arc<[u8]>),
    Blob(Entry),
}

impl<'r> std::ops::Deref for Below<'r> {
    type Target = dyn Tree + 'r;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Owned(tree) => &**tree,
            Self::Borrowed(tree) => *tree,
        }
    }
}

impl Tree for Overlay<'_> {
    fn list(&self, folder: &[u8], id: Option<ObjectId>, visit: &mut Visit<'_>) -> Result<()> {
        let mut entries = BTreeMap::new();
        self.below.list(folder, id, &mut |name, entry| {
            entries.insert(name.to_owned(), entry);
            Ok(())
        })?;
        for (rest, change) in self
            .changes
            .iter()
            .filter_map(|(path, change)| Some((path.strip_prefix(folder)?, change)))
        {
            match (memchr::memchr(b'/', rest), change) {
                (Some(slash), _) => {
                    entries
                        .entry(rest[..slash].to_owned())
                        .or_insert(Entry::new(Kind::Folder, None));
                }
                (None, Some(Written::Blob(entry))) => drop(entries.insert(rest.to_owned(), *entry)),
                (None, Some(Written::Bytes(_))) => {
                    entries.insert(rest.to_owned(), Entry::new(Kind::File, None));
                }
                (None, None) => drop(entries.remove(rest)),
            }
        }
        entries
            .into_iter()
            .try_for_each(|(name, entry)| visit(&name, entry))
    }

    /// The ignore rules still apply: a written file that git would ignore never reaches a commit.
    fn inspect(&self, path: &[u8], entry: Entry) -> Result<Option<Entry>> {
        self.below.inspect(path, entry)
    }

    fn withheld(&self) -> BTreeSet<String> {
        self.below.withheld()
    }

    fn is_flattened_link(&self, path: &[u8]) -> bool {
        self.below.is_flattened_link(path)
    }

    fn content(&self, path: &[u8]) -> Option<Content> {
        match self.changes.get(path) {
            Some(Some(Written::Bytes(bytes))) => Some(Content::Memory(bytes.clone())),
            _ => self.below.content(path),
        }
    }
}
