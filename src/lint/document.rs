//! A definition as the linter's checks see it.

use crate::document::Node;
use crate::readers::{Found, Reader};
use crate::report::Finding;
use crate::rules::Rule;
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
    let stem = found
        .file
        .name()
        .rsplit_once('.')
        .map_or(found.file.name(), |(stem, _)| stem);
    stem.strip_suffix(".agent").unwrap_or(stem)
}

/// A README or the like, which is under no duty to have a header.
pub(super) fn is_about_agents(found: &Found) -> bool {
    NOT_AGENTS.contains(
        &stem(found)
            .split('.')
            .next()
            .unwrap_or_default()
            .to_lowercase()
            .as_str(),
    )
}

/// A definition's keys, and the text that their places refer to.
pub(super) struct Document<'a> {
    pub found: &'a Found,
    pub text: &'a Text<'a>,
    pub root: &'a Node<'a>,
}

impl Document<'_> {
    pub fn finding(
        &self,
        rule: Rule,
        node: Option<&Node<'_>>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Finding {
        // Hooks and servers, which hold secrets, are maps and lists.
        let spot = |node: &Node<'_>| {
            if node.text().is_some() {
                self.text.spot(node.range.clone())
            } else {
                self.text.spot(node.range.clone()).unquoted()
            }
        };
        Finding::new(rule, message)
            .at(&self.found.file.path, node.map_or(Spot::START, spot))
            .help(help)
    }

    pub fn string(&self, key: &str) -> Option<&str> {
        self.root.get(key)?.text()
    }

    pub fn reader(&self) -> &'static Reader {
        self.found.claim.reader
    }
}
