//! What the working tree, the index and a commit have in common.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::ObjectId;

use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    File,
    Folder,
    Symlink,
    Submodule,
    /// A FIFO, socket or device, which a read could hang on.
    Special,
    Unmerged,
    /// Says that the entry of this name is one that git's own tools would not write. The entry
    /// itself follows.
    Malformed,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub kind: Kind,
    /// Absent on disk, and for the folders of an index.
    pub id: Option<ObjectId>,
    /// By git's record, which a file on disk may not have.
    pub is_executable: bool,
}

impl Entry {
    pub fn new(kind: Kind, id: Option<ObjectId>) -> Self {
        Self {
            kind,
            id,
            is_executable: false,
        }
    }
}

pub(super) type Visit<'a> = dyn FnMut(&[u8], Entry) -> Result<()> + 'a;

pub(super) trait Tree {
    /// `folder` is empty for the root, and otherwise ends in a slash.
    fn list(&self, folder: &[u8], id: Option<ObjectId>, visit: &mut Visit<'_>) -> Result<()>;

    /// A closer and costlier look, taken only at entries that matter. `None` hides the entry.
    fn inspect(&self, _path: &[u8], entry: Entry) -> Result<Option<Entry>> {
        Ok(Some(entry))
    }

    /// Where the bytes of an entry with no id are.
    fn content(&self, _path: &[u8]) -> Option<Content> {
        None
    }

    /// See [`super::Source::fingerprint`].
    fn fingerprint(&self, _folder: &str) -> Option<String> {
        None
    }

    /// See [`super::Source::withheld`].
    fn withheld(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }

    /// Whether git has checked out the symlink at this path as a text file.
    fn is_flattened_link(&self, _path: &[u8]) -> bool {
        false
    }
}

pub(super) struct Empty;

impl Tree for Empty {
    fn list(&self, _: &[u8], _: Option<ObjectId>, _: &mut Visit<'_>) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Content {
    Blob(ObjectId),
    Disk(PathBuf),
    Memory(Arc<[u8]>),
}

/// A file that a source can read.
#[derive(Clone, Debug)]
pub(crate) struct File {
    /// As it was reached, which may be through symlinks.
    pub path: String,
    /// Where it really is, if it was reached through a symlink.
    pub(super) target: Option<Box<[u8]>>,
    /// The last part of its path is itself a symlink.
    pub is_link: bool,
    pub(super) is_executable: bool,
    pub(super) content: Content,
    /// Its attributes hand it to Git LFS, so git holds a pointer and the disk the content.
    pub(super) is_in_lfs: bool,
    /// It has the attribute `eol=crlf`.
    pub is_checked_out_with_crlf: bool,
}

impl File {
    pub fn on_disk(path: String, location: PathBuf) -> Self {
        Self::new(path, Content::Disk(location))
    }

    pub(super) fn new(path: String, content: Content) -> Self {
        Self {
            path,
            target: None,
            is_link: false,
            is_executable: false,
            content,
            is_in_lfs: false,
            is_checked_out_with_crlf: false,
        }
    }

    /// The path at which git checks it out.
    pub fn real_path(&self) -> &[u8] {
        self.target.as_deref().unwrap_or(self.path.as_bytes())
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }

    pub fn location(&self) -> Option<&Path> {
        match &self.content {
            Content::Disk(path) => Some(path),
            _ => None,
        }
    }

    pub fn blob(&self) -> Option<ObjectId> {
        match self.content {
            Content::Blob(id) => Some(id),
            _ => None,
        }
    }

    /// The same file, as a commit with other bytes there has it.
    pub fn edited_to(&self, blob: ObjectId) -> Self {
        Self {
            content: Content::Blob(blob),
            ..self.clone()
        }
    }

    /// Whether git already knows the two to hold the same bytes, with the same mode.
    pub fn is_same_blob(&self, other: &Self) -> bool {
        self.blob().is_some()
            && self.blob() == other.blob()
            && self.is_executable == other.is_executable
    }
}
