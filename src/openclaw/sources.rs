//! Finds and reads the agent files, and refuses those that clash.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::agent::{AgentFile, PROMPT_FILE};
use super::screening::screen;
use super::settings::Settings;
use crate::clients::{self, openclaw::READER};
use crate::error::{Error, Result};
use crate::report::Finding;
use crate::rules::Rule;
use crate::source::{Except, Globs, Source, in_parallel};

pub(crate) struct Sources {
    pub files: Vec<AgentFile>,
    /// The folders whose every file could be listed, so that a file that is not there is really
    /// gone.
    pub(super) complete_folders: Vec<PathBuf>,
    pub findings: Vec<Finding>,
}

impl Sources {
    pub fn read(folders: &[PathBuf], settings: &Settings) -> Result<Self> {
        let (mut paths, mut findings, mut complete_folders) =
            (BTreeSet::new(), Vec::new(), Vec::new());
        let foreign = Globs::new(["**/node_modules/**"])?;
        for folder in folders {
            if folder.is_file() {
                paths.insert(folder.clone());
                continue;
            }
            let mut problems = Vec::new();
            let listed = if folder.is_dir() {
                Source::folder(folder)
                    .find(&Except(settings.patterns.clone(), foreign.clone()))
                    .map(|files| files.report_to(&mut problems))
            } else {
                Err(Error::new("the folder does not exist"))
            };
            match listed {
                Ok(files) => {
                    for file in files {
                        if clients::claim(&file.path).is_none_or(|claim| claim.is_by(&READER)) {
                            paths.insert(folder.join(&file.path));
                        }
                    }
                    if problems.is_empty() {
                        complete_folders.push(folder.clone());
                    }
                }
                Err(error) => problems.push(
                    Finding::new(Rule::DefinitionUnreadable, error.to_string())
                        .in_file("")
                        .help("restore it, or correct `--dir`; its agents are kept"),
                ),
            }
            for mut problem in problems {
                if let Some(path) = &mut problem.path {
                    let whole = folder.join(&*path);
                    *path = whole.to_string_lossy().trim_end_matches('/').to_owned();
                }
                findings.push(problem);
            }
        }
        let read = |(): &mut (), path: &PathBuf| AgentFile::read(path, &settings.workspace_base);
        let paths = Vec::from_iter(paths);
        let mut files = in_parallel(&paths, || (), read);
        findings.extend(screen(&mut files, folders, &mut complete_folders)?);
        refuse_clashes(&mut files);
        for file in &mut files {
            refuse_unusable_workspace(file, &settings.workspace_base);
        }
        Ok(Self {
            files,
            complete_folders,
            findings,
        })
    }

    pub fn all_findings(&self) -> Vec<Finding> {
        let in_files = self.files.iter().flat_map(|file| &file.findings);
        self.findings.iter().chain(in_files).cloned().collect()
    }

    pub(super) fn by_path(&self) -> HashMap<&Path, &AgentFile> {
        self.files
            .iter()
            .map(|file| (file.path.as_path(), file))
            .collect()
    }
}

/// Refuses each of several files that have the same id, or that all say `default: true`.
fn refuse_clashes(files: &mut [AgentFile]) {
    let mut claims: BTreeMap<(&str, String), Vec<usize>> = BTreeMap::new();
    for (index, file) in files.iter().enumerate() {
        let Some(agent) = file.enabled() else {
            continue;
        };
        let mut claim = |what, id| claims.entry((what, id)).or_default().push(index);
        claim("has this id", agent.id.clone());
        if agent.entry.is_default() {
            claim("is the default", String::new());
        }
    }
    for ((what, _), indexes) in claims {
        let [first, second, ..] = indexes[..] else {
            continue;
        };
        for index in indexes {
            let other = if index == first { second } else { first };
            let message = format!("{} {what} too", files[other].shown());
            files[index].refuse(Rule::OpenclawConflict, message, "change one of them");
        }
    }
}

fn refuse_unusable_workspace(file: &mut AgentFile, workspace_base: &Path) {
    let Some(agent) = file.enabled() else { return };
    let workspace = &agent.workspace;
    let is_link = workspace.is_symlink() || workspace.join(PROMPT_FILE).is_symlink();
    let message = if is_link && workspace.parent() == Some(workspace_base) {
        "its workspace or prompt is a symlink, which could lead out of the workspace base"
    } else if !workspace.is_dir() && workspace.ancestors().any(Path::is_file) {
        "a file stands where its workspace should be"
    } else {
        return;
    };
    let help = "remove that, or name a real folder with `workspace:`";
    file.refuse(Rule::PathUnsafe, message, help);
}
