//! The chain of signed rosters, verified link by link.

use super::{ChainFiles, Link, ROSTERS_PATH, roster_path};
use crate::error::Result;
use crate::report::{Finding, Rule};
use crate::source::Source;

/// The rosters that verify, oldest first. Only the last can await signatures.
#[derive(Default)]
pub(crate) struct Chain {
    links: Vec<Link>,
    /// Why the chain stops before its files do.
    pub defect: Option<Finding>,
}

impl Chain {
    pub fn of(source: &Source<'_>) -> Result<Self> {
        Self::verify(source, &ChainFiles::list(source, &mut Vec::new())?, 1)
    }

    /// Verifies from roster `first` on. The roster before that is taken on trust, so pass more than 1
    /// only where it is known to be the base's own.
    pub fn verify(source: &Source<'_>, files: &ChainFiles, first: u32) -> Result<Self> {
        let mut chain = Self::default();
        let given = if first > 1 { files.read(source, first - 1)?.ok() } else { None };
        for serial in first..=files.newest_serial().unwrap_or(0) {
            let before = chain.links.last().or(given.as_ref());
            let (serial, reason) = match before.and_then(|link| link.awaits.as_ref()) {
                Some(awaited) => (serial - 1, format!("is not the last, but still needs {awaited}")),
                None => match files.read(source, serial)?.and_then(|link| link.verified(serial, before)) {
                    Ok(link) => {
                        chain.links.push(link);
                        continue;
                    }
                    Err(reason) => (serial, reason),
                },
            };
            chain.links.retain(|link| link.roster.serial < serial);
            let help = format!(
                "restore {ROSTERS_PATH}/ from git; if two branches both signed, run `agentguard sign --rebase`"
            );
            chain.defect = Some(
                Finding::new(Rule::SignatureInvalid, format!("roster {serial} {reason}"))
                    .in_file(&roster_path(serial))
                    .help(help),
            );
            break;
        }
        Ok(chain)
    }

    pub fn links(&self) -> &[Link] {
        &self.links
    }

    pub fn newest(&self) -> Option<&Link> {
        self.links.last()
    }

    pub fn pending(&self) -> Option<&Link> {
        self.newest().filter(|link| link.awaits.is_some())
    }

    /// The rosters that have all their signatures.
    pub fn complete(&self) -> &[Link] {
        &self.links[..self.links.len() - usize::from(self.pending().is_some())]
    }

    pub fn link(&self, serial: u32) -> Option<&Link> {
        self.links.iter().find(|link| link.roster.serial == serial)
    }

    /// Whether the rosters before the oldest verified one were skipped.
    pub fn is_partial(&self) -> bool {
        self.links.first().is_some_and(|link| link.roster.serial > 1)
    }
}
