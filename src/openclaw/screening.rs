//! Holds agent files to the signed roster of the repository that they are in, if it has one.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::agent::{AgentFile, found_at};
use crate::check::{Anchors, steps};
use crate::clients::{self, openclaw::READER};
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::{Kind, Subjects};
use crate::readers::read_one;
use crate::report::Finding;
use crate::rules::Rule;
use crate::runtime::gate::Gate;
use crate::source::Repo;
use crate::trust::Link;

/// Remembers, for each folder that was asked about, whether it is the top of a guarded repository.
#[derive(Default)]
struct GuardedRoots(HashMap<PathBuf, bool>);

impl GuardedRoots {
    fn around(&mut self, path: &Path) -> Result<Option<PathBuf>> {
        for folder in path.ancestors().skip(usize::from(!path.is_dir())) {
            if !self.0.contains_key(folder) {
                self.0.insert(folder.to_owned(), is_guarded_top(folder)?);
            }
            if self.0[folder] {
                return Ok(Some(folder.to_owned()));
            }
        }
        Ok(None)
    }
}

/// A chain with no repository around it cannot be checked, which is an error.
fn is_guarded_top(folder: &Path) -> Result<bool> {
    let has_chain = folder.join(".agentguard").exists();
    if !has_chain && !folder.join(".git").exists() {
        return Ok(false);
    }
    match Repo::around(folder) {
        Ok(repo) if repo.root().is_ok_and(|root| root == folder) => {
            Ok(Gate::open(&repo, &Anchors::configured(&repo)?)?
                .is_some_and(|gate| !gate.is_retired()))
        }
        Err(error) if has_chain => Err(error),
        _ => Ok(false),
    }
}

/// Adds each file's findings to it, and returns those about signed files that are gone. A folder
/// whose repository cannot vouch for it is taken out of `complete_folders`.
pub(super) fn screen(
    files: &mut [AgentFile],
    folders: &[PathBuf],
    complete_folders: &mut Vec<PathBuf>,
) -> Result<Vec<Finding>> {
    let mut missing = Vec::new();
    let mut roots = GuardedRoots::default();
    let mut by_root: BTreeMap<PathBuf, Vec<&mut AgentFile>> = BTreeMap::new();
    let mut governed = Vec::new();
    for folder in folders {
        // A folder with no file left in it still has signed agents to miss.
        if let Some(root) = roots.around(folder)? {
            by_root.entry(root.clone()).or_default();
            governed.push((folder, root));
        }
    }
    for file in files {
        // A repository nested in a guarded folder does not get to vouch for itself.
        let is_around = |(folder, _): &&(&PathBuf, PathBuf)| file.path.starts_with(folder);
        let root = match governed.iter().find(is_around) {
            Some((_, root)) => Some(root.clone()),
            None => roots.around(&file.path)?,
        };
        if let Some(root) = root {
            by_root.entry(root).or_default().push(file);
        }
    }
    for (root, mut files) in by_root {
        let repo = Repo::around(&root)?;
        let Some(gate) =
            Gate::open(&repo, &Anchors::configured(&repo)?)?.filter(|gate| !gate.is_retired())
        else {
            continue;
        };
        let broken = gate.trust.iter().find(|finding| finding.is_error());
        let findings = match (broken, gate.signed()) {
            (None, Some(signed)) => check(&repo, signed, &files),
            _ => {
                complete_folders.retain(|folder| !folder.starts_with(&root));
                let reason = broken.map_or("its chain does not verify", |finding| &finding.message);
                let rule = broken.map_or(Rule::SignatureInvalid, |finding| finding.rule);
                let message = format!("the repository cannot vouch for this agent: {reason}");
                let refusal = |file: &&mut AgentFile| {
                    Finding::new(rule, &message)
                        .in_file(&repo.display_path(&file.path))
                        .help("run `agentguard verify` there")
                };
                files.iter().map(refusal).collect()
            }
        };
        let index: HashMap<String, usize> = files
            .iter()
            .enumerate()
            .map(|(index, file)| (repo.display_path(&file.path), index))
            .collect();
        for mut finding in findings {
            let inside = finding.path.take().unwrap_or_default();
            let location = root.join(&inside);
            finding.path = Some(location.to_string_lossy().into_owned());
            let holds_it = |folder: &PathBuf| location.starts_with(folder);
            if let Some(&index) = index.get(&inside) {
                files[index].findings.push(finding);
            } else if !location.exists() && complete_folders.iter().any(holds_it) {
                missing.push(finding);
            }
        }
    }
    Ok(missing)
}

/// Compares the files with the signed roster, as `verify` would.
fn check(repo: &Repo, signed: &Link, files: &[&mut AgentFile]) -> Vec<Finding> {
    let (mut agents, mut findings) = (Subjects::default(), Vec::new());
    let options = signed.roster.policy.read_options();
    let pins = signed.roster.subjects.contents(Kind::Code);
    let is_openclaws = |path: &str| clients::claim(path).is_some_and(|claim| claim.is_by(&READER));
    for file in files {
        let path = repo.display_path(&file.path);
        let mut report = |rule, message: &str, help: &str| {
            findings.push(Finding::new(rule, message).in_file(&path).help(help));
        };
        if file.agent.is_some() && !is_openclaws(&path) {
            report(
                Rule::DefinitionUnreadable,
                "the guard does not know a file of this name as an OpenClaw agent, so it has no floor",
                "name it AGENTS.md or NAME.agent.md",
            );
        }
        if let Some(pinned) = pins.get(path.as_str())
            && *pinned != Digest::of_lines(&file.bytes)
        {
            let help = "undo the change, or run `agentguard sign`";
            report(
                Rule::PinChanged,
                "the file is pinned, and has changed",
                help,
            );
        }
        let read = read_one(&found_at(&path, &file.path), &file.bytes, options);
        agents.absorb(read.report_to(&mut findings));
    }
    // Other clients' definitions were not read, so they only seem to be missing.
    let approved = signed.with_subjects(signed.roster.spelled_like(&agents).subjects);
    let mut found = steps::definitions::check(&agents, &approved);
    found.retain(|finding| finding.path.as_deref().is_some_and(is_openclaws));
    findings.extend(found);
    signed.roster.policy.grading().apply(&mut findings);
    findings
}
