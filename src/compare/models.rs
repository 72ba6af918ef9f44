//! Changes to roles, and to what they run on.

use std::cmp::Ordering;

use super::{Change, Comparison, Effect, Subject, paired};
use crate::facts::model::{Assignment, Effort, Verdict};
use crate::report::Rule;
use crate::roles::Roles;
use crate::text::{Located, Spot};
use crate::trust::Roster;

impl Comparison<'_> {
    /// `header` is where to point for a role that `new` lacks.
    pub fn roles(&mut self, old: &Roles, new: &Roles, path: &str, header: Spot) {
        for (role, before, after) in paired(old, new) {
            let subject = Subject { role: Some(role.as_str()), path, anchor: after.map_or(header, |row| row.at) };
            match (before, after) {
                (Some(before), Some(after)) => self.assignment(subject, "", before, after),
                (Some(before), None) => {
                    self.note(subject, Effect::Weaker, "role", Some(before.model_label()), None)
                        .breaks(Rule::RoleMissing, format!("the signed role {role} has no row"));
                }
                (None, after) => {
                    self.note(subject, Effect::Neutral, "role", None, after.map(|row| row.model_label()))
                        .breaks(Rule::RoleUnauthorized, format!("{role} is not a signed role"));
                }
            }
        }
    }

    /// Efforts that only the working roster states are signed beside the floors.
    pub(super) fn roster_efforts(&mut self, old: &Roster, new: &Roster) {
        let Some(path) = new.policy.working_table.as_ref().filter(|_| old.roster_efforts != new.roster_efforts) else {
            return;
        };
        let (before, after) = (old.roster_floors(), new.roster_floors());
        for (role, before, after) in paired(&before, &after) {
            if let Some((before, after)) =
                before.zip(after).filter(|_| old.roster_efforts.get(role) != new.roster_efforts.get(role))
            {
                let subject = Subject { role: Some(role.as_str()), path, anchor: Spot::START };
                self.effort(subject, before.effort.as_ref(), after.effort.as_ref());
            }
        }
    }

    pub(super) fn fallback_efforts(&mut self, old: &Roster, new: &Roster, path: &str) {
        for (name, before, after) in paired(&old.fallback_efforts(), &new.fallback_efforts()) {
            let effect = match (before, after) {
                _ if before == after => continue,
                (Some(before), Some(after)) if after > before => Effect::Stronger,
                (_, Some(_)) => Effect::Weaker,
                (_, None) => Effect::Neutral,
            };
            let [from, to] = [before, after].map(|effort| effort.map(ToString::to_string));
            let subject = Subject { role: Some(name.as_str()), path, anchor: Spot::START };
            self.note(subject, effect, "lower effort", from.as_deref(), to.as_deref());
        }
    }

    /// `qualifier` says which of the subject's models this is, if it has several.
    pub fn assignment(&mut self, subject: Subject<'_>, qualifier: &str, floor: &Assignment, found: &Assignment) {
        let verdict = floor.judge(&found.model, self.ladders);
        if verdict != Verdict::Same {
            let change = self.note(
                subject,
                effect_of(verdict),
                &format!("{qualifier}model"),
                Some(floor.model_label()),
                Some(found.model_label()),
            );
            change.requirement = Some(floor.requirement());
            breach(change.at(found.model.at), verdict, &format!("{qualifier}model"), subject.name());
        }
        for fallback in found.fallbacks.iter().filter(|fallback| !floor.lists_fallback(fallback)) {
            let verdict = floor.judge(fallback, self.ladders);
            let effect = if verdict.passes() { Effect::Neutral } else { effect_of(verdict) };
            let change = self.note(subject, effect, &format!("{qualifier}fallback"), None, Some(fallback.as_str()));
            breach(change.at(fallback.at), verdict, &format!("{qualifier}fallback {}", fallback.value), subject.name());
        }
        for fallback in floor.fallbacks.iter().filter(|fallback| !found.lists_fallback(fallback)) {
            self.note(subject, Effect::Neutral, &format!("{qualifier}fallback"), Some(fallback.as_str()), None);
        }
        self.effort(subject, floor.effort.as_ref(), found.effort.as_ref());
    }

    fn effort(&mut self, subject: Subject<'_>, floor: Option<&Located<Effort>>, found: Option<&Located<Effort>>) {
        let downgrade = |claim| Some((Rule::EffortDowngrade, claim));
        let (effect, breach) = match (floor, found) {
            _ if floor == found => return,
            // Nobody knows what the harness chose, so there is no floor to fall below.
            (None, Some(found)) if found.is_low() => {
                (Effect::Neutral, Some((Rule::ModelLowered, "now states a low effort, and had none at signing")))
            }
            (None, _) => (Effect::Neutral, None),
            (Some(_), None) => (Effect::Weaker, downgrade("no longer states its signed effort")),
            (Some(floor), Some(found)) => match found.value.partial_cmp(floor) {
                Some(Ordering::Less) => (Effect::Weaker, downgrade("is below its signed effort")),
                Some(_) => (Effect::Stronger, None),
                None => (Effect::Unranked, downgrade("has an effort that cannot be ranked against its signed one")),
            },
        };
        let [from, to] = [floor, found].map(|effort| effort.map(|effort| effort.value.to_string()));
        let change = self.note(subject, effect, "effort", from.as_deref(), to.as_deref());
        if let Some((rule, claim)) = breach {
            change
                .at(found.map(|effort| effort.at).unwrap_or_default())
                .breaks(rule, format!("{} {claim}", subject.name()));
        }
    }
}

pub(super) fn effect_of(verdict: Verdict) -> Effect {
    match verdict {
        Verdict::Downgrade | Verdict::Unpinned => Effect::Weaker,
        Verdict::Unranked => Effect::Unranked,
        Verdict::Same | Verdict::Level | Verdict::Floating => Effect::Neutral,
        Verdict::Stronger => Effect::Stronger,
    }
}

fn breach(change: &mut Change, verdict: Verdict, what: &str, who: &str) {
    let (rule, claim) = match verdict {
        Verdict::Downgrade if what == "model" => (Rule::ModelDowngrade, format!("{who} is below its signed model")),
        Verdict::Downgrade => (Rule::ModelDowngrade, format!("the {what} of {who} is below its signed model")),
        Verdict::Unranked => {
            (Rule::ModelUnranked, format!("the {what} of {who} cannot be ranked against its signed model"))
        }
        Verdict::Unpinned => {
            (Rule::ModelUnpinned, format!("the {what} of {who} is not pinned, so it could be anything"))
        }
        Verdict::Floating => {
            (Rule::ModelFloating, format!("the {what} of {who} is an alias, whose version the harness picks"))
        }
        Verdict::Same | Verdict::Level | Verdict::Stronger => return,
    };
    change.breaks(rule, claim);
}
