//! Codex's hook. A role's own model beats the one that a spawn asks for.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::adapters::{
    Adapter, Answer, Call, Cause, Printed, Route, Site, Spawn, json_of, payload, toml_setting,
};
use crate::document::json::Dialect;
use crate::error::Result;
use crate::facts::Subject;
use crate::readers::wiring::{Form, Wiring, for_its_mark};

/// The first entry checks a spawn, and the second a subagent's own calls. The second refuses in
/// JSON and ignores its exit code, so that a missing or failing program cannot block the main
/// agent.
pub(super) static WIRING: Wiring = Wiring {
    name: "codex",
    path: ".codex/hooks.json",
    why_skipped,
    form: Form::Entries {
        dialect: Dialect::Strict,
        empty: "",
        entries: &[
            (
                "PreToolUse",
                r#"{"matcher": ".*spawn_agent", "hooks": [{"type": "command", "command": "agentguard hook codex || exit 2", "onFailure": "block"}]}"#,
            ),
            (
                "PreToolUse",
                r#"{"hooks": [{"type": "command", "command": "agentguard hook codex 2>/dev/null || true"}]}"#,
            ),
        ],
    },
};

pub(crate) static ADAPTER: Adapter = Adapter {
    trust_step: Some(
        "Codex skips a hook in silence until you trust it: trust the project, then both hooks under `/hooks`",
    ),
    obstacle,
    name_parameter: "agent_type",
    route,
    render,
    ..Adapter::new(&super::READER, &WIRING, parse, super::transcript::FORMAT)
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    hook_event_name: String,
    tool_name: String,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    cwd: Option<PathBuf>,
    model: Option<String>,
    agent_type: Option<String>,
}

#[derive(Deserialize)]
struct SpawnInput {
    agent_type: Option<String>,
    message: Option<String>,
    model: Option<String>,
    #[serde(default)]
    reasoning_effort: Value,
}

fn parse(input: &[u8]) -> Result<Option<Call>> {
    let given: Payload<'_> = payload(input)?;
    let is_spawn = given.tool_name.ends_with("spawn_agent");
    if given.hook_event_name != "PreToolUse" || (!is_spawn && given.agent_type.is_none()) {
        return Ok(None);
    }
    let call = Call {
        agent: given.agent_type,
        model: given.model,
        ..Call::new(&ADAPTER, given.cwd)
    };
    if !is_spawn {
        return Ok(Some(call));
    }
    let asked: SpawnInput = payload(json_of(given.tool_input))?;
    let spawn = Spawn::named_or("default", asked.agent_type, asked.message);
    let spawn = spawn.with_parameters(asked.model, &asked.reasoning_effort);
    Ok(Some(call.spawning(spawn)))
}

fn route(
    site: &Site<'_>,
    call: &Call,
    spawn: &Spawn,
    definition: Option<&Subject>,
) -> Result<Route> {
    let (model, effort) = Route::stated_in(definition);
    let default = || {
        let keys = ["agents", "default_subagent_model"];
        let of_projects = site.projects().map(|project| project.join(".codex"));
        let mut folders = of_projects.chain([home()]);
        let model = folders.find_map(|folder| configured(&folder, &keys))?;
        Some(Cause::Setting(keys.join(".")).picks(model.as_str()?))
    };
    let model = model.or(spawn.model.clone()).or_else(default);
    let effort = effort.or(spawn.effort.clone());
    Ok(Route::first_of(call, [model], effort))
}

/// A denial must not have `"continue": false` beside it, or Codex lets the call through.
fn render(answer: &Answer) -> Printed {
    match answer {
        Answer::Refuse(_) => answer.by_exit_code(),
        Answer::Stop(_) => Printed::Json(json!({ "hookSpecificOutput": answer.denial() })),
    }
}

pub(super) fn home() -> PathBuf {
    crate::environment::path("CODEX_HOME").unwrap_or_else(|| crate::writer::expand_home("~/.codex"))
}

fn configured(folder: &Path, keys: &[&str]) -> Option<Value> {
    toml_setting(&folder.join("config.toml"), keys)
}

/// Codex trusts a hook by its hash. This finds a hook that was never trusted; only Codex can tell
/// whether a stored hash is still that of the hook.
fn obstacle(root: &Path) -> Option<String> {
    let switch_in = |folder: &Path| configured(folder, &["features", "hooks"]);
    if switch_in(&root.join(".codex")).or_else(|| switch_in(&home())) == Some(false.into()) {
        return Some("features.hooks is off in its config.toml".to_owned());
    }
    let file = format!("{}:", root.join(WIRING.path).display());
    let states = configured(&home(), &["hooks", "state"]).unwrap_or_default();
    let is_trusted = |(key, state): (&String, &Value)| {
        key.starts_with(&file) && state["trusted_hash"].is_string() && state["enabled"] != false
    };
    if states.as_object().into_iter().flatten().any(is_trusted) {
        return None;
    }
    Some("it is not trusted yet: do that under `/hooks` in Codex".to_owned())
}

fn why_skipped(bytes: &[u8]) -> Option<&'static str> {
    let keys: serde_json::Map<String, Value> = serde_json::from_slice(bytes).unwrap_or_default();
    let is_unknown = |key: &String| key != "hooks" && key != "description";
    let has_another = keys.keys().any(is_unknown);
    for_its_mark(bytes)
        .or(has_another.then_some("it has a key other than `hooks` and `description`"))
}
