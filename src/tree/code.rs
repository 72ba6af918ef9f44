//! The files that are signed whole: those that a client runs unasked, and those that the policy pins.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::contents::contents;
use crate::error::Result;
use crate::facts::{Facts, Key, Kind, Runs, Subject, Subjects, Topic, Value};
use crate::readers::{Found, Purpose, is_a_test_or_record, is_code};
use crate::report::Partial;
use crate::source::{Except, File, Filter, Globs, Paths, Source, WithLfs, fold};
use crate::text::{Located, Spot};
use crate::trust::{APPROVALS_PATH, Policy, ROSTERS_PATH};

/// What the hooks, servers and other commands of some subjects run. Paths are folded.
pub(crate) struct Named<'a> {
    /// Each with its path as it is written, and whether it is started directly.
    scripts: BTreeMap<String, (&'a str, bool)>,
    folders: BTreeSet<String>,
    /// The files that are read for what they mean.
    read: HashSet<String>,
}

impl<'a> Named<'a> {
    pub fn by(subjects: impl Iterator<Item = &'a Subject>, found: &[Found]) -> Self {
        let mut named = Self {
            scripts: BTreeMap::new(),
            folders: BTreeSet::new(),
            read: HashSet::new(),
        };
        let all: Vec<&Runs> = subjects
            .flat_map(Subject::items)
            .flat_map(|item| &item.runs)
            .collect();
        if all
            .iter()
            .any(|runs| matches!(runs, Runs::Settings(_) | Runs::Folder(_)))
        {
            let read = found
                .iter()
                .filter(|found| found.claim.purpose.is_of_the_project());
            named.read.extend(read.map(|found| fold(&found.file.path)));
        }
        for runs in all {
            match runs {
                Runs::Settings(path) if named.read.contains(&fold(path)) => {}
                Runs::Program(path) | Runs::Script(path) | Runs::Settings(path) => {
                    let (_, is_direct) = named.scripts.entry(fold(path)).or_insert((path, false));
                    *is_direct |= matches!(runs, Runs::Program(_));
                }
                Runs::Folder(folder) => drop(named.folders.insert(fold(folder) + "/")),
                _ => {}
            }
        }
        named
    }

    pub fn add_signed(&mut self, signed: &'a Subjects) {
        for script in signed
            .of_kind(Kind::Code)
            .filter(|file| file.has(Topic::Script))
        {
            let entry = (script.path.as_str(), script.has(Topic::Executable));
            self.scripts.entry(fold(&script.path)).or_insert(entry);
        }
    }

    /// Those files, and the files of `found` that are code.
    pub fn files(
        &self,
        source: &Source<'_>,
        found: &[Found],
        ignore: &Globs,
    ) -> Result<Partial<Vec<File>>> {
        let loaded = found
            .iter()
            .filter(|found| found.claim.purpose == Purpose::Code);
        let mut files: BTreeMap<String, File> = loaded
            .map(|found| (fold(&found.file.path), found.file.clone()))
            .collect();
        let missing: Vec<&str> = self
            .scripts
            .keys()
            .filter(|path| !files.contains_key(*path))
            .map(String::as_str)
            .collect();
        let mut problems = Vec::new();
        if !missing.is_empty() || !self.folders.is_empty() {
            let folders = Paths::new(self.folders.iter().map(String::as_str));
            let rest = Rest {
                scripts: Paths::new(missing),
                folders,
                read: self.read.clone(),
                ignore: ignore.clone(),
            };
            let more = source.find(&WithLfs(rest))?.report_to(&mut problems);
            files.extend(more.into_iter().map(|file| (fold(&file.path), file)));
        }
        Ok(Partial::new(files.into_values().collect(), problems))
    }

