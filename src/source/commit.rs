//! The files of a commit.

use std::cell::RefCell;
use std::rc::Rc;

use gix::ObjectId;
use gix::objs::TreeRefIter;
use gix::objs::tree::EntryKind;

use super::Objects;
use super::tree::{Entry, Kind, Tree, Visit};
use crate::error::{Context, Result};

pub(super) struct CommitTree<'r> {
    objects: &'r Objects,
    root: ObjectId,
    /// Every lookup starts at the root, which can be large.
    root_bytes: RefCell<Option<Rc<[u8]>>>,
}

impl<'r> CommitTree<'r> {
    pub fn new(objects: &'r Objects, root: ObjectId) -> Self {
        Self { objects, root, root_bytes: RefCell::default() }
    }
}

impl Tree for CommitTree<'_> {
    fn list(&self, _: &[u8], id: Option<ObjectId>, visit: &mut Visit<'_>) -> Result<()> {
        if let Some(id) = id {
            return list_tree(self.objects, id, visit);
        }
        let cached = self.root_bytes.borrow().clone();
        let bytes = match cached {
            Some(bytes) => bytes,
            None => self.objects.read(self.root, gix::objs::Kind::Tree, "a folder", &mut Vec::new())?.into(),
        };
        self.root_bytes.replace(Some(bytes.clone()));
        visit_entries(&bytes, self.root, visit)
    }
}

pub(super) fn list_tree(objects: &Objects, id: ObjectId, visit: &mut Visit<'_>) -> Result<()> {
    visit_entries(objects.read(id, gix::objs::Kind::Tree, "a folder", &mut Vec::new())?, id, visit)
}

fn visit_entries(bytes: &[u8], id: ObjectId, visit: &mut Visit<'_>) -> Result<()> {
    for entry in TreeRefIter::from_bytes(bytes, id.kind()) {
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
