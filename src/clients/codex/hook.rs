//! Codex's hook. A role's own model beats the one that a spawn asks for.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::adapters::{
    Adapter, Answer, Call, Cause, Printed, Route, Site, Spawn, effort_in, payload,
};
use crate::document::json::Dialect;
use crate::document::toml;
use crate::error::Result;
use crate::facts::Subject;
use crate::facts::model::Model;
use crate::readers::wiring::{Form, Wiring, for_its_mark};
use crate::source::read_if_present;
use crate::text::Text;

/// The second entry is for a subagent's own calls. It answers in JSON, so no failure of it can block
/// the main agent.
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
    reader: &super::READER,
    wiring: &WIRING,
    trust_step: Some(
        "Codex skips a hook in silence until you trust it: trust the project, then both hooks under `/hooks`",
    ),
    mistyped: |_| None,
    obstacle,
    parse,
    name_parameter: "agent_type",
    definitions: |site, name| site.definitions(&super::READER, name),
    route,
    observe: |_, call| Ok(call.reported()),
    render,
    transcripts: super::transcript::FORMAT,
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
    let asked: SpawnInput = payload(given.tool_input.map_or("null", RawValue::get).as_bytes())?;
    let spawn = Spawn::named_or("default", asked.agent_type, asked.message);
    Ok(Some(call.spawning(spawn.asking(
        &Cause::Call,
        asked.model.as_deref(),
        effort_in(&asked.reasoning_effort),
    ))))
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
        let mut files = site
            .projects()
            .map(|project| project.join(".codex"))
            .chain([home()]);
        let model = files.find_map(|folder| configured(&folder, &keys))?;
        Some(Cause::Setting(keys.join(".")).gives(Model::new(model.as_str()?)))
    };
    let model = model.or(spawn.model.clone()).or_else(default);
    Ok(Route::first_of(
        call,
        [model],
        effort.or(spawn.effort.clone()),
    ))
}

/// With `"continue": false` beside it, Codex would let the call through.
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
    let bytes = read_if_present(&folder.join("config.toml")).ok()??;
    let text = Text::decode(&bytes).ok()?;
    let root = toml::parse(&text).ok()?;
    Some(
        keys.iter()
            .try_fold(&root, |node, key| node.get(key))?
            .to_json(),
    )
}

/// Whether the trusted hash is still that of the hook, only Codex can tell.
fn obstacle(root: &Path) -> Option<String> {
    let folders = [root.join(".codex"), home()];
    if folders
        .iter()
        .find_map(|folder| configured(folder, &["features", "hooks"]))
        == Some(false.into())
    {
        return Some("features.hooks is off in its config.toml".to_owned());
    }
    let file = format!("{}:", root.join(WIRING.path).display());
    let states = configured(&home(), &["hooks", "state"]).unwrap_or_default();
    let is_trusted = |(key, state): (&String, &Value)| {
        key.starts_with(&file) && state["trusted_hash"].is_string() && state["enabled"] != false
    };
    let mut states = states.as_object().into_iter().flatten();
    (!states.any(is_trusted))
        .then(|| "it is not trusted yet: do that under `/hooks` in Codex".to_owned())
}

fn why_skipped(bytes: &[u8]) -> Option<&'static str> {
    let keys: serde_json::Map<String, Value> = serde_json::from_slice(bytes).unwrap_or_default();
    let has_another = keys
        .keys()
        .any(|key| key != "hooks" && key != "description");
    for_its_mark(bytes)
        .or(has_another.then_some("it has a key other than `hooks` and `description`"))
}
