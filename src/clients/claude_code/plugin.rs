//! The manifests that make a folder a Claude Code plugin.

use std::collections::HashMap;
use std::sync::Arc;

use crate::document::json::{self, Dialect};
use crate::document::{Node, Value as Written};
use crate::facts::field::Meaning::{Helpers, Hooks, Servers, Source};
use crate::facts::field::Shape::{self, Any, Either, List, Map, Text};
use crate::facts::field::{
    ANY_MAP, Field, TEXT_OR_TEXTS, TEXTS, custom, denies, field, group, inert, opaque,
};
use crate::facts::{Key, Remark, Scope, Topic, Value};
use crate::readers::limits::{MAX_NAME_BYTES, check_count, too_long};
use crate::readers::{Claim, Input, Purpose, Reading, Reference, join_inside};
use crate::text::{Flaw, Spot, lists};

const MAX_PATHS: usize = 40_000;
const PERSON: Shape = Either(&[Text, Map(&Text)]);

/// The keys of `plugin.json`, and of each entry in a marketplace.
const PLUGIN: &[Field] = &[
    custom("name", Text),
    custom("agents", TEXT_OR_TEXTS),
    custom("commands", TEXT_OR_TEXTS),
    custom("skills", TEXT_OR_TEXTS),
    field("source", Any, Source),
    field("hooks", Any, Hooks),
    field("mcpServers", Any, Servers),
    field("lspServers", Any, Servers),
    denies("excludeTools"),
    inert("author", PERSON),
    inert("category", Text),
    inert("description", Text),
    inert("displayName", Text),
    inert("homepage", Text),
    inert("keywords", TEXTS),
    inert("license", Text),
    inert("repository", PERSON),
    inert("tags", TEXTS),
    inert("outputStyles", TEXT_OR_TEXTS),
    inert("version", Text),
];

/// Each key that can name files or folders, with where the client looks by itself.
const PARTS: [(&str, &str, Purpose); 6] = [
    ("agents", "agents", Purpose::Definition),
    ("skills", "skills", Purpose::Skill),
    ("commands", "commands", Purpose::Command),
    ("hooks", "hooks/hooks.json", Purpose::Hooks),
    ("mcpServers", ".mcp.json", Purpose::Servers),
    ("lspServers", ".lsp.json", Purpose::Servers),
];
const OF_CLAUDE_CODE: [(&str, &str, Purpose); 2] = [
    ("settings", "settings.json", Purpose::OtherSettings),
    ("monitors", "monitors/monitors.json", Purpose::OtherSettings),
];

const OF_THE_OTHERS: [(&str, &str, Purpose); 2] = [
    ("", "hooks.json", Purpose::Hooks),
    ("", "mcp.json", Purpose::Servers),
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
    if !is_a_marketplace(input) {
        let mut reading = own_keys(input, &manifest, folder)?;
        add_references(input, &manifest, folder, &mut reading.references)?;
        return Ok(reading);
    }
    let mut reading = input.settings_by(&without_looks(input, &manifest), MARKETPLACE)?;
    let common = manifest.get_nested(&["metadata", "pluginRoot"]);
    let common = common.and_then(Node::text).unwrap_or("");
    if common.len() > MAX_NAME_BYTES {
        return Err(too_long(Spot::START, "`pluginRoot`"));
    }
    let mut names = HashMap::new();
    for plugin in manifest.items_under("plugins") {
        let name = plugin.text_under("name").unwrap_or_default();
        let namesakes = names.entry(name).or_insert(0);
        *namesakes += 1;
        let source = plugin.get("source");
        let is_local = |source: &&Node<'_>| source.text_under("source") == Some("local");
        let source = source
            .filter(is_local)
            .map_or(source, |local| local.get("path"));
        let own_folder = source.and_then(Node::text).and_then(|source| {
            let root = if source.starts_with('.') { "" } else { common };
            join_inside(&join_inside(folder, root)?, source)
        });
        let mut entry = own_keys(input, plugin, own_folder.as_deref().unwrap_or(folder))?;
        // A plugin in this repository is judged by its files, so only its place is noted.
        if own_folder.is_some() {
            entry
                .settings
                .retain(|key, _| !lists("policy strict", key.name()));
            let source = entry
                .settings
                .get_mut(&Key::new(Topic::Helper, &["source"]));
            if let Some(Value::Set(items)) = source.map(|fact| &mut fact.value) {
                items
                    .values_mut()
                    .for_each(|item| item.remark = Some(Remark::IsJudgedElsewhere));
            }
        }
        add_entry(entry, name, *namesakes, &mut reading)?;
        if let Some(own_folder) = own_folder {
            add_references(input, plugin, &own_folder, &mut reading.references)?;
        }
    }
    Ok(reading)
}

