//! The agent that a skill or a command starts with `context: fork`, on the skill's own model.

use std::path::{Path, PathBuf};

use super::user::{claude_folders, paths_in};
use crate::adapters::{Cause, Site, Spawn, setting};
use crate::error::Result;
use crate::facts::model::Assignment;
use crate::facts::{Scope, Subject};
use crate::readers::{Claim, Found, Purpose, ReadOptions};
use crate::source::{File, read_if_present};

/// The agents that the skill `called` may start, from every file that could be that skill. The
/// user's own wins over a project's, but which of several projects wins is not known.
pub(super) fn spawns(site: &Site<'_>, called: &str) -> Result<Vec<Spawn>> {
    let called = called.trim().trim_start_matches('/');
    if called.contains(['/', '\\']) {
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    for home in claude_folders(site) {
        files.extend(files_named(&home, called));
    }
    if let Some((plugin, name)) = called.split_once(':') {
        for home in plugin_folders(site, plugin) {
            files.extend(files_named(&home, name));
        }
    }
    let mut spawns = Vec::new();
    let cause = Cause::Skill(called.to_owned());
    for path in files {
        if let Some(skill) = read(&path, called)?
            && let Some(agent) = skill.fork()
        {
            let Assignment { models, effort } = skill.runs_on();
            let model = Some(models.primary.as_str()).filter(|_| !models.primary.is_unpinned());
            let effort = effort.map(|effort| effort.value);
            spawns.push(Spawn::new(agent, None).asking(&cause, model, effort));
        }
    }
    Ok(spawns)
}

/// A skill answers to the name of its folder, and to the one in its header.
fn files_named(home: &Path, name: &str) -> Vec<PathBuf> {
    let mut files = vec![
        home.join("skills").join(name).join("SKILL.md"),
        home.join("commands").join(name.replace(':', "/") + ".md"),
    ];
    files.retain(|file| file.is_file());
    if files.is_empty() {
        files.extend(paths_in(&home.join("skills")).map(|folder| folder.join("SKILL.md")));
        files.retain(|file| has_name(file, name));
    }
    files
}

fn has_name(file: &Path, name: &str) -> bool {
    let bytes = read_if_present(file).ok().flatten().unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let written = text.lines().find_map(|line| line.strip_prefix("name:"));
    written.is_some_and(|written| written.trim().trim_matches(['"', '\'']) == name)
}

/// The repository itself, if it is that plugin, and those of its marketplace.
fn plugin_folders(site: &Site<'_>, plugin: &str) -> Vec<PathBuf> {
    let manifests = site.root.join(".claude-plugin");
    let listed = setting(&manifests.join("marketplace.json"), &["plugins"]).unwrap_or_default();
    let mut folders = Vec::new();
    for entry in listed.as_array().into_iter().flatten() {
        if entry["name"] == plugin {
            folders.extend(entry["source"].as_str().map(|path| site.root.join(path)));
        }
    }
    if setting(&manifests.join("plugin.json"), &["name"]) == Some(plugin.into()) {
        folders.push(site.root.to_owned());
    }
    folders
}

fn read(path: &Path, name: &str) -> Result<Option<Subject>> {
    let bytes = read_if_present(path)?.unwrap_or_default();
    if memchr::memmem::find(&bytes, b"context").is_none() {
        return Ok(None);
    }
    let found = Found {
        file: File::on_disk(path.display().to_string(), path.to_owned()),
        claim: Claim {
            purpose: Purpose::Skill,
            ..Claim::definition(&super::READER, Scope::TOP, name)
        },
    };
    Ok(found.inspect(&bytes, ReadOptions::for_the_guard()).0)
}
