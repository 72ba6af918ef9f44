//! All that was looked for in one commit. Another commit in which none of that differs would have
//! given the same files, and so needs no reading of its own.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use super::attributes::is_attribute_file;
use super::filter::{Filter, fold_name};
use super::{Difference, ObjectId, Repo, Source};
use crate::error::Result;

/// Paths are folded.
pub(crate) struct PathsRead {
    tree: ObjectId,
    /// The very filters that the walks used, so that nothing here can fall behind them.
    filters: Vec<Box<dyn Filter>>,
    /// The names that were looked up to resolve symlinks.
    on_the_way: HashSet<String>,
    /// Where symlinks lead, with a final slash. Filters know what is there by other paths.
    linked: HashSet<String>,
    /// How many more paths the tree could have before a walk would reach a limit.
    room: usize,
}

impl<'r> Source<'r> {
    /// A commit, and the record of what is looked for in it from now on.
    pub fn watched(repo: &'r Repo, id: ObjectId) -> Result<(Self, Rc<RefCell<PathsRead>>)> {
        let paths_read = Rc::new(RefCell::new(PathsRead {
            tree: repo.objects.commit(id)?.tree,
            filters: Vec::new(),
            on_the_way: HashSet::new(),
            linked: HashSet::new(),
            room: usize::MAX,
        }));
        let mut source = Self::commit(repo, id)?;
        source.paths_read = Some(paths_read.clone());
        Ok((source, paths_read))
    }

    pub(super) fn note_search(&self, filter: &(impl Filter + Clone + 'static)) {
        if let Some(paths_read) = &self.paths_read {
            paths_read
                .borrow_mut()
                .filters
                .push(Box::new(filter.clone()));
        }
    }

    pub(super) fn note_room(&self, room: usize) {
        if let Some(paths_read) = &self.paths_read {
            let mut paths_read = paths_read.borrow_mut();
            paths_read.room = paths_read.room.min(room);
        }
    }

    pub(super) fn note_lookup(&self, path: &[u8]) {
        if let Some(paths_read) = &self.paths_read {
            paths_read.borrow_mut().on_the_way.insert(folded(path));
        }
    }

    pub(super) fn note_link_to(&self, path: &[u8]) {
        if let Some(paths_read) = &self.paths_read {
            paths_read.borrow_mut().linked.insert(folded(path) + "/");
        }
    }
}

impl PathsRead {
    /// Whether every search would have had the same result in `tree`. If so, later trees are compared
    /// with that one, which is likely to be nearer to them.
    pub fn extends_to(&mut self, repo: &Repo, tree: ObjectId) -> bool {
        let Some(differences) = repo.objects.plain_differences(self.tree, tree) else {
            return false;
        };
        if differences.len() >= self.room || differences.iter().any(|one| self.sees(one)) {
            return false;
        }
        self.room -= differences.len();
        self.tree = tree;
        true
    }

    pub fn sees(&self, difference: &Difference) -> bool {
        let path = &difference.folded_path;
        is_attribute_file(path)
            || self.is_behind_a_link(path)
            || self.filters.iter().any(|filter| filter.wants(path))
    }

    pub fn is_behind_a_link(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
        self.on_the_way.contains(path) || folders.any(|folder| self.linked.contains(folder))
    }
}

fn folded(path: &[u8]) -> String {
    let names = path.split(|byte| *byte == b'/');
    names.map(fold_name).collect::<Vec<_>>().join("/")
}

#[test]
fn a_verdict_is_not_lent_to_a_tree_that_could_reach_a_walks_limit() {
    let folder = tempfile::tempdir().unwrap();
    gix::create::into(folder.path(), gix::create::Kind::Bare, Default::default()).unwrap();
    let repo = Repo::around(folder.path()).unwrap();
    let write = |entries| {
        repo.git
            .write_object(gix::objs::Tree { entries })
            .unwrap()
            .detach()
    };
    let empty = write(Vec::new());
    let with_a_folder = write(vec![gix::objs::tree::Entry {
        mode: gix::objs::tree::EntryKind::Tree.into(),
        filename: "a".into(),
        oid: empty,
    }]);
    for (room, is_lent) in [(1, false), (2, true)] {
        let mut paths_read = PathsRead {
            tree: empty,
            filters: Vec::new(),
            on_the_way: HashSet::new(),
            linked: HashSet::new(),
            room,
        };
        assert_eq!(paths_read.extends_to(&repo, with_a_folder), is_lent);
    }
}
