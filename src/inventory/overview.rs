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
    // A row of the table has no `client`.
    let row = |role: String,
               client: Option<&'static str>,
               path: &str,
               floor: Option<&Assignment>,
               now: Option<&Assignment>| {
        let rules_of = |role| by_place.get(&(Some(path), role)).cloned();
        let mut rules = rules_of(Some(role.as_str())).unwrap_or_default();
        // A finding that names no role is about a definition's whole file.
        if client.is_some() {
            rules.extend(rules_of(None).unwrap_or_default());
        }
        let model = |assignment: &Assignment| assignment.models.label().to_owned();
        let effort = |assignment: &Assignment| Some(assignment.effort.as_ref()?.to_string());
        Row {
            role,
            client,
            path: path.to_owned(),
            floor: floor.map(model),
            floor_effort: floor.and_then(effort),
            model: now.map(model),
            effort: now.and_then(effort),
            findings: rules.into_iter().collect(),
        }
    };
    let working = signed.roster.policy.working_table.as_deref();
    let table = match working {
        Some(_) => tree.working_table(),
        None => tree.spec.as_ref(),
    };
    let path = table.map_or(working.unwrap_or_default(), |table| &table.path);
    let mut roles = BTreeSet::from_iter(signed.floors.keys());
    roles.extend(table.iter().flat_map(|table| table.roles.keys()));
    let mut rows = Vec::new();
    for role in roles {
        let floor = signed.floors.get(role).map(|floor| &floor.value);
        let now = table.and_then(|table| Some(&table.roles.get(role)?.value));
        rows.push(row(role.to_string(), None, path, floor, now));
    }

    let of_agent = |agent: &Subject, floor: Option<&Subject>, now: Option<&Subject>| {
        let [floor, now] = [floor, now].map(|agent| agent.map(Subject::runs_on));
        let (label, client) = (agent.label(), agent.client.map(|client| client.id));
        row(label, client, &agent.path, floor.as_ref(), now.as_ref())
    };
    let old = Vec::from_iter(signed.roster.subjects.agents());
    let new = Vec::from_iter(tree.subjects.agents());
    let counterparts = counterparts(&old, &new);
    for (agent, own) in new.iter().zip(&counterparts) {
        rows.push(of_agent(agent, own.map(|index| old[index]), Some(agent)));
    }
    let kept: HashSet<usize> = counterparts.into_iter().flatten().collect();
    for (index, agent) in old.iter().enumerate() {
        if !kept.contains(&index) {
            rows.push(of_agent(agent, Some(agent), None));
        }
    }
    rows
}
