//! The lenses, and the persona that each reviewer is given.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::facts::RoleId;
use crate::source::Source;
use crate::text::joined;

const BUNDLED: [(&str, &str); 8] = [
    ("security", include_str!("personas/security.md")),
    ("assumptions", include_str!("personas/assumptions.md")),
    ("completeness", include_str!("personas/completeness.md")),
    ("design", include_str!("personas/design.md")),
    ("feasibility", include_str!("personas/feasibility.md")),
    ("operational", include_str!("personas/operational.md")),
    ("cost", include_str!("personas/cost.md")),
    ("compliance", include_str!("personas/compliance.md")),
];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Persona {
    pub lens: String,
    /// `bundled`, `generated`, or the path of the project's own.
    pub origin: String,
    pub text: String,
}

/// The lenses to use. An unknown name gets a note. With no known one in `named`, it is `automatic`.
pub(crate) fn choose(
    automatic: &[&str],
    named: &[String],
    skipped: &[String],
    custom: &[String],
    notes: &mut Vec<String>,
) -> Result<Vec<String>> {
    let plain = |names: &[String]| {
        names
            .iter()
            .map(|name| RoleId::loosely(&name.replace(['+', '#'], " ")).to_string())
            .filter(|name| !name.is_empty())
            .collect::<Vec<_>>()
    };
    let (named, skipped, custom) = (plain(named), plain(skipped), plain(custom));
    let is_known =
        |name: &String| custom.contains(name) || BUNDLED.iter().any(|(lens, _)| lens == name);
    let known = Vec::from_iter(named.iter().filter(|name| is_known(name)).cloned());
    for unknown in named.iter().chain(&skipped).filter(|name| !is_known(name)) {
        let outcome = if !named.contains(unknown) {
            "so it is not skipped"
        } else if known.is_empty() {
            "so the automatic choice is used"
        } else {
            "so only the others are used"
        };
        notes.push(format!(
            "there is no lens `{unknown}`, {outcome}; the lenses are {}",
            joined(BUNDLED.map(|(lens, _)| lens))
        ));
    }
    let chosen = if known.is_empty() {
        automatic.iter().map(|lens| (*lens).to_owned()).collect()
    } else {
        known
    };
    let mut lenses = Vec::new();
    for lens in chosen
        .into_iter()
        .chain(custom)
        .filter(|lens| !skipped.contains(lens))
    {
        if !lenses.contains(&lens) {
            lenses.push(lens);
        }
    }
    if lenses.is_empty() {
        return Err(Error::new("no lens is left to review with")
            .with_help("skip fewer, or name some with `--lenses`"));
    }
    Ok(lenses)
}

impl Persona {
    pub fn load(lens: &str, project: &Path, notes: &mut Vec<String>) -> Result<Self> {
        let path = format!(".claude/red-team/{lens}-agent.md");
        let own = Source::folder(project)
            .load(&path)?
            .complete()?
            .map(|(_, bytes)| String::from_utf8_lossy(&bytes).into_owned());
        let names_lens = |line: &str| {
            line.split_once(':').is_some_and(|(key, value)| {
                RoleId::loosely(&key.replace('#', "")).as_str() == "persona"
                    && RoleId::loosely(value) == RoleId::loosely(lens)
            })
        };
        let (origin, text) = match (own, BUNDLED.iter().find(|(known, _)| *known == lens)) {
            (Some(text), _) if text.lines().any(names_lens) => (path, text),
            (own, bundled) => {
                notes.extend(
                    own.map(|_| format!("{path} has no line `PERSONA: {lens}`, so it is not used")),
                );
                bundled.map_or_else(
                    || {
                        (
                            "generated".to_owned(),
                            include_str!("personas/custom.md").replace("{lens}", lens),
                        )
                    },
                    |(_, text)| ("bundled".to_owned(), (*text).to_owned()),
                )
            }
        };
        Ok(Self {
            lens: lens.to_owned(),
            origin,
            text,
        })
    }
}
