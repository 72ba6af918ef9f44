//! Cursor: `.cursor/agents`.

use crate::digest::Digest;
use crate::facts::field::Meaning::Level;
use crate::facts::field::Shape::{Flag, Text};
use crate::facts::field::{Field, custom, field, inert};
use crate::facts::model::{Effort, Model};
use crate::facts::{Client, Coverage, Key, Scale, Topic, UNSET, Value};
use crate::files::expand_home;
use crate::readers::{Input, Lint, Place, Reader, Reading};
use crate::text::{Flaw, Located};

const CLIENT: Client = Client {
    other_scales: &[THINKING],
    also_loads: &["claude-code", "codex"],
    ..Client::new("cursor", AGENT)
};

pub(super) static READER: Reader = Reader {
    lint: Lint {
        user_folder: Some(|| expand_home("~/.cursor/agents")),
        ..Lint::DEFAULT
    },
    ..Reader::new(CLIENT, &[Place::Folder(".cursor/agents", "md")], read)
};

const READONLY: Scale = Scale::new(
    "readonly",
    &[
        &["true", "True", "TRUE"],
        &[UNSET, "false", "False", "FALSE"],
    ],
);

const THINKING: Scale = Scale::new("thinking", &[&["true"], &[UNSET, "false"]]);

const AGENT: &[Field] = &[
    custom("name", Text),
    inert("description", Text),
    custom("model", Text),
    field("readonly", Flag, Level(&READONLY)),
    inert("is_background", Flag),
];

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    input.markdown(|fields| {
        let mut agent = fields.agent(fields.string("name"))?;
        let Some(written) = fields.string("model") else {
            return Ok(Some(agent));
        };
        let (mut id, mut options) = split_options(&written);
        // Format 1 holds the name with its suffixes, as the first release reads it.
        if input.terms.coverage > Coverage::One
            && let Some((model, suffixes)) = split_suffixes(id)
        {
            id = model;
            options.splice(0..0, suffixes);
        }
        agent.facts.insert(
            Key::MODEL,
            fields.models([Located::new(id.to_owned(), written.at)]),
        );
        for (name, value) in options {
            let (key, value) = match name {
                "effort" | "reasoning" => (Key::EFFORT, Value::Effort(Effort::new(value))),
                "thinking" if THINKING.knows(value) => (
                    Key::new(Topic::Level, &[name]),
                    Value::Word(value.to_owned()),
                ),
                "context" | "fast" => continue,
                _ => (
                    Key::new(Topic::Opaque, &["model", name]),
                    Value::Digest(Digest::of_bytes(value.as_bytes())),
                ),
            };
            agent.facts.insert(key, value.at(written.at));
        }
        Ok(Some(agent))
    })
}

type Options<'a> = Vec<(&'a str, &'a str)>;

/// `id[effort=high,context=300k]` gives the id and its options.
fn split_options(model: &str) -> (&str, Options<'_>) {
    let Some((id, options)) = model
        .strip_suffix(']')
        .and_then(|rest| rest.split_once('['))
    else {
        return (model, Vec::new());
    };
    let pairs = options
        .split(',')
        .filter_map(|option| option.split_once('='));
    (
        id,
        pairs
            .map(|(name, value)| (name.trim(), value.trim()))
            .collect(),
    )
}

/// `claude-opus-4-7-thinking-max` gives the model and its options. `max` can also end a model's
/// own name.
fn split_suffixes(mut id: &str) -> Option<(&str, Options<'_>)> {
    let mut options = Vec::new();
    while !Model::new(id).is_recognised() {
        let (rest, suffix) = id.rsplit_once('-').filter(|_| options.len() < 3)?;
        options.push(match suffix {
            "thinking" | "fast" => (suffix, "true"),
            _ => ("effort", Effort::named(suffix).and(Some(suffix))?),
        });
        id = rest;
    }
    Some((id, options))
}
