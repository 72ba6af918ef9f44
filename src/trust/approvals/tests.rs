//! The cases of the rules that `sign` never writes, or that take several branches to bring about.

use jiff::Timestamp;

use super::*;
use crate::clients::{claude_code, codex};
use crate::facts::grants::{Action, Lists};
use crate::facts::{Key, Scope, SubjectId, Subjects};
use crate::text::Spot;

const SETTINGS: &str = ".claude/settings.json";

fn digest(number: u8) -> Digest {
    Digest::of_bytes(&[number])
}

fn name(number: u8) -> Name {
    Name::Approval(digest(number))
}

/// The rules of a subject of Claude Code's, in the project that its path shows.
fn slot(kind: Kind, name: &str, path: &str) -> Slot {
    let project = path
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end_matches('/');
    let subject = SubjectId {
        kind,
        client: Some(&claude_code::READER.client),
        scope: Scope::Project(project.to_owned()),
        name: name.to_owned(),
        path: path.to_owned(),
    };
    subject.slot(&Key::RULES)
}

fn settings(path: &str) -> Slot {
    slot(Kind::Project, path, path)
}

fn allowing(rules: &str) -> Option<Value> {
    let mut lists = Lists::default();
    for rule in rules.split(' ') {
        lists.add(Action::Allow, rule.to_owned(), Spot::default());
    }
    Some(Value::Lists(lists))
}

fn set(rules: &str, replaces: &[Name]) -> Entry {
    Entry::set(&settings(SETTINGS), allowing(rules), replaces.to_vec())
}

fn add(rules: &str, on: &[Name]) -> Entry {
    Entry {
        adds: true,
        on: on.to_vec(),
        ..set(rules, &[])
    }
}

fn until(rules: &str, replaces: &[Name]) -> Entry {
    Entry {
        until: Some(Timestamp::MAX),
        on: vec![Name::First],
        ..set(rules, replaces)
    }
}

/// Each entry is an approval of its own, numbered from 1.
fn state(entries: &[Entry]) -> State {
    Ledger::new(&Subjects::default(), (1..).map(name).zip(entries.chunks(1))).state()
}

#[test]
fn entries_that_do_not_fit_together_conflict() {
    let first = [Name::First];
    for (entries, conflicts) in [
        (vec![set("a", &first), add("b", &[name(1)])], false),
        (vec![set("a", &first), add("b", &first)], true),
        (vec![add("b", &[])], true),
        (vec![set("a", &[Name::First, name(9)])], true),
        (vec![set("a", &first), set("a", &first)], false),
        (
            vec![set("a", &first), set("a", &first), add("b", &[name(1)])],
            true,
        ),
        (vec![until("a", &[]), until("a", &[])], false),
        (vec![until("a", &[]), until("b", &[])], true),
        (vec![until("a", &[]), until("b", &[name(1)])], false),
    ] {
        assert_eq!(
            !state(&entries).conflicts.is_empty(),
            conflicts,
            "{entries:?}"
        );
    }
}

#[test]
fn an_until_has_the_adds_that_its_signer_did_not_see_and_ends_none() {
    let lasting = add("b", &[Name::First]);
    let temporary = Entry {
        until: Some(Timestamp::MAX),
        ..lasting.clone()
    };
    let whole_value = |entries: &[Entry]| state(entries).temporary[0].value.clone();
    assert_eq!(
        whole_value(&[lasting.clone(), until("a", &[])]),
        allowing("a b")
    );
    assert_eq!(
        whole_value(&[lasting.clone(), until("a", &[name(1)])]),
        allowing("a")
    );
    assert_eq!(
        whole_value(&[temporary.clone(), until("a", &[])]),
        allowing("a")
    );
    assert_eq!(
        state(&[temporary, until("a", &[name(1)])]).temporary.len(),
        2
    );
    let standing = state(&[lasting, until("a", &[name(1)])]).standing;
    assert_eq!(
        standing.value_at(&settings(SETTINGS)).cloned(),
        allowing("b")
    );
}

#[test]
fn a_tree_uses_an_until_while_it_has_what_only_that_allows() {
    let temporary = Entry {
        until: Some(Timestamp::MAX),
        ..add("b", &[name(1)])
    };
    let state = state(&[set("a c", &[Name::First]), temporary.clone()]);
    let is_used = |slot: &Slot, rules| {
        state.is_used(
            &temporary,
            &Subjects::default().with_values([(slot, allowing(rules))]),
        )
    };
    let own = settings(SETTINGS);
    assert!(is_used(&own, "a b") && !is_used(&own, "a c") && !is_used(&own, "a"));
    assert!(is_used(
        &slot(Kind::Project, SETTINGS, ".Claude/settings.json"),
        "a"
    ));
    assert!(!is_used(&settings("web/.claude/settings.json"), "b"));
}

