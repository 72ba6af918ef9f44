//! Works out what an approval must hold for a tree to pass, and no more.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::End;
use super::adopt::{Reach, adopt, moves};
use super::afterwards::{as_in_the_reference, swaps};
use super::entries::Entries;
use super::needs::{Drafter, Needs};
use super::showing::{beyond_conflicts, with_those_not_shown};
use crate::check::Check;
use crate::compare::{Change, ChangeKind, Effect};
use crate::error::{Error, Result};
use crate::facts::{Key, Kind, Slot, Subject, SubjectId, Subjects};
use crate::secrets::without_named_secrets;
use crate::trust::Roster;
use crate::trust::approvals::{Entry, Gain};

/// An approval's entries, with all that its signer has to see.
#[derive(Default)]
pub(super) struct Drafted {
    pub entries: Vec<Entry>,
    pub changes: Vec<Change>,
    /// It holds only what would have passed without it, or gives a new end.
    pub is_free: bool,
    /// The files with changes that need approval, and in which this key has no say.
    pub of_others: BTreeSet<String>,
}

impl Drafter<'_> {
    pub fn draft(&self) -> Result<Drafted> {
        let (chain, wishes) = (self.chain, self.wishes);
        let mut until = wishes.until.map_or(wishes.kept_end, End::time);
        let found = self.tree.draft(Some(&chain.newest().roster));
        let conflicts = chain.state().conflicts.iter().map(|(slot, _)| slot.clone());
        let conflicts = BTreeSet::from_iter(
            conflicts.filter(|slot| self.wishes.names(&slot.subject.path) && self.has_a_say(slot)),
        );
        if until.is_some() && !conflicts.is_empty() {
            return Err(
                Error::new("approvals conflict, and one with an end cannot settle that")
                    .with_help("run `agentguard sign` without `--until` first"),
            );
        }
        // Even a grant that has ended counts here, so that approving something else does not renew it.
        let mut untils = chain.state().temporary.clone();
        untils.retain(|until| chain.state().is_used(until, &found.subjects));
        self.drop_those_brought_back(&mut untils)?;
        let mut needs = self.needs(&found, &untils)?;
        let is_free = needs.changes.is_empty() && conflicts.is_empty();
        if is_free && wishes.until.is_none() {
            until = None;
        }
        let count = untils.len();
        untils.retain(|until| !self.asks_anew(until, &needs, is_free));
        if untils.len() < count {
            needs = self.needs(&found, &untils)?;
        }
        if until.is_some() {
            let reference = &mut needs.reference.start_mut().subjects;
            *reference = self.without_other_untils(reference, &needs.state.subjects, &untils);
        }
        let takes_all = self.wishes.all
            || (is_free && self.wishes.raises_floors && self.wishes.until.is_none());
        let (state, mut entries) = (&needs.state.subjects, Entries::new(chain, untils));

        // A move lasts, and takes what is temporary along as temporary.
        let mut start = state.clone();
        // A folder that has moved is taken along whole, or the rest of it would then seem to be new.
        start.departed.clone_from(&found.subjects.departed);
        if start.departed.values().any(Option::is_some) {
            let all = moves(
                state,
                &found.subjects,
                &self.changes(&found.subjects, state),
            );
            let has_departed = |old: &SubjectId| {
                found
                    .subjects
                    .departed
                    .keys()
                    .any(|folder| old.path.starts_with(&format!("{folder}/")))
            };
            for (old, new) in all.iter().filter(|(old, _)| has_departed(old)) {
                entries.record_move(&mut start, old, new);
            }
        }
        let target = self.target(&found, &needs, &start, takes_all, until);
        for (old, new) in moves(&start, &target, &self.changes(&target, &start)) {
            entries.record_move(&mut start, &old, &new);
        }
        if until.is_some() {
            // Once the approval has ended, the state must allow just what the reference tree has: no longer
            // what was withdrawn, and again what was swapped out.
            let pinned = [
                &needs.beyond_the_base[..],
                &swaps(&needs, &found),
                &self.withdrawn_beside(&needs, &found),
            ]
            .concat();
            let floor = as_in_the_reference(&start, &needs.reference.start().subjects, &pinned);
            entries.record(&start, &floor, &BTreeSet::new(), None);
            start = floor;
        }
        let mut target = self.target(&found, &needs, &start, takes_all, until);
        if !conflicts.is_empty() {
            let in_the_tree = conflicts
                .iter()
                .filter(|slot| found.subjects.find(&slot.subject).is_some());
            target = target.with_values(
                in_the_tree.map(|slot| (slot, found.subjects.value_at(slot).cloned())),
            );
        }
        let mut restated = conflicts;
        restated.extend(
            needs
                .beyond_the_base
                .iter()
                .filter_map(|change| slot_for(change, &target)),
        );
        entries.record(&start, &target, &restated, until);

        let mut entries = entries.all;
        for entry in entries
            .iter_mut()
            .filter(|entry| entry.slot.subject.kind == Kind::Code)
        {
            entry.run_by = self.tree.runners_of(&entry.slot.subject.path);
        }
        list_gains(&mut entries, &needs.gains);
        target.flaws.clone_from(&found.subjects.flaws);
        let mut changes = self.changes(&target, &start);
        let is_worth_showing = |change: &Change| {
            change.effect <= Effect::Unranked
                || matches!(
                    change.what,
                    ChangeKind::Moved { .. } | ChangeKind::Renamed { .. }
                )
        };
        changes.extend(
            self.changes(&start, state)
                .into_iter()
                .filter(is_worth_showing),
        );
        changes.extend(beyond_conflicts(
            chain,
            &needs.state.with_subjects(start),
            &target,
        ));
        let mut changes = with_those_not_shown(changes, needs.beyond_the_base);
        if entries.is_empty() || (is_free && changes.iter().all(Change::is_cosmetic)) {
            (entries, changes) = Default::default();
        }
        Ok(Drafted {
            entries,
            changes,
            is_free,
            of_others: needs.of_others,
        })
    }

    /// A grant that has ended, and that the reference tree no longer uses, is this change's own.
    fn drop_those_brought_back(&self, untils: &mut Vec<Entry>) -> Result<()> {
        let (now, signed) = (Timestamp::now(), &self.chain.newest().roster);
        if untils.iter().all(|until| until.lasts_beyond(now)) {
            return Ok(());
        }
        let Some(commit) = self.check.reference()? else {
            return Ok(());
        };
        let earlier =
            Check::read_earlier(&self.check.source_at(commit)?, &self.tree.policy, signed)?;
        let earlier = earlier.draft(Some(signed)).subjects;
        untils.retain(|until| {
            let has_its_members = || {
                earlier
                    .value_at(&until.slot)
                    .zip(until.value.as_ref())
                    .is_some_and(|(own, members)| own.has_any_of(members))
            };
            until.lasts_beyond(now)
                || if until.adds {
                    has_its_members()
                } else {
                    self.chain.state().is_used(until, &earlier)
                }
        });
        Ok(())
    }

    /// Whether the signer is asked again for what `until` allows. `is_free` says that nothing else needs
    /// approval.
    fn asks_anew(&self, until: &Entry, needs: &Needs, is_free: bool) -> bool {
        let is_of_it = |change: &Change| change.subject.as_deref() == Some(&until.slot.subject);
        let is_changed = needs.changes.iter().any(is_of_it);
        match self.wishes.until {
            Some(_) if is_free => true,
            Some(End::Never) if is_changed => true,
            // A change on top of a whole value would take over its end.
            _ => !until.lasts_beyond(Timestamp::now()) && is_changed && !until.adds,
        }
    }

    /// The subjects of `start`, with all that is needed.
    fn target(
        &self,
        found: &Roster,
        needs: &Needs,
        start: &Subjects,
        takes_all: bool,
        until: Option<Timestamp>,
    ) -> Subjects {
        let step =
            |subjects: Subjects, first: &[Change], reach, is_wanted: &dyn Fn(&Change) -> bool| {
                adopt(
                    &needs.state.with_subjects(subjects),
                    found,
                    first,
                    reach,
                    |change| self.is_wanted(change) && is_wanted(change),
                )
            };
        let mut target = start.clone();
        if until.is_some() {
            // What is swapped for a time may then be swapped back, so the until has the whole value.
            target = step(target, &swaps(needs, found), Reach::Fact, &|_| false);
        }
        target = step(target, &needs.changes, Reach::Member, &|change| {
            needs.includes(change)
        });
        if takes_all {
            let resting = self.resting_on_untils(found, needs);
            let lasts = |change: &Change| {
                change
                    .subject
                    .as_deref()
                    .is_none_or(|id| !resting.contains(id))
            };
            target = step(target, &[], Reach::Subject, &lasts);
        }
        self.with_executable_bits(&target, needs)
    }

    /// A hook that goes from `sh guard.sh` to `./guard.sh` now rests on the script's executable bit. The
    /// reference tree cannot show the loss of that bit, so the approval has to hold it.
    fn with_executable_bits(&self, target: &Subjects, needs: &Needs) -> Subjects {
        let (tree, reference) = (&self.tree.subjects, &needs.reference.start().subjects);
        let is_changed = |runner: &Subject| {
            let mut paths = needs.changes.iter().map(|change| &change.path);
            paths.any(|path| *path == runner.path || runner.runs(path))
        };
        let mut bits = Vec::new();
        for script in target.of_kind(Kind::Code) {
            let bit = script.id().slot(&Key::EXECUTABLE);
            let mut runners = tree.all.iter().filter(|runner| runner.runs(&script.path));
            if !script.facts.contains_key(&Key::EXECUTABLE)
                && let Some(value) = tree.value_at(&bit)
                && reference.value_at(&bit).is_none()
                && runners.any(is_changed)
                && self.has_a_say(&bit)
            {
                bits.push((bit, value));
            }
        }
        target.with_values(
            bits.iter()
                .map(|(bit, value)| (bit, Some((*value).clone()))),
        )
    }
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
