//! One use of a role, by a packet or at run time, against the role table and the floor.

use super::breach::admission;
use crate::facts::RoleId;
use crate::facts::model::{Assignment, Effort, Model, Ranking, Verdict};
use crate::report::Finding;
use crate::roles::Roles;
use crate::rules::Rule;
use crate::text::{Located, Spot, nearest};
use crate::trust::Link;

#[derive(Clone, Copy)]
pub(crate) struct Usage<'a> {
    /// Absent for a question that comes from no file.
    pub path: Option<&'a str>,
    pub role: &'a Located<RoleId>,
    pub model: Option<&'a Located<Model>>,
    pub effort: Option<&'a Located<Effort>>,
    /// The role is about to run, or has run. Otherwise the use is only written in a file.
    pub is_at_run_time: bool,
}

/// What a role may run on: its assignment in the working table, and its signed floor.
#[derive(Clone, Copy)]
pub(crate) struct Allowance<'a> {
    pub working: &'a Assignment,
    pub floor: &'a Assignment,
}

impl Usage<'_> {
    pub fn ranking<'l>(&self, signed: &'l Link) -> Ranking<'l> {
        Ranking {
            is_at_run_time: self.is_at_run_time,
            ..signed.roster.policy.ranking()
        }
    }

    fn finding(&self, rule: Rule, message: String, at: Spot) -> Finding {
        let finding = Finding::new(rule, message).role(&self.role.value);
        match self.path {
            Some(path) => finding.at(path, at),
            None => finding,
        }
    }

    pub fn unknown_role<'r>(&self, known: impl IntoIterator<Item = &'r RoleId>) -> Finding {
        let help = match nearest(self.role.as_str(), known.into_iter().map(RoleId::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "name a role that `agentguard status` lists, or have this one added and signed"
                .to_owned(),
        };
        let message = format!("{} is not a signed role", self.role.value);
        let mut finding = self.finding(Rule::RoleUnauthorized, message, self.role.at);
        finding.found = Some(self.role.to_string());
        finding.help(help)
    }

    /// With no `working` table to go by, the floors stand in for it.
    pub fn check_in(&self, working: Option<&Roles>, signed: &Link) -> Vec<Finding> {
        let Some((role, floor)) = self.role.find_in(&signed.floors) else {
            return vec![self.unknown_role(signed.floors.keys())];
        };
        let working = working.and_then(|roles| roles.get(role)).unwrap_or(floor);
        self.check(Allowance { working, floor }, signed)
    }

    pub fn check(&self, allowance: Allowance<'_>, signed: &Link) -> Vec<Finding> {
        let model = self.check_model(allowance, signed);
        let effort = self.check_effort(allowance);
        model.into_iter().chain(effort).collect()
    }

    fn check_model(&self, allowance: Allowance<'_>, signed: &Link) -> Option<Finding> {
        let model = self.model?;
        let (working, floor) = (&allowance.working.models, &allowance.floor.models);
        let ranking = self.ranking(signed);
        let role = &self.role.value;
        let to_floor = floor.judge(model, ranking);
        let to_working = match working.judge(model, ranking) {
            // An alias leaves the version open, so only the floor limits the version.
            _ if working.primary.is_alias() && working.primary.shares_tier_with(model) => {
                Verdict::Same
            }
            verdict => verdict,
        };
        let is_fallback =
            floor.lists_fallback(model) || (working.lists_fallback(model) && to_floor.passes());
        let (verdict, required, source) = if to_floor.passes() {
            (to_working, working, "the role table".to_owned())
        } else {
            (to_floor, floor, format!("{},", signed.credit()))
        };
        let rule = match verdict {
            _ if is_fallback && !verdict.passes() => Rule::ModelFallback,
            Verdict::Stronger => Rule::ModelAboveRoster,
            _ => verdict.rule()?,
        };
        let what = match rule {
            Rule::ModelFallback => "is a fallback of",
            Rule::ModelAboveRoster => "is stronger than the role table gives",
            Rule::ModelFloating => "is an alias, which leaves open the version for",
            Rule::ModelUnranked => "cannot be ranked against the model of",
            Rule::ModelUnpinned => "pins no model for",
            _ => "is too weak for",
        };
        let advised = if floor.judge(&working.primary, ranking).passes() {
            working
        } else {
            floor
        };
        let mut help = format!("use {}", advised.requirement());
        if rule == Rule::ModelUnranked && required.would_admit(model) {
            help += &format!("; or, {}, and sign that", admission(model, signed));
        }
        let finding = self
            .finding(rule, format!("{} {what} {role}", model.value), model.at)
            .values(required.label(), &model.value);
        let label = format!("{source} requires {}", required.requirement());
        Some(finding.label(label).help(help))
    }

    fn check_effort(&self, Allowance { working, floor }: Allowance<'_>) -> Option<Finding> {
        let (effort, role) = (self.effort?, &self.role.value);
        let mut required = working.effort.iter().chain(&floor.effort);
        let unmet = &required.find(|required| !effort.meets(required))?.value;
        let message = format!(
            "effort {} does not meet the {unmet} of {role}",
            effort.value
        );
        let finding = self.finding(Rule::EffortDowngrade, message, effort.at);
        let help = format!("use effort {unmet}");
        Some(finding.values(unmet, &effort.value).help(help))
    }

    /// Whether the roster of `link` allowed this role and model.
    pub fn was_allowed_by(&self, link: &Link) -> bool {
        self.role.find_in(&link.floors).is_some_and(|(_, floor)| {
            self.model.is_none_or(|model| {
                floor.models.lists_fallback(model)
                    || floor.models.judge(model, self.ranking(link)).passes()
            })
        })
    }
}
