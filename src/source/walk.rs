//! Finds the wanted files of a tree, following symlinks that stay inside it.

use std::collections::HashMap;

use gix::ObjectId;

use super::Source;
use super::filter::{Filter, fold};
use super::tree::{Entry, File, Kind};
use crate::error::{Error, Result};
use crate::report::{Finding, Rule};

const MAX_FOLDER_DEPTH: usize = 256;
const MAX_LINKS: usize = 16;
/// A few crafted tree objects can spell billions of paths.
const MAX_ENTRIES: usize = 20_000_000;
const MAX_FOLDERS: usize = 1_000_000;
const MAX_FILES: usize = 1_000_000;

pub(super) fn find(source: &Source<'_>, filter: &dyn Filter, problems: &mut Vec<Finding>) -> Result<Vec<File>> {
    let mut walk = Walk {
        source,
        filter,
        problems,
        files: Vec::new(),
        by_folded_path: HashMap::new(),
        listings: HashMap::new(),
        shown: Vec::new(),
        folded: String::new(),
        open_folders: Vec::new(),
        entries: 0,
        folders: 0,
    };
    walk.folder(Vec::new(), None)?;
    walk.files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(walk.files)
}

struct Walk<'a, 'r> {
    source: &'a Source<'r>,
    filter: &'a dyn Filter,
    problems: &'a mut Vec<Finding>,
    files: Vec<File>,
    by_folded_path: HashMap<Box<str>, usize>,
    /// Folders listed to resolve symlinks.
    listings: HashMap<Vec<u8>, HashMap<Vec<u8>, Entry>>,
    /// The current path as it was reached, and the same folded.
    shown: Vec<u8>,
    folded: String,
    /// The real paths of the folders being listed, outermost first.
    open_folders: Vec<Vec<u8>>,
    entries: usize,
    folders: usize,
}

impl Walk<'_, '_> {
    fn folder(&mut self, real: Vec<u8>, id: Option<ObjectId>) -> Result<()> {
        self.folders += 1;
        if self.open_folders.len() > MAX_FOLDER_DEPTH {
            let message = format!("folders nest deeper than {MAX_FOLDER_DEPTH} levels");
            self.report(Rule::LimitExceeded, &message, "flatten them, or list them under `ignore` in the policy");
            return Ok(());
        }
        self.open_folders.push(real.clone());
        let (shown, folded) = (self.shown.len(), self.folded.len());
        self.source.tree.list(&real, id, &mut |name, entry| {
            self.entries += 1;
            if self.entries > MAX_ENTRIES || self.folders > MAX_FOLDERS || self.files.len() > MAX_FILES {
                return Err(Error::new("the tree has too many paths to check")
                    .with_help("list generated folders under `ignore` in the policy"));
            }
            self.shown.truncate(shown);
            self.folded.truncate(folded);
            self.shown.extend_from_slice(name);
            match std::str::from_utf8(name) {
                Ok(name) if name.is_ascii() => {
                    self.folded.push_str(name);
                    self.folded[folded..].make_ascii_lowercase();
                }
                _ => self.folded.push_str(&fold(&String::from_utf8_lossy(name))),
            }
            let wanted = self.filter.wants(&self.folded);
            if !wanted && (entry.kind == Kind::File || !self.asks_as_folder(|filter, folder| filter.enters(folder))) {
                return Ok(());
            }
            let path = [&real, name].concat();
            self.source.tree.inspect(&path, entry)?.map_or(Ok(()), |entry| self.entry(path, entry, wanted))
        })?;
        self.open_folders.pop();
        Ok(())
    }

    fn asks_as_folder(&mut self, question: fn(&dyn Filter, &str) -> bool) -> bool {
        self.folded.push('/');
        let answer = question(self.filter, &self.folded);
        self.folded.pop();
        answer
    }

