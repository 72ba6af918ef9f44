//! Holds what nobody has signed to the reference tree: the tree that a change starts from.

use std::collections::HashSet;

use super::run::Check;
use super::unsigned::Unsigned;
use crate::compare::{Change, ChangeKind, Effect};
use crate::error::Result;
use crate::facts::{Key, Subjects, Topic, Value};
use crate::rules::Rule;
use crate::source::{ObjectId, Source};
use crate::tree::Tree;
use crate::trust::{Chain, Coverage, Policy, Roster};

/// A tree beside an earlier one.
#[derive(Default)]
pub(crate) struct Since {
    /// False if git's ids show the earlier tree to have the same agent files.
    pub was_read: bool,
    /// Of the earlier tree, if it was read.
    pub subjects: Subjects,
    pub changes: Vec<Change>,
}

/// What a tree changes since the base's tip, and since the commit where it left the base.
#[derive(Default)]
pub(crate) struct Reference {
    pub(super) since_tip: Since,
    since_fork: Option<Since>,
}

impl Reference {
    /// The tree that the change starts from.
    pub fn start(&self) -> &Since {
        self.since_fork.as_ref().unwrap_or(&self.since_tip)
    }

    pub fn start_mut(&mut self) -> &mut Since {
        self.since_fork.as_mut().unwrap_or(&mut self.since_tip)
    }
}

#[derive(Default)]
pub(crate) struct WeakerThanBase {
    /// Breaches in facts on which the roster is silent, such as the model of an agent that came since.
    pub unsigned: Vec<Change>,
    /// Models that give up an upgrade, whether or not they still meet a floor.
    pub lowered: Vec<Change>,
    pub reference: Reference,
}

impl Check<'_> {
    /// `signed` is the approved state.
    pub fn weaker_than_base(&self, tree: &Tree, signed: &Roster) -> Result<WeakerThanBase> {
        let unsigned = Unsigned::new(&tree.subjects, signed);
        let found = self
            .compare_with_base(tree, signed)
            .and_then(|reference| Ok((self.breaches(&reference, tree, signed)?, reference)));
        let (mut changes, reference) = match found {
            Ok(found) => found,
            Err(error) if unsigned.has_any || self.baseline.strict => return Err(error),
            // A partial clone may lack the older files, and the server will look again.
            Err(_) => return Ok(WeakerThanBase::default()),
        };
        let mut lowered = changes.clone();
        lowered.retain(lowers_a_model);
        if !lowered.is_empty() {
            let approved = self.approved_since_the_fork(signed).unwrap_or_default();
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
            reference,
        })
    }

    fn compare_with_base(&self, tree: &Tree, signed: &Roster) -> Result<Reference> {
        let Some(base) = self.baseline.base.as_ref().map(|base| base.commit) else {
            return Ok(Reference::default());
        };
        let since_tip = self.since(base, tree, signed)?;
        // Most changes touch no agent file, and then no merge base has to be found.
        let fork = if since_tip.changes.is_empty() {
            None
        } else {
            self.reference()?
        };
        let since_fork = fork
            .filter(|fork| *fork != base)
            .map(|fork| self.since(fork, tree, signed));
        Ok(Reference {
            since_tip,
            since_fork: since_fork.transpose()?,
        })
    }

    /// The breaches that this tree would be if the reference tree were signed.
    fn breaches(&self, reference: &Reference, tree: &Tree, signed: &Roster) -> Result<Vec<Change>> {
        let since_tip = &reference.since_tip.changes;
        let mut changes = reference.start().changes.clone();
        if reference.since_fork.is_some() {
            // A branch is not to blame for what the base has improved since they parted.
            changes = only_new_in(changes, since_tip);
            if self.baseline.strict || self.baseline.holds_to_tip {
                // But no roster records that the base has withdrawn what the coverage cannot hold,
                // so a branch from before that could bring it back.
                let is_held = |change: &Change| signed.could_hold(change, &tree.subjects);
                let own: HashSet<_> = changes.iter().map(|change| change.id().digest).collect();
                changes.retain(is_held);
                for mut change in since_tip.iter().filter(|change| !is_held(change)).cloned() {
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
        let base = self.baseline.base.as_ref().map(|base| base.commit);
        if let Some(default) = self
            .baseline
            .default_tip
            .filter(|tip| Some(*tip) != base && !changes.is_empty())
        {
            changes = only_new_in(changes, &self.since(default, tree, signed)?.changes);
        }
        Ok(changes)
    }

    pub(super) fn since(&self, commit: ObjectId, tree: &Tree, signed: &Roster) -> Result<Since> {
        let source = self.source_at(commit)?;
        // The newest coverage holds scripts and whole projects, so only an agent's file can matter.
        if signed.coverage == Coverage::NEWEST
            && !tree.has_code_that_cannot_start()
            && tree.has_the_agents_of(&source)?
        {
            return Ok(Since::default());
        }
        let mut earlier = Self::read_earlier(&source, &tree.policy, signed)?;
        earlier.note_departures(&source, tree, self.source)?;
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
        Ok(Since {
            was_read: true,
            subjects: earlier.subjects,
            changes,
        })
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "this change cannot mend an earlier tree, and what is left out there excuses nothing"
    )]
    pub fn read_earlier(source: &Source<'_>, policy: &Policy, signed: &Roster) -> Result<Tree> {
        Ok(Tree::read(source, policy, Some(signed))?.despite_problems())
    }

    /// What signers have approved since the reference tree.
    fn approved_since_the_fork(&self, signed: &Roster) -> Option<Vec<Change>> {
        let earlier = self.source_at(self.reference().ok()??).ok()?;
        let before = Chain::verified_part(&earlier).ok()??;
        Some(signed.changes_since(&before.newest().roster))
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
