//! Finds every role table of a repository, and which of them could be the roster or the floors.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{FOREIGN, SAMPLES, as_found};
use crate::clients::openclaw::has_site_header;
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::{RoleId, Subject};
use crate::roles::{HashRecord, Layout, RECORD_PATH, Table};
use crate::source::{File, Globs, Source, fold};
use crate::text::Text;
use crate::tree::Tree;

const ROSTER_NAME: &str = "AGENTS.md";
const SPEC_NAME: &str = "SPEC.md";
const ANY_MARKDOWN: &str = "**/*.{md,mdx,markdown}";

pub(crate) struct FoundTable {
    pub path: String,
    /// Other paths that lead to the same file.
    links: Vec<String>,
    /// The header of the column that names the roles, where another could have been meant.
    pub role_column: Option<String>,
    /// It describes agents that are defined elsewhere, and governs none.
    is_page: bool,
    /// It is among tests or templates.
    is_sample: bool,
    hash: Digest,
}

impl FoundTable {
    pub fn is_at(&self, path: Option<&String>) -> bool {
        let wanted = path.map(|path| fold(path.trim_start_matches("./")));
        self.links
            .iter()
            .chain([&self.path])
            .any(|own| Some(fold(own)) == wanted)
    }

    /// Only a hash record makes any other table the roster.
    fn could_govern(&self) -> bool {
        !self.is_page && !self.is_sample
    }

    fn folder(&self) -> &str {
        folder_and_name(&self.path).0
    }

    fn is_named(&self, name: &str) -> bool {
        folder_and_name(&self.path).1.eq_ignore_ascii_case(name)
    }
}

fn folder_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(crate) struct RoleTables {
    pub all: Vec<FoundTable>,
    record: Option<HashRecord>,
}

impl RoleTables {
    /// The tables that could be the roster. More than one means that nothing decides.
    pub fn working_tables(&self, spec: Option<&String>) -> Vec<&FoundTable> {
        let others = || {
            self.all
                .iter()
                .filter(|table| !table.is_at(spec) && !table.is_named(SPEC_NAME))
        };
        let mut rosters: Vec<&FoundTable> = others()
            .filter(|table| table.is_named(ROSTER_NAME) && table.could_govern())
            .collect();
        let Some(record) = &self.record else {
            narrow(&mut rosters, |table| table.folder().is_empty());
            return rosters;
        };
        // The record belongs to one file. If it fits none, even the top one could be the wrong
        // guess.
        let mut recorded: Vec<&FoundTable> =
            others().filter(|table| record.knows(&table.hash)).collect();
        narrow(&mut recorded, |table| {
            record.current.as_deref() == Some(&table.hash)
        });
        narrow(&mut recorded, FoundTable::could_govern);
        narrow(&mut recorded, |table| table.is_named(ROSTER_NAME));
        if !recorded.is_empty() {
            return recorded;
        }
        if rosters.iter().all(|table| !table.folder().is_empty()) {
            rosters = others().filter(|table| table.could_govern()).collect();
        }
        rosters
    }

    /// The tables that could be the floors of `roster`.
    pub fn specs(&self, roster: Option<&String>) -> Vec<&FoundTable> {
        let mut specs: Vec<&FoundTable> = self
            .all
            .iter()
            .filter(|table| table.is_named(SPEC_NAME) && !table.is_sample && !table.is_at(roster))
            .collect();
        narrow(&mut specs, |table| table.folder().is_empty());
        narrow(&mut specs, |table| {
            roster.is_some_and(|roster| folder_and_name(roster).0 == table.folder())
        });
        specs
    }

    pub fn has_record(&self) -> bool {
        self.record.is_some()
    }

    pub fn is_recorded(&self, table: &FoundTable) -> bool {
        self.record
            .as_ref()
            .is_some_and(|record| record.knows(&table.hash))
    }
}

/// Keeps the preferred tables, if there are any.
fn narrow(tables: &mut Vec<&FoundTable>, is_preferred: impl Fn(&FoundTable) -> bool) {
    if tables.iter().any(|table| is_preferred(table)) {
        tables.retain(|table| is_preferred(table));
    }
}

pub(crate) fn role_tables(source: &Source<'_>, tree: &Tree) -> Result<RoleTables> {
    tables_among(source, tree, ANY_MARKDOWN, record(source, tree)?)
}

/// With no hash record, only a table under one of the usual names can govern.
pub(super) fn governing_tables(source: &Source<'_>, tree: &Tree) -> Result<RoleTables> {
    match record(source, tree)? {
        None => tables_among(source, tree, "**/{agents,spec}.md", None),
        record => tables_among(source, tree, ANY_MARKDOWN, record),
    }
}

/// Some teams keep it beside their roster.
fn record(source: &Source<'_>, tree: &Tree) -> Result<Option<HashRecord>> {
    Ok(
        match super::find(source, &tree.policy, &[&format!("**/{RECORD_PATH}")])?.first() {
            Some(file) => source.read(file)?.as_deref().map(HashRecord::read),
            None => None,
        },
    )
}

