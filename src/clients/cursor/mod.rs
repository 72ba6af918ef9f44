//! Cursor: `.cursor/agents`.

use crate::facts::field::Meaning::Level;
use crate::facts::field::Shape::{Flag, Text};
use crate::facts::field::{Field, custom, field, inert};
use crate::facts::model::Effort;
use crate::facts::{Client, Key, Scale, UNSET, Value};
use crate::files::expand_home;
use crate::readers::{Input, Lint, Place, Reader, Reading};
use crate::text::{Flaw, Located};

const CLIENT: Client = Client {
    also_loads: &["claude-code"],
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

const AGENT: &[Field] = &[
    custom("name", Text),
    inert("description", Text),
    custom("model", Text),
    field("readonly", Flag, Level(&READONLY)),
    inert("is_background", Flag),
];

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    input.markdown(|fields| {
        let (model, effort) = fields.string("model").map(split_options).unzip();
        let mut agent = fields.agent(fields.string("name"))?;
        agent.facts.insert(Key::MODEL, fields.models(model));
        if let Some(effort) = effort.flatten() {
            agent.facts.insert(
                Key::EFFORT,
                Value::Effort(Effort::new(&effort)).at(effort.at),
            );
        }
        Ok(Some(agent))
    })
}

/// `id[effort=high,context=300k]` gives the id and the effort.
fn split_options(model: Located<String>) -> (Located<String>, Option<Located<String>>) {
    let Some((id, options)) = model
        .strip_suffix(']')
        .and_then(|rest| rest.split_once('['))
    else {
        return (model, None);
    };
    let mut pairs = options
        .rsplit(',')
        .filter_map(|option| option.split_once('='));
    let effort = pairs
        .find(|(name, _)| ["effort", "reasoning"].contains(&name.trim()))
        .map(|(_, level)| level);
    (
        Located::new(id.to_owned(), model.at),
        effort.map(|level| Located::new(level.to_owned(), model.at)),
    )
}
