//! The formats in which rosters are stored. Each is frozen on its own: its types and its validation
//! never change. Every format opens as the same working types, and only the newest is written.

mod coverage;
mod masks;
mod policy;
mod v1;
mod v2;

pub(crate) use coverage::{Coverage, Place};
pub(crate) use masks::{has_blanks, respell_masks};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_value::DeserializerError;
pub(crate) use v2::{key_as_stored, value_as_stored};

use super::roster::Roster;
use crate::facts::Client;
use crate::readers::Reader;

pub(crate) enum Unreadable {
    /// No release wrote this, so the check fails.
    Malformed(String),
    /// A later release may have written it, so nothing can be said and the check exits 2.
    Unknown(String),
}

impl From<String> for Unreadable {
    fn from(reason: String) -> Self {
        Self::Malformed(reason)
    }
}

impl From<DeserializerError> for Unreadable {
    fn from(error: DeserializerError) -> Self {
        match error {
            DeserializerError::UnknownField(name, _) => {
                Self::Unknown(format!("unknown field `{name}`"))
            }
            DeserializerError::UnknownVariant(word, _) => {
                Self::Unknown(format!("unknown variant `{word}`"))
            }
            other => Self::Malformed(other.to_string()),
        }
    }
}

/// Finds a client by the id under which rosters store it.
type FindClient<'a> = &'a dyn Fn(&str) -> Result<&'static Client, Unreadable>;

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
        let client = |id: &str| {
            let mut clients = readers.iter().map(|reader| &reader.client);
            clients
                .find(|client| client.id == id)
                .ok_or_else(|| Unreadable::Unknown(format!("unknown variant `{id}` of `harness`")))
        };
        // Nearly every roster is in the newest format, so it is parsed only once.
        if let Ok(stored) = serde_json::from_slice::<v2::Roster>(bytes)
            && stored.version == v2::VERSION
        {
            return stored.open(&client);
        }
        let Versioned { version } =
            serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        if version == v1::VERSION {
            v1::open(parse::<v1::Roster>(bytes)?, &client)
        } else if version == v2::VERSION {
            parse::<v2::Roster>(bytes)?.open(&client)
        } else {
            Err(Unreadable::Unknown(format!(
                "unknown format version {version}"
            )))
        }
    }

    /// The same roster always gives the same bytes, and no hidden character reaches a reviewer's
    /// diff.
    pub fn to_bytes(&self) -> crate::error::Result<Vec<u8>> {
        let stored = v2::Roster::store(self).map_err(
            |(Unreadable::Malformed(reason) | Unreadable::Unknown(reason))| {
                crate::error::Error::new(format!("cannot store the roster: {reason}"))
            },
        )?;
        Ok((crate::report::escape::json(&stored) + "\n").into_bytes())
    }
}

/// serde_json's errors are only text. So a roster that it refuses is parsed again by serde_value,
/// whose errors tell an unknown field from, say, a missing one.
fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Unreadable> {
    serde_json::from_slice(bytes).map_err(|refusal| {
        let again = serde_json::from_slice::<serde_value::Value>(bytes);
        match again.map(|value| value.deserialize_into::<T>().map_err(Unreadable::from)) {
            Ok(Err(unknown @ Unreadable::Unknown(_))) => unknown,
            _ => Unreadable::Malformed(refusal.to_string()),
        }
    })
}
