//! Which files `check-agents` reads, and as which client's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::document::is_about_agents;
use super::linted::Linted;
use super::namesakes::mark_duplicates;
use super::others;
use crate::clients::{self, READERS, codex, openclaw};
use crate::error::{Error, Result};
use crate::facts::Scope;
use crate::readers::header::looks_like_an_agent;
use crate::readers::{Claim, Found, Purpose, SITE_KEYS, Search, is_among_other_kinds};
use crate::report::Finding;
use crate::source::{
    Except, File, Globs, Repo, Source, in_parallel, read_file_within_limit, read_named_file,
};
use crate::tree::discover::other_layouts;
use crate::tree::read_policy;
use crate::trust::{Policy, Profile};

#[derive(Default)]
pub(crate) struct Selection {
    /// By location, so that overlapping paths give each file once.
    files: BTreeMap<PathBuf, Found>,
    /// Skills, commands, hooks and settings, each with the folder that its scripts are found from.
    others: BTreeMap<PathBuf, (Found, PathBuf)>,
    /// By project: all such files, of which a path picks some.
    projects: BTreeMap<PathBuf, Vec<Found>>,
    /// Files that were asked for one by one.
    named: BTreeSet<String>,
    problems: Vec<Finding>,
    /// The project's policy file, whose severities apply.
    pub policy: Option<Policy>,
}

impl Selection {
    pub fn take_files(&mut self) -> Vec<Found> {
        std::mem::take(&mut self.files).into_values().collect()
    }

    /// A file that cannot be read is a finding of its own, and hides no other.
    pub fn lint(&self, files: &[Found], profile: Profile) -> Vec<Linted> {
        let one = |buffer: &mut Vec<u8>, found: &Found| {
            let mut linted = match read_file_within_limit(&found.file, buffer) {
                Ok(()) => {
                    let is_named = self.named.contains(&found.file.path);
                    let owned = openclaw::by_its_keys(found, buffer)
                        .or_else(|| is_named.then(|| found.clone()))?;
                    Linted::check(&owned, buffer, profile, is_named)?
                }
                Err(problem) => Linted::unread(*problem),
            };
            if let Some(location) = absolute_location(found) {
                linted.check_skills(found.claim.reader, &location);
            }
            Some(linted)
        };
        let mut all = Vec::from_iter(in_parallel(files, Vec::new, one).into_iter().flatten());
        all.extend(self.problems.iter().cloned().map(Linted::unread));
        mark_duplicates(&mut all);
        for linted in &mut all {
            self.grade(&mut linted.findings);
        }
        all
    }

    fn grade(&self, findings: &mut Vec<Finding>) {
        if let Some(policy) = &self.policy {
            policy.grading().apply(findings);
        }
    }

    /// The findings in what is not an agent, and how many such files there are.
    pub fn lint_others(&self) -> (Vec<Finding>, usize) {
        let files = Vec::from_iter(self.others.values());
        let findings =
            in_parallel(
                &files,
                Vec::new,
                |buffer, (found, root)| match read_file_within_limit(&found.file, buffer) {
                    Ok(()) => others::check(found, buffer, root),
                    Err(problem) => vec![*problem],
                },
            );
        let mut findings = findings.concat();
        self.grade(&mut findings);
        (findings, files.len())
    }

