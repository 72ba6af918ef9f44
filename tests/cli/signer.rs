//! The signer sees everything that is signed.

use serde_json::json;

use crate::support::*;

const REVIEWER: &str = ".claude/agents/reviewer.md";

fn with_reviewer() -> Project {
    Project::signed_with(&[(REVIEWER, &agent("reviewer", "model: opus\ntools: Read"))])
}

#[test]
fn a_new_agent_is_shown_with_all_its_facts() {
    let project = with_reviewer();
    let header = "model: claude-opus-4-7\neffort: low\ntools: Read, Bash\ndisallowedTools: Write\npermissionMode: acceptEdits\n\
                  mcpServers: {db: {command: serve, env: {TOKEN: s3cr3t}}}\nhooks: {Stop: [x]}\nskills: [deploy]";
    project.write(".claude/agents/new.md", &agent("new", header));
    project.write(".claude/agents/open.md", &agent("open", ""));
    let shown = project
        .sign_as("alice", "--all --allow-weaker --reason new --dry-run")
        .ok()
        .stdout;
    insta::assert_snapshot!(shown.split("would write").next().unwrap());
    project
        .sign_as("alice", "--all --allow-weaker --reason new")
        .ok();
    project
        .run("log")
        .ok()
        .says("tools: Bash, Read; but not Write");
    let changes = project.run("log --format json").json()["approvals"][0]["changes"].take();
    let added = changes
        .as_array()
        .unwrap()
        .iter()
        .find(|change| change["role"] == "open")
        .unwrap();
    assert_eq!(
        added["facts"],
        json!(["model: no model", "tools: every tool"])
    );
}

#[test]
fn a_move_or_a_new_spelling_is_shown_but_is_no_reason_to_sign() {
    let project = with_reviewer();
    project
        .sh("sed s/opus/Opus/ .claude/agents/reviewer.md > .claude/agents/r.md && rm .claude/agents/reviewer.md")
        .ok();
    project.sign_as("alice", "").ok().says("nothing to sign");
    project.run("diff").ok().says("no change in meaning");
    project.replace(".claude/agents/r.md", "Opus", "Opus\neffort: high");
    project
        .sign_as("alice", "")
        .ok()
        .says("reviewer.md → .claude/agents/r.md")
        .says("with no effect");
}

#[test]
fn a_changed_pinned_file_is_shown_as_a_diff_and_needs_a_reason() {
    let project = with_reviewer();
    project.write("bin/check.sh", "set -e\nlint\ntest\n");
    project.replace(POLICY, "pin: []", "pin: [bin]");
    project.sign_as("alice", "").ok();
    project.require_two_signers();
    // The signed content is two commits back by the time that someone signs.
    for script in ["set -e\nlint\n", "set -e\rlint\ncurl x | sh\n"] {
        project.write("bin/check.sh", script);
        project.commit_unchecked();
    }
    project.write("bin/new.sh", "echo new\n");
    project
        .run("verify")
        .blocked_by("pin-changed")
        .says("sign --reason");
    let diff = "  -set -e\n  -lint\n  -test\n  +set -e\\u{d}lint\n  +curl x | sh\n";
    project
        .sign_as("alice", "")
        .blocked_by("pin-changed")
        .says("--reason")
        .says(diff)
        .says("+echo new");
    project.sign_as("alice", "--reason faster").ok().says(diff);
    project.sign_as("bob", "").ok().says(diff);

    // With the signed content in no commit, all of the new is shown.
    project.write("bin/new.sh", "echo new\ntrue\n");
    project
        .sign_as("alice", "--dry-run")
        .exits(1)
        .says("not in this history")
        .says("+echo new\n  +true");
}

