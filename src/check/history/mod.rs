//! Finds the commits that weakened a role, signed or not.

mod moves;
mod snapshot;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use moves::drop_moves;
pub(crate) use snapshot::changes_between;
use snapshot::{Snapshot, assumed_policy, policy_in};

use crate::compare::{Change, Effect, What};
use crate::error::Result;
use crate::facts::{Kind, Topic};
use crate::report::{Partial, Rule};
use crate::source::{Commit, ObjectId, Repo, Source, fold};
use crate::trust::Policy;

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
    let mut children_left: HashMap<ObjectId, usize> = HashMap::new();
    commits
        .iter()
        .flat_map(|commit| &commit.parents)
        .for_each(|parent| *children_left.entry(*parent).or_default() += 1);

    let total = commits.len();
    let mut snapshots: HashMap<ObjectId, (ObjectId, Rc<Snapshot>)> = HashMap::new();
    let mut found = Vec::new();
    for (done, commit) in commits.into_iter().enumerate() {
        progress(done, total);
        let parents: Vec<(ObjectId, Rc<Snapshot>)> = commit
            .parents
            .iter()
            .filter_map(|parent| snapshots.get(parent).cloned())
            .collect();
        let mut unchanged = None;
        for (tree, snapshot) in &parents {
            let matters = |path: &str, old: Option<ObjectId>| {
                old.is_some_and(|blob| snapshot.blobs.contains(&blob))
                    || snapshot.missing.contains(&fold(path))
                    || could_be_guarded(path, &policy)
            };
            if unchanged.is_none()
                && !repo
                    .objects
                    .differ_in(Some(*tree), Some(commit.tree), "", &matters)?
            {
                unchanged = Some(snapshot.clone());
            }
        }
        let is_unchanged = unchanged.is_some();
        let snapshot = match unchanged {
            Some(snapshot) => snapshot,
            None => Rc::new(
                Snapshot::read(&Source::commit(repo, commit.id)?, &policy)?
                    .report_to(&mut problems),
            ),
        };
        // A file that stays unreadable through many commits is named once.
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems.dedup_by(|a, b| a.path == b.path);
        let changes = if is_unchanged {
            Vec::new()
        } else {
            own_weakenings(&snapshot, &parents)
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
        snapshots.insert(commit.id, (commit.tree, snapshot));
        if !changes.is_empty() {
            found.push(Weakening { commit, changes });
        }
    }
    found.reverse();
    found.sort_by_key(|weakening| std::cmp::Reverse(weakening.commit.time));
    Ok(Partial::new((found, total), problems))
}

/// A merge answers only for what none of its parents had.
fn own_weakenings(snapshot: &Snapshot, parents: &[(ObjectId, Rc<Snapshot>)]) -> Vec<Change> {
    let mut against = parents.iter().map(|(_, parent)| {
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

fn names_table(policy: &Policy, path: &str) -> bool {
    [&policy.spec, &policy.working_table]
        .into_iter()
        .flatten()
        .chain(policy.registries.iter().map(|registry| &registry.file))
        .any(|table| fold(table) == fold(path))
}

fn could_be_guarded(path: &str, policy: &Policy) -> bool {
    let folded = fold(path);
    let name = folded.rsplit('/').next().unwrap_or_default();
    let under_glob = || {
        policy.definitions.iter().any(|glob| {
            folded.starts_with(&fold(
                glob.split(['*', '?', '[', '{']).next().unwrap_or_default(),
            ))
        })
    };
    // A name with no extension could be a symlink to a folder of agents.
    let could_be_link = !name.trim_start_matches('.').contains('.')
        && (name.starts_with('.') || name.contains("agent"));
    names_table(policy, path)
        || crate::clients::claim(&folded).is_some()
        || name == crate::readers::SHARED_ENVIRONMENT
        || could_be_link
        // Any folder could be a plugin's.
        || ["skill.md", "hooks.json", "settings.json", ".lsp.json", "monitors.json"].contains(&name)
        || (name.ends_with(".md") && folded.contains("commands/"))
        || (name.ends_with(".md") && (folded.contains("agents/") || under_glob()))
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
