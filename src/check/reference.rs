//! Holds what nobody has signed to the reference tree: the tree that a change starts from.

use std::collections::HashSet;

use super::run::Check;
use super::unsigned::Unsigned;
use crate::compare::{Change, ChangeKind, Effect};
use crate::error::Result;
use crate::facts::{Key, Topic, Value};
use crate::rules::Rule;
use crate::source::{ObjectId, Source};
use crate::tree::Tree;
use crate::trust::{ChainFiles, Coverage, Policy, Roster};

#[derive(Default)]
pub(crate) struct WeakerThanBase {
    /// Breaches in facts on which the roster is silent, such as the model of an agent that came since.
    pub unsigned: Vec<Change>,
    /// Models that give up an upgrade, whether or not they still meet a floor.
    pub lowered: Vec<Change>,
}

impl Check<'_> {
    /// `signed` is the approved state.
    pub fn weaker_than_base(&self, tree: &Tree, signed: &Roster) -> Result<WeakerThanBase> {
        let unsigned = Unsigned::new(&tree.subjects, signed);
        let (reference, mut changes) = match self.breaches_since_base(tree, signed) {
            Ok(Some(found)) => found,
            Err(error) if unsigned.has_any => return Err(error),
            // A partial clone may lack the older files, and a warning is not worth failing for.
            Ok(None) | Err(_) => return Ok(WeakerThanBase::default()),
        };
        let mut lowered = changes.clone();
        lowered.retain(lowers_a_model);
        if !lowered.is_empty() {
            let approved = self.approved_since(reference, signed).unwrap_or_default();
            lowered.retain(|change| !approved.iter().any(|other| ends_alike(other, change)));
        }
        changes.retain(|change| {
            unsigned.includes(change)
                || !signed.could_hold(change, &tree.subjects)
                || change.rule == Some(Rule::PinChanged)
        });
        Ok(WeakerThanBase {
            unsigned: changes,
            lowered,
        })
    }

    /// The reference tree's commit, and the breaches that this tree would be if that one were signed.
    fn breaches_since_base(
        &self,
        tree: &Tree,
        signed: &Roster,
    ) -> Result<Option<(ObjectId, Vec<Change>)>> {
        let Some(base) = self.baseline.base.as_ref().map(|base| base.commit) else {
            return Ok(None);
        };
        // Most changes touch no agent file, and then no merge base has to be found.
        let since_tip = self.changes_since(base, tree, signed)?;
        if since_tip.is_empty() {
            return Ok(None);
        }
        let reference = self.reference()?.unwrap_or(base);
        let mut changes = since_tip.clone();
        if reference != base {
            // A branch is not to blame for what the base has improved since they parted.
            changes = only_new_in(self.changes_since(reference, tree, signed)?, &since_tip);
            if self.baseline.strict || self.baseline.holds_to_tip {
                // But no roster records that the base has withdrawn what the coverage cannot hold,
                // so a branch from before that could bring it back.
                let is_held = |change: &Change| signed.could_hold(change, &tree.subjects);
                let own: HashSet<_> = changes.iter().map(|change| change.id().digest).collect();
                changes.retain(is_held);
                for mut change in since_tip.into_iter().filter(|change| !is_held(change)) {
                    if !own.contains(&change.id().digest) {
                        change.cautions.push(
                            "the base has changed this since, so merging it may be enough"
                                .to_owned(),
                        );
                    }
                    changes.push(change);
                }
            }
        }
        changes.retain(Change::is_breach);
        // A release branch may take what the default branch has.
        let default = self.baseline.default_tip;
        if let Some(default) = default.filter(|tip| *tip != base && !changes.is_empty()) {
            changes = only_new_in(changes, &self.changes_since(default, tree, signed)?);
        }
        Ok(Some((reference, changes)))
    }

    fn changes_since(&self, commit: ObjectId, tree: &Tree, signed: &Roster) -> Result<Vec<Change>> {
        let source = self.source_at(commit)?;
        // The newest coverage holds scripts and whole projects, so only an agent's file can matter.
        if signed.coverage == Coverage::NEWEST && tree.has_the_agents_of(&source)? {
            return Ok(Vec::new());
        }
        let earlier = Self::read_earlier(&source, &tree.policy, signed)?;
        let mut changes = tree.changes_since(&earlier);
        // The roster decides about a pinned file, but format 1 cannot see a lone carriage return.
        let has_lone_return = |path: &str| {
            [tree, &earlier]
                .iter()
                .any(|tree| tree.subjects.with_lone_returns.contains_key(path))
        };
        changes.retain(|change| {
            change.rule != Some(Rule::PinChanged)
                || (signed.coverage == Coverage::One && has_lone_return(&change.path))
        });
        Ok(changes)
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "this change cannot mend an earlier tree, and what is left out there excuses nothing"
    )]
    pub(super) fn read_earlier(
        source: &Source<'_>,
        policy: &Policy,
        signed: &Roster,
    ) -> Result<Tree> {
        Ok(Tree::read(source, policy, Some(signed))?.despite_problems())
    }

    /// What signers have approved since `commit`.
    fn approved_since(&self, commit: ObjectId, signed: &Roster) -> Option<Vec<Change>> {
        let earlier = self.source_at(commit).ok()?;
        let files = ChainFiles::listed_in(&earlier).ok()?;
        let before = files.read(&earlier, files.newest_serial()?).ok()?.ok()?;
        Some(signed.changes_since(&before.roster))
    }
}

/// Drops each change whose outcome another trusted tree has too. `since_other` are the changes
/// since that tree.
fn only_new_in(mut changes: Vec<Change>, since_other: &[Change]) -> Vec<Change> {
    let differing: HashSet<(&str, Option<&Key>)> = since_other
        .iter()
        .filter(|change| !matches!(change.what, ChangeKind::Moved { .. }))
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
            ChangeKind::Value {
                from: Some(Value::Model(_)),
                ..
            }
        )
}

fn ends_alike(a: &Change, b: &Change) -> bool {
    let end = |change: &Change| match &change.what {
        ChangeKind::Value { to, .. } => to.as_ref()?.word().map(crate::facts::model::Model::new),
        ChangeKind::Added(subject) => Some(subject.models().primary.value),
        _ => None,
    };
    a.owner() == b.owner() && end(a) == end(b)
}
