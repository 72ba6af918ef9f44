//! Copilot CLI's hook. No call shows a subagent's model, so it is worked out at the spawn.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::adapters::{
    Adapter, Answer, Call, Cause, Level, Printed, Route, Site, Spawn, effort_in, payload, setting,
};
use crate::clients::claude_code;
use crate::document::json::Dialect;
use crate::environment;
use crate::error::{Context, Result};
use crate::facts::model::Model;
use crate::facts::{Key, Subject, Topic};
use crate::readers::wiring::{Form, Wiring, for_its_mark};

/// Copilot refuses the call if the program is missing or fails.
pub(super) static WIRING: Wiring = Wiring {
    name: "copilot",
    path: ".github/hooks/agentguard.json",
    why_skipped,
    form: Form::Entries {
        dialect: Dialect::Strict,
        empty: "{\n  \"version\": 1\n}\n",
        entries: &[(
            "preToolUse",
            r#"{"type": "command", "matcher": "task", "bash": "agentguard hook copilot", "powershell": "agentguard hook copilot"}"#,
        )],
    },
};

pub(crate) static ADAPTER: Adapter = Adapter {
    trust_step: Some(
        "Copilot runs hooks only in a folder that you trust: say yes when it asks, or pass `--trust-folder`",
    ),
    obstacle,
    name_parameter: "agent_type",
    levels: Some(&LEVELS),
    route,
    render,
    ..Adapter::new(&super::READER, &WIRING, parse, super::transcript::FORMAT)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Payload<'a> {
    tool_name: String,
    /// An object, or in older versions its text.
    #[serde(borrow)]
    tool_args: Option<&'a RawValue>,
    cwd: Option<PathBuf>,
}

#[derive(Deserialize)]
struct SpawnInput {
    agent_type: String,
    prompt: Option<String>,
    model: Option<String>,
    #[serde(default)]
    reasoning_effort: Value,
}

fn parse(input: &[u8]) -> Result<Option<Call>> {
    let given: Payload<'_> = payload(input)?;
    if given.tool_name != "task" {
        return Ok(None);
    }
    let mut arguments = given.tool_args.map_or("null", RawValue::get).to_owned();
    if arguments.starts_with('"') {
        arguments = serde_json::from_str(&arguments).context("cannot read the hook's input")?;
    }
    let folder = environment::path("COPILOT_PROJECT_DIR").or(given.cwd);
    spawn_in(folder, arguments.as_bytes()).map(Some)
}

/// Copilot hands the same arguments to Claude Code's hooks, which it runs too.
pub(crate) fn spawn_in(folder: Option<PathBuf>, arguments: &[u8]) -> Result<Call> {
    let asked: SpawnInput = payload(arguments)?;
    let spawn = Spawn::new(&asked.agent_type, asked.prompt);
    let spawn = spawn.with_parameters(asked.model, &asked.reasoning_effort);
    Ok(Call::new(&ADAPTER, folder).spawning(spawn))
}

pub(super) fn home() -> PathBuf {
    environment::path("COPILOT_HOME").unwrap_or_else(|| crate::writer::expand_home("~/.copilot"))
}

/// Where Copilot has no definition of a name, or skips the one that it has, it runs Claude Code's.
static LEVELS: [Level; 3] = [
    Level::User(&super::READER),
    Level::Projects(&super::READER),
    Level::Projects(&claude_code::READER),
];

fn route(_: &Site<'_>, call: &Call, spawn: &Spawn, definition: Option<&Subject>) -> Result<Route> {
    let (stated, effort) = Route::stated_in(definition);
    // Copilot ignores the effort in a definition of Claude Code's.
    let effort = effort.filter(|_| definition.is_some_and(|agent| agent.is_of(&super::CLIENT)));
    let keys = ["subagents", "agents", &spawn.name];
    let own = setting(&home().join("settings.json"), &keys).unwrap_or_default();
    let cause = |key: &str| Cause::Setting(format!("subagents.agents.{}.{key}", spawn.name));
    let configured = own["model"].as_str().map(|model| match Model::new(model) {
        model if model.is_unpinned() => call.inherited(),
        model => cause("model").gives(model),
    });
    let configured_effort =
        effort_in(&own["effortLevel"]).map(|effort| cause("effortLevel").gives(effort));
    let policy_key = Key::new(Topic::Level, &["model-policy"]);
    let policy = definition.and_then(|agent| agent.get(&policy_key)?.word());
    let required = stated.clone().filter(|_| policy == Some("required"));
    let effort = spawn.effort.clone().or(configured_effort).or(effort);
    let models = [required, spawn.model.clone(), configured, stated];
    Ok(Route::first_of(call, models, effort))
}

/// Exit 2 would refuse too, but drop the reason.
fn render(answer: &Answer) -> Printed {
    Printed::Json(json!({
        "permissionDecision": "deny",
        "permissionDecisionReason": answer.reason(),
        "hookSpecificOutput": answer.denial(),
    }))
}

fn obstacle(root: &Path) -> Option<String> {
    let own = root.join(".github/copilot");
    let files = [
        own.join("settings.local.json"),
        own.join("settings.json"),
        home().join("settings.json"),
    ];
    let is_off = |path: &PathBuf| setting(path, &["disableAllHooks"]) == Some(true.into());
    let path = files.into_iter().find(is_off)?;
    Some(format!("{} sets disableAllHooks", path.display()))
}

fn why_skipped(bytes: &[u8]) -> Option<&'static str> {
    let file: Value = serde_json::from_slice(bytes).unwrap_or_default();
    let is_another = file.get("version").is_some_and(|version| version != 1);
    for_its_mark(bytes).or(is_another.then_some("it has a `version` other than 1"))
}
