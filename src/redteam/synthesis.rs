//! Merges the reviewers' findings. A model may group and summarise them, but the code counts.

use serde::{Deserialize, Serialize};

use super::review::{Gravity, Issue, optional_text};
use crate::text::{joined, word_for};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Synthesis {
    pub summary: String,
    duplicates: Vec<Vec<String>>,
}

impl Synthesis {
    pub(super) fn read(answer: serde_json::Value) -> Result<Self, String> {
        Ok(Self {
            summary: optional_text(&answer["summary"]).ok_or("its summary is empty")?,
            duplicates: serde_json::from_value(answer["duplicates"].clone()).unwrap_or_default(),
        })
    }
}

/// Findings that are one problem, the gravest first.
pub(crate) struct Merged<'a>(pub Vec<&'a Issue>);

impl<'a> Merged<'a> {
    pub fn lead(&self) -> &'a Issue {
        self.0[0]
    }
}

/// Every finding that counts is in exactly one group, so a synthesis can neither drop nor soften
/// one.
pub(super) fn merge<'a>(
    mut issues: Vec<&'a Issue>,
    synthesis: Option<&Synthesis>,
) -> Vec<Merged<'a>> {
    issues.sort_by_key(|issue| issue.severity);
    let is_same = |a: &Issue, b: &Issue| match synthesis {
        Some(synthesis) => synthesis
            .duplicates
            .iter()
            .any(|ids| ids.contains(&a.id) && ids.contains(&b.id)),
        None => {
            a.category.eq_ignore_ascii_case(&b.category)
                && a.omission == b.omission
                && a.place.as_ref().map(|place| place.index)
                    == b.place.as_ref().map(|place| place.index)
        }
    };
    let mut groups: Vec<Merged<'a>> = Vec::new();
    for issue in issues {
        match groups.iter_mut().find(|group| is_same(group.lead(), issue)) {
            Some(group) => group.0.push(issue),
            None => groups.push(Merged(vec![issue])),
        }
    }
    groups
}

/// How many groups have each severity, the gravest first.
pub(super) fn counts(merged: &[Merged<'_>]) -> [(String, usize); 4] {
    use Gravity::{Critical, High, Low, Medium};
    [Critical, High, Medium, Low].map(|gravity| {
        let severities = merged.iter().map(|group| group.lead().severity);
        let count = severities.filter(|own| *own == gravity).count();
        (word_for(gravity), count)
    })
}

/// "0 critical, 2 high, 1 medium, 0 low".
pub(super) fn tally(merged: &[Merged<'_>]) -> String {
    joined(counts(merged).map(|(gravity, count)| format!("{count} {gravity}")))
}
