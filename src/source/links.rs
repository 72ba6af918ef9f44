//! Follows a symlink inside a tree, as a checkout of that tree would.

use std::collections::HashMap;

use super::Source;
use super::attributes::AttributeFiles;
use super::filter::fold;
use super::tree::{Entry, Kind};
use crate::error::Result;

const MAX_LINKS: usize = 16;

/// Where a link leads, or why it leads nowhere that is safe.
pub(super) type Resolved<T> = Result<T, &'static str>;

/// The folders that were listed to resolve links.
#[derive(Default)]
pub(super) struct Links(HashMap<Vec<u8>, Listing>);

#[derive(Default)]
struct Listing {
    by_folded_name: HashMap<String, Vec<(Vec<u8>, Entry)>>,
    is_malformed: bool,
}

impl Links {
    /// The real path and entry of the link's target. The folders on the way there add to
    /// `attributes`.
    pub fn resolve(
        &mut self,
        source: &Source<'_>,
        link: &[u8],
        attributes: &mut AttributeFiles,
    ) -> Result<Resolved<(Vec<u8>, Entry)>> {
        let components = |path: &[u8]| {
            path.rsplit(|byte| *byte == b'/')
                .map(<[u8]>::to_vec)
                .collect::<Vec<_>>()
        };
        let mut pending = components(link);
        let mut reached: Vec<(Vec<u8>, Entry)> = Vec::new();
        let root = (Vec::new(), Entry::new(Kind::Folder, None));
        let mut links = 0;
        while let Some(name) = pending.pop() {
            let parent = reached.last().unwrap_or(&root).1;
            match &name[..] {
                _ if parent.kind == Kind::Submodule => return Ok(Err("leads into a submodule")),
                _ if parent.kind != Kind::Folder => return Ok(Err("points to nothing")),
                b"" | b"." => continue,
                b".." if reached.pop().is_some() => continue,
                b".." => return Ok(Err("leaves the repository")),
                _ => {}
            }
            let (folder, parent) = reached.last().unwrap_or(&root);
            let folder = if folder.is_empty() {
                Vec::new()
            } else {
                [folder, b"/".as_slice()].concat()
            };
            if !self.0.contains_key(&folder) {
                self.0.insert(
                    folder.clone(),
                    Listing::new(source, &folder, *parent, attributes)?,
                );
            }
            let path = [&folder, &name[..]].concat();
            source.note_lookup(&path);
            match self.0[&folder].child(source, &folder, &name)? {
                Err(reason) => return Ok(Err(reason)),
                Ok(child) if child.kind == Kind::Symlink => {
                    links += 1;
                    let target = source.link_target(&path, child)?;
                    match &target[..] {
                        _ if links > MAX_LINKS => return Ok(Err("is part of a loop")),
                        [b'/' | b'\\', ..] | [_, b':', ..] => {
                            return Ok(Err("leaves the repository"));
                        }
                        // The system would end the target there.
                        _ if target.contains(&0) => return Ok(Err("holds a NUL byte")),
                        _ => pending.extend(components(&target)),
                    }
                }
                Ok(child) => reached.push((path, child)),
            }
        }
        let (path, entry) = reached.pop().unwrap_or(root);
        source.note_link_to(&path);
        Ok(Ok((path, entry)))
    }
}

impl Listing {
    fn new(
        source: &Source<'_>,
        folder: &[u8],
        entry: Entry,
        attributes: &mut AttributeFiles,
    ) -> Result<Self> {
        let mut listing = Self::default();
        source.tree.list(folder, entry.id, &mut |name, entry| {
            listing.is_malformed |= entry.kind == Kind::Malformed;
            attributes.notice(folder, name, entry);
            let folded = fold(&String::from_utf8_lossy(name));
            listing
                .by_folded_name
                .entry(folded)
                .or_default()
                .push((name.to_owned(), entry));
            Ok(())
        })?;
        Ok(listing)
    }

    fn child(&self, source: &Source<'_>, folder: &[u8], name: &[u8]) -> Result<Resolved<Entry>> {
        if self.is_malformed {
            return Ok(Err(
                "leads through a folder that git's own tools would not write",
            ));
        }
        let (mut child, mut has_twin) = (None, false);
        for (spelling, entry) in self
            .by_folded_name
            .get(&fold(&String::from_utf8_lossy(name)))
            .into_iter()
            .flatten()
        {
            let committed = source.tree.inspect(&[folder, spelling].concat(), *entry)?;
            if spelling == name {
                child = committed;
            } else {
                has_twin |= committed.is_some();
            }
        }
        Ok(match child {
            None => Err("points to nothing that git would commit"),
            Some(_) if has_twin => {
                Err("leads through two names that differ only by case or accents")
            }
            Some(child) => Ok(child),
        })
    }
}
