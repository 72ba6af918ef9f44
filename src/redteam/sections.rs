//! Cuts a large artifact into sections that together hold every line.

use std::ops::Range;

use super::artifact::{Artifact, Line};
use crate::facts::RoleId;

const MAX_WHOLE_LINES: usize = 1500;
const SECTION_LINES: usize = 1000;
const SUMMARY_LINES: usize = 30;

pub(super) struct Section {
    /// `§name:start-end`.
    pub label: String,
    /// Indexes of the artifact's lines.
    pub lines: Range<usize>,
}

/// How good a place the start of this line is for a cut.
fn boundary(lines: &[Line], index: usize) -> u8 {
    let (text, before) = (
        &lines[index].text,
        index.checked_sub(1).map(|before| lines[before].text.trim()),
    );
    match before {
        _ if lines[index].number.is_none() => 4,
        Some("") if text.starts_with("# ") || text.starts_with("## ") => 3,
        Some("") if text.starts_with(|c: char| !c.is_whitespace()) => 2,
        Some("") => 1,
        _ => 0,
    }
}

pub(super) fn split(artifact: &Artifact) -> Vec<Section> {
    let lines = &artifact.lines;
    let (mut sections, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        let fits = lines.len() - start
            <= if start == 0 {
                MAX_WHOLE_LINES
            } else {
                SECTION_LINES
            };
        let cuts = start + SECTION_LINES / 2..=start + SECTION_LINES;
        let end = if fits {
            lines.len()
        } else {
            cuts.max_by_key(|&index| boundary(lines, index))
                .unwrap_or(lines.len())
        };
        let title = lines[start..end]
            .iter()
            .map(|line| RoleId::loosely(&line.text.replace(['#', '+'], " ")))
            .find(|title| !title.as_str().is_empty());
        let name: String = title.map_or("part".to_owned(), |title| {
            title.as_str().chars().take(32).collect()
        });
        sections.push(Section {
            label: format!("§{}:{}-{end}", name.trim_end_matches('-'), start + 1),
            lines: start..end,
        });
        start = end;
    }
    sections
}

/// An outline of the whole, for a reviewer who sees one section at a time.
pub(super) fn summary(artifact: &Artifact, sections: &[Section]) -> Vec<String> {
    let lines = &artifact.lines;
    let mut marks: Vec<usize> = (0..lines.len())
        .filter(|&index| index == 0 || boundary(lines, index) >= 3)
        .collect();
    marks.extend(sections.iter().map(|section| section.lines.start));
    marks.sort_unstable();
    marks.dedup();
    let step = marks.len().div_ceil(SUMMARY_LINES - 1);
    let outline = marks
        .into_iter()
        .step_by(step)
        .map(|index| format!("line {}: {:.100}", index + 1, lines[index].text));
    [format!(
        "{} lines in {} sections.",
        lines.len(),
        sections.len()
    )]
    .into_iter()
    .chain(outline)
    .collect()
}
