//! Holds what nobody has signed to the reference tree: the tree that a change starts from.

use std::collections::{HashMap, HashSet};

use super::run::Check;
use super::unsigned::Unsigned;
use crate::compare::{Change, Comparison, Effect, What};
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::{Coverage, Key, Kind, Subject, Topic, Value};
use crate::readers::{Found, Search, read_all, shared_environment};
use crate::report::Partial;
use crate::scan::{Scan, WorkingTable};
use crate::source::{File, ObjectId, Paths, Source};
use crate::trust::{ChainFiles, Roster};

/// What is weaker than in the reference tree.
#[derive(Default)]
pub(crate) struct Slips {
    /// Facts that the roster lacks.
    pub unsigned: Vec<Change>,
    /// Models that give up an upgrade, whether or not they still meet a floor.
    pub lowered: Vec<Change>,
}

impl Check<'_> {
    pub fn slips(&self, scan: &Scan<'_>, signed: &Roster) -> Result<Slips> {
        let unsigned = Unsigned::of(&scan.subjects, signed);
        let (reference, mut changes) = match self.weakenings(scan, signed) {
            Ok(Some(found)) => found,
            // A partial clone may lack the older files, and a warning is not worth failing for.
            Err(error) if signed.coverage > Coverage::One && unsigned.has_any => return Err(error),
            Ok(None) | Err(_) => return Ok(Slips::default()),
        };
        let mut lowered: Vec<Change> = changes
            .iter()
            .filter(|change| lowers_a_model(change))
            .cloned()
            .collect();
        if !lowered.is_empty() {
            let approved = self.approved_since(reference, signed).unwrap_or_default();
            lowered.retain(|change| !approved.iter().any(|other| ends_alike(other, change)));
        }
        changes.retain(|change| unsigned.includes(change));
        Ok(Slips {
            unsigned: changes,
            lowered,
        })
    }

    /// The reference tree's commit, and the breaches that this tree would be if that one were
    /// signed.
    fn weakenings(
        &self,
        scan: &Scan<'_>,
        signed: &Roster,
    ) -> Result<Option<(ObjectId, Vec<Change>)>> {
        let Some(base) = self.baseline.base.as_ref().map(|base| base.commit) else {
            return Ok(None);
        };
        // Most changes touch no agent file, and then no merge base has to be found.
        let since_base = self.changes_since(base, scan, signed)?;
        if since_base.is_empty() {
            return Ok(None);
        }
        let fork = if self.baseline.replaces_base {
            None
        } else {
            self.repo.objects.merge_bases(base, self.tips)?.pop()
        };
        let (reference, mut changes) = match fork.filter(|fork| *fork != base) {
            Some(fork) => (
                fork,
                only_new_in(self.changes_since(fork, scan, signed)?, &since_base),
            ),
            None => (base, since_base),
        };
        changes.retain(|change| {
            change.key.is_some()
                || change.kind == Some(Kind::Unreadable)
                || matches!(change.what, What::ReplacesBuiltIn(_))
        });
        changes.retain(Change::is_breach);
        if let Some(default) = self
            .baseline
            .default_tip
            .filter(|tip| *tip != base && !changes.is_empty())
        {
            changes = only_new_in(changes, &self.changes_since(default, scan, signed)?);
        }
        Ok(Some((reference, changes)))
    }

    /// Compares, at the newest coverage, the files whose blobs differ from those of `commit`.
    fn changes_since(
        &self,
        commit: ObjectId,
        scan: &Scan<'_>,
        signed: &Roster,
    ) -> Result<Vec<Change>> {
        let earlier = Source::commit(self.repo, commit)?;
        let is_behind = scan.coverage < Coverage::NEWEST;
        let newest = scan.policy.search(Coverage::NEWEST, Some(signed))?;
        // Of the files that the newest coverage reads, an older one finds all but these.
        let shared = if is_behind {
            as_it_is(shared_environment::find(
                self.source,
                &scan.agent_files,
                &newest.ignore,
            )?)
        } else {
            Vec::new()
        };
        let agent_files = scan
            .agent_files
            .iter()
            .chain(&shared)
            .map(|found| &found.file);
        let pinned = scan.pinned_files.iter().filter(|_| is_behind);
        let files = agent_files
            .chain(pinned)
            .chain(scan.working.as_ref().map(|working| &working.file));
        let files: HashMap<&str, &File> = files.map(|file| (file.path.as_str(), file)).collect();
        let near = Paths::new(files.keys().copied());
        let search = Search {
            near: Some(&near),
            ..newest
        };
        let listed = as_it_is(search.in_usual_places(&earlier)?);
        let is_unchanged = |old: &File| {
            files
                .get(old.path.as_str())
                .is_some_and(|file| file.is_same_blob(old))
        };
        if listed.len() == files.len() && listed.iter().all(is_unchanged) {
            return Ok(Vec::new());
        }

        let mut comparison = Comparison::new(&signed.policy.ladders, Coverage::NEWEST);
        let found = if is_behind {
            &as_it_is(search.files(self.source)?)
        } else {
            &scan.agent_files
        };
        let (before, after) = differing(&as_it_is(search.files(&earlier)?), found);
        let now = if is_behind {
            as_it_is(read_all(self.source, &after, search.terms)?)
        } else {
            let paths: HashSet<&str> = after.iter().map(|found| found.file.path.as_str()).collect();
            let changed = scan
                .subjects
                .all
                .iter()
                .filter(|subject| paths.contains(subject.path.as_str()));
            changed.cloned().collect::<Vec<_>>().into()
        };
        comparison.files(&as_it_is(read_all(&earlier, &before, search.terms)?), &now);

        let changed: HashMap<&str, &File> = listed
            .iter()
            .filter(|old| !is_unchanged(old))
            .map(|old| (old.path.as_str(), old))
            .collect();
        if let Some(table) = scan
            .working_table()
            .filter(|table| changed.contains_key(table.path.as_str()))
        {
            let old = as_it_is(WorkingTable::read(&earlier, scan.policy)?)
                .and_then(|working| working.table);
            comparison.roles(
                &old.map(|old| old.subjects()).unwrap_or_default(),
                &table.subjects(),
                &table.path,
                table.header,
            );
        }
        for file in scan.pinned_files.iter().filter(|_| is_behind) {
            let Some(old) = changed.get(file.path.as_str()) else {
                continue;
            };
            let Some((old, new)) = earlier.read(old)?.zip(self.source.read(file)?) else {
                continue;
            };
            // Any other change is one that the roster covers.
            if Digest::of_text(&old) == Digest::of_text(&new) {
                let [old, new] = [old, new].map(|bytes| {
                    vec![Subject::of_file(
                        Kind::Code,
                        &file.path,
                        Digest::of_lines(&bytes),
                    )]
                });
                comparison.code(&old.into(), &new.into());
            }
        }
        Ok(comparison.finish())
    }

    /// What signers have approved since `commit`.
    fn approved_since(&self, commit: ObjectId, signed: &Roster) -> Option<Vec<Change>> {
        let earlier = Source::commit(self.repo, commit).ok()?;
        let files = ChainFiles::of(&earlier).ok()?;
        let before = files.read(&earlier, files.newest_serial()?).ok()?.ok()?;
        Some(Comparison::of_rosters(&before.roster, signed).finish())
    }
}

