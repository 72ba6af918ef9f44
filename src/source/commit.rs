//! The files of a commit.

use gix::ObjectId;
use gix::objs::TreeRefIter;
use gix::objs::tree::EntryKind;

use super::Objects;
use super::tree::{Entry, Kind, Tree, Visit};
use crate::error::{Context, Result};

pub(super) struct CommitTree<'r> {
    objects: &'r Objects,
    root: ObjectId,
}

impl<'r> CommitTree<'r> {
    pub fn new(objects: &'r Objects, root: ObjectId) -> Self {
        Self { objects, root }
    }
}

impl Tree for CommitTree<'_> {
    fn list(&self, _: &[u8], id: Option<ObjectId>, visit: &mut Visit<'_>) -> Result<()> {
        list_tree(self.objects, id.unwrap_or(self.root), visit)
    }
}

pub(super) fn list_tree(objects: &Objects, id: ObjectId, visit: &mut Visit<'_>) -> Result<()> {
    for entry in TreeRefIter::from_bytes(&objects.tree(id)?, id.kind()) {
        let entry = entry.context(format_args!("cannot read tree {id}"))?;
        let kind = match entry.mode.kind() {
            EntryKind::Tree => Kind::Folder,
            EntryKind::Blob | EntryKind::BlobExecutable => Kind::File,
            EntryKind::Link => Kind::Symlink,
            EntryKind::Commit => Kind::Submodule,
        };
        visit(entry.filename, Entry { kind, id: Some(entry.oid.to_owned()) })?;
    }
    Ok(())
}
