//! Lints agents and the client's other files: what the client needs, and optionally a house style.

mod body;
pub(crate) mod colour;
mod document;
pub(crate) mod fields;
mod file;
pub(crate) mod fix;
mod house;
mod linted;
mod namesakes;
mod others;
mod references;
pub(crate) mod select;

pub(crate) use linted::{Linted, Status};

use crate::error::Result;
use crate::facts::model::Ranking;
use crate::readers::{Found, Purpose};
use crate::report::{Finding, Partial};
use crate::rules::Rule;
use crate::source::Source;
use crate::trust::Profile;

/// Lints each definition among `files`, as the policy's `lint` asks of every check.
pub(crate) fn in_tree(
    source: &Source<'_>,
    files: &[Found],
    profile: Profile,
    ranking: Ranking<'_>,
) -> Result<Partial<Vec<Finding>>> {
    let definitions: Vec<&Found> = files
        .iter()
        .filter(|found| found.claim.purpose == Purpose::Definition)
        .collect();
    let linted = source.read_each(&definitions, |found, bytes| {
        Linted::check(found, bytes, profile, false)
    })?;
    Ok(linted.map(|all| {
        let all = all.into_iter().flatten();
        all.flat_map(|linted| findings_for_a_check(linted, ranking))
            .collect()
    }))
}

/// Leaves out unreadable files, which the guard reports itself because it knows which of them were
/// signed so. A model that the policy's `models` lists counts as catalogued.
fn findings_for_a_check(linted: Linted, ranking: Ranking<'_>) -> Vec<Finding> {
    let mut findings = linted.findings;
    findings.retain(|finding| finding.rule != Rule::DefinitionUnreadable);
    let models = linted
        .definition
        .map(|own| own.models())
        .unwrap_or_default();
    let named = [&models.primary].into_iter().chain(&models.fallbacks);
    for model in named.filter(|model| ranking.admits(model)) {
        findings.retain(|finding| {
            let is_about_it =
                (finding.line, finding.column) == (Some(model.at.line), Some(model.at.column));
            !(is_about_it && matches!(finding.rule, Rule::ModelUnknown | Rule::HouseModel))
        });
    }
    findings
}
