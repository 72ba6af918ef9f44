//! Queues: what blocks a packet, stamping, adoption, and queues outside the repository.

use crate::support::*;

#[test]
fn each_fault_in_a_packet_is_blocked_and_its_nearest_legitimate_twin_passes() {
    let project = Project::guarded();
    let (hash, wrong) = (project.hash(), "0".repeat(64));
    let fill = |text: &str| {
        text.replace("GOOD", &format!("model_verification_sha: {hash}"))
            .replace("BAD", &format!("model_verification_sha: {wrong}"))
    };
    let json = |hash: &str| {
        format!(r#"{{"type": "DELEGATE", "role": "engineer", "model_verification_sha": "{hash}"}}"#)
    };
    for (name, text, expected) in [
        ("a.yaml", "role: engineer\nGOOD\n", ""),
        ("a.yaml", "role: engineer\n", "packet-sha-missing"),
        ("a.yaml", "role: engineer\nBAD\n", "packet-sha-mismatch"),
        (
            "a.yaml",
            "role: engineer\nmodel_verification_sha: soon\n",
            "packet-sha-mismatch",
        ),
        (
            "a.yaml",
            "role: engineer\nx:\n  GOOD\n",
            "packet-sha-missing",
        ),
        (
            "a.yaml",
            "role: Security_Engineer\nmodel: Opus 4.7\neffort: max\nGOOD\n",
            "",
        ),
        (
            "a.yaml",
            "role: security-engineer\nmodel: claude-opus-4.6\nGOOD\n",
            "model-downgrade",
        ),
        (
            "a.yaml",
            "role: security-engineer\nmodel: claude-opus-4.8\nGOOD\n",
            "model-above-roster*",
        ),
        (
            "a.yaml",
            "role: security-engineer\nmodel: auto\nGOOD\n",
            "model-unpinned",
        ),
        (
            "a.yaml",
            "role: security-engineer\nmodel: gpt-6-astra\nGOOD\n",
            "model-unranked",
        ),
        (
            "a.yaml",
            "role: security-engineer\nmodel: opus\nGOOD\n",
            "model-floating*",
        ),
        (
            "a.yaml",
            "role: security-engineer\neffort: high\nGOOD\n",
            "effort-downgrade",
        ),
        (
            "a.yaml",
            "role: engineer\nmodel: claude-haiku-4.5\nGOOD\n",
            "model-fallback*",
        ),
        (
            "a.yaml",
            "role: engineer\nmodel: claude-haiku-3.5\nGOOD\n",
            "model-downgrade",
        ),
        ("a.yaml", "role: intern\nGOOD\n", "role-unauthorized"),
        ("a.yaml", "type: DELEGATE\nGOOD\n", "role-unauthorized"),
        (
            "a.yaml",
            "type: HANDBACK\ntask_id: t1\nmodel_used: claude-opus-4.7\nGOOD\n",
            "",
        ),
        (
            "a.yaml",
            "type: HANDBACK\ntask_id: t1\nmetrics:\n  model_used: haiku\nGOOD\n",
            "model-downgrade",
        ),
        (
            "a.yaml",
            "type: HANDBACK\ntask_id: other\nmodel_used: haiku\nGOOD\n",
            "role-unauthorized",
        ),
        ("a.yaml", "type: HANDBACK\ntask_id: other\nGOOD\n", ""),
        (
            "a.yaml",
            "type: HANDBACK\nrole: engineer\neffort: high\neffort_actual: low\nGOOD\n",
            "effort-downgrade",
        ),
        (
            "a.yaml",
            "type: HANDBACK\ntask_id: t1\nmetrics:\n  effort_actual: high\nGOOD\n",
            "effort-downgrade",
        ),
        (
            "a.yaml",
            "type: HANDBACK\nrole: engineer\nmetrics:\n  a: b: c\n  effort_used: low (no budget)\nGOOD\n",
            "effort-downgrade",
        ),
        (
            "a.yaml",
            "type: HANDBACK\nrole: engineer\neffort: low\neffort_actual: max\nGOOD\n",
            "effort-downgrade",
        ),
        (
            "a.yaml",
            "type: HANDBACK\nrole: engineer\neffort: high\neffort_actual: max\nGOOD\n",
            "",
        ),
        (
            "a.yaml",
            "type: HANDBACK\nrole: engineer\neffort_actual: 2 hours\nGOOD\n",
            "",
        ),
        (
            "a.yaml",
            "type: HANDBACK\nrole: engineer\neffort_actual: {hours: 2}\nGOOD\n",
            "",
        ),
        (
            "a.yaml",
            "type: HANDBACK\nrole: engineer\nmodel_actual: claude-haiku-3.5\nGOOD\n",
            "model-downgrade",
        ),
        (
            "a.yaml",
            "role: engineer\n!!merge <<: {model: haiku}\nGOOD\n",
            "packet-ambiguous",
        ),
        (
            ".a.yaml",
            "<<: {role: engineer, model: haiku}\n",
            "packet-ambiguous",
        ),
        (
            "a.yaml",
            "role: engineer\nfirst: &a {x: 1}\nsecond: {<<: *a}\nGOOD\n",
            "",
        ),
        ("a.yaml", "---\nrole: engineer\nGOOD\n---\n", ""),
        (
            "a.yaml",
            "---\nrole: engineer\nBAD\n---\n",
            "packet-sha-mismatch",
        ),
        (
            "a.yaml",
            "role: engineer\nGOOD\n---\nrole: engineer\nBAD\n",
            "packet-sha-mismatch",
        ),
        ("a.yaml", "note: \"a\" b\nrole: engineer\nGOOD\n", ""),
        (
            "a.yaml",
            "note: \"a\" b\nrole: engineer\nBAD\n",
            "packet-sha-mismatch",
        ),
        ("a.yaml", "role: engineer\nBAD\nGOOD\n", "packet-ambiguous"),
        ("a.yaml", "role: engineer\nGOOD\nGOOD\n", ""),
        ("a.json", &json(&hash), ""),
        ("a.json", &json(&wrong), "packet-sha-mismatch"),
        (
            "a.md",
            "---\nrole: engineer\nGOOD\n---\n# Task\n```\nmodel: haiku\n```\n",
            "",
        ),
        (
            "a.md",
            "---\nrole: engineer\nBAD\n---\n# Task\n",
            "packet-sha-mismatch",
        ),
        (
            "deep/er/a:b.YAML",
            "role: engineer\nBAD\n",
            "packet-sha-mismatch",
        ),
        (
            "../../Queue/a",
            "role: engineer\nBAD\n",
            "packet-sha-mismatch",
        ),
        ("a.yaml", "Just some words.\n", "packet-unreadable"),
        ("README.md", "Just some words.\n", ""),
        (".a.yaml", "role: engineer\n", "packet-sha-missing"),
        ("../done/a.yaml", "role: engineer\n", "packet-sha-missing"),
        ("../done/SPAN-1.yaml", "role: engineer\n", ""),
        ("SPAN-1.yaml", "role: engineer\n", "packet-sha-missing"),
        ("a.agentguard-tmp", "role: engineer\n", "packet-sha-missing"),
    ] {
        project.write(&format!("queue/incoming/{name}"), &fill(text));
        project.git("add -A").ok();
        assert_eq!(
            (
                project.verify().as_str(),
                project.rules("verify --staged").as_str()
            ),
            (expected, expected),
            "{name}: {text}"
        );
        project.reset();
    }
}

#[test]
fn a_live_packet_goes_stale_and_a_settled_one_does_not() {
    let project = Project::guarded();
    project.append("AGENTS.md", "More.\n");
    project.run("rehash --no-restamp").ok();
    let report = project.run("verify --format json");
    assert_eq!(
        (
            report.rules().as_str(),
            &report.json()["findings"][0]["path"]
        ),
        ("packet-sha-stale", &LIVE.into())
    );
    assert_eq!(
        report.json()["checked"],
        serde_json::json!({ "roles": 2, "packets": 2, "definitions": 0 })
    );
    project.run("rehash").ok();
    assert_eq!(project.verify(), "");
    project.run("rehash").ok().says("already up to date");
}

#[test]
fn a_settled_packet_needs_only_to_have_been_allowed_once() {
    let project = Project::guarded();
    project.remove(LIVE);
    for version in ["4.8", "5", "5.5", "5.6"] {
        for table in ["AGENTS.md", "SPEC.md"] {
            let text = project.read(table);
            let floor = text
                .split([' ', '|'])
                .find(|word| word.starts_with("claude-opus"))
                .unwrap();
            project.replace(table, floor, &format!("claude-opus-{version}"));
        }
        project.sign_as("alice", "").ok();
        project.run("rehash").ok();
        project.commit().ok();
    }
    project.replace(SETTLED, OPUS, "claude-opus-4.6");
    assert_eq!(project.verify(), "model-downgrade");
    project.reset();
    project.replace(SETTLED, "security-engineer", "intern");
    assert_eq!(project.verify(), "role-unauthorized");
}

#[test]
fn rehash_lists_the_packets_that_no_longer_pass_and_leaves_them_alone() {
    let project = Project::guarded();
    project.write(
        "queue/incoming/forged.yaml",
        &format!(
            "role: engineer\nmodel_verification_sha: {}\n",
            "0".repeat(64)
        ),
    );
    project.write(
        "queue/incoming/fine.yaml",
        &project.packet("DELEGATE", "engineer", "claude-sonnet-4.5"),
    );
    let before = [LIVE, "queue/incoming/forged.yaml"].map(|path| project.read(path));
    project.replace("AGENTS.md", OPUS, "claude-opus-5");
    let record = project.read(RECORD);
    project
        .run("rehash --dry-run")
        .exits(1)
        .says("would write queue/incoming/fine.yaml");
    assert_eq!(project.read(RECORD), record);
    assert_eq!(
        project.rules("rehash"),
        "model-downgrade packet-sha-mismatch"
    );
    assert_eq!(
        [LIVE, "queue/incoming/forged.yaml"].map(|path| project.read(path)),
        before
    );
    assert!(
        project
            .read("queue/incoming/fine.yaml")
            .contains(&project.hash())
    );
}

#[test]
fn rehash_recovers_the_hashes_of_a_deleted_record() {
    let project = Project::guarded();
    project.append("AGENTS.md", "More.\n");
    project.remove(RECORD);
    project.run("rehash").ok();
    assert_eq!(project.verify(), "");
}

#[test]
fn stamp_keeps_every_other_byte_and_refuses_what_would_not_pass() {
    let project = Project::guarded();
    let invalid = "\u{FEFF}type: DELEGATE\r\nscope: \"this\" and: that\r\nrole: engineer # ours\r\nsteps:\r\n  1. look";
    project.write("queue/incoming/a.yaml", invalid);
    project.write(
        "queue/incoming/weak.yaml",
        "role: security-engineer\nmodel: haiku\n",
    );
    project.write(
        "queue/incoming/back.yaml",
        "type: HANDBACK\ntask_id: t1\nmodel_used: claude-opus-4.7\n",
    );
    project
        .at("queue/incoming")
        .run("stamp a.yaml weak.yaml back.yaml")
        .blocked_by("model-downgrade");
    assert_eq!(
        project.read("queue/incoming/a.yaml").replace(
            &format!("model_verification_sha: {}\r\n", project.hash()),
            ""
        ),
        invalid
    );
    assert_eq!(
        project.read("queue/incoming/weak.yaml"),
        "role: security-engineer\nmodel: haiku\n"
    );
    project.remove("queue/incoming/weak.yaml");
    assert_eq!(project.verify(), "");
    project
        .run("stamp nowhere.yaml")
        .exits(2)
        .says("nowhere.yaml");

    project.append("AGENTS.md", "More.\n");
    assert_eq!(project.rules(&format!("stamp {LIVE}")), "hash-stale");
    project.run("rehash").ok();
    let settled = project.read(SETTLED);
    project
        .run(&format!("stamp {SETTLED}"))
        .exits(1)
        .says("never rewritten");
    assert_eq!(project.read(SETTLED), settled);
}

#[test]
fn years_of_unstamped_packets_are_adopted_as_they_are() {
    let project = Project::empty();
    project.write("AGENTS.md", ROSTER);
    for number in 0..300 {
        project.write(
            &format!("artifacts/queue/done/{number}.yaml"),
            &format!("role: retired-{number}\nmodel: gpt-4\nx: \"a\" b\n"),
        );
    }
    project.write("artifacts/queue/incoming/open.yaml", "role: engineer\n");
    project.commit().ok();
    project
        .init("")
        .exits(1)
        .says("--adopt")
        .says("more packet-sha-missing");
    assert_eq!(project.git("status --porcelain").stdout, "");
    project.init("--adopt").ok().says("301 legacy packets");
    assert_eq!(project.verify(), "packet-legacy*");
    project
        .git("mv artifacts/queue/incoming/open.yaml artifacts/queue/done/")
        .ok();
    project.replace(POLICY, "pin: []", "pin: [prompts]");
    project.sign_as("alice", "").ok();
    assert_eq!(project.commit().ok().text(), "");
    project.append("artifacts/queue/done/7.yaml", "more: 1\n");
    assert_eq!(project.verify(), "packet-sha-missing");
}

#[test]
fn queues_outside_the_repository_are_checked_and_restamped() {
    let project = Project::guarded();
    project.add_server(false);
    project.write(
        "../queue/session/incoming/a.yaml",
        &project.packet("DELEGATE", "security-engineer", OPUS),
    );
    project.write("../queue/session/done/old.yaml", "role: long-gone\n");
    assert_eq!(
        project.rules("verify-queue ../queue"),
        "packet-sha-missing*"
    );
    project
        .run("verify-queue ../nowhere")
        .exits(2)
        .says("nowhere");

    project.sh("git config agentguard.queue '~/queue' && git config --add agentguard.queue '~/nowhere'").ok();
    project.append("AGENTS.md", "More.\n");
    project.run("rehash").ok().says("~/nowhere");
    assert!(
        project
            .read("../queue/session/incoming/a.yaml")
            .contains(&project.hash())
    );
    project.commit().ok();
    project.replace("../queue/session/incoming/a.yaml", OPUS, SONNET);
    assert_eq!(
        (
            project.verify().as_str(),
            project.rules("verify-queue").as_str()
        ),
        ("", "model-downgrade packet-sha-missing*")
    );
    project
        .git("push -q")
        .blocked_by("model-downgrade")
        .says("model: claude-sonnet-4.6");
}

#[test]
fn a_fallback_that_only_the_working_roster_lists_must_meet_the_floor() {
    let project = Project::guarded();
    project.remove("queue");
    project.replace(
        "AGENTS.md",
        "claude-opus-4.7 | max | —",
        "claude-opus-5 | max | claude-opus-4.8, haiku",
    );
    for (model, rule) in [
        ("claude-opus-4.8", "model-fallback"),
        (OPUS, "model-downgrade"),
        ("haiku", "model-downgrade"),
    ] {
        project.write(
            LIVE,
            &project.packet("DELEGATE", "security-engineer", model),
        );
        let report = project.run("verify --format json").json();
        let findings = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["path"] == LIVE);
        assert_eq!(
            findings.map(|finding| &finding["rule"]).collect::<Vec<_>>(),
            [rule],
            "{model}"
        );
    }
}

