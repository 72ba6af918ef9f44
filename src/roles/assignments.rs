//! What each role of a table runs on.

use std::collections::BTreeMap;

use crate::facts::model::Assignment;
use crate::facts::{RoleId, Subject};
use crate::text::Located;

pub(crate) type Roles = BTreeMap<RoleId, Located<Assignment>>;

pub(crate) fn role_subjects(roles: &Roles, path: &str) -> Vec<Subject> {
    roles
        .iter()
        .map(|(role, row)| Subject::of_role(role, row, path))
        .collect()
}
