//! Files that lie among definitions and have a header, but are written for people.

use super::keys::HOUSEKEEPING;
use crate::document::Node;

pub(crate) const SITE_KEYS: [&str; 8] = [
    "title",
    "slug",
    "layout",
    "permalink",
    "sidebar_label",
    "sidebar_position",
    "nav_order",
    "weight",
];

/// Whether a header has a site's key, and no key that an agent could act on.
pub(super) fn is_page(header: &Node<'_>) -> bool {
    let keys = || {
        header
            .pairs()
            .iter()
            .map(|(key, _)| key.text().unwrap_or_default())
    };
    let is_harmless =
        |key: &str| SITE_KEYS.contains(&key) || HOUSEKEEPING.iter().any(|field| field.name == key);
    keys().any(|key| SITE_KEYS.contains(&key)) && keys().all(is_harmless)
}

pub(crate) fn is_readme(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.')
        .next()
        .is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
}

/// Whether a path is in a folder of files that have a header like an agent's, and are something
/// else.
pub(crate) fn is_among_other_kinds(path: &str) -> bool {
    path.split('/')
        .any(|part| ["skills", "commands", "rules", "prompts"].contains(&part))
}
