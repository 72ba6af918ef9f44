//! What a chain approved at each time, for `log`, `audit` and settled packets.

use std::sync::Arc;

use jiff::Timestamp;

use super::approvals::{Entry, Signed};
use super::chain::Chain;
use super::link::Link;
use crate::facts::{Kind, Topic, Value};

#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    Roster(&'a Arc<Link>),
    Approval(&'a Signed),
}

impl Step<'_> {
    pub fn signed_at(self) -> Timestamp {
        match self {
            Self::Roster(link) => link.roster.signed_at,
            Self::Approval(signed) => signed.approval.signed_at,
        }
    }
}

fn moves_a_floor(entry: &Entry) -> bool {
    let is_a_floor = entry.slot.key.as_ref().is_none_or(|key| {
        matches!(
            key.topic,
            Topic::Model | Topic::Effort | Topic::Fork | Topic::OtherName
        )
    });
    is_a_floor
        || entry.slot.subject.kind == Kind::Role
        || matches!(entry.value, Some(Value::Model(_) | Value::Effort(_)))
}

impl Chain {
    /// Every roster and approval, oldest first.
    pub fn steps(&self) -> Vec<Step<'_>> {
        let rosters = self.rosters.all().iter().map(Step::Roster);
        let mut steps: Vec<_> = rosters
            .chain(self.approvals().iter().map(Step::Approval))
            .collect();
        // A roster's time is in whole seconds. It never runs back along a chain, and no approval is
        // older than its roster, whatever a signer's clock said.
        let mut latest = i64::MIN;
        let times = Vec::from_iter(self.rosters.all().iter().map(|link| {
            latest = latest.max(link.roster.signed_at.as_second());
            latest
        }));
        let oldest = self.rosters.all()[0].roster.serial;
        steps.sort_by_key(|step| {
            let serial = match step {
                Step::Roster(link) => link.roster.serial,
                Step::Approval(signed) => signed.approval.serial,
            };
            let of_its_roster = times[serial.saturating_sub(oldest) as usize];
            (step.signed_at().as_second().max(of_its_roster), serial)
        });
        steps
    }

    /// What was approved at `time`, once `steps` were taken. `None` before the first roster.
    pub fn state_after(&self, steps: &[Step<'_>], time: Timestamp) -> Option<Arc<Link>> {
        let newest = steps.iter().rev().find_map(|step| match step {
            Step::Roster(link) => Some(*link),
            Step::Approval(_) => None,
        })?;
        if newest.roster.subjects_in.is_none() && matches!(steps.last(), Some(Step::Roster(_))) {
            return Some(newest.clone());
        }
        let approvals = steps.iter().filter_map(|step| match step {
            Step::Roster(_) => None,
            Step::Approval(signed) => Some(*signed),
        });
        let (mut link, state) = self.state_under(newest, approvals);
        link.roster.signed_at = time;
        Some(Arc::new(link.with_subjects(
            state.with_untils(|until| until.lasts_beyond(time)),
        )))
    }

    /// The approved state after each change of a floor, oldest first, each with the time it began.
    pub fn eras(&self) -> Vec<Arc<Link>> {
        let steps = self.steps();
        let mut moments = Vec::new();
        for (step, taken) in steps.iter().zip(1..) {
            let Step::Approval(signed) = step else {
                moments.push((step.signed_at(), taken));
                continue;
            };
            for entry in signed
                .approval
                .entries
                .iter()
                .filter(|entry| moves_a_floor(entry))
            {
                moments.push((step.signed_at(), taken));
                let by_then = |end: Timestamp| {
                    steps
                        .partition_point(|step| step.signed_at() <= end)
                        .max(taken)
                };
                moments.extend(entry.until.map(|end| (end, by_then(end))));
            }
        }
        moments.sort_by_key(|(time, taken)| (*taken, *time));
        moments.dedup();
        let eras = moments
            .into_iter()
            .filter_map(|(time, taken)| self.state_after(&steps[..taken], time));
        eras.collect()
    }
}