    fn entry(&mut self, mut real: Vec<u8>, entry: Entry, wanted: bool) -> Result<()> {
        let mut is_guarded = || wanted || self.asks_as_folder(|filter, folder| filter.guards(folder));
        match entry.kind {
            Kind::Symlink if is_guarded() => match self.resolve(&real, entry)? {
                Ok((target, entry)) => return self.entry(target, entry, wanted),
                Err(reason) => self.refuse(
                    &format!("the symlink {reason}"),
                    "point it at a file in the repository, or replace it with one",
                ),
            },
            Kind::Submodule if is_guarded() => {
                self.refuse(
                    "a submodule stands in a guarded place",
                    "commit the files themselves, or list the path under `ignore` in the policy",
                );
            }
            Kind::Folder if self.asks_as_folder(|filter, folder| filter.enters(folder)) => {
                real.extend((!real.is_empty()).then_some(b'/'));
                if self.open_folders.contains(&real) {
                    self.refuse("the symlink leads back to a folder above it", "remove the loop");
                    return Ok(());
                }
                self.shown.push(b'/');
                self.folded.push('/');
                self.folder(real, entry.id)?;
            }
            Kind::File if wanted => self.add(&real, entry)?,
            Kind::Special if wanted => self.refuse("this is a FIFO, socket or device, not a file", "remove it"),
            Kind::Unmerged if wanted => {
                let path = String::from_utf8_lossy(&self.shown);
                return Err(Error::new(format!("{path} has an unresolved merge conflict"))
                    .with_help("resolve it, then `git add` it"));
            }
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, real: &[u8], entry: Entry) -> Result<()> {
        let Ok(path) = String::from_utf8(self.shown.clone()) else {
            self.refuse("the file's name is not UTF-8", "rename it");
            return Ok(());
        };
        if let Some(twin) = self.by_folded_path.insert(self.folded.as_str().into(), self.files.len()) {
            let message = format!(
                "{path} and {} differ only by case, so some systems check out one over the other",
                self.files[twin].path
            );
            self.refuse(&message, "rename or remove one of them");
        }
        self.files.push(File { path, content: self.source.content(real, entry)? });
        Ok(())
    }

    /// The real path and entry that a link leads to, or why it leads nowhere.
    fn resolve(&mut self, link: &[u8], entry: Entry) -> Result<Result<(Vec<u8>, Entry), &'static str>> {
        let components = |path: &[u8]| path.rsplit(|byte| *byte == b'/').map(<[u8]>::to_vec).collect::<Vec<_>>();
        let mut pending = components(link);
        let mut reached: Vec<(Vec<u8>, Entry)> = Vec::new();
        let root = (Vec::new(), Entry { kind: Kind::Folder, id: None });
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
            let folder = if folder.is_empty() { Vec::new() } else { [folder, b"/".as_slice()].concat() };
            let path = [&folder, &name[..]].concat();
            let child = if path == link { Some(entry) } else { self.child(folder, parent.id, &name, &path)? };
            match child {
                None => return Ok(Err("points to nothing that git would commit")),
                Some(child) if child.kind == Kind::Symlink => {
                    links += 1;
                    let target = self.source.link_target(&path, child)?;
                    match &target[..] {
                        _ if links > MAX_LINKS => return Ok(Err("is part of a loop")),
                        [b'/' | b'\\', ..] | [_, b':', ..] => return Ok(Err("leaves the repository")),
                        _ => pending.extend(components(&target)),
                    }
                }
                Some(child) => reached.push((path, child)),
            }
        }
        Ok(Ok(reached.pop().unwrap_or(root)))
    }

    fn child(&mut self, folder: Vec<u8>, id: Option<ObjectId>, name: &[u8], path: &[u8]) -> Result<Option<Entry>> {
        if !self.listings.contains_key(&folder) {
            let mut listing = HashMap::new();
            self.source.tree.list(&folder, id, &mut |name, entry| {
                listing.insert(name.to_owned(), entry);
                Ok(())
            })?;
            self.listings.insert(folder.clone(), listing);
        }
        self.listings[&folder].get(name).map_or(Ok(None), |entry| self.source.tree.inspect(path, *entry))
    }

    fn refuse(&mut self, message: &str, help: &str) {
        self.report(Rule::PathUnsafe, message, help);
    }

    fn report(&mut self, rule: Rule, message: &str, help: &str) {
        self.problems.push(Finding::new(rule, message).in_file(&String::from_utf8_lossy(&self.shown)).help(help));
    }
}