/// An approval of one entry that lists the gain with this number.
fn approval(number: u8, slot: &Slot, gain: u8, is_spent: bool, seen: &[u8]) -> Signed {
    let gains = vec![Gain {
        id: digest(gain),
        says: String::new(),
    }];
    let approval = Approval {
        serial: 1,
        roster: digest(0),
        signed_at: Timestamp::UNIX_EPOCH,
        reason: String::new(),
        asked_by: Vec::new(),
        seen: seen.iter().copied().map(digest).collect(),
        entries: vec![Entry {
            gains,
            ..Entry::set(slot, None, Vec::new())
        }],
    };
    Signed {
        is_spent,
        ..Signed::landed(approval, digest(number))
    }
}

#[test]
fn an_approval_pays_only_for_its_own_fact_and_those_that_it_reaches() {
    let skill = |name: &str, path: &str| slot(Kind::Skill, name, path);
    let ship = skill("ship", "web/.claude/skills/ship/SKILL.md");
    let step = |path: &str| slot(Kind::CiAgent, "review", path);
    let mut of_codex = settings(SETTINGS);
    of_codex.subject.client = Some(&codex::READER.client);
    for (approved, wanted, pays_for_new, is_offered) in [
        (&ship, &ship, true, true),
        (
            &settings(SETTINGS),
            &settings(".claude/settings.local.json"),
            true,
            true,
        ),
        (&settings(SETTINGS), &ship, true, false),
        (&settings("api/.claude/settings.json"), &ship, false, false),
        (&of_codex, &ship, false, false),
        (
            &settings(SETTINGS).subject.slot(&Key::TOOLS),
            &ship,
            false,
            false,
        ),
        (
            &skill("other", "web/.claude/skills/ship/OTHER.md"),
            &ship,
            false,
            false,
        ),
        (
            &skill("ship", "web/.claude/skills/elsewhere/SKILL.md"),
            &ship,
            false,
            false,
        ),
        (
            &step(".github/workflows/a.yml"),
            &step(".github/workflows/a.yml"),
            true,
            true,
        ),
        (
            &step(".github/workflows/a.yml"),
            &step(".github/workflows/b.yml"),
            false,
            false,
        ),
    ] {
        let unspent = approval(1, approved, 7, false, &[]);
        let history = History::new([&unspent]);
        let found = (
            history.pays_for_new(digest(8), wanted),
            history.offers().has(digest(7), wanted),
        );
        assert_eq!(
            found,
            (pays_for_new, is_offered),
            "{approved:?} for {wanted:?}"
        );
    }
}

#[test]
fn an_approval_whose_signer_missed_a_landed_one_brings_nothing_back() {
    let ship = slot(Kind::Skill, "ship", ".claude/skills/ship/SKILL.md");
    let whole = Slot {
        key: None,
        ..ship.clone()
    };
    for (landed, own) in [
        (&ship, &ship),
        (&settings(SETTINGS), &ship),
        (&ship, &whole),
    ] {
        for (seen, is_offered) in [(&[][..], false), (&[1], true)] {
            let all = [
                approval(1, landed, 7, true, &[]),
                approval(2, own, 7, false, seen),
            ];
            let history = History::new(&all);
            assert_eq!(
                history.offers().has(digest(7), own),
                is_offered,
                "{landed:?}"
            );
            assert!(!history.pays_for_new(digest(7), own) && history.pays_for_new(digest(8), own));
        }
    }
}

#[test]
fn an_until_cannot_end_a_lasting_value() {
    let lasting = set("b", &[Name::First]);
    let temporary = Entry {
        on: vec![name(1)],
        ..until("a", &[name(1)])
    };
    let state = state(&[lasting, temporary]);
    assert!(state.conflicts.is_empty());
    assert_eq!(
        state.standing.value_at(&settings(SETTINGS)).cloned(),
        allowing("b")
    );
}

#[test]
fn only_the_members_that_nothing_has_renewed_end_with_an_until() {
    let ending = |rules: &str, seconds| Entry {
        until: Timestamp::from_second(seconds).ok(),
        ..add(rules, &[Name::First])
    };
    let entries = [
        ending("a b c", 1),
        ending("b", 2),
        add("c", &[Name::First]),
        ending("c", 3),
    ];
    let state = state(&entries);
    let parts = entries.map(|entry| state.ending_part(&entry)?.value);
    assert_eq!(parts, [allowing("a"), allowing("b"), None, None]);
}

#[test]
fn an_until_that_was_replaced_has_no_end_left() {
    let elsewhere = Entry {
        slot: settings("web/.claude/settings.json"),
        ..until("a", &[])
    };
    let entries = [
        until("a", &[]),
        set("b", &[Name::First, name(1)]),
        elsewhere,
    ];
    assert_eq!(state(&entries).ending_part(&entries[0]), None);
}
