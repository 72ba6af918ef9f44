//! Definitions and settings against what was signed for them, and against SPEC's floors.

use std::collections::HashSet;

use super::{SIGN, breaches};
use crate::compare::{Comparison, Subject};
use crate::facts::model::{Assignment, Verdict};
use crate::harness::{Agents, Definition};
use crate::report::{Finding, Rule};
use crate::trust::Link;

pub(crate) fn check(agents: &Agents, signed: &Link) -> Vec<Finding> {
    let approved = &signed.roster.agents;
    let mut comparison = Comparison::new(&signed.roster.policy.ladders);
    comparison.agents(approved, agents);
    let mut findings = breaches(comparison, signed, None);
    for finding in findings.iter_mut().filter(|finding| finding.rule == Rule::DefinitionUnreadable) {
        let flaw = finding.path.as_ref().and_then(|path| agents.flaws.get(path));
        finding.help = flaw.map_or("restore its header", |flaw| &flaw.help).to_owned();
    }
    let accepted = agents
        .flaws
        .iter()
        .filter(|(path, _)| approved.unreadable.values().any(|digest| agents.unreadable.get(*path) == Some(digest)));
    findings.extend(
        accepted
            .map(|(path, flaw)| Finding::from_flaw(Rule::DefinitionUnreadable, path, flaw.clone()).warning_if(true)),
    );

    if !signed.roster.roles.is_empty() {
        let place = |finding: &Finding| (finding.rule, finding.path.clone(), finding.line);
        let said: HashSet<_> = findings.iter().map(place).collect();
        for (definition, counterpart) in agents.definitions.iter().zip(approved.counterparts(agents)) {
            let found = against_spec(definition, counterpart.map(|index| &approved.definitions[index]), signed);
            findings.extend(found.into_iter().filter(|finding| !said.contains(&place(finding))));
        }
    }
    findings
}

/// `approved` is what was signed for this definition, if anything.
pub(crate) fn against_spec(definition: &Definition, approved: Option<&Definition>, signed: &Link) -> Vec<Finding> {
    let (roster, label) = (&signed.roster, definition.label());
    let table = roster.policy.spec.as_deref().or(roster.policy.working_table.as_deref());
    let Some((_, floor)) = definition.role().find_in(&roster.roles) else {
        let unauthorized = Finding::new(Rule::RoleUnauthorized, format!("{label} is new, and is not a signed role"))
            .at(&definition.path, definition.name.at)
            .role(&label)
            .help(format!("remove the file; or add the role to {} and run {SIGN}; if it is no agent, list it under `ignore` in the policy", table.unwrap_or("the table")));
        return if approved.is_none() && !roster.roles.is_empty() { vec![unauthorized] } else { Vec::new() };
    };
    let ladders = &roster.policy.ladders;
    let runs_on = &definition.runs_on;
    // What SPEC cannot rank, such as another vendor's model, answers to its own signed floor alone.
    let is_unranked = |model| floor.judge(model, ladders) == Verdict::Unranked;
    let is_excused = |model| {
        let own = approved.map(|approved| &approved.runs_on);
        is_unranked(model)
            && own.is_some_and(|own| {
                own.lists_fallback(model) || (is_unranked(&own.model) && own.judge(model, ladders).passes())
            })
    };
    let held = Assignment::new(
        if is_excused(&runs_on.model) { floor.model.clone() } else { runs_on.model.clone() },
        // Many harnesses have no effort to state, and many tables state none.
        floor.effort.as_ref().map(|floor| runs_on.effort.as_ref().unwrap_or(floor).clone()),
        runs_on.fallbacks.iter().filter(|fallback| !is_excused(fallback)).cloned().collect(),
    );
    let mut comparison = Comparison::new(ladders);
    comparison.assignment(
        Subject { role: Some(&label), path: &definition.path, anchor: definition.name.at.unquoted() },
        "",
        floor,
        &held,
    );
    breaches(comparison, signed, table)
}
