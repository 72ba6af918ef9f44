//! A finding is plain data; the renderers decide how it looks.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Rule, Severity};
use crate::digest::Digest;
use crate::text::{Flaw, Spot};

/// One thing that is wrong, where, and how to mend it. Its strings can hold any text from the
/// files under check, so escape them for wherever you show them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that was broken.
    pub rule: Rule,
    /// Whether it fails the check.
    pub severity: Severity,
    /// What is wrong, in a sentence.
    pub message: String,
    /// The file, relative to the repository if it is inside it.
    pub path: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// In characters, counted from 1.
    pub column: Option<u32>,
    /// The role or agent concerned.
    pub role: Option<String>,
    /// What would have passed.
    pub expected: Option<String>,
    /// What is there.
    pub found: Option<String>,
    /// The fix.
    pub help: String,
    /// The commit that was read, where the check read commits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The ref being pushed, or the branch that was checked.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip)]
    pub(crate) width: u32,
    /// Shown under the quoted line.
    #[serde(skip)]
    pub(crate) label: Option<String>,
    #[serde(skip)]
    pub(crate) quote: Option<String>,
    /// The change that a signature would approve.
    #[serde(skip)]
    pub(crate) change: Option<Box<ChangeId>>,
    /// A request lists that change, whether or not the check heeds it.
    #[serde(skip)]
    pub(crate) is_requested: bool,
    /// Of `not-covered`: the rule that a newer coverage would refuse it by.
    #[serde(skip)]
    pub(crate) uncovered: Option<Rule>,
}

/// Tells one change from another, wherever its lines move and whatever it is compared with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ChangeId {
    /// Of the subject, the fact and its new value.
    pub digest: Digest,
    /// The subject's name, or else its file.
    pub owner: String,
    /// It is about a subject as a whole.
    pub is_whole: bool,
}

impl ChangeId {
    /// Whether they are one change, or one is about a whole subject and the other about a fact of it.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.digest == other.digest
            || (self.owner == other.owner && self.is_whole != other.is_whole)
    }
}

impl Finding {
    pub(crate) fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.default_severity(),
            message: message.into(),
            path: None,
            line: None,
            column: None,
            role: None,
            expected: None,
            found: None,
            help: String::new(),
            commit: None,
            reference: None,
            width: 0,
            label: None,
            quote: None,
            change: None,
            is_requested: false,
            uncovered: None,
        }
    }

    pub(crate) fn from_flaw(rule: Rule, path: &str, flaw: Flaw) -> Self {
        Self::new(
            if flaw.over_limit {
                Rule::LimitExceeded
            } else {
                rule
            },
            flaw.message,
        )
        .at(path, flaw.at)
        .help(flaw.help)
    }

    pub(crate) fn at(self, path: &str, spot: Spot) -> Self {
        let spot = if spot.line == 0 { Spot::START } else { spot };
        Self {
            path: Some(path.to_owned()),
            line: Some(spot.line),
            column: Some(spot.column),
            width: spot.width,
            ..self
        }
    }

    pub(crate) fn in_file(self, path: &str) -> Self {
        self.at(path, Spot::START)
    }

    pub(crate) fn role(self, role: impl ToString) -> Self {
        Self {
            role: Some(role.to_string()),
            ..self
        }
    }

    pub(crate) fn values(self, expected: impl ToString, found: impl ToString) -> Self {
        Self {
            expected: Some(expected.to_string()),
            found: Some(found.to_string()),
            ..self
        }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: help.into(),
            ..self
        }
    }

    pub(crate) fn label(self, label: impl Into<String>) -> Self {
        Self {
            label: Some(label.into()),
            ..self
        }
    }

    /// For a finding that a signature mends, and that comes from no comparison.
    pub(crate) fn needs_a_key(self) -> Self {
        let identity = serde_json::json!([self.path, self.role, self.rule, self.found]).to_string();
        let owner = self.role.clone().or(self.path.clone()).unwrap_or_default();
        let change = ChangeId {
            digest: Digest::of_bytes(identity.as_bytes()),
            owner,
            is_whole: true,
        };
        Self {
            change: Some(Box::new(change)),
            ..self
        }
    }

    pub(crate) fn warning_if(self, lenient: bool) -> Self {
        if lenient {
            Self {
                severity: Severity::Warning,
                ..self
            }
        } else {
            self
        }
    }

    /// Whether this finding fails the check.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// `path:line:column`, as far as they are known.
    pub(crate) fn place(&self) -> Option<String> {
        let numbers = [self.line, self.column]
            .into_iter()
            .flatten()
            .map(|number| format!(":{number}"));
        Some(format!(
            "{}{}",
            self.path.as_ref()?,
            numbers.collect::<String>()
        ))
    }
}

impl fmt::Display for Finding {
    /// One line, safe for a terminal.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self
            .place()
            .map(|place| format!(" ({place})"))
            .unwrap_or_default();
        let label = self
            .label
            .as_ref()
            .map(|label| format!(": {label}"))
            .unwrap_or_default();
        let line = format!(
            "{}[{}]: {}{label}{place}; {}",
            self.severity, self.rule, self.message, self.help
        );
        f.write_str(&super::escape::terminal(&line))
    }
}
