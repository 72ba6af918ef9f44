//! The main job: a downgrade cannot be committed or pushed, and ordinary work can.

use crate::support::*;

#[test]
fn a_downgrade_is_reported_with_its_rule_place_and_fix() {
    let project = Project::guarded();
    project.replace("AGENTS.md", OPUS, SONNET);
    project.commit().blocked_by("model-downgrade");
    let report = project.run("rehash").exits(1);
    insta::assert_snapshot!(format!(
        "{}\n{}",
        report.stdout,
        project.run("rehash --format json").stdout
    ));
}

#[test]
fn weakenings_of_the_roster_are_blocked_and_rehash_refuses_them() {
    let project = Project::guarded();
    let row = "| Engineer | claude-sonnet-4.5 | high | claude-haiku-4.5 |\n";
    for (old, new, rule) in [
        (OPUS, SONNET, "model-downgrade"),
        (OPUS, "claude-opus-4.6", "model-downgrade"),
        (OPUS, "claude-opus-99", "model-unranked"),
        (OPUS, "gpt-6-astra", "model-unranked"),
        (OPUS, "inherit", "model-unpinned"),
        (OPUS, "", "model-unpinned"),
        ("claude-sonnet-4.5", "claude-haiku-4.5", "model-downgrade"),
        ("| max |", "| high |", "effort-downgrade"),
        ("| max |", "| — |", "effort-downgrade"),
        ("max | —", "max | 4.6", "model-downgrade"),
        (row, "", "role-missing"),
        (
            row,
            &format!("{row}| Intern | claude-haiku-4.5 | low | |\n"),
            "role-unauthorized",
        ),
        (
            row,
            &format!("{row}| security_engineer | haiku | max | |\n"),
            "table-ambiguous",
        ),
        (
            "Closing",
            "<!-- | Security Engineer | haiku | max | | -->\nClosing",
            "table-ambiguous",
        ),
        (ROSTER, "", "table-unreadable"),
    ] {
        project.replace("AGENTS.md", old, new);
        assert_eq!(project.rules("rehash"), rule, "{new}");
        project.commit().blocked_by(rule);
        project.reset();
    }
}

#[test]
fn rewriting_the_record_and_every_packet_does_not_help() {
    let project = Project::guarded();
    project.downgrade_consistently();
    assert_eq!(project.verify(), "model-downgrade");
    project.replace("SPEC.md", OPUS, SONNET);
    assert_eq!(project.verify(), "model-downgrade spec-unsigned");
    project.commit().blocked_by("spec-unsigned");
}

#[test]
fn a_new_chain_under_another_key_is_blocked() {
    let project = Project::guarded();
    project.lower_floor();
    project
        .run(&format!("init --force --key {}", project.key("mallory")))
        .ok();
    project
        .commit()
        .blocked_by("trust-broken")
        .blocked_by("model-downgrade");
}

#[test]
fn pointing_the_policy_elsewhere_or_deleting_the_guard_is_blocked() {
    let project = Project::guarded();
    project.write("DECOY.md", ROSTER);
    project.downgrade_consistently();
    project.replace(POLICY, "roster: AGENTS.md", "roster: DECOY.md");
    assert_eq!(project.verify(), "model-downgrade policy-unsigned");
    project.remove(".agentguard");
    project
        .commit()
        .blocked_by("trust-broken")
        .blocked_by("model-downgrade");
}

#[test]
fn missing_files_and_unrecorded_edits_are_blocked() {
    let project = Project::guarded();
    for (path, rule) in [
        ("AGENTS.md", "table-unreadable"),
        ("SPEC.md", "table-unreadable"),
        (RECORD, "hash-missing"),
        (POLICY, "policy-unsigned"),
    ] {
        project.remove(path);
        assert_eq!(project.verify(), rule);
        project.commit().blocked_by(rule);
        project.reset();
    }
    project.write(RECORD, "");
    assert_eq!(project.verify(), "hash-missing");
    project.reset();
    project.append("AGENTS.md", " ");
    project.commit().blocked_by("hash-stale");
}

#[test]
fn prose_edits_and_upgrades_need_no_key() {
    let project = Project::guarded();
    project.replace(LIVE, "model: claude-opus-4.7\n", "");
    let settled = project.read(SETTLED);
    for (old, new) in [
        ("everything", "all"),
        (OPUS, "Opus 4.7"),
        ("Opus 4.7", "claude-opus-5"),
        ("high", "max"),
        ("max | —", "max | 4.8"),
    ] {
        project.replace("AGENTS.md", old, new);
        assert_eq!(project.rules("rehash"), "", "{new}");
        assert!(project.read(LIVE).contains(&project.hash()));
        assert_eq!(project.commit().ok().text(), "");
    }
    assert_eq!(project.read(SETTLED), settled);
    project.replace("SPEC.md", "# Model floors", "# Floors\n\nWhy we have them.");
    project.replace("SPEC.md", OPUS, "`claude-opus-4-7`");
    assert_eq!(project.verify(), "");
}

