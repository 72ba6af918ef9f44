//! Each binary opens what the other wrote.

use super::*;

#[test]
fn today_opens_all_that_the_release_wrote() {
    let release = adopted_by_the_release(&[]);
    release.require_two_signers();
    release.append("AGENTS.md", "More.\n");
    release.run("rehash").ok();
    release.write("queue/incoming/next.yaml", "role: engineer\n");
    release.run("stamp queue/incoming/next.yaml").ok();
    let sync = "openclaw sync --dir bots --config ~/claw/config.json --workspace-base ~/claw/work";
    release.run(sync).ok();
    release.write_script(
        "../runner",
        r#"echo '{"persona": "design", "examined": 2, "findings": []}'"#,
    );
    let review = "red-team AGENTS.md --runner ../runner --auto --lenses design";
    release.run(review).ok();
    release.commit().ok();
    let stored = release
        .sh("cat ../claw/.config.json.* ../claw/config.json")
        .ok()
        .stdout;

    let today = release.with_binary(BINARY);
    assert_eq!(today.verify(), "");
    results::assert_extends(
        &today.run("log --format json").ok().json(),
        &release.run("log --format json").ok().json(),
        "log",
    );
    today.sign_as("alice", "").ok().says("nothing to sign");
    today.run("rehash").ok().says("already up to date");
    today
        .run("stamp queue/incoming/next.yaml")
        .ok()
        .says("already up to date");
    // Its shims are brought up to date, and are not taken for edited ones.
    today
        .run("install")
        .ok()
        .says("wrote .git/hooks/pre-commit");
    today.sibling("server.git").run("install").ok();
    today.commit().ok();
    // The entry for typed skills is new, and needs no key.
    today.run("install --claude-code").ok();
    assert_eq!(today.verify(), "");
    today.commit().ok();
    today
        .run("install --claude-code")
        .ok()
        .says("already installed");
    today
        .sibling("server.git")
        .run("install")
        .ok()
        .says("already installed");
    today.git("push -q").ok();
    today.run(sync).ok();
    assert_eq!(
        today
            .sh("cat ../claw/.config.json.* ../claw/config.json")
            .stdout,
        stored
    );
    today.write_script("../runner", "exit 1");
    assert_eq!(
        today
            .run(&format!("{review} --resume --format json"))
            .ok()
            .json()["complete"],
        true
    );
    // The report is written anew from the record, which stays as it was.
    assert_eq!(
        today.git("status --porcelain").stdout,
        " M docs/red-team/agents-01/CONSOLIDATED-REPORT.md\n"
    );
}

/// The release's hooks, its `verify` and its server all take the working tree as it is.
#[track_caller]
fn assert_the_release_accepts(release: &Project) {
    release.run("verify").ok();
    release.commit().ok();
    release.git("push -q").ok();
}

#[test]
fn the_release_accepts_what_today_writes_into_its_chain() {
    let release = adopted_by_the_release(&[]);
    let today = release.with_binary(BINARY);
    today.append("AGENTS.md", "More.\n");
    today.run("rehash").ok();
    today.write("queue/incoming/next.json", r#"{"role": "engineer"}"#);
    today.run("stamp queue/incoming/next.json").ok();
    assert_the_release_accepts(&release);

    for table in ["SPEC.md", "AGENTS.md"] {
        today.replace(table, "| max |", "| high |");
    }
    today.replace(REVIEWER, "Grep", "Bash");
    today.replace(SETTINGS, "proxy.example", "other.example");
    today.write(
        ".claude/agents/security-engineer.md",
        &agent("security-engineer", "model: claude-opus-4-8"),
    );
    today.append("prompts/review.txt", "And kind.\n");
    today.replace(POLICY, "protected: []", "protected: [\"release/*\"]");
    today.approve().ok();
    today.run("rehash").ok();
    assert_the_release_accepts(&release);
    release.sign_as("alice", "").ok().says("nothing to sign");

    // Each co-signs what the other began.
    today.require_two_signers();
    for (first, second, effort) in [(&today, &release, "xhigh"), (&release, &today, "max")] {
        first.write(
            REVIEWER,
            &agent(
                "engineer",
                &format!("model: claude-opus-4-7\neffort: {effort}\ntools: Read"),
            ),
        );
        first.approve().ok();
        second
            .sign_as("bob", "--allow-weaker")
            .ok()
            .says("signed roster");
        assert_the_release_accepts(&release);
    }
}

#[test]
fn files_that_today_would_read_otherwise_stay_as_the_release_signed_them() {
    let copilot = |name: &str| {
        agent(
            name,
            "model: GPT-5.5\nreasoning-effort: high\ntools: [read]",
        )
    };
    let release = adopted_by_the_release(&[
        ("agents/helper.agent.md", &copilot("Helper")),
        ("site/agents.md", "---\nid: agents\ntitle: Agents\n---\n"),
        (
            "site/api/agents.md",
            "---\nid: api\ntitle: Agents\ndescription: The API\n---\n",
        ),
        (
            "AGENTS.md",
            &ROSTER.replace("haiku-4.5", "haiku-4.5 (medium)"),
        ),
    ]);
    let today = release.with_binary(BINARY);
    assert_eq!(today.verify(), "definition-unreadable* effort-downgrade*");
    today.replace("AGENTS.md", "(medium)", "(low)");
    today.run("rehash").blocked_by("effort-downgrade");
    today.reset();

    today.write("agents/second.agent.md", &copilot("Second"));
    today.approve().ok().says("sign --upgrade");
    assert_eq!(today.verify(), "definition-unreadable* effort-downgrade*");
    assert_the_release_accepts(&release);
    today.append("site/agents.md", "More.\n");
    assert_eq!(today.verify(), "effort-downgrade*");
}

#[test]
fn a_server_on_the_release_says_that_it_is_too_old_for_an_upgraded_chain() {
    let release = adopted_by_the_release(&[]);
    let today = release.with_binary(BINARY);
    today
        .sign_as("alice", "--upgrade")
        .ok()
        .says("need this release")
        .never_says("weaker");
    assert_eq!(today.verify(), "");
    today.commit().ok();
    // The server's hook runs whichever binary the pusher's PATH has.
    let before = release.sibling("server.git").id_of("main");
    let refusal = release
        .git("push -q --no-verify")
        .exits(1)
        .says("pre-receive hook declined");
    refusal
        .says("unknown format version 2")
        .says("upgrade agentguard");
    assert_eq!(release.sibling("server.git").id_of("main"), before);
    today.git("push -q").ok();
    today.assert_stops(
        "sed -i 's/^effort/skills: [x]\\n&/' .claude/agents/*",
        "key-unsigned",
    );
}

#[test]
fn options_that_the_releases_manual_had_people_write_into_its_hook_are_kept() {
    let release = adopted_by_the_release(&[]);
    let server = release.sibling("server.git").with_binary(BINARY);
    server.replace(
        "hooks/pre-receive",
        "hook pre-receive",
        "hook pre-receive --each-commit",
    );
    server.replace(
        "hooks/pre-receive",
        "\n\n",
        &format!("\nexport AGENTGUARD_TRUST={}\n", release.digest(1)),
    );
    server.run("install").ok();
    server.run("status").ok().says(&format!(
        "--each-commit is on, and --trust is {}",
        release.digest(1)
    ));
}