fn is_a_marketplace(input: &Input<'_>) -> bool {
    input.ends_with("/marketplace.json")
}

/// A plugin's `settings.json`, or its list of monitors, each of which runs from the start.
pub(super) fn read_part(input: &Input<'_>) -> Result<Reading, Flaw> {
    let root = json::parse(input.text, Dialect::Strict)?;
    if !root.is_list() {
        return input.settings(&root);
    }
    let root = Node::from_entries([("monitors", root)]);
    input.settings_by(&root, &[field("monitors", Any, Helpers)])
}

/// Without the keys by which the other clients show a plugin to people.
fn without_looks<'a>(input: &Input<'_>, manifest: &Node<'a>) -> Node<'a> {
    if !manifest.is_map() || input.claim.is_by(&super::READER) {
        return manifest.clone();
    }
    manifest.with_keys(|key| !lists("contextFileName interface logo publisher rules themes", key))
}

/// What a manifest or an entry states itself, and not in files that it names.
fn own_keys(input: &Input<'_>, plugin: &Node<'_>, folder: &str) -> Result<Reading, Flaw> {
    let mut plugin = without_looks(input, plugin);
    for name in ["hooks", "mcpServers", "lspServers"] {
        let Some(value) = plugin.get_mut(name) else {
            continue;
        };
        let is_read_as_a_file =
            |path: &str| path.ends_with(".json") && join_inside(folder, path).is_some();
        let mut inline = Vec::new();
        for item in value.items_or_itself() {
            match item.get("hooks") {
                // Inline hooks may have the same wrapper as a file of them.
                Some(inner) if name == "hooks" && inner.is_map() => inline.push(inner.clone()),
                _ if item.text().is_some_and(is_read_as_a_file) => {}
                _ => inline.push(item.clone()),
            }
        }
        value.value = Written::List(inline);
    }
    let claim = Claim {
        home: folder.to_owned(),
        ..input.claim.clone()
    };
    let claim = &claim;
    Input { claim, ..*input }.settings_by(&plugin, PLUGIN)
}

/// An entry's facts go under its name, so that the list can be sorted freely.
fn add_entry(entry: Reading, name: &str, nth: usize, reading: &mut Reading) -> Result<(), Flaw> {
    if name.len() > MAX_NAME_BYTES {
        return Err(too_long(Spot::START, "a plugin's name"));
    }
    reading.misread.extend(entry.misread);
    for (inner, fact) in entry.settings {
        let mut place = vec!["plugins".to_owned(), name.to_owned()];
        if nth > 1 {
            place.insert(1, nth.to_string());
        }
        // A hook's key starts with its event, and a server's with its name.
        let path = match inner.topic {
            Topic::Hook | Topic::Server => [inner.path, place].concat(),
            _ => [place, inner.path].concat(),
        };
        reading.settings.insert(Key { path, ..inner }, fact);
    }
    check_count(&reading.settings)
}

fn add_references(
    input: &Input<'_>,
    plugin: &Node<'_>,
    folder: &str,
    references: &mut Vec<Arc<Reference>>,
) -> Result<(), Flaw> {
    let folder_name = folder.rsplit('/').next().unwrap_or(folder);
    let name = plugin.text_under("name").unwrap_or(folder_name);
    // Each path gets a copy of the name and the folder.
    if name.len().max(folder.len()) > MAX_NAME_BYTES {
        return Err(too_long(Spot::START, "a plugin's name or folder"));
    }
    let own = if input.claim.is_by(&super::READER) {
        OF_CLAUDE_CODE
    } else {
        OF_THE_OTHERS
    };
    let is_second_hand = is_a_marketplace(input);
    for (key, usual, purpose) in PARTS.into_iter().chain(own) {
        let listed = plugin.values_under(key);
        if references.len() + listed.len() > MAX_PATHS {
            let message = format!("the file names more than {MAX_PATHS} plugins and files");
            return Err(Flaw::limit(Spot::START, message, "split it up"));
        }
        // A list of agents replaces the usual folder.
        let mut paths = Vec::new();
        if key != "agents" || plugin.get(key).is_none() {
            paths.push((usual, true));
        }
        paths.extend(listed.iter().filter_map(|item| Some((item.text()?, false))));
        for (path, is_default) in paths {
            let Some(path) = join_inside(folder, path) else {
                continue;
            };
            if matches!(purpose, Purpose::Hooks | Purpose::Servers) && !path.ends_with(".json") {
                continue;
            }
            let claim = Claim {
                purpose,
                home: folder.to_owned(),
                ..Claim::definition(input.claim.reader, Scope::Plugin(name.to_owned()), "")
            };
            references.push(Arc::new(Reference {
                path,
                claim,
                is_default,
                is_second_hand,
            }));
        }
    }
    Ok(())
}
