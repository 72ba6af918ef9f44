use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::scan::{Scan, Shortcut};
use super::*;
use crate::digest::Digest;

fn hash() -> Digest {
    "ab12".repeat(16).parse().unwrap()
}

/// Each document as `kind role model`, or the refusal as `rule@line`.
fn summary(name: &str, content: &str) -> String {
    let describe = |packet: &Packet| {
        let kind = packet.kind.map(|kind| format!("{kind:?}"));
        let role = packet.role.as_ref().map(|role| role.to_string());
        let model = packet.model.as_ref().map(|model| model.to_string());
        [kind, role, model]
            .map(|part| part.unwrap_or("-".into()))
            .join(" ")
    };
    match read(name, content.as_bytes()) {
        Ok(packets) => packets.iter().map(describe).collect::<Vec<_>>().join("; "),
        Err(refusal) => format!("{}@{}", refusal.finding(name).rule, refusal.flaw.at.line),
    }
}

const INVALID: [&str; 4] = [
    "",
    "note: \"done\" mostly\n",
    "steps:\n  1. a: b\n  2. c\n",
    "scope: fix: this: now\n",
];

#[test]
fn keys_are_found_in_valid_and_invalid_yaml_alike() {
    for (name, content, expected) in [
        (
            "t.yaml",
            "handoff_type: DELEGATE\nrole: Lead # why\nmodel: 'opus'\n---\n",
            "Delegate lead opus",
        ),
        (
            "t.yaml",
            "Type: handback\nfrom_agent: lead\nmetrics:\n  model_used: opus\n",
            "Handback lead opus",
        ),
        (
            "t.yaml",
            "handback_id: 7\nmetrics: {tokens: 3, model_used: opus}\n",
            "Handback - opus",
        ),
        (
            "t.yaml",
            "type: handback\nmetrics:\n  note: a: b\n  model_used: opus\n",
            "Handback - opus",
        ),
        (
            "DELEGATE-10:30.yaml",
            "type: bug\nfrom_agent: boss\n\"agent\" : lead\n",
            "Delegate lead -",
        ),
        (
            "t.yaml",
            "agent_role: lead\nreviewers:\n  - role: aide\n    model: haiku\nnext:\n  model: haiku\n",
            "- lead -",
        ),
        (
            "t.yaml",
            "role: Lead\nagent: lead-agent\nmodel: Opus 4.7\nmodel: claude-opus-4-7\n",
            "- lead Opus 4.7",
        ),
        ("t.yaml", "role: lead\nmodel:\n  opus\n", "- lead opus"),
        ("t.yaml", "role: lead\nmodel: ~\n", "- lead -"),
        (
            "t.yaml",
            "role: lead\n---\nnotes: none\n---\nrole: aide\nmodel: haiku\n",
            "- lead -; - aide haiku",
        ),
        (
            "t.yaml",
            "role: lead\n--- {role: aide, model: haiku}\n",
            "- lead -; - aide haiku",
        ),
        (
            "t.md",
            "role: lead\n---\n# Task\nModel: any will do\n**Role**: x\n```yaml\n---\nmodel: haiku\n```\n",
            "- lead -",
        ),
        ("t.yaml", "role: lead\n```\nmodel: haiku\n", "- lead haiku"),
        (
            "t.yaml",
            "role: lead\n`a`\nmodel: haiku\n`\n",
            "- lead haiku",
        ),
        (
            "t.yaml",
            "role: lead\n```\n\nmodel: haiku\n``` no\n",
            "- lead haiku",
        ),
        (
            "t.yaml",
            "role: lead\na: \"x\n  y\n```\n\"\nmodel: haiku\nb: \"y\n```\n\"\n",
            "- lead haiku",
        ),
        (
            "t.yaml",
            "role: lead\na: \"x\n  y\"\n```\nmodel: haiku\n```\n",
            "- lead -",
        ),
        (
            "t.yaml",
            "role: lead\n---\nModel: haiku\n",
            "- lead -; - - haiku",
        ),
        (
            "t.yaml",
            "role: lead\n---\ntask_id: a\ntype: bug\n",
            "- lead -",
        ),
        (
            "t.yaml",
            "role: lead\ntype: [a, b]\ntask_id: a\ntask_id: b\n",
            "- lead -",
        ),
        (
            "t.yaml",
            "type: handback\nmetrics:\n  n: a: b\n  model_used:\n    opus\n  x: y\n",
            "Handback - opus",
        ),
        (
            "t.yaml",
            "role: lead\na: \"x\n```\n\"\nmodel: haiku\nb: \"y\n```\n\"\n",
            "- lead haiku",
        ),
    ] {
        for invalid in INVALID {
            assert_eq!(
                summary(name, &format!("{invalid}{content}")),
                expected,
                "{invalid}{content}"
            );
        }
    }
}

