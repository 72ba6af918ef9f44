//! A finding is plain data; the renderers decide how it looks.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::{ChangeId, Consent, Standing};
use crate::digest::Digest;
use crate::rules::{Rule, Severity};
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
    /// Present where signing is a way to mend it.
    #[serde(skip)]
    pub(crate) consent: Option<Consent>,
    /// For a symlink that cannot be followed: the digest of its text, by which it can be signed.
    #[serde(skip)]
    pub(crate) link: Option<Box<Digest>>,
    #[serde(skip)]
    pub(crate) standing: Standing,
    /// It comes from the organisation's policy, so the repository's own `rules` cannot lower it.
    #[serde(skip)]
    pub(crate) is_the_organisations: bool,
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
            help: rule.usual_help().to_owned(),
            commit: None,
            reference: None,
            width: 0,
            label: None,
            quote: None,
            change: None,
            is_requested: false,
            consent: None,
            link: None,
            standing: Standing::New,
            is_the_organisations: false,
        }
    }

    pub(crate) fn from_flaw(rule: Rule, path: &str, flaw: Flaw) -> Self {
        Self::new(
            if flaw.over_limit {
                Rule::LimitExceeded
            } else if flaw.is_of_a_link {
                Rule::PathUnsafe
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
    pub(crate) fn needs_a_key(self, consent: Consent) -> Self {
        let outcome = serde_json::json!([self.rule, self.found]);
        let path = self.path.as_deref().unwrap_or_default();
        Self {
            change: Some(Box::new(ChangeId::new(
                path,
                self.role.as_deref(),
                &outcome,
                true,
            ))),
            consent: Some(consent),
            ..self
        }
    }

    /// For a mild case of a rule that is otherwise an error, such as a wrong type for `color`.
    pub(crate) fn warning_if(self, is_mild: bool) -> Self {
        if is_mild {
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
