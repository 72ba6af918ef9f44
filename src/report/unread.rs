//! A file in which a change could have gone unseen.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::finding::Finding;

#[derive(Serialize)]
pub(crate) struct Unread {
    pub path: String,
    pub reason: String,
}

impl Unread {
    /// Each file once.
    pub fn from_problems(problems: &[Finding]) -> Vec<Self> {
        let by_path: BTreeMap<_, _> = problems
            .iter()
            .map(|problem| (problem.path.clone().unwrap_or_default(), &problem.message))
            .collect();
        by_path
            .into_iter()
            .map(|(path, reason)| Self {
                path,
                reason: reason.clone(),
            })
            .collect()
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "could not read all of {}: {}", self.path, self.reason)
    }
}
