//! Finds the commits that weakened a role, signed or not.

mod moves;
mod snapshot;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use moves::drop_moves;
pub(crate) use snapshot::changes_between;
use snapshot::{Snapshot, assumed_policy, policy_in};

use crate::compare::{Change, Effect, What};
use crate::error::Result;
use crate::facts::{Kind, Topic};
use crate::report::{Partial, Rule};
use crate::source::{Commit, Difference, ObjectId, Repo, Sight, Source};
use crate::trust::Policy;

pub(crate) struct Weakening {
    pub commit: Commit,
    pub changes: Vec<Change>,
}

/// What a commit says, and what was looked for to find that out.
#[derive(Clone)]
struct Known {
    tree: ObjectId,
    snapshot: Rc<Snapshot>,
    sight: Rc<RefCell<Sight>>,
}

impl Known {
    /// Most commits touch no agent's file, or only its prose.
    fn holds_for(&self, repo: &Repo, commit: &Commit, source: &Source<'_>) -> bool {
        let sight = self.sight.borrow();
        let is_idle = |difference: &Difference| {
            !sight.sees(difference)
                || (!sight.is_behind_a_link(&difference.folded_path)
                    && self.snapshot.is_unmoved_by(difference, source))
        };
        let differences = repo.objects.plain_differences(self.tree, commit.tree);
        differences.is_some_and(|differences| differences.iter().all(is_idle))
    }
}

/// Every commit up to `tip` that weakened a role, newest first. `progress` gets commits done and in
/// all.
pub(crate) fn weakenings(
    repo: &Repo,
    tip: ObjectId,
    mut progress: impl FnMut(usize, usize),
) -> Result<Partial<(Vec<Weakening>, usize)>> {
    repo.expect_many_commits();
    let source = Source::commit(repo, tip)?;
    let mut problems = Vec::new();
    let own = policy_in(&source)?.report_to(&mut problems);
    let policy = Policy {
        pin: Default::default(),
        ..own.map_or_else(|| assumed_policy(&source), Ok)?
    };
    let commits = parents_first(repo, tip)?;
    let mut children_left: HashMap<ObjectId, usize> = HashMap::new();
    commits
        .iter()
        .flat_map(|commit| &commit.parents)
        .for_each(|parent| *children_left.entry(*parent).or_default() += 1);

    let total = commits.len();
    let mut snapshots: HashMap<ObjectId, Known> = HashMap::new();
    let mut found = Vec::new();
    for (done, commit) in commits.into_iter().enumerate() {
        progress(done, total);
        let parents: Vec<Known> = commit
            .parents
            .iter()
            .filter_map(|parent| snapshots.get(parent).cloned())
            .collect();
        let (source, sight) = Source::watched(repo, commit.id)?;
        let mut changes = Vec::new();
        let known = match parents
            .iter()
            .find(|parent| parent.holds_for(repo, &commit, &source))
        {
            Some(parent) => Known {
                tree: commit.tree,
                ..parent.clone()
            },
            None => {
                let snapshot = Snapshot::read(&source, &policy)?.report_to(&mut problems);
                // A file that stays unreadable through many commits is named once.
                problems.sort_by(|a, b| a.path.cmp(&b.path));
                problems.dedup_by(|a, b| a.path == b.path);
                changes = own_weakenings(&snapshot, &parents);
                Known {
                    tree: commit.tree,
                    snapshot: Rc::new(snapshot),
                    sight,
                }
            }
        };
        for parent in &commit.parents {
            if children_left.get_mut(parent).map(|left| {
                *left -= 1;
                *left
            }) == Some(0)
            {
                snapshots.remove(parent);
            }
        }
        snapshots.insert(commit.id, known);
        if !changes.is_empty() {
            found.push(Weakening { commit, changes });
        }
    }
    found.reverse();
    found.sort_by_key(|weakening| std::cmp::Reverse(weakening.commit.time));
    Ok(Partial::new((found, total), problems))
}

/// A merge answers only for what none of its parents had.
fn own_weakenings(snapshot: &Snapshot, parents: &[Known]) -> Vec<Change> {
    let mut against = parents.iter().map(
        |Known {
             snapshot: parent, ..
         }| {
            let mut changes = snapshot.changes_since(parent);
            // What was never an agent, or is only now becoming one, has not been weakened.
            let was_agent = |change: &Change| {
                let mut old = parent
                    .terms
                    .subjects
                    .all
                    .iter()
                    .filter(|old| matches!(old.kind, Kind::Agent | Kind::Project));
                old.any(|old| old.path == change.path || Some(old.label()) == change.role)
            };
            drop_moves(&mut changes, parent, snapshot);
            changes.retain(|change| match change.kind {
                Some(Kind::Agent | Kind::Unreadable) => {
                    change.effect == Effect::Weaker && was_agent(change)
                }
                // Nobody can rank an edit to code. A new script comes with the hook that runs it.
                Some(Kind::Code) => {
                    change.rule == Some(Rule::CodeChanged)
                        && !is_a_new_script(change, snapshot, parent)
                }
                _ => change.effect == Effect::Weaker,
            });
            changes
        },
    );
    let mut changes = against.next().unwrap_or_default();
    against.for_each(|others| {
        changes.retain(|change| others.iter().any(|other| ends_alike(other, change)))
    });
    changes
}

fn is_a_new_script(change: &Change, now: &Snapshot, before: &Snapshot) -> bool {
    let [is_named, was_named] = [now, before].map(|snapshot| {
        let mut code = snapshot.terms.subjects.of_kind(Kind::Code);
        code.any(|file| file.path == change.path && file.has(Topic::Script))
    });
    is_named && !was_named && matches!(change.what, What::Value { from: None, .. })
}

fn ends_alike(a: &Change, b: &Change) -> bool {
    (&a.role, &a.path, &a.key, a.words().to) == (&b.role, &b.path, &b.key, b.words().to)
}

/// The boundary commits of a shallow clone count as roots.
fn parents_first(repo: &Repo, tip: ObjectId) -> Result<Vec<Commit>> {
    let (mut ordered, mut seen) = (Vec::new(), HashSet::from([tip]));
    let mut path = vec![repo.objects.commit(tip)?];
    while let Some(commit) = path.last() {
        match commit
            .parents
            .iter()
            .copied()
            .find(|parent| seen.insert(*parent) && repo.objects.contains(*parent))
        {
            Some(parent) => path.push(repo.objects.commit(parent)?),
            None => ordered.extend(path.pop()),
        }
    }
    Ok(ordered)
}
