//! SHA-256 digests.

use std::fmt;
use std::io::BufRead as _;
use std::str::FromStr;

use sha2::{Digest as _, Sha256};

use crate::stored::stored_as_string;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Digest([u8; 32]);

impl Digest {
    /// Digests as people list them, with commas. CI services set a variable that has no value to the
    /// empty string.
    pub fn list(values: &[String], origin: &str) -> crate::error::Result<Vec<Self>> {
        let invalid = |reason| {
            crate::error::Error::new(format!("invalid {origin}: {reason}"))
                .with_help("`agentguard log` prints each roster's digest")
        };
        let words = values.iter().flat_map(|list| list.split(','));
        words
            .filter(|word| !word.trim().is_empty())
            .map(|word| word.parse().map_err(invalid))
            .collect()
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// With the file's size. It may be larger than memory.
    pub fn of_file(path: &std::path::Path) -> std::io::Result<(Self, usize)> {
        let mut file = std::io::BufReader::new(std::fs::File::open(path)?);
        let (mut hasher, mut size) = (Sha256::new(), 0);
        while let chunk @ [_, ..] = file.fill_buf()? {
            let length = chunk.len();
            hasher.update(chunk);
            file.consume(length);
            size += length;
        }
        Ok((Self(hasher.finalize().into()), size))
    }

    /// Reads CRLF and CR as LF, so that a checkout's line ends do not matter.
    pub fn of_text(mut bytes: &[u8]) -> Self {
        let mut hasher = Sha256::new();
        while let Some(cr) = memchr::memchr(b'\r', bytes) {
            hasher.update(&bytes[..cr]);
            hasher.update(b"\n");
            bytes = &bytes[cr + 1..];
            bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
        }
        hasher.update(bytes);
        Self(hasher.finalize().into())
    }

    /// Reads CRLF as LF, as a checkout may write it. A lone CR stays: to a shell it is no line end.
    pub fn of_lines(bytes: &[u8]) -> Self {
        let mut hasher = Sha256::new();
        let mut start = 0;
        for cr in memchr::memmem::find_iter(bytes, b"\r\n") {
            hasher.update(&bytes[start..cr]);
            start = cr + 1;
        }
        hasher.update(&bytes[start..]);
        Self(hasher.finalize().into())
    }

    pub fn of_json(value: &serde_json::Value) -> Self {
        Self::of_bytes(value.to_string().as_bytes())
    }

    /// Packets must spell their hash exactly as the schemas say.
    pub fn from_lower_hex(text: &str) -> Option<Self> {
        let digits: &[u8; 64] = text.as_bytes().try_into().ok()?;
        let nibble = |digit: u8| match digit {
            b'0'..=b'9' => Some(digit - b'0'),
            b'a'..=b'f' => Some(digit - b'a' + 10),
            _ => None,
        };
        let mut bytes = [0; 32];
        for (byte, pair) in bytes.iter_mut().zip(digits.chunks_exact(2)) {
            *byte = nibble(pair[0])? << 4 | nibble(pair[1])?;
        }
        Some(Self(bytes))
    }

    pub fn short(&self) -> String {
        self.to_string()[..12].to_owned()
    }
}

impl From<Sha256> for Digest {
    fn from(hasher: Sha256) -> Self {
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::from_lower_hex(&text.trim().to_ascii_lowercase()).ok_or("expected 64 hex digits")
    }
}

stored_as_string!(Digest, "pattern": "^[0-9a-f]{64}$");
