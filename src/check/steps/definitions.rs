//! Agents and settings against what was signed for them, and against SPEC's floors.

use std::collections::HashSet;

use super::breach::breaches;
use crate::compare::{Comparison, counterparts};
use crate::facts::model::{Assignment, Verdict};
use crate::facts::{Facts, Kind, Subject, Subjects};
use crate::report::{Consent, Finding};
use crate::rules::Rule;
use crate::trust::Link;

pub(crate) fn check(subjects: &Subjects, signed: &Link) -> Vec<Finding> {
    let mut comparison = Comparison::new(&signed.roster.policy);
    comparison.files(&signed.roster.subjects, subjects);
    let mut changes = comparison.finish();
    changes.retain(|change| signed.roster.could_hold(change, subjects));
    let mut findings = breaches(&changes, signed, None);

    let unreadable = findings
        .iter()
        .filter(|finding| finding.rule == Rule::DefinitionUnreadable);
    let refused: HashSet<String> = unreadable
        .filter_map(|finding| finding.path.clone())
        .collect();
    for (path, flaw) in subjects
        .flaws
        .iter()
        .filter(|(path, flaw)| !refused.contains(*path) && !flaw.is_of_a_link)
    {
        // A signer has accepted it as it is; or under an older coverage, the base has it so.
        findings.push(
            Finding::from_flaw(Rule::DefinitionUnreadable, path, flaw.clone()).warning_if(true),
        );
    }

    if !signed.floors.is_empty() {
        let place = |finding: &Finding| (finding.rule, finding.path.clone(), finding.line);
        let said: HashSet<_> = findings.iter().map(place).collect();
        let [old, new] = [&signed.roster.subjects, subjects].map(|all| {
            all.agents()
                .chain(all.of_kind(Kind::Registered))
                .collect::<Vec<_>>()
        });
        for (agent, counterpart) in new.iter().zip(counterparts(&old, &new)) {
            let found = against_spec(agent, counterpart.map(|index| old[index]), signed);
            findings.extend(
                found
                    .into_iter()
                    .filter(|finding| !said.contains(&place(finding))),
            );
        }
    }
    findings
}

/// `approved` is what was signed for this agent, if anything.
fn against_spec(agent: &Subject, approved: Option<&Subject>, signed: &Link) -> Vec<Finding> {
    let policy = &signed.roster.policy;
    let Some((_, floor)) = agent.role().find_in(&signed.floors) else {
        return if approved.is_none() && agent.kind == Kind::Agent {
            vec![unauthorized(agent, policy.table_of_floors())]
        } else {
            Vec::new()
        };
    };
    let (runs_on, own) = (agent.runs_on(), approved.map(Subject::models));
    // What SPEC cannot rank, such as another vendor's model, answers to its own signed floor alone.
    let is_unranked = |model| floor.models.judge(model, policy.ranking()) == Verdict::Unranked;
    let is_excused = |model| {
        let meets_own = |own: &crate::facts::model::Models| {
            own.lists_fallback(model)
                || (floor.models.judge(&own.primary, policy.ranking()) == Verdict::Unranked
                    && own.judge(model, policy.ranking()).passes())
        };
        is_unranked(model) && own.as_ref().is_some_and(meets_own)
    };
    let models = &runs_on.models;
    let held = Assignment::new(
        if is_excused(&models.primary) {
            floor.models.primary.clone()
        } else {
            models.primary.clone()
        },
        // Many clients have no effort to state, and many tables state none.
        floor
            .effort
            .as_ref()
            .map(|floor| runs_on.effort.as_ref().unwrap_or(floor).clone()),
        models
            .fallbacks
            .iter()
            .filter(|fallback| !is_excused(fallback))
            .cloned()
            .collect(),
    );
    let [floor, held] = [floor.value.clone(), held].map(|runs_on| {
        let mut subject = Subject {
            scope: agent.scope.clone(),
            ..Subject::new(agent.kind, agent.name.clone(), &agent.path, Facts::new())
        };
        subject.set_runs_on(runs_on);
        subject
    });
    let mut comparison = Comparison::new(&signed.roster.policy);
    comparison.subject(&floor, &held);
    breaches(&comparison.finish(), signed, policy.table_of_floors())
}

fn unauthorized(agent: &Subject, table: Option<&str>) -> Finding {
    let (label, table) = (agent.label(), table.unwrap_or("the table"));
    Finding::new(Rule::RoleUnauthorized, format!("{label} is new, and is not a signed role"))
        .at(&agent.path, agent.name.at)
        .role(&label)
        .help(format!("remove the file; or add the role to {table}, and have that approved; if it is no agent, list it under `ignore` in the policy"))
        .needs_a_key(Consent::Plain)
}
