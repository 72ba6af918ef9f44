//! What looks guarded and is not.

use super::survey::survey;
use crate::error::Result;
use crate::harness::Harness;
use crate::source::{Globs, Repo, Source};
use crate::trust::{POLICY_PATH, Policy};

/// Notes on a role table that the policy does not name, and on definitions that git ignores.
pub(crate) fn unguarded(repo: &Repo, policy: &Policy) -> Result<Vec<String>> {
    let (tracked, mut notes) = (Source::working_tree(repo)?, Vec::new());
    if policy.roster.is_none() && policy.spec.is_none() {
        notes.extend(survey(&tracked)?.policy.roster.map(|path| {
            format!("the role table in {path} is not guarded: add `roster: {path}` to {POLICY_PATH}, and sign that")
        }));
    }
    let disk = Source::folder(repo.root()?);
    for folder in Harness::folders() {
        let is_in = |source: &Source<'_>| {
            Result::Ok(!source.find(&Globs::new([format!("{folder}/**/*.{{md,toml}}")])?, &mut Vec::new())?.is_empty())
        };
        if is_in(&disk)? && !is_in(&tracked)? {
            notes.push(format!("git ignores the agents in {folder}, so they are not guarded"));
        }
    }
    Ok(notes)
}
