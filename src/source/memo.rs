//! What one run has already made of a blob, so that the many commits that share it read it once.
//! Nothing here outlives the run.

use std::any::{Any, TypeId};
use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::hash::Hash;

use super::{File, ObjectId, Repo, Source};
use crate::error::Result;
use crate::report::Partial;

/// After this many bytes of new blobs, what has not been used again is let go.
const GENERATION_BYTES: usize = 8 << 20;

/// A value of each type, made when it is first asked for. The types belong to other modules.
#[derive(Default)]
pub(crate) struct Memos(RefCell<HashMap<TypeId, Box<dyn Any + Send>>>);

impl Memos {
    pub fn of_type<T: Any + Default + Send>(&self) -> RefMut<'_, T> {
        RefMut::map(self.0.borrow_mut(), |all| {
            let memo = all.entry(TypeId::of::<T>());
            let memo = memo.or_insert_with(|| Box::new(T::default()));
            memo.downcast_mut().expect("each is kept under its type")
        })
    }
}

/// Two generations, so that memory does not grow with the length of a history.
struct Recent<K, T> {
    newer: HashMap<(ObjectId, K), T>,
    older: HashMap<(ObjectId, K), T>,
    bytes: usize,
}

impl<K, T> Default for Recent<K, T> {
    fn default() -> Self {
        Self {
            newer: HashMap::new(),
            older: HashMap::new(),
            bytes: 0,
        }
    }
}

impl<K: Eq + Hash, T: Clone> Recent<K, T> {
    fn get(&mut self, key: &(ObjectId, K)) -> Option<T> {
        if let Some(value) = self.newer.get(key) {
            return Some(value.clone());
        }
        let (key, value) = self.older.remove_entry(key)?;
        self.newer.insert(key, value.clone());
        Some(value)
    }
}

impl Repo {
    /// Keeps what is made of each blob from now on. For a single tree that would only cost memory.
    pub fn expect_many_commits(&self) {
        self.memos.get_or_init(Memos::default);
    }
}

impl Source<'_> {
    pub fn memos(&self) -> Option<&Memos> {
        self.repo?.memos.get()
    }

    /// As [`Self::read_each`], less the items that `digest` makes nothing of. In a run over many
    /// commits, a blob is not read again under the same `key`, so that must hold all else that
    /// `digest` goes by.
    pub fn read_each_once<'i, I, K, T>(
        &self,
        items: &'i [I],
        key: impl Fn(&I) -> K,
        digest: impl Fn(&I, &[u8]) -> Option<T> + Sync,
    ) -> Result<Partial<Vec<(&'i I, T)>>>
    where
        I: AsRef<File> + Sync,
        K: Eq + Hash + Send + 'static,
        T: Clone + Send + 'static,
    {
        let Some(memos) = self.memos() else {
            let read = self.read_each(items, |item, bytes| Some((item, digest(item, bytes)?)))?;
            return Ok(read.map(|read| read.into_iter().flatten().collect()));
        };
        let mut recent = memos.of_type::<Recent<K, T>>();
        if recent.bytes > GENERATION_BYTES {
            (recent.older, recent.bytes) = (std::mem::take(&mut recent.newer), 0);
        }
        let with_blob = |item: &I| Some((item.as_ref().blob()?, key(item)));
        let mut all: Vec<Option<T>> = (items.iter())
            .map(|item| with_blob(item).and_then(|key| recent.get(&key)))
            .collect();
        let unread: Vec<Numbered<'_, I>> = (items.iter().enumerate())
            .filter(|(index, _)| all[*index].is_none())
            .map(|(index, item)| Numbered { index, item })
            .collect();
        let read = self.read_each(&unread, |unread, bytes| {
            Some((unread.index, bytes.len(), digest(unread.item, bytes)?))
        })?;
        Ok(read.map(|read| {
            for (index, bytes, value) in read.into_iter().flatten() {
                recent.bytes += bytes;
                if let Some(key) = with_blob(&items[index]) {
                    recent.newer.insert(key, value.clone());
                }
                all[index] = Some(value);
            }
            let values = items.iter().zip(all);
            values
                .filter_map(|(item, value)| Some((item, value?)))
                .collect()
        }))
    }
}

struct Numbered<'i, I> {
    index: usize,
    item: &'i I,
}

impl<I: AsRef<File>> AsRef<File> for Numbered<'_, I> {
    fn as_ref(&self) -> &File {
        self.item.as_ref()
    }
}
