//! The working table against its floors, and against the hash record.

use super::breach::breaches;
use crate::compare::Comparison;
use crate::facts::model::Assignment;
use crate::facts::{Key, Topic};
use crate::report::{Consent, Finding};
use crate::roles::{FallbackEffort, HashRecord, RECORD_PATH, Roles, Table, role_subjects};
use crate::rules::Rule;
use crate::text::Located;
use crate::tree::WorkingTable;
use crate::trust::Link;

const REHASH: &str = "run `agentguard rehash`, and commit what it writes";

pub(crate) fn working(table: &Table, signed: &Link) -> Vec<Finding> {
    let mut floors = Roles::new();
    for (id, role) in signed.roster.roles() {
        let mut effort = role.table_effort();
        // A row that stated no effort at signing may still state none. Once the row states an
        // effort, that effort must meet the floor in SPEC.
        if effort.is_none() && table.roles.get(&id).is_some_and(|row| row.effort.is_some()) {
            effort = role.runs_on().effort;
        }
        let models = role.models();
        floors.insert(id, Located::nowhere(Assignment { models, effort }));
    }
    let policy = &signed.roster.policy;
    let mut comparison = Comparison::new(policy);
    let floors = role_subjects(&floors, &table.path);
    comparison.roles(&floors, &table.subjects(), &table.path, table.header);
    breaches(&comparison.finish(), signed, policy.spec.as_deref())
}

/// The fallbacks that state a lower effort than was signed for them.
pub(crate) fn fallback_efforts(table: &Table, signed: &Link) -> Vec<Finding> {
    let (roles, mut findings) = (signed.roster.roles(), Vec::new());
    let (coverage, key) = (
        signed.roster.coverage,
        Key::for_topic(Topic::FallbackEffort),
    );
    for fallback in &table.fallback_efforts {
        let FallbackEffort {
            role,
            model,
            effort,
        } = fallback;
        let Some(&signed_role) = roles.get(role) else {
            continue;
        };
        let floor = signed_role.fallback_effort(model);
        if !coverage.holds(signed_role.into(), Some(&key)) || !fallback.is_below(floor.as_ref()) {
            continue;
        }
        let what = format!("the fallback {model} of {role}");
        let mut finding = match &floor {
            Some(floor) => Finding::new(
                Rule::EffortDowngrade,
                format!("{what} is below its signed effort"),
            )
            .values(floor, &effort.value)
            .label(format!("{}, requires {floor}", signed.credit())),
            None => Finding::new(Rule::ModelLowered, format!("{what} states a low effort")),
        };
        finding.found = Some(effort.to_string());
        let help = "remove the effort from the fallback";
        let finding = finding.at(&table.path, effort.at).role(role).help(help);
        findings.push(finding.needs_a_key(Consent::Weaker));
    }
    findings
}

pub(crate) fn record(working: &WorkingTable, record: Option<&HashRecord>) -> Option<Finding> {
    let Some(record) = record else {
        let finding = Finding::new(Rule::HashMissing, "the hash record is missing");
        return Some(finding.in_file(RECORD_PATH).help(REHASH));
    };
    if let Some(flaw) = &record.flaw {
        let rule = match record.current {
            Some(_) => Rule::HashStale,
            None => Rule::HashMissing,
        };
        return Some(Finding::from_flaw(rule, RECORD_PATH, flaw.clone()));
    }
    let stale = record
        .current
        .as_ref()
        .filter(|own| own.value != working.hash)?;
    let path = &working.file.path;
    let message = format!("{path} has changed since its hash was recorded");
    let finding = Finding::new(Rule::HashStale, message)
        .at(RECORD_PATH, stale.at)
        .values(working.hash, stale.value)
        .label(format!("its hash is now {}…", working.hash.short()));
    Some(finding.help(REHASH))
}