#[expect(
    clippy::disallowed_methods,
    reason = "this change cannot mend an earlier tree, and the problems of its own tree are reported by its scan"
)]
fn as_it_is<T>(read: Partial<T>) -> T {
    read.despite_problems()
}

/// The files of each side that the other lacks, or has otherwise. A client that merges its files
/// needs them all.
fn differing(before: &[Found], after: &[Found]) -> (Vec<Found>, Vec<Found>) {
    fn identity(found: &Found) -> Option<impl std::hash::Hash + Eq> {
        Some((
            &found.file.path,
            found.file.blob()?,
            found.claim.reader.client.id,
            &found.claim.scope,
        ))
    }
    let [old, new] =
        [before, after].map(|files| files.iter().filter_map(identity).collect::<HashSet<_>>());
    let is_same = |found| {
        identity(found).is_some_and(|identity| old.contains(&identity) && new.contains(&identity))
    };
    let merging: HashSet<&str> = (before.iter().chain(after))
        .filter(|found| found.claim.reader.combine.is_some() && !is_same(found))
        .map(|found| found.claim.reader.client.id)
        .collect();
    let is_needed = |found| !is_same(found) || merging.contains(found.claim.reader.client.id);
    [before, after]
        .map(|files| {
            files
                .iter()
                .filter(|found| is_needed(*found))
                .cloned()
                .collect()
        })
        .into()
}

/// Drops each change whose outcome another trusted tree has too. `since_other` are the changes
/// since that tree.
fn only_new_in(mut changes: Vec<Change>, since_other: &[Change]) -> Vec<Change> {
    let differing: HashSet<(&str, Option<&Key>)> = since_other
        .iter()
        .filter(|change| !matches!(change.what, What::Moved { .. }))
        .map(|change| (change.owner(), change.key.as_ref()))
        .collect();
    changes.retain(|change| {
        [change.key.as_ref(), None]
            .iter()
            .any(|key| differing.contains(&(change.owner(), *key)))
    });
    changes
}

fn lowers_a_model(change: &Change) -> bool {
    let picks_a_model = change
        .key
        .as_ref()
        .is_some_and(|key| matches!(key.topic, Topic::Model | Topic::Routing | Topic::Override));
    picks_a_model
        && change.effect == Effect::Weaker
        && matches!(
            change.what,
            What::Value {
                from: Some(Value::Model(_)),
                ..
            }
        )
}

fn ends_alike(a: &Change, b: &Change) -> bool {
    let end = |change: &Change| match &change.what {
        What::Value { to, .. } => to.as_ref()?.word().map(crate::facts::model::Model::new),
        What::Added(subject) => Some(subject.models().primary.value),
        _ => None,
    };
    a.owner() == b.owner() && end(a) == end(b)
}
