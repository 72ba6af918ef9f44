//! The files of a commit.

use gix::ObjectId;
use gix::objs::TreeRefIter;
use gix::objs::tree::{EntryKind, EntryRef};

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
    fn list(&self, folder: &[u8], id: Option<ObjectId>, visit: &mut Visit<'_>) -> Result<()> {
        // Below the top, only a folder that an overlay adds has no id.
        match id.or(folder.is_empty().then_some(self.root)) {
            Some(id) => list_tree(self.objects, id, visit),
            None => Ok(()),
        }
    }

    fn fingerprint(&self, folder: &str) -> Option<String> {
        let mut found = String::new();
        let listed = self.list(b"", None, &mut |name, entry| {
            if name == folder.as_bytes() {
                found.extend(entry.id.map(|id| id.to_string()));
            }
            Ok(())
        });
        listed.ok().map(|()| found)
    }
}

pub(super) fn list_tree(objects: &Objects, id: ObjectId, visit: &mut Visit<'_>) -> Result<()> {
    let tree = objects.tree(id)?;
    let mut order = Order::default();
    for entry in TreeRefIter::from_bytes(&tree, id.kind()) {
        let entry = entry.context(format_args!("cannot read tree {id}"))?;
        let kind = match entry.mode.kind() {
            EntryKind::Tree => Kind::Folder,
            EntryKind::Blob | EntryKind::BlobExecutable => Kind::File,
            EntryKind::Link => Kind::Symlink,
            EntryKind::Commit => Kind::Submodule,
        };
        if !order.admits(entry) {
            visit(entry.filename, Entry::new(Kind::Malformed, None))?;
        }
        visit(
            entry.filename,
            Entry {
                is_executable: entry.mode.is_executable(),
                ..Entry::new(kind, Some(entry.oid.to_owned()))
            },
        )?;
    }
    Ok(())
}

/// Follows a tree's entries, to find those that git would check out over one another.
#[derive(Default)]
pub(super) struct Order<'t> {
    last: Option<EntryRef<'t>>,
    /// Files that a folder of the same name could still follow: `a`, `a.txt` and `a/` sort in that
    /// order.
    open_files: Vec<&'t [u8]>,
}

impl<'t> Order<'t> {
    pub fn admits(&mut self, entry: EntryRef<'t>) -> bool {
        let name: &[u8] = entry.filename;
        let is_in_order = self
            .last
            .replace(entry)
            .is_none_or(|last| last.filename != entry.filename && last < entry);
        while self
            .open_files
            .pop_if(|file| !name.starts_with(file))
            .is_some()
        {}
        let is_repeated = self.open_files.last() == Some(&name);
        if !entry.mode.is_tree() {
            self.open_files.push(name);
        }
        is_in_order && !is_repeated && !matches!(name, b"" | b"." | b"..") && !name.contains(&b'/')
    }
}
