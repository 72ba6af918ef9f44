//! Gemini CLI: `.gemini/agents`, `.gemini/settings.json` and `.gemini/.env`.

pub(super) mod tools;

use crate::document::json::{self, Dialect};
use crate::document::{Node, Value};
use crate::facts::field::Meaning::{Hooks, Level, Model, Ranked, Servers, Tools};
use crate::facts::field::Shape::{Any, Choice, Count, Flag, Map, Number, Text};
use crate::facts::field::{ANY_MAP, Field, TEXTS, custom, field, group, inert, opaque, ranked};
use crate::facts::{Bypass, Client, Key, Scale, Subject, Topic, UNSET};
use crate::files::expand_home;
use crate::readers::header::Style;
use crate::readers::{Fields, Input, Lint, Place, Purpose, Reader, Reading};
use crate::text::Flaw;

const PLACES: &[Place] = &[
    Place::Folder(".gemini/agents", "md"),
    Place::File(".gemini/settings.json", Purpose::Settings),
    Place::File(".gemini/.env", Purpose::Environment),
];

const CLIENT: Client = Client {
    ignores_unknown_keys: false,
    synonyms: tools::synonyms,
    blocking_events: &[
        "BeforeTool",
        "BeforeToolSelection",
        "BeforeModel",
        "BeforeAgent",
    ],
    ..Client::new("gemini-cli", AGENT)
};

pub(super) static READER: Reader = Reader {
    setting_fields: SETTINGS,
    header: Some(Style::Strict),
    name_of_file: |name| Some(name).filter(|name| !name.starts_with('_')),
    lint: Lint {
        user_folder: Some(|| expand_home("~/.gemini/agents")),
        tools: tools::NAMES,
        ..Lint::DEFAULT
    },
    ..Reader::new(CLIENT, PLACES, read)
};

const KINDS: &[&str] = &["local", "remote"];
/// An agent that runs elsewhere runs on whatever is there.
pub(super) const EXECUTOR: Scale = Scale {
    name: "executor",
    rungs: &[&[UNSET]],
    bypass: Bypass::AnyValue,
};

const AGENT: &[Field] = &[
    custom("name", Text).required(),
    inert("description", Text).required(),
    opaque("kind", Choice(KINDS)),
    inert("display_name", Text),
    field("model", Text, Model),
    field("tools", TEXTS, Tools(None)),
    field("mcp_servers", Map(&ANY_MAP), Servers),
    inert("temperature", Number),
    inert("max_turns", Count),
    inert("timeout_mins", Count),
    field("agent_card_url", Text, Level(&EXECUTOR)),
    field("agent_card_json", Text, Level(&EXECUTOR)),
    opaque("auth", ANY_MAP),
];

const SETTINGS: &[Field] = &[
    ranked("model", Any),
    ranked("modelConfigs", Any),
    group(
        "agents",
        &[field("overrides", Any, Ranked(Topic::Override))],
    ),
    field("hooks", ANY_MAP, Hooks),
    field("mcpServers", ANY_MAP, Servers),
    group("general", GENERAL),
    group("ui", LOOKS),
    inert("theme", Text),
];

// Qwen Code is a fork, and has these too.
pub(super) const GENERAL: &[Field] = &[
    inert("vimMode", Flag),
    inert("language", Text),
    inert("outputLanguage", Text),
];
pub(super) const LOOKS: &[Field] = &[
    inert("theme", Text),
    inert("customThemes", ANY_MAP),
    inert("accessibility", Map(&Flag)),
    inert("footer", Map(&Flag)),
    inert("hideBanner", Flag),
    inert("hideFooter", Flag),
    inert("hideTips", Flag),
    inert("hideWindowTitle", Flag),
    inert("showCitations", Flag),
    inert("showLineNumbers", Flag),
];

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    match input.claim.purpose {
        Purpose::Definition => input.markdown(|fields| agent(fields).map(Some)),
        Purpose::Environment => input.environment(),
        _ => input.settings(&json::parse(input.text, Dialect::Relaxed)?),
    }
}

fn agent(fields: Fields<'_>) -> Result<Subject, Flaw> {
    let is_remote = fields
        .get("agent_card_url")
        .or(fields.get("agent_card_json"))
        .is_some();
    fields.require(if is_remote {
        &["name"]
    } else {
        &["name", "description"]
    })?;
    refuse_as_the_client_does(fields)?;
    let mut agent = fields.agent(fields.string("name"))?;
    if fields.map.get("kind").and_then(Node::text) == Some("local") {
        // That is the default.
        agent.facts.remove(&Key::new(Topic::Opaque, &["kind"]));
    }
    Ok(agent)
}

fn refuse_as_the_client_does(fields: Fields<'_>) -> Result<(), Flaw> {
    let pairs = fields.map.pairs();
    for (index, (key, value)) in pairs.iter().enumerate() {
        let name = key.text().unwrap_or_default();
        let (reason, help) = match name {
            _ if !AGENT.iter().any(|field| field.name == name) => {
                ("an unknown key", format!("remove `{name}`"))
            }
            _ if pairs[..index]
                .iter()
                .any(|(earlier, _)| earlier.text() == Some(name)) =>
            {
                ("a repeated key", "keep one".to_owned())
            }
            "tools" if !value.is_list() => (
                "`tools` that is not a list",
                "write `tools: [read_file, glob]`".to_owned(),
            ),
            "kind" if !value.text().is_some_and(|kind| KINDS.contains(&kind)) => {
                ("an unknown `kind`", "write `local` or `remote`".to_owned())
            }
            "temperature" if number(value).is_none() => (
                "a `temperature` that is no number",
                "write a number".to_owned(),
            ),
            "max_turns" | "timeout_mins"
                if !number(value).is_some_and(|count| count > 0.0 && count.fract() == 0.0) =>
            {
                (
                    "a limit that is no count",
                    "write a whole number above 0".to_owned(),
                )
            }
            _ => continue,
        };
        return Err(Flaw::new(
            fields.spot(key),
            format!("Gemini CLI skips a file with {reason}"),
            help,
        ));
    }
    Ok(())
}

fn number(node: &Node<'_>) -> Option<f64> {
    match &node.value {
        Value::Bare(text) => text.parse().ok(),
        _ => None,
    }
}