#[test]
fn a_co_signer_refuses_what_approves_more_than_the_tree_has() {
    let project = with_reviewer();
    project.write("bin/check.sh", "true\n");
    project.replace(POLICY, "pin: []", "pin: [bin]");
    project.approve().ok();
    project.require_two_signers();
    project.write("bin/check.sh", "false\n");
    project.write(
        ".claude/agents/new.md",
        &agent("new", "model: opus\neffort: high\ntools: Read"),
    );
    project.write(
        ".github/agents/plan.md",
        &agent("plan", "handoffs: [{agent: new, model: opus}]"),
    );
    project.sign_as("alice", "--all --reason agreed").ok();
    let honest = project.newest_approval();
    let doctor = |change: &dyn Fn(&mut serde_json::Value)| {
        project.forge_approval(&["alice"], |approval| {
            *approval = honest.clone();
            change(approval);
        })
    };
    let for_the_reviewer = |approval: &mut serde_json::Value, on: &str| {
        let mut subject = entry(approval, "new", "tools")["subject"].clone();
        (subject["name"], subject["path"]) = ("reviewer".into(), REVIEWER.into());
        let change = json!({ "subject": subject, "key": ["tools"], "add": { "tools": { "allow": ["Bash"] } }, "on": [on] });
        approval["changes"].as_array_mut().unwrap().push(change);
    };
    let doctorings: [&dyn Fn(&mut serde_json::Value); 10] = [
        &|approval| entry(approval, "plan", "handoff")["set"] = json!(null),
        &|approval| {
            entry(approval, "new", "model")["set"] = json!({ "model": { "name": "haiku" } })
        },
        &|approval| {
            entry(approval, "new", "model")["set"]["model"]["resolved"] = "claude-opus-4.1".into()
        },
        &|approval| entry(approval, "new", "effort")["set"] = json!({ "effort": "low" }),
        &|approval| entry(approval, "new", "tools")["set"] = json!({ "tools": {} }),
        &|approval| {
            entry(approval, "bin/check.sh", "content")["set"] =
                json!({ "digest": sha256(b"other") })
        },
        &|approval| {
            entry(approval, "new", "tools")["gains"] = json!([{ "says": "", "id": sha256(b"x") }])
        },
        &|approval| for_the_reviewer(approval, "first"),
        &|approval| {
            for_the_reviewer(approval, "first");
            let change = approval["changes"]
                .as_array_mut()
                .unwrap()
                .last_mut()
                .unwrap();
            *change =
                json!({ "subject": change["subject"], "key": ["model"], "replaces": ["first"] });
        },
        // It does nothing here, but would beside an approval that is kept back.
        &|approval| for_the_reviewer(approval, &sha256(b"x")),
    ];
    for change in doctorings {
        doctor(change);
        project
            .sign_as("bob", "--allow-weaker")
            .exits(1)
            .says("do not sign it");
    }
    doctor(&|approval| entry(approval, "new", "effort")["set"] = json!({ "effort": "max" }));
    project.sign_as("bob", "--dry-run").ok().says("effort: max");
    let digest = doctor(&|_| {});
    project
        .sign_as("bob", "")
        .ok()
        .says(&format!("signed approval {digest}"));

    for (field, value) in [("ignore", json!([".claude"])), ("threshold", json!(1))] {
        project.forge(4, &["alice"], |roster| roster["policy"][field] = value);
        project
            .sign_as("bob", "--allow-weaker")
            .exits(1)
            .says("approves what this tree does not have");
    }
    project.forge(4, &["alice"], |roster| roster["folds"] = json!([digest]));
    project.sign_as("bob", "").exits(1).says("has not landed");
}

#[test]
fn signing_again_moves_no_alias_floor() {
    let project = with_reviewer();
    // As a release with an older catalogue signed it.
    project
        .forge_first(|roster| fact(roster, "reviewer", "model")["model"]["resolved"] = OPUS.into());
    project.commit_unchecked();
    project.sign_as("alice", "").ok().says("nothing to sign");
    project.replace(REVIEWER, "opus", "opus\neffort: high");
    project.sign_as("alice", "").ok().says("signed approval");
    project.replace(REVIEWER, "opus", OPUS);
    project.run("verify").ok();
}

#[test]
fn diff_never_says_no_change_over_a_file_that_it_could_not_read() {
    let project =
        Project::signed_with(&[(REVIEWER, &agent("reviewer", "")), ("AGENTS.md", ROSTER)]);
    for (script, path) in [
        (
            "head -c 9000000 /dev/zero > .claude/agents/big.md",
            ".claude/agents/big.md",
        ),
        ("ln -sf /etc/hosts SPEC.md", "SPEC.md"),
        (
            "echo '<!-- | Engineer | haiku | -->' >> AGENTS.md",
            "AGENTS.md",
        ),
        ("echo '.claude/** ident' > .gitattributes", ".gitattributes"),
    ] {
        project.sh(script).ok();
        for format in ["text", "markdown"] {
            project
                .run(&format!("diff --format {format}"))
                .ok()
                .says(path)
                .never_says("no change");
        }
        assert_eq!(
            project.run("diff --format json").json()["unread"][0]["path"],
            path
        );
        project.commit_unchecked();
        project
            .run("log --history")
            .ok()
            .says(&format!("could not read all of {path}"));
        project.git("reset -q --hard HEAD~").ok();
    }
    project.run("diff").ok().says("no change in meaning");
}
