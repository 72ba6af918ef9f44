//! The tables that `check-agents` prints above its findings.

use crate::cli::Console;
use crate::lint::colour::COLOURS;
use crate::lint::{Linted, Status};
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{counted, joined};
use crate::trust::Profile;

pub(super) fn describe_one(console: &Console, linted: &Linted) {
    console.say(&linted.path);
    let row = |name: &str| {
        [name.to_owned()]
            .into_iter()
            .chain(outcome(
                linted
                    .findings
                    .iter()
                    .filter(|finding| area(finding.rule) == name),
            ))
            .collect()
    };
    console.say_table(
        "  ",
        &["header", "colour", "Markdown", "name", "practice"].map(row),
    );
    console.say("");
    if !linted.additions.is_empty() {
        console.after_findings(
            ["Lines to add:".to_owned()]
                .into_iter()
                .chain(linted.additions.iter().map(|line| format!("  {line}"))),
        );
    }
}

pub(super) fn describe_many(console: &Console, all: &[Linted], profile: Profile) {
    let row = |linted: &Linted| {
        let [worst, rules] = outcome(linted.findings.iter());
        vec![worst, linted.path.clone(), rules]
    };
    console.say_table("", &all.iter().map(row).collect::<Vec<_>>());
    console.say("");
    let kinds = [
        (Status::Compliant, "compliant"),
        (Status::MissingColor, "missing colour"),
        (Status::InvalidColor, "invalid colour"),
        (Status::Other, "other errors"),
    ];
    let totals = kinds.map(|(status, label)| {
        let count = all
            .iter()
            .filter(|linted| linted.status() == status)
            .count();
        format!(
            "{count} {label} ({:.0}%)",
            100.0 * count as f64 / all.len() as f64
        )
    });
    console.after_findings([format!(
        "{}: {}",
        counted(all.len(), "agent"),
        joined(totals)
    )]);
    let lacks_colour = |linted: &&Linted| {
        profile == Profile::House
            && matches!(linted.status(), Status::MissingColor | Status::InvalidColor)
    };
    for (colour, purpose, _) in COLOURS {
        let paths = all
            .iter()
            .filter(lacks_colour)
            .filter(|linted| linted.recommended_colour() == Some(colour))
            .map(|linted| &linted.path);
        console.after_findings(
            Some(joined(paths))
                .filter(|paths| !paths.is_empty())
                .map(|paths| format!("recommended {colour} ({purpose}): {paths}")),
        );
    }
}

fn area(rule: Rule) -> &'static str {
    match rule {
        Rule::ColorMissing | Rule::ColorInvalid | Rule::ColorMismatch => "colour",
        Rule::FenceUnclosed | Rule::HeadingMissing | Rule::HeadingMismatch => "Markdown",
        Rule::HouseName | Rule::DefinitionShadowed => "name",
        Rule::ModelUnknown
        | Rule::ToolUnknown
        | Rule::ToolConflict
        | Rule::SkillMissing
        | Rule::SectionMissing
        | Rule::BodyNotEnglish => "practice",
        _ => "header",
    }
}

/// The worst severity and the rules, or "ok".
fn outcome<'a>(findings: impl Iterator<Item = &'a Finding> + Clone) -> [String; 2] {
    let worst = findings
        .clone()
        .map(|finding| finding.severity)
        .min()
        .map_or("ok".to_owned(), |severity| severity.to_string());
    [
        worst,
        joined(
            findings
                .map(|finding| finding.rule)
                .collect::<std::collections::BTreeSet<_>>(),
        ),
    ]
}
