//! Finds the commit that CI is asked about, where the workflow checked out another.

use super::Stance;
use super::ci::{self, Proposal};
use crate::error::{Error, Result};
use crate::source::{ObjectId, Repo};
use crate::text::shell_word;

/// `None` if the checkout is the proposed commit, or the service's merge of it into the base.
pub(crate) fn proposed_elsewhere(repo: &Repo, stance: &Stance) -> Result<Option<ObjectId>> {
    let Some(Proposal { commit, source, starts_on_base }) = ci::event()?.proposal else { return Ok(None) };
    let Some(hex) = commit else {
        return Err(Error::new("the event does not name the pull request's head, and the checkout is not that")
            .with_help("name the commit to check with `--rev`"));
    };
    let proposed = repo.object_id(&hex)?;
    if let Some(head) = repo.commit_of("HEAD")? {
        let base = stance.base.as_ref().map(|base| base.commit);
        let is_its_merge = match repo.objects.commit(head)?.parents[..] {
            // The default branch may itself end in a merge of that commit.
            [first, second] => second == proposed && (!starts_on_base || Some(first) == base),
            _ => false,
        };
        if head == proposed || is_its_merge {
            return Ok(None);
        }
    }
    if repo.objects.contains(proposed) {
        return Ok(Some(proposed));
    }
    let fetch =
        format!("git fetch {} {}", shell_word(&repo.main_remote()), shell_word(source.as_ref().unwrap_or(&hex)));
    Err(Error::new(format!("this clone lacks the proposed commit {hex}, and its checkout is something else"))
        .with_help(format!("run `{fetch}` first; the commit is read, and never checked out")))
}
