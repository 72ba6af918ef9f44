//! The hash record: the roster's current hash and every earlier one.

use std::collections::HashSet;
use std::fmt::Write as _;

use crate::digest::Digest;
use crate::text::{Flaw, Located, Spot, Text};

pub(crate) const RECORD_PATH: &str = ".agents_verification_sha";
const CURRENT: &str = "agent_sha256";
const PREVIOUS: &str = "previous_sha256";
const TIME: &str = "generated_at";
const HELP: &str = "run `agentguard rehash`, and commit what it writes";

#[derive(Clone, Debug, Default)]
pub(crate) struct HashRecord {
    pub current: Option<Located<Digest>>,
    /// Every hash in the file, in its order: both sides' where a merge left a conflict.
    hashes: Vec<Digest>,
    known: HashSet<Digest>,
    /// Lines of people's own, which a rewrite keeps.
    comments: Vec<String>,
    pub flaw: Option<Flaw>,
}

impl HashRecord {
    /// Salvages what it can from a damaged record, so that `rehash` loses no hash.
    pub fn read(bytes: &[u8]) -> Self {
        let mut record = Self::default();
        let text = match Text::decode(bytes) {
            Ok(text) => text,
            Err(flaw) => {
                return Self {
                    flaw: Some(flaw),
                    ..record
                };
            }
        };
        for line in text
            .lines()
            .map(|line| line.trim())
            .filter(|line| !line.text.is_empty())
        {
            let (key, value) = line.text.split_once('=').unwrap_or((line.text, ""));
            let key = key.trim().to_ascii_lowercase();
            let problem = match (key.as_str(), unwrapped(value).parse::<Digest>()) {
                _ if line.text.starts_with('#') => {
                    record.comments.push(line.text.to_owned());
                    None
                }
                (TIME, _) => None,
                (CURRENT | PREVIOUS, Ok(hash)) => {
                    record.add(hash);
                    let value = line.after(line.text.len() - value.len()).trim();
                    let rival = key == CURRENT
                        && record
                            .current
                            .get_or_insert(text.located(hash, value.range()))
                            .value
                            != hash;
                    rival.then_some("the hash record names two current hashes")
                }
                (CURRENT | PREVIOUS, Err(_)) => {
                    Some("the hash record holds a hash that is not 64 hex digits")
                }
                _ if line.text.starts_with("<<<<<<<") => {
                    Some("the hash record holds a merge conflict")
                }
                _ => Some("the hash record holds a line that is not part of its format"),
            };
            if let Some(problem) = problem {
                record
                    .flaw
                    .get_or_insert_with(|| Flaw::new(text.spot(line.range()), problem, HELP));
            }
        }
        if record.current.is_none() {
            record.flaw.get_or_insert_with(|| {
                Flaw::new(
                    Spot::START,
                    format!("the hash record has no `{CURRENT}=` line"),
                    HELP,
                )
            });
        }
        record
    }

    pub fn knows(&self, hash: &Digest) -> bool {
        self.known.contains(hash)
    }

    pub fn is_current(&self, hash: &Digest) -> bool {
        self.flaw.is_none()
            && self
                .current
                .as_ref()
                .is_some_and(|current| current.value == *hash)
    }

    /// Takes in another record's hashes, and says whether any was new.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let before = self.hashes.len();
        other.hashes.iter().for_each(|hash| self.add(*hash));
        self.hashes.len() > before
    }

    /// The file that makes `hash` current and keeps every other as an earlier one.
    pub fn render(&self, hash: Digest, now: &str) -> String {
        let mut file: String = self
            .comments
            .iter()
            .map(|comment| format!("{comment}\n"))
            .collect();
        let _ = write!(file, "{CURRENT}={hash}\n{TIME}={now}\n");
        for earlier in self.hashes.iter().filter(|earlier| **earlier != hash) {
            let _ = writeln!(file, "{PREVIOUS}={earlier}");
        }
        file
    }

    fn add(&mut self, hash: Digest) {
        if self.known.insert(hash) {
            self.hashes.push(hash);
        }
    }
}

/// A value without the quotes or the comment that someone gave it by hand.
fn unwrapped(value: &str) -> &str {
    value
        .split('#')
        .next()
        .unwrap_or(value)
        .trim()
        .trim_matches(['"', '\''])
}
