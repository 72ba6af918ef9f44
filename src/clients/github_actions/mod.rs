//! Workflows and actions, as GitHub, Gitea and Forgejo run them. Only the steps that start an agent
//! are read; each client's own folder says what its actions and flags mean.

mod agentic;
mod expressions;
mod inherited;
mod jobs;
mod places;
mod scripts;
mod steps;

use std::collections::BTreeMap;
use std::sync::Arc;

use jobs::{Document, Walk};

use crate::document::yaml;
use crate::facts::Client;
use crate::readers::{FileReading, Input, Place, Purpose, Reader, Reading};
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{Flaw, Text};

const PLACES: &[Place] = &[
    Place::FilesIn(".github/workflows", "yml", Purpose::Workflow),
    Place::FilesIn(".github/workflows", "yaml", Purpose::Workflow),
    Place::FilesIn(".gitea/workflows", "yml", Purpose::Workflow),
    Place::FilesIn(".gitea/workflows", "yaml", Purpose::Workflow),
    Place::FilesIn(".forgejo/workflows", "yml", Purpose::Workflow),
    Place::FilesIn(".forgejo/workflows", "yaml", Purpose::Workflow),
    Place::File("action.yml", Purpose::Workflow),
    Place::File("action.yaml", Purpose::Workflow),
];

pub(super) const fn reader(clients: &'static &'static [&'static Reader]) -> Reader {
    Reader {
        header: None,
        starts: Some(clients),
        combine: Some(find_agents),
        ..Reader::new(Client::new("github-actions", &[]), PLACES, read)
    }
}

/// Most workflows name no client, and those are parsed only if one could call a file that does.
fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    let clients = input.claim.reader.starts.copied().unwrap_or_default();
    let source = input.text.as_str();
    let lower = source.to_ascii_lowercase();
    let has = |word: &&str| memchr::memmem::find(lower.as_bytes(), word.as_bytes()).is_some();
    let mut launchers = clients.iter().filter_map(|client| client.launcher);
    // Each action and package has the name of its program in it.
    let may_name_a_client =
        launchers.any(|launcher| launcher.programs.first().is_some_and(has)) || has_escapes(source);
    let mut document = Document {
        text: Text::new(source.to_owned().into()),
        root: None,
    };
    if may_name_a_client {
        match yaml::parse_expanding(input.text) {
            Ok(root) => document.root = Some(root.into_owned()),
            Err(flaw) if flaw.over_limit || steps::may_start_an_agent(input, clients) => {
                return Err(flaw);
            }
            Err(_) => return Ok(Reading::default()),
        }
    }
    Ok(Reading {
        unmerged: Some(Arc::new(document)),
        ..Reading::default()
    })
}

/// In double quotes, YAML can spell a name by the numbers of its letters, or across two lines.
fn has_escapes(source: &str) -> bool {
    memchr::memchr_iter(b'\\', source.as_bytes()).any(|at| match source.as_bytes().get(at + 1) {
        Some(b'x' | b'u' | b'U') => true,
        Some(b'\n' | b'\r') => !source[..at].ends_with(' '),
        _ => false,
    })
}

fn find_agents(files: &mut [&mut FileReading<'_>]) -> Option<Finding> {
    let clients = files.first()?.found.claim.reader.starts?;
    let mut documents: BTreeMap<String, Document> = BTreeMap::new();
    for file in files.iter_mut() {
        let document = file.reading.take_unmerged();
        documents.extend(document.map(|document| (file.found.file.path.clone(), document)));
    }
    let reached = |path: &str, flaw| Some(Finding::from_flaw(Rule::LimitExceeded, path, flaw));
    if documents.values().any(Document::can_be_called) {
        for (path, document) in &mut documents {
            if document.root.is_some() || !document.text.as_str().contains("./") {
                continue;
            }
            match yaml::parse_expanding(&document.text) {
                Ok(root) => document.root = Some(root.into_owned()),
                Err(flaw) if flaw.over_limit => return reached(path, flaw),
                Err(_) => {}
            }
        }
    }
    let mut walk = Walk::new(&documents, clients);
    for file in files {
        match walk.agents_in(&file.found.file.path) {
            Ok(agents) => file.reading.subjects = agents,
            Err(flaw) => return reached(&file.found.file.path, flaw),
        }
    }
    None
}
