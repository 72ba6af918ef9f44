//! Holds agent files to the signed roster of the repository that they are in, if it has one.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::agent::{AgentFile, found_at};
use crate::check::{Anchors, steps};
use crate::clients::{self, openclaw::READER};
use crate::error::Result;
use crate::facts::{Kind, Subjects};
use crate::readers::read_one;
use crate::report::Finding;
use crate::rules::Rule;
use crate::runtime::gate::Gate;
use crate::source::Repo;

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
    match (has_chain || folder.join(".git").exists()).then(|| Repo::around(folder)) {
        Some(Ok(repo)) if repo.root().is_ok_and(|root| root == folder) => {
            Ok(Gate::open(&repo, &Anchors::configured(&repo)?)?.is_some())
        }
        Some(Err(error)) if has_chain => Err(error),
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
        let outer = governed
            .iter()
            .find(|(folder, _)| file.path.starts_with(folder))
            .map(|(_, root)| root.clone());
        if let Some(root) = outer.map_or_else(|| roots.around(&file.path), |root| Ok(Some(root)))? {
            by_root.entry(root).or_default().push(file);
        }
    }
    for (root, mut files) in by_root {
        let repo = Repo::around(&root)?;
        let Some(gate) = Gate::open(&repo, &Anchors::configured(&repo)?)? else {
            continue;
        };
        let broken = gate.trust.iter().find(|finding| finding.is_error());
        let findings = match (broken, gate.signed()) {
            (None, Some(signed)) => check(&repo, signed, &files),
            _ => {
                complete_folders.retain(|folder| !folder.starts_with(&root));
                let reason = broken.map_or("its chain does not verify", |finding| &finding.message);
                let refusal = |file: &&mut AgentFile| {
                    let finding = Finding::new(
                        broken.map_or(Rule::SignatureInvalid, |finding| finding.rule),
                        format!("the repository cannot vouch for this agent: {reason}"),
                    );
                    finding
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
        for finding in findings {
            let inside = finding.path.clone().unwrap_or_default();
            let location = root.join(&inside);
            let finding = Finding {
                path: Some(location.to_string_lossy().into_owned()),
                ..finding
            };
            match index.get(&inside) {
                Some(&index) => files[index].findings.push(finding),
                None if !location.exists()
                    && complete_folders
                        .iter()
                        .any(|folder| location.starts_with(folder)) =>
                {
                    missing.push(finding)
                }
                None => {}
            }
        }
    }
    Ok(missing)
}

fn check(repo: &Repo, signed: &crate::trust::Link, files: &[&mut AgentFile]) -> Vec<Finding> {
    let (mut agents, mut findings) = (Subjects::default(), Vec::new());
    let (options, pins) = (
        signed.roster.policy.read_options(),
        signed.roster.subjects.contents(Kind::Code),
    );
    let is_openclaws = |path: &str| clients::claim(path).is_some_and(|claim| claim.is_by(&READER));
    for file in files {
        let path = repo.display_path(&file.path);
        if file.agent.is_some() && !is_openclaws(&path) {
            let finding = Finding::new(
                Rule::DefinitionUnreadable,
                "the guard does not know a file of this name as an OpenClaw agent, so it has no floor",
            );
            findings.push(
                finding
                    .in_file(&path)
                    .help("name it AGENTS.md or NAME.agent.md"),
            );
        }
        if pins
            .get(path.as_str())
            .is_some_and(|pinned| *pinned != crate::digest::Digest::of_lines(&file.bytes))
        {
            findings.push(
                Finding::new(Rule::PinChanged, "the file is pinned, and has changed")
                    .in_file(&path)
                    .help("undo the change, or run `agentguard sign`"),
            );
        }
        agents.absorb(
            read_one(&found_at(&path, &file.path), &file.bytes, options).report_to(&mut findings),
        );
    }
    // Other clients' definitions were not read, so they only seem to be missing.
    let approved = signed.respelled(signed.roster.spelled_like(&agents));
    let found = steps::definitions::check(&agents, &approved);
    findings.extend(
        found
            .into_iter()
            .filter(|finding| finding.path.as_deref().is_some_and(is_openclaws)),
    );
    signed.roster.policy.grading().apply(&mut findings);
    findings
}
