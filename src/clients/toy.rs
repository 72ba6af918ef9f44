//! The client that `docs/architecture.md` adds. It is guarded without a change to any other file.

use crate::document::json::{self, Dialect};
use crate::facts::field::Meaning::{Level, Model, Tools};
use crate::facts::field::Shape::Text;
use crate::facts::field::{Field, TEXTS, field, inert, ranked};
use crate::facts::{Client, Scale, UNSET};
use crate::readers::{Input, Place, Purpose, Reader, Reading};
use crate::text::Flaw;

pub(crate) static READER: Reader = Reader {
    setting_fields: SETTINGS,
    ..Reader::new(Client::new("toy", AGENT), PLACES, read)
};

const PLACES: &[Place] = &[
    Place::Folder(".toy/agents", "md"),
    Place::File("toy.json", Purpose::Settings),
];
const CAGE: Scale = Scale::new("cage", &[&["locked"], &[UNSET, "open"]]);
const AGENT: &[Field] = &[
    field("brain", Text, Model),
    field("tools", TEXTS, Tools(None)),
    field("cage", Text, Level(&CAGE)),
    inert("mood", Text),
];
const SETTINGS: &[Field] = &[ranked("defaultBrain", Text), inert("theme", Text)];

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    match input.claim.purpose {
        Purpose::Definition => input.markdown(|fields| fields.agent(None).map(Some)),
        _ => input.settings(&json::parse(input.text, Dialect::Strict)?),
    }
}
