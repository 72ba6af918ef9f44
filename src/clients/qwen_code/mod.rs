//! Qwen Code: `.qwen/agents`, `.qwen/settings.json` and `.qwen/.env`.

use super::claude_code::agent::{COLOURS, FLAG_OR_WORD, PERMISSION_MODES};
use super::gemini_cli::{self, tools};
use crate::document::json::{self, Dialect};
use crate::facts::field::Meaning::{Hooks, Level, Model, Servers, Tools};
use crate::facts::field::Shape::{Any, Choice, Count, Either, List, Map, Number, Text};
use crate::facts::field::{
    ANY_MAP, Field, TEXT_OR_TEXTS, by_name, custom, field, group, inert, ranked, routing,
};
use crate::facts::{Bypass, Client, Key, Scale, Subject, Topic, UNSET, Value};
use crate::files::expand_home;
use crate::readers::{Fields, Input, Lint, Place, Purpose, Reader, Reading, variable};
use crate::text::Flaw;

const PLACES: &[Place] = &[
    Place::Folder(".qwen/agents", "md"),
    Place::File(".qwen/settings.json", Purpose::Settings),
    Place::File(".qwen/.env", Purpose::Environment),
];

pub(super) static READER: Reader = Reader {
    setting_fields: SETTINGS,
    lint: Lint {
        user_folder: Some(|| expand_home("~/.qwen/agents")),
        tools: tools::NAMES,
        has_colours: true,
        ..Lint::DEFAULT
    },
    ..Reader::new(
        Client {
            synonyms: tools::synonyms,
            ..Client::new("qwen-code", AGENT)
        },
        PLACES,
        read,
    )
};

const APPROVAL_MODE: Scale = Scale {
    name: "approvalMode",
    rungs: &[
        &["plan"],
        &["default"],
        &[UNSET, "auto-edit"],
        &["auto"],
        &["yolo"],
    ],
    bypass: Bypass::Words(&["yolo"]),
};

const AGENT: &[Field] = &[
    custom("name", Text).required(),
    inert("description", Text).required(),
    field("model", Text, Model),
    group(
        "modelConfig",
        &[
            custom("model", Text),
            inert("temp", Number),
            inert("temperature", Number),
            inert("top_p", Number),
        ],
    ),
    group(
        "runConfig",
        &[
            inert("max_turns", Number),
            inert("max_time_minutes", Number),
        ],
    ),
    field("tools", TEXT_OR_TEXTS, Tools(Some("disallowedTools"))),
    custom("disallowedTools", TEXT_OR_TEXTS),
    custom("permissionMode", PERMISSION_MODES),
    field(
        "approvalMode",
        Choice(&["plan", "default", "auto-edit", "auto", "yolo"]),
        Level(&APPROVAL_MODE),
    ),
    field("executor", ANY_MAP, Level(&gemini_cli::EXECUTOR)),
    field("mcpServers", ANY_MAP, Servers),
    field("hooks", Map(&List(&ANY_MAP)), Hooks),
    inert("maxTurns", Count),
    inert("background", FLAG_OR_WORD),
    inert("color", Either(&[COLOURS, Choice(&["auto"])])),
];

const SETTINGS: &[Field] = &[
    ranked("model", Any),
    ranked("fastModel", Any),
    ranked("modelFallbacks", Any),
    ranked("agents", Any),
    routing("modelProviders", Any),
    by_name("env", ANY_MAP, |keys| {
        variable(keys.get(1)?).filter(|_| keys.len() == 2)
    }),
    group(
        "security",
        &[group(
            "auth",
            &[routing("baseUrl", Any), routing("selectedType", Any)],
        )],
    ),
    field("hooks", ANY_MAP, Hooks),
    field("mcpServers", ANY_MAP, Servers),
    group("general", gemini_cli::GENERAL),
    group("ui", gemini_cli::LOOKS),
    inert("$version", Number),
];

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    match input.claim.purpose {
        Purpose::Definition => input.markdown(|fields| agent(fields).map(Some)),
        Purpose::Environment => input.environment(),
        _ => input.settings(&json::parse(input.text, Dialect::Relaxed)?),
    }
}

fn agent(fields: Fields<'_>) -> Result<Subject, Flaw> {
    fields.require(&["name", "description"])?;
    let mut agent = fields.agent(fields.string("name"))?;
    if fields.string("model").is_none() {
        agent.facts.insert(
            Key::MODEL,
            fields.models(
                fields
                    .child("modelConfig")
                    .and_then(|inner| inner.string("model")),
            ),
        );
    }
    // Unlike Claude Code, it reads an empty list as every tool.
    let mut tools = agent.tools();
    tools.allow.take_if(|allowed| allowed.is_empty());
    agent.set_tools(Key::TOOLS, tools);

    let approval = Key::new(Topic::Level, &[APPROVAL_MODE.name]);
    let mode = match fields.string("approvalMode") {
        Some(mode) if APPROVAL_MODE.knows(&mode) => Some(Value::Word(mode.value).at(mode.at)),
        Some(mode) => {
            let message = "unknown `approvalMode`, so the client skips the file";
            return Err(Flaw::new(
                mode.at,
                message,
                "use plan, default, auto-edit or yolo",
            ));
        }
        None => fields
            .string("permissionMode")
            .and_then(|mode| Some(Value::Word(bridged(&mode)?.to_owned()).at(mode.at))),
    };
    match mode {
        Some(mode) => agent.facts.insert(approval, mode),
        None => agent.facts.remove(&approval),
    };
    Ok(agent)
}

/// What Qwen Code makes of Claude Code's `permissionMode`.
fn bridged(mode: &str) -> Option<&'static str> {
    match mode {
        "plan" => Some("plan"),
        "default" | "dontAsk" => Some("default"),
        "acceptEdits" | "auto" => Some("auto-edit"),
        "bypassPermissions" => Some("yolo"),
        _ => None,
    }
}
