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

/// The folder of the latest run on the same first file, and the next free one. For `AuthFlow.md`
/// they could be `auth-flow-01` and `auth-flow-02`.
pub(crate) fn folders(parent: &Path, artifact: &Artifact) -> (Option<PathBuf>, PathBuf) {
    let name = artifact.paths[0].rsplit('/').next().unwrap_or_default();
    let stem = match name.rsplit_once('.') {
        Some((stem, _)) if !stem.is_empty() => stem,
        _ => name,
    };
    let mut spaced = String::new();
    for c in stem.chars().take(60) {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    let mut slug = RoleId::loosely(&spaced).to_string();
    if slug.is_empty() {
        slug = "review".to_owned();
    }
    let number_of = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        name.strip_prefix(&format!("{slug}-"))?.parse::<u16>().ok()
    };
    let entries = std::fs::read_dir(parent).into_iter().flatten().flatten();
    let last = entries.filter_map(number_of).max().map(u32::from);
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
        // A lens becomes part of a file's name, so `../x` must not pass.
        let mut lenses = run.reviews.iter().map(|review| &review.persona.lens);
        let Artifact { lines, paths, .. } = &run.artifact;
        let is_sound = lenses.all(|lens| RoleId::loosely(lens).as_str() == lens)
            && lines.iter().all(|line| line.file < paths.len());
        if run.version != VERSION || !is_sound || lines.is_empty() || run.rounds > 5 {
            let reason = "it is damaged, or from a later release";
            return Err(Error::io("resume", &path, reason));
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
        let mut gaps = Vec::new();
        for review in &self.reviews {
            let lens = &review.persona.lens;
            for (index, label) in labels.iter().enumerate() {
                if let Some(reason) = review.failure_of(index) {
                    gaps.push(match labels.len() {
                        1 => format!("the review by {lens} failed: {reason}"),
                        _ => format!("the review by {lens} on {label} failed: {reason}"),
                    });
                }
            }
            if let Some(reason) = &review.debate_failure {
                gaps.push(format!(
                    "the debate on {lens} failed, so its findings are sustained: {reason}"
                ));
            }
        }
        gaps
    }

    pub(super) fn issues(&self) -> impl Iterator<Item = &Issue> {
        self.reviews.iter().flat_map(Review::issues)
    }

    pub(super) fn counted_issues(&self) -> Vec<&Issue> {
        self.issues().filter(|issue| issue.counts()).collect()
    }

    pub fn merged(&self) -> Vec<Merged<'_>> {
        let synthesis = self.synthesis.iter().flatten().next();
        synthesis::merge(self.counted_issues(), synthesis)
    }

    /// How many findings came out of the debate in each way. `None` without a debate.
    pub fn debate_counts(&self) -> Option<[(String, usize); 3]> {
        use IssueStatus::{Contested, Rebutted, Sustained};
        if self.rounds == 0 {
            return None;
        }
        let count = |status| self.issues().filter(|issue| issue.status == status).count();
        Some([Sustained, Contested, Rebutted].map(|status| (word_for(status), count(status))))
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
        let mut pending = Vec::new();
        for (reviewer, review) in self.reviews.iter().enumerate() {
            for (index, section) in sections.iter().enumerate() {
                if review.failure_of(index).is_some() {
                    let prompt =
                        prompts::review(&review.persona, &self.artifact, section, &summary);
                    pending.push((reviewer, index, prompt));
                }
            }
        }
        pending
    }
}
