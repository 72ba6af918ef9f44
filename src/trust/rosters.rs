//! The numbered rosters of a chain, verified link by link.

use std::collections::HashMap;
use std::sync::Arc;

use super::files::{ChainFiles, MARKER, ROSTERS_PATH, json_path};
use super::format::Coverage;
use super::link::Link;
use super::roster::Roster;
use crate::digest::Digest;
use crate::error::Result;
use crate::report::{Finding, Partial};
use crate::rules::Rule;
use crate::source::{ObjectId, Source};

/// The rosters that verify, oldest first. There is at least one, and only the last can await
/// signatures.
#[derive(Clone)]
pub(crate) struct Rosters {
    pub(super) links: Vec<Arc<Link>>,
    /// The roster that lists the subjects, if it is among those that were skipped.
    skipped_start: Option<Arc<Link>>,
}

impl Rosters {
    /// Those of a source up to the first one that does not verify.
    #[expect(
        clippy::disallowed_methods,
        reason = "what does not verify is left out, and so authorises nothing"
    )]
    pub fn verified_part(source: &Source<'_>) -> Result<Option<Self>> {
        Ok(Self::verify(source, &ChainFiles::listed_in(source)?, 1)?.despite_problems())
    }

    /// Verifies from roster `first` on. The rosters before that are taken on trust, so pass more than
    /// 1 only where they are known to be the base's own. A problem says why the chain stops before its
    /// files do.
    pub fn verify(
        source: &Source<'_>,
        files: &ChainFiles,
        first: u32,
    ) -> Result<Partial<Option<Self>>> {
        let on_trust = |serial: u32| -> Result<Option<Arc<Link>>> {
            let read = files.read(source, serial)?.ok();
            Ok(read.map(|read| {
                Arc::new(Link {
                    digest: read.digest,
                    ..Link::on_trial(read.roster)
                })
            }))
        };
        let (mut links, mut problems) = (Vec::<Arc<Link>>::new(), Vec::new());
        let given = if first > 1 {
            on_trust(first - 1)?
        } else {
            None
        };
        for serial in first..=files.newest_serial().unwrap_or(0) {
            if let Some(awaited) = links.last().and_then(|link| link.awaits.as_ref()) {
                let reason = format!("is not the last, but still needs {awaited}");
                problems.push(invalid(files, serial - 1, &reason));
                links.pop();
                break;
            }
            let before = links
                .last()
                .or(given.as_ref())
                .map(|link| (&link.roster, link.digest));
            let coverage = before.map_or(Coverage::One, |(before, _)| before.coverage);
            match verified(source, files, serial, before)? {
                Ok(link) if link.roster.coverage < coverage => {
                    problems.push(covers_less(files, serial));
                    break;
                }
                Ok(link) => {
                    let starts_format_3 =
                        coverage < Coverage::Three && link.roster.coverage >= Coverage::Three;
                    if starts_format_3 && !files.has_marker(source, serial)? {
                        problems.push(unmarked(serial));
                    }
                    links.push(link);
                }
                Err(reason) => {
                    problems.push(invalid(files, serial, &reason));
                    break;
                }
            }
        }
        let Some(oldest) = links.first() else {
            return Ok(Partial::new(None, problems));
        };
        let skipped_start = match oldest.roster.subjects_in {
            Some(start) => match on_trust(start)? {
                None => return Self::verify(source, files, 1),
                link => link,
            },
            None => None,
        };
        Ok(Partial::new(
            Some(Self {
                links,
                skipped_start,
            }),
            problems,
        ))
    }

    /// For a summary, which keeps only the newest.
    pub(super) fn of_one(link: Arc<Link>) -> Self {
        Self {
            links: vec![link],
            skipped_start: None,
        }
    }

    pub fn all(&self) -> &[Arc<Link>] {
        &self.links
    }

    pub fn newest(&self) -> &Arc<Link> {
        self.links.last().expect("`verify` makes no empty chain")
    }

    pub fn get(&self, serial: u32) -> Option<&Arc<Link>> {
        let index = serial.checked_sub(self.links[0].roster.serial)?;
        self.links.get(index as usize)
    }

    /// The roster that lists the subjects for `link`.
    pub(super) fn start_of<'a>(&'a self, link: &'a Link) -> &'a Roster {
        let start = self
            .get(link.roster.start())
            .or(self.skipped_start.as_ref());
        start.map_or(&link.roster, |start| &start.roster)
    }

    /// Whether the rosters before the oldest verified one were skipped.
    pub(super) fn skips_some(&self) -> bool {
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

fn invalid(files: &ChainFiles, serial: u32, reason: &str) -> Finding {
    Finding::new(Rule::SignatureInvalid, format!("roster {serial} {reason}"))
        .in_file(&files.path_of(serial))
        .help(format!("restore {ROSTERS_PATH}/ from git; if two branches both signed, run `agentguard sign --rebase`"))
}

fn covers_less(files: &ChainFiles, serial: u32) -> Finding {
    let message = format!("roster {serial} has a lower coverage than the one before it");
    let help = "remove it and its signatures, and run `agentguard sign` again; a chain never goes back to an older format";
    let finding = Finding::new(Rule::TrustBroken, message);
    finding.in_file(&files.path_of(serial)).help(help)
}

fn unmarked(serial: u32) -> Finding {
    let message =
        format!("roster {serial} lacks the file that makes an older release refuse this chain");
    Finding::new(Rule::TrustBroken, message)
        .in_file(&json_path(serial))
        .help(format!(
            "restore it from git; it holds only `{}`",
            MARKER.trim()
        ))
}
