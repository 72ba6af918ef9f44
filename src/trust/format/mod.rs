//! The formats in which rosters are stored. Each is frozen on its own: its types and its
//! validation never change, and it converts to and from the working types.

mod v1;
mod v2;

use serde::Deserialize;

use super::roster::Roster;
use crate::facts::{Client, Coverage, Key, Kind, Subjects};
use crate::readers::Reader;

pub(crate) enum Unreadable {
    Malformed(String),
    /// Perhaps from a later release, so nothing can be said about it.
    Unknown(String),
}

/// Either format, for the published schema.
#[cfg(test)]
#[derive(schemars::JsonSchema)]
#[serde(untagged)]
#[schemars(title = "agentguard signed roster")]
#[expect(dead_code, reason = "only its schema is used")]
pub(crate) enum Stored {
    Format2(Box<v2::Roster>),
    Format1(Box<v1::Roster>),
}

impl Roster {
    /// `readers` are the clients that a roster may name.
    pub fn read(bytes: &[u8], readers: &[&'static Reader]) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Versioned {
            version: serde_json::Value,
        }
        let client = |id: &str| -> Result<&'static Client, String> {
            let known = readers
                .iter()
                .map(|reader| &reader.client)
                .find(|client| client.id == id);
            known.ok_or_else(|| format!("unknown variant `{id}` of `harness`"))
        };
        // Nearly every roster is in the newest format, so it is parsed only once.
        let newest = match serde_json::from_slice::<v2::Roster>(bytes) {
            Ok(stored) if stored.version == v2::VERSION => {
                return stored.open(client).map_err(classify);
            }
            parsed => parsed
                .err()
                .map(|error| error.to_string())
                .unwrap_or_default(),
        };
        match serde_json::from_slice::<Versioned>(bytes) {
            Ok(Versioned { version }) if version == v1::VERSION => {
                let stored =
                    serde_json::from_slice::<v1::Roster>(bytes).map_err(|error| error.to_string());
                stored
                    .and_then(|stored| v1::open(stored, client))
                    .map_err(classify)
            }
            Ok(Versioned { version }) if version == v2::VERSION => Err(classify(newest)),
            Ok(Versioned { version }) => Err(Unreadable::Unknown(format!(
                "unknown format version {version}"
            ))),
            Err(error) => Err(Unreadable::Malformed(error.to_string())),
        }
    }

    /// The same roster always gives the same bytes, and no hidden character reaches a reviewer's
    /// diff. An error names what the roster's format cannot hold.
    pub fn to_bytes(&self) -> Result<Vec<u8>, String> {
        let json = match self.coverage {
            Coverage::One => crate::report::escape::json(&v1::store(self)?),
            Coverage::Two => crate::report::escape::json(&v2::Roster::of(self)),
        };
        Ok((json + "\n").into_bytes())
    }
}

fn classify(reason: String) -> Unreadable {
    if ["unknown ", "there is no rule"]
        .iter()
        .any(|start| reason.starts_with(start))
    {
        Unreadable::Unknown(reason)
    } else {
        Unreadable::Malformed(reason)
    }
}

impl Coverage {
    /// Whether a roster of this coverage has a place for this fact of such a subject.
    pub fn holds(self, kind: Kind, key: &Key) -> bool {
        self > Self::One || v1::holds(kind, key)
    }

    /// The subjects as a roster of this coverage holds them.
    pub fn narrow(self, subjects: Subjects) -> Subjects {
        if self > Self::One {
            subjects
        } else {
            v1::narrow(subjects)
        }
    }
}
