//! The disk as a running client sees it, whatever git ignores.

use std::path::Path;

use crate::document::json::{self, Dialect};
use crate::error::Result;
use crate::facts::{RoleId, Scope, Subject, Subjects};
use crate::readers::{Found, Purpose, ReadOptions, Reader, Search, read_all};
use crate::source::{File, Globs, Paths, Source, read_if_present};
use crate::text::Text;

pub(crate) struct Site<'a> {
    /// Where the client was started.
    pub project: &'a Path,
    /// The top of the repository.
    pub root: &'a Path,
}

impl Site<'_> {
    /// Nearest first.
    pub fn projects(&self) -> impl Iterator<Item = &Path> {
        self.project
            .ancestors()
            .take_while(|folder| folder.starts_with(self.root))
    }

    /// The nearest project's definitions of that name, or else the user's own.
    pub fn definitions(&self, reader: &'static Reader, name: &str) -> Result<Vec<Subject>> {
        self.definitions_in(&[Level::Projects(reader), Level::User(reader)], name)
    }

    /// Those of the first level that has any. A file with a flaw may load or be skipped, so it
    /// counts, and so does the next in line.
    pub fn definitions_in(&self, levels: &[Level], name: &str) -> Result<Vec<Subject>> {
        let name = RoleId::loosely(name);
        let has_the_name = |agent: &&Subject| {
            agent.role() == name
                || agent
                    .other_name()
                    .is_some_and(|other| RoleId::loosely(other) == name)
        };
        let mut found = Vec::new();
        for level in levels {
            let (reader, folders) = match *level {
                Level::Projects(reader) => (reader, self.projects().map(Some).collect()),
                Level::User(reader) => (reader, vec![None]),
            };
            for folder in folders {
                let all = folder
                    .map_or_else(|| of_the_user(reader), |folder| of_project(reader, folder))?;
                let mut named: Vec<&Subject> = all.agents().filter(has_the_name).collect();
                let last_sound = named
                    .iter()
                    .rposition(|agent| !all.flaws.contains_key(&agent.path));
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
    let mut files = search.files(&source)?.complete()?;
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
    let place = reader
        .places
        .iter()
        .find_map(|place| place.folder())
        .unwrap_or_default();
    let claimed = |file: File| {
        Some(Found {
            claim: reader.claim(&format!("{place}/{}", file.path))?,
            file,
        })
    };
    let files = source.find(&Globs::new(["**"])?)?.complete()?;
    read_all(
        &source,
        &Vec::from_iter(files.into_iter().filter_map(claimed)),
        ReadOptions::as_the_client(),
    )?
    .complete()
}

/// The value at `keys` in a client's JSON file. A client ignores a file that it cannot load.
pub(crate) fn setting(path: &Path, keys: &[&str]) -> Option<serde_json::Value> {
    let bytes = read_if_present(path).ok()??;
    let text = Text::decode(&bytes).ok()?;
    let root = json::parse(&text, Dialect::Relaxed).ok()?;
    Some(
        keys.iter()
            .try_fold(&root, |node, key| node.get(key))?
            .to_json(),
    )
}
