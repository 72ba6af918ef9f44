//! A further signature on what awaits one. A co-signer vouches for the tree, so they work the changes
//! out from it, and refuse a roster or an approval that holds more.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;

use super::roster;
use super::showing::{beyond_conflicts, with_those_not_shown};
use crate::check::Check;
use crate::compare::{Change, ChangeKind, Effect};
use crate::error::Result;
use crate::facts::{Kind, Value};
use crate::plans::proposal::refusal_of;
use crate::report::Finding;
use crate::rules::Rule;
use crate::tree::Tree;
use crate::trust::approvals::{Entry, Name, Signed};
use crate::trust::{Chain, Coverage, Roster, approval_path};

const HELP: &str = "do not sign it: check out the commit that it was made for, or replace it with `agentguard sign --rebase`";

/// What the co-signer is asked to approve, or why they must not.
pub(super) type Vetted = Result<Vec<Change>, Vec<Finding>>;

/// For a difference between something pending and the tree: whether the tree is the safer of the two.
fn holds_more(change: &Change) -> bool {
    // A tree may drop a handoff freely, but a roster that drops one leaves it with no floor.
    let drops_a_fact = matches!(change.what, ChangeKind::Respelled { to: None, .. });
    // A label decides nothing, but it is what the co-signer reads.
    let is_mislabelled =
        matches!(&change.what, ChangeKind::Respelled { to: Some(to), .. } if to.items().is_some());
    drops_a_fact
        || is_mislabelled
        || change.effect <= Effect::Unranked
        || (change.effect == Effect::Neutral && change.rule.is_some())
}

fn unlike_the_tree(change: &Change, what: &str, path: &str) -> Finding {
    let message = format!(
        "{what} approves what this tree does not have, for {}: {}",
        change.owner(),
        change.words()
    );
    refusal_of(change, message).in_file(path).help(HELP)
}

/// For the newest roster of `chain`.
pub(super) fn vet_roster(check: &Check<'_>, tree: &Tree, chain: &Chain) -> Result<Vetted> {
    let mut pending: Roster = chain.rosters.newest().roster.clone();
    let (what, path) = (format!("roster {}", pending.serial), pending.path());
    let earlier = chain.before_the_newest();
    let (expected, changes) = match &earlier {
        // Only `init` adopts packets, and it lists how many.
        None => (
            Roster {
                legacy_packets: pending.legacy_packets.clone(),
                ..tree.draft(None)
            },
            pending.changes_since_nothing(),
        ),
        Some(earlier) if pending.coverage < Coverage::NEWEST => {
            let before = &check.approved_state(tree, earlier)?.roster;
            let mut unsigned = check.weaker_than_base(tree, before)?.unsigned;
            // The co-signer is not asked about what the pending roster cannot hold.
            unsigned.retain(|change| pending.could_hold(change, &tree.subjects));
            (
                tree.draft(Some(before)),
                with_those_not_shown(pending.changes_since(&earlier.newest().roster), unsigned),
            )
        }
        Some(earlier) => {
            let (expected, _) = roster::next(check, tree, earlier, pending.is_retired)?;
            if let Some(digest) = pending.folds.difference(&expected.folds).next() {
                let message = format!(
                    "{what} folds approval {}, which has not landed",
                    digest.short()
                );
                return Ok(Err(vec![
                    Finding::new(Rule::SignatureInvalid, message)
                        .in_file(&path)
                        .help(HELP),
                ]));
            }
            if pending.subjects_in.is_some() {
                (pending.subjects, pending.legacy_packets) =
                    (expected.subjects.clone(), expected.legacy_packets.clone());
            }
            (
                expected,
                pending.changes_since(&check.approved_state(tree, earlier)?.roster),
            )
        }
    };
    let differences = pending.changes_since(&expected);
    let doctored = Vec::from_iter(
        differences
            .iter()
            .filter(|change| holds_more(change))
            .map(|change| unlike_the_tree(change, &what, &path)),
    );
    Ok(if doctored.is_empty() {
        Ok(changes)
    } else {
        Err(doctored)
    })
}

