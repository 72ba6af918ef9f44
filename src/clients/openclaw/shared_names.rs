//! `AGENTS.md` and `*.agent.md` are OpenClaw's names, which Copilot and documentation sites use
//! too. The keys of a file's header tell whose it is.

use std::collections::{HashMap, HashSet};

use crate::clients::copilot;
use crate::digest::Digest;
use crate::document::Node;
use crate::error::Result;
use crate::facts::{Kind, Scope, Subjects};
use crate::readers::header::{Header, Style};
use crate::readers::{Claim, Found, Purpose, ReadOptions, SITE_KEYS};
use crate::source::Source;
use crate::text::Text;

const OPENCLAW_KEYS: [&str; 3] = ["sandbox", "bindings", "workspace"];

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Openclaw,
    Copilot,
    Site,
    /// It has only keys that OpenClaw and Copilot share, or no header that can be read.
    Either,
}

fn header_of(bytes: &[u8]) -> Option<Node<'static>> {
    let text = Text::decode(bytes).ok()?;
    if !text.as_str().starts_with("---") {
        return None;
    }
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

fn signer_of(found: &Found, bytes: &[u8]) -> Owner {
    let Some(header) = header_of(bytes) else {
        return Owner::Either;
    };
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
            // Sites write a page's name in lower case, and some give it a description and nothing
            // else.
            !has_agent_key(&header)
        };
        return if is_site {
            Owner::Site
        } else {
            Owner::Openclaw
        };
    }
    let names_provider = header.text_under("model").unwrap_or("").contains('/');
    if copilot::OWN_KEYS.iter().any(has) {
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

/// The file as its owner reads it, going by its own keys alone. `None` for a site's page.
pub(crate) fn by_its_keys(found: &Found, bytes: &[u8]) -> Option<Found> {
    if !found.claim.is_loose {
        return Some(found.clone());
    }
    given_to(found.clone(), signer_of(found, bytes))
}

fn given_to(mut found: Found, owner: Owner) -> Option<Found> {
    if owner == Owner::Site {
        return None;
    }
    if owner == Owner::Copilot {
        let scope = Scope::Folder(folder_of(&found.file.path).to_owned());
        found.claim = Claim::definition(&copilot::READER, scope, &found.claim.default_name);
    }
    Some(found)
}

/// Moves each file that is not OpenClaw's to the reader that it belongs to. A signed file stays
/// with the client that it was signed for, so that no edit can move it to a more lenient reader.
pub(super) fn sort_out(
    source: &Source<'_>,
    found: &mut Vec<Found>,
    signed: Option<&Subjects>,
) -> Result<()> {
    let nothing = Subjects::default();
    let signed = signed.unwrap_or(&nothing);
    let signed_as: HashMap<&str, _> = signed
        .agents()
        .map(|agent| (agent.path.as_str(), agent.client))
        .collect();
    let is_signed_as =
        |found: &Found, client| signed_as.get(found.file.path.as_str()) == Some(&Some(client));
    let is_open =
        |found: &&Found| found.claim.is_loose && !is_signed_as(found, &found.claim.reader.client);
    let open: Vec<&Found> = found.iter().filter(is_open).collect();
    let accepted = signed.contents(Kind::Unreadable);
    let takes_a_signed_name = |found: &Found, bytes: &[u8]| {
        let Some(page) = found.inspect(bytes, ReadOptions::for_the_guard()).0 else {
            return false;
        };
        signed
            .agents()
            .any(|old| old.client == page.client && old.role() == page.role())
    };
    let owners = source.read_each(&open, |found, bytes| {
        let path = &found.file.path;
        let owner = match signer_of(found, bytes) {
            _ if is_signed_as(found, &copilot::READER.client) => Owner::Copilot,
            Owner::Site if accepted.get(path.as_str()) == Some(&Digest::of_lines(bytes)) => {
                Owner::Openclaw
            }
            Owner::Site if takes_a_signed_name(found, bytes) => Owner::Openclaw,
            owner => owner,
        };
        (path.clone(), owner)
    })?;
    #[expect(
        clippy::disallowed_methods,
        reason = "a file that is too large stays, and is reported when it is read"
    )]
    let owners: HashMap<String, Owner> = owners.despite_problems().into_iter().collect();
    let folders_of = |wanted: Owner| -> HashSet<&str> {
        let files = owners.iter().filter(|(_, owner)| **owner == wanted);
        files.map(|(path, _)| folder_of(path)).collect()
    };
    let (copilots, openclaws) = (folders_of(Owner::Copilot), folders_of(Owner::Openclaw));
    let hand_on = |mut found: Found| {
        let path = &found.file.path;
        let is_among_copilots = is_agent_md(path)
            && copilots.contains(folder_of(path))
            && !openclaws.contains(folder_of(path));
        match owners.get(path) {
            None => Some(found),
            // Other clients give a page of this name to the model.
            Some(Owner::Site) => {
                found.claim.purpose = Purpose::Instructions;
                Some(found)
            }
            Some(Owner::Either) if is_among_copilots => given_to(found, Owner::Copilot),
            Some(&owner) => given_to(found, owner),
        }
    };
    *found = std::mem::take(found)
        .into_iter()
        .filter_map(hand_on)
        .collect();
    Ok(())
}
