//! The chain of signed rosters, verified link by link.

use std::collections::BTreeMap;

use super::signed::Unreadable;
use super::{Policy, PublicKey, SignedRoster};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::report::{Finding, Rule};
use crate::roster::RoleId;
use crate::source::{File, Globs, Source};
use crate::text::joined;

pub(crate) const ROSTERS_PATH: &str = ".agentguard/rosters";
/// Room for the digests of several hundred thousand adopted packets.
const MAX_ROSTER_BYTES: u64 = 64 << 20;
const MAX_SIGNATURE_BYTES: u64 = 16 << 10;

pub(crate) fn roster_path(serial: u32) -> String {
    format!("{ROSTERS_PATH}/{serial:04}.json")
}

pub(crate) fn signature_path(serial: u32, signer: &str, key: &PublicKey) -> String {
    let name: String =
        RoleId::loosely(signer).as_str().chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
    format!("{ROSTERS_PATH}/{serial:04}.{}.{}.sig", if name.is_empty() { "signer" } else { &name }, key.id())
}

/// The files of a chain, not yet read.
#[derive(Default)]
pub(crate) struct ChainFiles {
    rosters: BTreeMap<u32, File>,
    signatures: BTreeMap<u32, Vec<File>>,
}

impl ChainFiles {
    pub fn list(source: &Source<'_>, problems: &mut Vec<Finding>) -> Result<Self> {
        let mut chain = Self::default();
        for file in source.find(&Globs::new([ROSTERS_PATH])?, problems)? {
            let name = file.path.get(ROSTERS_PATH.len() + 1..).unwrap_or_default().to_ascii_lowercase();
            let Some((number, rest)) = name.split_once('.').filter(|_| !name.contains('/')) else { continue };
            let is_canonical = number.len() == 4 || (number.len() > 4 && !number.starts_with('0'));
            let Some(serial) = number.parse().ok().filter(|_| is_canonical && !number.starts_with('+')) else {
                continue;
            };
            if rest == "json" {
                chain.rosters.insert(serial, file);
            } else if rest.ends_with("sig") {
                chain.signatures.entry(serial).or_default().push(file);
            }
        }
        Ok(chain)
    }

    pub fn newest_serial(&self) -> Option<u32> {
        self.rosters.keys().next_back().copied()
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &File> {
        self.signatures.values().flatten().chain(self.rosters.values())
    }

    pub fn signatures_of(&self, serial: u32) -> &[File] {
        self.signatures.get(&serial).map_or(&[], Vec::as_slice)
    }

    /// Whether git's own ids show roster `serial` and each of its signatures in `other` to be here too.
    pub fn repeats(&self, other: &Self, serial: u32) -> bool {
        let ours = self.signatures_of(serial);
        self.rosters.get(&serial).zip(other.rosters.get(&serial)).is_some_and(|(a, b)| a.is_same_blob(b))
            && other.signatures_of(serial).iter().all(|theirs| ours.iter().any(|file| file.is_same_blob(theirs)))
    }

    pub fn digest_of(&self, source: &Source<'_>, serial: u32) -> Result<Option<Digest>> {
        Ok(self.bytes_of(source, serial)?.map(|bytes| Digest::of_bytes(&bytes)))
    }

    pub fn bytes_of(&self, source: &Source<'_>, serial: u32) -> Result<Option<Vec<u8>>> {
        self.rosters.get(&serial).map_or(Ok(None), |file| source.read_up_to(file, MAX_ROSTER_BYTES, &mut Vec::new()))
    }

    /// One roster with the keys that signed it, whether or not anyone trusts them.
    pub fn read(&self, source: &Source<'_>, serial: u32) -> Result<Result<Link, String>> {
        let Some(bytes) = self.bytes_of(source, serial)? else { return Ok(Err("is missing or too large".into())) };
        let roster = match SignedRoster::read(&bytes) {
            Ok(roster) => roster,
            Err(Unreadable::Malformed(_))
                if bytes.starts_with(b"<<<<<<<") || memchr::memmem::find(&bytes, b"\n<<<<<<<").is_some() =>
            {
                return Ok(Err("holds a merge conflict".into()));
            }
            Err(Unreadable::Malformed(reason)) => return Ok(Err(format!("is malformed: {reason}"))),
            Err(Unreadable::Unknown(reason)) => {
                return Err(Error::new(format!("cannot read {}: {reason}", roster_path(serial)))
                    .with_help("upgrade agentguard; if no newer release wrote the file, restore it from git"));
            }
        };
        let mut keys = Vec::new();
        for file in self.signatures_of(serial) {
            let signature = source.read_up_to(file, MAX_SIGNATURE_BYTES, &mut Vec::new())?;
            keys.extend(signature.and_then(|signature| PublicKey::that_signed(&bytes, &signature)));
        }
        if keys.is_empty() && bytes.contains(&b'\r') {
            return Ok(Err("has had its line ends changed, which `.agentguard/.gitattributes` should prevent".into()));
        }
        Ok(Ok(Link { digest: Digest::of_bytes(&bytes), roster, keys, signers: Vec::new(), awaits: None }))
    }
}

pub(crate) struct Link {
    pub roster: SignedRoster,
    pub digest: Digest,
    /// Once the link is verified, only keys that it or the roster before it names.
    pub keys: Vec<PublicKey>,
    pub signers: Vec<String>,
    /// The signatures that it still needs, in words.
    pub awaits: Option<String>,
}

impl Link {
    /// For trying out a roster before anyone signs it.
    pub fn unsigned(roster: SignedRoster) -> Self {
        Self {
            digest: Digest::of_bytes(&roster.to_bytes()),
            roster,
            keys: Vec::new(),
            signers: Vec::new(),
            awaits: None,
        }
    }

    /// "roster 3, signed by alice".
    pub fn credit(&self) -> String {
        format!("roster {}, signed by {}", self.roster.serial, joined(&self.signers))
    }

    /// Checks the link against the one before it, which must be complete.
    fn verified(mut self, serial: u32, before: Option<&Self>) -> Result<Self, String> {
        let own = &self.roster.policy;
        own.validate().map_err(|(_, reason)| format!("has an invalid policy: {reason}"))?;
        if self.roster.serial != serial || self.roster.previous != before.map(|link| link.digest) {
            return Err("does not follow the roster before it".into());
        }
        let trusted = before.map_or(own, |link| &link.roster.policy);
        if trusted.owners_of(&self.keys).is_empty() {
            return Err(format!(
                "has no valid signature by {}",
                trusted.signers.keys().cloned().collect::<Vec<_>>().join(" or ")
            ));
        }
        self.awaits = shortfall(trusted, &self.keys).or_else(|| shortfall(own, &self.keys));
        self.keys.retain(|key| trusted.owner_of(key).or(own.owner_of(key)).is_some());
        self.signers =
            trusted.owners_of(&self.keys).union(&own.owners_of(&self.keys)).map(|name| (*name).to_owned()).collect();
        Ok(self)
    }
}

fn shortfall(policy: &Policy, keys: &[PublicKey]) -> Option<String> {
    let signed = policy.owners_of(keys);
    let missing = policy.threshold.checked_sub(signed.len()).filter(|missing| *missing > 0)?;
    let others = policy.keys().filter(|(name, _)| !signed.contains(name.as_str()));
    Some(format!("{missing} more of {}", joined(others.map(|(name, key)| format!("{name} (key {})", key.id())))))
}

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
