//! Tells an agent or a role that has a new name from one that is gone.

use super::change::{Change, ChangeKind, Effect};
use super::comparison::Comparison;
use crate::facts::Subject;
use crate::rules::Rule;
use crate::text::Spot;

/// Beyond this many pairs, names only come and go.
const MAX_PAIRS: usize = 10_000;

impl Comparison<'_> {
    /// Takes from `gone` the subject that `new` is under another name, and no weaker than.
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
                    && self
                        .trial(|own| own.subject(old, new))
                        .iter()
                        .all(is_no_weaker)
            })
        })?;
        Some(gone.remove(position))
    }

    /// Whoever calls the old name gets nothing, so it still needs a signature. `unsigned` is the
    /// rule that the new name breaks until then.
    pub(super) fn rename(&mut self, old: &Subject, new: &Subject, unsigned: Rule) {
        let renamed = self.note(
            old,
            ChangeKind::Renamed { to: new.label() },
            Effect::Neutral,
        );
        (renamed.path, renamed.at) = (new.path.clone(), Spot::START);
        renamed.at(new.name.at).breaks(Rule::RoleMissing);
        self.note(
            new,
            ChangeKind::NewName(Box::new(new.clone())),
            Effect::Neutral,
        )
        .breaks(unsigned);
        let mut others = self.trial(|own| own.subject(old, new));
        others.retain(|change| !matches!(change.what, ChangeKind::Moved { .. }));
        self.changes.extend(others);
    }
}

fn is_no_weaker(change: &Change) -> bool {
    change.effect > Effect::Unranked && !change.is_breach()
}
