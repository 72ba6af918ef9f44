//! Local hooks and `gate` keep the approved state of a long chain. That must never change a verdict.

use crate::support::team::*;
use crate::support::*;

const CACHE: &str = ".git/agentguard-cache";
const GATE: &str = "gate --role lead --model sonnet";

/// The disk's times say nothing until its clock has moved on.
pub fn age(project: &Project) {
    let past = std::time::SystemTime::now() - std::time::Duration::from_secs(9);
    for folder in [".agentguard/rosters", APPROVALS] {
        std::fs::File::open(project.dir.join(folder))
            .unwrap()
            .set_modified(past)
            .unwrap();
    }
}

/// Main has this many approvals, the last of which lets the lead run on Sonnet.
pub fn with_approvals(count: usize) -> Project {
    let project = Project::team(1);
    for number in (0..count).rev() {
        let model = if number % 2 == 0 { "sonnet" } else { "opus" };
        project.write(
            LEAD,
            &agent("lead", &format!("model: {model}\ntools: Read")),
        );
        project.approve_as("alice", "--all").ok();
    }
    project.push_to_main().ok();
    project
}

#[test]
fn a_verdict_is_the_same_with_a_cache_with_none_and_with_a_damaged_one() {
    let project = with_approvals(5);
    let mut commits = vec![project.id_of("HEAD")];
    let mut dice = Dice::new(1);
    let mut seen = std::collections::BTreeSet::new();
    for step in seeds(24) {
        project.start("topic", &dice.pick(&commits));
        let program = dice.pick(&PROGRAMS[..2]);
        project.set_grant(SETTINGS, program, !project.allows(SETTINGS, program));
        match dice.below(6) {
            0 => {
                project.remove(&project.listed(APPROVALS, &project.approvals()[1].0)[dice.below(2)])
            }
            1 => project.write(LEAD, &agent("lead", "model: opus\ntools: Read")),
            _ => {}
        }
        if !dice.one_in(3) {
            project.approve_as("alice", dice.pick(&["", "--all", "--until 3d"]));
        }
        project.git("add -A").ok();
        age(&project);
        for command in ["hook pre-commit", GATE] {
            let verdicts = [(); 2].map(|()| project.rules(command));
            project
                .sh(&format!(
                    "mkdir -p {CACHE}; mv {CACHE} .git/aside; touch {CACHE}"
                ))
                .ok();
            let without = project.rules(command);
            project
                .sh(&format!("rm {CACHE}; mv .git/aside {CACHE}"))
                .ok();
            assert_eq!(verdicts, [without.as_str(); 2], "step {step}, {command}");
            seen.insert(without);
        }
        project.commit().ok();
        if project.land("topic").code == 0 {
            commits.push(project.id_of("HEAD"));
        }
    }
    assert!(seen.len() > 3, "{seen:?}");
    project.start("topic", "origin/main");
    let verdict = project.rules("hook pre-commit");
    project.sh(&format!("sed -i s/Read/Bash/g {CACHE}/*")).ok();
    assert_eq!(project.rules("hook pre-commit"), verdict);
}

#[test]
fn only_local_hooks_and_the_gate_read_the_cache() {
    let project = with_approvals(5);
    age(&project);
    project.run("hook pre-commit").ok();
    project.run(GATE).ok();
    let kept = project.listed(CACHE, "");
    assert_eq!(kept.len(), 3);
    for path in kept {
        let text = project
            .read(&path)
            .split_once('\n')
            .unwrap()
            .1
            .replace("sonnet", "haiku");
        project.write(&path, &format!("{}\n{text}", sha256(text.as_bytes())));
    }
    project.replace(LEAD, "sonnet", "haiku");
    project.git("add -A").ok();
    let gate = GATE.replace("sonnet", "haiku");
    project.run(&gate).ok();
    project.run("hook pre-commit").ok();
    for strict in [
        "verify",
        "verify --staged --base main",
        "exec true",
        &format!("{gate} --trust {}", project.digest(1)),
    ] {
        project.run(strict).blocked_by("model-downgrade");
    }
    let reply = serde_json::json!({ "type": "assistant", "timestamp": "2090-01-01T00:00:00Z", "message": { "id": "a", "model": "claude-haiku-4-5" } });
    project.write("../logs/s/subagents/agent-1.jsonl", &format!("{reply}\n"));
    project.write(
        "../logs/s/subagents/agent-1.meta.json",
        r#"{"agentType": "lead"}"#,
    );
    project.run("audit ../logs").blocked_by("model-downgrade");
    project
        .with_env("CI", "true")
        .run("hook pre-commit")
        .blocked_by("model-downgrade");
}

#[test]
fn the_server_takes_only_the_bases_own_files_of_a_long_chain_on_trust() {
    let project = with_approvals(35);
    project.push_to_main().ok();
    let (digest, _) = project.approvals().remove(3);
    for path in project.listed(APPROVALS, &digest) {
        project.start("topic", "origin/main");
        project.write(&path, "damaged");
        project.push_to_main().blocked_by("signature-invalid");
    }
    project.start("topic", "origin/main");
    project.set_grant(SETTINGS, "curl", true);
    project.approve_as("alice", "").ok();
    project.forge_approval(&["mallory"], |_| {});
    project.push_to_main().blocked_by("signature-invalid");
    project.forge_approval(&["bob"], |_| {});
    project.push_to_main().ok();
}
