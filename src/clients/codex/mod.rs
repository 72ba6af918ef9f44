//! Codex: `.codex/agents` and `.codex/config.toml`.

mod config;

use crate::document::toml;
use crate::facts::field::Meaning::{Effort, Hooks, Level, Model, Servers};
use crate::facts::field::Shape::{Any, Choice, Either, Map, Text};
use crate::facts::field::{
    ANY_MAP, EFFORT, Field, TEXTS, Typing, custom, field, group, inert, routing,
};
use crate::facts::{Bypass, Client, Scale, Topic, UNSET};
use crate::files::expand_home;
use crate::readers::{Fields, Input, Lint, Place, Purpose, Reader, Reading};
use crate::text::{Flaw, Spot};

const PLACES: &[Place] = &[
    Place::Tree(".codex/agents", "toml"),
    Place::File(".codex/config.toml", Purpose::Manifest),
];

pub(crate) static READER: Reader = Reader {
    setting_fields: config::FIELDS,
    header: None,
    // Only a table in the configuration can name a file that does not name itself.
    name_of_file: |_| Some(""),
    combine: Some(config::free_plain_roles),
    lint: Lint {
        user_folder: Some(|| expand_home("~/.codex/agents")),
        takes_any_key: true,
        ..Lint::DEFAULT
    },
    ..Reader::new(
        Client {
            ignores_unknown_keys: false,
            ..Client::new("codex", AGENT)
        },
        PLACES,
        read,
    )
};

const SANDBOX: Scale = Scale {
    name: "sandbox_mode",
    // Unset, it is the parent session's, which may be looser than the default.
    rungs: &[
        &["read-only"],
        &["workspace-write"],
        &[UNSET],
        &["danger-full-access"],
    ],
    bypass: Bypass::Words(&["danger-full-access"]),
};
const APPROVAL: Scale = Scale {
    name: "approval_policy",
    rungs: &[
        &["untrusted"],
        &[UNSET, "on-request"],
        &["on-failure"],
        &["never"],
    ],
    bypass: Bypass::Words(&["never"]),
};
const NETWORK: Scale = Scale::new("network_access", &[&[UNSET, "false"], &["true"]]);
const WRITABLE_ROOTS: Scale = Scale::new("writable_roots", &[&[UNSET]]);
const WEB_SEARCH: Scale = Scale::new(
    "web_search",
    &[&["disabled"], &[UNSET, "cached"], &["live"]],
);

const AGENT: &[Field] = &[
    custom("name", Text).required(),
    inert("description", Text),
    inert("developer_instructions", Text),
    inert("nickname_candidates", TEXTS),
    field("model", Text, Model),
    field("model_reasoning_effort", EFFORT, Effort),
    field(
        "sandbox_mode",
        Choice(&["read-only", "workspace-write", "danger-full-access"]),
        Level(&SANDBOX),
    ),
    group(
        "sandbox_workspace_write",
        &[
            field("network_access", Any, Level(&NETWORK)),
            field("writable_roots", Any, Level(&WRITABLE_ROOTS)),
        ],
    ),
    field(
        "approval_policy",
        Either(&[
            Choice(&["untrusted", "on-request", "on-failure", "never"]),
            ANY_MAP,
        ]),
        Level(&APPROVAL),
    ),
    field("web_search", Any, Level(&WEB_SEARCH)),
    field("hooks", Any, Hooks),
    field("mcp_servers", Map(&ANY_MAP), Servers),
    routing("model_provider", Any),
    routing("model_providers", Any),
    routing("openai_base_url", Any),
    routing("profile", Any),
    routing("profiles", Any),
];

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    if let Err(invalid) = std::str::from_utf8(input.bytes) {
        let line = input.bytes[..invalid.valid_up_to()]
            .split(|byte| *byte == b'\n')
            .count() as u32;
        let at = Spot {
            line,
            ..Spot::START
        };
        return Err(Flaw::new(
            at,
            "this line is not UTF-8, so Codex skips the file",
            "save it as UTF-8",
        ));
    }
    let root = toml::parse(input.text)?;
    if input.claim.purpose != Purpose::Definition {
        return config::read(input, &root);
    }
    let (agent, misread) = Fields::read(input, input.text, &root, Typing::Strict, |fields| {
        if input.claim.default_name.is_empty() {
            fields.require(&["name"])?;
        }
        fields.agent(fields.string("name"))
    });
    let mut agent = agent?;
    // A provider decides what a model's name means, as it does in the configuration.
    let settings = agent
        .facts
        .extract_if(.., |key, _| key.topic == Topic::Routing)
        .collect();
    Ok(Reading {
        agents: vec![agent],
        settings,
        misread,
        ..Reading::default()
    })
}
