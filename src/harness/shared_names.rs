//! `AGENTS.md` and `*.agent.md` are OpenClaw's names, which Copilot and documentation sites use too.
//! The keys of a file's header tell whose it is.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::header::{Header, Style};
use super::{Agents, Claim, Definition, Found, Harness};
use crate::digest::Digest;
use crate::document::Node;
use crate::error::Result;
use crate::source::Source;
use crate::text::Text;

const OPENCLAW_KEYS: [&str; 3] = ["sandbox", "bindings", "workspace"];
const COPILOT_KEYS: [&str; 10] = [
    "handoffs",
    "mcp-servers",
    "reasoning-effort",
    "model-policy",
    "argument-hint",
    "user-invocable",
    "disable-model-invocation",
    "infer",
    "target",
    "agents",
];
const SITE_KEYS: [&str; 8] =
    ["title", "slug", "layout", "permalink", "sidebar_label", "sidebar_position", "nav_order", "weight"];

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Openclaw,
    Copilot,
    Site,
    /// It has only keys that OpenClaw and Copilot share, or no header that can be read.
    Either,
}

fn header_of(bytes: &[u8]) -> Option<Node<'static>> {
    let text = Text::decode(bytes).ok().filter(|text| text.as_str().starts_with("---"))?;
    Some(Header::read(&text, Style::Forgiving).ok()??.root)
}

fn is_page(header: &Node<'_>) -> bool {
    SITE_KEYS.iter().any(|key| header.get(key).is_some()) && !has_agent_key(header)
}

fn has_agent_key(header: &Node<'_>) -> bool {
    ["model", "tools", "hooks", "mcp-servers", "disabled"]
        .iter()
        .chain(&OPENCLAW_KEYS)
        .any(|key| header.get(key).is_some())
}

/// Whether the file opens as a page of a documentation site does.
pub(crate) fn has_site_header(bytes: &[u8]) -> bool {
    header_of(bytes).is_some_and(|header| is_page(&header))
}

fn owner_of(found: &Found, bytes: &[u8]) -> Owner {
    let Some(header) = header_of(bytes) else { return Owner::Either };
    let has = |key: &&str| header.get(key).is_some();
    let (model, tools) = (header.get("model"), header.get("tools"));
    if OPENCLAW_KEYS.iter().any(has) || model.into_iter().chain(tools).any(Node::is_map) {
        return Owner::Openclaw;
    }
    if !is_agent_md(&found.file.path) {
        let is_site = if found.file.name() == "AGENTS.md" {
            // Under OpenClaw's own spelling, whatever it could load is an agent.
            is_page(&header) && !has(&"description")
        } else {
            // Sites write a page's name in lower case, and some give it a description and nothing else.
            !has_agent_key(&header)
        };
        return if is_site { Owner::Site } else { Owner::Openclaw };
    }
    let names_provider = model.and_then(Node::text).is_some_and(|model| model.contains('/'));
    if COPILOT_KEYS.iter().any(has) {
        Owner::Copilot
    } else if names_provider || ["id", "default", "disabled"].iter().any(has) {
        Owner::Openclaw
    } else if model.or(tools).is_some() {
        Owner::Copilot
    } else {
        Owner::Either
    }
}

fn is_agent_md(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".agent.md")
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

impl Found {
    /// This file as its owner reads it, going by its own keys alone. `None` for a site's page.
    pub fn by_its_keys(&self, bytes: &[u8]) -> Option<Self> {
        let owner = if self.claim.harness == Harness::Openclaw { owner_of(self, bytes) } else { Owner::Either };
        self.clone().given_to(owner)
    }

    fn given_to(self, owner: Owner) -> Option<Self> {
        match owner {
            Owner::Site => None,
            Owner::Copilot => {
                let scope = format!("folder:{}", folder_of(&self.file.path));
                Some(Self { claim: Claim { harness: Harness::Copilot, scope, ..self.claim }, ..self })
            }
            Owner::Openclaw | Owner::Either => Some(self),
        }
    }
}

impl Definition {
    /// Whether it is Copilot's, and outside the folder that Copilot reads.
    pub fn is_copilots_elsewhere(&self) -> bool {
        self.harness == Harness::Copilot && self.is_under_glob()
    }
}

/// Takes the files that are not OpenClaw's away from it. A signed file stays what it was signed as,
/// so that no edit can move it to a more lenient reader.
pub(super) fn sort_out(
    source: &Source<'_>,
    found: &mut BTreeMap<String, Found>,
    signed: Option<&Agents>,
) -> Result<()> {
    // The first release reads each `*.agent.md` as OpenClaw's. A chain that it can verify stays so.
    let allows_copilot = signed.is_none_or(|signed| signed.definitions.iter().any(Definition::is_copilots_elsewhere));
    let signed_as: HashMap<&str, Harness> =
        signed.iter().flat_map(|signed| &signed.definitions).map(|old| (old.path.as_str(), old.harness)).collect();
    let is_open = |found: &&Found| {
        found.claim.harness == Harness::Openclaw
            && signed_as.get(found.file.path.as_str()) != Some(&Harness::Openclaw)
            && (allows_copilot || !is_agent_md(&found.file.path))
    };
    let open: Vec<&Found> = found.values().filter(is_open).collect();
    let takes_a_signed_name = |found: &Found, bytes: &[u8]| {
        let Some(page) = found.inspect(bytes).0 else { return false };
        signed
            .iter()
            .flat_map(|signed| &signed.definitions)
            .any(|old| old.harness == page.harness && old.role() == page.role())
    };
    // A file that is too large is reported when it is read as a definition.
    let owners = source.read_each(&open, &mut Vec::new(), |found, bytes| {
        let path = &found.file.path;
        let accepted = signed.and_then(|signed| signed.unreadable.get(path));
        let owner = match owner_of(found, bytes) {
            _ if signed_as.get(path.as_str()) == Some(&Harness::Copilot) => Owner::Copilot,
            Owner::Site if accepted == Some(&Digest::of_text(bytes)) => Owner::Openclaw,
            Owner::Site if takes_a_signed_name(found, bytes) => Owner::Openclaw,
            owner => owner,
        };
        (path.clone(), owner)
    })?;
    let folders_of = |wanted: Owner| -> HashSet<&str> {
        owners.iter().filter(|(_, owner)| *owner == wanted).map(|(path, _)| folder_of(path)).collect()
    };
    let (copilots, openclaws) = (folders_of(Owner::Copilot), folders_of(Owner::Openclaw));
    for (path, owner) in &owners {
        let is_among_copilots =
            is_agent_md(path) && copilots.contains(folder_of(path)) && !openclaws.contains(folder_of(path));
        let owner = if *owner == Owner::Either && is_among_copilots { Owner::Copilot } else { *owner };
        if let Some(kept) = found.remove(path).and_then(|found| found.given_to(owner)) {
            found.insert(path.clone(), kept);
        }
    }
    Ok(())
}
