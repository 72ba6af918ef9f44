use super::*;

/// Each role as `name=model/effort+fallback…`, then the rule and line of each problem.
fn read_with(markdown: &str, layout: &Layout) -> String {
    let mut problems = Vec::new();
    let table = Table::read("AGENTS.md", markdown.as_bytes(), layout).report_to(&mut problems);
    let roles = table
        .iter()
        .flat_map(|table| &table.roles)
        .map(|(role, assigned)| {
            let effort = assigned
                .effort
                .iter()
                .map(|effort| format!("/{}", effort.value));
            let fallbacks = assigned
                .models
                .fallbacks
                .iter()
                .map(|model| format!("+{}", model.value));
            format!(
                "{role}={}{}",
                assigned.models.primary.value,
                effort.chain(fallbacks).collect::<String>()
            )
        });
    let problems = problems
        .iter()
        .map(|problem| format!("{}@{}", problem.rule, problem.line.unwrap()));
    roles.chain(problems).collect::<Vec<_>>().join(" ")
}

fn read(markdown: &str) -> String {
    read_with(markdown, &Layout::default())
}

fn row(header: &str, cells: &str) -> String {
    read(&format!(
        "| {header} |\n{}|\n| {cells} |\n",
        "|---".repeat(header.split('|').count())
    ))
}

const ROSTER: &str = "| Role | Model | Effort |\n|---|---|---|\n| Lead | opus-4.7 | max |\n\n";

#[test]
fn headers_come_in_any_case_order_and_qualified_form() {
    assert_eq!(
        row(
            "# | AGENT | Default Model (pinned) | Reasoning Effort",
            "1 | Lead | opus | High"
        ),
        "lead=opus/high"
    );
    assert_eq!(row("model | name", "opus | Lead"), "lead=opus");
    assert_eq!(
        row("Role | Model | Effort", "Lead | opus (max) | max"),
        "lead=opus/max"
    );
    assert_eq!(
        row("Role | Model | Effort", "Lead | opus (max) | low"),
        "lead=opus/max table-ambiguous@3"
    );
    assert_eq!(
        row("Role | Multi-Model? | **Model**", "Lead | No | opus"),
        "lead=opus"
    );
    assert_eq!(
        row("Role | Model | Fallback Model", "Lead | opus | sonnet"),
        "lead=opus+sonnet"
    );
    assert_eq!(
        row("Role | Model | Default Model", "Lead | opus | haiku"),
        "lead=opus table-ambiguous@1"
    );
    assert_eq!(read("Role | Model\n--|--\nLead | opus\n"), "lead=opus");
    assert_eq!(
        read("> | Role | Model |\n> |--|--|\n> | Lead | opus |\n"),
        "lead=opus"
    );
    assert_eq!(
        read("- list\n\n  | Role | Model |\n  |--|--|\n  | Lead | opus |\n"),
        "lead=opus"
    );
}

#[test]
fn the_key_is_the_column_that_is_no_description() {
    assert_eq!(
        row(
            "Agent | Role | Model",
            "lead | Plans and reviews work | opus"
        ),
        "lead=opus"
    );
    assert_eq!(
        row(
            "Agent | Role | Model",
            "Plans and reviews work | Lead | opus"
        ),
        "lead=opus"
    );
    let crossed =
        "| Role | Agent | Model |\n|-|-|-|\n| lead | aide | opus |\n| aide | lead | haiku |\n";
    assert_eq!(
        read(crossed),
        "aide=haiku lead=opus table-ambiguous@3 table-ambiguous@4"
    );
}

#[test]
fn the_policy_can_name_the_heading_and_columns() {
    let named = |text: &str| Some(text.to_owned());
    let layout = Layout {
        heading: named("Équipe"),
        role: named("Rôle"),
        model: named("Modèle"),
        ..Layout::default()
    };
    let table = |role| format!("| Rôle | Modèle |\n|-|-|\n| {role} | opus |\n\n");
    let markdown = format!(
        "{}## Équipe\n### Noyau\n{}## Autre\n{}",
        table("Avant"),
        table("Sécurité"),
        table("Après")
    );
    assert_eq!(read_with(&markdown, &layout), "sécurité=opus");
}

