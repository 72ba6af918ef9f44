//! The entries in which two trees differ.

use std::cmp::Ordering;
use std::sync::Arc;

use gix::ObjectId;
use gix::objs::TreeRefIter;
use gix::objs::tree::EntryRef;

use super::Objects;
use super::commit::Order;
use super::filter::fold_name;

/// A few crafted tree objects can spell billions of paths.
const MAX_TREE_BYTES: usize = 64 << 20;
const MAX_DIFFERENCES: usize = 10_000;
/// Short enough that no such path can reach the walk's limits of depth or length.
const MAX_PATH_BYTES: usize = 400;

/// A file or a folder that only one of two trees has, or a file that both have and that differs.
pub(crate) struct Difference {
    pub folded_path: String,
    /// The new blob, where a file has only had its bytes changed.
    pub edited_to: Option<ObjectId>,
}

impl Objects {
    /// `None` unless the two differ in nothing but a modest number of plain files and folders. Any
    /// other case, a tree that cannot be read included, is for a walk to judge.
    pub fn plain_differences(&self, old: ObjectId, new: ObjectId) -> Option<Vec<Difference>> {
        let mut search = Search {
            objects: self,
            found: Vec::new(),
            tree_bytes: 0,
        };
        search.folder(Some(old), Some(new), "")?;
        Some(search.found)
    }
}

struct Search<'a> {
    objects: &'a Objects,
    found: Vec<Difference>,
    tree_bytes: usize,
}

impl Search<'_> {
    /// A folder that is not there is an empty one.
    fn bytes_of(&mut self, tree: Option<ObjectId>) -> Option<Arc<[u8]>> {
        let bytes = match tree {
            Some(id) => self.objects.tree(id).ok()?,
            None => Arc::default(),
        };
        self.tree_bytes += bytes.len();
        (self.tree_bytes <= MAX_TREE_BYTES).then_some(bytes)
    }

    fn folder(&mut self, old: Option<ObjectId>, new: Option<ObjectId>, path: &str) -> Option<()> {
        let hash = old.or(new)?.kind();
        let (old_tree, new_tree) = (self.bytes_of(old)?, self.bytes_of(new)?);
        let mut old = entries(&old_tree, hash)?.into_iter().peekable();
        let mut new = entries(&new_tree, hash)?.into_iter().peekable();
        loop {
            let order = match (old.peek(), new.peek()) {
                (None, None) => return Some(()),
                (Some(old), Some(new)) => old.cmp(new),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            let before = old.next_if(|_| order.is_le());
            let after = new.next_if(|_| order.is_ge());
            if before != after {
                self.entry(before, after, path)?;
            }
        }
    }

    fn entry(
        &mut self,
        old: Option<EntryRef<'_>>,
        new: Option<EntryRef<'_>>,
        folder: &str,
    ) -> Option<()> {
        let either = old.or(new)?;
        let path = format!("{folder}{}", fold_name(either.filename));
        let is_plain = |entry: &EntryRef<'_>| entry.mode.is_blob() || entry.mode.is_tree();
        let is_modest = path.len() <= MAX_PATH_BYTES && self.found.len() < MAX_DIFFERENCES;
        if !is_modest || !old.iter().chain(&new).all(is_plain) {
            return None;
        }
        let both = old.zip(new);
        if either.mode.is_tree() {
            let [old, new] = [old, new].map(|entry| Some(entry?.oid.to_owned()));
            self.folder(old, new, &format!("{path}/"))?;
            if both.is_some() {
                return Some(());
            }
        }
        let edited = both.filter(|(old, new)| old.mode == new.mode);
        self.found.push(Difference {
            folded_path: path,
            edited_to: edited.map(|(_, new)| new.oid.to_owned()),
        });
        Some(())
    }
}

/// `None` for a tree that git's own tools would not write.
fn entries(tree: &[u8], hash: gix::hash::Kind) -> Option<Vec<EntryRef<'_>>> {
    let mut order = Order::default();
    TreeRefIter::from_bytes(tree, hash)
        .map(|entry| entry.ok().filter(|entry| order.admits(*entry)))
        .collect()
}
