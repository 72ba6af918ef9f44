//! A subject that a requirement lets off, such as a triage bot that is public by design.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::facts::Subject;
use crate::facts::grants::covers;
use crate::source::Globs;
use crate::stored::{is_default, or_default};
use crate::text::{joined, span_of};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Exception {
    /// Names as `inventory` prints them, in which `*` is any text.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub roles: BTreeSet<String>,
    /// Globs of files.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub paths: BTreeSet<String>,
    /// The digest of the first roster of the one repository that it is for.
    #[serde(skip_serializing_if = "is_default")]
    pub chain: Option<Digest>,
    /// Its last day in UTC, or an RFC 3339 time.
    #[serde(skip_serializing_if = "is_default")]
    pub until: Option<String>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub reason: String,
}

impl Exception {
    /// Unlike in a requirement, separators count here. Otherwise `triage.yml/*` would let off a new
    /// workflow named `triage.yml-2.yml`.
    pub(super) fn is_for(&self, subject: &Subject, chain: Option<Digest>) -> bool {
        let plain = |name: &str| name.trim().to_lowercase().replace([' ', '_'], "-");
        let has_the_name = |pattern: &String| {
            subject.kind.is_named() && covers(&plain(pattern), &plain(&subject.label()))
        };
        (self.chain.is_none() || self.chain == chain)
            && (self.roles.is_empty() || self.roles.iter().any(has_the_name))
            && (self.paths.is_empty()
                || Globs::new(&self.paths).is_ok_and(|globs| globs.matches(&subject.path)))
    }

    /// Whether this lets off the same subjects as `other`, for at least as long.
    pub fn includes(&self, other: &Self) -> bool {
        (&self.roles, &self.paths, self.chain) == (&other.roles, &other.paths, other.chain)
            && self.end() >= other.end()
    }

    pub(super) fn end(&self) -> Timestamp {
        match &self.until {
            Some(text) => span_of(text).map_or(Timestamp::MIN, |span| span.end),
            None => Timestamp::MAX,
        }
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        if self.roles.is_empty() && self.paths.is_empty() {
            return Err("an exception needs `roles` or `paths`".to_owned());
        }
        if let Some(text) = self.until.as_ref().filter(|text| span_of(text).is_none()) {
            return Err(format!(
                "`{text}` is no end for an exception; write its last day, such as 2027-06-30"
            ));
        }
        Globs::new(&self.paths)
            .map(drop)
            .map_err(|error| error.to_string())
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = vec![joined(&self.roles)];
        parts.extend((!self.paths.is_empty()).then(|| format!("in {}", joined(&self.paths))));
        parts.extend(self.chain.map(|chain| format!("of the chain {chain}")));
        parts.extend(self.until.as_ref().map(|end| format!("until {end}")));
        parts.extend((!self.reason.is_empty()).then(|| format!("({})", self.reason)));
        f.write_str(parts.join(" ").trim())
    }
}
