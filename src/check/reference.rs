//! Holds what nobody has signed to the reference tree: the tree that a change starts from.

use std::collections::HashSet;

use super::run::Check;
use super::unsigned::Unsigned;
use crate::compare::{Change, Comparison, Effect, What};
use crate::error::Result;
use crate::facts::{Coverage, Key, Kind, Topic, Value};
use crate::scan::Scan;
use crate::source::{ObjectId, Source};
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
        let (reference, mut changes) = match self.reference()?.filter(|fork| *fork != base) {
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
                || change.kind == Some(Kind::CiAgent)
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

    /// What signers have approved since `commit`.
    fn approved_since(&self, commit: ObjectId, signed: &Roster) -> Option<Vec<Change>> {
        let earlier = Source::commit(self.repo, commit).ok()?;
        let files = ChainFiles::of(&earlier).ok()?;
        let before = files.read(&earlier, files.newest_serial()?).ok()?.ok()?;
        Some(Comparison::of_rosters(&before.roster, signed).finish())
    }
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
