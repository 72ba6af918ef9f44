//! Short ways to look into a document, and to build the small documents that stand in for flags,
//! inputs and lists.

use std::borrow::Cow;

use super::reader::Input;
use crate::document::{Node, Value};
use crate::text::Spot;

impl<'a> Node<'a> {
    /// A text that no file holds, and that therefore has no place.
    pub fn from_text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::new(Value::Quoted(text.into()), 0..0)
    }

    /// A list that no file holds.
    pub fn from_items(items: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Value::List(items.into_iter().collect()), 0..0)
    }

    /// A map that no file holds. A table of fields can then read flags as if they were keys.
    pub fn from_entries(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let pair = |(name, value)| (Self::from_text(name), value);
        Self::new(Value::Map(entries.into_iter().map(pair).collect()), 0..0)
    }

    /// A copy of this map that has only the keys for which `keep` holds.
    pub fn with_keys(&self, keep: impl Fn(&str) -> bool) -> Self {
        let is_kept = |(key, _): &&(Self, Self)| keep(key.text().unwrap_or_default());
        let pairs = self.pairs().iter().filter(is_kept).cloned().collect();
        Self::new(Value::Map(pairs), self.range.clone())
    }

    /// The value in nested maps, such as at `["strategy", "matrix"]`.
    pub fn get_nested(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The text under `key`. `None` if the key is missing, or holds a list or a map.
    pub fn text_under(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// The items of the list under `key`. Empty if the key is missing, or holds no list.
    pub fn items_under(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// For a key that takes one value or a list, such as `needs: build` and `needs: [build, test]`.
    pub fn values_under(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items_or_itself)
    }

    /// The entries of the map under `key`. Empty if the key is missing, or holds no map.
    pub fn entries_under(&self, key: &str) -> Vec<(&str, &Self, &Self)> {
        self.get(key).map(Self::entries).unwrap_or_default()
    }
}

impl Input<'_> {
    /// Where a node stands that was parsed from the whole of this file.
    pub fn spot_of(&self, node: &Node<'_>) -> Spot {
        self.text.spot(node.range.clone())
    }
}
