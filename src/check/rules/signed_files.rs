//! Files that must say exactly what was signed: SPEC, the policy, and pinned files.

use std::collections::BTreeMap;

use super::{breach, breaches, sign_command};
use crate::compare::Comparison;
use crate::digest::Digest;
use crate::report::{Finding, Rule};
use crate::roles::Table;
use crate::trust::{Link, PolicyFile};

pub(crate) fn spec(table: &Table, signed: &Link) -> Vec<Finding> {
    let mut comparison = Comparison::new(&signed.roster.policy.ladders);
    comparison.roles(&signed.roster.roles, &table.roles, &table.path, table.header);
    let changes = comparison.finish().into_iter().map(|change| {
        let role = change.role.as_deref().unwrap_or_default();
        let finding = Finding::new(Rule::SpecUnsigned, format!("the floor of {role} differs from the signed one"))
            .at(&change.path, change.at)
            .label(format!("{}; not in {}", change.describe(), signed.credit()))
            .help(format!("undo the change; or run {}", sign_command(change.effect)));
        Finding { role: change.role, expected: change.from, found: change.to, ..finding }
    });
    changes.collect()
}

pub(crate) fn policy(file: &PolicyFile, signed: &Link) -> Vec<Finding> {
    let mut comparison = Comparison::new(&[]);
    comparison.policy(&signed.roster.policy, &file.policy);
    let changes = comparison.finish().into_iter().map(|mut change| {
        change.at = file.spot_of(change.aspect.split('.').next().unwrap_or_default());
        breach(&change, Rule::PolicyUnsigned, signed, None)
    });
    changes.collect()
}

pub(crate) fn pins(found: &BTreeMap<String, Digest>, signed: &Link) -> Vec<Finding> {
    let mut comparison = Comparison::new(&[]);
    comparison.pins(&signed.roster.pins, found);
    breaches(comparison, signed, None)
}