fn tables_among(
    source: &Source<'_>,
    tree: &Tree,
    glob: &str,
    record: Option<HashRecord>,
) -> Result<RoleTables> {
    let has_usual_name = |file: &File| {
        [ROSTER_NAME, SPEC_NAME]
            .iter()
            .any(|name| file.name().eq_ignore_ascii_case(name))
    };
    let mut files = super::find_except(source, &tree.policy, &[glob], &[FOREIGN])?;
    let samples = Globs::new([SAMPLES])?;
    files.sort_by_key(|file| !has_usual_name(file));
    let mut all: Vec<FoundTable> = Vec::new();
    let mut by_real_path: BTreeMap<PathBuf, usize> = BTreeMap::new();
    for file in files {
        let found = if has_usual_name(&file) {
            usual_table(source, tree, &file)?
        } else {
            other_table(source, tree, &file)
        };
        let Some(mut found) = found else { continue };
        found.is_sample = samples.matches(&found.path);
        let real = file
            .location()
            .and_then(|location| location.canonicalize().ok());
        let index = real.map_or(all.len(), |real| {
            *by_real_path.entry(real).or_insert(all.len())
        });
        match all.get_mut(index) {
            Some(first) => first.links.push(found.path),
            None => all.push(found),
        }
    }
    Ok(RoleTables { all, record })
}

fn usual_table(source: &Source<'_>, tree: &Tree, file: &File) -> Result<Option<FoundTable>> {
    let layouts = &tree.policy.tables;
    let layout = if file.name().eq_ignore_ascii_case(SPEC_NAME) {
        &layouts.spec
    } else {
        &layouts.roster
    };
    let mut problems = Vec::new();
    let bytes = source.read(file)?;
    let (is_too_large, bytes) = (bytes.is_none(), bytes.unwrap_or_default());
    let table = Table::read(&file.path, &bytes, layout).report_to(&mut problems);
    // A file that cannot be read may well hold the table, so let the check say what is wrong.
    let is_unread = is_too_large
        || Text::decode(&bytes).is_err()
        || problems
            .iter()
            .any(|problem| problem.rule == crate::rules::Rule::LimitExceeded);
    Ok((table.is_some() || is_unread).then(|| found(tree, file, &bytes, table.as_ref())))
}

/// Under any other name, a table counts only if it names a model. A partial clone may lack the
/// file.
fn other_table(source: &Source<'_>, tree: &Tree, file: &File) -> Option<FoundTable> {
    let bytes = source.read(file).ok()??;
    let is_header = |line: &[u8]| {
        line.contains(&b'|')
            && line
                .windows(5)
                .any(|word| word.eq_ignore_ascii_case(b"model"))
    };
    if !bytes.split(|byte| *byte == b'\n').any(is_header) {
        return None;
    }
    let table = as_found(Table::read(&file.path, &bytes, &Layout::default()))?;
    table
        .roles
        .values()
        .any(|row| row.models.primary.is_recognised())
        .then(|| found(tree, file, &bytes, Some(&table)))
}

fn found(tree: &Tree, file: &File, bytes: &[u8], table: Option<&Table>) -> FoundTable {
    FoundTable {
        path: file.path.clone(),
        links: Vec::new(),
        role_column: table.and_then(|table| table.guessed_role_column.clone()),
        is_page: is_page(tree, file, bytes, table),
        is_sample: false,
        hash: Digest::of_text(bytes),
    }
}

/// A marketplace lists its plugins' agents with their models, and a site has a page about its
/// agents.
fn is_page(tree: &Tree, file: &File, bytes: &[u8], table: Option<&Table>) -> bool {
    if file.path == ROSTER_NAME {
        return false;
    }
    let roles: BTreeSet<&RoleId> = table.iter().flat_map(|table| table.roles.keys()).collect();
    let text = String::from_utf8_lossy(bytes);
    let linked: BTreeSet<&str> = text
        .split("](")
        .skip(1)
        .filter_map(|link| Some(folder_and_name(link.split_once(')')?.0).1))
        .collect();
    let is_listed = |definition: &&Subject| {
        roles.contains(&definition.role())
            || roles.contains(&RoleId::loosely(&definition.label()))
            || linked.contains(folder_and_name(&definition.path).1)
    };
    let listed = tree.subjects.agents().filter(is_listed);
    let in_plugins: BTreeSet<String> = listed
        .clone()
        .filter(|definition| definition.plugin().is_some())
        .map(Subject::label)
        .collect();
    let is_catalogue = !in_plugins.is_empty() && 2 * in_plugins.len() >= roles.len();
    // Sites write their pages' names in lower case.
    let is_named_as_a_page = file.path.contains('/') && file.name() != ROSTER_NAME;
    is_catalogue || (is_named_as_a_page && (listed.count() > 0 || has_site_header(bytes)))
}
