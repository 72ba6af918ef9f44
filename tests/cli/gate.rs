//! `gate`, and the library that answers the same question.

use agentguard::{Guard, Request, Rule};

use crate::support::*;

#[test]
fn a_role_and_model_are_held_to_the_roster() {
    let project = Project::guarded();
    project.write("queue/broken.yaml", "the gate never reads this");
    let (hash, wrong) = (project.hash(), "0".repeat(64));
    for (flags, expected) in [
        (
            format!("Security+Engineer --model claude-opus-4-7 --effort max --sha {hash} --exact"),
            "",
        ),
        (
            format!("security-engineer --model {OPUS} --sha {wrong}"),
            "packet-sha-mismatch",
        ),
        (
            format!("security-engineer --model {OPUS} --effort low"),
            "effort-downgrade",
        ),
        ("security-engineer --model sonnet".into(), "model-downgrade"),
        ("security-engineer --model inherit".into(), "model-unpinned"),
        (
            "security-engineer --model claude-opus-5".into(),
            "model-above-roster*",
        ),
        (
            "security-engineer --model claude-opus-5 --exact".into(),
            "model-above-roster",
        ),
        (
            "engineer --model claude-haiku-4.5".into(),
            "model-fallback*",
        ),
        ("intern --model opus".into(), "role-unauthorized"),
        ("engin\u{435}er --model opus".into(), "role-unauthorized"),
    ] {
        assert_eq!(
            project.rules(&format!("gate --role {flags}")),
            expected,
            "{flags}"
        );
    }
}

#[test]
fn a_packet_comes_from_a_file_or_standard_input() {
    let project = Project::guarded();
    assert_eq!(project.rules(&format!("gate {LIVE}")), "");
    let packet = project.read(LIVE);
    project
        .feed("gate", &format!("Do this:\n```yaml\n{packet}```\n"))
        .ok();
    project
        .feed("gate -", &packet.replace(OPUS, SONNET))
        .blocked_by("model-downgrade")
        .says("<stdin>:4:8");
    project
        .feed("gate -", "role: engineer\n")
        .blocked_by("packet-sha-missing");
    project
        .feed("gate -", &packet.replace("role:", "for:"))
        .blocked_by("role-unauthorized");
    project.feed("gate -", "").blocked_by("packet-unreadable");
    project.run("gate nowhere.yaml").exits(2);
}

#[test]
fn an_edited_roster_or_a_pending_one_authorises_nothing() {
    let project = Project::guarded();
    project.require_two_signers();
    let question = format!("gate --role security-engineer --model {SONNET}");
    project.lower_floor();
    assert_eq!(project.rules(&question), "model-downgrade");
    assert_eq!(
        project.rules("gate --role engineer --model claude-sonnet-4.5"),
        "model-downgrade"
    );
    project.approve().ok();
    assert_eq!(project.rules(&question), "model-downgrade roster-pending*");
    project.sign_as("bob", "--allow-weaker").ok();
    assert_eq!(project.rules(&question), "");
    project
        .run(&format!("init --force --key {}", project.key("mallory")))
        .ok();
    project.run(&question).blocked_by("trust-broken");
}

#[test]
fn a_guard_follows_the_repository_and_can_be_shared_between_threads() {
    let project = Project::guarded();
    let guard = Guard::open(project.dir.join("queue")).unwrap();
    let request = Request::new("security-engineer", OPUS)
        .effort("max")
        .sha(project.hash())
        .exact();
    assert!(std::thread::scope(|scope| scope
        .spawn(|| guard.check(&request).unwrap().is_allowed())
        .join()
        .unwrap()));
    assert_eq!(
        guard
            .clone()
            .trusting(&"0".repeat(64))
            .unwrap()
            .check(&request)
            .unwrap()
            .findings()[0]
            .rule,
        Rule::TrustBroken
    );
    project.downgrade_consistently();
    let refusal = guard.check_packet(project.read(LIVE)).unwrap();
    let finding = &refusal.findings()[0];
    assert_eq!(
        (
            finding.rule,
            finding.expected.as_deref(),
            refusal.is_allowed()
        ),
        (Rule::ModelDowngrade, Some(OPUS), false)
    );
    assert!(
        Guard::open(&Project::empty().dir)
            .unwrap_err()
            .help()
            .unwrap()
            .contains("init")
    );
}

#[test]
fn the_basic_calls_fail_on_what_they_cannot_read() {
    let project = Project::folder();
    let path = project.dir.join("AGENTS.md");
    assert!(
        agentguard::load_agents_manifest(&path).is_err()
            && agentguard::validate_agent_in_roster("a", "b", &path).is_err()
    );
    project.write(
        "AGENTS.md",
        &format!("{ROSTER}<!-- | Engineer | haiku | | | -->\n"),
    );
    assert!(
        agentguard::load_agents_manifest(&path)
            .unwrap_err()
            .to_string()
            .contains("AGENTS.md:11:")
    );
    assert!(!agentguard::verify_sha_matches(
        "model_verification_sha:\n",
        ""
    ));
}

#[test]
fn a_request_is_held_to_an_upgrade_that_is_not_yet_signed() {
    let path = ".cursor/agents/scout.md";
    let project = Project::signed_with(&[
        ("AGENTS.md", ROSTER),
        (
            path,
            &agent("scout", &format!("model: {OPUS}[effort=high]")),
        ),
    ]);
    for (role, file) in [("scout", path), ("security-engineer", "AGENTS.md")] {
        let question = format!("gate --role {role} --model {OPUS}");
        assert_eq!(project.rules(&question), "");
        project.replace(file, OPUS, "claude-opus-5");
        project.run("rehash").ok();
        assert_eq!(project.rules(&question), "model-downgrade");
    }
}

#[test]
fn only_a_handback_that_names_no_model_may_name_no_role() {
    let project = Project::guarded();
    let send = |lines: &str| {
        project
            .feed(
                "gate --format json",
                &format!("{lines}\nmodel_verification_sha: {}\n", project.hash()),
            )
            .rules()
    };
    assert_eq!(send("type: HANDBACK"), "");
    assert_eq!(send("type: HANDBACK\nmodel: haiku"), "role-unauthorized");
    assert_eq!(send("type: DELEGATE"), "role-unauthorized");
}