    /// A script that the tree lacks is a subject too, so that losing one differs from not running it.
    pub fn subjects(&self, source: &Source<'_>, files: &[File]) -> Result<Partial<Vec<Subject>>> {
        let mut problems = Vec::new();
        let contents = contents(source, files)?.report_to(&mut problems);
        let (mut subjects, mut missing) = (Vec::new(), self.scripts.clone());
        for file in files {
            let script = missing.remove(&fold(&file.path));
            let Some(content) = contents.get(&file.path) else {
                continue;
            };
            if script.is_none() && is_a_test_or_record(&file.path) {
                continue;
            }
            let topic = if script.is_some() {
                Topic::Script
            } else {
                Topic::Loaded
            };
            let subject = subjects.push_mut(code(&file.path, topic, Value::Digest(content.digest)));
            subject.facts.extend(content.line_ends());
            if script.is_some_and(|(_, is_direct)| is_direct) && source.is_executable(file) {
                subject
                    .facts
                    .insert(Key::EXECUTABLE, Value::Empty.at(Spot::START));
            }
        }
        subjects.extend(
            missing
                .into_values()
                .map(|(path, _)| code(path, Topic::Script, Value::Empty)),
        );
        Ok(Partial::new(subjects, problems))
    }
}

pub(super) fn code(path: &str, topic: Topic, value: Value) -> Subject {
    let facts = Facts::from([(Key::for_topic(topic), value.at(Spot::START))]);
    Subject::new(
        Kind::Code,
        Located::new(path.to_owned(), Spot::START),
        path,
        facts,
    )
}

/// What no client's usual places have brought. A script that a command names is read even where the
/// policy ignores it.
#[derive(Clone)]
struct Rest {
    scripts: Paths,
    folders: Paths,
    read: HashSet<String>,
    ignore: Globs,
}

impl Rest {
    fn is_in_a_folder(&self, path: &str) -> bool {
        let mut above = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
        above.any(|folder| self.folders.wants(folder))
            && !self.ignore.wants(path.trim_end_matches('/'))
    }
}

impl Filter for Rest {
    fn wants(&self, file: &str) -> bool {
        self.scripts.wants(file)
            || (self.is_in_a_folder(file) && is_code(file) && !self.read.contains(file))
    }

    fn enters(&self, folder: &str) -> bool {
        self.scripts.enters(folder) || self.folders.enters(folder) || self.is_in_a_folder(folder)
    }

    fn allows_submodule(&self, folder: &str) -> bool {
        self.ignore.wants(folder.trim_end_matches('/'))
    }
}

/// `code` and the pinned files. A file is one subject, however many reasons there are to sign it.
pub(super) fn with_pins(
    source: &Source<'_>,
    policy: &Policy,
    code: Vec<Subject>,
) -> Result<Partial<Subjects>> {
    let (mut subjects, mut problems) = (Subjects::default(), Vec::new());
    let mut by_path: BTreeMap<String, Subject> = code
        .into_iter()
        .map(|file| (file.path.clone(), file))
        .collect();
    if !policy.pin.is_empty() {
        // Signing changes the rosters and approvals, so a pin on them could never hold.
        let ignored = Globs::new(
            policy
                .ignore
                .iter()
                .map(String::as_str)
                .chain([ROSTERS_PATH, APPROVALS_PATH]),
        )?;
        let files = source
            .find(&WithLfs(Except(Globs::new(&policy.pin)?, ignored)))?
            .report_to(&mut problems);
        for (path, content) in contents(source, &files)?.report_to(&mut problems) {
            subjects.with_lone_returns.extend(
                content
                    .if_returns_end_lines
                    .map(|digest| (path.clone(), digest)),
            );
            let mut pinned = Subject::of_file(Kind::Code, &path, content.digest);
            // A pinned prompt reads the same with any line ends.
            if is_code(&path) && !path.ends_with(".txt") {
                pinned.facts.extend(content.line_ends());
            }
            by_path
                .entry(path)
                .and_modify(|file| file.facts.extend(pinned.facts.clone()))
                .or_insert(pinned);
        }
    }
    subjects.all.extend(by_path.into_values());
    Ok(Partial::new(subjects, problems))
}