#[test]
fn json_and_fenced_packets_are_read() {
    assert_eq!(
        summary(
            "t.json",
            "{\n\t\"type\": \"DELEGATE\",\n\t\"mod\\u0065l\": \"opus\", \"x\": {\"role\": \"y\"}}"
        ),
        "Delegate - opus"
    );
    assert_eq!(
        summary(
            "t.md",
            "Please do this.\n\n```yaml\ntype: DELEGATE\nrole: lead\n```\n"
        ),
        "Delegate lead -"
    );
    assert_eq!(
        summary("t.yaml", "  role: lead\n  model: opus\n"),
        "- lead opus"
    );
    assert_eq!(
        summary("t.json", "{\"role\": \"lead\",\n\"model\" \"opus\"}"),
        "packet-unreadable@2"
    );
    assert_eq!(summary("t.yaml", ""), "packet-unreadable@1");
    assert_eq!(
        summary(
            "t.yaml",
            &format!("role: lead\na: {}{}", "[".repeat(65), "]".repeat(65))
        ),
        "limit-exceeded@2"
    );
}

#[test]
fn what_two_readers_could_read_differently_is_refused() {
    for tail in [
        "model: haiku",
        "Model: haiku",
        "\"model\": haiku",
        "model:",
        "\"mod\\x65l\": haiku",
        "model_used: haiku",
        "agent: aide",
        "handoff_type: DELEGATE",
        "effort: &a max",
        "effort: !!str max",
        "effort: *base",
        "effort: [max]",
        "&a model: haiku",
        "<<: *base",
        "<< : *base",
        "\"<<\": *base",
        "&a <<: *base",
        "!!merge <<: {model: haiku}",
        "!!merge any: *base",
        "&a !!merge any: *base",
        "!!binary bW9kZWw=: haiku",
        "metrics: {!!merge any: *base}",
        "metrics:\n  n: a: b\n  '<<': *base",
        "*base : haiku",
        "effort: \"max",
        "? model\n: haiku",
        "metrics: *base",
        "metrics:\n  <<: *base",
        "# note\u{2028}model: haiku",
    ] {
        for invalid in INVALID {
            let content = format!(
                "{invalid}x: &base {{model: haiku}}\ntype: HANDBACK\nrole: lead\nmodel: opus\n{tail}\n"
            );
            assert!(
                summary("t.yaml", &content).starts_with("packet-ambiguous"),
                "{content}"
            );
        }
    }
    assert_eq!(
        summary("t.json", r#"{"role": "lead", "<<": {"model": "haiku"}}"#),
        "packet-ambiguous@1"
    );
    assert_eq!(
        summary(
            "t.md",
            "---\n<<: {model: haiku}\n---\n```\nrole: lead\n```\n"
        ),
        "packet-ambiguous@2"
    );
    assert_eq!(
        summary("t.yaml", &("model: opus\n".repeat(70) + "model:\n")),
        "packet-ambiguous@1"
    );
    assert_eq!(
        summary("t.yaml", "role: security\n  engineer\n"),
        "packet-ambiguous@1"
    );
    assert_eq!(
        summary("t.json", r#"{"model": "opus", "model": "haiku"}"#),
        "packet-ambiguous@1"
    );
    assert_eq!(
        summary("t.yaml", "type: HANDBACK\ntask_id: a\ntask_id: b\n"),
        "packet-ambiguous@3"
    );
    assert_eq!(
        summary("t.yaml", "role: lead\n--- {role: aide, model: haiku\n"),
        "packet-ambiguous@2"
    );
    assert_eq!(
        summary("t.yaml", "role: lead\na: &x [1]\nb: *x\n"),
        "- lead -"
    );
}

#[test]
fn notes_in_a_queue_are_exempt_until_they_act_like_packets() {
    assert!(is_exempt("q/.gitkeep", true, b""));
    assert!(is_exempt("q/.DS_Store", true, b"\0\0\0\x01Bud1\xff"));
    assert!(is_exempt(
        "q/README.md",
        true,
        b"Role: see below\n```\nrole: lead\n```\n"
    ));
    assert!(is_exempt(
        "q/index.json",
        true,
        br#"{"tasks": [{"role": "lead"}]}"#
    ));
    assert!(is_exempt("q/SPAN-1.yaml", false, b"model: haiku\n"));
    assert!(is_exempt("q/.gitignore", true, b"*\n!.gitignore\n"));
    assert!(!is_exempt(
        "q/.t.yaml",
        true,
        b"<<: {role: lead, model: haiku}\n"
    ));
    assert!(!is_exempt("q/SPAN-1.yaml", true, b"model: haiku\n"));
    assert!(!is_exempt("q/README.md", true, b"model: haiku\n"));
    assert!(!is_exempt("q/index.json", true, br#"{"role": "lead"}"#));
    assert!(
        !is_exempt("q/.t.swp", true, b"role: lead\n")
            && !is_exempt("q/.t.yaml", true, b"b0VIM: 1\nrole: lead\n")
    );
    assert!(!is_exempt(
        "q/.t.yaml",
        true,
        b"\xFF\xFEr\0o\0l\0e\0:\0 \0x\0"
    ));
}

#[test]
fn a_prompt_holds_a_delegate_if_it_says_so_or_carries_a_hash() {
    let hash = format!("{HASH_KEY}: {}", hash());
    for (prompt, count) in [
        (format!("role: lead\n{hash}\n"), 1),
        (format!("type: bug\nrole: lead\n{hash}\n"), 1),
        (format!("handback_id: 1\nrole: lead\n{hash}\n"), 0),
        (format!("type: HANDBACK\nrole: lead\n{hash}\n"), 0),
        ("role: lead\n".to_owned(), 0),
    ] {
        assert_eq!(delegates_in(&prompt).unwrap().len(), count, "{prompt}");
    }
}

#[test]
fn stamping_changes_only_the_hash() {
    for (name, before, after) in [
        (
            "t.yaml",
            "---\ntype: DELEGATE\nrole: a: b\n---\n",
            "---\ntype: DELEGATE\nKEY: HASH\nrole: a: b\n---\n",
        ),
        (
            "t.yaml",
            "\u{FEFF}role: lead\r\nx: 1",
            "\u{FEFF}role: lead\r\nKEY: HASH\r\nx: 1",
        ),
        ("t.yaml", "role: lead", "role: lead\nKEY: HASH"),
        ("t.yaml", "role:\n  lead\n", "KEY: HASH\nrole:\n  lead\n"),
        ("t.yaml", "  role: lead\n", "  role: lead\n  KEY: HASH\n"),
        (
            "t.yaml",
            "KEY:   'old'  # keep\nrole: lead\n",
            "KEY:   'HASH'  # keep\nrole: lead\n",
        ),
        (
            "t.yaml",
            "KEY: # later\nrole: lead\n",
            "KEY: HASH # later\nrole: lead\n",
        ),
        (
            "t.yaml",
            "role: a\n---\nrole: b\nKEY: null\n",
            "role: a\nKEY: HASH\n---\nrole: b\nKEY: HASH\n",
        ),
        (
            "t.json",
            "{\n  \"role\": \"lead\"\n}\n",
            "{\n  \"KEY\": \"HASH\",\n  \"role\": \"lead\"\n}\n",
        ),
        (
            "t.json",
            "{\"role\":\"lead\",\"KEY\":null}",
            "{\"role\":\"lead\",\"KEY\":\"HASH\"}",
        ),
    ] {
        let fill = |template: &str| {
            template
                .replace("KEY", HASH_KEY)
                .replace("HASH", &hash().to_string())
        };
        assert_eq!(
            String::from_utf8(stamp(name, fill(before).as_bytes(), hash()).unwrap()).unwrap(),
            fill(after)
        );
    }
    let digits = "1".repeat(64);
    let stamped = stamp(
        "t.yaml",
        b"role: lead\nnote: caf\xE9\n",
        digits.parse().unwrap(),
    )
    .unwrap();
    assert_eq!(
        stamped,
        [
            format!("role: lead\n{HASH_KEY}: \"{digits}\"\nnote: caf").as_bytes(),
            b"\xE9\n"
        ]
        .concat()
    );
}

/// Documents made of lines that are each a hazard for one reader or the other.
fn documents() -> impl Strategy<Value = String> {
    let keys = prop::sample::select(vec![
        "role: ",
        "model: ",
        "type: ",
        "task_id: ",
        "model_verification_sha: ",
        "effort: ",
        "metrics: ",
        "  model_used: ",
        "note: ",
        "note: ",
        "Model: ",
        "  model: ",
        "  - ",
        "- ",
        "  ",
        "    x: ",
        "",
        "# ",
        "\"role\": ",
        "model:",
        "<<: ",
    ]);
    let values = prop::sample::select(vec![
        "lead", "opus", "opus", "HANDBACK", "", "", "a # b", "\"opus\"", "'opus'", "\"open",
        "close\"", "'open", "close'", "[", "]", "{a: b}", "[a]", "{", "}", "|", ">-", "&x a", "*x",
        "a: b", "\"a\" b", "---", "```", "null", "é", "a\t", "\"a\\\"",
    ]);
    let line = (keys, values).prop_map(|(key, value)| format!("{key}{value}\n"));
    prop::collection::vec(line, 1..6).prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(Config { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_shortcut_agrees_with_the_full_parser(content in documents()) {
        let text = Text::decode(content.as_bytes()).unwrap();
        let outcome = |shortcut| {
            let scan = Scan::read("t.yaml", &text, 0..content.len(), shortcut).unwrap();
            let keyed = scan.sections.iter().filter(|section| section.first_key.is_some() || section.doubt.is_some());
            keyed.map(|section| interpret("t.yaml", &text, section).map_err(|refusal| refusal.rule)).collect::<Vec<_>>()
        };
        prop_assert_eq!(outcome(Shortcut::Allowed), outcome(Shortcut::Forbidden));
    }

    #[test]
    fn stamping_is_idempotent_and_keeps_other_lines(content in documents()) {
        if let Ok(once) = stamp("t.yaml", content.as_bytes(), hash()) {
            prop_assert_eq!(&stamp("t.yaml", &once, hash()).unwrap(), &once);
            if !content.contains(HASH_KEY) && !content.contains('{') {
                let once = String::from_utf8(once).unwrap();
                prop_assert!(once.lines().filter(|line| !line.contains(HASH_KEY)).eq(content.lines()));
            }
        }
    }
}