#[test]
fn cells_are_read_through_their_markup() {
    for (cells, expected) in [
        (
            "🛡️ **Security Engineer** | `claude-opus-4.8` [^2]",
            "security-engineer=claude-opus-4.8",
        ),
        (
            "[security_engineer](a/b.md) | [Opus 4.7](https://example.com/x)",
            "security-engineer=Opus 4.7",
        ),
        (
            ":shield: _Lead_ | gpt-5.6-sol (max)",
            "lead=gpt-5.6-sol/max",
        ),
        ("Lead | opus[1m]", "lead=opus[1m]"),
        (
            "Lead | openrouter/anthropic/claude-opus-4.7",
            "lead=openrouter/anthropic/claude-opus-4.7",
        ),
        ("Lead | —", "lead="),
        ("<b>Lead</b><sup>1</sup> | <code>opus</code>", "lead=opus"),
        ("[Lead][a] | opus[^1][^2]", "lead=opus"),
        ("R&amp;D&nbsp;Lead | opus", "r-d-lead=opus"),
        ("QA/Testing | opus", "qa-testing=opus"),
        ("Lead | <del>opus</del>", "lead=<del>opus</del>"),
        ("Lead | opus (low) (max)", "lead=opus (low)/max"),
        (
            "\u{FF2C}ead | opus",
            "table-unreadable@3 table-unreadable@1",
        ),
        (
            "Lead, Aide and Scout | opus",
            "aide=opus lead=opus scout=opus",
        ),
        (
            "`lead` / `aide`<br>Scout | opus",
            "aide=opus lead=opus scout=opus",
        ),
        ("CI/CD Engineer | opus", "ci-cd-engineer=opus"),
        (
            "Research and Development | opus",
            "research-and-development=opus",
        ),
        ("Lead | opus/haiku", "lead=opus+haiku"),
        ("Lead | ~~opus~~ haiku", "lead=~~opus~~ haiku"),
        ("L\u{435}ad | opus", "table-unreadable@3 table-unreadable@1"),
        (
            "Le\u{200b}ad | opus",
            "table-unreadable@3 table-unreadable@1",
        ),
    ] {
        assert_eq!(row("Role | Model", cells), expected, "{cells}");
    }
}

#[test]
fn fallback_cells_list_models_and_bare_versions() {
    for (cell, expected) in [
        (r"opus-5 (default) \| 4.8 (fallback)", "+claude-opus-4.8"),
        ("opus-5, opus-4.8 (fallback)", "+opus-4.8"),
        (
            "4.6/4.7/4.8",
            "+claude-opus-4.6+claude-opus-4.7+claude-opus-4.8",
        ),
        ("4.8 only", "+claude-opus-4.8"),
        ("`opus-4.8` → `sonnet-5`", "+opus-4.8+sonnet-5"),
        ("✅ Yes (4.7/4.8)", "+claude-opus-4.7+claude-opus-4.8"),
        ("❌", ""),
        ("—", ""),
    ] {
        assert_eq!(
            row(
                "Role | Model | Fallbacks",
                &format!("Lead | opus-5 | {cell}")
            ),
            format!("lead=opus-5{expected}")
        );
    }
}

