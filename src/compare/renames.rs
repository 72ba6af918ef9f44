//! Tells an agent or a role that has a new name from one that is gone.

use super::change::{Change, ChangeKind, Effect};
use super::comparison::Comparison;
use crate::facts::Subject;
use crate::rules::Rule;
use crate::text::Spot;

/// With more pairs of a gone and a new subject than this, no rename is looked for: each name is
/// reported as removed or added.
const MAX_PAIRS: usize = 10_000;

impl Comparison<'_> {
    /// Finds the old name of `new` among `gone`, and takes that subject out of the list. A subject
    /// counts as renamed only if it resembles the old subject and is no weaker.
    pub(super) fn take_renamed<'s>(
        &mut self,
        gone: &mut Vec<&'s Subject>,
        new: &Subject,
        newcomers: usize,
    ) -> Option<&'s Subject> {
        if gone.len() * newcomers > MAX_PAIRS {
            return None;
        }
        let closest_first: [fn(&Subject, &Subject) -> bool; 3] = [
            |old, new| old.client.is_some() && old.path == new.path,
            |old, new| strsim::sorensen_dice(&old.name, &new.name) >= 0.5,
            |old, new| old.facts == new.facts,
        ];
        let position = closest_first.into_iter().find_map(|resembles| {
            gone.iter().position(|old| {
                (old.client, &old.scope) == (new.client, &new.scope)
                    && resembles(old, new)
                    && self.changes_between(old, new).iter().all(is_no_weaker)
            })
        })?;
        Some(gone.remove(position))
    }

    /// Whoever calls the old name gets nothing, so a rename still needs a signature. `unsigned` is
    /// the rule that the new name breaks until then.
    pub(super) fn rename(&mut self, old: &Subject, new: &Subject, unsigned: Rule) {
        let what = ChangeKind::Renamed { to: new.label() };
        let renamed = self.note(old, what, Effect::Neutral);
        (renamed.path, renamed.at) = (new.path.clone(), Spot::START);
        renamed.at(new.name.at).breaks(Rule::RoleMissing);
        let what = ChangeKind::NewName(new.clone().into());
        self.note(new, what, Effect::Neutral).breaks(unsigned);
        let mut others = self.changes_between(old, new);
        others.retain(|change| !matches!(change.what, ChangeKind::Moved { .. }));
        self.changes.extend(others);
    }
}

fn is_no_weaker(change: &Change) -> bool {
    change.effect > Effect::Unranked && !change.is_breach()
}
