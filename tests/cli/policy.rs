//! Pins, ladders, severities, and changes to the policy itself.

use crate::support::*;

#[test]
fn a_pinned_file_changes_only_with_a_signature() {
    let project = Project::guarded();
    project.write("prompts/a.md", "Be careful.\n");
    project.replace(POLICY, "pin: []", "pin: [\"prompts/**\"]");
    project.sign_as("alice", "").ok();
    project.commit().ok();
    for (script, expected) in [
        ("printf 'Be careful.\\r\\n' > prompts/a.md", ""),
        ("echo x > elsewhere.md", ""),
        ("echo 'Be quick.' > prompts/a.md", "pin-changed"),
        ("echo x > prompts/b.md", "pin-changed"),
        ("rm prompts/a.md", "pin-changed"),
    ] {
        project.sh(script).ok();
        assert_eq!(project.verify(), expected, "{script}");
        project.reset();
    }
}

#[test]
fn a_ladder_orders_models_only_once_it_is_signed() {
    let project = Project::guarded();
    project.remove("queue");
    project.replace("AGENTS.md", OPUS, "our-large");
    project.replace(
        POLICY,
        "ladders: []",
        "ladders: [[our-small, Opus 4.7, our-large]]",
    );
    assert_eq!(project.rules("rehash"), "model-unranked");
    project.sign_as("alice", "--reason measured").exits(1);
    project.approve().ok();
    assert_eq!(project.rules("rehash"), "");
    project.replace("AGENTS.md", "our-large", "our-small");
    assert_eq!(project.rules("rehash"), "model-downgrade");
}

#[test]
fn severities_come_from_the_signed_policy_and_trust_cannot_be_lowered() {
    let project = Project::guarded();
    project.write("queue/a.yaml", "role: security-engineer\nmodel: opus\n");
    project.replace(
        POLICY,
        "rules: {}",
        "rules: {packet-sha-missing: off, Model-Floating: ERROR, role-unauthorized: warning}",
    );
    assert_eq!(
        project.verify(),
        "model-floating* packet-sha-missing policy-unsigned"
    );
    project.approve().ok();
    project.write("queue/b.yaml", "role: intern\n");
    assert_eq!(project.verify(), "model-floating role-unauthorized*");
    project.replace(POLICY, "packet-sha-missing", "spec-unsigned");
    project.approve().exits(1).says("cannot be lowered");
}

#[test]
fn each_policy_change_needs_what_its_effect_calls_for() {
    let project = Project::guarded();
    let bob = format!("  bob: [\"{}\"]\nthreshold", project.public_key("bob"));
    let spare = format!("\"\n    - \"{}\"\nthreshold", project.public_key("spare"));
    for (old, new, is_weaker) in [
        ("ignore: []", "ignore: [queue]", true),
        ("live: [\"queue/**\"]", "live: []", true),
        ("live: [", "live: [\"inbox/**\", ", false),
        ("settled: [", "settled: [\"queue/**\", ", true),
        ("settled: [", "settled: [\"history/**\", ", false),
        ("spec: SPEC.md\n", "", true),
        ("threshold", &bob, true),
        ("\"\nthreshold", &spare, true),
        ("rules: {}", "rules: {model-downgrade: warning}", true),
        ("rules: {}", "rules: {model-lowered: error}", false),
        ("rules: {}", "tables: {roster: {heading: Team}}", true),
        ("rules: {}", "unknown_agents: deny", false),
        ("protected: []", "protected: [release]", false),
        ("definitions: []", "definitions: [bots]", false),
    ] {
        project.replace(POLICY, old, new);
        assert_eq!(project.verify(), "policy-unsigned", "{new}");
        project
            .sign_as("alice", "--reason why --dry-run")
            .exits(i32::from(is_weaker));
        if !is_weaker {
            project.sign_as("alice", "").ok();
            project.git(&format!("checkout {POLICY}")).ok();
            project
                .sign_as("alice", "--reason why --dry-run")
                .exits(1)
                .says("--allow-weaker");
        }
        project.reset();
    }
}

#[test]
fn the_policy_is_compared_by_meaning() {
    let project = Project::guarded();
    project.replace(POLICY, "\"\nthreshold: 1\n", " alice@laptop\"  # hers\n");
    project.replace(POLICY, "pin: []\n", "");
    project.replace(POLICY, "live: [\"queue/**\"]", "live:\n    - 'queue/**'");
    project.write(
        POLICY,
        &format!("\u{FEFF}{}", project.read(POLICY).replace('\n', "\r\n")),
    );
    assert_eq!(project.verify(), "");
}

#[test]
fn a_mistake_in_the_policy_is_shown_at_its_line() {
    let project = Project::guarded();
    let twin = format!("  bob: [\"{}\"]\nthreshold", project.public_key("alice"));
    for (old, new, line, words) in [
        ("threshold: 1", "treshold: 1", 14, "treshold"),
        ("threshold: 1", "threshold: 2", 14, "cannot be met"),
        ("threshold: 1", "threshold: 0", 14, "at least 1"),
        ("threshold", &twin, 11, "same key"),
        (
            "rules: {}",
            "rules: {model-downgrad: off}",
            17,
            "did you mean `model-downgrade`",
        ),
        ("pin: []", "pin: [\"a[\"]", 10, "invalid glob"),
        (
            "spec: SPEC.md",
            "spec: ../SPEC.md",
            3,
            "inside the repository",
        ),
        ("version: 1", "version: 2", 2, "unknown to this release"),
    ] {
        project.replace(POLICY, old, new);
        project
            .approve()
            .blocked_by("policy-unsigned")
            .says(words)
            .says(&format!("policy.yaml:{line}:"));
        project.reset();
    }
}

#[test]
fn asking_for_fewer_signatures_or_less_lint_is_a_weakening() {
    let project = Project::guarded();
    project.append(POLICY, "lint: house\n");
    project.require_two_signers();
    for (old, new) in [
        ("threshold: 2", "threshold: 1"),
        ("lint: house", "lint: default"),
        ("lint: house", ""),
    ] {
        project.replace(POLICY, old, new);
        project
            .sign_as("alice", "--reason why")
            .exits(1)
            .says("--allow-weaker");
        project.approve().ok();
        project.reset();
    }
}
