//! What a filter knows about each of many paths, such as the thousands that a marketplace names.

use std::collections::{BTreeSet, HashMap};
use std::ops::Bound;

/// Paths are folded, and have no final slash.
pub(super) struct ByPath<T> {
    values: HashMap<String, T>,
    /// The folder that holds each path, with a final slash.
    folders: BTreeSet<String>,
}

impl<T> ByPath<T> {
    pub fn new(values: HashMap<String, T>) -> Self {
        let folders = values
            .keys()
            .filter_map(|path| Some(&path[..=path.rfind('/')?]));
        let folders = BTreeSet::from_iter(folders)
            .into_iter()
            .map(str::to_owned)
            .collect();
        Self { values, folders }
    }

    pub fn get(&self, path: &str) -> Option<&T> {
        self.values.get(path)
    }

    /// That of the nearest folder above `path`, which counts as above itself if it ends in a slash.
    pub fn nearest_above(&self, path: &str) -> Option<&T> {
        path.rmatch_indices('/')
            .find_map(|(slash, _)| self.get(&path[..slash]))
    }

    /// Whether some path lies below `folder`, which ends in a slash.
    pub fn has_any_below(&self, folder: &str) -> bool {
        let mut from = self
            .folders
            .range::<str, _>((Bound::Included(folder), Bound::Unbounded));
        from.next().is_some_and(|own| own.starts_with(folder))
    }
}
