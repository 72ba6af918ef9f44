//! The signed roster, whichever format it is stored in. `format` has the formats.

use std::collections::{BTreeMap, BTreeSet};

use super::format::Coverage;
use super::policy::Policy;
use crate::digest::Digest;
use crate::facts::model::{Effort, Model};
use crate::facts::{Key, Kind, RoleId, Subject, Subjects, Topic};
use crate::roles::Roles;
use crate::text::Located;

pub(crate) const TABLE_EFFORT: Key = Key::for_topic(Topic::TableEffort);

/// What a team approved.
#[derive(Clone, Debug)]
pub(crate) struct Roster {
    pub coverage: Coverage,
    pub serial: u32,
    /// The digest of the roster before this one.
    pub previous: Option<Digest>,
    pub signed_at: jiff::Timestamp,
    pub reason: String,
    pub policy: Policy,
    pub subjects: Subjects,
    /// The digests of packets that predate the guard.
    pub legacy_packets: BTreeSet<Digest>,
}

impl Roster {
    /// A first roster that guards nothing yet.
    pub fn blank(policy: Policy) -> Self {
        Self {
            coverage: Coverage::NEWEST,
            serial: 1,
            previous: None,
            signed_at: jiff::Timestamp::UNIX_EPOCH,
            reason: String::new(),
            policy,
            subjects: Subjects::default(),
            legacy_packets: BTreeSet::new(),
        }
    }

    /// Each role's floor.
    pub fn floors(&self) -> Roles {
        self.subjects
            .of_kind(Kind::Role)
            .map(|role| (role.role(), Located::nowhere(role.runs_on())))
            .collect()
    }

    pub fn roles(&self) -> BTreeMap<RoleId, &Subject> {
        self.subjects
            .of_kind(Kind::Role)
            .map(|role| (role.role(), role))
            .collect()
    }
}

impl Subject {
    /// A role's floor in the working table, whose effort column may differ from SPEC's.
    pub fn table_effort(&self) -> Option<Located<Effort>> {
        self.effort(&if self.facts.contains_key(&TABLE_EFFORT) {
            TABLE_EFFORT
        } else {
            Key::EFFORT
        })
    }

    /// The lowest effort that a role may have on one of its fallbacks.
    pub fn fallback_effort(&self, model: &Model) -> Option<Effort> {
        let own = self.fallback_key(model).and_then(|key| self.effort(key));
        own.or_else(|| self.effort(&Key::EFFORT))
            .or_else(|| self.effort(&TABLE_EFFORT))
            .map(|effort| effort.value)
    }

    /// The key of a fallback's own effort, in whichever spelling of the model.
    pub fn fallback_key(&self, model: &Model) -> Option<&Key> {
        self.facts
            .keys()
            .find(|key| key.topic == Topic::FallbackEffort && Model::new(key.name()) == *model)
    }
}
