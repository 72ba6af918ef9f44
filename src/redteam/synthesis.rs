//! Merges the reviewers' findings. A model may group and summarise them, but the code counts.

use serde::{Deserialize, Serialize};

use super::review::{Gravity, Issue, text_of};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Synthesis {
    pub summary: String,
    duplicates: Vec<Vec<String>>,
}

impl Synthesis {
    pub(super) fn read(answer: serde_json::Value) -> Result<Self, String> {
        let summary = Some(text_of(&answer["summary"]))
            .filter(|summary| !summary.is_empty())
            .ok_or("its summary is empty")?;
        Ok(Self {
            summary,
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

pub(crate) fn counts(merged: &[Merged<'_>]) -> [(Gravity, usize); 4] {
    [
        Gravity::Critical,
        Gravity::High,
        Gravity::Medium,
        Gravity::Low,
    ]
    .map(|gravity| {
        (
            gravity,
            merged
                .iter()
                .filter(|group| group.lead().severity == gravity)
                .count(),
        )
    })
}
