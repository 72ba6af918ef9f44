//! The record of one run, from which it can be resumed.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::artifact::Artifact;
use super::classify::Classification;
use super::review::{Grade, Issue, IssueStatus, Review};
use super::synthesis::{self, Merged, Synthesis};
use super::{prompts, sections};
use crate::error::{Context, Error, Result};
use crate::facts::RoleId;
use crate::text::word_for;

pub(super) const RECORD_FILE: &str = "run.json";
const VERSION: u32 = 1;
pub(crate) const REPORT_FILE: &str = "CONSOLIDATED-REPORT.md";

/// Format version 1. It names no command and no model to run: a repository could have written it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Run {
    version: u32,
    pub artifact: Artifact,
    pub classification: Classification,
    pub reviews: Vec<Review>,
    pub rounds: u8,
    pub synthesis: Option<Result<Synthesis, String>>,
}

/// The folder of the latest run on the same first file, and the next free one.
pub(crate) fn folders(parent: &Path, artifact: &Artifact) -> (Option<PathBuf>, PathBuf) {
    let name = artifact.paths[0].rsplit('/').next().unwrap_or_default();
    let stem = name
        .rsplit_once('.')
        .map_or(name, |(stem, _)| if stem.is_empty() { name } else { stem });
    let mut spaced = String::new();
    for c in stem.chars().take(60) {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    let slug = Some(RoleId::loosely(&spaced).to_string())
        .filter(|slug| !slug.is_empty())
        .unwrap_or_else(|| "review".to_owned());
    let names = std::fs::read_dir(parent)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name());
    let last = names
        .filter_map(|name| {
            name.to_str()?
                .strip_prefix(&slug)?
                .strip_prefix('-')?
                .parse::<u16>()
                .ok()
        })
        .max()
        .map(u32::from);
    let folder = |number: u32| parent.join(format!("{slug}-{number:02}"));
    (last.map(folder), folder(last.unwrap_or(0) + 1))
}

impl Run {
    pub fn new(artifact: Artifact, classification: Classification, rounds: u8) -> Self {
        Self {
            version: VERSION,
            artifact,
            classification,
            reviews: Vec::new(),
            rounds,
            synthesis: None,
        }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(RECORD_FILE);
        let run: Self = serde_json::from_slice(&crate::source::read_named_file(&path)?)
            .context(format_args!("cannot read {}", path.display()))?;
        let is_plain = |lens: &str| RoleId::loosely(lens).as_str() == lens;
        let is_sound = run
            .reviews
            .iter()
            .all(|review| is_plain(&review.persona.lens))
            && run
                .artifact
                .lines
                .iter()
                .all(|line| line.file < run.artifact.paths.len());
        if run.version != VERSION || !is_sound || run.artifact.lines.is_empty() || run.rounds > 5 {
            return Err(Error::io(
                "resume",
                &path,
                "it is damaged, or from a later release",
            ));
        }
        Ok(run)
    }

    pub fn section_labels(&self) -> Vec<String> {
        sections::split(&self.artifact)
            .into_iter()
            .map(|section| section.label)
            .collect()
    }

    pub fn grades(&self) -> Vec<Grade> {
        let sections = self.section_labels().len();
        self.reviews
            .iter()
            .map(|review| review.grade(sections))
            .collect()
    }

    /// What was not reviewed or debated, by lens, and why.
    pub fn gaps(&self) -> Vec<String> {
        let labels = self.section_labels();
        let of_review = |review: &Review| {
            let whose = |label: &String| {
                if labels.len() > 1 {
                    format!("{} on {label}", review.persona.lens)
                } else {
                    review.persona.lens.clone()
                }
            };
            let failed = labels.iter().enumerate().filter_map(|(index, label)| {
                Some(format!(
                    "the review by {} failed: {}",
                    whose(label),
                    review.failure_of(index)?
                ))
            });
            failed
                .chain(review.debate_failure.iter().map(|reason| {
                    format!(
                        "the debate on {} failed, so its findings are sustained: {reason}",
                        review.persona.lens
                    )
                }))
                .collect::<Vec<_>>()
        };
        self.reviews.iter().flat_map(of_review).collect()
    }

    pub(super) fn counted_issues(&self) -> Vec<&Issue> {
        self.reviews
            .iter()
            .flat_map(Review::issues)
            .filter(|issue| issue.counts())
            .collect()
    }

    pub fn merged(&self) -> Vec<Merged<'_>> {
        synthesis::merge(
            self.counted_issues(),
            self.synthesis.iter().flatten().next(),
        )
    }

    /// How many findings came out of the debate in each way. `None` without a debate.
    pub fn debate_counts(&self) -> Option<[(String, usize); 3]> {
        let count = |status| {
            let issues = self.reviews.iter().flat_map(Review::issues);
            (
                word_for(status),
                issues.filter(|issue| issue.status == status).count(),
            )
        };
        (self.rounds > 0).then(|| {
            [
                IssueStatus::Sustained,
                IssueStatus::Contested,
                IssueStatus::Rebutted,
            ]
            .map(count)
        })
    }

    pub fn has_any_review(&self) -> bool {
        self.grades().iter().any(|grade| *grade != Grade::Fail)
    }

    /// A review with gaps is never called clean.
    pub fn risk(&self) -> String {
        match self.merged().first() {
            Some(gravest) => word_for(gravest.lead().severity),
            None if self.gaps().is_empty() => "none found".to_owned(),
            None => "unknown".to_owned(),
        }
    }

    /// The prompt of each review call that is still to be made, by reviewer and section.
    pub fn pending_prompts(&self) -> Vec<(usize, usize, String)> {
        let sections = sections::split(&self.artifact);
        let summary = if sections.len() > 1 {
            sections::summary(&self.artifact, &sections)
        } else {
            Vec::new()
        };
        let calls = self
            .reviews
            .iter()
            .enumerate()
            .flat_map(|(reviewer, review)| {
                (0..sections.len()).map(move |section| (reviewer, review, section))
            });
        let pending = calls.filter(|(_, review, section)| review.failure_of(*section).is_some());
        pending
            .map(|(reviewer, review, section)| {
                (
                    reviewer,
                    section,
                    prompts::review(
                        &review.persona,
                        &self.artifact,
                        &sections[section],
                        &summary,
                    ),
                )
            })
            .collect()
    }
}
