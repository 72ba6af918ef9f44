//! The hash record: the role table's current hash and every earlier one.

use std::collections::HashSet;
use std::fmt::Write as _;

use crate::digest::Digest;
use crate::text::{Flaw, Located, Piece, Spot, Text};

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
        match Text::decode(bytes) {
            Ok(text) => {
                for line in text.lines().map(|line| line.trim()) {
                    if let Err(problem) = record.read_line(&text, line) {
                        record.complain(text.spot(line.range()), problem);
                    }
                }
            }
            Err(flaw) => record.flaw = Some(flaw),
        }
        if record.current.is_none() {
            let problem = format!("the hash record has no `{CURRENT}=` line");
            record.complain(Spot::START, &problem);
        }
        record
    }

    fn read_line(&mut self, text: &Text<'_>, line: Piece<'_>) -> Result<(), &'static str> {
        let (key, value) = line.text.split_once('=').unwrap_or((line.text, ""));
        match key.trim().to_ascii_lowercase().as_str() {
            _ if line.text.is_empty() => {}
            _ if line.text.starts_with('#') => self.comments.push(line.text.to_owned()),
            TIME => {}
            key @ (CURRENT | PREVIOUS) => {
                let Ok(hash) = unwrapped(value).parse::<Digest>() else {
                    return Err("the hash record holds a hash that is not 64 hex digits");
                };
                self.add(hash);
                let value = line.after(line.text.len() - value.len()).trim();
                let located = || text.located(hash, value.range());
                if key == CURRENT && self.current.get_or_insert_with(located).value != hash {
                    return Err("the hash record names two current hashes");
                }
            }
            _ if line.text.starts_with("<<<<<<<") => {
                return Err("the hash record holds a merge conflict");
            }
            _ => return Err("the hash record holds a line that is not part of its format"),
        }
        Ok(())
    }

    /// Only the first problem is kept.
    fn complain(&mut self, at: Spot, problem: &str) {
        self.flaw
            .get_or_insert_with(|| Flaw::new(at, problem, HELP));
    }

    pub fn knows(&self, hash: &Digest) -> bool {
        self.known.contains(hash)
    }

    pub fn is_current(&self, hash: &Digest) -> bool {
        self.flaw.is_none() && self.current.as_deref() == Some(hash)
    }

    /// Takes in another record's hashes, and says whether any was new.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let before = self.hashes.len();
        other.hashes.iter().for_each(|hash| self.add(*hash));
        self.hashes.len() > before
    }

    /// The file that makes `hash` current and keeps every other as an earlier one.
    pub fn render(&self, hash: Digest, now: &str) -> String {
        let mut file = String::new();
        for comment in &self.comments {
            let _ = writeln!(file, "{comment}");
        }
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
    let (value, _comment) = value.split_once('#').unwrap_or((value, ""));
    value.trim().trim_matches(['"', '\''])
}