    /// What a client would load in the project around the current folder, and the folders of agents
    /// that `init` would find there.
    pub fn add_project(&mut self) -> Result<()> {
        let repo = Repo::from_environment().ok().filter(|repo| !repo.is_bare());
        let source = match &repo {
            Some(repo) => Source::working_tree(repo)?,
            None => Source::folder_with_links(Path::new(".")),
        };
        #[expect(
            clippy::disallowed_methods,
            reason = "without a policy, every definition is linted at the default severities"
        )]
        let policy_file = read_policy(&source)?.despite_problems();
        self.policy = policy_file.map(|file| file.policy);
        let mut widened = self.policy.clone().unwrap_or_default();
        let search = |policy: &Policy| policy.search()?.files(&source);
        let mut problems = Vec::new();
        let mut files = search(&widened)?.report_to(&mut problems);
        let layouts = other_layouts(&source, &widened, &files)?;
        if !layouts.is_empty() {
            let globs = layouts.into_iter().flat_map(|layout| layout.globs);
            widened.definitions.extend(globs);
            problems.clear();
            files = search(&widened)?.report_to(&mut problems);
        }
        self.problems.extend(problems);
        let root = repo.as_ref().map_or(Ok(Path::new(".")), Repo::root)?;
        for found in files {
            self.add_by_purpose(found, root);
        }
        Ok(())
    }

    pub fn add_user_folders(&mut self) -> Result<()> {
        for reader in READERS {
            let folder = reader.lint.user_folder.map(|find| find());
            let Some(folder) = folder.filter(|folder| folder.is_dir()) else {
                continue;
            };
            // A file in `~/.claude/agents` is read as if it were in a project's `.claude/agents`.
            let read_as = reader.places.iter().find_map(|place| place.folder());
            let read_as = read_as.unwrap_or_default();
            for (inside, file) in self.list(&folder)? {
                if let Some(mut claim) = reader.claim(&format!("{read_as}/{inside}")) {
                    claim.scope = Scope::User;
                    self.add(Found { file, claim });
                }
            }
        }
        Ok(())
    }

    pub fn add_path(&mut self, path: &Path) -> Result<()> {
        let kind = path
            .metadata()
            .map_err(|cause| Error::io("read", path, cause))?;
        if kind.is_dir() {
            return self.add_folder(path);
        }
        if !kind.is_file() {
            return Err(Error::io("read", path, "it is not a regular file"));
        }
        if !self.add_others_under(path)? {
            let file = File::on_disk(shown(path), path.to_owned());
            let claim = usual_claim(path).unwrap_or_else(|| loose_claim(path));
            self.named.insert(file.path.clone());
            self.add(Found { file, claim });
        }
        Ok(())
    }

    fn add_folder(&mut self, path: &Path) -> Result<()> {
        #[expect(
            clippy::disallowed_methods,
            reason = "this only asks whose each file is; `list` reports on the folder"
        )]
        let loaded = Search::new(READERS)
            .files(&Source::folder_with_links(path))?
            .despite_problems();
        let claims: BTreeMap<String, Claim> = loaded
            .into_iter()
            .map(|found| (found.file.path, found.claim))
            .collect();
        self.add_others_under(path)?;
        // The Markdown files that no client claims, by the folder that they are in.
        let mut loose: BTreeMap<PathBuf, Vec<Found>> = BTreeMap::new();
        for (inside, file) in self.list(path)? {
            let location = path.join(&inside);
            let claim = match claims.get(&inside) {
                Some(claim) if says_more_than_the_path(claim) => Some(claim.clone()),
                _ => usual_claim(&location),
            };
            match claim {
                Some(claim) if claim.purpose == Purpose::Definition => {
                    self.add(Found { file, claim })
                }
                None if inside.to_lowercase().ends_with(".md") => {
                    let claim = loose_claim(&location);
                    let found = Found { file, claim };
                    if !is_among_other_kinds(&inside) && !is_no_agent(&found, &location) {
                        let folder = location.with_file_name("");
                        loose.entry(folder).or_default().push(found);
                    }
                }
                _ => {}
            }
        }
        for files in loose.into_values() {
            if files.iter().any(marks_a_folder_of_agents) {
                files.into_iter().for_each(|found| self.add(found));
            }
        }
        Ok(())
    }

    /// The Markdown and TOML files under a folder, each with its path inside it.
    fn list(&mut self, folder: &Path) -> Result<Vec<(String, File)>> {
        let wanted = Globs::new(["**/*.{md,toml}"])?;
        let foreign = Globs::new(["**/{node_modules,.claude/worktrees}/**"])?;
        let mut problems = Vec::new();
        let files = Source::folder_with_links(folder)
            .find(&Except(wanted, foreign))?
            .report_to(&mut problems);
        let in_folder = |problem: Finding| Finding {
            path: problem.path.as_ref().map(|path| shown(&folder.join(path))),
            ..problem
        };
        self.problems.extend(problems.into_iter().map(in_folder));
        let locate = |file: File| {
            let location = folder.join(&file.path);
            (file.path, File::on_disk(shown(&location), location))
        };
        Ok(files.into_iter().map(locate).collect())
    }

    /// Adds the skills, commands, hooks and settings at or under `path`, and says whether there are
    /// any. What such a file is, and where its scripts are, depends on its project, so the whole
    /// project is searched.
    fn add_others_under(&mut self, path: &Path) -> Result<bool> {
        let whole = path
            .canonicalize()
            .map_err(|cause| Error::io("read", path, cause))?;
        let Some(root) = others::project_of(&whole) else {
            return Ok(false);
        };
        if !self.projects.contains_key(&root) {
            self.projects
                .insert(root.clone(), others::in_project(&root)?);
        }
        let mut has_any = false;
        for found in self.projects[&root].clone() {
            let location = root.join(&found.file.path);
            if let Ok(inside) = location.strip_prefix(&whole) {
                let named = PathBuf::from_iter(path.iter().chain(inside));
                let file = File::on_disk(shown(&named), location.clone());
                self.add_by_purpose(Found { file, ..found }, &root);
                has_any = true;
            }
        }
        Ok(has_any)
    }

    fn add_by_purpose(&mut self, found: Found, root: &Path) {
        if found.claim.purpose == Purpose::Definition {
            self.add(found);
        } else if others::is_linted(found.claim.purpose) {
            self.others
                .entry(location_of(&found))
                .or_insert((found, root.to_owned()));
        }
    }

    fn add(&mut self, found: Found) {
        self.files.entry(location_of(&found)).or_insert(found);
    }
}

