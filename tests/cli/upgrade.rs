//! A chain keeps its format until a signer raises it.

use crate::support::*;

const REVIEWER: &str = ".claude/agents/reviewer.md";
const SETTINGS: &str = ".claude/settings.json";

fn in_format_1() -> Project {
    Project::in_format_1(&[
        (
            REVIEWER,
            &agent(
                "reviewer",
                "model: opus\nskills: [style]\nmcpServers: {db: {env: {TOKEN: x}}}",
            ),
        ),
        (
            SETTINGS,
            r#"{"model": "opus", "permissions": {"deny": ["Bash"]}}"#,
        ),
        (".claude/agents/README.md", "---\ntitle: Agents\n---\n"),
        (
            "agents/helper.agent.md",
            &agent("helper", "model: GPT-5.5\nreasoning-effort: high"),
        ),
        ("bin/tool", "a\rb"),
    ])
}

fn version(project: &Project, serial: u32) -> u64 {
    project.roster(serial)["version"].as_u64().unwrap()
}

#[test]
fn sign_keeps_the_format_and_upgrade_lists_what_it_takes_in() {
    let project = in_format_1();
    project.replace(POLICY, "pin: []", "pin: [bin]");
    project.sign_as("alice", "").ok().says("sign --upgrade");
    project.commit().ok();
    assert_eq!(version(&project, 3), 1);
    project.add_server(true);

    let shown = project
        .sign_as("alice", "--upgrade --reason read")
        .ok()
        .says("need this release")
        .stdout;
    insta::assert_snapshot!(shown.split("wrote").next().unwrap());
    assert_eq!((version(&project, 4), project.verify().as_str()), (2, ""));
    project
        .sign_as("alice", "--upgrade --reason read")
        .ok()
        .says("nothing to sign")
        .never_says("format 1");
    project.assert_stops(
        "sed -i s/Bash/Nothing/ .claude/settings.json",
        "privilege-widened",
    );
    project.assert_stops(
        "sed -i s/high/low/ agents/helper.agent.md",
        "effort-downgrade",
    );
    project
        .run("log")
        .ok()
        .says("coverage: 1 → 2")
        .says("denies Bash");
}

#[test]
fn an_upgrade_hides_no_weakening() {
    let project = in_format_1();
    for (path, old, new, rule) in [
        (REVIEWER, "opus", "haiku", "model-downgrade"),
        (SETTINGS, "Bash", "Nothing", "privilege-widened"),
        (
            REVIEWER,
            "skills:",
            "license: &l MIT\nskills:",
            "definition-unreadable",
        ),
    ] {
        project.replace(path, old, new);
        project.sign_as("alice", "--upgrade").blocked_by(rule);
        project.reset();
    }
}

#[test]
fn what_format_1_cannot_hold_is_refused_with_the_advice_to_upgrade() {
    let project = in_format_1();
    for (old, new, named) in [
        (
            "rules: {}",
            "rules: {key-unsigned: warning}",
            "`key-unsigned`",
        ),
        ("pin: []", "inert: [x]", "`inert`"),
    ] {
        project.replace(POLICY, old, new);
        project
            .approve()
            .blocked_by("policy-unsigned")
            .says(named)
            .says("sign --upgrade");
        project
            .sign_as("alice", "--upgrade --allow-weaker --reason ours --dry-run")
            .ok();
        project.reset();
    }
}

#[test]
fn an_upgrade_needs_every_signature_that_the_threshold_asks_for() {
    let project = in_format_1();
    project.require_two_signers();
    project.add_server(true);
    project.sign_as("alice", "--upgrade").ok();
    project.commit().ok();
    project
        .git("push -q --no-verify")
        .blocked_by("roster-pending");
    project
        .sign_as("bob", "")
        .ok()
        .says("coverage: 1 → 2")
        .says("denies Bash")
        .says("need this release");
    project.commit().ok();
    project.git("push -q").ok();
    assert_eq!((version(&project, 4), project.verify().as_str()), (2, ""));
}

#[test]
fn of_two_branches_that_both_signed_the_upgrade_survives_whichever_lands_first() {
    for upgrades_first in [true, false] {
        let project = in_format_1();
        project.add_server(true);
        let sign = |upgrades: bool| {
            if !upgrades {
                project.replace(REVIEWER, "opus", "fable");
            }
            project
                .sign_as("alice", if upgrades { "--upgrade" } else { "" })
                .ok();
            project.commit().ok();
        };
        project.branch("topic");
        sign(!upgrades_first);
        project.git("checkout -q main").ok();
        sign(upgrades_first);
        project.git("push -q").ok();
        project.git("checkout -q topic").ok();
        project.git("merge main").exits(1);
        project.sign_as("alice", "--rebase").ok();
        project.commit().ok();
        project.git("push -q origin topic:main").ok();
        assert_eq!((version(&project, 4), project.verify().as_str()), (2, ""));
        project.replace(REVIEWER, "fable", "opus");
        project.run("verify").blocked_by("model-downgrade");
    }
}

#[test]
fn coverage_never_falls_and_an_unknown_one_cannot_be_checked() {
    let project = in_format_1();
    project.sign_as("alice", "--upgrade").ok();
    project.forge(4, &["alice"], |roster| {
        let (serial, previous) = (roster["serial"].take(), roster["previous"].take());
        *roster = project.roster(2);
        (roster["serial"], roster["previous"]) = (serial, previous);
    });
    project
        .run("verify")
        .blocked_by("trust-broken")
        .says("lower coverage");
    project.forge(4, &["alice"], |roster| roster["coverage"] = 3.into());
    project
        .run("verify")
        .exits(2)
        .says("unknown coverage 3")
        .says("upgrade agentguard");
    project.forge(4, &["alice"], |roster| {
        roster["subjects"][0]["facts"][0]["key"][0] = "teleport".into()
    });
    project.run("verify").exits(2).says("upgrade agentguard");
}

#[test]
fn an_upgrade_shows_the_lone_carriage_returns_of_a_pinned_file() {
    let project = in_format_1();
    project.write("run.sh", "# first\ncheck\n");
    project.write("other.sh", "true\r\n");
    project.replace(POLICY, "pin: []", "pin: ['*.sh']");
    project.approve().ok();
    project.write("run.sh", "# first\rcheck\n");
    project.commit_unchecked();
    project
        .sign_as("alice", "--upgrade")
        .exits(1)
        .says("--reason");
    project
        .sign_as("alice", "--upgrade --reason seen")
        .ok()
        .says("-check")
        .never_says("other.sh");
}
