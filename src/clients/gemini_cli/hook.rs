//! Gemini CLI's hook. Only a spawn names the agent, so the model is worked out from files.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::adapters::{Adapter, Answer, Call, Cause, Choice, Route, Site, Spawn, payload, setting};
use crate::document::json::Dialect;
use crate::environment;
use crate::error::Result;
use crate::facts::Subject;
use crate::facts::model::Model;
use crate::readers::wiring::{Form, Wiring};

pub(super) static WIRING: Wiring = Wiring {
    name: "gemini",
    path: ".gemini/settings.json",
    why_skipped: |_| None,
    form: Form::Entries {
        dialect: Dialect::Relaxed,
        empty: "",
        entries: &[(
            "BeforeTool",
            r#"{"matcher": "^invoke_agent$", "hooks": [{"name": "agentguard", "type": "command", "command": "agentguard hook gemini || exit 2"}]}"#,
        )],
    },
};

pub(crate) static ADAPTER: Adapter = Adapter {
    reader: &super::READER,
    wiring: &WIRING,
    trust_step: Some(
        "Gemini CLI runs hooks only in a folder that you trust, and warns once of a new one",
    ),
    mistyped: |_| None,
    obstacle,
    parse,
    name_parameter: "agent_name",
    definitions: |site, name| site.definitions(&super::READER, name),
    route,
    observe: |_, call| Ok(call.reported()),
    render: Answer::by_exit_code,
    transcripts: super::transcript::FORMAT,
};

/// Qwen Code is a fork, and sends the same.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Payload<'a> {
    hook_event_name: String,
    tool_name: String,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    cwd: Option<PathBuf>,
}

impl<'a> Payload<'a> {
    /// The project's folder and the tool's input, if the input is about this event and tool.
    pub fn of_tool<T: Deserialize<'a>>(
        input: &'a [u8],
        event: &str,
        tool: &str,
    ) -> Result<Option<(Option<PathBuf>, T)>> {
        let given: Self = payload(input)?;
        if given.hook_event_name != event || given.tool_name != tool {
            return Ok(None);
        }
        let asked = payload(given.tool_input.map_or("null", RawValue::get).as_bytes())?;
        Ok(Some((
            environment::path("GEMINI_PROJECT_DIR").or(given.cwd),
            asked,
        )))
    }
}

#[derive(Deserialize)]
struct SpawnInput {
    agent_name: String,
    prompt: Option<String>,
}

fn parse(input: &[u8]) -> Result<Option<Call>> {
    let found = Payload::of_tool::<SpawnInput>(input, "BeforeTool", "invoke_agent")?;
    Ok(found.map(|(folder, asked)| {
        Call::new(&ADAPTER, folder).spawning(Spawn::new(&asked.agent_name, asked.prompt))
    }))
}

pub(super) fn home() -> PathBuf {
    let above =
        environment::path("GEMINI_CLI_HOME").unwrap_or_else(|| crate::writer::expand_home("~/"));
    above.join(".gemini")
}

/// The project's come first.
fn settings_files(project: &Path) -> [PathBuf; 2] {
    [project.join(WIRING.path), home().join("settings.json")]
}

fn route(
    site: &Site<'_>,
    call: &Call,
    spawn: &Spawn,
    definition: Option<&Subject>,
) -> Result<Route> {
    let keys = ["agents", "overrides", &spawn.name, "modelConfig", "model"];
    let overridden = settings_files(site.project)
        .iter()
        .find_map(|path| setting(path, &keys));
    let overridden = overridden
        .and_then(|model| Some(Cause::Setting(keys.join(".")).gives(Model::new(model.as_str()?))));
    Ok(Route::first_of(
        call,
        [
            scoped_override(site, &spawn.name),
            overridden,
            Route::stated_in(definition).0,
        ],
        None,
    ))
}

/// The model that an entry of `modelConfigs` gives this agent by name.
fn scoped_override(site: &Site<'_>, name: &str) -> Option<Choice<Model>> {
    let files = settings_files(site.project);
    ["customOverrides", "overrides"]
        .into_iter()
        .find_map(|key| {
            let entries = files
                .iter()
                .find_map(|path| setting(path, &["modelConfigs", key]))?;
            let scoped = entries
                .as_array()?
                .iter()
                .filter(|entry| entry["match"]["overrideScope"] == name);
            let model = scoped
                .rev()
                .find_map(|entry| entry["modelConfig"]["model"].as_str())?;
            Some(Cause::Setting(format!("modelConfigs.{key}")).gives(Model::new(model)))
        })
}

fn obstacle(root: &Path) -> Option<String> {
    settings_files(root).iter().find_map(|path| {
        let config = setting(path, &["hooksConfig"])?;
        let is_off =
            config["enabled"] == false || config["disabled"].to_string().contains("agentguard");
        is_off.then(|| format!("hooksConfig in {} turns it off", path.display()))
    })
}
