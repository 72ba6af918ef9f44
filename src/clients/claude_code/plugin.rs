//! The manifests that make a folder a Claude Code plugin.

use std::collections::HashMap;

use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::facts::field::Shape::{self, Any, Either, List, Map, Text};
use crate::facts::field::{ANY_MAP, Field, TEXT_OR_TEXTS, TEXTS, custom, group, inert, opaque};
use crate::facts::{Coverage, Key, Scope, Topic};
use crate::readers::limits::{MAX_NAME_BYTES, check_count, too_long};
use crate::readers::{Claim, Input, Reading, Reference, join_inside};
use crate::text::{Flaw, Spot};

const MAX_PATHS: usize = 20_000;
const PERSON: Shape = Either(&[Text, Map(&Text)]);

/// Of `plugin.json`, and of each entry in a marketplace.
const PLUGIN: &[Field] = &[
    custom("name", Text),
    custom("agents", TEXT_OR_TEXTS),
    opaque("source", Any),
    opaque("hooks", Any),
    opaque("mcpServers", Any),
    inert("author", PERSON),
    inert("category", Text),
    inert("commands", TEXT_OR_TEXTS),
    inert("description", Text),
    inert("displayName", Text),
    inert("homepage", Text),
    inert("keywords", TEXTS),
    inert("license", Text),
    inert("repository", PERSON),
    inert("skills", TEXT_OR_TEXTS),
    inert("tags", TEXTS),
    inert("version", Text),
];

const MARKETPLACE: &[Field] = &[
    opaque("name", Text),
    custom("plugins", List(&ANY_MAP)),
    group(
        "metadata",
        &[inert("description", Text), inert("version", Text)],
    ),
    inert("description", Text),
    inert("owner", PERSON),
    inert("version", Text),
];

/// A plugin's own manifest, or a marketplace's list of plugins.
pub(super) fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    let manifest = json::parse(input.text, Dialect::Strict)?;
    let folder = input.claim.scope.project().unwrap_or_default();
    if input.path.to_ascii_lowercase().ends_with("/plugin.json") {
        let mut reading = input.settings_by(&manifest, PLUGIN)?;
        add_agents_of(input, &manifest, folder, &mut reading.references)?;
        return Ok(reading);
    }
    let mut reading = input.settings_by(&manifest, MARKETPLACE)?;
    let common = manifest
        .get("metadata")
        .and_then(|metadata| metadata.get("pluginRoot")?.text())
        .unwrap_or("");
    if common.len() > MAX_NAME_BYTES {
        return Err(too_long(Spot::START, "`pluginRoot`"));
    }
    let plugins = manifest.get("plugins").map_or(&[][..], Node::items);
    let mut names = HashMap::new();
    for plugin in plugins {
        let name = plugin.get("name").and_then(Node::text).unwrap_or_default();
        let namesakes = names
            .entry(name)
            .and_modify(|count| *count += 1)
            .or_insert(1);
        add_entry(input, plugin, name, *namesakes, &mut reading)?;
        let Some(source) = plugin.get("source").and_then(Node::text) else {
            continue;
        };
        let root = if source.starts_with('.') {
            Some(folder.to_owned())
        } else {
            join_inside(folder, common)
        };
        if let Some(own_folder) = root.and_then(|root| join_inside(&root, source)) {
            add_agents_of(input, plugin, &own_folder, &mut reading.references)?;
        }
    }
    reading
        .references
        .iter_mut()
        .for_each(|reference| reference.is_second_hand = true);
    Ok(reading)
}

/// An entry's facts go under its name, so that the list can be sorted freely.
fn add_entry(
    input: &Input<'_>,
    plugin: &Node<'_>,
    name: &str,
    nth: usize,
    reading: &mut Reading,
) -> Result<(), Flaw> {
    if name.len() > MAX_NAME_BYTES {
        return Err(too_long(Spot::START, "a plugin's name"));
    }
    let entry = input.settings_by(plugin, PLUGIN)?;
    reading.misread.extend(entry.misread);
    for (inner, fact) in entry.settings {
        let mut key = Key::new(Topic::Opaque, &["plugins", name]);
        if nth > 1 {
            key.path.insert(1, nth.to_string());
        }
        key.path.extend(inner.path);
        reading.settings.insert(key, fact);
    }
    check_count(&reading.settings)
}

fn add_agents_of(
    input: &Input<'_>,
    plugin: &Node<'_>,
    folder: &str,
    references: &mut Vec<Reference>,
) -> Result<(), Flaw> {
    let name = plugin
        .get("name")
        .and_then(Node::text)
        .unwrap_or_else(|| folder.rsplit('/').next().unwrap_or(folder));
    let listed = plugin.get("agents").map_or(&[][..], |paths| {
        if paths.is_list() {
            paths.items()
        } else {
            std::slice::from_ref(paths)
        }
    });
    // Each path gets a copy of the name and the folder.
    if name.len().max(folder.len()) > MAX_NAME_BYTES {
        return Err(too_long(Spot::START, "a plugin's name or folder"));
    }
    if references.len() + listed.len() > MAX_PATHS {
        let message = format!("the file names more than {MAX_PATHS} plugins and agents");
        return Err(Flaw::limit(Spot::START, message, "split it up"));
    }
    let named = listed
        .iter()
        .filter_map(Node::text)
        .map(|path| (path, false));
    // A list replaces the usual folder. The first release read both.
    let has_default = plugin.get("agents").is_none() || input.terms.coverage == Coverage::One;
    let default = [("agents", true)].into_iter().filter(|_| has_default);
    for (path, is_default) in default.chain(named) {
        if let Some(path) = join_inside(folder, path) {
            let claim = Claim::definition(input.claim.reader, Scope::Plugin(name.to_owned()), "");
            references.push(Reference {
                path,
                claim,
                is_default,
                is_second_hand: false,
            });
        }
    }
    Ok(())
}