fn absolute_location(found: &Found) -> Option<PathBuf> {
    std::path::absolute(found.file.location()?).ok()
}

fn location_of(found: &Found) -> PathBuf {
    absolute_location(found).unwrap_or_else(|| found.file.path.clone().into())
}

/// Whether the file's folder holds agents: it is under one called `agents`, or this file is one.
fn marks_a_folder_of_agents(found: &Found) -> bool {
    let is_agent = |bytes: Vec<u8>| {
        looks_like_an_agent(&bytes) && has_any_key(&bytes, &["description", "model", "tools"])
    };
    matches!(&found.claim.scope, Scope::Folder(top) if top.ends_with("agents"))
        || read_named_file(&location_of(found)).is_ok_and(is_agent)
}

/// A README, a skill, a template or a site's page, none of which is an agent.
fn is_no_agent(found: &Found, location: &Path) -> bool {
    is_about_agents(found)
        || found.file.name().eq_ignore_ascii_case("SKILL.md")
        || absolute_text(location)
            .to_uppercase()
            .contains("_TEMPLATE/")
        || read_named_file(location).is_ok_and(|bytes| has_keys_for_people(&bytes))
}

/// Whether the header has one of these, valid or not.
fn has_any_key(bytes: &[u8], keys: &[&str]) -> bool {
    let top = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    let mut lines = top
        .trim_start()
        .lines()
        .skip(1)
        .take_while(|line| line.trim_end() != "---");
    lines.any(|line| {
        line.split_once(':')
            .is_some_and(|(key, _)| keys.contains(&key))
    })
}

/// An issue template or a site's page has a `name` too.
fn has_keys_for_people(bytes: &[u8]) -> bool {
    let of_people = has_any_key(bytes, &["about", "labels", "assignees"])
        || has_any_key(bytes, &SITE_KEYS[1..]);
    of_people && !has_any_key(bytes, &["model", "tools"])
}

/// A plugin's manifest, or a TOML file's own keys, can say more than the file's path does.
fn says_more_than_the_path(claim: &Claim) -> bool {
    let is_named_toml = claim.reader.header.is_none() && !claim.default_name.is_empty();
    claim.scope.project().is_none() || is_named_toml
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".")
        .unwrap_or(path)
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn absolute_text(path: &Path) -> String {
    shown(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}

fn usual_claim(path: &Path) -> Option<Claim> {
    clients::claim(&absolute_text(path))
}

/// Anything that no client claims is read as Claude Code's, or as Codex's if it is TOML.
fn loose_claim(path: &Path) -> Claim {
    let text = absolute_text(path);
    let (folder, name) = text.rsplit_once('/').unwrap_or(("", &text));
    let top = text
        .rfind("agents/")
        .map_or(folder, |at| &text[..at + "agents".len()]);
    let is_plugin = top
        .strip_suffix("/agents")
        .is_some_and(|root| Path::new(root).join(".claude-plugin/plugin.json").is_file());
    let folder = Scope::Folder(top.to_owned());
    if name.ends_with(".toml") {
        Claim::definition(&codex::READER, folder, "")
    } else if is_plugin {
        let plugin = Scope::Plugin(top.rsplit('/').nth(1).unwrap_or(top).to_owned());
        Claim::definition(READERS[0], plugin, name.trim_end_matches(".md"))
    } else {
        Claim {
            is_miscased: name.ends_with(".MD"),
            ..Claim::definition(READERS[0], folder, "")
        }
    }
}
