//! A finished run as findings, JSON details and a summary.

use std::collections::BTreeMap;

use serde_json::json;

use super::review::{Gravity, Review};
use super::run::{REPORT_FILE, Run};
use super::synthesis::{Merged, counts};
use crate::error::{Error, Result};
use crate::report::{Finding, Report};
use crate::rules::{Rule, Severity};
use crate::text::{Spot, counted, joined, shell_word, word_for};

pub(crate) struct Outcome<'a> {
    pub run: &'a Run,
    /// The run's folder, as it is shown.
    pub folder: &'a str,
    pub fail_on: Option<Gravity>,
}

impl Outcome<'_> {
    /// Fails if nothing was reviewed.
    pub fn add_to(&self, report: &mut Report) -> Result<()> {
        let Self {
            run,
            folder,
            fail_on,
        } = *self;
        let (merged, gaps) = (run.merged(), run.gaps());
        let resume = format!(
            "`agentguard red-team --resume {}`, with the same `--runner` and `--auto`, reruns what failed",
            shell_word(folder)
        );
        if !run.has_any_review() {
            let reason = gaps.first().map_or("", String::as_str);
            return Err(Error::new(format!(
                "every reviewer failed, so nothing was reviewed: {reason}"
            ))
            .with_help(resume));
        }
        report
            .findings
            .extend(merged.iter().map(|group| self.finding(group)));
        // As a gate, a review with a hole in it must not pass.
        report.findings.extend(gaps.iter().map(|gap| {
            let finding = Finding::new(Rule::RedTeamIncomplete, gap)
                .in_file(&format!("{folder}/{REPORT_FILE}"));
            Finding {
                severity: severity(fail_on.is_some()),
                ..finding.help(&resume)
            }
        }));
        let discarded = run
            .reviews
            .iter()
            .flat_map(Review::issues)
            .filter(|issue| issue.is_discarded())
            .count();
        if discarded > 0 {
            let count = counted(discarded, "finding");
            report
                .notes
                .push(format!("{count} left out as invented, hedged or malformed; the reviewers' own files have them"));
        }
        let reviewers = run.reviews.iter().zip(run.grades()).map(|(review, grade)| {
            json!({
                "lens": review.persona.lens,
                "persona": review.persona.origin,
                "grade": grade,
                "examined": review.examined(),
                "items": review.items(),
                "findings": review.issues().collect::<Vec<_>>(),
            })
        });
        report.detail("reviewers", reviewers.collect::<Vec<_>>());
        report.detail("risk", run.risk());
        report.detail(
            "counts",
            BTreeMap::from(counts(&merged).map(|(gravity, count)| (word_for(gravity), count))),
        );
        if let Some(counts) = run.debate_counts() {
            report.detail("debate", BTreeMap::from(counts));
        }
        report.detail("complete", gaps.is_empty());
        Ok(())
    }

    pub fn summary(&self) -> [String; 4] {
        let (run, merged) = (self.run, self.run.merged());
        let grades = run
            .reviews
            .iter()
            .zip(run.grades())
            .map(|(review, grade)| format!("{} {}", review.persona.lens, word_for(grade)));
        let tally =
            counts(&merged).map(|(gravity, count)| format!("{count} {}", word_for(gravity)));
        let then = if merged.is_empty() {
            ""
        } else {
            ", and mend or answer the gravest findings first"
        };
        [
            format!("reviewers: {}", joined(grades)),
            format!("overall risk: {}", run.risk()),
            format!("{}: {}", counted(merged.len(), "finding"), joined(tally)),
            format!("next: read {}/{REPORT_FILE}{then}", self.folder),
        ]
    }

    fn finding(&self, group: &Merged<'_>) -> Finding {
        let issue = group.lead();
        let fix = if issue.fix.is_empty() {
            "see the report"
        } else {
            &issue.fix
        };
        let mut finding = Finding::new(
            Rule::RedTeamFinding,
            format!(
                "{}{} ({}): {}",
                word_for(issue.severity),
                if issue.omission.is_some() {
                    " omission"
                } else {
                    ""
                },
                issue.id,
                issue.title
            ),
        )
        .label(&issue.problem)
        .help(fix);
        if let Some(place) = &issue.place {
            finding = finding.at(
                &place.path,
                Spot {
                    line: place.first_line,
                    ..Spot::START
                },
            );
        }
        let fails = self.fail_on.is_some_and(|limit| issue.severity <= limit);
        Finding {
            severity: severity(fails),
            found: issue.omission.is_none().then(|| issue.quote.clone()),
            ..finding
        }
    }
}

fn severity(fails: bool) -> Severity {
    if fails {
        Severity::Error
    } else {
        Severity::Warning
    }
}
