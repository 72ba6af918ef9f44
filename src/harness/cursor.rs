//! Cursor: `.cursor/agents`.

use super::claim::{Claim, Depth, Input, Reading};
use super::fields::read_markdown;
use super::header::Style;
use super::{Harness, Mode, Privileges, Reader};
use crate::text::{Flaw, Located};

const HARNESS: Harness = Harness::Cursor;

pub(super) const READER: Reader = Reader {
    harness: HARNESS,
    id: "cursor",
    folders: &[".cursor/agents"],
    header: Some(Style::Forgiving),
    claim,
    read,
};

fn claim(path: &str) -> Option<Claim> {
    Claim::under(HARNESS, path, ".cursor/agents", "md", Depth::Flat)
}

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    read_markdown(input, |fields| {
        let (model, effort) = fields.string("model").map(split_options).unzip();
        let privileges = Privileges { modes: fields.modes(&[("readonly", Mode::Readonly)]), ..Privileges::default() };
        input.definition(fields.string("name"), fields.assignment(model, effort.flatten()), privileges).map(Some)
    })
}

/// `id[effort=high,context=300k]` gives the id and the effort.
fn split_options(model: Located<String>) -> (Located<String>, Option<Located<String>>) {
    let Some((id, options)) = model.strip_suffix(']').and_then(|rest| rest.split_once('[')) else {
        return (model, None);
    };
    let mut pairs = options.rsplit(',').filter_map(|option| option.split_once('='));
    let effort = pairs.find(|(name, _)| ["effort", "reasoning"].contains(&name.trim())).map(|(_, level)| level);
    (Located::new(id.to_owned(), model.at), effort.map(|level| Located::new(level.to_owned(), model.at)))
}
