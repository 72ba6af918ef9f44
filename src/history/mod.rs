//! Finds the commits that weakened a role, signed or not.

pub(crate) mod approvals;
mod diff;
mod landings;
mod moves;
mod walk;

use std::collections::HashSet;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::Builder;

pub(crate) use diff::changes_between;
use diff::{assumed_policy, policy_in};
pub(crate) use landings::landings;

use crate::compare::Change;
use crate::error::Result;
use crate::report::Partial;
use crate::source::{Commit, ObjectId, Repo, Source, useful_threads};
use crate::trust::Policy;

/// A history is cut into parts, which the threads take in turn.
const MIN_PART: usize = 64;
const MAX_PARTS: usize = 64;

pub(crate) struct Weakening {
    pub commit: Commit,
    pub changes: Vec<Change>,
}

/// Every commit up to `tip` that weakened a role, newest first. `progress` gets commits done and in
/// all.
pub(crate) fn weakenings(
    repo: &Repo,
    tip: ObjectId,
    mut progress: impl FnMut(usize, usize),
) -> Result<Partial<(Vec<Weakening>, usize)>> {
    let source = Source::commit(repo, tip)?;
    let mut problems = Vec::new();
    let own = policy_in(&source)?.report_to(&mut problems);
    let policy = Policy {
        pin: Default::default(),
        ..own.map_or_else(|| assumed_policy(&source), Ok)?
    };
    let commits = parents_first(repo, tip)?;
    let total = commits.len();
    // Each part starts by reading a whole tree, so a short history is one part.
    let parts: Vec<&[Commit]> = commits.chunks((total / MAX_PARTS).max(MIN_PART)).collect();
    let results: Vec<OnceLock<_>> = parts.iter().map(|_| OnceLock::new()).collect();
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = |repo: &Repo, report: &mut dyn FnMut(usize)| {
        loop {
            // The newest trees tend to be the largest, so no thread should be left alone with them.
            let Some(index) = parts.len().checked_sub(next.fetch_add(1, Relaxed) + 1) else {
                return;
            };
            let part = parts[index];
            let step = || report(done.fetch_add(1, Relaxed));
            results[index].get_or_init(|| walk::changes_of_each(repo, &policy, part, step));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..useful_threads().min(parts.len()) {
            let own = repo.for_part_of_a_history();
            // Where the system allows no more threads, this one does it all.
            let _ = Builder::new().spawn_scoped(scope, move || work(&own, &mut |_| {}));
        }
        work(&repo.for_part_of_a_history(), &mut |done| {
            progress(done, total)
        });
    });
    let mut changes = Vec::new();
    for result in results.into_iter().filter_map(OnceLock::into_inner) {
        changes.extend(result?.report_to(&mut problems));
    }
    walk::name_each_file_once(&mut problems);
    let mut found: Vec<Weakening> = (commits.into_iter().zip(changes))
        .filter(|(_, changes)| !changes.is_empty())
        .map(|(commit, changes)| Weakening { commit, changes })
        .collect();
    found.reverse();
    found.sort_by_key(|weakening| std::cmp::Reverse(weakening.commit.time));
    Ok(Partial::new((found, total), problems))
}

fn parents_first(repo: &Repo, tip: ObjectId) -> Result<Vec<Commit>> {
    let (mut ordered, mut seen) = (Vec::new(), HashSet::from([tip]));
    let mut path = vec![repo.objects.commit(tip)?];
    while let Some(commit) = path.last() {
        let mut parents = commit.parents.iter().copied();
        match parents.find(|parent| seen.insert(*parent) && repo.objects.contains(*parent)) {
            Some(parent) => path.push(repo.objects.commit(parent)?),
            None => ordered.extend(path.pop()),
        }
    }
    Ok(ordered)
}
