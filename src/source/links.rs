//! Follows a symlink inside a tree, as a checkout of that tree would.

use std::collections::HashMap;

use gix::bstr::ByteSlice;
use gix::glob::pattern::Case;

use super::Source;
use super::attributes::AttributeFiles;
use super::filter::fold;
use super::tree::{Entry, File, Kind};
use crate::error::{Context, Result};

/// More than any system follows.
const MAX_LINKS: usize = 64;
const IGNORED: &str = "points to a path that git ignores";

pub(super) enum Target {
    /// With its real path.
    Found(Vec<u8>, Entry),
    /// A path inside the tree that no file has. One that came to be there would be tracked, and checked.
    Absent,
    /// No check can read what is there, for this reason. A signer may accept the link.
    Unknown(&'static str),
    /// Systems differ in what they would find there.
    Ambiguous(&'static str),
}

/// The folders that were listed to resolve links.
#[derive(Default)]
pub(super) struct Links(HashMap<Vec<u8>, Listing>);

#[derive(Default)]
struct Listing {
    by_folded_name: HashMap<String, Vec<(Vec<u8>, Entry)>>,
    is_malformed: bool,
}

impl Links {
    /// Where the link leads, and the text of each link on the way. The folders on the way add to
    /// `attributes`.
    pub fn resolve(
        &mut self,
        source: &Source<'_>,
        link: &[u8],
        attributes: &mut AttributeFiles,
    ) -> Result<(Target, Vec<Vec<u8>>)> {
        let components = |path: &[u8]| {
            path.rsplit(|byte| *byte == b'/')
                .map(<[u8]>::to_vec)
                .collect::<Vec<_>>()
        };
        let (mut pending, mut texts) = (components(link), Vec::new());
        let mut reached: Vec<(Vec<u8>, Entry)> = Vec::new();
        let root = (Vec::new(), Entry::new(Kind::Folder, None));
        let target = loop {
            let Some(name) = pending.pop() else {
                let (path, entry) = reached.pop().unwrap_or(root);
                source.note_link_to(&path);
                break Target::Found(path, entry);
            };
            let parent = reached.last().unwrap_or(&root).1;
            match &name[..] {
                _ if parent.kind == Kind::Submodule => {
                    break Target::Unknown("leads into a submodule");
                }
                _ if parent.kind != Kind::Folder => break Target::Absent,
                b"" | b"." => continue,
                b".." if reached.pop().is_some() => continue,
                b".." => break Target::Unknown("leaves the repository"),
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
                Target::Found(_, child) if child.kind == Kind::Symlink => {
                    let text = texts.push_mut(source.link_target(&path, child)?);
                    match &text[..] {
                        [b'/' | b'\\', ..] | [_, b':', ..] => {
                            break Target::Unknown("leaves the repository");
                        }
                        // The system would end the target there.
                        _ if text.contains(&0) => break Target::Ambiguous("holds a NUL byte"),
                        _ => pending.extend(components(text)),
                    }
                    if texts.len() > MAX_LINKS {
                        break Target::Unknown("is part of a loop");
                    }
                }
                Target::Found(path, child) => reached.push((path, child)),
                Target::Absent => {
                    pending.push(name);
                    pending.reverse();
                    break self.absent(source, &folder, &pending)?;
                }
                other => break other,
            }
        };
        Ok((target, texts))
    }

    /// For a link to `names` below `folder`, of which the first is not there. A build or a package
    /// manager could still put a file there that git never shows.
    fn absent(&self, source: &Source<'_>, folder: &[u8], names: &[Vec<u8>]) -> Result<Target> {
        if names.iter().any(|name| {
            name == b".." || name.eq_ignore_ascii_case(b".git") || name.contains(&b'\\')
        }) {
            return Ok(Target::Unknown(
                "leads through a folder that git does not track",
            ));
        }
        let mut rules = gix::ignore::Search::default();
        let ends = folder.find_iter("/").map(|slash| slash + 1);
        for above in [0].into_iter().chain(ends).map(|end| &folder[..end]) {
            let path = [above, b".gitignore"].concat();
            source.note_lookup(&path);
            if let Target::Found(_, entry) = self.0[above].child(source, above, b".gitignore")?
                && entry.kind == Kind::File
            {
                let file = File::new(
                    path.to_str_lossy().into_owned(),
                    source.content(&path, entry)?,
                );
                let bytes = source.read(&file)?.unwrap_or_else(|| b"*".to_vec());
                rules
                    .add_patterns_buffer(&bytes, &file.path, Some("".as_ref()), Default::default())
                    .context("cannot read the ignore rules")?;
            }
        }
        // The target may be meant as a folder, of which only the contents are ignored.
        let names = names
            .iter()
            .map(Vec::as_slice)
            .filter(|name| !matches!(*name, b"" | b"."));
        let (mut path, mut is_ignored) = (folder.to_vec(), false);
        for name in names.chain([b"any".as_slice()]) {
            path.extend_from_slice(name);
            let rule = rules.pattern_matching_relative_path(path.as_bstr(), Some(true), Case::Fold);
            is_ignored |= rule.is_some_and(|rule| !rule.pattern.is_negative());
            path.push(b'/');
        }
        Ok(if is_ignored {
            Target::Unknown(IGNORED)
        } else {
            Target::Absent
        })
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

    fn child(&self, source: &Source<'_>, folder: &[u8], name: &[u8]) -> Result<Target> {
        if self.is_malformed {
            return Ok(Target::Ambiguous(
                "leads through a folder that git's own tools would not write",
            ));
        }
        let mut target = Target::Absent;
        let namesakes = self.by_folded_name.get(&fold(&name.to_str_lossy()));
        for (spelling, entry) in namesakes.into_iter().flatten() {
            let path = [folder, spelling].concat();
            match (source.inspect(&path, *entry)?, spelling == name) {
                (Some(child), true) => target = Target::Found(path, child),
                (None, true) => target = Target::Unknown(IGNORED),
                (Some(_), false) => {
                    return Ok(Target::Ambiguous(
                        "leads through names that differ only by case or accents",
                    ));
                }
                (None, false) => {}
            }
        }
        Ok(target)
    }
}
