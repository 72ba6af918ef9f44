//! The result of linting one file.

use serde::Serialize;

use crate::facts::Subject;
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{Located, Spot};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Compliant,
    MissingColor,
    InvalidColor,
    Other,
}

/// What the linter makes of one file.
#[derive(Default)]
pub(crate) struct Linted {
    pub path: String,
    pub definition: Option<Subject>,
    pub colour: Option<String>,
    /// Several where keywords tie, and none where there are none.
    pub fitting_colours: Vec<&'static str>,
    /// Exact lines that the file lacks.
    pub additions: Vec<String>,
    pub findings: Vec<Finding>,
    /// The skills that it preloads.
    pub(super) skills: Vec<Located<String>>,
}

impl Linted {
    /// For a file whose bytes could not be had.
    pub fn unread(problem: Finding) -> Self {
        Self {
            path: problem.path.clone().unwrap_or_default(),
            findings: vec![problem],
            ..Self::default()
        }
    }

    /// Adds a finding about this file. It is returned for a caller that has more to set.
    pub(super) fn report(
        &mut self,
        rule: Rule,
        at: Spot,
        message: &str,
        help: &str,
    ) -> &mut Finding {
        let finding = Finding::new(rule, message).at(&self.path, at);
        self.findings.push_mut(finding.help(help))
    }

    pub fn has_error(&self, rule: Rule) -> bool {
        let mut errors = self.findings.iter().filter(|finding| finding.is_error());
        errors.any(|error| error.rule == rule)
    }

    pub fn status(&self) -> Status {
        if self.has_error(Rule::ColorMissing) {
            Status::MissingColor
        } else if self.has_error(Rule::ColorInvalid) {
            Status::InvalidColor
        } else if self.findings.iter().any(Finding::is_error) {
            Status::Other
        } else {
            Status::Compliant
        }
    }

    /// The fitting colour, if there is exactly one.
    pub fn recommended_colour(&self) -> Option<&'static str> {
        match self.fitting_colours[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}
