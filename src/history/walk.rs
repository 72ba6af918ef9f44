//! Compares each of a run of commits with its parents.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::diff::read_past_tree;
use super::moves::drop_moves;
use crate::compare::{Change, ChangeKind, Effect};
use crate::error::Result;
use crate::facts::{Kind, Topic};
use crate::readers::{Found, Purpose, differ_only_in_prose};
use crate::report::{Finding, Partial};
use crate::rules::Rule;
use crate::source::{Commit, Difference, ObjectId, PathsRead, Repo, Source, fold};
use crate::tree::Tree;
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
        let known = CommitTree::read(repo, id, policy)?.report_to(&mut problems);
        name_each_file_once(&mut problems);
        Ok::<_, crate::error::Error>(known)
    };
    let mut by_commit: HashMap<ObjectId, CommitTree> = HashMap::new();
    for commit in commits {
        on_each();
        let mut parents = Vec::new();
        // The boundary commits of a shallow clone count as roots.
        for &id in &commit.parents {
            if !repo.objects.contains(id) {
                continue;
            }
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
            Some(parent) => {
                let mut known = parent.clone();
                known.tree_id = commit.tree;
                (known, Vec::new())
            }
            None => {
                let known = read(commit.id)?;
                let changes = own_weakenings(&known.tree, &parents);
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

/// The tree of a commit, and which paths were looked at to read it.
#[derive(Clone)]
struct CommitTree {
    tree_id: ObjectId,
    tree: Rc<Tree>,
    paths_read: Rc<RefCell<PathsRead>>,
}

impl CommitTree {
    fn read(repo: &Repo, id: ObjectId, policy: &Policy) -> Result<Partial<Self>> {
        let (source, paths_read) = Source::watched(repo, id)?;
        let tree_id = repo.objects.commit(id)?.tree;
        Ok(read_past_tree(&source, policy)?.map(|tree| Self {
            tree_id,
            tree: Rc::new(tree),
            paths_read,
        }))
    }

    /// Whether this tree can stand for `commit`, which then need not be read. That is so for most
    /// commits, which touch no agent's file, or only its prose.
    fn holds_for(&self, repo: &Repo, commit: &Commit, source: &Source<'_>) -> bool {
        let paths_read = self.paths_read.borrow();
        let is_idle = |difference: &Difference| {
            !paths_read.sees(difference)
                || (!paths_read.is_behind_a_link(&difference.folded_path)
                    && self.changes_only_prose(difference, source))
        };
        let differences = repo.objects.plain_differences(self.tree_id, commit.tree);
        differences.is_some_and(|differences| differences.iter().all(is_idle))
    }

    fn changes_only_prose(&self, difference: &Difference, source: &Source<'_>) -> bool {
        let path = &difference.folded_path;
        // Whose a loosely claimed file is depends on all of its header.
        if crate::clients::claim(path).is_some_and(|claim| claim.is_loose) {
            return false;
        }
        let (Some(old), Some(blob)) = (self.read_once(path), difference.edited_to) else {
            return false;
        };
        let new = Found {
            file: old.file.edited_to(blob),
            claim: old.claim.clone(),
        };
        differ_only_in_prose(source, [old, &new], self.tree.policy.read_options())
    }

    /// The file at a folded path, if one reader reads it as an agent, a prompt or a manifest, and
    /// nothing else reads it.
    fn read_once(&self, path: &str) -> Option<&Found> {
        let tree = &self.tree;
        let is_it = |other: &String| {
            if other.is_ascii() {
                other.eq_ignore_ascii_case(path)
            } else {
                fold(other) == path
            }
        };
        let mut code = tree.code_files.iter().map(|file| &file.path);
        if code.any(is_it) || tree.policy.files_of_roles().any(is_it) {
            return None;
        }
        let mut claims = tree
            .agent_files
            .iter()
            .filter(|found| is_it(&found.file.path));
        let found = claims.next().filter(|_| claims.next().is_none())?;
        let purpose = found.claim.purpose;
        (purpose == Purpose::Manifest || !purpose.is_of_the_project()).then_some(found)
    }
}

/// What the tree weakens, or would have needed approval for, against every parent. So a merge is not blamed for what its branch did.
fn own_weakenings(tree: &Tree, parents: &[CommitTree]) -> Vec<Change> {
    let mut against = parents.iter().map(|parent| &parent.tree).map(|parent| {
        let mut changes = tree.changes_since(parent);
        // What was never an agent, or is only now becoming one, has not been weakened.
        let was_agent = |change: &Change| {
            parent.subjects.all.iter().any(|old| {
                matches!(old.kind, Kind::Agent | Kind::Project)
                    && (old.path == change.path || Some(old.label()) == change.role)
            })
        };
        drop_moves(&mut changes, parent, tree);
        changes.retain(|change| match change.kind {
            Some(Kind::Agent | Kind::Unreadable) => {
                change.is_breach() || (change.effect == Effect::Weaker && was_agent(change))
            }
            // Nobody can rank an edit to code. A new script comes with the hook that runs it.
            Some(Kind::Code) => {
                change.rule == Some(Rule::CodeChanged) && !is_a_new_script(change, tree, parent)
            }
            _ => change.is_breach() || change.effect == Effect::Weaker,
        });
        changes
    });
    let mut changes = against.next().unwrap_or_default();
    for others in against {
        let others: Vec<_> = others.iter().map(Change::id).collect();
        changes.retain(|change| others.contains(&change.id()));
    }
    changes
}

fn is_a_new_script(change: &Change, now: &Tree, before: &Tree) -> bool {
    let [is_named, was_named] = [now, before].map(|tree| {
        let mut code = tree.subjects.of_kind(Kind::Code);
        code.any(|file| file.path == change.path && file.has(Topic::Script))
    });
    is_named && !was_named && matches!(change.what, ChangeKind::Value { from: None, .. })
}
