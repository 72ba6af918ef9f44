//! A reader's result, which cannot be had without a decision about its problems.

use super::Finding;
use crate::error::{Error, Result};

/// What could be read, and the findings that say what could not.
#[must_use]
pub(crate) struct Partial<T> {
    value: T,
    problems: Vec<Finding>,
}

impl<T> Partial<T> {
    pub fn new(value: T, problems: Vec<Finding>) -> Self {
        Self { value, problems }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Partial<U> {
        Partial::new(change(self.value), self.problems)
    }

    /// Gives the value, and adds the problems to those of the caller.
    pub fn report_to(self, findings: &mut Vec<Finding>) -> T {
        findings.extend(self.problems);
        self.value
    }

    /// For a caller with no report to add to: any problem means that it cannot go on.
    pub fn complete(self) -> Result<T> {
        let Some(problem) = self.problems.into_iter().next() else {
            return Ok(self.value);
        };
        let place = problem.place().unwrap_or_default();
        Err(Error::new(format!("{place}: {}", problem.message)).with_help(problem.help))
    }

    /// For a folder whose links are followed as a client follows them. A link that is left over leads
    /// nowhere, so the client loads nothing from it.
    pub fn without_dead_links(mut self) -> Self {
        self.problems.retain(|problem| problem.link.is_none());
        self
    }

    /// For what can never turn a refusal into a pass, such as a proposal or a quoted line.
    /// `clippy.toml` forbids this method, so each use has to give its reason.
    pub fn despite_problems(self) -> T {
        self.value
    }
}
