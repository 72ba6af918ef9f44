//! The working roster against its floors, and against the hash record.

use super::{SIGN_WEAKER, breaches};
use crate::compare::Comparison;
use crate::facts::model::{Assignment, Ladders, Verdict};
use crate::report::{Finding, Rule};
use crate::roles::{FallbackEffort, HashRecord, RECORD_PATH, Table};
use crate::scan::WorkingTable;
use crate::text::Spot;
use crate::trust::Link;

const REHASH: &str = "run `agentguard rehash`, and commit what it writes";

pub(crate) fn roster(table: &Table, signed: &Link) -> Vec<Finding> {
    let roster = &signed.roster;
    let mut floors = roster.roster_floors();
    // A roster that stated no effort at signing may go on so, but not state a lower one than SPEC.
    for (role, floor) in floors.iter_mut().filter(|(_, floor)| floor.effort.is_none()) {
        if table.roles.get(role).is_some_and(|row| row.effort.is_some()) {
            floor.value.effort = roster.roles[role].effort.clone();
        }
    }
    let mut comparison = Comparison::new(&roster.policy.ladders);
    comparison.roles(&floors, &table.roles, &table.path, table.header);
    breaches(comparison, signed, roster.policy.spec.as_deref())
}

/// The fallbacks that state a lower effort than was signed for them.
pub(crate) fn fallback_efforts(table: &Table, signed: &Link) -> Vec<Finding> {
    let mut findings = Vec::new();
    for fallback in &table.fallback_efforts {
        let FallbackEffort { role, model, effort } = fallback;
        let floor = signed.roster.fallback_effort(role, model);
        if !signed.roster.roles.contains_key(role) || !fallback.is_below(floor) {
            continue;
        }
        let finding = match floor {
            Some(floor) => Finding::new(
                Rule::EffortDowngrade,
                format!("the fallback {model} of {role} is below its signed effort"),
            )
            .values(floor, &effort.value)
            .label(format!("{}, requires {floor}", signed.credit())),
            None => Finding::new(Rule::ModelLowered, format!("the fallback {model} of {role} states a low effort")),
        };
        let help = format!("remove the effort from the fallback; or run {SIGN_WEAKER}");
        let found = Some(effort.to_string());
        findings.push(Finding { found, ..finding.at(&table.path, effort.at).role(role).help(help) });
    }
    findings
}

pub(crate) fn record(roster: &WorkingTable, record: Option<&HashRecord>) -> Option<Finding> {
    let Some(record) = record else {
        return Some(Finding::new(Rule::HashMissing, "the hash record is missing").in_file(RECORD_PATH).help(REHASH));
    };
    match (&record.flaw, &record.current) {
        (Some(flaw), current) => Some(Finding::from_flaw(
            if current.is_some() { Rule::HashStale } else { Rule::HashMissing },
            RECORD_PATH,
            flaw.clone(),
        )),
        (None, Some(current)) if current.value != roster.hash => Some(
            Finding::new(Rule::HashStale, format!("{} has changed since its hash was recorded", roster.file.path))
                .at(RECORD_PATH, current.at)
                .values(roster.hash, current.value)
                .label(format!("its hash is now {}…", roster.hash.short()))
                .help(REHASH),
        ),
        (None, _) => None,
    }
}

/// `model-lowered`: the model meets its floor, but gives up an upgrade that the base has.
pub(crate) fn lowered(
    role: &str,
    path: &str,
    before: &Assignment,
    now: &Assignment,
    ladders: &Ladders,
) -> Option<Finding> {
    matches!(before.judge(&now.model, ladders), Verdict::Downgrade | Verdict::Unpinned).then(|| {
        Finding::new(Rule::ModelLowered, format!("{role} meets its floor, but is weaker than on the base"))
            .at(path, if now.model.at == Spot::default() { Spot::START } else { now.model.at })
            .role(role)
            .values(before.model_label(), now.model_label())
            .label(format!("the base has {}", before.model_label()))
            .help("restore the model if this is a slip; signing the stronger one makes it the floor")
    })
}
