//! The code behind a command: what its script names, imports or sources, in turn. It is signed like
//! the script itself.

mod leads;
mod make;
mod parts;
mod python;
mod scripts;
mod walks;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use leads::{Lead, as_folder, folder_of};
use scripts::Mentions;
use walks::{MAX_FILES, Walk};

use super::contents::contents;
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::{Facts, Key, Kind, Runs, Subject, Subjects, TOO_LARGE, Topic, Value};
use crate::readers::shell::runs_of_rules;
use crate::readers::{Found, Purpose};
use crate::report::Partial;
use crate::secrets::without_secrets;
use crate::source::{File, Globs, Source, fold};
use crate::text::{Located, Spot};

/// A part that is longer than this is stored as a digest.
const MAX_SHOWN_BYTES: usize = 400;

/// The runs of one command, and the folder of its project.
type Command = (Vec<Runs>, String);

/// One of a subject's commands.
struct Start {
    /// The index of the subject among all those of the tree, with the files of code last.
    subject: usize,
    key: Located<Key>,
    is_a_rule: bool,
    command: Command,
}

/// Adds all that the commands of `subjects` reach to `code`, and tells each subject what it reaches.
/// Gives the files that it has added.
pub(super) fn follow(
    source: &Source<'_>,
    agent_files: &[Found],
    subjects: &mut Subjects,
    code: &mut Vec<Subject>,
    ignore: &Globs,
) -> Result<Partial<Vec<File>>> {
    let starts = starts(subjects, code, agent_files);
    let mut walks: BTreeMap<&Command, Walk> = BTreeMap::new();
    for command @ (runs, project) in starts.iter().map(|start| &start.command) {
        walks.entry(command).or_insert_with(|| {
            let mut mentions = Mentions::default();
            runs.iter().for_each(|runs| mentions.add_runs(runs));
            Walk::new(mentions, project)
        });
    }
    let mut problems = Vec::new();
    let found = walks::Found::finish(source, &mut Vec::from_iter(walks.values_mut()), ignore)?
        .report_to(&mut problems);

    let (mut facts, mut sought) = (BTreeMap::<&str, Facts>::new(), HashSet::new());
    // A rule that leads to a test runner allows any code, so what else its script uses is free. A hook
    // may be a guard, which any of its files can switch off.
    let of_hooks = HashSet::<_>::from_iter(
        starts
            .iter()
            .filter(|start| !start.is_a_rule)
            .map(|start| &start.command.0),
    );
    for (_, walk) in walks
        .iter_mut()
        .filter(|((runs, _), walk)| walk.project_code.is_some() && !of_hooks.contains(runs))
    {
        walk.files.truncate(usize::from(walk.parts.is_empty()));
    }
    for walk in walks.values_mut().filter(|walk| walk.is_too_large()) {
        walk.project_code = Some(format!("more than {MAX_FILES} files"));
        walk.files.truncate(1);
        walk.parts.truncate(usize::from(walk.files.is_empty()));
        walk.followed.clear();
        let first = walk
            .files
            .iter()
            .chain(walk.parts.iter().map(|(path, _)| path));
        // Otherwise 50 new files beside a guard would take all its code out of sight, unsigned.
        for (path, _) in first.filter_map(|path| found.files.get_key_value(path)) {
            let key = Key::new(Topic::Reached, &[TOO_LARGE]);
            facts
                .entry(path)
                .or_default()
                .insert(key, Value::Empty.at(Spot::START));
        }
    }
    for start in &starts {
        let walk = &walks[&start.command];
        let subject = subjects
            .all
            .iter_mut()
            .chain(code.iter_mut())
            .nth(start.subject);
        if let Some(subject) = subject {
            tell(subject, start, walk);
        }
        if !start.is_a_rule {
            sought.extend(walk.followed.iter().flat_map(paths_of));
        }
    }
    subjects.sought = Arc::new(sought);

    // A client's own settings are judged by what they mean, whoever else reads them.
    let settings = agent_files.iter().filter(|found| {
        matches!(
            found.claim.purpose,
            Purpose::Settings | Purpose::Manifest | Purpose::Servers
        )
    });
    let signed = HashSet::<_>::from_iter(
        code.iter()
            .map(|file| &file.path)
            .chain(settings.map(|found| &found.file.path))
            .map(|path| fold(path)),
    );
    let mut whole = BTreeMap::new();
    for walk in walks.values() {
        for (path, (name, text)) in &walk.parts {
            let key = Key {
                topic: Topic::Reached,
                path: name.clone(),
            };
            facts
                .entry(path)
                .or_default()
                .insert(key, value_of(text).at(Spot::START));
        }
        for path in &walk.files {
            let (file, _) = &found.files[path];
            let real = String::from_utf8_lossy(file.real_path());
            if folder_of(&real) != folder_of(&file.path) && file.is_link {
                let fact = Value::Word(real.into_owned()).at(Spot::START);
                facts
                    .entry(path)
                    .or_default()
                    .insert(Key::new(Topic::Reached, &["link"]), fact);
            }
            if !signed.contains(path) {
                whole.insert(path.as_str(), file.clone());
            }
        }
    }
    let files = Vec::from_iter(whole.values().cloned());
    let contents = contents(source, &files)?.report_to(&mut problems);
    for (path, file) in &whole {
        let Some(content) = contents.get(&file.path) else {
            continue;
        };
        let own = facts.entry(path).or_default();
        own.insert(Key::REACHED, Value::Digest(content.digest).at(Spot::START));
        own.extend(content.line_ends());
        if source.is_executable(file) {
            own.insert(Key::EXECUTABLE, Value::Empty.at(Spot::START));
        }
    }
    let places = HashMap::<_, _>::from_iter(code.iter().map(|file| fold(&file.path)).zip(0..));
    for (path, facts) in facts {
        let written = &found.files[path].0.path;
        match places.get(path) {
            Some(&index) => code[index].facts.extend(facts),
            None => code.push(Subject::new(
                Kind::Code,
                Located::new(written.clone(), Spot::START),
                written,
                facts,
            )),
        }
    }
    Ok(Partial::new(files, problems))
}

