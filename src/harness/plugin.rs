//! The manifests that make a folder a Claude Code plugin.

use super::Harness;
use super::claim::{Claim, Input, Reading};
use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::text::Flaw;

/// A plugin's own manifest, or a marketplace's list of the plugins in its folders.
pub(super) fn read_manifest(input: &Input<'_>) -> Result<Reading, Flaw> {
    let manifest = json::parse(input.text, Dialect::Strict)?;
    let folder = &input.claim.scope;
    let references = if input.path.to_ascii_lowercase().ends_with("/plugin.json") {
        agents_of(&manifest, folder)
    } else {
        let common = manifest.get("metadata").and_then(|metadata| metadata.get("pluginRoot")?.text()).unwrap_or("");
        let local = manifest.get("plugins").map_or(&[][..], Node::items).iter().filter_map(|plugin| {
            let source = plugin.get("source")?.text()?;
            let root = if source.starts_with('.') { folder.clone() } else { Input::resolve(folder, common)? };
            Some(agents_of(plugin, &Input::resolve(&root, source)?))
        });
        local.flatten().collect()
    };
    Ok(Reading { references, ..Reading::default() })
}

fn agents_of(plugin: &Node<'_>, folder: &str) -> Vec<(String, Claim)> {
    let name = plugin.get("name").and_then(Node::text).unwrap_or_else(|| folder.rsplit('/').next().unwrap_or(folder));
    let listed = plugin
        .get("agents")
        .map_or(&[][..], |paths| if paths.is_list() { paths.items() } else { std::slice::from_ref(paths) });
    let paths = listed.iter().filter_map(Node::text).chain(["agents"]).filter_map(|path| Input::resolve(folder, path));
    paths.map(|path| (path, Claim::definition(Harness::ClaudeCode, format!("plugin:{name}"), String::new()))).collect()
}
