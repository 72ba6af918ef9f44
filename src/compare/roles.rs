//! Roles that come, go or change.

use std::collections::BTreeMap;

use super::change::Effect;
use super::comparison::{Comparison, paired};
use crate::facts::{Kind, Scope, Subject, Subjects};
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
            let [before, after] = [before, after].map(|roles| roles.cloned().unwrap_or_default());
            let any_role = after.first().or(before.first()).copied();
            let path = any_role.map_or("", |role| &role.path);
            self.roles(before, after, path, Spot::START);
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
        let with_id = |role: &'s Subject| (role.role(), role);
        let old = BTreeMap::from_iter(old.into_iter().map(with_id));
        let new = BTreeMap::from_iter(new.into_iter().map(with_id));
        let missing = old.iter().filter(|(id, _)| !new.contains_key(*id));
        let mut gone: Vec<&Subject> = missing.map(|(_, role)| *role).collect();
        let newcomers = new.len() + gone.len() - old.len();
        for (id, role) in new {
            if let Some(previous) = old.get(&id) {
                self.subject(previous, role);
            } else if let Some(previous) = self.take_renamed(&mut gone, role, newcomers) {
                self.rename(previous, role, Rule::RoleUnauthorized);
            } else {
                self.note_added(role, Effect::Neutral)
                    .breaks(Rule::RoleUnauthorized);
            }
        }
        for role in gone {
            let change = self.note_removed(role, Effect::Weaker);
            (change.path, change.at) = (path.to_owned(), header);
            change.breaks(Rule::RoleMissing);
        }
    }
}
