//! Changes to the settings that reroute a model, and to the harness hook.

use std::collections::BTreeMap;

use super::models::effect_of;
use super::{Comparison, Effect, Subject, paired};
use crate::facts::model::{Assignment, Effort, Model};
use crate::harness::{Agents, Setting, SettingKind};
use crate::report::Rule;
use crate::source::fold;
use crate::text::{Located, Spot};

impl Comparison<'_> {
    pub(super) fn settings(&mut self, old: &Agents, new: &Agents) {
        fn by_key(agents: &Agents) -> BTreeMap<(String, &str), &Setting> {
            // OpenCode reads `.json` and `.jsonc` alike.
            agents
                .settings
                .iter()
                .map(|setting| ((fold(&setting.path).replace(".jsonc", ".json"), setting.key.as_str()), setting))
                .collect()
        }
        let has_hook = old.settings.iter().any(|setting| setting.kind() == SettingKind::Hook);
        for ((_, key), before, after) in paired(&by_key(old), &by_key(new)) {
            let (before, after) = (before.copied(), after.copied());
            let Some(setting) = after.or(before).filter(|_| !means_the_same(before, after)) else { continue };
            let is_on = after.is_some_and(|after| after.value.value != "false");
            let names_a_model = Model::new(&setting.value).is_recognised();
            let (effect, breach) = match setting.kind() {
                SettingKind::Hook if before.is_none() => (Effect::Stronger, None),
                SettingKind::Hook => {
                    (Effect::Weaker, Some((Rule::GuardDisabled, "the harness hook was removed or changed".to_owned())))
                }
                SettingKind::HookSwitch if is_on && has_hook => (
                    Effect::Weaker,
                    Some((
                        Rule::GuardDisabled,
                        format!("the harness hook may not run: {key} is now {}", setting.shown()),
                    )),
                ),
                SettingKind::Plugin if is_on => {
                    (Effect::Neutral, Some((Rule::PrivilegeAdded, format!("{key} is switched on"))))
                }
                SettingKind::HookSwitch | SettingKind::Plugin => (Effect::Neutral, None),
                SettingKind::Reroute if after.is_some() => (
                    self.reroute(before, setting),
                    Some((
                        Rule::OverrideUnsigned,
                        format!("the setting {key} reroutes models or effort, and this value is not signed"),
                    )),
                ),
                // An override may be all that holds an agent above its own file's model.
                SettingKind::Reroute if names_a_model && key.starts_with("agents.overrides.") => {
                    (Effect::Unranked, Some((Rule::OverrideUnsigned, format!("{key} no longer overrides the model"))))
                }
                SettingKind::Reroute if names_a_model && self.reroute(None, setting) != Effect::Weaker => (
                    Effect::Neutral,
                    Some((Rule::ModelLowered, format!("{key} is no longer set, so the harness picks the model"))),
                ),
                SettingKind::Reroute => (Effect::Neutral, None),
            };
            let subject =
                Subject { anchor: after.map_or(Spot::START, |after| after.value.at), ..Subject::file(&setting.path) };
            let change = self.note(
                subject,
                effect,
                key,
                before.map(Setting::shown).as_deref(),
                after.map(Setting::shown).as_deref(),
            );
            if let Some((rule, claim)) = breach {
                change.breaks(rule, claim);
            }
        }
    }

    /// Ranks the value against the old one, or else against the model that the key itself names.
    fn reroute(&self, before: Option<&Setting>, after: &Setting) -> Effect {
        let effort = |setting: &Setting| Effort::named(&setting.value);
        if let Some((old, new)) = before.and_then(effort).zip(effort(after)) {
            return if new < old { Effect::Weaker } else { Effect::Stronger };
        }
        let found = Model::new(&after.value);
        let in_key = || {
            let overridden = after.key.strip_prefix("modelOverrides.").into_iter();
            overridden.chain(after.key.split('_')).map(Model::new).find(Model::is_recognised)
        };
        let floor = before.map(|before| Model::new(&before.value)).or_else(in_key).unwrap_or_default();
        match effect_of(
            Assignment::new(Located::new(floor, Spot::default()), None, Vec::new()).judge(&found, self.ladders),
        ) {
            Effect::Neutral => Effect::Unranked,
            effect => effect,
        }
    }
}

fn means_the_same(before: Option<&Setting>, after: Option<&Setting>) -> bool {
    before.zip(after).is_some_and(|(before, after)| Model::new(&before.value) == Model::new(&after.value))
}
