//! Chains that are long, damaged or from a later release.

use crate::support::*;

#[test]
fn a_roster_from_a_later_release_cannot_be_checked() {
    let project = Project::guarded();
    for (field, value) in [("version", 4), ("quorum", 3)] {
        project.forge(2, &["alice"], |roster| roster[field] = value.into());
        project.run("verify").exits(2).says("upgrade agentguard");
        project.reset();
    }
    project.forge(2, &["alice"], |roster| roster["serial"] = 7.into());
    assert_eq!(project.verify(), "signature-invalid");
    project.forge(2, &["alice"], |roster| {
        roster["previous"] = "0".repeat(64).into()
    });
    assert_eq!(project.verify(), "signature-invalid");
    project.forge(2, &["alice"], |_| {});
    assert_eq!(project.verify(), "");
}

#[test]
fn a_long_chain_hides_no_tampering_from_the_commit_hook() {
    let project = Project::guarded();
    (2..=12).for_each(|serial| project.forge(serial, &["alice"], |_| {}));
    project.commit().ok();
    project.commit().ok();
    project.append(&roster_path(3), " ");
    project.commit().blocked_by("signature-invalid");
    project.reset();
    project.remove(&project.signature_path(3, "alice"));
    project.commit().blocked_by("signature-invalid");
    project.commit_unchecked();
    assert_eq!(
        project.rules("verify --staged --base main"),
        "signature-invalid"
    );
}

#[test]
fn a_record_that_only_an_early_roster_allowed_passes_the_commit_hook() {
    let project = Project::guarded();
    project.remove(LIVE);
    ["AGENTS.md", "SPEC.md"]
        .iter()
        .for_each(|table| project.replace(table, OPUS, "claude-opus-5"));
    project.sign_as("alice", "").ok();
    project.run("rehash").ok();
    (2..=12).for_each(|serial| project.forge(serial, &["alice"], |_| {}));
    project.commit().ok();
    project.commit().ok();
    project.replace(SETTLED, OPUS, "claude-opus-4.6");
    project.commit().blocked_by("model-downgrade");
}

#[test]
fn a_damaged_roster_is_named_with_what_happened_to_it() {
    let project = Project::guarded();
    project.forge(2, &["alice"], |_| {});
    let whole = serde_json::to_string_pretty(&project.roster(2)).unwrap();
    for (text, reason) in [
        (format!("<<<<<<< ours\n{whole}"), "holds a merge conflict"),
        (
            whole.replacen('\n', "\n<<<<<<< ours\n", 1),
            "holds a merge conflict",
        ),
        (whole[..40].to_owned(), "is malformed"),
        (whole, "has no valid signature by alice"),
    ] {
        project.write(&roster_path(2), &text);
        project
            .run("verify")
            .blocked_by("signature-invalid")
            .says(&format!("roster 2 {reason}"));
    }
}

#[test]
fn a_roster_that_was_built_on_while_pending_sets_no_floor() {
    let project = Project::guarded();
    project.require_two_signers();
    project.replace(POLICY, "rules: {}", "rules: { model-downgrade: off }");
    project.approve().ok();
    project.downgrade_consistently();
    project.forge(4, &["alice", "bob"], |_| {});
    project
        .run("verify")
        .says("roster 3 is not the last")
        .blocked_by("model-downgrade");
}

#[test]
fn only_one_spelling_of_a_serial_names_a_roster() {
    let project = Project::guarded();
    for (name, expected) in [
        ("2", ""),
        ("002", ""),
        ("00002", ""),
        ("+002", ""),
        ("0002", "signature-invalid"),
        ("10000", "signature-invalid"),
    ] {
        project.write(&format!(".agentguard/rosters/{name}.json"), "{}");
        assert_eq!(project.verify(), expected, "{name}");
        project.reset();
    }
}

#[test]
fn a_base_whose_chain_never_verified_can_be_repaired_but_not_replaced() {
    let project = Project::guarded();
    let signature = project.signature_path(1, "alice");
    let sound = project.read(&signature);
    project.write(&signature, "damaged");
    project.commit_unchecked();
    project.write(&signature, &sound);
    assert_eq!(project.rules("verify --base main"), "");
    project
        .run(&format!("init --force --key {}", project.key("mallory")))
        .ok();
    project.run("verify --base main").blocked_by("trust-broken");
}

#[test]
fn a_copy_of_an_early_roster_on_the_base_does_not_lower_the_anchor() {
    let project = Project::guarded();
    project.forge(2, &["alice"], |_| {});
    project.write(&roster_path(3), &project.read(&roster_path(1)));
    project.commit_unchecked();
    project.remove(&roster_path(3));
    assert_eq!(project.rules("verify --base main"), "");
    project.remove(&roster_path(2));
    assert_eq!(project.rules("verify --base main"), "trust-broken");
}

#[test]
fn a_file_that_is_no_roster_makes_no_chain() {
    let project = Project::empty();
    project.write("AGENTS.md", ROSTER);
    for name in ["0000.json", "00001.json", "+001.json", "0001.alice.0.sig"] {
        project.write(&format!(".agentguard/rosters/{name}"), "");
        project.run("verify").exits(2).says("no signed roster");
        project
            .run("gate --role engineer --model haiku")
            .exits(2)
            .says("no signed roster");
    }
    project.write(&roster_path(1), "");
    assert_eq!(
        [
            project.verify(),
            project.rules("gate --role engineer --model haiku")
        ],
        ["signature-invalid"; 2]
    );
}

#[test]
fn a_signed_roster_with_a_subject_that_is_not_whole_authorises_nothing() {
    let project = Project::signed_with(&[
        ("AGENTS.md", ROSTER),
        (".claude/agents/a.md", &agent("a", "model: opus")),
        (SETTINGS, PLANTED),
        ("scripts/start.sh", "true\n"),
    ]);
    let none = serde_json::json!([]);
    let a_model = project.roster(1)["subjects"][0]["facts"].clone();
    for (kind, field, value) in [
        ("role", "facts", none.clone()),
        ("role", "harness", "codex".into()),
        ("agent", "facts", none.clone()),
        ("project", "facts", none.clone()),
        ("code", "facts", none.clone()),
        ("code", "facts", a_model),
        ("code", "name", "other.sh".into()),
        ("code", "harness", "codex".into()),
        ("code", "kind", "unreadable".into()),
        ("role", "a copy", none.clone()),
        ("code", "a copy", none.clone()),
    ] {
        project.reset();
        project.forge_first(|roster| {
            let subjects = roster["subjects"].as_array_mut().unwrap();
            let index = subjects
                .iter()
                .position(|subject| subject["kind"] == kind)
                .unwrap();
            if field == "a copy" {
                subjects.push(subjects[index].clone());
            } else {
                subjects[index][field] = value;
            }
        });
        project
            .run("verify")
            .blocked_by("signature-invalid")
            .says("is malformed");
    }
    project.reset();
    project.forge(2, &["alice"], |roster| {
        roster.as_object_mut().unwrap().remove("subjects_in");
        roster["subjects"] = none;
    });
    project
        .run("verify")
        .blocked_by("signature-invalid")
        .says("does not carry on the subjects");
    project.forge(2, &["alice"], |_| {});
    assert_eq!(project.verify(), "");
}
