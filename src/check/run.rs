//! What one check is run on.

use std::cell::OnceCell;
use std::path::PathBuf;

use crate::base::{Baseline, Unfetched};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::source::{ObjectId, Repo, Source};
use crate::trust::{OrgChoice, Organisation};

/// What whoever runs a check holds it to, from outside the repository.
#[derive(Default)]
pub(crate) struct Anchors {
    /// Rosters and approvals that the chain must hold.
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

pub(crate) struct Check<'a> {
    pub repo: &'a Repo,
    pub source: &'a Source<'a>,
    pub baseline: &'a Baseline,
    /// The commits that the source is, or builds on.
    pub tips: &'a [ObjectId],
    /// Filled by [`Self::forks`].
    pub known_forks: OnceCell<Result<Vec<ObjectId>>>,
    /// Rosters and approvals that the chain must hold.
    pub trusted: &'a [Digest],
    pub org: Option<&'a Organisation>,
    pub outside_queues: &'a [PathBuf],
    /// For a hook: take old rosters and approvals that the base also has on trust, to stay quick
    /// however long the chain.
    pub is_quick: bool,
    /// See `chain_cache`.
    pub may_use_a_cache: bool,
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
            known_forks: OnceCell::new(),
            trusted: &[],
            org: None,
            outside_queues: &[],
            is_quick: false,
            may_use_a_cache: false,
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

    /// The same check of another tree.
    pub(super) fn moved_to(&self, source: &'a Source<'a>, tips: &'a [ObjectId]) -> Self {
        Self {
            source,
            tips,
            known_forks: OnceCell::new(),
            ..*self
        }
    }

    /// The tree of an earlier commit.
    pub fn source_at(&self, commit: ObjectId) -> Result<Source<'a>> {
        let source = Source::commit(self.repo, commit)?;
        Ok(match self.baseline.unfetched {
            Unfetched::Needed => source,
            _ => source.without_unfetched(),
        })
    }

    pub(super) fn is_the_base(&self) -> bool {
        (self.baseline.base.as_ref()).is_none_or(|base| self.tips == [base.commit])
    }

    /// The merge bases of the base and the tips. Finding them can take a walk of the whole history.
    pub(super) fn forks(&self) -> Result<&[ObjectId]> {
        let forks = self.known_forks.get_or_init(|| match &self.baseline.base {
            Some(base) => self.repo.objects.merge_bases(base.commit, self.tips),
            None => Ok(Vec::new()),
        });
        forks.as_deref().map_err(Error::clone)
    }

    /// The tree that the change starts from.
    pub fn reference(&self) -> Result<Option<ObjectId>> {
        let Some(base) = self.baseline.base.as_ref().map(|base| base.commit) else {
            return Ok(None);
        };
        if self.baseline.lands_as_it_is {
            return Ok(Some(base));
        }
        Ok(self.forks()?.last().copied().or(Some(base)))
    }
}
