//! What one check is run on.

use std::path::PathBuf;

use super::baseline::Baseline;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::source::{ObjectId, Repo, Source};
use crate::trust::{OrgChoice, Organisation};

/// What whoever runs a check holds it to, from outside the repository.
#[derive(Default)]
pub(crate) struct Anchors {
    /// Rosters that the chain must hold.
    pub trusted: Vec<Digest>,
    pub org: Option<Organisation>,
}

impl Anchors {
    /// For a command that has no flags for them.
    pub fn configured(repo: &Repo) -> Result<Self> {
        Ok(Self {
            trusted: Vec::new(),
            org: OrgChoice::default().open_for(repo)?,
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Check<'a> {
    pub repo: &'a Repo,
    pub source: &'a Source<'a>,
    pub baseline: &'a Baseline,
    /// The commits that the source is, or builds on.
    pub tips: &'a [ObjectId],
    /// Rosters that the chain must hold.
    pub trusted: &'a [Digest],
    pub org: Option<&'a Organisation>,
    pub outside_queues: &'a [PathBuf],
    /// Take old rosters that the base also has on trust, to keep commits quick however long the
    /// chain.
    pub skips_old_rosters: bool,
    /// Add a note on the files of clients that are not read.
    pub names_unread: bool,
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
            org: None,
            outside_queues: &[],
            skips_old_rosters: false,
            names_unread: false,
        }
    }

    pub fn under(self, anchors: &'a Anchors) -> Self {
        Self {
            trusted: &anchors.trusted,
            org: anchors.org.as_ref(),
            ..self
        }
    }

    /// The tree that the change starts from.
    pub(super) fn reference(&self) -> Result<Option<ObjectId>> {
        let Some(base) = self.baseline.base.as_ref().map(|base| base.commit) else {
            return Ok(None);
        };
        if self.baseline.replaces_base {
            return Ok(Some(base));
        }
        let fork = self.repo.objects.merge_bases(base, self.tips)?.pop();
        Ok(fork.or(Some(base)))
    }
}
