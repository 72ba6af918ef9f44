//! The Markdown that a run leaves. Whatever a model or the artifact said is escaped.

use super::packets::Clearance;
use super::review::{Grade, Issue, IssueStatus, Review};
use super::run::Run;
use super::synthesis::counts;
use crate::report::escape::markdown;
use crate::text::{counted, joined, word_for};

fn line(text: &str) -> String {
    markdown(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn issue(issue: &Issue, level: &str) -> String {
    let place = issue
        .place
        .as_ref()
        .map_or("not found in the artifact".to_owned(), |place| {
            format!(
                "{}, lines {}-{}",
                line(&place.path),
                place.first_line,
                place.last_line
            )
        });
    let mut quote: String = issue
        .quote
        .lines()
        .map(|quoted| format!("> {}  \n", markdown(quoted.trim())))
        .collect();
    if let Some(omission) = &issue.omission {
        let (section, terms) = (line(&omission.section), line(&joined(&omission.terms)));
        quote = format!("**Omission:** it belongs under {section}. Looked for: {terms}\n");
    }
    let paragraphs = [
        ("Problem", Some(&issue.problem)),
        ("Fix", Some(&issue.fix)),
        ("Defence", issue.defence.as_ref()),
        ("Reviewer's reply", issue.reply.as_ref()),
    ];
    let paragraphs = paragraphs.into_iter().filter_map(|(name, text)| {
        Some(format!(
            "**{name}:** {}\n\n",
            line(text.filter(|text| !text.is_empty())?)
        ))
    });
    format!(
        "{level} {}: {}\n\n**Severity:** {} · **Category:** {} · **Status:** {}\n\n**Evidence:** {place}\n\n{quote}\n{}",
        line(&issue.id),
        line(&issue.title),
        word_for(issue.severity),
        line(&issue.category),
        word_for(issue.status),
        paragraphs.collect::<String>()
    )
}

fn examined(review: &Review) -> String {
    let items = Some(joined(review.items())).filter(|items| !items.is_empty());
    let items = items.as_deref().unwrap_or("it named nothing");
    format!(
        "**Examined by {}:** {}\n\n",
        line(&review.persona.lens),
        line(items)
    )
}

pub(super) fn findings(review: &Review, grade: Grade, sections: &[String]) -> String {
    let persona = &review.persona;
    let mut text = format!(
        "# Findings: {}\n\nPERSONA: {} ({})\n\n**Items examined:** {}\n\n**Grade:** {}\n\n",
        line(&persona.lens),
        line(&persona.lens),
        line(&persona.origin),
        review.examined(),
        word_for(grade)
    );
    text += &examined(review);
    text.extend(sections.iter().enumerate().filter_map(|(index, label)| {
        Some(format!(
            "**Not reviewed:** {}, because {}\n\n",
            line(label),
            line(review.failure_of(index)?)
        ))
    }));
    let (counting, others): (Vec<&Issue>, Vec<&Issue>) =
        review.issues().partition(|issue| issue.counts());
    text += &format!("## {}\n\n", counted(counting.len(), "finding"));
    text.extend(counting.iter().map(|found| issue(found, "###")));
    if !others.is_empty() {
        text += "## Left out of the totals\n\n";
    }
    text.extend(others.iter().map(|found| issue(found, "###")));
    text
}

pub(super) fn consolidated(run: &Run, clearance: &Clearance) -> String {
    let (merged, gaps) = (run.merged(), run.gaps());
    let tally =
        joined(counts(&merged).map(|(gravity, count)| format!("{count} {}", word_for(gravity))));
    let summary = match (&run.synthesis, merged.first()) {
        _ if !run.has_any_review() => {
            "Every reviewer failed, so nothing was reviewed. This is not a clean result.".to_owned()
        }
        (Some(Ok(synthesis)), _) => line(&synthesis.summary),
        (_, Some(gravest)) => format!("The gravest finding is: {}.", line(&gravest.lead().title)),
        (_, None) => "No finding stood up to the checks.".to_owned(),
    };
    let total = if run.has_any_review() {
        format!("{} ({tally})", merged.len())
    } else {
        "unknown".to_owned()
    };
    let mut text = format!(
        "# Red-team report: {}\n\n## Executive summary\n\n{summary}\n\n**Overall risk:** {}\n\n**Total findings:** {total}\n\n",
        line(&joined(&run.artifact.paths)),
        run.risk()
    );
    text.extend(
        gaps.iter()
            .map(|gap| format!("**Incomplete:** {}\n\n", line(gap))),
    );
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
        text += &issue(group.lead(), "###");
        text.extend(group.0[1..].iter().map(|twin| {
            format!(
                "Also found as {}: {}\n\n",
                line(&twin.id),
                line(&twin.title)
            )
        }));
    }
    text += "## What was examined\n\n";
    text.extend(run.reviews.iter().map(examined));
    text + &methodology(run, clearance)
}

fn methodology(run: &Run, clearance: &Clearance) -> String {
    let row = |(review, grade): (&Review, Grade)| {
        let count = |statuses: &[IssueStatus]| {
            review
                .issues()
                .filter(|issue| statuses.contains(&issue.status))
                .count()
        };
        let counts = [
            review.issues().filter(|issue| issue.counts()).count(),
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
        Some(Err(reason)) => format!(
            "by code, because the synthesis call failed: {}",
            line(reason)
        ),
        None => "by code, as there was nothing to merge".to_owned(),
    };
    format!(
        "## Methodology\n\n- Type: {}, with {} confidence ({})\n- Model: {}{}\n- Sections: {}\n- Debate: {}\n- Consolidation: {consolidation}\n\
         - The findings are a model's. Code checked that each quote is in the artifact and each missing term is not, left out invented evidence and hedged claims, \
         and counted the rest. It did not check that a claim is true.\n\n\
         | Lens | Persona | Grade | Examined | Counted | Invented or malformed | Hedged | Rebutted |\n|---|---|---|---|---|---|---|---|\n{}",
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
        run.reviews
            .iter()
            .zip(run.grades())
            .map(row)
            .collect::<String>()
    )
}
