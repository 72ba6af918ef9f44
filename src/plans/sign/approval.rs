//! Works out what an approval must hold for a tree to pass, and no more.

use std::collections::{BTreeSet, HashSet};

use super::adopt::{Reach, adopt};
use super::entries::Entries;
use super::{End, Wishes};
use crate::check::{Check, against};
use crate::compare::{Change, ChangeKind, Effect};
use crate::error::{Error, Result};
use crate::facts::{Key, Kind, Slot, Subjects, Value};
use crate::secrets::without_named_secrets;
use crate::tree::Tree;
use crate::trust::approvals::{Entry, Gain};
use crate::trust::{Chain, Policy, PublicKey, Roster};

/// An approval's entries, with all that its signer has to see.
#[derive(Default)]
pub(super) struct Drafted {
    pub entries: Vec<Entry>,
    pub changes: Vec<Change>,
    /// It holds only what would have passed without it.
    pub is_free: bool,
    /// The files with changes that need approval, and in which this key has no say.
    pub of_others: BTreeSet<String>,
}

pub(super) struct Drafter<'a> {
    pub check: &'a Check<'a>,
    pub tree: &'a Tree,
    /// With the roster that is signed along with the approval, if there is one.
    pub chain: &'a Chain,
    /// The policy before that roster. A new ladder must not hide the downgrade that it ranks.
    pub earlier_policy: &'a Policy,
    pub wishes: &'a Wishes,
    /// Absent to ask what anyone could sign.
    pub key: Option<&'a PublicKey>,
}

