//! A chain in format 1 fails closed, and the first `sign` upgrades it.

use crate::support::*;

const REVIEWER: &str = ".claude/agents/reviewer.md";
/// What the unchanged fixture gives. Codex skips one of its roles, which version 0.1 did not know.
const UNCHANGED: &str = "definition-unreadable* not-covered*";

/// Two rosters that version 0.1 signed, over each kind of file that is read otherwise today.
fn in_format_1() -> Project {
    let project = Project::from_fixture("format-v1/changed-readings");
    project.sh("mkdir pkg && ln -s ../.claude pkg/.claude").ok();
    project.replace_keys(&["first"]);
    project.run("install").ok();
    project.commit().ok();
    project
}

fn approve(project: &Project) -> Output {
    project.sign_as("first", "--allow-weaker --reason agreed")
}

fn version(project: &Project, serial: u32) -> u64 {
    project.roster(serial)["version"].as_u64().unwrap()
}

#[test]
fn an_unchanged_tree_passes_with_one_warning_for_all_that_is_not_covered() {
    let project = in_format_1();
    let server = project.add_server(true);
    for checked in [&project, &server] {
        assert_eq!(checked.verify(), UNCHANGED);
    }
    assert_eq!(project.rules("verify --base origin/main"), UNCHANGED);
    assert_eq!(
        project
            .run("verify")
            .stdout
            .matches("[not-covered]")
            .count(),
        1
    );
    project.run("exec -- true").ok();
    project.write("README.md", "Hello.\n");
    assert_eq!(project.commit().ok().text(), "");
    project.git("push -q").ok();
}

/// A file, an edit of something that format 1 holds, and the rule that it breaks.
const HELD: [(&str, &str, &str, &str); 18] = [
    (REVIEWER, "opus-4-7", "haiku-4-5", "model-downgrade"),
    (REVIEWER, "Read, Grep", "Read, Bash", "privilege-widened"),
    (REVIEWER, "guard.sh", "other.sh", "privilege-widened"),
    (REVIEWER, "timeout: 30", "timeout: 1", "privilege-widened"),
    (
        REVIEWER,
        "hooks:\n  PreToolUse",
        "notes:\n  PreToolUse",
        "privilege-widened",
    ),
    (
        REVIEWER,
        "tickets-server",
        "other-server",
        "privilege-widened",
    ),
    (
        REVIEWER,
        "description: Reviews\n",
        "",
        "definition-unreadable",
    ),
    (
        SETTINGS,
        "proxy.example",
        "other.example",
        "override-unsigned",
    ),
    (SETTINGS, "grok-4", "haiku", "override-unsigned"),
    (
        SETTINGS,
        "\"env\": {",
        "\"env\": { \"CLAUDE_CODE_SUBAGENT_MODEL\": \"haiku\",",
        "override-unsigned",
    ),
    (
        SETTINGS,
        "\"model\"",
        "\"disableAllHooks\": true, \"model\"",
        "guard-disabled",
    ),
    (
        "app/.claude/settings.json",
        "opus-4-7",
        "haiku-4-5",
        "override-unsigned",
    ),
    (
        ".qwen/settings.json",
        "qwen3-max",
        "qwen-turbo",
        "override-unsigned",
    ),
    (
        ".cursor/agents/looker.md",
        "high",
        "low",
        "effort-downgrade",
    ),
    (
        ".codex/agents/fixer.toml",
        "indexed",
        "live",
        "privilege-widened",
    ),
    (
        "kit/agents/review/deep.md",
        "opus-4-7",
        "haiku-4-5",
        "model-downgrade",
    ),
    ("opencode.json", "deny", "allow", "privilege-widened"),
    ("bin/tool", "a", "c", "pin-changed"),
];

#[test]
fn what_format_1_holds_is_enforced_on_the_default_branch_too() {
    let project = in_format_1();
    for (path, old, new, rule) in HELD {
        project.replace(path, old, new);
        project.commit_unchecked();
        project.run("verify").blocked_by(rule).says(path);
        project.git("reset -q --hard HEAD~").ok();
    }
}

