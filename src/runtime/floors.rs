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
        let is_the_name = |written: &str| RoleId::loosely(written) == *name;
        let has_the_name = |agent: &&Subject| {
            is_the_name(&agent.label()) || agent.other_name().is_some_and(is_the_name)
        };
        let mut agents: Vec<&Subject> = all.clone().filter(has_the_name).collect();
        match client {
            Some(client) if agents.iter().any(|agent| agent.is_of(client)) => {
                agents.retain(|agent| agent.is_of(client))
            }
            Some(client) => {
                let is_loaded = |other: &Client| client.also_loads.contains(&other.id);
                agents.retain(|agent| agent.client.is_some_and(is_loaded))
            }
            None if agents.is_empty() => {
                agents = all.filter(|agent| agent.role().answers_to(name)).collect()
            }
            None => {}
        }
        let runs_as_it = |skill: &&Subject| {
            client.is_some_and(|client| skill.is_of(client))
                && skill.fork().is_some_and(is_the_name)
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

    /// The errors in running an agent as `usage` says. Only the signed floors count, and not the
    /// working table. An `inherit` floor limits the model only if the model `was_chosen` by a call,
    /// a definition or a setting. Otherwise the model is the caller's, which is what was signed.
    pub fn check(&self, usage: &Usage<'_>, was_chosen: bool, signed: &Link) -> Vec<Finding> {
        let mut floors = Vec::from_iter(self.table.cloned());
        floors.extend(self.agents.iter().map(|agent| agent.runs_on()));
        let (pinned, inheriting): (Vec<_>, Vec<_>) = floors
            .iter()
            .map(|floor| Allowance {
                working: floor,
                floor,
            })
            .partition(|allowance| was_chosen || !allowance.floor.models.primary.is_unpinned());
        let mut findings = check_against(usage, pinned, signed);
        let effort_only = Usage {
            model: None,
            ..*usage
        };
        findings.extend(check_against(&effort_only, inheriting, signed));
        for fork in &self.forks {
            findings.retain(|finding| !approves(fork, finding.rule, usage, signed));
        }
        signed.roster.policy.grading().apply(&mut findings);
        findings.retain(Finding::is_error);
        findings
    }
}

/// Whether the signature on a skill covers what this finding is about.
fn approves(fork: &Subject, rule: Rule, usage: &Usage<'_>, signed: &Link) -> bool {
    let Assignment { models, effort } = fork.runs_on();
    if rule == Rule::EffortDowngrade {
        let efforts = usage.effort.zip(effort);
        return efforts.is_some_and(|(found, floor)| found.meets(&floor));
    }
    let passes = |model| models.judge(model, usage.ranking(signed)).passes();
    !models.primary.is_unpinned() && usage.model.is_some_and(|model| passes(&model.value))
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
    let mut findings = Vec::new();
    for allowance in allowances {
        findings.extend(usage.check(allowance, signed));
    }
    findings.sort_by_key(|finding| finding.rule);
    findings.dedup_by_key(|finding| finding.rule);
    findings
}
