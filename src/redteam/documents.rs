//! The Markdown that a run leaves. Whatever a model or the artifact said is escaped.

use super::packets::Clearance;
use super::review::{Grade, Issue, IssueStatus, Review};
use super::run::Run;
use super::synthesis::tally;
use crate::report::escape::markdown;
use crate::text::{counted, joined, word_for};

/// Text as one line of Markdown that renders literally.
fn line(text: &str) -> String {
    markdown(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// A paragraph such as "**Fix:** check the length". `text` is escaped here.
fn labelled(label: &str, text: &str) -> String {
    format!("**{label}:** {}\n\n", line(text))
}

fn issue(issue: &Issue) -> String {
    let mut text = format!("### {}: {}\n\n", line(&issue.id), line(&issue.title));
    text += &format!(
        "**Severity:** {} · **Category:** {} · **Status:** {}\n\n",
        word_for(issue.severity),
        line(&issue.category),
        word_for(issue.status)
    );
    if let Some(place) = &issue.place {
        let (path, first, last) = (line(&place.path), place.first_line, place.last_line);
        text += &format!("**Evidence:** {path}, lines {first}-{last}\n\n");
    } else {
        text += "**Evidence:** not found in the artifact\n\n";
    }
    if let Some(omission) = &issue.omission {
        let (section, terms) = (line(&omission.section), line(&joined(&omission.terms)));
        text += &format!("**Omission:** it belongs under {section}. Looked for: {terms}\n");
    } else {
        for quoted in issue.quote.lines() {
            text += &format!("> {}  \n", markdown(quoted.trim()));
        }
    }
    text += "\n";
    for (label, said) in [
        ("Problem", Some(&issue.problem)),
        ("Fix", Some(&issue.fix)),
        ("Defence", issue.defence.as_ref()),
        ("Reviewer's reply", issue.reply.as_ref()),
    ] {
        if let Some(said) = said.filter(|said| !said.is_empty()) {
            text += &labelled(label, said);
        }
    }
    text
}

fn examined(review: &Review) -> String {
    let label = format!("Examined by {}", line(&review.persona.lens));
    match joined(review.items()).as_str() {
        "" => labelled(&label, "it named nothing"),
        items => labelled(&label, items),
    }
}

/// One reviewer's own file. `sections` are the labels of the artifact's sections.
pub(super) fn findings(review: &Review, sections: &[String]) -> String {
    let (lens, origin) = (line(&review.persona.lens), line(&review.persona.origin));
    let mut text = format!("# Findings: {lens}\n\nPERSONA: {lens} ({origin})\n\n");
    text += &format!("**Items examined:** {}\n\n", review.examined());
    text += &format!("**Grade:** {}\n\n", word_for(review.grade(sections.len())));
    text += &examined(review);
    for (index, label) in sections.iter().enumerate() {
        if let Some(reason) = review.failure_of(index) {
            let (label, reason) = (line(label), line(reason));
            text += &format!("**Not reviewed:** {label}, because {reason}\n\n");
        }
    }
    let (counting, others): (Vec<&Issue>, Vec<&Issue>) =
        review.issues().partition(|issue| issue.counts());
    text += &format!("## {}\n\n", counted(counting.len(), "finding"));
    text.extend(counting.into_iter().map(issue));
    if !others.is_empty() {
        text += "## Left out of the totals\n\n";
    }
    text.extend(others.into_iter().map(issue));
    text
}

pub(super) fn consolidated(run: &Run, clearance: &Clearance) -> String {
    let merged = run.merged();
    let summary = match (&run.synthesis, merged.first()) {
        _ if !run.has_any_review() => {
            "Every reviewer failed, so nothing was reviewed. This is not a clean result.".to_owned()
        }
        (Some(Ok(synthesis)), _) => line(&synthesis.summary),
        (_, Some(gravest)) => format!("The gravest finding is: {}.", line(&gravest.lead().title)),
        (_, None) => "No finding stood up to the checks.".to_owned(),
    };
    let total = if run.has_any_review() {
        format!("{} ({})", merged.len(), tally(&merged))
    } else {
        "unknown".to_owned()
    };
    let mut text = format!(
        "# Red-team report: {}\n\n## Executive summary\n\n{summary}\n\n**Overall risk:** {}\n\n**Total findings:** {total}\n\n",
        line(&joined(&run.artifact.paths)),
        run.risk()
    );
    for gap in run.gaps() {
        text += &labelled("Incomplete", &gap);
    }
    let omissions = merged
        .iter()
        .filter(|group| group.lead().omission.is_some());
    text += &format!("**Omissions among them:** {}\n\n", omissions.count());
    if let Some(counts) = run.debate_counts() {
        let counts = counts.map(|(status, count)| format!("{count} {status}"));
        text += &format!("**After the debate:** {}\n\n", joined(counts));
    }
    text += "## Findings\n\n";
    for group in &merged {
        text += &issue(group.lead());
        for twin in &group.0[1..] {
            text += &format!(
                "Also found as {}: {}\n\n",
                line(&twin.id),
                line(&twin.title)
            );
        }
    }
    text += "## What was examined\n\n";
    text.extend(run.reviews.iter().map(examined));
    text + &methodology(run, clearance)
}

fn methodology(run: &Run, clearance: &Clearance) -> String {
    let row = |(review, grade): (&Review, Grade)| {
        let count = |statuses: &[IssueStatus]| {
            let all = review.issues().map(|issue| issue.status);
            all.filter(|status| statuses.contains(status)).count()
        };
        let counts = [
            review.counted_issues().len(),
            count(&[IssueStatus::Invented, IssueStatus::Malformed]),
            count(&[IssueStatus::Hedged]),
            count(&[IssueStatus::Rebutted]),
        ];
        format!(
            "| {} | {} | {} | {} | {} |\n",
            line(&review.persona.lens),
            line(&review.persona.origin),
            word_for(grade),
            review.examined(),
            counts.map(|count| count.to_string()).join(" | ")
        )
    };
    let consolidation = match &run.synthesis {
        Some(Ok(_)) => "a synthesis call wrote the summary and grouped duplicates".to_owned(),
        Some(Err(reason)) => {
            let reason = line(reason);
            format!("by code, because the synthesis call failed: {reason}")
        }
        None => "by code, as there was nothing to merge".to_owned(),
    };
    let rows: String = run.reviews.iter().zip(run.grades()).map(row).collect();
    format!(
        "## Methodology\n\n- Type: {}, with {} confidence ({})\n- Model: {}{}\n- Sections: {}\n- Debate: {}\n- Consolidation: {consolidation}\n\
         - The findings are a model's. Code checked that each quote is in the artifact and each missing term is not, left out invented evidence and hedged claims, \
         and counted the rest. It did not check that a claim is true.\n\n\
         | Lens | Persona | Grade | Examined | Counted | Invented or malformed | Hedged | Rebutted |\n|---|---|---|---|---|---|---|---|\n{rows}",
        word_for(run.classification.kind),
        line(&run.classification.confidence),
        line(&joined(&run.classification.signals)),
        line(&clearance.model),
        if clearance.is_guarded {
            ", passed by the gate"
        } else {
            ""
        },
        line(&joined(run.section_labels())),
        counted(usize::from(run.rounds), "round"),
    )
}
