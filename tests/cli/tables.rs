//! Role tables that say one thing to a person and another to a program.

use crate::support::*;

#[test]
fn nothing_weaker_hides_in_a_row_and_ordinary_markup_passes() {
    let project = Project::signed_with(&[("AGENTS.md", ROSTER)]);
    let beside = |text: &str| (OPUS, format!("{OPUS}{text}"));
    let role = |text: &str| ("**Security Engineer**", text.to_owned());
    let fallbacks = |text: &str| ("max | —", format!("max | {text}"));
    let below = |text: &str| ("Closing", format!("{text}\n\nClosing"));
    for ((old, new), expected) in [
        (beside("<sup>claude-haiku-4.5</sup>"), "table-ambiguous"),
        (beside(" <sup>now Claude Opus 4.1</sup>"), "table-ambiguous"),
        (
            beside("<sup>h&#97;iku</sup>"),
            "model-unranked table-ambiguous",
        ),
        (beside("<sup>4.5</sup>"), "table-ambiguous"),
        (beside("<sup>llama-3-8b</sup>"), "table-ambiguous"),
        (beside("<sup>low</sup>"), "table-ambiguous"),
        (beside("[^haiku]"), "table-ambiguous"),
        (beside("<sub>haiku</sub>"), "model-unranked"),
        (beside("<!-- haiku -->"), "model-unranked"),
        (beside("<sup>inherit</sup>"), "table-ambiguous"),
        (beside("<sup>4</sup><sup>ADR-0012</sup>"), ""),
        (fallbacks("— | haiku"), "table-ambiguous"),
        (
            beside("<sup>[new](https://example.com/claude-opus-4)</sup>[^note-1]"),
            "",
        ),
        (
            role("Security Engineer<sup>sonnet</sup>"),
            "table-ambiguous",
        ),
        (role("~~Security Engineer~~"), "table-ambiguous"),
        (role("**~Security Engineer~**"), "table-ambiguous"),
        (role("S\u{336}ecurity Engineer"), "table-ambiguous"),
        (role("<!-- Security Engineer -->"), "table-ambiguous"),
        (
            role("<del>Security Engineer</del>"),
            "role-missing role-unauthorized",
        ),
        (role("<b>Security Engineer</b>"), ""),
        (fallbacks("<sup>haiku</sup>"), "table-ambiguous"),
        (fallbacks(&("4.8, ".repeat(70) + "haiku")), "limit-exceeded"),
        (fallbacks(&("-, ".repeat(70) + "haiku")), "model-downgrade"),
        (fallbacks(&("-, ".repeat(700) + "haiku")), "limit-exceeded"),
        (fallbacks(&("4.8, ".repeat(60) + "5")), ""),
        (fallbacks("opus (low)"), "effort-downgrade model-floating*"),
        (fallbacks(&format!("{OPUS} (high)")), "effort-downgrade"),
        (beside(" → 4.8 (low)"), "effort-downgrade"),
        (fallbacks("4.8 (max)"), ""),
        (
            ("claude-haiku-4.5", "claude-haiku-4.5 (low)".to_owned()),
            "effort-downgrade",
        ),
        (
            below(&format!(
                "<!-- {}| Security Engineer | haiku | -->",
                "| x ".repeat(70)
            )),
            "table-ambiguous",
        ),
        (
            below("<!-- | Security Engineer | claude-opus-4.7 | max | 4.7 (low) | -->"),
            "table-ambiguous",
        ),
        (
            below("| Who | On |\n|-|-|\n| <u>Security Engineer</u> | <span>haiku</span> |"),
            "table-ambiguous",
        ),
        (
            below("| Who | Note |\n|-|-|\n| Security Engineer | Was <b>haiku</b> once |"),
            "",
        ),
    ] {
        project.replace("AGENTS.md", old, &new);
        assert_eq!(project.rules("rehash"), expected, "{new}");
        assert_eq!(project.commit().code == 0, expected.is_empty(), "{new}");
        project
            .sh("git reset -q --hard $(git rev-list --max-parents=0 HEAD)")
            .ok();
    }
}

