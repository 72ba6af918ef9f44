//! Approvals that end, and facts on which approvals disagree.

use jiff::{SignedDuration, Timestamp};

use super::Check;
use crate::error::Result;
use crate::facts::{Slot, SubjectId, Subjects};
use crate::report::{Earlier, Finding};
use crate::rules::Rule;
use crate::trust::approvals::Entry;
use crate::trust::{Chain, Link};

pub(super) const NOTICE: SignedDuration = SignedDuration::from_hours(7 * 24);

impl Check<'_> {
    /// A verdict that rests on something that ends holds only until its warning, or until its end.
    pub(super) fn note_end(&self, end: Timestamp) {
        self.repo.note_deadline(end);
        self.repo
            .note_deadline(end.saturating_sub(NOTICE).unwrap_or(end));
    }
}

impl Chain {
    /// The approved state at `time`. Given a `tree`, a fact that has returned to its standing value
    /// there is held to that.
    pub fn approved_at(&self, time: Timestamp, tree: Option<&Subjects>) -> Link {
        let state = self.state();
        let applies = |until: &Entry| {
            until.lasts_beyond(time) && tree.is_none_or(|tree| state.is_used(until, tree))
        };
        self.newest().with_subjects(self.with_untils(applies))
    }

    /// Of the `findings` that `judge` gave today, makes `approval-expired` of those that an ended
    /// approval allowed. Adds a warning for each that it will give within a week.
    pub fn note_ends(
        &self,
        findings: &mut Vec<Finding>,
        tree: Option<&Subjects>,
        judge: impl Fn(&Link) -> Result<Vec<Finding>>,
    ) -> Result<()> {
        let (now, grading) = (Timestamp::now(), self.newest().roster.policy.grading());
        let is_a_breach = |finding: &Finding| finding.is_error() || grading.refuses(finding);
        let ending_in = |from: Timestamp, to: Timestamp| {
            let all = self.state().temporary.iter();
            Vec::from_iter(all.filter(|until| until.lasts_beyond(from) && !until.lasts_beyond(to)))
        };
        let (ended, ending) = (ending_in(Timestamp::MIN, now), ending_in(now, now + NOTICE));
        let mut soon = Vec::new();
        if !ending.is_empty() {
            let mut today: Earlier = findings.iter().collect();
            soon = judge(&self.approved_at(now + NOTICE, tree))?;
            soon.retain(|finding| is_a_breach(finding) && !today.take(finding));
        }
        if !ended.is_empty() && findings.iter().any(is_a_breach) {
            let even_so = judge(&self.approved_at(Timestamp::MIN, tree))?;
            let mut even_so: Earlier = even_so.iter().collect();
            for finding in findings
                .iter_mut()
                .filter(|finding| is_a_breach(finding) && !even_so.take(finding))
                .filter(|finding| finding.rule != Rule::ApprovalExpired)
            {
                *finding = with_its_end(finding, Rule::ApprovalExpired, "ended", &ended);
            }
        }
        for finding in soon {
            findings.push(Finding {
                change: None,
                ..with_its_end(&finding, Rule::ApprovalExpiring, "ends", &ending)
            });
        }
        Ok(())
    }

    /// A finding for each fact in conflict, of the subjects that `is_wanted` picks.
    pub fn conflicts(&self, is_wanted: impl Fn(&SubjectId) -> bool) -> Vec<Finding> {
        let slots = self.state().conflicts.iter().map(|(slot, _)| slot);
        slots
            .filter(|slot| is_wanted(&slot.subject))
            .map(conflict)
            .collect()
    }
}

fn with_its_end(finding: &Finding, rule: Rule, verb: &str, untils: &[&Entry]) -> Finding {
    let is_about_it = |until: &&&Entry| {
        let subject = until.slot.subject.with_no_facts();
        finding
            .role
            .as_ref()
            .map_or(finding.path.as_ref() == Some(&subject.path), |role| {
                *role == subject.label()
            })
    };
    let latest = untils
        .iter()
        .filter(is_about_it)
        .filter_map(|until| until.until)
        .max();
    let end = latest.or(untils[0].until).unwrap_or_default();
    Finding {
        rule,
        severity: rule.default_severity(),
        message: format!("the approval of this {verb} on {end}: {}", finding.message),
        help: "undo the change, which needs no key; or have a signer give it a new end, with `agentguard sign --allow-weaker --reason \"…\" --until WHEN`".to_owned(),
        consent: None,
        ..finding.clone()
    }
}

fn conflict(slot: &Slot) -> Finding {
    let subject = slot.subject.with_no_facts();
    let name = subject.kind.is_named().then(|| subject.label());
    let what = slot
        .key
        .as_ref()
        .map_or("existence".to_owned(), crate::compare::aspect);
    let message = format!(
        "approvals disagree about the {what} of {}",
        name.as_ref().unwrap_or(&subject.path)
    );
    let help = "leave the file as it should be, and have a signer run `agentguard sign`";
    Finding {
        role: name,
        found: Some(what),
        ..Finding::new(Rule::ApprovalConflict, message)
            .in_file(&subject.path)
            .help(help)
    }
}
