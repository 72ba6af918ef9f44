//! Each role and definition beside its floor.

use serde::Serialize;

use crate::facts::Facts;
use crate::model::Assignment;
use crate::report::Finding;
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

pub(crate) fn rows(signed: &Link, facts: &Facts, findings: &[Finding]) -> Vec<Row> {
    let row = |role: String, harness, path: &str, floor: Option<&Assignment>, now: Option<&Assignment>| {
        let model = |assignment: Option<&Assignment>| assignment.map(|assignment| assignment.model_label().to_owned());
        let effort = |assignment: Option<&Assignment>| Some(assignment?.effort.as_ref()?.to_string());
        let own = findings.iter().filter(|finding| {
            finding.path.as_deref() == Some(path)
                && finding.role.as_ref().map_or(Option::is_some(&harness), |name| *name == role)
        });
        let findings = own.map(|finding| finding.rule).collect::<std::collections::BTreeSet<_>>().into_iter().collect();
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
        facts.roster_table().or(facts.spec.as_ref().filter(|_| signed.roster.policy.roster.is_none())),
    );
    let path = table.map(|table| table.path.as_str()).or(signed.roster.policy.roster.as_deref()).unwrap_or_default();
    let roles: std::collections::BTreeSet<_> =
        floors.keys().chain(table.into_iter().flat_map(|table| table.roles.keys())).collect();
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
    let gone = approved.iter().enumerate().filter(|(index, _)| !counterparts.contains(&Some(*index)));
    in_table
        .chain(present)
        .chain(gone.map(|(_, old)| row(old.label(), Some(old.harness), &old.path, Some(&old.runs_on), None)))
        .collect()
}
