//! What looks guarded and is not.

use super::survey::roster_path;
use crate::error::Result;
use crate::harness::Harness;
use crate::source::{Globs, Repo, Source};
use crate::trust::{POLICY_PATH, Policy};

/// Notes on a role table that the policy does not name, and on definitions that git ignores.
pub(crate) fn unguarded(repo: &Repo, tracked: &Source<'_>, policy: &Policy) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    if policy.roster.is_none() && policy.spec.is_none() {
        notes.extend(roster_path(tracked)?.map(|path| {
            format!("the role table in {path} is not guarded: add `roster: {path}` to {POLICY_PATH}, and sign that")
        }));
    }
    let disk = Source::folder(repo.root()?);
    for folder in Harness::folders() {
        let definitions = Globs::new([format!("{folder}/**/*.{{md,toml}}")])?;
        let is_in = |source: &Source<'_>| source.find(&definitions, &mut Vec::new()).map(|files| !files.is_empty());
        if is_in(&disk)? && !is_in(tracked)? {
            notes.push(format!("git ignores the agents in {folder}, so they are not guarded"));
        }
    }
    Ok(notes)
}
