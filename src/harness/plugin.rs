//! The manifests that make a folder a Claude Code plugin.

use super::Harness;
use super::claim::{Claim, Input, Reading};
use super::limits::{MAX_NAME_BYTES, too_long};
use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::text::{Flaw, Spot};

const MAX_PATHS: usize = 20_000;

/// A plugin's own manifest, or a marketplace's list of the plugins in its folders.
pub(super) fn read_manifest(input: &Input<'_>) -> Result<Reading, Flaw> {
    let manifest = json::parse(input.text, Dialect::Strict)?;
    let folder = &input.claim.scope;
    let mut references = Vec::new();
    if input.path.to_ascii_lowercase().ends_with("/plugin.json") {
        add_agents_of(&manifest, folder, &mut references)?;
        return Ok(Reading { references, ..Reading::default() });
    }
    let common = manifest.get("metadata").and_then(|metadata| metadata.get("pluginRoot")?.text()).unwrap_or("");
    if common.len() > MAX_NAME_BYTES {
        return Err(too_long(Spot::START, "`pluginRoot`"));
    }
    for plugin in manifest.get("plugins").map_or(&[][..], Node::items) {
        let Some(source) = plugin.get("source").and_then(Node::text) else { continue };
        let root = if source.starts_with('.') { Some(folder.clone()) } else { Input::resolve(folder, common) };
        if let Some(own_folder) = root.and_then(|root| Input::resolve(&root, source)) {
            add_agents_of(plugin, &own_folder, &mut references)?;
        }
    }
    Ok(Reading { references, ..Reading::default() })
}

fn add_agents_of(plugin: &Node<'_>, folder: &str, references: &mut Vec<(String, Claim)>) -> Result<(), Flaw> {
    let name = plugin.get("name").and_then(Node::text).unwrap_or_else(|| folder.rsplit('/').next().unwrap_or(folder));
    let listed = plugin
        .get("agents")
        .map_or(&[][..], |paths| if paths.is_list() { paths.items() } else { std::slice::from_ref(paths) });
    // Each path gets a copy of the name and the folder.
    if name.len().max(folder.len()) > MAX_NAME_BYTES {
        return Err(too_long(Spot::START, "a plugin's name or folder"));
    }
    if references.len() + listed.len() > MAX_PATHS {
        let message = format!("the file names more than {MAX_PATHS} plugins and agents");
        return Err(Flaw::limit(Spot::START, message, "split it up"));
    }
    let paths = listed.iter().filter_map(Node::text).chain(["agents"]).filter_map(|path| Input::resolve(folder, path));
    let claim = || Claim::definition(Harness::ClaudeCode, format!("plugin:{name}"), String::new());
    references.extend(paths.map(|path| (path, claim())));
    Ok(())
}
