//! Roles that come, go or change.

use std::collections::BTreeMap;

use super::change::{ChangeKind, Effect};
use super::comparison::{Comparison, paired};
use crate::facts::{Kind, RoleId, Scope, Subject, Subjects};
use crate::rules::Rule;
use crate::text::Spot;

impl Comparison<'_> {
    /// Each registry is a table of its own.
    pub(super) fn registered_roles(&mut self, old: &Subjects, new: &Subjects) {
        fn by_registry(subjects: &Subjects) -> BTreeMap<&Scope, Vec<&Subject>> {
            let mut roles: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for role in subjects.of_kind(Kind::Registered) {
                roles.entry(&role.scope).or_default().push(role);
            }
            roles
        }
        for (_, before, after) in paired(&by_registry(old), &by_registry(new)) {
            let [before, after] = [before, after].map(|roles| roles.map_or(&[][..], Vec::as_slice));
            let path = after
                .iter()
                .chain(before)
                .next()
                .map_or("", |role| &role.path);
            self.roles(
                before.iter().copied(),
                after.iter().copied(),
                path,
                Spot::START,
            );
        }
    }

    /// `path` and `header` are where to point for a role that `new` lacks.
    pub fn roles<'s>(
        &mut self,
        old: impl IntoIterator<Item = &'s Subject>,
        new: impl IntoIterator<Item = &'s Subject>,
        path: &str,
        header: Spot,
    ) {
        let old: BTreeMap<RoleId, &Subject> =
            old.into_iter().map(|role| (role.role(), role)).collect();
        let new: BTreeMap<RoleId, &Subject> =
            new.into_iter().map(|role| (role.role(), role)).collect();
        let mut gone: Vec<&Subject> = old
            .iter()
            .filter(|(id, _)| !new.contains_key(id))
            .map(|(_, role)| *role)
            .collect();
        let newcomers = new.len() + gone.len() - old.len();
        for (id, role) in new {
            if let Some(own) = old.get(&id) {
                self.subject(own, role);
            } else if let Some(own) = self.take_renamed(&mut gone, role, newcomers) {
                self.rename(own, role, Rule::RoleUnauthorized);
            } else {
                self.note(
                    role,
                    ChangeKind::Added(Box::new(role.clone())),
                    Effect::Neutral,
                )
                .breaks(Rule::RoleUnauthorized);
            }
        }
        for role in gone {
            let change = self.note(
                role,
                ChangeKind::Removed(Box::new(role.clone())),
                Effect::Weaker,
            );
            (change.path, change.at, change.rule) =
                (path.to_owned(), header, Some(Rule::RoleMissing));
        }
    }
}
