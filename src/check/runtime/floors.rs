//! The floors that a signed roster has for an agent that is known only by name.

use crate::check::rules::usage::{Allowance, Usage};
use crate::facts::RoleId;
use crate::facts::model::{Assignment, Verdict};
use crate::harness::{Definition, Harness};
use crate::report::Finding;
use crate::trust::Link;

pub(super) struct Floors<'a> {
    pub table: Option<&'a Assignment>,
    pub definitions: Vec<&'a Definition>,
}

impl<'a> Floors<'a> {
    /// A plugin's agent is `plugin:name`. With a `harness`, only its definitions count.
    pub fn of(signed: &'a Link, name: &RoleId, harness: Option<Harness>) -> Self {
        let all = signed
            .roster
            .agents
            .definitions
            .iter()
            .filter(|definition| harness.is_none_or(|harness| definition.harness == harness));
        let mut definitions: Vec<&Definition> =
            all.clone().filter(|definition| RoleId::loosely(&definition.label()) == *name).collect();
        if definitions.is_empty() && harness.is_none() {
            definitions = all.filter(|definition| definition.role().answers_to(name)).collect();
        }
        let role = definitions.first().map(|definition| definition.role());
        let table = name.find_in(&signed.roster.roles).or_else(|| role?.find_in(&signed.roster.roles));
        Self { table: table.map(|(_, floor)| &floor.value), definitions }
    }

    fn all(&self) -> Vec<&'a Assignment> {
        self.table.into_iter().chain(self.definitions.iter().map(|definition| &definition.runs_on)).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.table.is_none() && self.definitions.is_empty()
    }

    /// Holds what a harness runs to the floors alone. An `inherit` floor limits the model only where
    /// it `was_chosen`: otherwise it is the caller's, which is what was signed.
    pub fn check(&self, usage: &Usage<'_>, was_chosen: bool, signed: &Link) -> Vec<Finding> {
        let allowance = |floor| Allowance { working: floor, floor };
        let (pinned, inheriting): (Vec<_>, Vec<_>) =
            self.all().into_iter().partition(|floor| was_chosen || !floor.model.is_unpinned());
        let mut findings = check_against(usage, pinned.into_iter().map(allowance).collect(), signed);
        findings.extend(check_against(
            &Usage { model: None, ..*usage },
            inheriting.into_iter().map(allowance).collect(),
            signed,
        ));
        signed.roster.policy.apply_levels(&mut findings);
        findings.retain(Finding::is_error);
        findings
    }
}

/// One name can have floors from several vendors. Every floor that can rank the model must be met.
pub(super) fn check_against(usage: &Usage<'_>, mut allowances: Vec<Allowance<'_>>, signed: &Link) -> Vec<Finding> {
    let ranks = |allowance: &Allowance<'_>| {
        usage.model.is_none_or(|model| {
            allowance.floor.lists_fallback(model)
                || allowance.floor.judge(model, &signed.roster.policy.ladders) != Verdict::Unranked
        })
    };
    if allowances.iter().any(ranks) {
        allowances.retain(ranks);
    }
    let mut findings: Vec<Finding> =
        allowances.into_iter().flat_map(|allowance| usage.check(allowance, signed)).collect();
    findings.sort_by_key(|finding| finding.rule);
    findings.dedup_by_key(|finding| finding.rule);
    findings
}
