//! Git objects as they are stored: replace refs and grafts are never applied.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::ObjectId;
use gix::objs::{CommitRefIter, Data, Find, FindHeader, Kind, TagRefIter};
use gix::odb::pack::cache::{lru, object};

use crate::error::{Context, Error, Result};

/// Above any file limit, because trees and delta bases can be larger than the files we read.
const ALLOCATION_LIMIT: usize = 96 << 20;
const DELTA_CACHE: usize = 2 << 20;
/// A history reads many versions of each file, and each is a delta on another.
const DELTA_CACHE_OF_A_HISTORY: usize = 16 << 20;
const OBJECT_CACHE: usize = 256 << 10;
const TREE_CACHE: usize = 16 << 20;

/// The repository's object folder, and those that git names in the environment of a receive hook.
#[derive(Clone)]
pub(super) struct Stores(Vec<Arc<gix::odb::Store>>);

impl Stores {
    pub fn open(own: PathBuf, hash: gix::hash::Kind, use_environment: bool) -> Result<Self> {
        let mut folders = vec![own];
        if use_environment {
            folders.extend(crate::environment::path("GIT_OBJECT_DIRECTORY"));
            let alternates = crate::environment::paths("GIT_ALTERNATE_OBJECT_DIRECTORIES");
            // Git quotes a path that holds the separator. Such a path is the repository's own,
            // already listed.
            folders.extend(alternates.into_iter().filter(|folder| folder.is_dir()));
        }
        let open = |folder: &Path| {
            let options = gix::odb::store::init::Options {
                alloc_limit_bytes: Some(ALLOCATION_LIMIT),
                ..Default::default()
            };
            let handle = gix::odb::at_opts(folder, hash, None, options)
                .map_err(|cause| Error::io("open", folder, cause))?;
            Ok(handle.store())
        };
        folders
            .iter()
            .map(|folder| open(folder))
            .collect::<Result<_>>()
            .map(Self)
    }

    /// A reader for one thread.
    pub fn reader(&self) -> Objects {
        let handle = |store: &Arc<gix::odb::Store>| {
            store
                .to_cache()
                .with_pack_cache(|| Box::new(lru::MemoryCappedHashmap::new(DELTA_CACHE)))
        };
        Objects {
            handles: self.0.iter().map(handle).collect(),
            trees: RefCell::default(),
            next_fork: Cell::default(),
            has_found_merge_bases: Cell::new(false),
        }
    }
}

pub(crate) struct Objects {
    handles: Vec<gix::odb::Handle>,
    trees: RefCell<RecentTrees>,
    next_fork: Cell<Option<Fork>>,
    pub(super) has_found_merge_bases: Cell<bool>,
}

/// The merge bases of two commits, which follow from the last that were found.
struct Fork {
    base: ObjectId,
    tip: ObjectId,
    bases: Vec<ObjectId>,
}

/// Every lookup starts at the root again, and a crafted tree names one folder a million times.
#[derive(Default)]
struct RecentTrees {
    by_id: gix::hashtable::HashMap<ObjectId, Arc<[u8]>>,
    bytes: usize,
}

pub(crate) struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub author: String,
    /// The committer's time, in seconds since the epoch.
    pub time: i64,
    pub subject: String,
}

impl Find for Objects {
    fn try_find<'a>(
        &self,
        id: &gix::oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix::Result<Option<Data<'a>>> {
        let holder = match &self.handles[..] {
            [only] => Some(only),
            several => several
                .iter()
                .find(|handle| gix::objs::Exists::exists(*handle, id)),
        };
        holder.map_or(Ok(None), |handle| handle.try_find(id, buffer))
    }
}

impl Objects {
    /// For the reader that a whole check shares: a role table is also instructions, and a commit is
    /// asked for several times.
    pub(super) fn with_object_cache(mut self) -> Self {
        for handle in &mut self.handles {
            handle.set_object_cache(|| Box::new(object::MemoryCappedHashmap::new(OBJECT_CACHE)));
        }
        self
    }

    pub(super) fn with_room_for_a_history(mut self) -> Self {
        for handle in &mut self.handles {
            handle.set_pack_cache(|| {
                Box::new(lru::MemoryCappedHashmap::new(DELTA_CACHE_OF_A_HISTORY))
            });
        }
        self
    }

