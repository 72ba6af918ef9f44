//! What one check is run on.

use std::path::PathBuf;

use super::baseline::Baseline;
use crate::digest::Digest;
use crate::error::Error;
use crate::source::{ObjectId, Repo, Source};

pub(crate) struct Check<'a> {
    pub repo: &'a Repo,
    pub source: &'a Source<'a>,
    pub baseline: &'a Baseline,
    /// The commits that the source is, or builds on.
    pub tips: &'a [ObjectId],
    /// Rosters that the chain must hold.
    pub trusted: &'a [Digest],
    pub outside_queues: &'a [PathBuf],
    /// Take old rosters that the base also has on trust, to keep commits quick however long the
    /// chain.
    pub skips_old_rosters: bool,
}

pub(crate) fn not_guarded() -> Error {
    Error::new("this repository has no signed roster, so there is nothing to check against")
        .with_help("run `agentguard init`")
}

impl<'a> Check<'a> {
    pub fn new(
        repo: &'a Repo,
        source: &'a Source<'a>,
        baseline: &'a Baseline,
        tips: &'a [ObjectId],
    ) -> Self {
        Self {
            repo,
            source,
            baseline,
            tips,
            trusted: &[],
            outside_queues: &[],
            skips_old_rosters: false,
        }
    }
}
