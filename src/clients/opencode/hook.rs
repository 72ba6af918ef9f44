//! OpenCode's hook, which a plugin of agentguard's calls. It sees the agent and the model before
//! each request, so nothing has to be worked out from files.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapters::{Adapter, Answer, Call, Cause, Printed, Route, Spawn, effort_in, payload};
use crate::error::Result;
use crate::facts::model::Effort;
use crate::readers::wiring::{Form, Wiring};

pub(super) const PLUGIN_PATH: &str = ".opencode/plugins/agentguard.js";

pub(super) static WIRING: Wiring = Wiring {
    name: "opencode",
    path: PLUGIN_PATH,
    why_skipped: |_| None,
    form: Form::Plugin(include_str!("plugin.js")),
};

pub(crate) static ADAPTER: Adapter = Adapter {
    levels: Some(&[]),
    route: |_, _, _, _| Ok(Route::default()),
    render,
    ..Adapter::new(&super::READER, &WIRING, parse, super::transcript::FORMAT)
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
            let other_id = sent.filter(|sent| *sent != model);
            Call {
                agent: Some(agent),
                rerouted: other_id.map(|id| setting.picks(&id)),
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
