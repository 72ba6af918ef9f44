//! A commit check that had nothing to say is remembered. That must never change what is said.

use jiff::{SignedDuration, Timestamp};

use crate::organisation::organisation_beside;
use crate::support::team::*;
use crate::support::*;

const CACHE: &str = ".git/agentguard-cache";
const COMMANDS: [&str; 3] = [
    "hook pre-commit",
    "hook pre-commit --format json",
    "verify --staged",
];

fn project() -> Project {
    let project = Project::team(1);
    project.write(LOCAL, PLANTED);
    project.write_script(
        "scripts/start.sh",
        ". scripts/lib.sh; python3 scripts/check.py",
    );
    for path in [
        "scripts/lib.sh",
        "scripts/check.py",
        "src/app.py",
        "src/lib.py",
        "CLAUDE.md",
        "Notes.md",
    ] {
        project.write(path, "# 1\n");
    }
    project.write("CLAUDE.md", "See @Notes.md\n");
    project.write(".gitattributes", "*.png binary\n");
    project.approve_as("alice", "--all").ok();
    project.push_to_main().ok();
    project
}

/// What each command says, which must be the same where the cache cannot be used.
#[track_caller]
fn said(project: &Project, context: &str) -> Vec<String> {
    let run = || {
        COMMANDS
            .map(|command| project.run(command))
            .map(|output| format!("{} {}", output.code, output.text()))
    };
    let with = run();
    project
        .sh(&format!(
            "mkdir -p {CACHE}; mv {CACHE} .git/aside; touch {CACHE}"
        ))
        .ok();
    let without = run();
    project
        .sh(&format!("rm {CACHE}; mv .git/aside {CACHE}"))
        .ok();
    assert_eq!(with, without, "{context}");
    with.into()
}

/// Only a remembered pass can do without the bytes of a guarded file.
fn is_remembered(project: &Project) -> bool {
    is_remembered_by(project, COMMANDS[0])
}

fn is_remembered_by(project: &Project, command: &str) -> bool {
    let blob = project.id_of(":scripts/lib.sh");
    let path = format!(".git/objects/{}/{}", &blob[..2], &blob[2..]);
    project.sh(&format!("mv {path} .git/blob")).ok();
    let code = project.run(command).code;
    project.sh(&format!("mv .git/blob {path}")).ok();
    code == 0
}

#[test]
fn it_outlasts_commits_to_other_files_and_is_never_believed_when_damaged() {
    let project = project();
    assert!(!is_remembered(&project));
    project.run(COMMANDS[0]).ok();
    for _ in 0..2 {
        project.append("src/app.py", "more\n");
        project.push_to_main().ok();
        project.append("src/lib.py", "more\n");
        project.git("add -A").ok();
        assert!(is_remembered(&project));
    }
    assert!(!is_remembered(&project.with_env("CI", "true")));
    project.run("verify --staged").ok();
    assert!(!is_remembered_by(
        &project,
        "verify --staged --base origin/main"
    ));
    let trusted = project.digest(1);
    assert!(!is_remembered(
        &project.with_env("AGENTGUARD_TRUST", &trusted)
    ));
    project
        .sh(&format!("sed -i '2s/\"roles\":0/\"roles\":1/' {CACHE}/*"))
        .ok();
    assert!(!is_remembered(&project));
}

#[test]
fn any_edit_gives_what_it_gives_with_no_cache() {
    let edits = [
        "echo more >> src/app.py",
        "echo more >> .claude/agents/lead.md",
        "echo more >> scripts/lib.sh",
        "echo 'raise SystemExit' > scripts/json.py",
        "mv src/lib.py scripts/re.py",
        "sed -i s/opus/haiku/ .claude/agents/lead.md",
        "sed -i s/Read$/Bash/ .claude/agents/lead.md",
        "sed -i '/README/s/Read/Edit/' web/.claude/settings.json",
        "sed -i /docs.curl/d .claude/settings.json",
        r"printf '\363\240\201\201' >> Notes.md",
        "echo '* ident' >> .gitattributes",
        "echo 'inert: [mood]' >> .agentguard/policy.yaml",
        "for each in .agentguard/approvals/*.sig; do echo x > $each; done",
        "printf -- '---\\nname: new\\ndescription: New\\n---\\n' > .claude/agents/new.md",
        "ln -sf ../src/app.py scripts/lib.sh",
        "chmod -x scripts/start.sh",
        "echo '{}' > cagent.yaml",
    ];
    let project = project();
    let (start, mut dice) = (project.id_of("HEAD"), Dice::new(3));
    let mut verdicts = std::collections::BTreeSet::new();
    for step in 0..edits.len() + usize::from(seeds(12).end) {
        project.sh(&format!("git checkout -qf -B topic {start}; git clean -qfd; git update-ref refs/remotes/origin/main {start}")).ok();
        // Each edit alone comes first. Then an earlier one is in HEAD, in the base, or in both.
        let mut script = vec![
            edits
                .get(step)
                .copied()
                .unwrap_or_else(|| dice.pick(&edits)),
        ];
        if step >= edits.len() {
            let landing = [
                "",
                "git update-ref refs/remotes/origin/main HEAD",
                "git update-ref refs/remotes/origin/main HEAD; git reset -q --hard HEAD~",
            ];
            script.extend([
                "git commit -qm step",
                dice.pick(&landing),
                dice.pick(&edits),
            ]);
        }
        said(&project, "at the start");
        for line in &script {
            project.sh(&format!("{line}\ngit add -A"));
            verdicts.insert(said(&project, &format!("{script:?} at {line}")));
        }
    }
    assert!(verdicts.len() > 10, "{verdicts:#?}");
}

