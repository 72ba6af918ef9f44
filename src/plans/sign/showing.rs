//! What a signer is shown of an approval, beyond its plain changes.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use crate::compare::{Change, ChangeKind, Effect};
use crate::facts::Subjects;
use crate::trust::approvals::Approval;
use crate::trust::{Chain, Roster};

/// By its index, when each change that matters to a signer ends: when `after`, which has the approval,
/// no longer allows it.
pub(super) fn ends_of(
    after: &Chain,
    tree: &Roster,
    approval: &Approval,
    changes: &[Change],
) -> Vec<(usize, Option<Timestamp>)> {
    let times = BTreeSet::from_iter(approval.entries.iter().filter_map(|entry| entry.until));
    let beyond = |time| {
        (
            time,
            tree.all_changes_since(&after.approved_at(time, None).roster),
        )
    };
    let beyond = Vec::from_iter(times.into_iter().map(beyond));
    let end_of = |change: &Change| {
        let is_refused = |later: &[Change]| {
            let own = Vec::from_iter(later.iter().filter(|later| later.subject == change.subject));
            let units = HashSet::<_>::from_iter(own.iter().flat_map(|later| later.units()));
            // A CI agent that is approved for a time is refused whole.
            let is_gone = own
                .iter()
                .any(|later| later.is_breach() && matches!(later.what, ChangeKind::Added(_)));
            is_gone || change.units().iter().all(|unit| units.contains(unit))
        };
        beyond
            .iter()
            .find(|(_, later)| is_refused(later))
            .map(|(time, _)| *time)
    };
    let loosens = |change: &Change| change.is_breach() || change.effect <= Effect::Unranked;
    let has_any = changes.iter().any(loosens);
    let matters = |change: &Change| {
        if has_any {
            loosens(change)
        } else {
            !change.is_cosmetic()
        }
    };
    let shown = changes
        .iter()
        .enumerate()
        .filter(|(_, change)| matters(change));
    shown
        .map(|(index, change)| (index, end_of(change)))
        .collect()
}

/// Gives the time by which all that `changes` allow has ended, if there is one. Unless they all end
/// together, each gets a note; so does one with no end where an end `is_expected`.
pub(super) fn note_ends(
    changes: &mut [Change],
    ends: &[(usize, Option<Timestamp>)],
    is_expected: bool,
) -> Option<Timestamp> {
    let times = BTreeSet::from_iter(ends.iter().map(|(_, end)| *end));
    if times.len() > 1 || (is_expected && times.contains(&None)) {
        for &(index, end) in ends {
            let note = end.map_or("this does not end".to_owned(), |end| {
                format!("this ends on {end}")
            });
            changes[index].cautions.push(note);
        }
    }
    times
        .last()
        .copied()
        .flatten()
        .filter(|_| !times.contains(&None))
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
