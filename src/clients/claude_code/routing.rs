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
            let Ok(text) = Text::decode(&bytes) else {
                continue;
            };
            let Some(settings) = json::parse(&text, Dialect::Strict)
                .ok()
                .filter(|settings| mistyped(settings).is_none())
            else {
                continue;
            };
            routing.add(&settings.to_json());
        }
        Ok(routing)
    }

    /// As far as a project's own files say.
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
            entries.map(|(name, value)| {
                (
                    name.clone(),
                    value.as_str().map_or(value.to_string(), str::to_owned),
                )
            })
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
        let cap = settings["maxEffortLevel"].as_str().and_then(Effort::named);
        self.effort_cap = [self.effort_cap.take(), cap]
            .into_iter()
            .flatten()
            .reduce(|a, b| if b < a { b } else { a });
    }

    fn variable(&self, name: &str) -> Option<Choice<&str>> {
        let value = self
            .environment
            .get(name)
            .map(|value| value.trim())
            .filter(|value| !value.is_empty())?;
        Some(Choice {
            value,
            cause: Cause::Setting(format!("env.{name}")),
        })
    }

    /// Each step from what was asked for to what will run. Older versions send no `caller`.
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
        let inherited = || Choice {
            value: Model::new(caller.unwrap_or("inherit")),
            cause: Cause::Caller,
        };
        let named = |choice: Choice<&str>| choice.cause.gives(Model::new(choice.value));
        let in_file = in_file.filter(|models| !models.primary.as_str().is_empty());
        let own = asked.or(in_file.map(|models| Cause::Definition.gives(models.primary.value)));
        let first = own.filter(|_| !is_forced).or(default().map(named));
        let mut steps = vec![
            first
                .filter(|choice| !choice.value.is_unpinned())
                .unwrap_or_else(inherited),
        ];
        let admits = |listed: &Model, model: &Model| {
            listed == model
                || ((listed.is_alias() || model.is_alias()) && listed.shares_tier_with(model))
        };
        let is_barred = self.available.as_ref().is_some_and(|available| {
            !available
                .iter()
                .any(|listed| admits(listed, &steps[0].value))
        });
        if is_barred && steps[0].cause != Cause::Caller {
            steps.push(Choice {
                cause: Cause::Setting("availableModels".to_owned()),
                ..inherited()
            });
        }
        if let Some((tier, alias)) = steps
            .last()
            .and_then(|step| step.value.alias_tier().zip(Some(&step.value)))
        {
            let remapped =
                self.variable(&format!("ANTHROPIC_DEFAULT_{}_MODEL", tier.to_uppercase()));
            let callers = Some(inherited()).filter(|caller| caller.value.shares_tier_with(alias));
            steps.extend(callers.or(remapped.map(|to| Choice {
                value: Model::new(to.value),
                cause: to.cause,
            })));
        }
        self.on_the_wire(steps)
    }

    /// Adds what changes the request without the client's own reports showing it.
    pub fn on_the_wire(&self, mut steps: Vec<Choice<Model>>) -> Vec<Choice<Model>> {
        let Some(Choice { value: model, .. }) = steps.last() else {
            return steps;
        };
        let applies = |from: &Model| {
            from == model || (model.is_alias() && model.resolve().as_ref() == Some(from))
        };
        let overridden = self
            .overrides
            .iter()
            .find(|(from, _)| applies(&Model::new(from)));
        steps.extend(overridden.map(|(from, to)| Choice {
            value: Model::new(to),
            cause: Cause::Setting(format!("modelOverrides.{from}")),
        }));
        steps.extend(self.extra_body(&["/model"]).map(|found| Choice {
            value: Model::new(&found.value),
            cause: found.cause,
        }));
        steps
    }

    /// `stated` is what the call or the definition asks for, or else what the client reports.
    pub fn effort(&self, stated: Option<Choice<Effort>>) -> Option<Choice<Effort>> {
        let variable = self.variable("CLAUDE_CODE_EFFORT_LEVEL").and_then(|found| {
            Some(Choice {
                value: Effort::named(found.value)?,
                cause: found.cause,
            })
        });
        let choice = variable.or(stated);
        let cap = self
            .effort_cap
            .clone()
            .filter(|cap| choice.as_ref().is_none_or(|choice| *cap < choice.value));
        let in_body = self
            .extra_body(&["/output_config/effort", "/effort"])
            .map(|found| Choice {
                value: Effort::new(&found.value),
                cause: found.cause,
            });
        in_body
            .or(cap.map(|value| Choice {
                value,
                cause: Cause::Setting("maxEffortLevel".to_owned()),
            }))
            .or(choice)
    }

    fn extra_body(&self, pointers: &[&str]) -> Option<Choice<String>> {
        let variable = self.variable("CLAUDE_CODE_EXTRA_BODY")?;
        let body: Value = serde_json::from_str(variable.value).ok()?;
        let value = pointers.iter().find_map(|pointer| body.pointer(pointer))?;
        Some(Choice {
            value: value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
            cause: variable.cause,
        })
    }
}
