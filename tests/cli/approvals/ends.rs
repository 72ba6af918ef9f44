//! Approvals that end, and those that wait too long.

use jiff::{SignedDuration, Timestamp};

use crate::support::team::*;
use crate::support::*;

fn in_days(days: i64) -> serde_json::Value {
    (Timestamp::now() + SignedDuration::from_hours(24 * days))
        .to_string()
        .into()
}

/// No variable sets the clock, so the approval's own end is moved. Main is made to have it.
fn end_in(project: &Project, days: i64) {
    project.forge_approval(&["alice"], |approval| {
        let changes = approval["changes"].as_array_mut().unwrap().iter_mut();
        changes
            .filter(|change| change["until"].is_string())
            .for_each(|change| change["until"] = in_days(days));
    });
    project.sh("git add -A; git commit -qm end; git -C ../server.git fetch -q ../work HEAD:main; git fetch -q").ok();
}

#[test]
fn a_temporary_grant_warns_for_a_week_and_is_then_refused() {
    let grants: [&dyn Fn(&Project); 5] = [
        &|project| project.set_grant(SETTINGS, "curl", true),
        &|project| project.replace(LEAD, "opus", "sonnet"),
        &|project| project.replace(LEAD, "tools: Read", "tools: Read, Bash"),
        &|project| {
            project.write(
                ".claude/agents/new.md",
                &agent("new", "permissionMode: bypassPermissions"),
            )
        },
        &|project| {
            project.write(
                ".mcp.json",
                r#"{"mcpServers": {"db": {"command": "serve"}}}"#,
            )
        },
    ];
    let project = Project::team(1);
    project.append(
        POLICY,
        "rules: { definition-new: off, model-lowered: off }\n",
    );
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    for grant in grants {
        project.git("branch -f before").ok();
        grant(&project);
        project
            .approve_as("alice", "--until 30d")
            .ok()
            .says("ends on");
        assert_eq!(project.verify(), "");
        end_in(&project, 6);
        assert_eq!(project.verify(), "approval-expiring*");
        project.run("exec true").ok();
        end_in(&project, -1);
        assert_eq!(project.verify(), "approval-expired");
        project.run("exec true").blocked_by("approval-expired");
        project
            .sh("git rm -rqf --ignore-unmatch .claude .mcp.json; git checkout before -- .claude")
            .ok();
        assert_eq!(project.push_to_main().ok().text(), "");
        // To bring it back is a change like any other.
        grant(&project);
        project.approve_as("alice", "").ok();
        assert_eq!(project.verify(), "");
        project.reset();
    }
}

#[test]
fn the_gate_and_a_clients_hook_refuse_an_agent_whose_approval_has_ended() {
    for (old, new, model) in [
        ("opus", "sonnet", "sonnet"),
        ("tools: Read", "tools: Bash", "opus"),
    ] {
        let project = Project::team(1);
        project.replace(LEAD, old, new);
        project.approve_as("alice", "--until 2d").ok();
        let gate = format!("gate --role lead --model {model}");
        let call = serde_json::json!({ "hook_event_name": "PreToolUse", "cwd": project.dir, "tool_name": "Agent", "tool_input": { "subagent_type": "lead", "prompt": "Go" } });
        project.run(&gate).ok();
        assert_eq!(
            project.feed("hook claude-code", &call.to_string()).text(),
            ""
        );
        end_in(&project, -1);
        let refusal = project.run(&gate).blocked_by("approval-expired");
        assert_eq!(refusal.text().matches("ended on").count(), 1);
        project
            .feed("hook claude-code", &call.to_string())
            .says("approval-expired");
    }
}

#[test]
fn no_lasting_approval_takes_in_what_is_temporary() {
    let project = Project::team(1);
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "--until 3d").ok();
    project.push_to_main().ok();
    project.set_grant(SETTINGS, "make", true);
    project.replace(SETTINGS, "\"Read(src/npm/**)\",", "");
    project.approve_as("alice", "--all").ok().never_says("curl");
    project.append(POLICY, "unknown_agents: deny\n");
    project.sign_as("alice", "").ok();
    project.push_to_main().ok();
    project
        .run("verify")
        .ok()
        .says("approval-expiring")
        .says("curl")
        .never_says("make");

    project.approve_as("alice", "--until 30d").ok().says("curl");
    assert_eq!(project.verify(), "");
    project
        .approve_as("alice", "--until never")
        .ok()
        .says("curl")
        .never_says("ends on");
    project
        .approve_as("alice", "--until never")
        .ok()
        .says("nothing to sign");
}