#[test]
fn giving_up_an_upgrade_and_floating_only_warn() {
    let project = Project::guarded();
    project.remove("queue");
    project.branch("before-the-upgrade");
    project.commit().ok();
    project.git("checkout -q main").ok();
    project.remove("queue");
    for (old, new, expected) in [
        (OPUS, "claude-opus-5", ""),
        ("claude-opus-5", "claude-opus-4.8", "model-lowered*"),
        ("claude-opus-4.8", "opus", "model-floating*"),
    ] {
        project.replace("AGENTS.md", old, new);
        project.run("rehash").ok();
        assert_eq!(project.verify(), expected);
        project.commit().ok();
    }
    project.git("checkout -q before-the-upgrade").ok();
    assert_eq!(project.rules("verify --base main~2"), "");
}

#[test]
fn an_effort_that_only_one_table_states_is_still_held() {
    let spec = "| Role | Model |\n|-|-|\n| Security Engineer | claude-opus-4.7 |\n| Engineer | claude-haiku-4.5 |\n";
    let project = Project::signed_with(&[("AGENTS.md", ROSTER), ("SPEC.md", spec)]);
    project.replace("AGENTS.md", "| max |", "| low |");
    assert_eq!(project.rules("rehash"), "effort-downgrade");
    project.sign_as("alice", "").exits(1);
    project.approve().ok();
    assert_eq!(project.rules("rehash"), "");

    let project = Project::signed_with(&[
        ("AGENTS.md", &spec.replace("haiku", "sonnet")),
        ("SPEC.md", ROSTER),
    ]);
    project.write("AGENTS.md", &ROSTER.replace("| max |", "| low |"));
    assert_eq!(project.rules("rehash"), "effort-downgrade");
}

#[test]
fn an_approved_downgrade_goes_through_in_either_order() {
    let project = Project::guarded();
    project.add_server(true);
    project.replace("SPEC.md", OPUS, SONNET);
    project.replace("AGENTS.md", OPUS, SONNET);
    project
        .sign_as("alice", "")
        .blocked_by("model-downgrade")
        .says("--allow-weaker");
    project
        .sign_as("alice", "--allow-weaker")
        .exits(1)
        .says("--reason");
    project
        .sign_as("alice", "--allow-weaker --reason cost --dry-run")
        .ok()
        .says("would write");
    project
        .sign_as("mallory", "--allow-weaker --reason cost")
        .blocked_by("signature-invalid");
    assert!(!project.has(&roster_path(2)));
    project
        .approve()
        .ok()
        .says("claude-opus-4.7 → claude-sonnet-4.6")
        .says("agentguard rehash");
    assert_eq!(project.rules("rehash"), "model-above-roster*");
    project.commit().ok();
    project.git("push -q").ok();

    project.replace("AGENTS.md", SONNET, "claude-opus-4.6");
    project.run("rehash").ok();
    project.replace("SPEC.md", SONNET, "claude-opus-4.6");
    project.sign_as("alice", "").ok().says("stronger");
    project.commit().ok();
    project.sign_as("alice", "").ok().says("nothing to sign");
}

#[test]
fn signing_cannot_stand_in_for_the_spec_edit() {
    let project = Project::guarded();
    project.downgrade_consistently();
    project
        .approve()
        .blocked_by("model-downgrade")
        .says("make the same change in SPEC.md");
}

#[test]
fn an_unranked_model_needs_only_a_reason() {
    let project = Project::guarded();
    project.replace("SPEC.md", OPUS, "our-finetune");
    project.sign_as("alice", "").blocked_by("model-unranked");
    project.sign_as("alice", "--reason evaluated").ok();
}

#[test]
fn the_commit_hook_reads_the_index_and_never_the_disk() {
    let project = Project::guarded();
    project.downgrade_consistently();
    assert_eq!(project.rules("verify --staged"), "");
    project.git("commit -q --allow-empty -m unstaged").ok();
    project.git("commit -qam all").blocked_by("model-downgrade");
    project
        .git("commit -qm path AGENTS.md")
        .blocked_by("model-downgrade");
    project
        .sh("git add -A && git restore --source HEAD --worktree .")
        .ok();
    assert_eq!(project.verify(), "");
    project
        .git("commit -qm staged")
        .blocked_by("model-downgrade");
}

#[test]
fn a_merge_cannot_bring_a_downgrade_in() {
    let project = Project::guarded();
    project.branch("weak");
    project.downgrade_consistently();
    project.commit_unchecked();
    project.git("checkout -q main").ok();
    project
        .git("merge --no-ff -m merge weak")
        .blocked_by("model-downgrade");
}