#[test]
fn a_fallbacks_own_effort_is_signed_and_then_held() {
    let project = Project::signed_with(&[(
        "AGENTS.md",
        &ROSTER.replace("haiku-4.5", "haiku-4.5 (medium)"),
    )]);
    assert_eq!(project.verify(), "");
    project.replace("AGENTS.md", "claude-haiku-4.5 (medium)", "Haiku 4.5 (high)");
    assert_eq!(project.rules("rehash"), "");
    project.replace("AGENTS.md", "Haiku 4.5 (high)", "Haiku 4.5 (low)");
    assert_eq!(project.rules("rehash"), "effort-downgrade");
    project.run("diff").ok().says("medium → low");
    project.sign_as("alice", "").exits(1).says("--allow-weaker");
    project.approve().ok().says("effort on the fallback");
    assert_eq!(project.rules("rehash"), "");
    project.commit().ok();

    for table in ["SPEC.md", "AGENTS.md"] {
        project.replace(table, "| —", "| model\u{3B1} (low)");
    }
    project.approve().ok();
    assert_eq!(project.rules("rehash"), "");
}

#[test]
fn in_format_2_a_fallbacks_low_effort_is_refused_even_where_the_base_has_it() {
    let project = Project::signed_with(&[("AGENTS.md", ROSTER)]);
    project.replace("AGENTS.md", "haiku-4.5", "haiku-4.5 (low)");
    project.commit_unchecked();
    assert_eq!(project.verify(), "effort-downgrade hash-stale");
}

#[test]
fn one_fallbacks_low_effort_does_not_license_anothers() {
    let two = ROSTER.replace("haiku-4.5", "haiku-4.5 (low), claude-sonnet-4.5");
    let project = Project::signed_with(&[("AGENTS.md", &two)]);
    project.replace(
        "AGENTS.md",
        ", claude-sonnet-4.5",
        ", claude-sonnet-4.5 (low)",
    );
    assert_eq!(project.rules("rehash"), "effort-downgrade");
}

#[test]
fn an_effort_that_only_the_working_table_states_is_lowered_only_on_purpose() {
    let spec = "| Role | Model |\n|---|---|\n| Lead | claude-opus-4.7 |\n";
    let table = "| Role | Model | Effort |\n|---|---|---|\n| Lead | claude-opus-4.7 | high |\n";
    let project = Project::signed_with(&[("SPEC.md", spec), ("AGENTS.md", table)]);
    let low_in_spec = || project.write("SPEC.md", &table.replace("high", "low"));
    for also in [&(|| ()) as &dyn Fn(), &low_in_spec] {
        project.replace("AGENTS.md", "high", "low");
        also();
        project
            .sign_as("alice", "--reason why")
            .exits(1)
            .says("--allow-weaker");
        project.reset();
    }
    project.replace("AGENTS.md", "high", "max");
    project.sign_as("alice", "").ok();
}

#[test]
fn a_registry_is_listed_only_once() {
    let project = Project::signed_with(&[("AGENTS.md", ROSTER)]);
    project.write("a.yaml", "main: {lead: opus}\nspare: {aide: opus}\n");
    project.write("b.yaml", "main: {scout: opus}\n");
    for (file, key, is_twice) in [
        ("a", "main", true),
        ("a", "spare", false),
        ("b", "main", false),
    ] {
        let first = "{file: a.yaml, model: [main, '*']}";
        project.git(&format!("checkout -q -- {POLICY}")).ok();
        project.append(
            POLICY,
            &format!("registries: [{first}, {{file: {file}.yaml, model: [{key}, '*']}}]\n"),
        );
        let signed = project.sign_as("alice", "--dry-run");
        assert_eq!(
            signed.text().contains("listed twice"),
            is_twice,
            "{file} {key}"
        );
    }
}

#[test]
fn a_retired_row_that_is_struck_out_whole_can_be_adopted() {
    let roster = ROSTER.replace("\n\nClosing", "\n| ~~Intern~~ | ~~haiku~~ | | |\n\nClosing");
    assert_eq!(Project::signed_with(&[("AGENTS.md", &roster)]).verify(), "");
}
