//! Files that must say exactly what was signed: SPEC, the policy, and pinned files.

use super::breach::breaches;
use crate::compare::{Change, Comparison, What};
use crate::facts::Subjects;
use crate::report::{Finding, Rule};
use crate::roles::{Table, role_subjects};
use crate::trust::{Link, PolicyFile};

pub(crate) fn spec(table: &Table, signed: &Link) -> Vec<Finding> {
    let mut comparison = Comparison::under(&signed.roster);
    comparison.roles(
        &role_subjects(&signed.floors, &table.path),
        &table.subjects(),
        &table.path,
        table.header,
    );
    // What an alias stands for is not written in the table.
    let is_written =
        |change: &Change| !change.is_cosmetic() && !matches!(change.what, What::Resolved { .. });
    let changes = comparison
        .finish()
        .into_iter()
        .filter(is_written)
        .map(|change| {
            change
                .finding(
                    Rule::SpecUnsigned,
                    format!(
                        "the floor of {} differs from the signed one",
                        change.owner()
                    ),
                )
                .label(format!("{}; not in {}", change.words(), signed.credit()))
                .help(format!(
                    "undo the change; or run {}",
                    change.sign_command(signed)
                ))
        });
    changes.collect()
}

pub(crate) fn policy(file: &PolicyFile, signed: &Link) -> Vec<Finding> {
    let mut comparison = Comparison::under(&signed.roster);
    comparison.policy(&signed.roster.policy, &file.policy);
    let mut changes = comparison.finish();
    for change in &mut changes {
        if let What::Policy { key, .. } = &change.what {
            change.at = file.spot_of(key.top);
        }
    }
    breaches(&changes, signed, None)
}

pub(crate) fn pins(subjects: &Subjects, signed: &Link) -> Vec<Finding> {
    let mut comparison = Comparison::under(&signed.roster);
    comparison.code(&signed.roster.subjects, subjects);
    breaches(&comparison.finish(), signed, None)
}
