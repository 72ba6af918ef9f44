//! The chain of signed rosters, verified link by link.

use std::collections::HashMap;
use std::sync::Arc;

use super::files::{ChainFiles, ROSTERS_PATH, roster_path};
use super::link::Link;
use super::organisation::Organisation;
use super::roster::Roster;
use crate::digest::Digest;
use crate::error::Result;
use crate::report::{Finding, Partial};
use crate::rules::Rule;
use crate::source::{ObjectId, Source};

/// The rosters that verify, oldest first. There is at least one, and only the last can await
/// signatures.
pub(crate) struct Chain {
    links: Vec<Arc<Link>>,
}

impl Chain {
    /// The rosters of a source up to the first one that does not verify. A check of that source
    /// uses `verify` instead, which also says why a roster does not verify.
    #[expect(
        clippy::disallowed_methods,
        reason = "what does not verify is left out, and so authorises nothing"
    )]
    pub fn verified_part(source: &Source<'_>) -> Result<Option<Self>> {
        Ok(Self::verify(source, &ChainFiles::listed_in(source)?, 1)?.despite_problems())
    }

    /// Verifies from roster `first` on. The roster before that is taken on trust, so pass more than
    /// 1 only where it is known to be the base's own. A problem says why the chain stops before its
    /// files do.
    pub fn verify(
        source: &Source<'_>,
        files: &ChainFiles,
        first: u32,
    ) -> Result<Partial<Option<Self>>> {
        let (mut links, mut problems) = (Vec::<Arc<Link>>::new(), Vec::new());
        let given = if first > 1 {
            files.read(source, first - 1)?.ok()
        } else {
            None
        };
        for serial in first..=files.newest_serial().unwrap_or(0) {
            if let Some(awaited) = links.last().and_then(|link| link.awaits.as_ref()) {
                let reason = format!("is not the last, but still needs {awaited}");
                problems.push(invalid(serial - 1, &reason));
                links.pop();
                break;
            }
            let before = links.last().map(|link| (&link.roster, link.digest));
            let before = before.or(given.as_ref().map(|given| (&given.roster, given.digest)));
            match verified(source, files, serial, before)? {
                Ok(link)
                    if before.is_some_and(|(before, _)| link.roster.coverage < before.coverage) =>
                {
                    problems.push(covers_less(serial));
                    break;
                }
                Ok(link) => links.push(link),
                Err(reason) => {
                    problems.push(invalid(serial, &reason));
                    break;
                }
            }
        }
        let chain = (!links.is_empty()).then_some(Self { links });
        Ok(Partial::new(chain, problems))
    }

    pub fn links(&self) -> &[Arc<Link>] {
        &self.links
    }

    pub fn newest(&self) -> &Link {
        self.links.last().expect("`verify` makes no empty chain")
    }

    pub fn pending(&self) -> Option<&Link> {
        Some(self.newest()).filter(|link| link.awaits.is_some())
    }

    /// The rosters that have all their signatures.
    pub fn complete(&self) -> &[Arc<Link>] {
        &self.links[..self.links.len() - usize::from(self.pending().is_some())]
    }

    /// `None` if even the first roster awaits signatures.
    pub fn without_pending(mut self) -> Option<Self> {
        self.links.truncate(self.complete().len());
        (!self.links.is_empty()).then_some(self)
    }

    /// Has every roster rank the organisation's models too.
    pub fn join(&mut self, organisation: &Organisation) {
        let models = &organisation.policy.models;
        for link in &mut self.links {
            // A link may be shared with other checks of this run, so changing one copies it.
            if link.roster.policy.org_models != *models {
                Arc::make_mut(link).roster.policy.org_models = models.clone();
            }
        }
    }

    pub fn link(&self, serial: u32) -> Option<&Link> {
        let mut links = self.links.iter().map(Arc::as_ref);
        links.find(|link| link.roster.serial == serial)
    }

    pub fn holds(&self, digest: Digest) -> bool {
        self.links.iter().any(|link| link.digest == digest)
    }

    /// Whether the rosters before the oldest verified one were skipped.
    pub fn skips_old_rosters(&self) -> bool {
        self.links[0].roster.serial > 1
    }
}

/// The links that this run has verified: by serial, the digest of the roster before, and the blobs
/// of the roster and its signatures.
type Verified = HashMap<(u32, Option<Digest>, Vec<ObjectId>), Arc<Link>>;

/// A push can hold a different long chain at each of its refs.
const MAX_VERIFIED: usize = 2000;

fn verified(
    source: &Source<'_>,
    files: &ChainFiles,
    serial: u32,
    before: Option<(&Roster, Digest)>,
) -> Result<Result<Arc<Link>, String>> {
    let previous = before.map(|(_, digest)| digest);
    let key = files.blobs_of(serial).map(|ids| (serial, previous, ids));
    let memo = source.memos().zip(key);
    if let Some((memos, key)) = &memo
        && let Some(link) = memos.of_type::<Verified>().get(key)
    {
        return Ok(Ok(link.clone()));
    }
    let read = files.read(source, serial)?;
    let link = read.and_then(|read| read.verify(serial, before).map(Arc::new));
    if let (Some((memos, key)), Ok(link)) = (memo, &link) {
        let mut verified = memos.of_type::<Verified>();
        if verified.len() < MAX_VERIFIED {
            verified.insert(key, link.clone());
        }
    }
    Ok(link)
}

fn invalid(serial: u32, reason: &str) -> Finding {
    Finding::new(Rule::SignatureInvalid, format!("roster {serial} {reason}"))
        .in_file(&roster_path(serial))
        .help(format!("restore {ROSTERS_PATH}/ from git; if two branches both signed, run `agentguard sign --rebase`"))
}

fn covers_less(serial: u32) -> Finding {
    let message = format!("roster {serial} has a lower coverage than the one before it");
    let help = "remove it and its signatures, and run `agentguard sign` again; a chain never goes back to an older format";
    let finding = Finding::new(Rule::TrustBroken, message);
    finding.in_file(&roster_path(serial)).help(help)
}
