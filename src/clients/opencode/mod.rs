//! OpenCode: `.opencode/agent(s)`, merged per key over `agent.X` in `opencode.json`.

mod merge;
mod permissions;

use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::facts::field::Meaning::{Model, Servers};
use crate::facts::field::Shape::{
    self, Any, Choice, Count, Either, Flag, List, Map, Number, Record, Text,
};
use crate::facts::field::{
    ANY_KEY, ANY_MAP, EFFORT, Field, Typing, custom, field, group, inert, opaque, ranked, routing,
};
use crate::facts::grants::Action;
use crate::facts::model::Effort;
use crate::facts::{Client, Key, Subject, Topic, Value};
use crate::files::expand_home;
use crate::readers::{Fields, Input, Lint, Place, Purpose, Reader, Reading};
use crate::text::{Flaw, Located};

const PLACES: &[Place] = &[
    Place::Tree(".opencode/agents", "md"),
    Place::Tree(".opencode/agent", "md"),
    Place::File(".opencode/opencode.json", Purpose::Settings),
    Place::File(".opencode/opencode.jsonc", Purpose::Settings),
    Place::File("opencode.json", Purpose::Settings),
    Place::File("opencode.jsonc", Purpose::Settings),
];

const CLIENT: Client = Client {
    default_actions: &[
        ("*", Action::Allow),
        ("external_directory", Action::Ask),
        ("doom_loop", Action::Ask),
    ],
    ..Client::new("opencode", AGENT)
};

pub(super) static READER: Reader = Reader {
    setting_fields: SETTINGS,
    combine: Some(merge::merge),
    lint: Lint {
        user_folder: Some(|| expand_home("~/.config/opencode/agents")),
        takes_any_key: true,
        ..Lint::DEFAULT
    },
    ..Reader::new(CLIENT, PLACES, read)
};

const MODES: &[&str] = &["primary", "subagent", "all"];
const ACTION: Shape = Choice(&["allow", "ask", "deny"]);
const TOOLS: Field = custom("tools", Map(&Flag));
const PERMISSION: Field = custom(
    "permission",
    Either(&[ACTION, Map(&Either(&[ACTION, Map(&ACTION)]))]),
);
const PERMISSIONS: Field = custom(
    "permissions",
    List(&Record(&[
        custom("action", Text),
        custom("resource", Text),
        custom("effect", ACTION),
    ])),
);

const AGENT: &[Field] = &[
    custom("name", Text),
    inert("description", Text),
    inert("mode", Choice(MODES)),
    field("model", Text, Model),
    custom("variant", Text),
    custom("reasoningEffort", EFFORT),
    inert("temperature", Number),
    inert("top_p", Number),
    inert("prompt", Text),
    TOOLS,
    PERMISSION,
    PERMISSIONS,
    inert("steps", Count),
    inert("maxSteps", Count),
    custom("disable", Flag),
    inert("hidden", Flag),
    inert("color", Text),
    opaque("options", ANY_MAP),
];

const SETTINGS: &[Field] = &[
    ranked("model", Text),
    ranked("small_model", Text),
    routing("provider", ANY_MAP),
    routing("default_agent", Text),
    // `name` would give the agent another name than the one that it is read under.
    group(
        "agent",
        &[group(
            ANY_KEY,
            &[
                ranked("model", Any),
                opaque("name", Any),
                custom(ANY_KEY, Any),
            ],
        )],
    ),
    group(
        "command",
        &[group(
            ANY_KEY,
            &[ranked("model", Text), inert("description", Text)],
        )],
    ),
    field("mcp", ANY_MAP, Servers),
    TOOLS,
    PERMISSION,
    PERMISSIONS,
    inert("autoupdate", Either(&[Flag, Choice(&["notify"])])),
    inert("keybinds", Map(&Text)),
    inert("theme", Text),
    inert("username", Text),
];

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    if input.claim.purpose == Purpose::Definition {
        return input.markdown(|fields| agent(fields, fields.string("name")).map(Some));
    }
    let root = json::parse(input.text, Dialect::Relaxed)?;
    let mut reading = input.settings(&root)?;
    let (read, misread) = Fields::read(input, input.text, &root, Typing::Strict, |fields| {
        for (name, key, entry) in fields.get("agent").map(Node::entries).unwrap_or_default() {
            reading.agents.push(agent(
                fields.within(entry),
                Some(Located::new(name.to_owned(), fields.spot(key))),
            )?);
        }
        permissions::add(fields, &mut reading.settings)
    });
    reading.misread.extend(misread);
    read.map(|()| reading)
}

fn agent(fields: Fields<'_>, name: Option<Located<String>>) -> Result<Subject, Flaw> {
    if let Some(mode) = fields
        .string("mode")
        .filter(|mode| !MODES.contains(&mode.as_str()))
    {
        return Err(Flaw::new(
            mode.at,
            "unknown mode, so OpenCode rejects the file",
            "use primary, subagent or all",
        ));
    }
    let mut agent = fields.agent(name)?;
    let mut efforts = ["reasoningEffort", "variant"]
        .into_iter()
        .filter_map(|name| fields.string(name));
    if let Some(effort) = efforts.next() {
        agent.facts.insert(
            Key::EFFORT,
            Value::Effort(Effort::new(&effort)).at(effort.at),
        );
    }
    // Beside `reasoningEffort`, a variant may be what counts.
    if let Some(variant) = efforts.next() {
        let digest = crate::digest::Digest::of_bytes(variant.as_bytes());
        agent.facts.insert(
            Key::new(Topic::Opaque, &["variant"]),
            Value::Digest(digest).at(variant.at),
        );
    }
    permissions::add(fields, &mut agent.facts)?;
    agent.is_disabled = fields.get("disable").and_then(Node::flag) == Some(true);
    Ok(agent)
}
