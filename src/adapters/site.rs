//! The disk as a running client sees it, whatever git ignores.

use std::path::Path;

use super::adapter::Adapter;
use crate::document::json::{self, Dialect};
use crate::document::toml;
use crate::error::Result;
use crate::facts::{RoleId, Scope, Subject, Subjects};
use crate::readers::{Found, Purpose, ReadOptions, Reader, Search, read_all};
use crate::source::{Globs, Paths, Source, read_if_present};
use crate::text::Text;

pub(crate) struct Site<'a> {
    /// Where the client was started.
    pub project: &'a Path,
    /// The top of the repository.
    pub root: &'a Path,
}

impl Site<'_> {
    /// The folder that the client was started in, and then each folder above it in the repository.
    pub fn projects(&self) -> impl Iterator<Item = &Path> {
        self.project
            .ancestors()
            .take_while(|folder| folder.starts_with(self.root))
    }

    /// The definitions that the client could load for `name`: those of the first level that has
    /// any. The client may load a file with a flaw or skip it, so both that file and the next in
    /// line count.
    pub fn definitions(&self, adapter: &Adapter, name: &str) -> Result<Vec<Subject>> {
        let usual = [Level::Projects(adapter.reader), Level::User(adapter.reader)];
        let name = RoleId::loosely(name);
        let has_the_name = |agent: &&Subject| {
            let other_name = agent.other_name().map(RoleId::loosely);
            agent.role() == name || other_name.as_ref() == Some(&name)
        };
        let mut found = Vec::new();
        for level in adapter.levels.unwrap_or(&usual) {
            let (reader, folders) = match *level {
                Level::Projects(reader) => (reader, self.projects().map(Some).collect()),
                Level::User(reader) => (reader, vec![None]),
            };
            for folder in folders {
                let all = match folder {
                    Some(folder) => of_project(reader, folder)?,
                    None => of_the_user(reader)?,
                };
                let mut named: Vec<&Subject> = all.agents().filter(has_the_name).collect();
                let is_sound = |agent: &&Subject| !all.flaws.contains_key(&agent.path);
                let last_sound = named.iter().rposition(is_sound);
                if reader.lint.last_path_wins {
                    named.drain(..last_sound.unwrap_or(0));
                }
                found.extend(named.into_iter().cloned());
                if last_sound.is_some() {
                    return Ok(found);
                }
            }
        }
        Ok(found)
    }
}

/// Where a client looks for definitions, in the format of this reader.
#[derive(Clone, Copy)]
pub(crate) enum Level {
    Projects(&'static Reader),
    User(&'static Reader),
}

fn of_project(reader: &'static Reader, folder: &Path) -> Result<Subjects> {
    let (source, readers, top) = (Source::folder_with_links(folder), [reader], Paths::new([]));
    let search = Search {
        options: ReadOptions::as_the_client(),
        near: Some(&top),
        ..Search::new(&readers)
    };
    let mut files = search.files(&source)?.without_dead_links().complete()?;
    // A manifest matters where the client merges it with the definitions.
    let is_merged =
        |found: &Found| found.claim.purpose == Purpose::Manifest && reader.combine.is_some();
    files.retain(|found| {
        found.claim.scope == Scope::TOP
            && (found.claim.purpose == Purpose::Definition || is_merged(found))
    });
    read_all(&source, &files, search.options)?.complete()
}

fn of_the_user(reader: &'static Reader) -> Result<Subjects> {
    let Some(folder) = reader.lint.user_folder else {
        return Ok(Subjects::default());
    };
    let source = Source::folder_with_links(&folder());
    let place = reader.places.iter().find_map(|place| place.folder());
    let place = place.unwrap_or_default();
    let mut found = Vec::new();
    for file in source
        .find(&Globs::new(["**"])?)?
        .without_dead_links()
        .complete()?
    {
        if let Some(claim) = reader.claim(&format!("{place}/{}", file.path)) {
            found.push(Found { file, claim });
        }
    }
    read_all(&source, &found, ReadOptions::as_the_client())?.complete()
}

/// The value at `keys` in a client's JSON file. A client ignores a file that it cannot load.
pub(crate) fn setting(path: &Path, keys: &[&str]) -> Option<serde_json::Value> {
    let bytes = read_if_present(path).ok()??;
    let text = Text::decode(&bytes).ok()?;
    let root = json::parse(&text, Dialect::Relaxed).ok()?;
    Some(root.get_nested(keys)?.to_json())
}

/// The value at `keys` in a client's TOML file, if that file loads.
pub(crate) fn toml_setting(path: &Path, keys: &[&str]) -> Option<serde_json::Value> {
    let bytes = read_if_present(path).ok()??;
    let text = Text::decode(&bytes).ok()?;
    Some(toml::parse(&text).ok()?.get_nested(keys)?.to_json())
}
