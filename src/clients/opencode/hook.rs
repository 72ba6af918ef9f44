//! OpenCode's hook, which a plugin of agentguard's calls. It sees the agent and the model before
//! each request, so nothing has to be worked out from files.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapters::{Adapter, Answer, Call, Cause, Printed, Route, Spawn, effort_in, payload};
use crate::error::Result;
use crate::facts::model::{Effort, Model};
use crate::readers::wiring::{Form, Wiring};

pub(super) const PLUGIN_PATH: &str = ".opencode/plugins/agentguard.js";

pub(super) static WIRING: Wiring = Wiring {
    name: "opencode",
    path: PLUGIN_PATH,
    why_skipped: |_| None,
    form: Form::Plugin(include_str!("plugin.js")),
};

pub(crate) static ADAPTER: Adapter = Adapter {
    reader: &super::READER,
    wiring: &WIRING,
    trust_step: None,
    mistyped: |_| None,
    obstacle: |_| None,
    parse,
    name_parameter: "subagent_type",
    definitions: |_, _| Ok(Vec::new()),
    route: |_, _, _, _| Ok(Route::default()),
    observe: |_, call| Ok(call.reported()),
    render,
    transcripts: super::transcript::FORMAT,
};

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Payload {
    Task {
        cwd: Option<PathBuf>,
        args: SpawnInput,
    },
    Request {
        cwd: Option<PathBuf>,
        agent: String,
        provider: String,
        model: String,
        /// The id that goes to the provider.
        sent: Option<String>,
        #[serde(default)]
        effort: Value,
        variant: Option<String>,
    },
}

#[derive(Deserialize)]
struct SpawnInput {
    subagent_type: String,
    prompt: Option<String>,
}

fn parse(input: &[u8]) -> Result<Option<Call>> {
    Ok(Some(match payload(input)? {
        Payload::Task { cwd, args } => {
            Call::new(&ADAPTER, cwd).spawning(Spawn::new(&args.subagent_type, args.prompt))
        }
        Payload::Request {
            cwd,
            agent,
            provider,
            model,
            sent,
            effort,
            variant,
        } => {
            let setting = Cause::Setting(format!("provider.{provider}.models.{model}.id"));
            Call {
                agent: Some(agent),
                rerouted: sent
                    .filter(|sent| *sent != model)
                    .map(|sent| setting.gives(Model::new(&sent))),
                model: Some(format!("{provider}/{model}")),
                // A variant may have any name.
                effort: effort_in(&effort).or(variant.as_deref().and_then(Effort::named)),
                ..Call::new(&ADAPTER, cwd)
            }
        }
    }))
}

fn render(answer: &Answer) -> Printed {
    match answer {
        Answer::Refuse(_) => answer.by_exit_code(),
        Answer::Stop(reason) => Printed::Json(json!({ "stop": reason })),
    }
}