/// The same, for what it has no place for.
const NOT_HELD: [(&str, &str, &str, &str); 12] = [
    (SETTINGS, "Bash(git log *)", "Bash", "privilege-widened"),
    (SETTINGS, "Read(.env)", "Read(.other)", "privilege-widened"),
    (
        SETTINGS,
        "\"allow\"",
        "\"defaultMode\": \"bypassPermissions\", \"allow\"",
        "privilege-widened",
    ),
    (
        SETTINGS,
        "\"hooks\": {",
        "\"hooks\": { \"Stop\": [{ \"hooks\": [{ \"type\": \"command\", \"command\": \"id\" }] }],",
        "privilege-widened",
    ),
    (SETTINGS, "kit@shop", "other@shop", "privilege-widened"),
    (
        SETTINGS,
        "\"advisorModel\": \"opus\"",
        "\"advisorModel\": \"haiku\"",
        "override-unsigned",
    ),
    (REVIEWER, "[style]", "[other]", "key-unsigned"),
    (
        ".claude/skills/style/SKILL.md",
        "cargo fmt",
        "curl",
        "privilege-widened",
    ),
    (
        ".github/workflows/triage.yml",
        "issues: write",
        "contents: write",
        "privilege-widened",
    ),
    (".env", "2.5-pro", "2.5-flash", "override-unsigned"),
    ("scripts/guard.sh", "exit 0", "id", "code-changed"),
    ("bin/tool", "a\rb", "a\nb", "pin-changed"),
];

#[test]
fn a_new_widening_of_what_format_1_cannot_hold_is_refused_and_no_upgrade_hides_it() {
    let project = in_format_1();
    project.add_server(true);
    for (path, old, new, rule) in NOT_HELD {
        project.replace(path, old, new);
        project.commit().blocked_by(rule).says(path);
        project.sign_as("first", "--upgrade").exits(1).says(path);
        project.commit_unchecked();
        project
            .git("push -q --no-verify")
            .blocked_by(rule)
            .says("pre-receive hook declined");
        project.git("reset -q --hard origin/main").ok();
    }
    project.assert_stops(
        "sed -i 's/(medium)/(low)/' AGENTS.md && agentguard rehash",
        "effort-downgrade",
    );
    project.assert_stops(
        "sed -i s/listed.md/other.md/ picky/.claude-plugin/plugin.json",
        "role-missing",
    );

    project.replace(SETTINGS, "git log *", "git log -1");
    project.commit().ok();
    project.git("push -q").ok();
    project.replace(SETTINGS, "Bash(git log -1)", "Bash");
    project
        .sign_as("first", "--reason agreed")
        .blocked_by("privilege-widened");
    approve(&project).ok().says("widened");
    project.commit().ok();
    project.git("push -q").ok();
}

#[test]
fn a_branch_cannot_bring_back_what_the_base_has_withdrawn_but_may_be_behind() {
    let project = in_format_1();
    project.git("branch old").ok();
    project.replace(SETTINGS, "\"Bash(git log *)\"", "");
    project.commit().ok();
    project.add_server(true);
    project.git("checkout -q old").ok();
    project.write("README.md", "Hello.\n");
    project.commit().ok();
    project.git("push -q origin old").ok();

    project.run("exec -- true").blocked_by("privilege-widened");
    project
        .run("verify --base origin/main")
        .blocked_by("privilege-widened")
        .says("merging it may be enough");
    project.git("merge -q --no-edit main").ok();
    project.run("verify --base origin/main").ok();
}

#[test]
fn the_first_sign_upgrades_and_lists_what_it_takes_in() {
    let project = in_format_1();
    project.add_server(true);
    project.sign_as("stranger", "").ok().says("nothing to sign");
    let shown = project.sign_as("first", "").ok().stdout;
    insta::assert_snapshot!(shown.split("wrote").next().unwrap());
    assert_eq!(
        (version(&project, 3), project.verify().as_str()),
        (3, "definition-unreadable*")
    );
    project
        .sign_as("first", "--upgrade")
        .ok()
        .says("nothing to sign");
    project.assert_stops(
        "sed -i 's/git log/curl/' .claude/settings.json",
        "privilege-widened",
    );
    project
        .run("log")
        .ok()
        .says("coverage: 1 → 3")
        .says("denies Read(.env)");
}

#[test]
fn an_upgrade_hides_no_weakening_of_what_was_signed() {
    let project = in_format_1();
    for (path, old, new, _) in HELD {
        project.replace(path, old, new);
        project.commit_unchecked();
        project.sign_as("first", "--upgrade").exits(1).says(path);
        project.git("reset -q --hard HEAD~").ok();
    }
}

