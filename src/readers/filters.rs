//! The paths that a search walks to.

use std::collections::BTreeMap;

use super::place::Place;
use super::reader::{Reader, Reference};
use crate::source::{Filter, Globs, Paths, fold};

/// The places that clients read without being told to.
pub(super) struct UsualPlaces<'a> {
    readers: &'a [&'static Reader],
    /// The ends of the paths that can be claimed outside hidden folders.
    visible_ends: Vec<&'static str>,
    /// The same, inside them too.
    ends: Vec<&'static str>,
}

impl<'a> UsualPlaces<'a> {
    pub fn of(readers: &'a [&'static Reader]) -> Self {
        let places = readers.iter().flat_map(|reader| reader.places);
        let end = |place: &Place| match *place {
            Place::Named(end) | Place::File(end, _) => end,
            Place::Folder(_, extension) | Place::Tree(_, extension) => extension,
        };
        let is_visible =
            |place: &&Place| matches!(place, Place::Named(_)) || !place.path().starts_with('.');
        Self {
            readers,
            visible_ends: places.clone().filter(is_visible).map(end).collect(),
            ends: places.map(end).collect(),
        }
    }
}

impl Filter for UsualPlaces<'_> {
    fn wants(&self, file: &str) -> bool {
        // This runs for every file in the tree, so rule most out cheaply.
        let is_hidden =
            file.starts_with('.') || file.as_bytes().windows(2).any(|pair| pair == b"/.");
        let ends = if is_hidden {
            &self.ends
        } else {
            &self.visible_ends
        };
        ends.iter().any(|end| file.ends_with(end))
            && self
                .readers
                .iter()
                .any(|reader| reader.claim(file).is_some())
    }

    fn enters(&self, folder: &str) -> bool {
        let mut skipped = self
            .readers
            .iter()
            .flat_map(|reader| reader.skipped_folders)
            .chain(&["node_modules"]);
        !skipped.any(|skipped| ends_with_folder(folder, skipped)) || self.guards(folder)
    }

    fn guards(&self, folder: &str) -> bool {
        let padded = format!("/{folder}");
        self.readers
            .iter()
            .flat_map(|reader| reader.places)
            .any(|place| {
                let path = place.path();
                let mut above = path.match_indices('/').map(|(slash, _)| &path[..slash]);
                above.any(|above| ends_with_folder(folder, above))
                    || place
                        .folder()
                        .is_some_and(|agents| padded.contains(&format!("/{agents}/")))
            })
    }
}

fn ends_with_folder(path: &str, folder: &str) -> bool {
    path.strip_suffix('/')
        .and_then(|path| path.strip_suffix(folder))
        .is_some_and(|above| above.is_empty() || above.ends_with('/'))
}

/// Some known files, and what a filter wants on the way to them or in a guarded place there.
pub(super) struct Near<'a>(pub &'a dyn Filter, pub &'a Paths);

impl Filter for Near<'_> {
    fn wants(&self, file: &str) -> bool {
        self.1.wants(file) || self.0.wants(file)
    }

    fn enters(&self, folder: &str) -> bool {
        self.1.enters(folder) || self.0.guards(folder)
    }

    fn guards(&self, folder: &str) -> bool {
        self.0.guards(folder)
    }
}

/// The Markdown files under some globs.
pub(super) struct Markdown<'a>(pub &'a Globs);

impl Filter for Markdown<'_> {
    fn wants(&self, file: &str) -> bool {
        file.ends_with(".md") && self.0.wants(file)
    }

    fn enters(&self, folder: &str) -> bool {
        self.0.enters(folder)
    }

    fn guards(&self, folder: &str) -> bool {
        self.0.guards(folder)
    }
}

/// The files and folders that manifests name.
pub(super) struct Referenced<'a> {
    by_folded_path: BTreeMap<String, &'a Reference>,
    needs_extension: bool,
}

impl<'a> Referenced<'a> {
    /// Of two references to one path, the later wins.
    pub fn new(references: &[&'a Reference], needs_extension: bool) -> Self {
        let by_folded_path = references
            .iter()
            .map(|&reference| (fold(&reference.path), reference))
            .collect();
        Self {
            by_folded_path,
            needs_extension,
        }
    }

    pub fn reference_to(&self, folded: &str) -> Option<&'a Reference> {
        let named = self
            .by_folded_path
            .get(folded)
            .copied()
            .filter(|reference| !reference.is_default);
        named.or_else(|| self.above(folded).filter(|_| folded.ends_with(".md")))
    }

    fn above(&self, path: &str) -> Option<&'a Reference> {
        path.rmatch_indices('/')
            .find_map(|(slash, _)| self.by_folded_path.get(&path[..slash]).copied())
    }
}

impl Filter for Referenced<'_> {
    fn wants(&self, file: &str) -> bool {
        (!self.needs_extension || file.contains('.')) && self.reference_to(file).is_some()
    }

    fn enters(&self, folder: &str) -> bool {
        let next = self.by_folded_path.range(folder.to_owned()..).next();
        next.is_some_and(|(path, _)| path.starts_with(folder)) || self.above(folder).is_some()
    }

    /// A marketplace may keep a whole plugin in a submodule, which is then that repository's to
    /// guard.
    fn guards(&self, folder: &str) -> bool {
        self.above(folder).is_some()
    }
}
