//! What is weaker than in the reference tree, where no signature says whether it may be.

use std::collections::HashSet;

use super::breach::breach;
use crate::check::reference::Slips;
use crate::compare::{Change, Floor, What};
use crate::facts::Coverage;
use crate::report::{Finding, Rule};
use crate::trust::Link;

/// Says nothing that `known` says already.
pub(crate) fn check(slips: &Slips, signed: &Link, known: &[Finding]) -> Vec<Finding> {
    if slips.unsigned.is_empty() && slips.lowered.is_empty() {
        return Vec::new();
    }
    let said: HashSet<_> = known
        .iter()
        .map(|finding| (finding.rule, &finding.path, finding.line))
        .collect();
    let mut findings: Vec<Finding> = (slips.unsigned.iter())
        .filter_map(|change| Some((change, breach(change, Floor::Earlier, signed, None)?)))
        .filter(|(_, finding)| !said.contains(&(finding.rule, &finding.path, finding.line)))
        .map(|(change, finding)| {
            if signed.roster.coverage == Coverage::One && !stops_a_signed_agent(change, signed) {
                not_covered(finding)
            } else {
                finding
            }
        })
        .collect();
    let errors = known
        .iter()
        .chain(&findings)
        .filter(|finding| finding.is_error());
    let refused: HashSet<_> = errors
        .map(|finding| (finding.role.clone(), finding.path.clone()))
        .collect();
    let is_refused =
        |finding: &Finding| refused.contains(&(finding.role.clone(), finding.path.clone()));
    findings.extend(
        slips
            .lowered
            .iter()
            .map(lowered)
            .filter(|finding| !is_refused(finding)),
    );
    findings
}

/// That breaches what was signed in any format.
fn stops_a_signed_agent(change: &Change, signed: &Link) -> bool {
    matches!(&change.what, What::Unreadable { flaw: Some(flaw), .. } if !flaw.may_load)
        && signed
            .roster
            .subjects
            .agents()
            .any(|agent| agent.path == change.path)
}

fn not_covered(finding: Finding) -> Finding {
    Finding {
        message: format!("{}; format 2 would refuse this as {}", finding.message, finding.rule),
        help: "check that this is meant; `agentguard sign --upgrade` makes such a change need a signature".to_owned(),
        rule: Rule::NotCovered,
        uncovered: Some(finding.rule),
        severity: Rule::NotCovered.default_severity(),
        ..finding
    }
}

/// The model meets its floor, but gives up an upgrade that the base has.
fn lowered(change: &Change) -> Finding {
    let finding = change.finding(
        Rule::ModelLowered,
        format!(
            "{} meets its floor, but is weaker than on the base",
            change.owner()
        ),
    );
    let label = format!(
        "the base has {}",
        finding.expected.as_deref().unwrap_or_default()
    );
    finding
        .label(label)
        .help("restore the model if this is a slip; signing the stronger one makes it the floor")
}
