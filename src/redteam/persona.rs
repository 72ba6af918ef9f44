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

/// The lenses to use: the known ones in `named`, or else `automatic`, and then `custom`, less
/// `skipped`. An unknown name gets a note.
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
        let all = joined(BUNDLED.map(|(lens, _)| lens));
        let note = format!("there is no lens `{unknown}`, {outcome}; the lenses are {all}");
        notes.push(note);
    }
    let chosen = if known.is_empty() {
        automatic.iter().map(|lens| (*lens).to_owned()).collect()
    } else {
        known
    };
    let mut lenses = Vec::new();
    for lens in chosen.into_iter().chain(custom) {
        if !skipped.contains(&lens) && !lenses.contains(&lens) {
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
    /// The project's own persona for the lens, or else the bundled one, or else one from a
    /// template.
    pub fn load(lens: &str, project: &Path, notes: &mut Vec<String>) -> Result<Self> {
        let path = format!(".claude/red-team/{lens}-agent.md");
        let persona = |origin: &str, text: &str| Self {
            lens: lens.to_owned(),
            origin: origin.to_owned(),
            text: text.to_owned(),
        };
        let names_lens = |line: &str| {
            line.split_once(':').is_some_and(|(key, value)| {
                RoleId::loosely(&key.replace('#', "")).as_str() == "persona"
                    && RoleId::loosely(value) == RoleId::loosely(lens)
            })
        };
        if let Some((_, bytes)) = Source::folder(project).load(&path)?.complete()? {
            let text = String::from_utf8_lossy(&bytes);
            if text.lines().any(names_lens) {
                return Ok(persona(&path, &text));
            }
            let note = format!("{path} has no line `PERSONA: {lens}`, so it is not used");
            notes.push(note);
        }
        if let Some((_, text)) = BUNDLED.iter().find(|(known, _)| *known == lens) {
            return Ok(persona("bundled", text));
        }
        let text = include_str!("personas/custom.md").replace("{lens}", lens);
        Ok(persona("generated", &text))
    }
}