#[test]
fn look_alikes_are_no_roster() {
    for other in [
        "| Model | Agents |\n|-|-|\n| haiku | Lead |\n",
        "| Task Profile | Model |\n|-|-|\n| Triage | haiku |\n",
        "| Role | Tokens |\n|-|-|\n| Lead | 5000 |\n",
        "| Role | Tier |\n|-|-|\n| Lead | Opus |\n",
        "| Role | Owner | Since |\n|-|-|-|\n| Lead | team-7 | May |\n",
        "| Agent | Model | Effort |\n|-|-|-|\n| Lead | Opus 4.7 | max |\n",
        "<!-- | Lead | 20k | | -->\n<!-- | Lead | owns part 2 | | -->\n<!-- | Lead | opus-4.7, see below | max | -->\n",
        "| Model | Count | Percentage | Role |\n|-|-|-|-|\n| haiku | 3 | 40% | Lead |\n",
        "```\n| Role | Model |\n|-|-|\n| Example | haiku |\n| Lead | <model> |\n| Lead | Opus 4.7 | max |\n```\n",
    ] {
        assert_eq!(
            read(&format!("{ROSTER}{other}")),
            "lead=opus-4.7/max",
            "{other}"
        );
    }
    assert_eq!(
        read(&format!(
            "{ROSTER}| Agent | Model |\n|-|-|\n| Aide | haiku |\n"
        )),
        "aide=haiku lead=opus-4.7/max"
    );
}

#[test]
fn a_second_row_is_ambiguous_wherever_it_hides() {
    for (other, line) in [
        ("| Agent | Model |\n|-|-|\n| lead | haiku |\n", 7),
        ("| Who | What |\n|-|-|\n| lead | haiku |\n", 7),
        ("<!-- | Lead | haiku | max | -->\n", 5),
        ("<!--\n| **LEAD** | llama-3-8b | max |\n-->\n", 6),
        ("<!--\n| Lead | opus-4.7 | low |\n-->\n", 6),
        ("```\n| Lead | inherit | max |\n```\n", 6),
        ("    | Le\u{200b}ad | haiku |\n", 5),
        ("text\r| Lead | haiku |\n", 6),
        ("<!-- | Lead | llama-3-8b | -->\n", 5),
        ("<!-- | x | haiku | Lead | -->\n", 5),
        (
            "| Agent | Model | Effort |\n|-|-|-|\n| lead | opus-4.7 | low |\n",
            7,
        ),
        ("<!-- | Lead | opus-4.7, haiku | max | -->\n", 5),
        (
            "<table><tr><td>Lead</td><td class=m>haiku</td></tr></table>\n",
            5,
        ),
        (
            "| Role | Model |\n|-|-|\n| Lead | opus-4.7 | Lead | haiku |\n",
            7,
        ),
    ] {
        assert_eq!(
            read(&format!("{ROSTER}{other}")),
            format!("lead=opus-4.7/max table-ambiguous@{line}"),
            "{other}"
        );
    }
}

#[test]
fn a_title_is_the_key_and_a_sentence_is_not() {
    let rows = "\n|-|-|-|\n| Lead Engineer | Reviews code | opus-4.7 |\n";
    for header in ["| Agent | Role | Model |", "| Role | Agent | Model |"] {
        assert_eq!(read(&format!("{header}{rows}")), "lead-engineer=opus-4.7");
    }
}

#[test]
fn a_weaker_fallback_cannot_be_called_the_default() {
    let with = |cell: &str| {
        read(&format!(
            "| Role | Model | Fallback |\n|-|-|-|\n| Lead | opus-4.8 | {cell} |\n"
        ))
    };
    assert!(with("opus-4.6 (default) \\| 4.8 (fallback)").ends_with("table-ambiguous@3"));
    assert!(!with("opus-4.8 (default) \\| 4.6 (fallback)").contains("table-ambiguous"));
}

#[test]
fn a_conflicted_record_keeps_both_sides() {
    let [a, b, c, new] = ["a", "b", "c", "d"].map(|digit| digit.repeat(64));
    let conflicted = format!(
        "<<<<<<< HEAD\nagent_sha256={a}\n=======\nagent_sha256={b}\n>>>>>>> x\nPrevious_SHA256 = \"{c}\" # old\n"
    );
    let record = HashRecord::read(conflicted.as_bytes());
    assert!(!record.is_current(&a.parse().unwrap()));
    assert_eq!(
        record.render(new.parse().unwrap(), "T"),
        format!(
            "agent_sha256={new}\ngenerated_at=T\nprevious_sha256={a}\nprevious_sha256={b}\nprevious_sha256={c}\n"
        )
    );
}
