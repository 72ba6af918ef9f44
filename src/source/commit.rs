//! The files of a commit.

use std::collections::BTreeMap;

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
    fn list(&self, _: &[u8], id: Option<ObjectId>, visit: &mut Visit<'_>) -> Result<()> {
        list_tree(self.objects, id.unwrap_or(self.root), visit)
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

impl Objects {
    /// Whether any file that differs between two trees `matters`, given its path and its old blob.
    pub fn differ_in(
        &self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
        folder: &str,
        matters: &dyn Fn(&str, Option<ObjectId>) -> bool,
    ) -> Result<bool> {
        let mut entries: BTreeMap<(Vec<u8>, bool), [Option<ObjectId>; 2]> = BTreeMap::new();
        for (side, tree) in [old, new]
            .into_iter()
            .enumerate()
            .filter_map(|(side, tree)| Some((side, tree?)))
        {
            list_tree(self, tree, &mut |name, entry| {
                entries
                    .entry((name.to_owned(), entry.kind == Kind::Folder))
                    .or_default()[side] = entry.id;
                Ok(())
            })?;
        }
        for ((name, is_folder), [old, new]) in
            entries.into_iter().filter(|(_, [old, new])| old != new)
        {
            let path = format!("{folder}{}", String::from_utf8_lossy(&name));
            // Past any sane depth, say yes and leave the limits to the walk.
            let differs = if is_folder {
                path.len() > 1024 || self.differ_in(old, new, &format!("{path}/"), matters)?
            } else {
                matters(&path, old)
            };
            if differs {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Follows a tree's entries, to find those that git would check out over one another.
#[derive(Default)]
struct Order<'t> {
    last: Option<EntryRef<'t>>,
    /// Files that a folder of the same name could still follow: `a`, `a.txt` and `a/` sort in that
    /// order.
    open_files: Vec<&'t [u8]>,
}

impl<'t> Order<'t> {
    fn admits(&mut self, entry: EntryRef<'t>) -> bool {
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
