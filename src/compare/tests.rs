//! Properties of the comparison.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};

use crate::clients::{READERS, toy};
use crate::facts::grants::{Action, Budget, Permission, gains_of_rules};
use crate::readers::{Search, read_all};
use crate::source::Source;
use crate::text::Located;
use crate::trust::{Policy, Roster};

/// Between them they hold each kind of subject, each topic and each type of value.
const STORED: [&str; 2] = [
    include_str!("../../tests/fixtures/format-v2/every-key/.agentguard/rosters/0003.json"),
    include_str!("../../tests/fixtures/format-v2/repository/.agentguard/rosters/0003.json"),
];

fn pointers(json: &Json, path: String, all: &mut Vec<String>) {
    let children: Vec<(String, &Json)> = match json {
        Json::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| (index.to_string(), item))
            .collect(),
        Json::Object(entries) => entries
            .iter()
            .map(|(key, value)| (key.replace('/', "~1"), value))
            .collect(),
        _ => Vec::new(),
    };
    for (name, child) in children {
        all.push(format!("{path}/{name}"));
        pointers(child, format!("{path}/{name}"), all);
    }
}

#[derive(Clone, Debug)]
enum Edit {
    Remove,
    Repeat,
    Shout,
    Write(&'static str),
    /// Takes the value at another place.
    Copy(prop::sample::Index),
}

fn apply(roster: &mut Json, place: prop::sample::Index, edit: Edit) {
    let mut all = Vec::new();
    pointers(roster, String::new(), &mut all);
    all.retain(|path| !["/serial", "/previous", "/signed_at", "/reason"].contains(&path.as_str()));
    let path = place.get(&all);
    let old = roster.pointer(path).cloned().unwrap();
    let (parent, name) = path.rsplit_once('/').unwrap();
    let new = match edit {
        Edit::Shout => old
            .as_str()
            .map_or(old.clone(), |text| json!(text.to_uppercase())),
        Edit::Write(word) => json!(word),
        Edit::Copy(other) => roster.pointer(other.get::<String>(&all)).cloned().unwrap(),
        Edit::Remove | Edit::Repeat => {
            match (roster.pointer_mut(parent).unwrap(), edit) {
                (Json::Array(items), Edit::Repeat) => items.push(old),
                (Json::Array(items), _) => drop(items.remove(name.parse().unwrap())),
                (Json::Object(entries), _) => drop(entries.remove(&name.replace("~1", "/"))),
                _ => {}
            }
            return;
        }
    };
    *roster.pointer_mut(path).unwrap() = new;
}

fn edits() -> impl Strategy<Value = Vec<(prop::sample::Index, Edit)>> {
    let words = vec![
        "haiku",
        "claude-opus-4-7",
        "Opus 4.7",
        "inherit",
        "",
        "low",
        "max",
        "allow",
        "*",
        "Task",
        "true",
        "x",
    ];
    let edit = prop_oneof![
        Just(Edit::Remove),
        Just(Edit::Repeat),
        Just(Edit::Shout),
        select(words).prop_map(Edit::Write),
        any::<prop::sample::Index>().prop_map(Edit::Copy),
    ];
    prop::collection::vec((any::<prop::sample::Index>(), edit), 1..3)
}

fn rules() -> impl Strategy<Value = Vec<Located<Permission>>> {
    let rule = (
        select(vec!["*", "bash", "b*", "edit"]),
        select(vec![
            "*", "a", "a *", "a*", "*b", "a*b", "a b", "* b", "b", "a?", "*a*",
        ]),
        select(vec![Action::Deny, Action::Ask, Action::Allow]),
    );
    let rule = rule.prop_map(|(tool, pattern, action)| {
        Located::nowhere(Permission {
            tool: tool.into(),
            pattern: pattern.into(),
            action,
        })
    });
    prop::collection::vec(rule, 0..5)
}

/// As OpenCode matches: `*` is any text, `?` one character, and a final ` *` may be left off.
fn matches(pattern: &[u8], text: &[u8]) -> bool {
    match (pattern, text) {
        (b"" | b" *", b"") => true,
        ([b'*', rest @ ..], _) => (0..=text.len()).any(|skipped| matches(rest, &text[skipped..])),
        ([wanted, rest @ ..], [found, more @ ..]) => {
            (wanted == found || *wanted == b'?') && matches(rest, more)
        }
        _ => false,
    }
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() })]

    #[test]
    fn two_rosters_that_differ_compare_as_at_least_one_change(stored in select(&STORED[..]), edits in edits()) {
        let mut json: Json = serde_json::from_str(stored).unwrap();
        edits.into_iter().for_each(|(place, edit)| apply(&mut json, place, edit));
        let old = Roster::read(stored.as_bytes()) .ok().unwrap();
        if let Ok(new) = Roster::read(json.to_string().as_bytes()) {
            let differ = old.to_bytes().unwrap() != new.to_bytes().unwrap();
            prop_assert_eq!(!new.changes_since(&old).is_empty(), differ);
            prop_assert_eq!(!old.changes_since(&new).is_empty(), differ);
        }
    }

    #[test]
    fn rules_that_gain_nothing_let_no_call_through_more_easily(old in rules(), new in rules()) {
        let gains = gains_of_rules(&new, &old, &[("*", "*", Action::Allow)], &mut Budget::default());
        let decide = |rules: &[Located<Permission>], tool: &str, call: &str| {
            let applies = |rule: &&Located<Permission>| matches(rule.tool.as_bytes(), tool.as_bytes()) && matches(rule.pattern.as_bytes(), call.as_bytes());
            rules.iter().rfind(applies).map_or(Action::Allow, |rule| rule.action)
        };
        for tool in ["bash", "browse", "edit", "other"] {
            for call in ["", "a", "b", "c", "ab", "ac", "ba", "cb", "a b", "a c", "c b", "acb", "a cb", "ca b", "cac"] {
                prop_assert!(decide(&new, tool, call) <= decide(&old, tool, call) || !gains.is_empty(), "{tool}({call})");
            }
        }
    }
}

