//! Pure checks of facts against the signed roster in force. Rules never read or print.

pub(crate) mod definitions;
pub(crate) mod packets;
pub(crate) mod signed_files;
pub(crate) mod tables;
pub(crate) mod usage;

use crate::compare::{Change, Comparison, Effect};
use crate::report::{Finding, Rule};
use crate::trust::Link;

const SIGN: &str = "`agentguard sign`";
const SIGN_WITH_REASON: &str = "`agentguard sign --reason \"…\"`";
const SIGN_WEAKER: &str = "`agentguard sign --allow-weaker --reason \"…\"`";

/// The command that would approve a change.
fn sign_command(effect: Effect) -> &'static str {
    match effect {
        Effect::Weaker => SIGN_WEAKER,
        Effect::Unranked => SIGN_WITH_REASON,
        Effect::Neutral | Effect::Stronger => SIGN,
    }
}

/// The changes that break a rule. `first` is what must be edited before signing helps, if anything.
fn breaches(comparison: Comparison<'_>, signed: &Link, first: Option<&str>) -> Vec<Finding> {
    comparison.finish().iter().filter_map(|change| Some(breach(change, change.rule?, signed, first))).collect()
}

fn breach(change: &Change, rule: Rule, signed: &Link, first: Option<&str>) -> Finding {
    let edit = first.map(|path| format!("edit {path} and ")).unwrap_or_default();
    let sign = format!("{edit}run {}", sign_command(change.effect));
    let help = match rule {
        Rule::ModelDowngrade | Rule::ModelUnpinned if change.from.is_none() => {
            format!("remove the fallback; or {sign}")
        }
        Rule::ModelDowngrade | Rule::ModelUnpinned => format!("restore the model; or {sign}"),
        Rule::ModelUnranked if change.from.is_none() => {
            format!("remove the fallback, or write its full name (a bare version takes the model's tier); or {sign}")
        }
        Rule::ModelUnranked => {
            format!("restore the model; or {sign}; or order the two under `ladders` in the policy, and sign that")
        }
        Rule::ModelFloating => "name a version, or set `model-floating: off` under `rules` in the policy".to_owned(),
        Rule::EffortDowngrade => format!("restore the effort; or {sign}"),
        Rule::RoleUnauthorized => format!("remove the row; or {sign}"),
        Rule::RoleMissing | Rule::GuardDisabled => format!("restore it; or {sign}"),
        Rule::DefinitionShadowed => "give it another name, or remove it".to_owned(),
        Rule::DefinitionNew => format!("run {SIGN} to give it one"),
        Rule::PrivilegeAdded | Rule::ModelLowered => format!("if that is meant, run {SIGN} to accept it"),
        _ => format!("undo the change; or {sign}"),
    };
    let mut finding = Finding::new(rule, &change.claim).at(&change.path, change.at).help(help);
    (finding.role, finding.expected, finding.found) = (change.role.clone(), change.from.clone(), change.to.clone());
    match (&change.from, rule) {
        (
            Some(floor),
            Rule::ModelDowngrade
            | Rule::ModelUnranked
            | Rule::ModelUnpinned
            | Rule::ModelFloating
            | Rule::EffortDowngrade,
        ) => finding.label(format!("{}, requires {}", signed.credit(), change.requirement.as_ref().unwrap_or(floor))),
        (Some(value), Rule::PrivilegeWidened | Rule::OverrideUnsigned) => {
            finding.label(format!("{}, has {value}", signed.credit()))
        }
        _ => finding,
    }
}
