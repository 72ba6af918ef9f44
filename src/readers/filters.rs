//! The paths that a search walks to.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::by_path::ByPath;
use super::place::{Place, Purpose};
use super::reader::{Claim, Reader, Reference};
use crate::source::{Filter, Globs, Paths, fold};

/// The places that clients read without being told to.
#[derive(Clone)]
pub(crate) struct UsualPlaces {
    readers: Vec<&'static Reader>,
    /// The places in hidden folders, and hidden files, by the first part of their paths.
    hidden: BTreeMap<&'static str, Vec<(&'static Reader, Place)>>,
    /// The places that are not hidden, such as `CLAUDE.md`, each beside its path in lower case.
    visible: Vec<(String, &'static Reader, Place)>,
}

impl UsualPlaces {
    pub fn new(readers: &[&'static Reader]) -> Self {
        let (mut hidden, mut visible) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for &reader in readers {
            for &place in reader.places {
                let path = place.path();
                let is_in_any_folder = matches!(place, Place::Named(_) | Place::Ending(..));
                if path.starts_with(['.', '_']) && !is_in_any_folder {
                    let first = path.split('/').next().unwrap_or(path);
                    hidden.entry(first).or_default().push((reader, place));
                } else {
                    visible.push((fold(path), reader, place));
                }
            }
        }
        Self {
            readers: readers.to_vec(),
            hidden,
            visible,
        }
    }

    /// The places that a folded path could be in or lead to, each with the path from there on. This
    /// runs for every file in the tree.
    fn around<'s>(
        &'s self,
        path: &'s str,
    ) -> impl Iterator<Item = (&'static Reader, Place, &'s str)> {
        let bytes = path.as_bytes();
        let starts = memchr::memchr2_iter(b'.', b'_', bytes)
            .filter(|&dot| dot == 0 || bytes[dot - 1] == b'/');
        let hidden = starts.flat_map(move |start| {
            let rest = &path[start..];
            let places = self.hidden.get(rest.split('/').next().unwrap_or(rest));
            places
                .into_iter()
                .flatten()
                .map(move |&(reader, place)| (reader, place, rest))
        });
        let own_tail = tail(path);
        let visible = self
            .visible
            .iter()
            .filter(move |(end, ..)| tail(end) == own_tail && path.ends_with(end));
        hidden.chain(visible.map(|(end, reader, place)| (*reader, *place, end.as_str())))
    }

    /// The places whose whole path is in `path`. Most of a client's places share only their first
    /// folder, so `around` gives many more.
    fn holding<'s>(&'s self, path: &'s str) -> impl Iterator<Item = (&'static Reader, Place)> {
        self.around(path).filter_map(|(reader, place, rest)| {
            let start = rest.get(..place.path().len())?;
            start
                .eq_ignore_ascii_case(place.path())
                .then_some((reader, place))
        })
    }

    /// The first reader to claim a path reads it. A claim by the file's name alone yields to any
    /// other, and agents and settings win over the rest, as over code in a folder of plugins.
    pub fn claim(&self, path: &str) -> Option<Claim> {
        let rank = |claim: &Claim| {
            let position = self.readers.iter().position(|reader| claim.is_by(reader));
            let is_read_for_models = matches!(
                claim.purpose,
                Purpose::Definition | Purpose::Settings | Purpose::Manifest | Purpose::Environment
            );
            let is_known = !matches!(claim.purpose, Purpose::Unknown);
            (!is_known, claim.is_loose, !is_read_for_models, position)
        };
        let folded = fold(path);
        let claims = self
            .holding(&folded)
            .filter_map(|(reader, place)| reader.claim_by(place, path));
        claims.min_by_key(rank)
    }
}

impl Filter for UsualPlaces {
    fn wants(&self, file: &str) -> bool {
        self.holding(file)
            .any(|(reader, place)| reader.fit(place, file).is_some())
    }

    fn enters(&self, folder: &str) -> bool {
        let is_named = |name: &&str| ends_with_folder(folder, name);
        let skips = |reader: &&Reader| reader.skipped_folders.iter().any(is_named);
        let is_skipped = is_named(&"node_modules") || self.readers.iter().any(skips);
        !is_skipped || self.guards(folder)
    }

    fn guards(&self, folder: &str) -> bool {
        self.around(folder).any(|(_, place, _)| {
            let path = place.path();
            let mut above = path.match_indices('/').map(|(slash, _)| &path[..slash]);
            let mut inside = folder.match_indices('/').filter_map(|(slash, _)| {
                let (own, inside) = folder.split_at(slash + 1);
                ends_with_folder(own, path).then_some(inside)
            });
            above.any(|above| ends_with_folder(folder, above))
                || inside.any(|inside| match place {
                    Place::File(..) | Place::Named(_) | Place::Ending(..) => false,
                    Place::FilesIn(..) | Place::Unknown(_) => inside.is_empty(),
                    // A skill's supporting files are free.
                    Place::Skills(_) => inside.matches('/').count() <= 1,
                    _ => true,
                })
        })
    }
}

/// Comparing these two bytes first spares most files a call to compare strings.
fn tail(path: &str) -> Option<[u8; 2]> {
    path.as_bytes().last_chunk().copied()
}

fn ends_with_folder(path: &str, folder: &str) -> bool {
    path.strip_suffix('/')
        .and_then(|path| path.strip_suffix(folder))
        .is_some_and(|above| above.is_empty() || above.ends_with('/'))
}

/// The files that are already known, and the files of the usual places that lie on the way to them.
/// This keeps a search out of unrelated folders, such as a build's output.
#[derive(Clone)]
pub(super) struct Near(pub UsualPlaces, pub Paths);

impl Filter for Near {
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
#[derive(Clone)]
pub(super) struct Markdown(pub Globs);

impl Filter for Markdown {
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
#[derive(Clone)]
pub(super) struct Referenced {
    by_folded_path: Rc<ByPath<Arc<Reference>>>,
}

impl Referenced {
    /// Of two references to one path, the later wins.
    pub fn new(references: &[&Arc<Reference>]) -> Self {
        let entry = |&reference: &&Arc<Reference>| (fold(&reference.path), reference.clone());
        let by_folded_path = Rc::new(ByPath::new(references.iter().map(entry).collect()));
        Self { by_folded_path }
    }

    pub fn reference_to(&self, folded: &str) -> Option<&Arc<Reference>> {
        let exact = self.by_folded_path.get(folded);
        let named = exact.filter(|reference| !reference.is_default);
        named.or_else(|| self.above(folded).filter(|_| folded.ends_with(".md")))
    }

    fn above(&self, path: &str) -> Option<&Arc<Reference>> {
        self.by_folded_path.nearest_above(path)
    }
}

impl Filter for Referenced {
    fn wants(&self, file: &str) -> bool {
        self.reference_to(file).is_some()
    }

    fn enters(&self, folder: &str) -> bool {
        self.by_folded_path.has_any_below(folder) || self.above(folder).is_some()
    }

    /// A marketplace may keep a whole plugin in a submodule, which is then that repository's to
    /// guard.
    fn guards(&self, folder: &str) -> bool {
        self.above(folder).is_some()
    }
}
