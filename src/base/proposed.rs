//! Finds the commit that CI is asked about, where the workflow checked out another.

use super::Baseline;
use super::ci::{self, Proposal};
use crate::error::{Error, Result};
use crate::source::{ObjectId, Repo};
use crate::text::shell_word;

/// Where the commit that an event proposes is.
pub(crate) enum Proposed {
    /// The checkout is that commit, or builds on it; or the event proposes none.
    InCheckout,
    /// The checkout is the service's default, and says nothing of the change.
    InsteadOfCheckout(ObjectId),
    /// The workflow chose another checkout, which it may well want checked too.
    BesideCheckout(ObjectId),
    /// The same, and the clone lacks the commit. It may be another repository's.
    Absent(ObjectId),
}

impl Proposed {
    pub fn find(repo: &Repo, baseline: &Baseline) -> Result<Self> {
        let Some(Proposal {
            commit,
            source,
            starts_on_base,
        }) = ci::event()?.proposal
        else {
            return Ok(Self::InCheckout);
        };
        let Some(hex) = commit else {
            if let Some(source) = &source {
                return Self::by_its_ref(repo, baseline, source);
            }
            return Err(Error::new(
                "the event does not name the pull request's head, and the checkout is not that",
            )
            .with_help("give the id of the commit to check to `--rev`"));
        };
        let (objects, proposed) = (&repo.objects, repo.object_id(&hex)?);
        if let Some(head) = repo.commit_of("HEAD")? {
            // A shallow clone may lack the parents themselves.
            let parents = objects.commit(head)?.parents;
            let builds_on_it = if starts_on_base {
                // The default branch may hold that commit already, so only a merge into the base
                // counts.
                baseline
                    .base
                    .as_ref()
                    .is_some_and(|base| parents == [base.commit, proposed])
            } else {
                parents.contains(&proposed)
                    || (objects.contains(proposed) && objects.is_ancestor(proposed, &[head])?)
            };
            if head == proposed || builds_on_it {
                return Ok(Self::InCheckout);
            }
        }
        match (starts_on_base, objects.contains(proposed)) {
            (true, true) => Ok(Self::InsteadOfCheckout(proposed)),
            (false, true) => Ok(Self::BesideCheckout(proposed)),
            (false, false) => Ok(Self::Absent(proposed)),
            (true, false) => {
                let (remote, source) = (
                    shell_word(&repo.main_remote()),
                    shell_word(source.as_ref().unwrap_or(&hex)),
                );
                Err(Error::new(format!(
                    "this clone lacks the pull request's head, {hex}, and its checkout is the base"
                ))
                .with_help(format!(
                    "run `git fetch {remote} {source}` first; the commit is read, and never checked out"
                )))
            }
        }
    }

    /// A comment's event gives only the pull request's number, from which `source` is made.
    fn by_its_ref(repo: &Repo, baseline: &Baseline, source: &str) -> Result<Self> {
        if let Some(proposed) = repo.commit_of(source)? {
            return Ok(Self::InsteadOfCheckout(proposed));
        }
        // Only the workflow can have checked out a commit that the base lacks.
        if let Some((head, base)) = repo.commit_of("HEAD")?.zip(baseline.base.as_ref())
            && repo
                .objects
                .merge_bases(base.commit, &[head])?
                .iter()
                .any(|fork| *fork != head)
        {
            return Ok(Self::InCheckout);
        }
        let remote = shell_word(&repo.main_remote());
        Err(Error::new(
            "the event does not name the pull request's head, and the checkout is not that",
        )
        .with_help(format!(
            "run `git fetch {remote} +{source}:{source}` first, or give the commit to `--rev`"
        )))
    }

    /// Says what was checked, where that is not plain.
    pub fn note(&self) -> Option<String> {
        match self {
            Self::InCheckout => None,
            Self::InsteadOfCheckout(id) => Some(format!(
                "checked the pull request's head, {id}, and not the checkout"
            )),
            Self::BesideCheckout(id) => Some(format!(
                "checked the checkout, and the proposed commit {id} too"
            )),
            Self::Absent(id) => Some(format!(
                "checked only the checkout: this clone lacks the proposed commit {id}"
            )),
        }
    }
}
