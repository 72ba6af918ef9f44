//! A finished run as findings, JSON details and a summary.

use std::collections::BTreeMap;

use serde_json::json;

use super::review::{Gravity, Issue};
use super::run::{REPORT_FILE, Run};
use super::synthesis::{counts, tally};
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
        let Self { run, folder, .. } = *self;
        let (merged, gaps) = (run.merged(), run.gaps());
        let resume = format!(
            "`agentguard red-team --resume {}`, with the same `--runner` and `--auto`, reruns what failed",
            shell_word(folder)
        );
        if !run.has_any_review() {
            let reason = gaps.first().map_or("", String::as_str);
            let message = format!("every reviewer failed, so nothing was reviewed: {reason}");
            return Err(Error::new(message).with_help(resume));
        }
        for group in &merged {
            report.findings.push(self.finding(group.lead()));
        }
        // As a gate, a review with a hole in it must not pass.
        for gap in &gaps {
            let mut finding = Finding::new(Rule::RedTeamIncomplete, gap)
                .in_file(&format!("{folder}/{REPORT_FILE}"))
                .help(&resume);
            finding.severity = severity(self.fail_on.is_some());
            report.findings.push(finding);
        }
        let discarded = run.issues().filter(|issue| issue.is_discarded()).count();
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
        report.detail("counts", BTreeMap::from(counts(&merged)));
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
        let then = if merged.is_empty() {
            ""
        } else {
            ", and mend or answer the gravest findings first"
        };
        [
            format!("reviewers: {}", joined(grades)),
            format!("overall risk: {}", run.risk()),
            format!("{}: {}", counted(merged.len(), "finding"), tally(&merged)),
            format!("next: read {}/{REPORT_FILE}{then}", self.folder),
        ]
    }

    fn finding(&self, issue: &Issue) -> Finding {
        let fix = match issue.fix.as_str() {
            "" => "see the report",
            fix => fix,
        };
        let mut kind = word_for(issue.severity);
        if issue.omission.is_some() {
            kind += " omission";
        }
        let message = format!("{kind} ({}): {}", issue.id, issue.title);
        let mut finding = Finding::new(Rule::RedTeamFinding, message)
            .label(&issue.problem)
            .help(fix);
        if let Some(place) = &issue.place {
            let line = place.first_line;
            finding = finding.at(
                &place.path,
                Spot {
                    line,
                    ..Spot::START
                },
            );
        }
        if issue.omission.is_none() {
            finding.found = Some(issue.quote.clone());
        }
        finding.severity = severity(self.fail_on.is_some_and(|limit| issue.severity <= limit));
        finding
    }
}

fn severity(fails: bool) -> Severity {
    if fails {
        Severity::Error
    } else {
        Severity::Warning
    }
}