impl Drafter<'_> {
    pub fn draft(&self) -> Result<Drafted> {
        let (check, tree, chain) = (self.check, self.tree, self.chain);
        let signed = check.approved_state(tree, chain)?;
        let (state, found) = (&signed.roster, tree.draft(Some(&signed.roster)));
        let weaker = check.weaker_than_base(tree, state)?;
        let gains = weaker.reference.gains(tree, chain);
        // The approved state allows these, or is silent on them, but the reference tree does not.
        let mut beyond_the_base = check.unpaid(gains.clone(), tree, chain)?;
        beyond_the_base.extend(
            weaker
                .unsigned
                .iter()
                .filter(|change| tree.policy.refuses(change))
                .cloned(),
        );

        let mut errors = against(tree, &signed);
        errors.retain(|finding| tree.policy.grading().refuses(finding));
        // The role table asks more of a role, and of a new agent, than a comparison does.
        let is_needed = |change: &Change| {
            let is_held_to_the_table =
                change.kind == Some(Kind::Role) || matches!(change.what, ChangeKind::Added(_));
            let has_an_error = || {
                errors.iter().any(|error| {
                    error.role == change.role
                        && (change.kind == Some(Kind::Role)
                            || error.path.as_ref() == Some(&change.path))
                })
            };
            tree.policy.refuses(change)
                || (is_held_to_the_table && !change.is_cosmetic() && has_an_error())
        };
        let mut needed = found.all_changes_since(state);
        if *self.earlier_policy != tree.policy {
            needed.extend(self.changes(&found.subjects, &state.subjects));
        }
        needed.retain(|change| change.subject.is_some() && is_needed(change));
        let beyond_the_state: HashSet<_> = needed.iter().flat_map(Change::units).collect();
        needed.extend(beyond_the_base.iter().cloned());
        needed.retain(|change| self.is_named(change));
        let of_others = needed
            .extract_if(.., |change| !self.is_wanted(change))
            .map(|change| change.path)
            .collect();
        beyond_the_base.retain(|change| {
            self.is_wanted(change)
                && !change
                    .units()
                    .iter()
                    .all(|unit| beyond_the_state.contains(unit))
        });

        let conflicts = chain.state().conflicts.iter().map(|(slot, _)| slot);
        let conflicts = Vec::from_iter(
            conflicts.filter(|slot| self.wishes.names(&slot.subject.path) && self.has_a_say(slot)),
        );
        let until = self.wishes.until.and_then(End::time);
        if until.is_some() && !conflicts.is_empty() {
            return Err(
                Error::new("approvals conflict, and one with an end cannot settle that")
                    .with_help("run `agentguard sign` without `--until` first"),
            );
        }
        let is_free = needed.is_empty() && conflicts.is_empty();
        let gives_a_new_end = is_free && self.wishes.until.is_some();
        let mut start = if gives_a_new_end {
            chain.standing().clone()
        } else {
            state.subjects.clone()
        };
        let mut entries = Vec::new();
        if until.is_some() && !beyond_the_base.is_empty() {
            // Otherwise the state would go on allowing these once the approval has ended.
            let floor =
                as_in_the_reference(&start, &weaker.reference.start().subjects, &beyond_the_base);
            let lasting = Entries {
                ledger: chain.ledger(&[]),
                until: None,
                keeps_ends: true,
            };
            entries = lasting.between(&start, &floor, &BTreeSet::new());
            start = floor;
        }
        let takes_all = self.wishes.all
            || (is_free && self.wishes.raises_floors && self.wishes.until.is_none());
        let mut target = start.clone();
        if until.is_some() {
            // A hook or a server that is swapped for a time may then be swapped back.
            target = adopt(
                &state.with_subjects(target),
                &found,
                &Vec::from_iter(needed.iter().filter(|change| is_a_swap(change)).cloned()),
                Reach::Fact,
                |_| false,
            );
        }
        target = adopt(
            &state.with_subjects(target),
            &found,
            &needed,
            Reach::Member,
            |change| self.is_wanted(change) && is_needed(change),
        );
        if takes_all {
            target = adopt(
                &state.with_subjects(target),
                &found,
                &[],
                Reach::Subject,
                |change| self.is_wanted(change),
            );
        }
        let in_the_tree = conflicts
            .iter()
            .filter(|slot| found.subjects.find(&slot.subject).is_some());
        if !conflicts.is_empty() {
            target = target.with_values(
                in_the_tree.map(|slot| (*slot, found.subjects.value_at(slot).cloned())),
            );
        }

        let mut restated: BTreeSet<Slot> = conflicts.iter().copied().cloned().collect();
        restated.extend(
            beyond_the_base
                .iter()
                .filter_map(|change| slot_for(change, &target)),
        );
        let own = Entries {
            ledger: chain.ledger(&entries),
            until,
            keeps_ends: !gives_a_new_end,
        }
        .between(&start, &target, &restated);
        entries.extend(own);
        for entry in entries
            .iter_mut()
            .filter(|entry| entry.slot.subject.kind == Kind::Code)
        {
            entry.run_by = tree.runners_of(&entry.slot.subject.path);
        }
        list_gains(&mut entries, &gains);

        let mut changes = self.changes(&target, &start);
        changes.extend(
            self.changes(&start, &state.subjects)
                .into_iter()
                .filter(|change| change.effect <= Effect::Unranked && !gives_a_new_end),
        );
        changes.extend(beyond_conflicts(
            chain,
            &state.with_subjects(start),
            &target,
        ));
        let changes = with_those_not_shown(changes, beyond_the_base);
        if is_free && changes.iter().all(Change::is_cosmetic) {
            entries.clear();
        }
        let changes = if entries.is_empty() {
            Vec::new()
        } else {
            changes
        };
        Ok(Drafted {
            entries,
            changes,
            is_free,
            of_others,
        })
    }

    fn changes(&self, new: &Subjects, old: &Subjects) -> Vec<Change> {
        let blank = Roster::blank(self.earlier_policy.clone());
        blank
            .with_subjects(new.clone())
            .all_changes_since(&blank.with_subjects(old.clone()))
    }

    fn is_named(&self, change: &Change) -> bool {
        self.wishes.names(&change.path)
            || change
                .subject
                .as_ref()
                .is_some_and(|subject| self.wishes.names(&subject.path))
    }

    fn is_wanted(&self, change: &Change) -> bool {
        self.is_named(change) && change.slot().is_some_and(|slot| self.has_a_say(&slot))
    }

    fn has_a_say(&self, slot: &Slot) -> bool {
        let policy = &self.tree.policy;
        let Some(key) = self.key.filter(|key| policy.signer_of(key).is_none()) else {
            return true;
        };
        let run_by = self.tree.runners_of(&slot.subject.path);
        policy.gives_a_say(
            key,
            &Entry {
                run_by,
                ..Entry::set(slot, None, Vec::new())
            },
        )
    }
}

