//! The manifests that make a folder a Claude Code plugin.

use super::Harness;
use super::claim::{Claim, Input, Reading};
use super::limits::{MAX_NAME_BYTES, MAX_NAMES, too_long};
use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::text::{Flaw, Spot};

/// A plugin's own manifest, or a marketplace's list of the plugins in its folders.
pub(super) fn read_manifest(input: &Input<'_>) -> Result<Reading, Flaw> {
    let manifest = json::parse(input.text, Dialect::Strict)?;
    let folder = &input.claim.scope;
    let references = if input.path.to_ascii_lowercase().ends_with("/plugin.json") {
        agents_of(input, &manifest, folder)?
    } else {
        let common = manifest.get("metadata").and_then(|metadata| metadata.get("pluginRoot")?.text()).unwrap_or("");
        if common.len() > MAX_NAME_BYTES {
            return Err(too_long(Spot::START, "`pluginRoot`"));
        }
        let local = manifest.get("plugins").map_or(&[][..], Node::items).iter().filter_map(|plugin| {
            let source = plugin.get("source")?.text()?;
            let root = if source.starts_with('.') { folder.clone() } else { Input::resolve(folder, common)? };
            Some(agents_of(input, plugin, &Input::resolve(&root, source)?))
        });
        local.collect::<Result<Vec<_>, _>>()?.concat()
    };
    Ok(Reading { references, ..Reading::default() })
}

fn agents_of(input: &Input<'_>, plugin: &Node<'_>, folder: &str) -> Result<Vec<(String, Claim)>, Flaw> {
    let name = plugin.get("name").and_then(Node::text).unwrap_or_else(|| folder.rsplit('/').next().unwrap_or(folder));
    let listed = plugin
        .get("agents")
        .map_or(&[][..], |paths| if paths.is_list() { paths.items() } else { std::slice::from_ref(paths) });
    // Each path gets a copy of the name and the folder.
    if listed.len() > MAX_NAMES || name.len().max(folder.len()) > MAX_NAME_BYTES {
        let message = "the plugin lists too many agents, or its name or folder is too long";
        return Err(Flaw::limit(input.text.spot(plugin.range.clone()).unquoted(), message, "shorten it"));
    }
    let paths = listed.iter().filter_map(Node::text).chain(["agents"]).filter_map(|path| Input::resolve(folder, path));
    Ok(paths
        .map(|path| (path, Claim::definition(Harness::ClaudeCode, format!("plugin:{name}"), String::new())))
        .collect())
}