#[test]
fn a_grant_that_is_made_permanent_is_reported_with_no_end() {
    let project = Project::team(1);
    project.replace(LEAD, "tools: Read", "tools: Read, WebFetch");
    project.approve_as("alice", "--until 3d").ok();
    project.push_to_main().ok();
    project.run("status").says("ends on");
    project.run("inventory").ok().says("until 2");
    project
        .sign_as("alice", "--allow-weaker --until 2999-01-01 --reason longer")
        .ok();
    let status = project.run("status").says("ends on 2999");
    assert_eq!(status.text().matches("ends on").count(), 1);
    let renewed = project.run("inventory --format json").ok();
    assert!(
        renewed.stdout.matches("\"longer\"").count() >= 2,
        "the grant and its subject"
    );
    project
        .sign_as("alice", "--allow-weaker --until never --reason for-good")
        .ok();
    project.push_to_main().ok();
    project.run("status").never_says("ends on");
    let inventory = project.run("inventory").ok();
    inventory.says("for-good").never_says("until 2");
    project.run("log WebFetch").ok().says("for-good");
}

#[test]
fn an_end_holds_for_what_the_approved_state_allowed_or_never_knew() {
    let project = Project::team(1);
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.set_grant(SETTINGS, "curl", false);
    project.write(".claude/agents/new.md", &agent("new", "model: opus"));
    project.push_to_main().ok();
    project.set_grant(LOCAL, "curl", true);
    project.replace(".claude/agents/new.md", "opus", "haiku");
    project.approve_as("alice", "--until 30d").ok();
    project.run("verify --base origin/main").ok();
    end_in(&project, -1);
    project
        .run("verify")
        .blocked_by("approval-expired")
        .says("curl")
        .says("new");
}

#[test]
fn a_server_returns_freely_to_what_it_was_before_an_until() {
    let project = Project::team(1);
    for (command, flags) in [("serve", ""), ("debug", "--until 30d")] {
        project.write(
            ".mcp.json",
            &format!(r#"{{"mcpServers": {{"db": {{"command": "{command}"}}}}}}"#),
        );
        project.replace(LEAD, "maxTurns: ", "maxTurns: 1");
        project.approve_as("alice", flags).ok();
        project.push_to_main().ok();
    }
    project.sh("git checkout HEAD~ -- .mcp.json .claude").ok();
    project.push_to_main().ok();
}

#[test]
fn an_end_is_a_date_a_time_or_a_span_in_the_future() {
    let project = Project::team(1);
    project.set_grant(SETTINGS, "curl", true);
    for (when, end) in [
        ("2999-01-08", "2999-01-09T00:00:00Z"),
        ("2999-01-08T17:00:00-01:00", "2999-01-08T18:00:00Z"),
    ] {
        project
            .approve_as("alice", &format!("--dry-run --until {when}"))
            .ok()
            .says(end);
    }
    for (when, said) in [
        ("2001-01-01", "has passed"),
        ("0d", "has passed"),
        ("friday", "expected a date"),
        ("2999-01-08T17:00", "expected a date"),
    ] {
        project
            .approve_as("alice", &format!("--until {when}"))
            .exits(2)
            .says(said);
    }
    project.append(POLICY, "rules: { approval-expired: warning }\n");
    project
        .approve_as("alice", "")
        .exits(1)
        .says("cannot be lowered");
}

#[test]
fn an_approval_must_land_within_thirty_days() {
    let project = Project::team(1);
    project.git("push -q origin main:release/1").ok();
    for (days, lands) in [(-31, false), (1, false), (-29, true)] {
        project.start("topic", "origin/main");
        project.set_grant(SETTINGS, "curl", true);
        project.approve_as("alice", "").ok();
        project.forge_approval(&["alice"], |approval| approval["signed_at"] = in_days(days));
        assert_eq!(project.verify(), "");
        assert_eq!(
            project.push_to_main().text().contains("approval-expired"),
            !lands,
            "{days}"
        );
    }
    project.set_grant(SETTINGS, "make", true);
    project.approve_as("alice", "").ok();
    project.forge_approval(&["alice"], |approval| approval["signed_at"] = in_days(1));
    project
        .sign_as("alice", "--allow-weaker")
        .ok()
        .says("is taken out");
    project.push_to_main().ok();

    // What one protected ref has had for long may still reach another.
    project.start("topic", "origin/release/1");
    project.set_grant(WEB, "npm", true);
    project.approve_as("alice", "").ok();
    project.forge_approval(&["alice"], |approval| approval["signed_at"] = in_days(-90));
    project.commit().ok();
    project.land("topic").blocked_by("approval-expired");
    project
        .git("-C ../server.git fetch -q ../work topic:release/1")
        .ok();
    project.land("topic").ok();

    project.forge(2, &["alice"], |roster| roster["signed_at"] = in_days(-31));
    project
        .push_to_main()
        .blocked_by("approval-expired")
        .says("roster 2");
}

const REVIEWER: &str = ".claude/agents/reviewer.md";
const WORKFLOW: &str = ".github/workflows/a.yml";

#[test]
fn a_grant_stays_temporary_when_it_moves_is_renamed_or_is_narrowed() {
    let project = Project::team(1);
    project.replace(LEAD, "tools: Read", "tools: Read, Bash");
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "--until 3d").ok();
    project.push_to_main().ok();
    for (edit, flags) in [
        (format!("git mv {LEAD} {REVIEWER}"), "--all"),
        (
            format!("git mv {LEAD} {REVIEWER}; sed -i s/opus/sonnet/ {REVIEWER}"),
            "",
        ),
        (format!("sed -i 's/name: lead/name: leader/' {LEAD}"), ""),
        (
            format!("sed -i 's/curl /curl --head /' {SETTINGS}; agentguard verify"),
            "--all",
        ),
    ] {
        project.reset();
        project
            .sh(&format!("{edit}; sed -i s/high/max/ .claude/agents/*"))
            .ok();
        project
            .approve_as("alice", flags)
            .ok()
            .says("signed approval");
        let report = project.run("verify").ok().says("gains Bash").says("curl");
        assert_eq!(
            report.text().matches("warning[approval-expiring]").count(),
            2,
            "{edit}"
        );
    }
}

