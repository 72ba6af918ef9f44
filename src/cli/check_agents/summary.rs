//! The tables that `check-agents` prints above its findings.

use std::collections::BTreeSet;

use crate::cli::Console;
use crate::lint::colour::COLOURS;
use crate::lint::{Linted, Status};
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{counted, joined};
use crate::trust::Profile;

pub(super) fn describe_one(console: &Console, linted: &Linted) {
    console.say(&linted.path);
    let rows = ["header", "colour", "Markdown", "name", "practice"].map(|name| {
        let findings = linted.findings.iter();
        let [worst, rules] = outcome(findings.filter(|finding| area(finding.rule) == name));
        vec![name.to_owned(), worst, rules]
    });
    console.say_table("  ", &rows);
    console.say("");
    if !linted.additions.is_empty() {
        console.after_findings(["Lines to add:".to_owned()]);
        console.after_findings(linted.additions.iter().map(|line| format!("  {line}")));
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
        let count = all.iter().filter(|own| own.status() == status).count();
        let percent = 100.0 * count as f64 / all.len() as f64;
        format!("{count} {label} ({percent:.0}%)")
    });
    let agents = counted(all.len(), "agent");
    console.after_findings([format!("{agents}: {}", joined(totals))]);
    for (colour, purpose, _) in COLOURS {
        let needs_it = |linted: &&Linted| {
            matches!(linted.status(), Status::MissingColor | Status::InvalidColor)
                && linted.recommended_colour() == Some(colour)
        };
        let paths = joined(all.iter().filter(needs_it).map(|linted| &linted.path));
        if profile == Profile::House && !paths.is_empty() {
            console.after_findings([format!("recommended {colour} ({purpose}): {paths}")]);
        }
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
    let worst = findings.clone().map(|finding| finding.severity).min();
    let worst = worst.map_or("ok".to_owned(), |severity| severity.to_string());
    let rules: BTreeSet<Rule> = findings.map(|finding| finding.rule).collect();
    [worst, joined(rules)]
}