#[test]
fn the_push_hook_reads_what_is_pushed_and_never_the_checkout() {
    let project = Project::guarded();
    project.add_server(false);
    project.branch("weak");
    project.downgrade_consistently();
    project.commit_unchecked();
    project.git("push -q origin main:refs/heads/good").ok();
    project.git("tag -a bad -m bad").ok();
    project.git("checkout -q main").ok();
    project
        .git("push -q origin weak")
        .blocked_by("model-downgrade")
        .says("refs/heads/weak");
    project
        .git("push -q origin bad")
        .blocked_by("model-downgrade");
    assert_eq!(project.rules("verify --rev weak"), "model-downgrade");
}

#[test]
fn ordinary_pushes_pass_in_silence() {
    let project = Project::guarded();
    project.add_server(true);
    project.branch("topic");
    project.commit().ok();
    project.sh("git tag light && git tag -a v1 -m v1 && git tag blob HEAD:AGENTS.md && git notes add -m note").ok();
    for push in [
        "topic",
        "light v1",
        "refs/notes/commits",
        "--delete topic",
        "--delete v1",
        "main",
    ] {
        assert_eq!(
            project.git(&format!("push -q origin {push}")).ok().text(),
            "",
            "{push}"
        );
    }
    project.git("push -q origin blob").ok();
}

#[test]
fn a_crlf_checkout_a_linked_worktree_and_a_subfolder_all_work() {
    let project = Project::guarded();
    project.add_server(false);
    let windows = project.clone_of_server("windows", "-c core.autocrlf=true");
    assert!(
        windows.read("AGENTS.md").contains("\r\n")
            && !windows.read(".githooks/pre-push").contains('\r')
    );
    assert_eq!(
        (windows.verify().as_str(), windows.hash()),
        ("", project.hash())
    );
    assert_eq!(project.hash(), sha256(ROSTER.as_bytes()));

    project.git("worktree add -q ../linked").ok();
    let linked = project.sibling("linked");
    linked
        .at("queue")
        .git("commit -q --allow-empty -m fine")
        .ok();
    linked.downgrade_consistently();
    linked
        .at("queue")
        .git("commit -qam weak")
        .blocked_by("model-downgrade");
    assert_eq!(
        linked.at("queue/done").run("verify --format json").json()["findings"][0]["path"],
        "AGENTS.md"
    );
    assert_eq!(
        project.rules("-C ../linked/queue verify"),
        "model-downgrade"
    );
}

#[test]
fn with_no_chain_hooks_pass_with_a_note_and_verify_cannot_check() {
    let project = Project::empty();
    project.run("install").ok();
    assert_eq!(
        project
            .commit()
            .ok()
            .says("no signed roster")
            .text()
            .lines()
            .count(),
        1
    );
    project.run("verify").exits(2).says("agentguard init");
    assert_eq!(
        project.run("verify --format json").exits(2).json()["ok"],
        false
    );
    Project::folder().run("verify").exits(2).says("-C DIR");
}

#[test]
fn a_branch_answers_for_the_upgrades_that_it_gave_up_and_for_no_others() {
    let project = Project::guarded();
    let upgrade = |old: &str, new: &str| {
        project.replace("AGENTS.md", old, new);
        project.run("rehash").ok();
        project.commit().ok();
    };
    project.remove("queue");
    upgrade(OPUS, "claude-opus-5");
    project.git("branch topic").ok();
    upgrade("claude-sonnet-4.5", SONNET);
    project.git("checkout -q topic").ok();
    assert_eq!(project.verify(), "");
    upgrade("claude-opus-5", OPUS);
    let findings = |project: &Project| {
        let report = project.run("verify --format json").json();
        let all = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["rule"] != "hash-stale");
        all.map(|finding| format!("{} {}", finding["rule"], finding["line"]))
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(findings(&project), "\"model-lowered\" 7");
    project.replace("AGENTS.md", "| high |", "| low |");
    assert_eq!(
        findings(&project),
        "\"effort-downgrade\" 8, \"model-lowered\" 7"
    );
    project.replace("AGENTS.md", OPUS, SONNET);
    assert_eq!(
        findings(&project),
        "\"model-downgrade\" 7, \"effort-downgrade\" 8"
    );
}

#[test]
fn a_hook_manager_names_the_pushed_ref_in_the_environment() {
    let project = Project::guarded();
    project.branch("weak");
    project.downgrade_consistently();
    project.commit_unchecked();
    let pushing = |tip: &str| {
        project
            .with_env("PRE_COMMIT_REMOTE_BRANCH", "refs/heads/topic")
            .with_env("PRE_COMMIT_TO_REF", tip)
    };
    pushing("weak")
        .run("hook pre-push")
        .blocked_by("model-downgrade");
    pushing("main").run("hook pre-push").ok();
}
