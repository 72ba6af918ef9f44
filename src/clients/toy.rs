//! The client that `docs/architecture.md` adds. It is guarded without a change to any other file.

use crate::compare::Comparison;
use crate::document::json::{self, Dialect};
use crate::facts::field::Meaning::{Level, Model, Tools};
use crate::facts::field::Shape::Text;
use crate::facts::field::{Field, TEXTS, field, inert, ranked};
use crate::facts::{Client, Coverage, Scale, UNSET};
use crate::readers::{Input, Place, Purpose, Reader, Reading, Search, read_all};
use crate::source::Source;
use crate::text::Flaw;
use crate::trust::{Policy, Roster};

static READER: Reader = Reader {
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

#[test]
fn a_new_client_is_found_signed_and_held_to_what_was_signed() {
    let readers = [super::READERS, &[&READER]].concat();
    let (header, settings) = (
        "---\nbrain: opus\ntools: [read]\ncage: locked\nmood: calm\n---\n",
        r#"{"defaultBrain": "sonnet"}"#,
    );
    let draft = |edit: &dyn Fn(&str) -> String| {
        let files = [
            (".toy/agents/bear.md", edit(header)),
            ("toy.json", edit(settings)),
        ];
        let written = files
            .iter()
            .map(|(path, text)| ((*path).to_owned(), Some(text.as_bytes())));
        let empty = tempfile::tempdir().unwrap();
        let source = Source::folder(empty.path()).after(written);
        let search = Search::new(&readers);
        let found = search.files(&source).unwrap().complete().unwrap();
        let subjects = read_all(&source, &found, search.terms)
            .unwrap()
            .complete()
            .unwrap();
        Roster {
            subjects,
            ..Roster::blank(Policy::default(), Coverage::NEWEST)
        }
    };
    let stored = draft(&str::to_owned).to_bytes().unwrap();
    assert!(
        Roster::read(&stored, super::READERS).is_err(),
        "a release without the client must refuse its roster"
    );
    let signed = Roster::read(&stored, &readers).ok().unwrap();
    for (old, new, expected) in [
        ("calm", "wild\nlicense: MIT", ""),
        ("opus", "fable", ""),
        ("opus", "haiku", "model-downgrade"),
        ("[read]", "[read, bash]", "privilege-widened"),
        ("locked", "open", "privilege-widened"),
        ("mood", "wings", "key-unsigned"),
        ("sonnet", "opus", ""),
        ("sonnet", "haiku", "override-unsigned"),
        ("}", r#", "plugin": "x"}"#, "key-unsigned"),
    ] {
        let changes =
            Comparison::of_rosters(&signed, &draft(&|text| text.replace(old, new))).finish();
        assert_eq!(
            crate::text::joined(changes.iter().filter_map(|change| change.rule)),
            expected,
            "{new}"
        );
    }
}
