//! The roster that follows a chain: for a new policy, an upgrade, a retirement or a new start.

use super::adopt::{Reach, adopt};
use crate::check::Check;
use crate::compare::{Change, ChangeKind};
use crate::error::Result;
use crate::facts::{Kind, Subjects, Value};
use crate::tree::Tree;
use crate::trust::{Chain, Coverage, Roster};

/// It has no time and no reason yet. With it come its changes.
pub(super) fn next(
    check: &Check<'_>,
    tree: &Tree,
    chain: &Chain,
    retires: bool,
) -> Result<(Roster, Vec<Change>)> {
    let newest = chain.newest();
    let before = &check.approved_state(tree, chain)?.roster;
    let mut roster = Roster {
        serial: before.serial + 1,
        previous: Some(newest.digest),
        is_retired: retires,
        legacy_packets: before.legacy_packets.clone(),
        ..Roster::blank(tree.policy.clone())
    };
    if before.takes_approvals() {
        roster.subjects_in = Some(before.start());
        roster.subjects = before.subjects.clone();
    } else if before.is_retired {
        roster.subjects = tree.draft(None).subjects;
    } else {
        roster.subjects = upgraded(check, tree, before)?;
    }
    let landed = chain.approvals().iter().filter(|signed| signed.is_spent);
    roster.folds = landed.map(|signed| signed.digest).collect();
    for link in chain.rosters.all() {
        roster
            .folds
            .retain(|digest| !link.roster.folds.contains(digest));
    }
    let changes = roster.changes_since(before);
    Ok((roster, changes))
}

/// What `before` holds, and the base's values of what it could not hold. Whatever the branch adds to
/// those is a change like any other.
fn upgraded(check: &Check<'_>, tree: &Tree, before: &Roster) -> Result<Subjects> {
    let of_base = match &check.baseline.base {
        Some(base) => Check::read_earlier(&check.source_at(base.commit)?, &before.policy, before)?
            .draft(Some(before)),
        None => tree.draft(Some(before)),
    };
    // Format 1 has no label for a hook or a server.
    let lacks_labels = |change: &Change| {
        before.coverage == Coverage::One
            && matches!(
                change.what,
                ChangeKind::Respelled {
                    to: Some(Value::Set(_)),
                    ..
                }
            )
    };
    let is_newly_covered =
        |change: &Change| !before.could_hold(change, &of_base.subjects) || lacks_labels(change);
    let mut subjects = adopt(
        &before.spelled_like(&of_base.subjects),
        &of_base,
        &[],
        Reach::Fact,
        is_newly_covered,
    );
    // Format 1 may have signed settings of which nothing is a fact any more.
    subjects
        .all
        .retain(|subject| subject.kind != Kind::Project || !subject.facts.is_empty());
    subjects.flaws = of_base.subjects.flaws;
    Ok(subjects)
}