    pub(super) fn read<'a>(
        &self,
        id: ObjectId,
        kind: Kind,
        what: &str,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8]> {
        match self.try_find(&id, buffer).context(format_args!("cannot read {what} ({id})"))? {
            Some(object) if object.kind == kind => Ok(object.data),
            Some(object) => Err(Error::new(format!("{what} ({id}) is a {}, not a {kind}", object.kind))),
            None => Err(Error::new(format!("{what} ({id}) is missing from this clone, which is partial or damaged"))
                .with_help("checks never fetch: run `git fetch --refetch --no-filter`, or clone without `--filter`; in a sparse checkout, `git sparse-checkout add` its folder")),
        }
    }

    pub(super) fn tree(&self, id: ObjectId) -> Result<Arc<[u8]>> {
        let mut recent = self.trees.borrow_mut();
        if let Some(tree) = recent.by_id.get(&id) {
            return Ok(tree.clone());
        }
        let tree: Arc<[u8]> = self
            .read(id, Kind::Tree, "a folder", &mut Vec::new())?
            .into();
        if recent.bytes > TREE_CACHE {
            *recent = RecentTrees::default();
        }
        recent.bytes += tree.len();
        recent.by_id.insert(id, tree.clone());
        Ok(tree)
    }

    fn header(&self, id: ObjectId) -> Option<gix::objs::Header> {
        self.handles
            .iter()
            .find_map(|handle| handle.try_header(&id).ok()?)
    }

    pub(super) fn size(&self, id: ObjectId) -> Option<u64> {
        self.header(id).map(|header| header.size)
    }

    pub fn contains(&self, id: ObjectId) -> bool {
        self.size(id).is_some()
    }

    /// Follows tags. `None` if they end at something other than a commit.
    pub fn peel_to_commit(&self, mut id: ObjectId) -> Result<Option<ObjectId>> {
        let mut buffer = Vec::new();
        loop {
            match self.header(id).map(|header| header.kind) {
                Some(Kind::Commit) => return Ok(Some(id)),
                Some(Kind::Blob | Kind::Tree) => return Ok(None),
                Some(Kind::Tag) | None => {
                    let tag = self.read(id, Kind::Tag, "an object", &mut buffer)?;
                    id = TagRefIter::from_bytes(tag, id.kind())
                        .target_id()
                        .context("cannot read a tag")?;
                }
            }
        }
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        let mut buffer = Vec::new();
        let bytes = self.read(id, Kind::Commit, "a commit", &mut buffer)?;
        let fields = || CommitRefIter::from_bytes(bytes, id.kind());
        let message = fields()
            .message()
            .map(|message| message.to_string())
            .unwrap_or_default();
        Ok(Commit {
            id,
            tree: fields()
                .tree_id()
                .context(format_args!("cannot read commit {id}"))?,
            parents: fields().parent_ids().collect(),
            author: fields()
                .author()
                .map(|author| author.name.to_string())
                .unwrap_or_default(),
            time: fields()
                .committer()
                .map_or(0, |committer| committer.seconds()),
            subject: message.lines().next().unwrap_or_default().to_owned(),
        })
    }

    /// The best common ancestors of `base` and a merge of `tips`.
    pub fn merge_bases(&self, base: ObjectId, tips: &[ObjectId]) -> Result<Vec<ObjectId>> {
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        self.has_found_merge_bases.set(true);
        let known = self.next_fork.take();
        let bases = match known.filter(|fork| fork.base == base && tips == [fork.tip]) {
            Some(fork) => fork.bases,
            None => {
                let mut graph = gix::revwalk::Graph::new(self, None);
                let bases = gix::revision::plumbing::merge_base(base, tips, &mut graph)
                    .context("cannot find the merge base")?;
                bases.into_iter().flatten().collect()
            }
        };
        // A commit that the base lacks forks where its only parent does. Without this, asking about
        // each commit of a long branch would be quadratic. Several bases could come in another order.
        if let [tip] = *tips
            && bases.len() <= 1
            && !bases.contains(&tip)
            && let [parent] = self.commit(tip)?.parents[..]
        {
            self.next_fork.set(Some(Fork {
                base,
                tip: parent,
                bases: bases.clone(),
            }));
        }
        Ok(bases)
    }

    pub fn is_ancestor(&self, ancestor: ObjectId, tips: &[ObjectId]) -> Result<bool> {
        Ok(self.merge_bases(ancestor, tips)?.contains(&ancestor))
    }

    /// The commits that `tip` has and `base` lacks, newest first. A shallow boundary ends the walk.
    pub fn commits_since(&self, tip: ObjectId, base: Option<ObjectId>) -> Result<Vec<ObjectId>> {
        let reachable =
            |from: ObjectId, seen: &mut gix::hashtable::HashSet| -> Result<Vec<(i64, ObjectId)>> {
                let (mut found, mut pending) = (Vec::new(), vec![from]);
                while let Some(id) = pending.pop() {
                    if seen.insert(id) && self.contains(id) {
                        let commit = self.commit(id)?;
                        found.push((commit.time, id));
                        pending.extend(commit.parents);
                    }
                }
                Ok(found)
            };
        let mut seen = gix::hashtable::HashSet::default();
        if let Some(base) = base {
            reachable(base, &mut seen)?;
        }
        let mut commits = reachable(tip, &mut seen)?;
        commits.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
        Ok(commits.into_iter().map(|(_, id)| id).collect())
    }
}
