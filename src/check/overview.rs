//! Each role and definition beside its floor.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use crate::facts::model::Assignment;
use crate::report::Finding;
use crate::scan::Scan;
use crate::trust::Link;

#[derive(Serialize)]
pub(crate) struct Row {
    pub role: String,
    /// Absent for a row of the table.
    pub harness: Option<crate::harness::Harness>,
    pub path: String,
    pub floor: Option<String>,
    pub floor_effort: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// The rules that it breaks.
    pub findings: Vec<crate::Rule>,
}

pub(crate) fn rows(signed: &Link, facts: &Scan, findings: &[Finding]) -> Vec<Row> {
    let mut by_place: HashMap<_, BTreeSet<crate::Rule>> = HashMap::new();
    for finding in findings {
        by_place.entry((finding.path.as_deref(), finding.role.as_deref())).or_default().insert(finding.rule);
    }
    let row = |role: String, harness, path: &str, floor: Option<&Assignment>, now: Option<&Assignment>| {
        let model = |assignment: Option<&Assignment>| assignment.map(|assignment| assignment.model_label().to_owned());
        let effort = |assignment: Option<&Assignment>| Some(assignment?.effort.as_ref()?.to_string());
        let rules_of = |role: Option<&str>| by_place.get(&(Some(path), role)).cloned().unwrap_or_default();
        let mut rules = rules_of(Some(&role));
        // A finding that names no role is about a definition's whole file.
        if Option::is_some(&harness) {
            rules.extend(rules_of(None));
        }
        let findings = rules.into_iter().collect();
        Row {
            role,
            harness,
            path: path.to_owned(),
            floor: model(floor),
            floor_effort: effort(floor),
            model: model(now),
            effort: effort(now),
            findings,
        }
    };
    let (floors, table) = (
        &signed.roster.roles,
        facts.roster_table().or(facts.spec.as_ref().filter(|_| signed.roster.policy.working_table.is_none())),
    );
    let path =
        table.map(|table| table.path.as_str()).or(signed.roster.policy.working_table.as_deref()).unwrap_or_default();
    let roles: BTreeSet<_> = floors.keys().chain(table.into_iter().flat_map(|table| table.roles.keys())).collect();
    let in_table = roles.into_iter().map(|role| {
        row(
            role.to_string(),
            None,
            path,
            floors.get(role).map(|floor| &floor.value),
            table.and_then(|table| Some(&table.roles.get(role)?.value)),
        )
    });
    let approved = &signed.roster.agents.definitions;
    let counterparts = signed.roster.agents.counterparts(&facts.agents);
    let present = facts.agents.definitions.iter().zip(&counterparts).map(|(definition, counterpart)| {
        row(
            definition.label(),
            Some(definition.harness),
            &definition.path,
            counterpart.map(|index| &approved[index].runs_on),
            Some(&definition.runs_on),
        )
    });
    let kept: HashSet<usize> = counterparts.iter().flatten().copied().collect();
    let gone = approved.iter().enumerate().filter(|(index, _)| !kept.contains(index));
    in_table
        .chain(present)
        .chain(gone.map(|(_, old)| row(old.label(), Some(old.harness), &old.path, Some(&old.runs_on), None)))
        .collect()
}
