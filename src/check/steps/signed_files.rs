//! Files that must say exactly what was signed: SPEC, the policy, and pinned files.

use super::breach::breaches;
use crate::compare::{Change, ChangeKind, Comparison};
use crate::facts::Subjects;
use crate::report::Finding;
use crate::roles::{Table, role_subjects};
use crate::rules::Rule;
use crate::trust::{Link, PolicyFile};

pub(crate) fn spec(table: &Table, signed: &Link) -> Vec<Finding> {
    let mut comparison = Comparison::new(&signed.roster.policy);
    comparison.roles(
        &role_subjects(&signed.floors, &table.path),
        &table.subjects(),
        &table.path,
        table.header,
    );
    // What an alias stands for is not written in the table.
    let is_written = |change: &Change| {
        !change.is_cosmetic() && !matches!(change.what, ChangeKind::Resolved { .. })
    };
    let changes = comparison
        .finish()
        .into_iter()
        .filter(is_written)
        .map(|change| {
            let message = format!(
                "the floor of {} differs from the signed one",
                change.owner()
            );
            Finding {
                consent: Some(change.consent()),
                ..change.finding(Rule::SpecUnsigned, message).label(format!(
                    "{}; not in {}",
                    change.words(),
                    signed.credit()
                ))
            }
        });
    changes.collect()
}

pub(crate) fn policy(file: &PolicyFile, signed: &Link) -> Vec<Finding> {
    let mut comparison = Comparison::new(&signed.roster.policy);
    comparison.policy(&signed.roster.policy, &file.policy);
    let mut changes = comparison.finish();
    for change in &mut changes {
        if let ChangeKind::Policy { key, .. } = &change.what {
            change.at = file.spot_of(key.top);
        }
    }
    breaches(&changes, signed, None)
}

pub(crate) fn pins(subjects: &Subjects, signed: &Link) -> Vec<Finding> {
    let mut comparison = Comparison::new(&signed.roster.policy);
    comparison.code(&signed.roster.subjects, subjects);
    let mut changes = comparison.finish();
    changes.retain(|change| signed.roster.could_hold(change, subjects));
    breaches(&changes, signed, None)
}
