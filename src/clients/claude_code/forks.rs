//! The agent that a skill or a command starts with `context: fork`, on the skill's own model.

use std::path::{Path, PathBuf};

use super::user::user_folder;
use crate::adapters::{Cause, Site, Spawn, setting};
use crate::error::Result;
use crate::facts::{Scope, Subject};
use crate::readers::{Claim, Found, Purpose, ReadOptions};
use crate::source::{File, read_if_present};

/// Of every file that could be the one with this name. The user's own wins over the project's, but
/// which of several projects does has not been observed.
pub(super) fn spawns(site: &Site<'_>, called: &str) -> Result<Vec<Spawn>> {
    let called = called.trim().trim_start_matches('/');
    if called.contains(['/', '\\']) {
        return Ok(Vec::new());
    }
    let mut homes: Vec<(PathBuf, &str)> = site
        .projects()
        .map(|project| (project.join(".claude"), called))
        .collect();
    homes.push((user_folder(), called));
    if let Some((plugin, name)) = called.split_once(':') {
        homes.extend(
            plugin_folders(site, plugin)
                .into_iter()
                .map(|folder| (folder, name)),
        );
    }
    let mut spawns = Vec::new();
    for (home, name) in homes {
        for path in files_named(&home, name) {
            let Some(skill) = read(&path, called)? else {
                continue;
            };
            if let Some(agent) = skill.fork() {
                let runs_on = skill.runs_on();
                let model = Some(runs_on.models.primary.as_str())
                    .filter(|_| !runs_on.models.primary.is_unpinned());
                let effort = runs_on.effort.map(|effort| effort.value);
                spawns.push(Spawn::new(agent, None).asking(
                    &Cause::Skill(called.to_owned()),
                    model,
                    effort,
                ));
            }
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
        let folders = std::fs::read_dir(home.join("skills"))
            .into_iter()
            .flatten()
            .flatten();
        files.extend(
            folders
                .map(|folder| folder.path().join("SKILL.md"))
                .filter(|file| has_name(file, name)),
        );
    }
    files
}

fn has_name(file: &Path, name: &str) -> bool {
    let bytes = read_if_present(file).ok().flatten().unwrap_or_default();
    let mut names = bytes
        .split(|byte| *byte == b'\n')
        .filter_map(|line| line.strip_prefix(b"name:"));
    names.next().is_some_and(|own| {
        String::from_utf8_lossy(own)
            .trim()
            .trim_matches(['"', '\''])
            == name
    })
}

/// The repository itself, if it is that plugin, and those of its marketplace.
fn plugin_folders(site: &Site<'_>, plugin: &str) -> Vec<PathBuf> {
    let manifests = site.root.join(".claude-plugin");
    let listed = setting(&manifests.join("marketplace.json"), &["plugins"]).unwrap_or_default();
    let entries = listed
        .as_array()
        .into_iter()
        .flatten()
        .filter(|entry| entry["name"] == plugin);
    let mut folders: Vec<PathBuf> = entries
        .filter_map(|entry| Some(site.root.join(entry["source"].as_str()?)))
        .collect();
    if setting(&manifests.join("plugin.json"), &["name"]) == Some(plugin.into()) {
        folders.push(site.root.to_owned());
    }
    folders
}

fn read(path: &Path, name: &str) -> Result<Option<Subject>> {
    let Some(bytes) =
        read_if_present(path)?.filter(|bytes| memchr::memmem::find(bytes, b"context").is_some())
    else {
        return Ok(None);
    };
    let found = Found {
        file: File::on_disk(path.display().to_string(), path.to_owned()),
        claim: Claim {
            purpose: Purpose::Skill,
            ..Claim::definition(&super::READER, Scope::TOP, name)
        },
    };
    Ok(found.inspect(&bytes, ReadOptions::for_the_guard()).0)
}
