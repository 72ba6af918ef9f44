//! A vendor ships a model that the catalogue lacks.

use crate::support::*;

const LEAD: &str = ".claude/agents/lead.md";
const NEW: &str = "claude-opus-7.3";

fn gate(project: &Project, model: &str) -> i32 {
    project
        .run(&format!("gate --role lead --model {model}"))
        .code
}

fn signed() -> Project {
    Project::signed_with(&[(LEAD, &agent("lead", &format!("model: {OPUS}")))])
}

fn verdict_on(project: &Project, model: &str) -> String {
    project.write(LEAD, &agent("lead", &format!("model: {model}")));
    project.verify()
}

#[test]
fn at_run_time_a_newer_version_of_the_floors_own_tier_passes() {
    let project = signed();
    for (model, code) in [
        (NEW, 0),
        ("claude-opus-7-3-20270101", 0),
        ("claude-opus-3.9", 1),
        ("claude-opus-41", 1),
        ("claude-sonnet-7.3", 1),
        ("other/claude-opus-7.3", 1),
    ] {
        assert_eq!(gate(&project, model), code, "{model}");
        let spawn = serde_json::json!({"hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": {"subagent_type": "lead", "model": model}});
        assert_eq!(
            project.feed("hook claude-code", &spawn.to_string()).code,
            2 * code,
            "{model}"
        );
    }
    project
        .run(&format!("gate --role lead --model {NEW} --exact"))
        .exits(1);
}

#[test]
fn in_a_file_the_advised_line_admits_it() {
    let old = Project::in_format_1(&[(LEAD, &agent("lead", &format!("model: {OPUS}")))]);
    for project in [signed(), old] {
        assert_eq!(verdict_on(&project, NEW), "model-unranked");
        let report = project.run("verify --format json").json();
        let line = report["findings"][0]["help"]
            .as_str()
            .unwrap()
            .split('`')
            .nth(1)
            .unwrap()
            .to_owned();
        project.reset();
        project.replace(POLICY, "ladders: []", &line);
        project.approve().ok();
        assert_eq!(verdict_on(&project, NEW), "", "{line}");
        assert_eq!(verdict_on(&project, "claude-opus-7.4"), "model-unranked");
    }
}

#[test]
fn a_listed_model_is_ranked_by_its_name() {
    let project = signed();
    project.append(
        POLICY,
        "lint: default\nmodels: [claude-opus-7.3, claude-haiku-7.3]\n",
    );
    assert_eq!(verdict_on(&project, NEW), "model-unranked policy-unsigned");
    project.git(&format!("checkout {LEAD}")).ok();
    project.sign_as("alice", "").ok();
    assert_eq!(verdict_on(&project, "anthropic/claude-opus-7-3"), "");
    assert_eq!(verdict_on(&project, "claude-haiku-7.3"), "model-downgrade");
    project.replace(POLICY, "claude-haiku-7.3", "our-own");
    project
        .approve()
        .exits(1)
        .says("put it on one of the `ladders`");
}

#[test]
fn ladders_combine_with_the_catalogue_and_with_each_other() {
    let project = signed();
    let ladders = "[[claude-opus-4.8, claude-opus-7.3], [claude-opus-7.3, gpt-5.4], [our-small, claude-sonnet-4.6, our-middle]]";
    project.replace(POLICY, "ladders: []", &format!("ladders: {ladders}"));
    project.approve().ok();
    for (model, expected) in [
        (NEW, ""),
        ("gpt-5.4", ""),
        ("gpt-5.5", ""),
        ("gpt-5.2", "model-unranked"),
        ("our-small", "model-downgrade"),
        ("our-middle", "model-unranked"),
    ] {
        assert_eq!(verdict_on(&project, model), expected, "{model}");
    }
}
