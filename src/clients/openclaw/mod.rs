//! OpenClaw agents kept as Markdown: `AGENTS.md` with a header, and `*.agent.md`.

mod shared_names;
mod tools;

pub(crate) use shared_names::{by_its_keys, has_site_header};

use crate::document::Node;
use crate::facts::field::Meaning::{Group, Level};
use crate::facts::field::Shape::{Choice, Either, Flag, List, Map, Record, Text};
use crate::facts::field::{Field, TEXTS, custom, field, inert, opaque};
use crate::facts::grants::Tools;
use crate::facts::{Client, Key, Scale, Subject, Topic};
use crate::readers::{Fields, Input, Lint, Place, Reader, Reading};
use crate::text::Flaw;

const PLACES: &[Place] = &[Place::Named("agents.md"), Place::Named(".agent.md")];

const CLIENT: Client = Client {
    tool_names: tools::READING,
    powers: tools::POWERS,
    ..Client::new("openclaw", AGENT)
};

pub(crate) static READER: Reader = Reader {
    sort_out: Some(shared_names::sort_out),
    lint: Lint {
        tools: tools::names,
        refuses_inner_keys: true,
        name_is_a_title: true,
        ..Lint::DEFAULT
    },
    ..Reader::new(CLIENT, PLACES, read)
};

/// A header with none of these belongs to some other tool, such as a documentation site.
const AGENT_KEYS: [&str; 7] = [
    "id",
    "description",
    "model",
    "tools",
    "sandbox",
    "bindings",
    "workspace",
];

// What an agent does not set, it inherits from `agents.defaults`, which is outside the repository.
const MODE: Scale = Scale::new("sandbox.mode", &[&["all"], &["non-main"], &["off"]]);
const SCOPE: Scale = Scale::new("sandbox.scope", &[&["session"], &["agent"], &["shared"]]);
const ACCESS: Scale = Scale::new("sandbox.workspaceAccess", &[&["none"], &["ro"], &["rw"]]);
/// One workspace cannot be ranked against another, so the scale has no rungs.
const WORKSPACE: Scale = Scale::new("workspace", &[]);

const SANDBOX: &[Field] = &[
    field("mode", Choice(&["off", "non-main", "all"]), Level(&MODE)),
    field(
        "scope",
        Choice(&["session", "agent", "shared"]),
        Level(&SCOPE),
    ),
    field(
        "workspaceAccess",
        Choice(&["none", "ro", "rw"]),
        Level(&ACCESS),
    ),
];
const TOOL_LISTS: &[Field] = &[custom("allow", TEXTS), custom("deny", TEXTS)];
const TOOLS: &[Field] = &[
    custom("allow", TEXTS),
    custom("deny", TEXTS),
    custom("byProvider", Map(&Record(TOOL_LISTS))),
];
const PEER: &[Field] = &[
    opaque("kind", Choice(&["direct", "dm", "group", "channel"])),
    opaque("id", Text).required(),
];
const MATCH: &[Field] = &[
    opaque("channel", Text),
    opaque("provider", Text),
    opaque("accountId", Text),
    opaque("guildId", Text),
    opaque("teamId", Text),
    opaque("roles", TEXTS),
    opaque("peer", Record(PEER)),
];

const AGENT: &[Field] = &[
    custom("id", Text),
    inert("name", Text),
    inert("description", Text).required(),
    custom(
        "model",
        Either(&[
            Text,
            Record(&[
                custom("primary", Text).required(),
                custom("fallbacks", TEXTS),
            ]),
        ]),
    ),
    custom("tools", Record(TOOLS)),
    field("workspace", Text, Level(&WORKSPACE)),
    // These two decide who can talk to the agent.
    opaque(
        "bindings",
        List(&Record(&[
            opaque("match", Record(MATCH)),
            opaque("agentId", Text),
        ])),
    ),
    opaque("default", Flag),
    field("sandbox", Record(SANDBOX), Group),
    custom("disabled", Flag),
];

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    // Most files of this name are instructions for whichever agent works in their folder.
    if input.path.to_ascii_lowercase().ends_with("agents.md")
        && !input.text.as_str().trim_start().starts_with("---")
    {
        return Ok(Reading::note());
    }
    input.markdown(|fields| {
        let has = |key: &&str| fields.map.get(key).is_some();
        let is_nameless =
            input.claim.default_name.is_empty() && !["id", "model", "tools"].iter().any(has);
        let is_a_page = has(&"title")
            && AGENT_KEYS
                .iter()
                .all(|key| *key == "description" || !has(key));
        if is_nameless || is_a_page || !AGENT_KEYS.iter().any(has) {
            return Ok(None);
        }
        fields.require(if input.claim.default_name.is_empty() {
            &["id", "description"]
        } else {
            &["description"]
        })?;
        let models = match fields.child("model") {
            Some(model) => {
                let primary = model.string("primary").unwrap_or_default();
                [vec![primary], model.strings("fallbacks")].concat()
            }
            None => fields.strings("model"),
        };
        let mut agent = fields.agent(fields.string("id"))?;
        agent.facts.insert(Key::MODEL, fields.models(models));
        add_tools(fields, &mut agent);
        agent.is_disabled = fields.get("disabled").and_then(Node::flag) == Some(true);
        Ok(Some(agent))
    })
}

fn add_tools(fields: Fields<'_>, agent: &mut Subject) {
    let Some(tools) = fields.child("tools") else {
        // Outside `.github`, Copilot's files have this name too, and list their tools directly.
        agent
            .facts
            .retain(|key, _| !["tools", "mcp-servers", "hooks"].contains(&key.name()));
        agent.set_tools(Key::TOOLS, fields.tools("tools", None));
        agent.facts.extend(fields.servers("mcp-servers"));
        agent.facts.extend(fields.hooks("hooks"));
        return;
    };
    let providers = tools.get("byProvider").map(Node::entries);
    for (provider, _, limits) in providers.unwrap_or_default() {
        let key = Key::new(Topic::Tools, &[provider]);
        agent.set_tools(key, lists(tools.within(limits)));
    }
    agent.set_tools(Key::TOOLS, lists(tools));
}

/// OpenClaw reads an empty `allow` as no limit.
fn lists(fields: Fields<'_>) -> Tools {
    let mut tools = fields.tools("allow", Some("deny"));
    tools.allow.take_if(|allowed| allowed.is_empty());
    tools
}
