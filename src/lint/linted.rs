//! The result of linting one file.

use serde::Serialize;

use crate::facts::Subject;
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::Located;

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

    pub fn status(&self) -> Status {
        let has = |rule| {
            self.findings
                .iter()
                .any(|finding| finding.rule == rule && finding.is_error())
        };
        if has(Rule::ColorMissing) {
            Status::MissingColor
        } else if has(Rule::ColorInvalid) {
            Status::InvalidColor
        } else if self.findings.iter().any(Finding::is_error) {
            Status::Other
        } else {
            Status::Compliant
        }
    }

    pub fn recommended_colour(&self) -> Option<&'static str> {
        <[_; 1]>::try_from(&self.fitting_colours[..])
            .ok()
            .map(|[only]| only)
    }
}