#[test]
fn approving_something_else_renews_nothing() {
    let project = Project::team(1);
    project.replace(LEAD, "opus", "sonnet");
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "--until 3d").ok();
    end_in(&project, -1);
    for (program, flags) in [("make", ""), ("npm", "--until 30d")] {
        project.set_grant(SETTINGS, program, true);
        project
            .approve_as("alice", flags)
            .ok()
            .never_says("curl")
            .never_says("sonnet");
    }
    project
        .approve_as("alice", "")
        .blocked_by("approval-expired")
        .says("--until WHEN");
    project
        .approve_as("alice", "--until 30d")
        .ok()
        .says("curl")
        .says("sonnet");
    assert_eq!(project.verify(), "");
}

#[test]
fn a_swap_for_a_time_is_undone_freely_and_a_temporary_agent_can_be_widened() {
    let project = Project::team(1);
    project.replace(LEAD, "tools: Read", "tools: Bash");
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.replace(LEAD, "Bash", "Write");
    project.write(WORKFLOW, &workflow("review", "Read"));
    project.approve_as("alice", "--until 30d").ok();
    project.push_to_main().ok();
    project.replace(LEAD, "Write", "Bash");
    project.push_to_main().ok();
    project.write(WORKFLOW, &workflow("review", "Read,Bash"));
    project.approve_as("alice", "").ok().says("It ends on");
    project.push_to_main().ok();
}

#[test]
fn a_co_signer_sees_which_changes_do_not_end_and_a_policy_never_does() {
    let project = Project::team(2);
    project.replace(LEAD, "tools: Read", "tools: Read, Bash");
    project.set_grant(SETTINGS, "curl", true);
    project
        .approve_as("alice", "--until 9d")
        .ok()
        .says("It ends on");
    project.forge_approval(&["alice"], |approval| {
        entry(approval, "lead", "tools")["until"] = serde_json::Value::Null
    });
    project
        .approve_as("bob", "--until 9d")
        .exits(2)
        .says("cannot change when");
    project
        .approve_as("bob", "--dry-run")
        .ok()
        .says("this does not end")
        .says("this ends on")
        .never_says("It ends");
    project.reset();
    project.append(POLICY, "ignore: [web]\n");
    project
        .approve_as("alice", "--until 9d")
        .exits(2)
        .says("cannot end by itself");
}

#[test]
fn of_two_approvals_with_one_end_only_that_which_still_ends_is_listed() {
    let project = Project::team(1);
    project.replace(LEAD, "tools: Read", "tools: Read, WebFetch");
    project.approve_as("alice", "--until 2999-01-01").ok();
    project.approve_as("alice", "--until never").ok();
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("bob", "--until 2999-01-01").ok();
    let status = project.run("status --format json").json();
    let open = status["open_approvals"].as_array().unwrap();
    assert_eq!(open.len(), 1);
    assert!(open[0].to_string().contains("bob"), "{open:?}");
}