#[test]
fn a_working_alias_leaves_the_version_to_the_floor() {
    let project = Project::guarded();
    project.replace("AGENTS.md", OPUS, "opus");
    assert_eq!(project.rules("rehash"), "model-floating*");
    project.replace(LIVE, OPUS, "claude-opus-4.6");
    assert_eq!(project.verify(), "model-downgrade model-floating*");
}

#[test]
fn only_a_delegate_lends_its_role_to_a_handback() {
    let project = Project::guarded();
    let hash = format!("model_verification_sha: {}\n", project.hash());
    project.write(
        "queue/a.yaml",
        &format!("type: HANDBACK\ntask_id: t2\nmodel_used: {SONNET}\n{hash}"),
    );
    for (kind, expected) in [
        ("HANDBACK", "role-unauthorized"),
        ("DELEGATE", "model-above-roster*"),
    ] {
        project.write(
            "queue/b.yaml",
            &format!("type: {kind}\ntask_id: t2\nrole: engineer\n{hash}"),
        );
        assert_eq!(project.verify(), expected);
    }
}

#[test]
fn a_queue_cannot_be_checked_without_a_roster() {
    let project = Project::signed_with(&[(".claude/agents/a.md", &agent("a", "model: opus"))]);
    project.write("../queue/a.yaml", "role: a\nmodel: haiku\n");
    project.run("verify-queue").ok();
    project
        .run("verify-queue ../queue")
        .exits(2)
        .says("names no role table");
}

