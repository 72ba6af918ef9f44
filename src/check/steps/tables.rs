//! The working table against its floors, and against the hash record.

use super::breach::breaches;
use crate::compare::Comparison;
use crate::facts::model::Assignment;
use crate::facts::{Key, Subject, Topic};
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
        // A table that stated no effort at signing may go on so, but not state a lower one than
        // SPEC.
        if effort.is_none() && table.roles.get(&id).is_some_and(|row| row.effort.is_some()) {
            effort = role.runs_on().effort;
        }
        floors.insert(
            id,
            Located::nowhere(Assignment {
                models: role.models(),
                effort,
            }),
        );
    }
    let mut comparison = Comparison::new(&signed.roster.policy);
    comparison.roles(
        &role_subjects(&floors, &table.path),
        &table.subjects(),
        &table.path,
        table.header,
    );
    breaches(
        &comparison.finish(),
        signed,
        signed.roster.policy.spec.as_deref(),
    )
}

/// The fallbacks that state a lower effort than was signed for them.
pub(crate) fn fallback_efforts(table: &Table, signed: &Link) -> Vec<Finding> {
    let (roles, mut findings) = (signed.roster.roles(), Vec::new());
    for fallback in &table.fallback_efforts {
        let FallbackEffort {
            role,
            model,
            effort,
        } = fallback;
        let is_held = |role: &&&Subject| {
            signed.roster.coverage.holds(
                (**role).into(),
                Some(&Key::for_topic(Topic::FallbackEffort)),
            )
        };
        let Some(floor) = roles
            .get(role)
            .filter(is_held)
            .map(|role| role.fallback_effort(model))
        else {
            continue;
        };
        if !fallback.is_below(floor.as_ref()) {
            continue;
        }
        let finding = match &floor {
            Some(floor) => Finding::new(
                Rule::EffortDowngrade,
                format!("the fallback {model} of {role} is below its signed effort"),
            )
            .values(floor, &effort.value)
            .label(format!("{}, requires {floor}", signed.credit())),
            None => Finding::new(
                Rule::ModelLowered,
                format!("the fallback {model} of {role} states a low effort"),
            ),
        };
        let help = "remove the effort from the fallback";
        let found = Some(effort.to_string());
        findings.push(
            Finding {
                found,
                ..finding.at(&table.path, effort.at).role(role).help(help)
            }
            .needs_a_key(Consent::Weaker),
        );
    }
    findings
}

pub(crate) fn record(working: &WorkingTable, record: Option<&HashRecord>) -> Option<Finding> {
    let Some(record) = record else {
        return Some(
            Finding::new(Rule::HashMissing, "the hash record is missing")
                .in_file(RECORD_PATH)
                .help(REHASH),
        );
    };
    match (&record.flaw, &record.current) {
        (Some(flaw), current) => Some(Finding::from_flaw(
            if current.is_some() {
                Rule::HashStale
            } else {
                Rule::HashMissing
            },
            RECORD_PATH,
            flaw.clone(),
        )),
        (None, Some(current)) if current.value != working.hash => Some(
            Finding::new(
                Rule::HashStale,
                format!(
                    "{} has changed since its hash was recorded",
                    working.file.path
                ),
            )
            .at(RECORD_PATH, current.at)
            .values(working.hash, current.value)
            .label(format!("its hash is now {}…", working.hash.short()))
            .help(REHASH),
        ),
        (None, _) => None,
    }
}
