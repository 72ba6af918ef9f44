//! What a client's folder gives to the run-time checks: how to read its hook's input, which model it
//! will pick, and how to answer it.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::site::Site;
use super::transcript::Format;
use crate::document::Node;
use crate::error::{Context, Result};
use crate::facts::Subject;
use crate::facts::model::{Effort, Model};
use crate::readers::Reader;
use crate::readers::wiring::Wiring;

pub(crate) struct Adapter {
    pub reader: &'static Reader,
    pub wiring: &'static Wiring,
    /// What the user has to do before the client runs a new hook.
    pub trust_step: Option<&'static str>,
    /// A key whose type makes the client drop the file that has the hook.
    pub mistyped: fn(&Node<'_>) -> Option<String>,
    /// Why the client would not run the hook in the project at this folder.
    pub obstacle: fn(&Path) -> Option<String>,
    /// `None` for a call that there is nothing to check in.
    pub parse: fn(&[u8]) -> Result<Option<Call>>,
    /// The parameter of a spawn that names the agent.
    pub name_parameter: &'static str,
    /// The definitions that the client could load for a name.
    pub definitions: fn(&Site<'_>, &str) -> Result<Vec<Subject>>,
    /// What an agent with this definition, or with none, will run on.
    pub route: fn(&Site<'_>, &Call, &Spawn, Option<&Subject>) -> Result<Route>,
    /// What the agent that makes the call really runs on.
    pub observe: fn(&Site<'_>, &Call) -> Result<Route>,
    pub render: fn(&Answer) -> Printed,
    pub transcripts: Format,
}

/// Finds the agents that a call starts.
pub(crate) type Spawns = Box<dyn Fn(&Site<'_>) -> Result<Vec<Spawn>>>;

/// One call of a hook, in terms that all clients share.
pub(crate) struct Call {
    /// Of the client that makes it. Some run the hooks of another.
    pub adapter: &'static Adapter,
    pub folder: Option<PathBuf>,
    /// The name of the agent that makes the call, if it has one.
    pub agent: Option<String>,
    /// Of that agent, where the client says.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// What is sent in place of that model.
    pub rerouted: Option<Choice<Model>>,
    /// Trouble refuses it. Otherwise it is the main agent's own, which needs its tools to mend that.
    pub fails_closed: bool,
    pub spawns: Option<Spawns>,
}

impl Call {
    pub fn new(adapter: &'static Adapter, folder: Option<PathBuf>) -> Self {
        Self {
            adapter,
            folder,
            agent: None,
            model: None,
            effort: None,
            rerouted: None,
            fails_closed: false,
            spawns: None,
        }
    }

    pub fn spawning(self, spawn: Spawn) -> Self {
        Self {
            fails_closed: true,
            spawns: Some(Box::new(move |_| Ok(vec![spawn.clone()]))),
            ..self
        }
    }

    /// What the caller runs on, as the client reports it.
    pub fn reported(&self) -> Route {
        let named = self.model.is_some().then(|| self.inherited());
        Route {
            model: named.into_iter().chain(self.rerouted.clone()).collect(),
            effort: self
                .effort
                .clone()
                .map(|effort| Cause::Caller.gives(effort)),
        }
    }

    /// The model of an agent that has none of its own.
    pub fn inherited(&self) -> Choice<Model> {
        Cause::Caller.gives(Model::new(self.model.as_deref().unwrap_or("inherit")))
    }
}

/// An agent that is about to start, and what is asked for it.
#[derive(Clone)]
pub(crate) struct Spawn {
    pub name: String,
    pub model: Option<Choice<Model>>,
    pub effort: Option<Choice<Effort>>,
    pub prompt: String,
}

impl Spawn {
    pub fn new(name: &str, prompt: Option<String>) -> Self {
        Self {
            name: name.to_owned(),
            model: None,
            effort: None,
            prompt: prompt.unwrap_or_default(),
        }
    }

    /// A call that names no agent, or a blank one, starts the client's `default`.
    pub fn named_or(default: &str, name: Option<String>, prompt: Option<String>) -> Self {
        let name = name.filter(|name| !name.trim().is_empty());
        Self::new(name.as_deref().unwrap_or(default), prompt)
    }

    pub fn asking(self, cause: &Cause, model: Option<&str>, effort: Option<Effort>) -> Self {
        let model = model.filter(|model| !model.trim().is_empty());
        Self {
            model: model.map(|model| cause.clone().gives(Model::new(model))),
            effort: effort.map(|effort| cause.clone().gives(effort)),
            ..self
        }
    }
}

#[derive(Default)]
pub(crate) struct Route {
    /// Each step from what was asked for to what will run. With none, the model is not known.
    pub model: Vec<Choice<Model>>,
    pub effort: Option<Choice<Effort>>,
}

impl Route {
    /// What a definition states. One that inherits states no model.
    pub fn stated_in(
        definition: Option<&Subject>,
    ) -> (Option<Choice<Model>>, Option<Choice<Effort>>) {
        let Some(runs_on) = definition.map(Subject::runs_on) else {
            return (None, None);
        };
        let model = Some(runs_on.models.primary.value).filter(|model| !model.is_unpinned());
        (
            model.map(|model| Cause::Definition.gives(model)),
            runs_on
                .effort
                .map(|effort| Cause::Definition.gives(effort.value)),
        )
    }

    /// The first of `models` that is there, or else the caller's.
    pub fn first_of<const N: usize>(
        call: &Call,
        models: [Option<Choice<Model>>; N],
        effort: Option<Choice<Effort>>,
    ) -> Self {
        let model = models.into_iter().flatten().next();
        Self {
            model: vec![model.unwrap_or_else(|| call.inherited())],
            effort,
        }
    }
}

/// A model or an effort, and what brought it about.
#[derive(Clone)]
pub(crate) struct Choice<T> {
    pub value: T,
    pub cause: Cause,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Cause {
    Call,
    Definition,
    Caller,
    /// Named as a signed roster would name it.
    Setting(String),
    /// By its name.
    Skill(String),
    Script,
}

impl Cause {
    pub fn gives<T>(self, value: T) -> Choice<T> {
        Choice { value, cause: self }
    }
}

/// Each has its reason. No answer says "allow", which would skip the user's own prompt.
pub(crate) enum Answer {
    /// The calling agent is told why, and goes on.
    Refuse(String),
    /// The agent that made the call runs too low, and is ended if the client can do that.
    Stop(String),
}

pub(crate) enum Printed {
    /// To standard error, with exit code 2.
    Refusal(String),
    /// To standard output, with exit code 0.
    Json(serde_json::Value),
}

impl Answer {
    pub fn reason(&self) -> &str {
        let (Self::Refuse(reason) | Self::Stop(reason)) = self;
        reason
    }

    /// The form that most clients honour.
    pub fn by_exit_code(&self) -> Printed {
        Printed::Refusal(self.reason().to_owned())
    }

    /// The form of a denial that Claude Code began, and others took over.
    pub fn denial(&self) -> serde_json::Value {
        serde_json::json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": self.reason() })
    }
}

/// A hook's input, or a part of it. It must be an object: serde would take a list for one too.
pub(crate) fn payload<'a, T: Deserialize<'a>>(input: &'a [u8]) -> Result<T> {
    let input = crate::text::without_bom(input).trim_ascii_start();
    if !input.starts_with(b"{") {
        return Err(crate::error::Error::new(
            "cannot read the hook's input: it is not a JSON object",
        ));
    }
    serde_json::from_slice(input).context("cannot read the hook's input")
}

/// An effort as clients send it: a word, a number, or `{"level": …}`.
pub(crate) fn effort_in(value: &serde_json::Value) -> Option<Effort> {
    let level = value.get("level").unwrap_or(value);
    let is_stated = level.is_number() || level.as_str().is_some_and(|word| !word.trim().is_empty());
    is_stated.then(|| Effort::new(level.to_string().trim_matches('"')))
}