#[test]
fn a_base_that_withdraws_a_grant_or_is_merged_counts() {
    let project = project();
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    project.push_to_main().ok();
    project.start("topic", "origin/main");
    project.append("src/app.py", "more\n");
    project.commit().ok();
    let topic = project.id_of("HEAD");
    project.start("other", "origin/main");
    project.set_grant(SETTINGS, "curl", false);
    project.push_to_main().ok();
    project.start("topic", &topic);
    assert_eq!(said(&project, "behind")[0], "0 ");
    // The same three trees, but now the branch has undone what the base did.
    project
        .sh("git reset -q --soft $(git commit-tree -m undo -p origin/main HEAD^{tree})")
        .ok();
    assert!(said(&project, "ahead")[0].contains("privilege-widened"));
}

#[test]
fn the_clock_and_the_organisation_count() {
    let project = project();
    let org = organisation_beside(&project, "require: [{deny: [bypass]}]");
    project.git("config agentguard.org ../org").ok();
    project.start("topic", "origin/main");
    project.replace(LEAD, "tools: Read", "tools: Read, WebFetch");
    let week = SignedDuration::from_hours(7 * 24);
    let warning = Timestamp::now() + SignedDuration::from_secs(4);
    project
        .approve_as("alice", &format!("--until {:.0}", warning + week))
        .ok();
    project.git("add -A").ok();
    project.run("verify --staged").ok();
    std::thread::sleep(
        Timestamp::now()
            .duration_until(warning)
            .try_into()
            .unwrap_or_default(),
    );
    assert_eq!(project.rules("verify --staged"), "approval-expiring*");

    project.approve_as("alice", "--until never").ok();
    project.git("add -A").ok();
    assert_eq!(project.rules("verify --staged"), "");
    org.set_in_policy("require: [{deny: [network]}]");
    org.sign_as("olga", "--allow-weaker --reason agreed").ok();
    org.commit().ok();
    assert_eq!(project.rules("verify --staged"), "requirement-unmet");
}

#[test]
fn each_file_that_was_read_counts_whatever_its_name() {
    // The Kelvin sign is longer than the `k` to which it folds.
    for script in [
        "scripts/more.sh",
        "scripts/\u{212a}-of-a-length-that-no-other-file-here-has.sh",
    ] {
        let project = project();
        project.write(script, "# 1\n");
        project.append("scripts/start.sh", &format!("sh {script}\n"));
        project.approve_as("alice", "").ok();
        project.push_to_main().ok();
        project.run(COMMANDS[0]).ok();
        assert!(is_remembered(&project));
        project.append(script, "exit 0\n");
        project.git("add -A").ok();
        project.run(COMMANDS[0]).blocked_by("code-changed");
    }
}

#[test]
fn a_guarded_file_that_the_base_gains_counts() {
    let project = project();
    project.start("topic", "origin/main");
    project.run(COMMANDS[0]).ok();
    project.write(
        "api/.claude/settings.json",
        r#"{"permissions": {"deny": ["Bash"]}}"#,
    );
    project.write("api/main.py", "");
    project
        .sh("git add api/main.py; git commit -qm api; git push -q origin HEAD:main")
        .ok();
    project
        .sh("mv api/.claude ..; agentguard hook pre-commit; mv ../.claude api")
        .ok();
    project.push_to_main().ok();
    project.git("rm -rq api/.claude").ok();
    project.run(COMMANDS[0]).blocked_by("privilege-widened");
    project.push_to_main().blocked_by("privilege-widened");
}

#[test]
fn a_pass_from_the_future_or_of_other_commits_is_not_believed() {
    let edits: [&dyn Fn(&mut serde_json::Value); 2] = [
        &|pass| pass["at"] = "2999-01-01T00:00:00Z".into(),
        &|pass| pass["commits"] = serde_json::json!([]),
    ];
    let project = project();
    for edit in edits {
        project.run(COMMANDS[0]).ok();
        assert!(is_remembered(&project));
        let path = project.listed(CACHE, "").remove(0);
        let mut pass =
            serde_json::from_str(project.read(&path).split_once('\n').unwrap().1).unwrap();
        edit(&mut pass);
        let text = pass.to_string();
        project.write(&path, &format!("{}\n{text}", sha256(text.as_bytes())));
        assert!(!is_remembered(&project));
        project.run(COMMANDS[0]).ok();
    }
}

#[test]
fn a_signature_counts_though_a_kept_chain_spared_its_reading() {
    let project = crate::approvals::cache::with_approvals(5);
    for path in ["first", "second"] {
        project.write(path, "");
        project.git("add -A").ok();
        project.run(COMMANDS[0]).ok();
    }
    let (digest, _) = project.approvals().remove(0);
    project.write(&project.listed(APPROVALS, &digest)[0], "damaged");
    project.git("add -A").ok();
    project.run(COMMANDS[0]).blocked_by("signature-invalid");
}

#[test]
fn a_folder_that_a_sparse_index_keeps_as_one_entry_counts() {
    let project = project();
    project.set_grant(WEB, "curl", true);
    project.sh("git commit -qam wider; git branch wider; git reset -q --hard HEAD~; git sparse-checkout set --sparse-index src").ok();
    project.run(COMMANDS[0]).ok();
    project
        .sh("git reset -q --hard wider; git reset -q --soft HEAD~")
        .ok();
    project.git("ls-files --sparse").says("web/\n");
    project.run(COMMANDS[0]).blocked_by("privilege-widened");
}