fn is_a_swap(change: &Change) -> bool {
    match &change.what {
        ChangeKind::Value {
            from: Some(Value::Set(old)),
            to: Some(Value::Set(new)),
        } => old.keys().any(|digest| !new.contains_key(digest)),
        _ => false,
    }
}

/// `state`, with whatever allows these changes as the reference tree has it.
fn as_in_the_reference(state: &Subjects, reference: &Subjects, changes: &[Change]) -> Subjects {
    let mut floor = state.clone();
    for Slot { subject: id, key } in changes.iter().filter_map(Change::slot) {
        let is_divisible = id.kind == Kind::Project
            || (floor.find(&id).is_some() && reference.find(&id).is_some());
        let Some(key) = key.filter(|_| is_divisible) else {
            floor.all.retain(|subject| !subject.is(&id));
            floor.all.extend(reference.find(&id).cloned());
            continue;
        };
        let around = floor
            .of_kind(Kind::Project)
            .filter(|project| project.client == id.client && id.scope.is_within(&project.scope));
        let slots = Vec::from_iter(
            around
                .map(|project| project.id().slot(&key))
                .chain([id.slot(&key)]),
        );
        floor = floor.with_values(
            slots
                .iter()
                .map(|slot| (slot, reference.value_at(slot).cloned())),
        );
    }
    floor
}

/// The fact whose entry lists a gain. For a whole subject, any of its facts will do.
fn slot_for(change: &Change, subjects: &Subjects) -> Option<Slot> {
    let slot = change.slot()?;
    if slot.key.is_some() || slot.subject.kind.is_skill_or_command() {
        return Some(slot);
    }
    let first: &Key = subjects.find(&slot.subject)?.facts.keys().next()?;
    Some(slot.subject.slot(first))
}

fn list_gains(entries: &mut [Entry], gains: &[Change]) {
    for change in gains {
        let Some(slot) = change.slot() else { continue };
        let bears_it = |entry: &&mut Entry| {
            entry.slot == slot || (slot.key.is_none() && entry.slot.subject == slot.subject)
        };
        if let Some(entry) = entries.iter_mut().rfind(bears_it) {
            let says = without_named_secrets(&format!("{}: {}", change.owner(), change.words()));
            entry
                .gains
                .extend(change.units().into_iter().map(|id| Gain {
                    id,
                    says: says.clone(),
                }));
        }
    }
}

/// What `target` changes against each side of a conflict. `state` has only one of them.
pub(super) fn beyond_conflicts(chain: &Chain, state: &Roster, target: &Subjects) -> Vec<Change> {
    let (target, mut changes) = (state.with_subjects(target.clone()), Vec::new());
    for (slot, values) in &chain.state().conflicts {
        for value in values {
            let side = state.with_subjects(state.subjects.with_values([(slot, value.clone())]));
            let all = target.all_changes_since(&side).into_iter();
            changes.extend(all.filter(|change| change.subject.as_deref() == Some(&slot.subject)));
        }
    }
    changes
}

/// Each change once, with the weakenings first. One of `more` is left out if a breach of the same fact
/// has the same outcome.
pub(super) fn with_those_not_shown(mut changes: Vec<Change>, more: Vec<Change>) -> Vec<Change> {
    let mut said = HashSet::new();
    changes.retain(|change| said.insert((change.id().digest, change.words().to_string())));
    let mut shown: HashSet<_> = changes
        .iter()
        .filter(|change| change.is_breach())
        .flat_map(Change::units)
        .collect();
    for change in more {
        if change
            .units()
            .into_iter()
            .filter(|unit| shown.insert(*unit))
            .count()
            > 0
        {
            changes.push(change);
        }
    }
    changes.sort_by_key(|change| change.effect);
    changes
}
