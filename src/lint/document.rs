//! A definition as the linter's checks see it.

use crate::document::Node;
use crate::readers::{Found, Reader};
use crate::text::{Spot, Text};

const NOT_AGENTS: [&str; 8] = [
    "readme",
    "agents",
    "claude",
    "gemini",
    "changelog",
    "contributing",
    "license",
    "skill",
];

/// The file's name without `.md`, `.agent.md` or `.toml`.
pub(crate) fn stem(found: &Found) -> &str {
    let name = found.file.name();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.strip_suffix(".agent").unwrap_or(stem)
}

/// A README or the like, which is under no duty to have a header.
pub(super) fn is_about_agents(found: &Found) -> bool {
    let name = stem(found).split('.').next().unwrap_or_default();
    NOT_AGENTS.contains(&name.to_lowercase().as_str())
}

/// A definition's keys, and the text that their places refer to.
pub(super) struct Document<'a> {
    pub found: &'a Found,
    pub text: &'a Text<'a>,
    pub root: &'a Node<'a>,
}

impl Document<'_> {
    /// Where a finding about `node` points. A map or a list is never quoted, because hooks and
    /// servers, which hold secrets, have those shapes.
    pub fn spot(&self, node: &Node<'_>) -> Spot {
        let spot = self.text.spot(node.range.clone());
        match node.text() {
            Some(_) => spot,
            None => spot.unquoted(),
        }
    }

    /// The place of a key's value, or the start of the file if the key is absent.
    pub fn spot_of(&self, key: &str) -> Spot {
        self.root
            .get(key)
            .map_or(Spot::START, |node| self.spot(node))
    }

    pub fn string(&self, key: &str) -> Option<&str> {
        self.root.get(key)?.text()
    }

    pub fn reader(&self) -> &'static Reader {
        self.found.claim.reader
    }
}
