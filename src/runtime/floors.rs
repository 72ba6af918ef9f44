//! The decision that every run-time check shares: may an agent that is known only by name run so?

use crate::check::steps::usage::{Allowance, Usage};
use crate::facts::model::{Assignment, Verdict};
use crate::facts::{Client, Kind, RoleId, Subject};
use crate::report::Finding;
use crate::rules::Rule;
use crate::trust::Link;

pub(crate) struct Floors<'a> {
    pub table: Option<&'a Assignment>,
    pub agents: Vec<&'a Subject>,
    /// The signed skills and commands that run as that agent, on a model or an effort of their own.
    pub forks: Vec<&'a Subject>,
}

impl<'a> Floors<'a> {
    /// A plugin's agent is `plugin:name`. With a `client`, only the agents that it loads count.
    pub fn for_name(signed: &'a Link, name: &RoleId, client: Option<&Client>) -> Self {
        let subjects = &signed.roster.subjects;
        let all = subjects.agents().chain(subjects.of_kind(Kind::Registered));
        let has_the_name = |agent: &&Subject| {
            RoleId::loosely(&agent.label()) == *name
                || agent
                    .other_name()
                    .is_some_and(|other| RoleId::loosely(other) == *name)
        };
        let mut agents: Vec<&Subject> = all.clone().filter(has_the_name).collect();
        match client {
            Some(client) if agents.iter().any(|agent| agent.is_of(client)) => {
                agents.retain(|agent| agent.is_of(client))
            }
            Some(client) => agents.retain(|agent| {
                agent
                    .client
                    .is_some_and(|own| client.also_loads.contains(&own.id))
            }),
            None if agents.is_empty() => {
                agents = all.filter(|agent| agent.role().answers_to(name)).collect()
            }
            None => {}
        }
        let runs_as_it = |skill: &&Subject| {
            client.is_some_and(|client| skill.is_of(client))
                && skill
                    .fork()
                    .is_some_and(|agent| RoleId::loosely(agent) == *name)
        };
        let forks = subjects.skills_and_commands().filter(runs_as_it).collect();
        let role = agents.first().map(|agent| agent.role());
        let table = name
            .find_in(&signed.floors)
            .or_else(|| role?.find_in(&signed.floors));
        Self {
            table: table.map(|(_, floor)| &floor.value),
            agents,
            forks,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.table.is_none() && self.agents.is_empty()
    }

    /// Holds what a client runs to the floors alone. An `inherit` floor limits the model only where
    /// it `was_chosen`: otherwise it is the caller's, which is what was signed.
    pub fn check(&self, usage: &Usage<'_>, was_chosen: bool, signed: &Link) -> Vec<Finding> {
        let floors: Vec<Assignment> = self
            .table
            .cloned()
            .into_iter()
            .chain(self.agents.iter().map(|agent| agent.runs_on()))
            .collect();
        let (pinned, inheriting): (Vec<_>, Vec<_>) = floors
            .iter()
            .map(|floor| Allowance {
                working: floor,
                floor,
            })
            .partition(|allowance| was_chosen || !allowance.floor.models.primary.is_unpinned());
        let mut findings = check_against(usage, pinned, signed);
        findings.extend(check_against(
            &Usage {
                model: None,
                ..*usage
            },
            inheriting,
            signed,
        ));
        findings.retain(|finding| {
            !self
                .forks
                .iter()
                .any(|fork| approves(fork, finding.rule, usage, signed))
        });
        signed.roster.policy.grading().apply(&mut findings);
        findings.retain(Finding::is_error);
        findings
    }
}

/// Whether the signature on a skill covers what this finding is about.
fn approves(fork: &Subject, rule: Rule, usage: &Usage<'_>, signed: &Link) -> bool {
    let Assignment { models, effort } = fork.runs_on();
    if rule == Rule::EffortDowngrade {
        return usage
            .effort
            .zip(effort)
            .is_some_and(|(found, floor)| found.meets(&floor));
    }
    !models.primary.is_unpinned()
        && usage
            .model
            .is_some_and(|model| models.judge(model, usage.ranking(signed)).passes())
}

/// One name can have floors from several vendors. Every floor that can rank the model must be met.
pub(super) fn check_against(
    usage: &Usage<'_>,
    mut allowances: Vec<Allowance<'_>>,
    signed: &Link,
) -> Vec<Finding> {
    let ranks = |allowance: &Allowance<'_>| {
        let floor = &allowance.floor.models;
        usage.model.is_none_or(|model| {
            floor.lists_fallback(model)
                || floor.judge(model, usage.ranking(signed)) != Verdict::Unranked
        })
    };
    if allowances.iter().any(ranks) {
        allowances.retain(ranks);
    }
    let mut findings: Vec<Finding> = allowances
        .into_iter()
        .flat_map(|allowance| usage.check(allowance, signed))
        .collect();
    findings.sort_by_key(|finding| finding.rule);
    findings.dedup_by_key(|finding| finding.rule);
    findings
}