#[test]
fn stamp_tells_live_from_settled_by_the_policy_and_elsewhere_by_the_folder() {
    let project = Project::guarded();
    let stale = project.read(LIVE);
    project.append("AGENTS.md", "More.\n");
    project.run("rehash").ok();
    for (path, code) in [
        ("queue/a/done/x.yaml", 0),
        ("../out/incoming/x.yaml", 0),
        ("../out/done/x.yaml", 1),
    ] {
        project.write(path, &stale);
        project.run(&format!("stamp {path}")).exits(code);
        assert_eq!(project.read(path) == stale, code == 1, "{path}");
    }
}

#[test]
fn a_glob_names_every_queue_folder_that_it_matches() {
    let project = Project::guarded();
    let weak = project.packet("DELEGATE", "security-engineer", SONNET);
    project.write(
        "../.copilot/queue/monday/incoming/a.yaml",
        &project.packet("DELEGATE", "security-engineer", OPUS),
    );
    project.write("../.copilot/queue/notes.txt", "No folder, so no queue.");
    project.write("../[old]/incoming/a.yaml", &weak);
    project
        .sh("git config agentguard.queue '~/.copilot/queue/*/'")
        .ok();
    project
        .run("verify-queue")
        .ok()
        .says("3 packets")
        .never_says("does not exist");
    project.write("../.copilot/queue/tuesday/incoming/a.yaml", &weak);
    assert_eq!(project.rules("verify-queue"), "model-downgrade");
    project.git("config --unset agentguard.queue").ok();
    for (named, expected) in [
        ("~/.copilot/queue/m*", ""),
        ("../.copilot/**/tues*", "model-downgrade"),
        ("../[old]", "model-downgrade"),
    ] {
        assert_eq!(
            project.rules(&format!("verify-queue {named}")),
            expected,
            "{named}"
        );
    }
    project
        .run("verify-queue ~/.copilot/queue/x*")
        .exits(2)
        .says("does not exist");
}
