//! Compares each of a run of commits with its parents.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::moves::drop_moves;
use super::snapshot::Snapshot;
use crate::compare::{Change, Effect, What};
use crate::error::Result;
use crate::facts::{Kind, Topic};
use crate::report::{Finding, Partial, Rule};
use crate::source::{Commit, Difference, ObjectId, Repo, Sight, Source};
use crate::trust::Policy;

/// What each commit weakened. Parents come first, or else are not among `commits`.
pub(super) fn changes_of_each(
    repo: &Repo,
    policy: &Policy,
    commits: &[Commit],
    mut on_each: impl FnMut(),
) -> Result<Partial<Vec<Vec<Change>>>> {
    let mut last_child: HashMap<ObjectId, ObjectId> = HashMap::new();
    for commit in commits {
        last_child.extend(commit.parents.iter().map(|parent| (*parent, commit.id)));
    }
    let (mut all, mut problems) = (Vec::new(), Vec::new());
    let mut read = |id: ObjectId| {
        let known = Known::read(repo, id, policy)?.report_to(&mut problems);
        name_each_file_once(&mut problems);
        Ok::<_, crate::error::Error>(known)
    };
    let mut by_commit: HashMap<ObjectId, Known> = HashMap::new();
    for commit in commits {
        on_each();
        let mut parents = Vec::new();
        // The boundary commits of a shallow clone count as roots.
        for &id in commit
            .parents
            .iter()
            .filter(|id| repo.objects.contains(**id))
        {
            let parent = by_commit.remove(&id).map_or_else(|| read(id), Ok)?;
            if last_child[&id] != commit.id {
                by_commit.insert(id, parent.clone());
            }
            parents.push(parent);
        }
        let source = Source::commit(repo, commit.id)?;
        let alike = parents
            .iter()
            .find(|parent| parent.holds_for(repo, commit, &source));
        let (known, changes) = match alike {
            Some(parent) => (
                Known {
                    tree: commit.tree,
                    ..parent.clone()
                },
                Vec::new(),
            ),
            None => {
                let known = read(commit.id)?;
                let changes = own_weakenings(&known.snapshot, &parents);
                (known, changes)
            }
        };
        if last_child.contains_key(&commit.id) {
            by_commit.insert(commit.id, known);
        }
        all.push(changes);
    }
    Ok(Partial::new(all, problems))
}

/// A file can stay unreadable through many commits.
pub(super) fn name_each_file_once(problems: &mut Vec<Finding>) {
    problems.sort_by(|a, b| a.path.cmp(&b.path));
    problems.dedup_by(|a, b| a.path == b.path);
}

/// What a commit says, and what was looked for to find that out.
#[derive(Clone)]
struct Known {
    tree: ObjectId,
    snapshot: Rc<Snapshot>,
    sight: Rc<RefCell<Sight>>,
}

impl Known {
    fn read(repo: &Repo, id: ObjectId, policy: &Policy) -> Result<Partial<Self>> {
        let (source, sight) = Source::watched(repo, id)?;
        let tree = repo.objects.commit(id)?.tree;
        Ok(Snapshot::read(&source, policy)?.map(|snapshot| Self {
            tree,
            snapshot: Rc::new(snapshot),
            sight,
        }))
    }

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

/// A merge answers only for what none of its parents had.
fn own_weakenings(snapshot: &Snapshot, parents: &[Known]) -> Vec<Change> {
    let mut against = parents.iter().map(|parent| &parent.snapshot).map(|parent| {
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
                change.rule == Some(Rule::CodeChanged) && !is_a_new_script(change, snapshot, parent)
            }
            _ => change.effect == Effect::Weaker,
        });
        changes
    });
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
