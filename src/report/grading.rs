//! The one place that decides how severe a finding is in the end. A finding is made with the
//! severity of its rule, or as a warning where the case is a mild one, and is then graded once.

use std::collections::BTreeMap;

use super::Finding;
use crate::rules::{Family, Rule, RuleSetting, Severity};

/// Whether the tree that a change starts from has a finding too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It does not, or this check does not excuse that.
    New,
    /// The subject fell short of a requirement before, and is no weaker now. That is a warning,
    /// unless the policy sets the rule's level.
    NoWorse,
    /// The fault is somebody else's, such as one that was forced onto the default branch. That is a
    /// warning whatever the policy says, since this change cannot be asked to mend it.
    Shared,
}

impl Finding {
    /// For a change that a request lists, on a branch for review. This comes before grading, since the
    /// policy may have a level for `approval-pending` too.
    pub(crate) fn await_approval(&mut self) {
        self.message += "; this awaits approval";
        self.rule = Rule::ApprovalPending;
        self.severity = self.rule.default_severity();
    }

    /// For a check that only tells and never refuses, such as the hook after a checkout.
    pub(crate) fn only_told(self) -> Self {
        Self {
            severity: Severity::Warning,
            consent: None,
            ..self
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Grading<'a> {
    /// The policy's `rules`.
    pub levels: &'a BTreeMap<Rule, RuleSetting>,
    /// For work in progress: a branch may still lack the base's newest roster, or a signature.
    pub allows_unfinished_chain: bool,
    /// For `gate --exact`: a stronger model or an alias is refused too.
    pub is_exact: bool,
}

impl Grading<'_> {
    /// Where no policy is in force.
    pub const PLAIN: Grading<'static> = Grading {
        levels: &BTreeMap::new(),
        allows_unfinished_chain: false,
        is_exact: false,
    };

    /// `None` if the policy switches the finding's rule off.
    pub fn severity_of(&self, finding: &Finding) -> Option<Severity> {
        let rule = finding.rule;
        let can_be_set = rule.family() != Family::Trust && !finding.is_the_organisations;
        let level = self.levels.get(&rule).filter(|_| can_be_set);
        Some(match (level, finding.standing) {
            _ if self.is_exact && matches!(rule, Rule::ModelAboveRoster | Rule::ModelFloating) => {
                Severity::Error
            }
            _ if self.allows_unfinished_chain
                && matches!(rule, Rule::RosterBehind | Rule::RosterPending) =>
            {
                Severity::Warning
            }
            (Some(RuleSetting::Off), _) => return None,
            (Some(RuleSetting::Warning), _) | (_, Standing::Shared) | (None, Standing::NoWorse) => {
                Severity::Warning
            }
            (Some(RuleSetting::Error), _) => Severity::Error,
            (None, Standing::New) => finding.severity,
        })
    }

    pub fn refuses(&self, finding: &Finding) -> bool {
        self.severity_of(finding) == Some(Severity::Error)
    }

    /// Gives each finding its severity, and drops those that are switched off.
    pub fn apply(&self, findings: &mut Vec<Finding>) {
        findings.retain_mut(|finding| match self.severity_of(finding) {
            Some(severity) => {
                finding.severity = severity;
                true
            }
            None => false,
        });
    }
}
