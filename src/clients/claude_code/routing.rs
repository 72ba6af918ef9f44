//! Works out which model Claude Code will run, from the call, the definition, settings and
//! environment.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::settings::{mistyped, settings_files};
use crate::adapters::{Cause, Choice};
use crate::document::json::{self, Dialect};
use crate::error::Result;
use crate::facts::Subject;
use crate::facts::model::{Effort, Model};
use crate::source::read_if_present;
use crate::text::Text;

#[derive(Default)]
pub(super) struct Routing {
    environment: BTreeMap<String, String>,
    available: Option<Vec<Model>>,
    overrides: BTreeMap<String, String>,
    effort_cap: Option<Effort>,
    /// The main agent's model, unless a flag or the user picks another.
    pub main: Option<String>,
}

impl Routing {
    pub fn read(project: &Path) -> Result<Self> {
        let mut routing = Self {
            environment: crate::environment::all().collect(),
            ..Self::default()
        };
        for path in settings_files(project) {
            let bytes = read_if_present(&path)?.unwrap_or_default();
            // The client ignores a file that it cannot load.
            if let Ok(text) = Text::decode(&bytes)
                && let Ok(settings) = json::parse(&text, Dialect::Strict)
                && mistyped(&settings).is_none()
            {
                routing.add(&settings.to_json());
            }
        }
        Ok(routing)
    }

    /// The routing that a project's own files of settings give, without the user's settings or the
    /// environment.
    pub fn of_settings(settings: &[&Subject]) -> Self {
        let mut routing = Self::default();
        for keys in settings.iter().filter_map(|file| file.routing.as_deref()) {
            routing.add(keys);
        }
        routing
    }

    fn add(&mut self, settings: &Value) {
        let pairs = |key: &str| {
            let entries = settings[key].as_object().into_iter().flatten();
            entries.map(|(name, value)| (name.clone(), as_text(value)))
        };
        self.environment.extend(pairs("env"));
        self.overrides.extend(pairs("modelOverrides"));
        if let Some(list) = settings["availableModels"].as_array() {
            let models = list.iter().filter_map(Value::as_str).map(Model::new);
            self.available.get_or_insert_default().extend(models);
        }
        if let Some(model) = settings["model"].as_str() {
            self.main = Some(model.to_owned());
        }
        if let Some(cap) = settings["maxEffortLevel"].as_str().and_then(Effort::named)
            && self.effort_cap.as_ref().is_none_or(|known| cap < *known)
        {
            self.effort_cap = Some(cap);
        }
    }

    fn variable(&self, name: &str) -> Option<Choice<&str>> {
        let value = self.environment.get(name)?.trim();
        if value.is_empty() {
            return None;
        }
        Some(Cause::Setting(format!("env.{name}")).gives(value))
    }

    /// Each step from the model that was asked for to the model that will run. `caller` is the
    /// calling agent's model, which older versions of Claude Code do not send.
    pub fn model(
        &self,
        asked: Option<Choice<Model>>,
        definition: Option<&Subject>,
        caller: Option<&str>,
    ) -> Vec<Choice<Model>> {
        let in_file = definition.map(Subject::models);
        let default = || self.variable("CLAUDE_CODE_SUBAGENT_MODEL");
        let is_forced = self
            .variable("CLAUDE_CODE_SUBAGENT_MODEL_FORCE")
            .is_some_and(|flag| !["0", "false"].contains(&flag.value));
        let caller = caller.unwrap_or("inherit");
        let inherited = || Cause::Caller.picks(caller);
        let named = |choice: Choice<&str>| choice.cause.picks(choice.value);
        let in_file = in_file.filter(|models| !models.primary.as_str().is_empty());
        let own = asked.or(in_file.map(|models| Cause::Definition.gives(models.primary.value)));
        let first = own.filter(|_| !is_forced).or(default().map(named));
        let first = first.filter(|choice| !choice.value.is_unpinned());
        let first = first.unwrap_or_else(inherited);
        let is_barred = first.cause != Cause::Caller && !self.is_available(&first.value);
        let mut steps = vec![first];
        if is_barred {
            steps.push(Cause::Setting("availableModels".to_owned()).picks(caller));
        }
        // An alias such as `opus` means the caller's model if that is of the same tier.
        if let Some(Choice { value: alias, .. }) = steps.last()
            && let Some(tier) = alias.alias_tier()
        {
            let variable = format!("ANTHROPIC_DEFAULT_{}_MODEL", tier.to_uppercase());
            let callers = Some(inherited()).filter(|caller| caller.value.shares_tier_with(alias));
            steps.extend(callers.or(self.variable(&variable).map(named)));
        }
        self.on_the_wire(steps)
    }

    /// Whether `availableModels` admits the model. An alias there admits its whole tier.
    fn is_available(&self, model: &Model) -> bool {
        let admits = |listed: &Model| {
            listed == model
                || ((listed.is_alias() || model.is_alias()) && listed.shares_tier_with(model))
        };
        let available = self.available.as_ref();
        available.is_none_or(|models| models.iter().any(admits))
    }

    /// Adds the steps that change the request without showing in the client's own reports:
    /// `modelOverrides`, and a `model` in `CLAUDE_CODE_EXTRA_BODY`.
    pub fn on_the_wire(&self, mut steps: Vec<Choice<Model>>) -> Vec<Choice<Model>> {
        let Some(Choice { value: model, .. }) = steps.last() else {
            return steps;
        };
        let applies = |from: &Model| {
            from == model || (model.is_alias() && model.resolve().as_ref() == Some(from))
        };
        let mut overrides = self.overrides.iter();
        if let Some((from, to)) = overrides.find(|(from, _)| applies(&Model::new(from))) {
            steps.push(Cause::Setting(format!("modelOverrides.{from}")).picks(to));
        }
        if let Some(Choice { value, cause }) = self.extra_body(&["/model"]) {
            steps.push(cause.picks(&value));
        }
        steps
    }

    /// `stated` is what the call or the definition asks for, or else what the client reports.
    pub fn effort(&self, stated: Option<Choice<Effort>>) -> Option<Choice<Effort>> {
        if let Some(Choice { value, cause }) =
            self.extra_body(&["/output_config/effort", "/effort"])
        {
            return Some(cause.gives(Effort::new(&value)));
        }
        let variable = self.variable("CLAUDE_CODE_EFFORT_LEVEL");
        let variable =
            variable.and_then(|found| Some(found.cause.gives(Effort::named(found.value)?)));
        let choice = variable.or(stated);
        match &self.effort_cap {
            Some(cap) if choice.as_ref().is_none_or(|choice| *cap < choice.value) => {
                Some(Cause::Setting("maxEffortLevel".to_owned()).gives(cap.clone()))
            }
            _ => choice,
        }
    }

    fn extra_body(&self, pointers: &[&str]) -> Option<Choice<String>> {
        let variable = self.variable("CLAUDE_CODE_EXTRA_BODY")?;
        let body: Value = serde_json::from_str(variable.value).ok()?;
        let value = pointers.iter().find_map(|pointer| body.pointer(pointer))?;
        Some(variable.cause.gives(as_text(value)))
    }
}

/// A string without its quotes, and any other value as JSON.
fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
