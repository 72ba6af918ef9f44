//! What is weaker than in the reference tree, where no signature says whether it may be.

use std::collections::HashSet;

use super::breach::breach;
use crate::check::reference::WeakerThanBase;
use crate::compare::{Change, Floor};
use crate::report::Finding;
use crate::rules::Rule;
use crate::trust::Link;

/// Adds to the findings against the roster, and repeats none of them. `unpaid` are the gains that
/// no unspent approval pays for.
pub(crate) fn add(
    weaker: &WeakerThanBase,
    unpaid: &[Change],
    signed: &Link,
    findings: &mut Vec<Finding>,
) {
    if weaker.unsigned.is_empty() && weaker.lowered.is_empty() && unpaid.is_empty() {
        return;
    }
    let place = |finding: &Finding| (finding.rule, finding.path.clone(), finding.line);
    let said: HashSet<_> = findings
        .iter()
        .filter(|finding| finding.is_error())
        .map(place)
        .collect();
    let new: Vec<Finding> = (weaker.unsigned.iter())
        .filter_map(|change| breach(change, Floor::Earlier, signed, None))
        .filter(|finding| !said.contains(&place(finding)))
        .collect();
    // A file that has just stopped loading was taken for one that is accepted as it is.
    let refused: HashSet<_> = new.iter().map(place).collect();
    findings.retain(|finding| !refused.contains(&place(finding)));
    findings.extend(new);

    // A set may gain two members at once, and its finding point at either.
    let fact = |finding: &Finding| {
        (
            finding.path.clone(),
            finding.change.as_ref().map(|change| change.digest),
        )
    };
    let errors = || {
        findings
            .iter()
            .filter(|finding| signed.roster.policy.grading().refuses(finding))
    };
    let (facts, places): (HashSet<_>, HashSet<_>) =
        (errors().map(fact).collect(), errors().map(place).collect());
    let mut returned = Vec::from_iter(
        unpaid
            .iter()
            .filter_map(|change| breach(change, Floor::Earlier, signed, None)),
    );
    returned.retain(|new| !facts.contains(&fact(new)) && !places.contains(&place(new)));
    for mut finding in returned {
        finding.help += "; the base has given this up, so it needs a new approval";
        findings.push(finding);
    }

    let subject = |finding: &Finding| (finding.role.clone(), finding.path.clone());
    let refused: HashSet<_> = findings
        .iter()
        .filter(|finding| finding.is_error())
        .map(subject)
        .collect();
    findings.extend(
        weaker
            .lowered
            .iter()
            .map(lowered)
            .filter(|finding| !refused.contains(&subject(finding))),
    );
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
