//! The roster that signing a tree would make.

use super::contents::Scan;
use crate::compare::counterparts;
use crate::facts::{Key, Kind, Subject, Subjects, Topic, Value};
use crate::roles::Table;
use crate::text::Located;
use crate::trust::{Roster, TABLE_EFFORT};

impl Scan<'_> {
    /// It has no place in a chain yet. `before` is the roster that it is to follow.
    pub fn draft(&self, before: Option<&Roster>) -> Roster {
        let mut draft = Roster::blank(self.policy.clone(), self.coverage);
        draft.subjects = self.coverage.narrow(self.roles().into());
        draft.subjects.absorb(self.subjects.clone());
        if let Some(before) = before {
            keep_alias_floors(&mut draft.subjects, &before.subjects);
            draft.legacy_packets.clone_from(&before.legacy_packets);
        }
        draft
    }

    fn roles(&self) -> Vec<Subject> {
        let floors = if self.policy.spec.is_some() {
            self.spec.as_ref()
        } else {
            self.working_table()
        };
        let mut roles = floors.map(Table::subjects).unwrap_or_default();
        for role in &mut roles {
            let id = role.role();
            let row = self.working_table().and_then(|table| table.roles.get(&id));
            if let Some(row) =
                row.filter(|row| row.effort.is_some() != role.facts.contains_key(&Key::EFFORT))
            {
                let effort = row
                    .effort
                    .as_ref()
                    .map_or(Value::Empty, |effort| Value::Effort(effort.value.clone()));
                role.facts.insert(TABLE_EFFORT, Located::nowhere(effort));
            }
            let own = self
                .tables()
                .flat_map(|table| &table.fallback_efforts)
                .filter(|fallback| fallback.role == id);
            for fallback in own {
                if fallback.is_below(role.fallback_effort(&fallback.model).as_ref()) {
                    let key = role.fallback_key(&fallback.model);
                    let key = key.cloned().unwrap_or_else(|| {
                        Key::new(Topic::FallbackEffort, &[fallback.model.as_str()])
                    });
                    role.facts.insert(
                        key,
                        Located::nowhere(Value::Effort(fallback.effort.value.clone())),
                    );
                }
            }
        }
        roles
    }
}

/// An alias goes on standing for the version that it was signed at, so that a newer catalogue moves
/// no floor.
fn keep_alias_floors(subjects: &mut Subjects, before: &Subjects) {
    for kind in [
        Kind::Role,
        Kind::Registered,
        Kind::Agent,
        Kind::Skill,
        Kind::Command,
        Kind::CiAgent,
        Kind::Project,
    ] {
        let old: Vec<&Subject> = before.of_kind(kind).collect();
        let continued = counterparts(&old, &subjects.of_kind(kind).collect::<Vec<_>>());
        for (subject, index) in subjects
            .all
            .iter_mut()
            .filter(|subject| subject.kind == kind)
            .zip(continued)
        {
            let Some(old) = index.map(|index| old[index]) else {
                continue;
            };
            for (key, fact) in &mut subject.facts {
                let Value::Model(now) = &mut fact.value else {
                    continue;
                };
                // Handoffs may have changed places.
                let is_same_fact = |known: &Key| {
                    known == key || (known.topic == Topic::Handoff && known.name() == key.name())
                };
                let signed = old
                    .facts
                    .iter()
                    .find_map(|(known, fact)| match &fact.value {
                        Value::Model(signed)
                            if signed.primary == now.primary && is_same_fact(known) =>
                        {
                            signed.resolved.clone()
                        }
                        _ => None,
                    });
                if now.primary.is_alias() && signed.is_some() {
                    now.resolved = signed;
                }
            }
        }
    }
}