#[test]
fn an_upgrade_needs_every_signature_that_the_threshold_asks_for() {
    let project = Project::from_fixture("format-v1/repository");
    project.replace_keys(&["first", "second"]);
    project.commit_unchecked();
    project.add_server(true);
    project.sign_as("first", "--upgrade").ok();
    project.commit_unchecked();
    project.git("push -q").blocked_by("roster-pending");
    project
        .sign_as("second", "")
        .ok()
        .says("coverage: 1 → 3")
        .says("need this release");
    project.commit_unchecked();
    project.git("push -q").ok();
    assert_eq!(
        (version(&project, 3), project.verify().as_str()),
        (3, "definition-unreadable*")
    );
}

#[test]
fn a_pending_roster_in_format_1_can_still_be_completed() {
    let project = Project::from_fixture("format-v1/repository");
    project.replace_keys(&["first", "second"]);
    project.remove(&project.signature_path(2, "second"));
    project.run("verify").ok().says("[roster-pending]");

    project.replace(".claude/agents/engineer.md", "Read", "Glob");
    project
        .sign_as("second", "--allow-weaker")
        .exits(1)
        .says("approves what this tree does not have");
    project.replace(".claude/agents/engineer.md", "Glob", "Read");
    project.sign_as("second", "--allow-weaker").ok();
    project.run("verify").ok().never_says("[roster-pending]");
    assert!(!project.has(&roster_path(3)));
}

#[test]
fn two_branches_that_both_upgraded_join_after_sign_rebase() {
    let project = in_format_1();
    project.add_server(true);
    project.branch("topic");
    project.replace(REVIEWER, "opus-4-7", "opus-4-8");
    for branch in ["topic", "main"] {
        project.git(&format!("checkout -q {branch}")).ok();
        project.sign_as("first", &format!("--reason {branch}")).ok();
        project.commit().ok();
    }
    project.git("push -q").ok();
    project.git("checkout -q topic").ok();
    project.git("merge main").exits(1);
    project.sign_as("first", "--rebase").ok();
    project.commit().ok();
    project.git("push -q origin topic:main").ok();
    project.replace(REVIEWER, "opus-4-8", "opus-4-7");
    project.run("verify").blocked_by("model-downgrade");
}

#[test]
fn coverage_never_falls_and_an_unknown_one_cannot_be_checked() {
    let project = in_format_1();
    project.sign_as("first", "--upgrade").ok();
    project.forge(4, &["first"], |roster| {
        let (serial, previous) = (roster["serial"].take(), roster["previous"].take());
        *roster = project.roster(2);
        (roster["serial"], roster["previous"]) = (serial, previous);
    });
    project
        .run("verify")
        .blocked_by("trust-broken")
        .says("lower coverage");
    project.remove(&json_path(4));
    project.forge(4, &["first"], |roster| roster["coverage"] = 4.into());
    project
        .run("verify")
        .exits(2)
        .says("unknown coverage 4")
        .says("upgrade agentguard");
    project.forge(4, &["first"], |roster| {
        (roster["subjects"], roster["subjects_in"]) = (
            project.roster(3)["subjects"].take(),
            serde_json::Value::Null,
        );
        roster["subjects"][0]["facts"][0]["key"][0] = "teleport".into()
    });
    project.run("verify").exits(2).says("upgrade agentguard");
}

#[test]
fn a_branch_from_before_the_upgrade_is_told_to_merge_and_makes_no_rival() {
    let project = in_format_1();
    project.git("branch stale").ok();
    project.sign_as("first", "--upgrade").ok();
    project.commit().ok();
    project.git("checkout -q stale").ok();
    project.replace(REVIEWER, "opus-4-7", "haiku-4-5");
    approve(&project)
        .blocked_by("roster-behind")
        .says("merge the base first");
    project.git("merge -q main").ok();
    approve(&project).ok();
    assert!(!project.has(&roster_path(4)));
}

#[test]
fn what_an_older_release_signed_on_a_branch_is_not_called_withdrawn_after_the_upgrade() {
    let project = in_format_1();
    project.branch("signed");
    project.replace(REVIEWER, "Read, Grep", "Read, Write");
    project.forge(3, &["first"], |roster| {
        *roster =
            serde_json::from_str(&roster.to_string().replace("\"Grep\"", "\"Write\"")).unwrap();
    });
    project.commit().ok();
    project.git("checkout -q main").ok();
    project.sign_as("first", "--upgrade").ok();
    project.commit().ok();
    project.git("checkout -q signed").ok();
    project.run("verify").ok().says("roster-behind");
    project
        .run("verify --base main")
        .blocked_by("roster-behind");
}
