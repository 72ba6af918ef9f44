//! What a client's folder gives to the run-time checks: how to read its hook's input, which model it
//! will pick, and how to answer it.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::site::{Level, Site};
use super::transcript::Format;
use crate::document::Node;
use crate::error::{Context, Error, Result};
use crate::facts::Subject;
use crate::facts::model::{Effort, Model};
use crate::readers::Reader;
use crate::readers::wiring::Wiring;

pub(crate) struct Adapter {
    pub reader: &'static Reader,
    pub wiring: &'static Wiring,
    /// What the user has to do before the client runs a new hook.
    pub trust_step: Option<&'static str>,
    /// Finds a key whose value has the wrong type, so that the client drops the file that has the
    /// hook.
    pub mistyped: fn(&Node<'_>) -> Option<String>,
    /// Why the client would not run the hook in the project at this folder.
    pub obstacle: fn(&Path) -> Option<String>,
    /// Reads the hook's input. `None` for a call in which there is nothing to check.
    pub parse: fn(&[u8]) -> Result<Option<Call>>,
    /// The parameter of a spawn that names the agent.
    pub name_parameter: &'static str,
    /// Where the client looks for an agent's definition, in order. `None` for the usual order: the
    /// projects from the nearest outwards, and then the user's own folder.
    pub levels: Option<&'static [Level]>,
    /// What an agent with this definition, or with none, will run on.
    pub route: fn(&Site<'_>, &Call, &Spawn, Option<&Subject>) -> Result<Route>,
    /// What the agent that makes the call really runs on.
    pub observe: fn(&Site<'_>, &Call) -> Result<Route>,
    pub render: fn(&Answer) -> Printed,
    pub transcripts: Format,
}

impl Adapter {
    /// A client in which an agent runs on the model of its definition, or else on its caller's, and
    /// whose hooks refuse a call by their exit code.
    pub const fn new(
        reader: &'static Reader,
        wiring: &'static Wiring,
        parse: fn(&[u8]) -> Result<Option<Call>>,
        transcripts: Format,
    ) -> Self {
        Self {
            reader,
            wiring,
            trust_step: None,
            mistyped: |_| None,
            obstacle: |_| None,
            parse,
            name_parameter: "subagent_type",
            levels: None,
            route: |_, call, _, definition| {
                let (model, _) = Route::stated_in(definition);
                Ok(Route::first_of(call, [model], None))
            },
            observe: |_, call| Ok(call.reported()),
            render: Answer::by_exit_code,
            transcripts,
        }
    }
}

/// Finds the agents that a call starts.
pub(crate) type Spawns = Box<dyn Fn(&Site<'_>) -> Result<Vec<Spawn>>>;

/// One call of a hook, in terms that all clients share.
pub(crate) struct Call {
    /// The adapter of the client that makes the call. That need not be the client whose hook ran:
    /// Copilot runs Claude Code's hooks too.
    pub adapter: &'static Adapter,
    pub folder: Option<PathBuf>,
    /// The name of the agent that makes the call, if it has one.
    pub agent: Option<String>,
    /// The model of the calling agent, if the client reports one.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// The model that a setting sends to the provider in place of `model`.
    pub rerouted: Option<Choice<Model>>,
    /// Whether an error, such as a broken chain, refuses the call. This is false for the main
    /// agent's ordinary calls, since that agent needs its tools to mend the error.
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
        let named = self.model.as_deref().map(|name| Cause::Caller.picks(name));
        let effort = self.effort.clone();
        Route {
            model: named.into_iter().chain(self.rerouted.clone()).collect(),
            effort: effort.map(|effort| Cause::Caller.gives(effort)),
        }
    }

    /// The model of an agent that has none of its own.
    pub fn inherited(&self) -> Choice<Model> {
        Cause::Caller.picks(self.model.as_deref().unwrap_or("inherit"))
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

    /// Adds the model and the effort that the parameters of the call itself ask for.
    pub fn with_parameters(self, model: Option<String>, effort: &serde_json::Value) -> Self {
        self.asking(&Cause::Call, model.as_deref(), effort_in(effort))
    }

    /// Adds the model and the effort that `cause` asks for. A blank model asks for nothing.
    pub fn asking(self, cause: &Cause, model: Option<&str>, effort: Option<Effort>) -> Self {
        let model = model.filter(|model| !model.trim().is_empty());
        Self {
            model: model.map(|model| cause.clone().picks(model)),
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
        let model = model.map(|model| Cause::Definition.gives(model));
        let effort = runs_on.effort.map(|effort| effort.value);
        (model, effort.map(|effort| Cause::Definition.gives(effort)))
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
    /// A setting, named as a signed roster names it, such as `env.CLAUDE_CODE_SUBAGENT_MODEL`.
    Setting(String),
    /// The skill of this name, which runs as an agent on a model of the skill's own.
    Skill(String),
    Script,
}

impl Cause {
    pub fn gives<T>(self, value: T) -> Choice<T> {
        Choice { value, cause: self }
    }

    /// The choice of the model that has this name.
    pub fn picks(self, model: &str) -> Choice<Model> {
        self.gives(Model::new(model))
    }
}

/// What a hook says against a call, with the reason. No answer says "allow", since the client would
/// then skip its own question to the user.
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
        let message = "cannot read the hook's input: it is not a JSON object";
        return Err(Error::new(message));
    }
    serde_json::from_slice(input).context("cannot read the hook's input")
}

/// The JSON text of a tool's input. A hook leaves that input unparsed unless the tool starts an
/// agent, since the input can hold a whole file.
pub(crate) fn json_of(tool_input: Option<&RawValue>) -> &[u8] {
    tool_input.map_or("null", RawValue::get).as_bytes()
}

/// An effort as clients send it: a word, a number, or `{"level": …}`.
pub(crate) fn effort_in(value: &serde_json::Value) -> Option<Effort> {
    let level = value.get("level").unwrap_or(value);
    let is_stated = level.is_number() || level.as_str().is_some_and(|word| !word.trim().is_empty());
    is_stated.then(|| Effort::new(level.to_string().trim_matches('"')))
}
