//! Finds and reads the agent files, and refuses those that clash.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::agent::{AgentFile, PROMPT_FILE};
use super::screening::screen;
use super::settings::Settings;
use crate::clients::{self, openclaw::READER};
use crate::error::{Error, Result};
use crate::report::Finding;
use crate::rules::Rule;
use crate::source::{Except, File, Globs, Source, in_parallel, read_file_within_limit};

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
            (std::collections::BTreeSet::new(), Vec::new(), Vec::new());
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
                    let is_ours = |file: &&File| {
                        clients::claim(&file.path).is_none_or(|claim| claim.is_by(&READER))
                    };
                    paths.extend(
                        files
                            .iter()
                            .filter(is_ours)
                            .map(|file| folder.join(&file.path)),
                    );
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
            let in_folder = |path: String| {
                folder
                    .join(path)
                    .to_string_lossy()
                    .trim_end_matches('/')
                    .to_owned()
            };
            findings.extend(problems.into_iter().map(|problem| Finding {
                path: problem.path.map(in_folder),
                ..problem
            }));
        }
        let read = |(): &mut (), path: &PathBuf| {
            let mut bytes = Vec::new();
            match read_file_within_limit(
                &File::on_disk(path.to_string_lossy().into_owned(), path.clone()),
                &mut bytes,
            ) {
                Ok(()) => AgentFile::read(path.clone(), bytes, &settings.workspace_base),
                Err(problem) => AgentFile::unread(path.clone(), *problem),
            }
        };
        let paths = Vec::from_iter(paths);
        let mut files = in_parallel(&paths, || (), read);
        findings.extend(screen(&mut files, folders, &mut complete_folders)?);
        let mut sources = Self {
            files,
            complete_folders,
            findings,
        };
        sources.refuse_clashes(&settings.workspace_base);
        Ok(sources)
    }

    pub fn all_findings(&self) -> Vec<Finding> {
        self.findings
            .iter()
            .chain(self.files.iter().flat_map(|file| &file.findings))
            .cloned()
            .collect()
    }

    fn refuse_clashes(&mut self, workspace_base: &Path) {
        let mut claims: BTreeMap<(&str, String), Vec<usize>> = BTreeMap::new();
        let mut unusable = Vec::new();
        for (index, file) in self.files.iter().enumerate() {
            let Some(agent) = file.agent.as_ref().filter(|agent| !agent.is_disabled) else {
                continue;
            };
            claims
                .entry(("has this id", agent.id.clone()))
                .or_default()
                .push(index);
            if agent.is_default() {
                claims
                    .entry(("is the default", String::new()))
                    .or_default()
                    .push(index);
            }
            let is_link = |path: &Path| path.symlink_metadata().is_ok_and(|kind| kind.is_symlink());
            if agent.workspace.parent() == Some(workspace_base)
                && (is_link(&agent.workspace) || is_link(&agent.workspace.join(PROMPT_FILE)))
            {
                unusable
                    .push((index, "its workspace or prompt is a symlink, which could lead out of the workspace base"));
            } else if !agent.workspace.is_dir() && agent.workspace.ancestors().any(Path::is_file) {
                unusable.push((index, "a file stands where its workspace should be"));
            }
        }
        for ((what, _), indexes) in claims.into_iter().filter(|(_, indexes)| indexes.len() > 1) {
            for &index in &indexes {
                let other = self.files[indexes[usize::from(index == indexes[0])]].shown();
                self.files[index].refuse(
                    Rule::OpenclawConflict,
                    format!("{other} {what} too"),
                    "change one of them",
                );
            }
        }
        for (index, message) in unusable {
            self.files[index].refuse(
                Rule::PathUnsafe,
                message.to_owned(),
                "remove that, or name a real folder with `workspace:`",
            );
        }
    }

    pub(super) fn by_path(&self) -> HashMap<&Path, &AgentFile> {
        self.files
            .iter()
            .map(|file| (file.path.as_path(), file))
            .collect()
    }
}
