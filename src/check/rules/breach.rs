//! Turns a change that breaks a rule into a finding, with its fix.

use crate::clients;
use crate::compare::{Change, Effect, Floor, What, Words};
use crate::facts::model::{Model, Models};
use crate::facts::{Coverage, Kind, Value};
use crate::report::{Finding, Rule};
use crate::trust::{Link, POLICY_PATH};

pub(super) const SIGN: &str = "`agentguard sign`";
pub(super) const SIGN_WEAKER: &str = "`agentguard sign --allow-weaker --reason \"…\"`";
const SIGN_WITH_REASON: &str = "`agentguard sign --reason \"…\"`";

impl Change {
    /// Whether a signer of a roster with this coverage must say why.
    pub fn needs_reason(&self, coverage: Coverage) -> bool {
        let edits_code = self.kind == Some(Kind::Code)
            && matches!(
                self.what,
                What::Value {
                    from: Some(_),
                    to: Some(_)
                }
            );
        self.effect <= Effect::Unranked || (edits_code && coverage > Coverage::One)
    }

    /// The command that would approve it.
    pub(super) fn sign_command(&self, signed: &Link) -> &'static str {
        match self.effect {
            Effect::Weaker => SIGN_WEAKER,
            _ if self.needs_reason(signed.roster.coverage) => SIGN_WITH_REASON,
            _ => SIGN,
        }
    }

    /// A finding at its place, with its old and new value.
    pub fn finding(&self, rule: Rule, message: String) -> Finding {
        let Words { from, to, .. } = self.words();
        Finding {
            role: self.role.clone(),
            expected: from,
            found: to,
            change: Some(Box::new(self.id())),
            ..Finding::new(rule, message).at(&self.path, self.at)
        }
    }
}

/// The changes that break a rule. `first` is what must be edited before signing helps, if anything.
pub(super) fn breaches(changes: &[Change], signed: &Link, first: Option<&str>) -> Vec<Finding> {
    changes
        .iter()
        .filter_map(|change| breach(change, Floor::Signed, signed, first))
        .collect()
}

pub(super) fn breach(
    change: &Change,
    floor: Floor,
    signed: &Link,
    first: Option<&str>,
) -> Option<Finding> {
    let rule = change.rule?;
    let edit = first
        .map(|path| format!("edit {path} and "))
        .unwrap_or_default();
    let sign = format!("{edit}run {}", change.sign_command(signed));
    let mut help = match &change.what {
        What::Value {
            from: Some(Value::Model(floor)),
            to: Some(Value::Model(found)),
        } if rule == Rule::ModelUnranked && floor.would_admit(&found.primary) => {
            let sign = format!("run {SIGN_WITH_REASON}");
            format!(
                "restore the model; or, {}",
                admission(floor, &found.primary, signed, &sign)
            )
        }
        _ => help(change, rule, &sign),
    };
    for caution in &change.cautions {
        help += &format!("; note that {caution}");
    }
    let finding = change
        .finding(rule, change.sentence(rule, floor))
        .help(help);
    let Some(old) = finding.expected.clone() else {
        return Some(finding);
    };
    Some(match (rule, floor) {
        (_, Floor::Earlier) => finding.label(format!("before this change it was {old}")),
        (
            Rule::ModelDowngrade
            | Rule::ModelUnranked
            | Rule::ModelUnpinned
            | Rule::ModelFloating
            | Rule::EffortDowngrade,
            _,
        ) => finding.label(format!(
            "{}, requires {}",
            signed.credit(),
            change.requirement().unwrap_or(old)
        )),
        (Rule::PrivilegeWidened | Rule::OverrideUnsigned, _)
            if change.words().summary.is_none() =>
        {
            finding.label(format!("{}, has {old}", signed.credit()))
        }
        _ => finding,
    })
}

/// The one line of policy that lets in a version which is newer than the catalogue.
pub(super) fn admission(floor: &Models, model: &Model, signed: &Link, sign: &str) -> String {
    let (policy, pair) = (
        &signed.roster.policy,
        format!("[{}, {model}]", floor.label()),
    );
    // Format 1 cannot hold `models`.
    let (key, entry, is_there, flag) = match signed.roster.coverage {
        Coverage::One => (
            "ladders",
            pair,
            !policy.ladders.is_empty(),
            " with `--allow-weaker`",
        ),
        _ => ("models", model.to_string(), !policy.models.is_empty(), ""),
    };
    let edit = if is_there {
        format!("add `{entry}` to `{key}`")
    } else {
        format!("set `{key}: [{entry}]`")
    };
    format!("if that version exists, a signer can {edit} in {POLICY_PATH} and {sign}{flag}")
}

fn help(change: &Change, rule: Rule, sign: &str) -> String {
    match (rule, &change.what) {
        (Rule::ModelDowngrade | Rule::ModelUnpinned, What::FallbackAdded(_)) => {
            format!("remove the fallback; or {sign}")
        }
        (Rule::ModelDowngrade | Rule::ModelUnpinned, _) => format!("restore the model; or {sign}"),
        (Rule::ModelUnranked, What::FallbackAdded(_)) => {
            format!(
                "remove the fallback, or write its full name (a bare version takes the model's tier); or {sign}"
            )
        }
        (Rule::ModelUnranked, _) => {
            format!(
                "restore the model; or {sign}; or order the two under `ladders` in the policy, and sign that"
            )
        }
        (Rule::ModelFloating, _) => {
            "name a version, or set `model-floating: off` under `rules` in the policy".to_owned()
        }
        (Rule::EffortDowngrade, _) => format!("restore the effort; or {sign}"),
        (Rule::RoleUnauthorized, _) if change.kind == Some(Kind::Registered) => {
            format!("remove the entry; or {sign}")
        }
        (Rule::TextHidden, _) => {
            format!("remove them, with an editor that shows such characters; or {sign}")
        }
        (Rule::PrivilegeWidened, What::Added(_)) => format!("remove the step; or {sign}"),
        (Rule::RoleUnauthorized, _) => format!("remove the row; or {sign}"),
        (Rule::RoleMissing, What::Renamed { .. }) => format!("restore the name; or {sign}"),
        (Rule::RoleMissing | Rule::GuardDisabled, _) => format!("restore it; or {sign}"),
        (Rule::DefinitionShadowed, What::ReplacesBuiltIn(_)) => {
            format!("give it another name; or {sign}")
        }
        (Rule::DefinitionShadowed, _) => "give it another name, or remove it".to_owned(),
        (Rule::DefinitionNew, _) => format!("run {SIGN} to give it one"),
        (
            Rule::DefinitionUnreadable,
            What::Unreadable {
                flaw: Some(flaw), ..
            },
        ) => flaw.help.clone(),
        (Rule::DefinitionUnreadable, _) => "restore its header".to_owned(),
        (Rule::PrivilegeAdded | Rule::ModelLowered, _) => {
            format!("if that is meant, run {SIGN} to accept it")
        }
        (Rule::KeyUnsigned, _) if may_be_inert(change) => format!(
            "undo the change; or {sign}; if the key means nothing to the client, a signer can free it under `inert` in {POLICY_PATH}"
        ),
        _ => format!("undo the change; or {sign}"),
    }
}

fn may_be_inert(change: &Change) -> bool {
    let top = change.key.as_ref().and_then(|key| key.path.first());
    change.kind != Some(Kind::CiAgent) && top.is_some_and(|top| !clients::acts_on(top))
}
