//! The signed roster, whichever format it is stored in. `format` has the formats.

use std::collections::{BTreeMap, BTreeSet};

use super::files::{json_path, roster_path};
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
    /// Empty as it is read, where `subjects_in` says who has them.
    pub subjects: Subjects,
    /// The serial of the earlier roster that lists the subjects. Approvals have changed them since.
    pub subjects_in: Option<u32>,
    /// The approvals that had landed when it was signed, and that no earlier roster folds.
    pub folds: BTreeSet<Digest>,
    /// The team has stopped using the guard.
    pub is_retired: bool,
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
            subjects_in: None,
            folds: BTreeSet::new(),
            is_retired: false,
            legacy_packets: BTreeSet::new(),
        }
    }

    pub fn with_subjects(&self, subjects: Subjects) -> Self {
        Self {
            subjects,
            reason: self.reason.clone(),
            policy: self.policy.clone(),
            folds: self.folds.clone(),
            legacy_packets: self.legacy_packets.clone(),
            ..*self
        }
    }

    /// The serial of the roster that lists the subjects, which may be this one.
    pub fn start(&self) -> u32 {
        self.subjects_in.unwrap_or(self.serial)
    }

    /// If not, the next roster lists the subjects afresh.
    pub fn takes_approvals(&self) -> bool {
        self.coverage >= Coverage::Three && !self.is_retired
    }

    pub fn path(&self) -> String {
        if self.coverage >= Coverage::Three {
            roster_path(self.serial)
        } else {
            json_path(self.serial)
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
