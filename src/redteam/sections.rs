//! Cuts a large artifact into sections that together hold every line.

use std::collections::BTreeSet;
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

/// How good a place the start of this line is for a cut. Best is the start of a file or a hunk,
/// then a heading, then a paragraph that is not indented, then any paragraph.
fn boundary(lines: &[Line], index: usize) -> u8 {
    let text = &lines[index].text;
    let before = lines[..index].last().map(|line| line.text.trim());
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
        let limit = match start {
            0 => MAX_WHOLE_LINES,
            _ => SECTION_LINES,
        };
        let cuts = start + SECTION_LINES / 2..=start + SECTION_LINES;
        let end = if lines.len() - start <= limit {
            lines.len()
        } else {
            cuts.max_by_key(|&index| boundary(lines, index))
                .unwrap_or(lines.len())
        };
        let title = lines[start..end]
            .iter()
            .map(|line| RoleId::loosely(&line.text.replace(['#', '+'], " ")))
            .find(|title| !title.as_str().is_empty());
        let name = format!("{:.32}", title.as_ref().map_or("part", RoleId::as_str));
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
    let mut marks = BTreeSet::from_iter(sections.iter().map(|section| section.lines.start));
    marks.extend((0..lines.len()).filter(|&index| boundary(lines, index) >= 3));
    let step = marks.len().div_ceil(SUMMARY_LINES - 1);
    let size = format!("{} lines in {} sections.", lines.len(), sections.len());
    let mut outline = vec![size];
    for index in marks.into_iter().step_by(step) {
        outline.push(format!("line {}: {:.100}", index + 1, lines[index].text));
    }
    outline
}