#[test]
fn each_stored_roster_is_written_back_as_it_was_read() {
    for stored in STORED {
        let written = Roster::read(stored.as_bytes())
            .ok()
            .unwrap()
            .to_bytes()
            .unwrap();
        let [mut read, written]: [Json; 2] =
            [stored.as_bytes(), &written].map(|bytes| serde_json::from_slice(bytes).unwrap());
        // Format 3 leaves an empty list out.
        for subject in read["subjects"].as_array_mut().unwrap() {
            subject
                .as_object_mut()
                .unwrap()
                .retain(|_, value| *value != serde_json::json!([]));
        }
        for field in ["policy", "subjects", "legacy_packets"] {
            assert_eq!(read[field], written[field]);
        }
    }
}

#[test]
fn a_new_client_is_found_signed_and_held_to_what_was_signed() {
    let readers = [READERS, &[&toy::READER]].concat();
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
        let subjects = read_all(&source, &found, search.options)
            .unwrap()
            .complete()
            .unwrap();
        Roster {
            subjects,
            ..Roster::blank(Policy::default())
        }
    };
    let stored = draft(&str::to_owned).to_bytes().unwrap();
    let of_a_later_release = String::from_utf8_lossy(&stored).replace("\"toy\"", "\"yoyo\"");
    assert!(
        Roster::read(of_a_later_release.as_bytes()).is_err(),
        "a release without the client must refuse its roster"
    );
    let signed = Roster::read(&stored).ok().unwrap();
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
        let changes = draft(&|text| text.replace(old, new)).changes_since(&signed);
        assert_eq!(
            crate::text::joined(changes.iter().filter_map(|change| change.rule)),
            expected,
            "{new}"
        );
    }
}