fn starts(subjects: &Subjects, code: &[Subject], agent_files: &[Found]) -> Vec<Start> {
    let homes = HashMap::<_, _>::from_iter(
        agent_files
            .iter()
            .map(|found| (&found.file.path, &found.claim)),
    );
    let mut starts = Vec::new();
    for (index, subject) in subjects.all.iter().enumerate() {
        let project = as_folder(subject.scope.project().unwrap_or_default());
        let mut add = |key: Located<Key>, is_a_rule, runs| {
            starts.push(Start {
                subject: index,
                key,
                is_a_rule,
                command: (runs, project.clone()),
            });
        };
        for (key, fact) in &subject.facts {
            for item in fact
                .items()
                .into_iter()
                .flat_map(|items| items.values())
                .filter(|item| !item.runs.is_empty())
            {
                add(Located::new(key.clone(), item.at), false, item.runs.clone());
            }
        }
        let home = homes.get(&subject.path).map_or("", |claim| &claim.home);
        for Located {
            value: (key, runs),
            at,
        } in runs_of_rules(subject, home)
        {
            add(Located::new(key, at), true, vec![runs]);
        }
    }
    // A client loads each file in a folder of plugins by itself, and none in a folder of hooks.
    for (index, file) in code
        .iter()
        .enumerate()
        .filter(|(_, file)| !file.path.contains("/hooks/"))
    {
        if let Some(claim) = homes
            .get(&file.path)
            .filter(|claim| claim.purpose == Purpose::Code)
        {
            starts.push(Start {
                subject: subjects.all.len() + index,
                key: Located::nowhere(Key::for_topic(Topic::Script)),
                is_a_rule: false,
                command: (
                    vec![Runs::Script(file.path.clone())],
                    as_folder(&claim.home),
                ),
            });
        }
    }
    starts
}

fn tell(subject: &mut Subject, start: &Start, walk: &Walk) {
    let reach = subject.reach.get_or_insert_default();
    let paths = walk
        .files
        .iter()
        .chain(walk.parts.iter().map(|(path, _)| path))
        .cloned();
    if start.is_a_rule {
        reach.by_rules.extend(paths);
    } else {
        reach.by_commands.extend(paths);
    }
    let Some(command) = &walk.project_code else {
        return;
    };
    if reach.project_code.is_none() {
        reach.project_code = Some(Located::new(command.clone(), start.key.at.unquoted()));
    }
    if !start.is_a_rule {
        let note = format!(
            "through `{command}` it can run any code of the project, and that code is not signed"
        );
        reach.notes.push((start.key.value.clone(), note));
    }
}

/// The paths at which a lead would find a file that something needs.
fn paths_of(lead: &Lead) -> Vec<String> {
    match lead {
        Lead::File(path) | Lead::Program(path) => vec![path.clone()],
        Lead::Part(path, _, name) => vec![format!("{path}#{name}")],
        Lead::Module(path) => vec![format!("{path}.py"), format!("{path}/__init__.py")],
        Lead::Library(_) | Lead::Package(_) => Vec::new(),
    }
}

fn value_of(text: &str) -> Value {
    if text.len() > MAX_SHOWN_BYTES {
        return Value::Digest(Digest::of_bytes(text.as_bytes()));
    }
    Value::Word(without_secrets(text))
}
