//! Names for a subject and for one of its facts, which mean the same in every tree and approval.

use std::collections::BTreeMap;

use super::{Client, Facts, Key, Kind, Scope, Subject, Subjects, Value};
use crate::text::Located;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SubjectId {
    pub kind: Kind,
    pub client: Option<&'static Client>,
    pub scope: Scope,
    pub name: String,
    pub path: String,
}

/// The place of one fact, whether or not it has a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    pub subject: SubjectId,
    /// Absent for the fact that a skill or a command exists, since one may have no other.
    pub key: Option<Key>,
}

impl SubjectId {
    pub fn slot(&self, key: &Key) -> Slot {
        Slot {
            subject: self.clone(),
            key: Some(key.clone()),
        }
    }

    /// The folder that holds its file.
    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').unwrap_or_default().0
    }

    pub fn with_no_facts(&self) -> Subject {
        let name = Located::nowhere(self.name.clone());
        Subject {
            client: self.client,
            scope: self.scope.clone(),
            ..Subject::new(self.kind, name, &self.path, Facts::new())
        }
    }
}

impl Subject {
    pub fn id(&self) -> SubjectId {
        SubjectId {
            kind: self.kind,
            client: self.client,
            scope: self.scope.clone(),
            name: self.name.value.clone(),
            path: self.path.clone(),
        }
    }

    /// Gives it another place or name, with the same facts.
    pub fn move_to(&mut self, id: &SubjectId) {
        *self = Self {
            facts: std::mem::take(&mut self.facts),
            ..id.with_no_facts()
        };
    }

    pub fn is(&self, id: &SubjectId) -> bool {
        (&self.path, &self.name.value, self.kind) == (&id.path, &id.name, id.kind)
            && (self.client, &self.scope) == (id.client, &id.scope)
    }

    /// Whether it has the facts without which a subject of its kind does not exist.
    fn is_whole(&self) -> bool {
        match self.kind {
            Kind::Skill | Kind::Command => true,
            Kind::Project | Kind::Code | Kind::Unreadable => !self.facts.is_empty(),
            _ => self.facts.contains_key(&Key::MODEL),
        }
    }
}

impl Subjects {
    pub fn find(&self, id: &SubjectId) -> Option<&Subject> {
        self.all.iter().find(|subject| subject.is(id))
    }

    pub fn value_at(&self, slot: &Slot) -> Option<&Value> {
        let subject = self.find(&slot.subject)?;
        match &slot.key {
            Some(key) => subject.get(key),
            None => subject.kind.is_skill_or_command().then_some(&Value::Empty),
        }
    }

    pub fn values(&self) -> BTreeMap<Slot, &Value> {
        let mut values = BTreeMap::new();
        for subject in &self.all {
            let id = subject.id();
            values.extend(
                subject
                    .facts
                    .iter()
                    .map(|(key, fact)| (id.slot(key), &fact.value)),
            );
            if subject.kind.is_skill_or_command() {
                values.insert(
                    Slot {
                        subject: id,
                        key: None,
                    },
                    &Value::Empty,
                );
            }
        }
        values
    }

    /// These subjects, with each of the facts set or removed.
    pub fn with_values<'s>(
        &self,
        values: impl IntoIterator<Item = (&'s Slot, Option<Value>)>,
    ) -> Self {
        let mut all = self.all.clone();
        let mut places: BTreeMap<SubjectId, usize> = all.iter().map(Subject::id).zip(0..).collect();
        let mut is_gone = vec![false; all.len()];
        for (slot, value) in values {
            let index = *places.entry(slot.subject.clone()).or_insert_with(|| {
                all.push(slot.subject.with_no_facts());
                is_gone.push(slot.subject.kind.is_skill_or_command());
                all.len() - 1
            });
            match (&slot.key, value) {
                (None, value) => is_gone[index] = value.is_none(),
                (Some(key), Some(value)) => drop(
                    all[index]
                        .facts
                        .insert(key.clone(), Located::nowhere(value)),
                ),
                (Some(key), None) => drop(all[index].facts.remove(key)),
            }
        }
        let mut is_gone = is_gone.into_iter();
        all.retain(|subject| is_gone.next() == Some(false) && subject.is_whole());
        all.into()
    }
}
