//! Each role and agent beside its floor.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use crate::compare::counterparts;
use crate::facts::Subject;
use crate::facts::model::Assignment;
use crate::report::Finding;
use crate::rules::Rule;
use crate::tree::Tree;
use crate::trust::Link;

#[derive(Serialize)]
pub(crate) struct Row {
    pub role: String,
    /// Absent for a row of the table.
    #[serde(rename = "harness")]
    pub client: Option<&'static str>,
    pub path: String,
    pub floor: Option<String>,
    pub floor_effort: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// The rules that it breaks.
    pub findings: Vec<Rule>,
}

pub(crate) fn rows(signed: &Link, tree: &Tree, findings: &[Finding]) -> Vec<Row> {
    let mut by_place: HashMap<_, BTreeSet<Rule>> = HashMap::new();
    for finding in findings {
        by_place
            .entry((finding.path.as_deref(), finding.role.as_deref()))
            .or_default()
            .insert(finding.rule);
    }
    let row = |role: String,
               client: Option<&'static str>,
               path: &str,
               floor: Option<&Assignment>,
               now: Option<&Assignment>| {
        let model = |assignment: Option<&Assignment>| {
            assignment.map(|assignment| assignment.models.label().to_owned())
        };
        let effort =
            |assignment: Option<&Assignment>| Some(assignment?.effort.as_ref()?.to_string());
        let rules_of = |role: Option<&str>| {
            by_place
                .get(&(Some(path), role))
                .cloned()
                .unwrap_or_default()
        };
        let mut rules = rules_of(Some(&role));
        // A finding that names no role is about a definition's whole file.
        if client.is_some() {
            rules.extend(rules_of(None));
        }
        let findings = rules.into_iter().collect();
        Row {
            role,
            client,
            path: path.to_owned(),
            floor: model(floor),
            floor_effort: effort(floor),
            model: model(now),
            effort: effort(now),
            findings,
        }
    };
    let working = signed.roster.policy.working_table.as_deref();
    let table = if working.is_some() {
        tree.working_table()
    } else {
        tree.spec.as_ref()
    };
    let path = table
        .map(|table| table.path.as_str())
        .or(working)
        .unwrap_or_default();
    let roles: BTreeSet<_> = signed
        .floors
        .keys()
        .chain(table.into_iter().flat_map(|table| table.roles.keys()))
        .collect();
    let mut rows = Vec::new();
    for role in roles {
        let now = table.and_then(|table| table.roles.get(role));
        rows.push(row(
            role.to_string(),
            None,
            path,
            signed.floors.get(role).map(|floor| &floor.value),
            now.map(|now| &now.value),
        ));
    }

    let of_agent = |agent: &Subject, floor: Option<&Subject>, now: Option<&Subject>| {
        let [floor, now] = [floor, now].map(|agent| agent.map(Subject::runs_on));
        row(
            agent.label(),
            agent.client.map(|client| client.id),
            &agent.path,
            floor.as_ref(),
            now.as_ref(),
        )
    };
    let (old, new): (Vec<_>, Vec<_>) = (
        signed.roster.subjects.agents().collect(),
        tree.subjects.agents().collect(),
    );
    let counterparts = counterparts(&old, &new);
    rows.extend(
        new.iter()
            .zip(&counterparts)
            .map(|(agent, own)| of_agent(agent, own.map(|index| old[index]), Some(agent))),
    );
    let kept: HashSet<usize> = counterparts.into_iter().flatten().collect();
    let gone = old
        .iter()
        .enumerate()
        .filter(|(index, _)| !kept.contains(index));
    rows.extend(gone.map(|(_, agent)| of_agent(agent, Some(agent), None)));
    rows
}