#[test]
fn an_end_can_be_brought_forward() {
    let grants: [&dyn Fn(&Project); 3] = [
        &|project| project.replace(LEAD, "tools: Read", "tools: Read, Bash"),
        &|project| project.set_grant(SETTINGS, "curl", true),
        &|project| project.replace(LEAD, "opus", "sonnet"),
    ];
    for grant in grants {
        let project = Project::team(2);
        grant(&project);
        for (until, verdict) in [("90d", ""), ("2d", "approval-expiring*")] {
            let first = project.approve_as("alice", &format!("--until {until}"));
            first.ok().says("It ends on").never_says("does not end");
            let second = project.approve_as("bob", "").ok();
            second.says("It ends on").never_says("does not end");
            project.push_to_main().ok();
            assert_eq!(project.verify(), verdict);
        }
        assert_eq!(
            project
                .run("status")
                .text()
                .matches("approval of this ends")
                .count(),
            1
        );
    }
}

#[test]
fn an_end_outlasts_a_rebase_of_the_policy() {
    let project = Project::team(1);
    project.branch("topic");
    project.replace(POLICY, "release/*", "stable/*");
    project.approve_as("alice", "").ok();
    project.replace(LEAD, "tools: Read", "tools: Read, Bash");
    project.approve_as("alice", "--until 3d").ok();
    project.commit().ok();
    project.start("main", "origin/main");
    project.sh("sed -i /carol/d .agentguard/policy.yaml").ok();
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.git("checkout -q topic").ok();
    project.git("merge -q origin/main").exits(1);
    project
        .approve_as("alice", "--rebase")
        .ok()
        .says("stable/*")
        .says("ends on");
    project.push_to_main().ok();
    assert_eq!(project.verify(), "approval-expiring*");
}

#[test]
fn a_new_chain_makes_nothing_permanent_unasked() {
    let project = Project::team(1);
    project.replace(LEAD, "tools: Read", "tools: Read, Bash");
    project.approve_as("alice", "--until 30d").ok();
    project.set_grant(SETTINGS, "curl", true);
    project
        .init("--force --no-hooks")
        .exits(2)
        .says("lead: tool added: Bash")
        .never_says("curl");
    assert_eq!(project.approvals().len(), 1);
    project.replace(LEAD, "Read, Bash", "Read");
    project.init("--force --no-hooks").ok();
}

/// Whatever the list went through before, the new end is the one that holds.
#[test]
fn a_new_end_is_neither_lost_nor_outlasted() {
    let allow = |project: &Project, rules: &str| {
        let rules = Vec::from_iter(rules.split(',').map(|rule| format!("Bash({rule} *)")));
        project.write(
            "api/.claude/settings.json",
            &serde_json::json!({ "permissions": { "allow": rules } }).to_string(),
        );
    };
    let histories = [
        ("make,curl", "curl"),
        ("curl", "curl"),
        ("make,curl", "make,curl --head"),
        ("make,curl", "curl --head"),
    ];
    for (granted, later) in histories {
        for (first, second, lands) in [
            ("2d", "30d", true),
            ("30d", "2d", true),
            ("30d", "2d", false),
        ] {
            let case = format!("{granted}; {later}; {first}; {second}; {lands}");
            let project = Project::team(1);
            allow(&project, "make");
            project.approve_as("alice", "").ok();
            project.push_to_main().ok();
            allow(&project, granted);
            project
                .approve_as("alice", &format!("--until {first}"))
                .ok();
            allow(&project, later);
            if lands {
                project.push_to_main().ok();
            }
            let signed = project
                .approve_as("alice", &format!("--until {second}"))
                .ok()
                .text();
            assert!(
                signed.contains("It ends on") && !signed.contains("does not end"),
                "{case}: {signed}"
            );
            project.push_to_main().ok();
            let soon = if second == "2d" {
                "approval-expiring*"
            } else {
                ""
            };
            assert_eq!(project.verify(), soon, "{case}");
        }
    }
}

#[test]
fn an_end_that_is_kept_renews_nothing_and_is_the_earliest() {
    for is_undone in [true, false] {
        let project = Project::team(2);
        project.set_grant(WEB, "curl", true);
        project.approve_as("wendy", "--until 3d").ok();
        project.push_to_main().ok();
        project.replace(LEAD, "tools: Read", "tools: Read, Bash");
        project.approve_as("alice", "--until 90d").ok();
        project.set_grant(SETTINGS, "make", true);
        project
            .approve_as("bob", "--until 2d .claude/settings.json")
            .ok();
        if is_undone {
            project.git("checkout -q -- .claude").ok();
        }
        let signed = project.approve_as("alice", "--rebase").ok().text();
        assert_eq!(signed.contains("nothing to sign"), is_undone);
        project.approve_as("bob", "").ok();
        let warnings = project.run("verify").ok().text();
        let ending = if is_undone { 1 } else { 3 };
        assert_eq!(
            warnings.matches("warning[approval-expiring]").count(),
            ending,
            "{warnings}"
        );
    }
}