/// `after` has the approval `signed`, and `before` is the same chain without it.
pub(super) fn vet_approval(
    check: &Check<'_>,
    tree: &Tree,
    [before, after]: [&Chain; 2],
    signed: &Signed,
) -> Result<Vetted> {
    let (what, path) = (
        format!("approval {}", signed.digest.short()),
        approval_path(signed.digest),
    );
    let state = &check.approved_state(tree, before)?.roster;
    let found = tree.draft(Some(state));
    let mut doctored = Vec::new();
    // The state may well allow more than the tree uses. Only what the approval adds to that counts.
    for time in [Timestamp::MIN, Timestamp::MAX] {
        let [old, new] =
            [before, after].map(|chain| chain.approved_at(time, None).roster.changes_since(&found));
        let known: HashSet<_> = old
            .iter()
            .filter(|change| holds_more(change))
            .flat_map(Change::units)
            .collect();
        // A step that is renamed leaves its old name behind, which then continues nothing in the tree.
        let is_left_behind = |change: &Change| {
            matches!(change.what, ChangeKind::Added(_))
                && signed
                    .approval
                    .entries
                    .iter()
                    .all(|entry| Some(&entry.slot.subject) != change.subject.as_deref())
        };
        let is_new = |change: &&Change| {
            holds_more(change)
                && !is_left_behind(change)
                && !change.units().iter().all(|unit| known.contains(unit))
        };
        doctored.extend(
            new.iter()
                .filter(is_new)
                .map(|change| unlike_the_tree(change, &what, &path)),
        );
    }
    doctored.dedup();
    let weaker = check.weaker_than_base(tree, state)?;
    let mut gains = weaker.reference.gains(tree, before);
    let of_the_tree: HashSet<_> = weaker
        .reference
        .start()
        .changes
        .iter()
        .flat_map(Change::units)
        .collect();
    let ledger = after.ledger(&[]);
    for entry in &signed.approval.entries {
        let (live, own) = (ledger.live(&entry.slot), Name::Approval(signed.digest));
        let fault = if live.is_in_conflict()
            || !(live.sets().contains(&own) || live.others(|_| true).contains(&own))
        {
            "has a change that takes no effect in this tree"
        } else if entry
            .gains
            .iter()
            .any(|gain| !of_the_tree.contains(&gain.id))
        {
            "lists a gain that this tree does not have"
        } else if is_mislabelled(entry, &found, state) {
            "does not name a hook or a server as this tree does"
        } else if entry.slot.subject.kind == Kind::Code
            && entry.run_by != tree.runners_of(&entry.slot.subject.path)
        {
            "is wrong about who runs a script"
        } else {
            continue;
        };
        let message = format!("{what} {fault}, for {}", entry.slot.subject.path);
        doctored.push(
            Finding::new(Rule::SignatureInvalid, message)
                .in_file(&path)
                .help(HELP),
        );
    }
    if !doctored.is_empty() {
        return Ok(Err(doctored));
    }
    let target = check.approved_state(tree, after)?;
    let mut changes = target.roster.changes_since(state);
    // A new end for a temporary grant changes only what holds once the old end has passed.
    let old_ends = before
        .state()
        .temporary
        .iter()
        .filter_map(|until| until.until);
    for time in old_ends.filter(|end| *end > Timestamp::now()) {
        let [old, new] = [before, after].map(|chain| chain.approved_at(time, None).roster);
        changes.extend(new.changes_since(&old));
    }
    // An earlier end is shown as its first signer saw it: as the grant, with that end.
    let mut brought_forward = BTreeMap::<_, Vec<_>>::new();
    for Entry { slot, until, .. } in &signed.approval.entries {
        let mut earlier = before.state().temporary.iter();
        if let Some(end) = *until
            && earlier.any(|old| old.slot == *slot && old.lasts_beyond(end))
        {
            brought_forward.entry(end).or_default().push(slot);
        }
    }
    for (end, slots) in brought_forward {
        let [old, new] = [before, after].map(|chain| chain.approved_at(end, None).roster);
        let ending = old.changes_since(&new).into_iter();
        changes.extend(
            ending.filter(|change| change.slot().is_some_and(|slot| slots.contains(&&slot))),
        );
    }
    changes.extend(beyond_conflicts(before, state, &target.roster.subjects));
    let is_touched = |change: &Change| {
        let is_listed = |entry: &Entry| {
            entry
                .gains
                .iter()
                .any(|gain| change.units().contains(&gain.id))
        };
        let mut entries = signed.approval.entries.iter();
        entries
            .any(|entry| Some(&entry.slot.subject) == change.subject.as_deref() || is_listed(entry))
    };
    gains.extend(weaker.unsigned);
    gains.retain(is_touched);
    Ok(Ok(with_those_not_shown(changes, gains)))
}

fn is_mislabelled(entry: &Entry, tree: &Roster, state: &Roster) -> bool {
    let items = entry
        .value
        .as_ref()
        .and_then(Value::items)
        .into_iter()
        .flatten();
    let has = |roster: &Roster, digest, item| {
        roster
            .subjects
            .value_at(&entry.slot)
            .and_then(Value::items)
            .and_then(|own| own.get(digest))
            == Some(item)
    };
    items
        .into_iter()
        .any(|(digest, item)| !has(tree, digest, item) && !has(state, digest, item))
}
