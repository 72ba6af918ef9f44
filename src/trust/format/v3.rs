//! Format 3: a roster for the policy, and an approval for each other change. Subjects and values are
//! spelled as in format 2. Frozen: a stored word never changes its meaning.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::policy::StoredPolicy;
use super::v2::{self, Subject, Value, key_as_stored, one_to_a_line};
use super::{Coverage, Unreadable};
use crate::digest::Digest;
use crate::facts::Slot;
use crate::stored::{is_default, stored_as_string};
use crate::trust::approvals::{self, Name, Territory};
use crate::trust::roster;

pub(super) const VERSION: u32 = 3;

/// Format 3. The digest and the signatures cover the file's bytes, with CRLF read as LF.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Format3")]
pub(crate) struct Roster {
    #[schemars(extend("const" = 3))]
    pub(super) version: u32,
    /// How much is guarded. It never falls along a chain.
    #[schemars(range(min = 3))]
    coverage: u32,
    #[schemars(range(min = 1))]
    serial: u32,
    /// The digest of the roster before this one; null in the first.
    previous: Option<Digest>,
    #[schemars(with = "String", extend("format" = "date-time"))]
    signed_at: Timestamp,
    reason: String,
    /// The team has stopped using the guard.
    #[serde(default, skip_serializing_if = "is_default")]
    retired: bool,
    policy: StoredPolicy,
    /// The approvals that had landed when it was signed, and that no earlier roster folds.
    #[serde(default, skip_serializing_if = "is_default")]
    folds: BTreeSet<Digest>,
    /// The serial of the earlier roster that has `subjects` and `legacy_packets`.
    #[serde(default, skip_serializing_if = "is_default")]
    subjects_in: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subjects: Option<Vec<Subject>>,
    /// The digests of packets that predate the guard.
    #[serde(default, skip_serializing_if = "is_default")]
    legacy_packets: BTreeSet<Digest>,
}

/// The digest and the signatures cover the file's bytes, with CRLF read as LF.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "agentguard approval")]
pub(crate) struct Approval {
    #[schemars(extend("const" = 3))]
    pub(super) version: u32,
    #[schemars(range(min = 3))]
    coverage: u32,
    /// The serial and the digest of the roster that it was signed under.
    serial: u32,
    roster: Digest,
    #[schemars(with = "String", extend("format" = "date-time"))]
    signed_at: Timestamp,
    reason: String,
    /// Who claims to have asked for it.
    #[serde(default, skip_serializing_if = "is_default")]
    asked_by: Vec<String>,
    /// Other approvals that its signer saw, and that touch what it grants.
    #[serde(default, skip_serializing_if = "is_default")]
    seen: Vec<Digest>,
    #[serde(serialize_with = "one_to_a_line")]
    changes: Vec<Change>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Change {
    /// What it gains over the base's tree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    gains: Vec<Gain>,
    subject: Subject,
    /// Empty for the fact that a skill or a command exists.
    key: Vec<String>,
    /// The fact's new value. With neither this nor `add`, the fact is removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    set: Option<Value>,
    /// Further members of a list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    add: Option<Value>,
    /// The change lies over the standing value until this time.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    until: Option<Timestamp>,
    /// The sets that an `add` or an `until` builds on.
    #[serde(default, skip_serializing_if = "is_default")]
    on: Vec<Name>,
    /// The entries that its signer saw live, and that it takes the place of.
    #[serde(default, skip_serializing_if = "is_default")]
    replaces: Vec<Name>,
    /// For a script: the projects and files that run it.
    #[serde(default, skip_serializing_if = "is_default")]
    run_by: Vec<Territory>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Gain {
    /// For people to read. It decides nothing.
    says: String,
    id: Digest,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::First => f.write_str("first"),
            Self::This => f.write_str("this"),
            Self::Approval(digest) => digest.fmt(f),
        }
    }
}

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "first" => Ok(Self::First),
            "this" => Ok(Self::This),
            digest => digest.parse().map(Self::Approval),
        }
    }
}

stored_as_string!(Name, "pattern": "^(first|this|[0-9a-f]{64})$");

fn coverage(number: u32) -> Result<Coverage, Unreadable> {
    match number {
        0..3 => Err(format!("format 3 has no coverage {number}").into()),
        3 => Ok(Coverage::Three),
        _ => Err(Unreadable::Unknown(format!("unknown coverage {number}"))),
    }
}

impl Roster {
    pub(super) fn store(roster: &roster::Roster) -> Result<Self, Unreadable> {
        let lists_subjects = roster.subjects_in.is_none();
        Ok(Self {
            version: VERSION,
            coverage: roster.coverage.number(),
            serial: roster.serial,
            previous: roster.previous,
            signed_at: roster.signed_at,
            reason: roster.reason.clone(),
            retired: roster.is_retired,
            policy: StoredPolicy::store(&roster.policy)?,
            folds: roster.folds.clone(),
            subjects_in: roster.subjects_in,
            subjects: lists_subjects.then(|| v2::store_subjects(&roster.subjects)),
            legacy_packets: roster
                .legacy_packets
                .iter()
                .copied()
                .filter(|_| lists_subjects)
                .collect(),
        })
    }

    pub(super) fn open(self) -> Result<roster::Roster, Unreadable> {
        let has_a_list = self.subjects.is_some() || !self.legacy_packets.is_empty();
        if has_a_list == self.subjects_in.is_some() {
            return Err("it needs either `subjects` or `subjects_in`"
                .to_owned()
                .into());
        }
        Ok(roster::Roster {
            coverage: coverage(self.coverage)?,
            serial: self.serial,
            previous: self.previous,
            signed_at: self.signed_at,
            reason: self.reason,
            policy: self.policy.open()?,
            subjects: v2::open_subjects(self.subjects.unwrap_or_default())?,
            subjects_in: self.subjects_in,
            folds: self.folds,
            is_retired: self.retired,
            legacy_packets: self.legacy_packets,
        })
    }
}

impl Approval {
    pub(super) fn store(approval: &approvals::Approval) -> Self {
        Self {
            version: VERSION,
            coverage: Coverage::NEWEST.number(),
            serial: approval.serial,
            roster: approval.roster,
            signed_at: approval.signed_at,
            reason: approval.reason.clone(),
            asked_by: approval.asked_by.clone(),
            seen: approval.seen.clone(),
            changes: approval.entries.iter().map(Change::store).collect(),
        }
    }

    pub(super) fn open(self) -> Result<approvals::Approval, Unreadable> {
        coverage(self.coverage)?;
        // Each change is what needs a signature, so one with none would need none.
        if self.changes.is_empty() {
            return Err("it changes nothing".to_owned().into());
        }
        let entries = self.changes.into_iter().map(|change| change.open());
        Ok(approvals::Approval {
            serial: self.serial,
            roster: self.roster,
            signed_at: self.signed_at,
            reason: self.reason,
            asked_by: self.asked_by,
            seen: self.seen,
            entries: entries.collect::<Result<_, _>>()?,
        })
    }
}

impl Change {
    pub(super) fn store(entry: &approvals::Entry) -> Self {
        let value = |is_wanted: bool| entry.value.clone().filter(|_| is_wanted).map(Value::store);
        let gain = |gain: &approvals::Gain| Gain {
            says: gain.says.clone(),
            id: gain.id,
        };
        Self {
            gains: entry.gains.iter().map(gain).collect(),
            subject: Subject::store(entry.slot.subject.with_no_facts()),
            key: entry
                .slot
                .key
                .as_ref()
                .map(key_as_stored)
                .unwrap_or_default(),
            set: value(!entry.adds),
            add: value(entry.adds),
            until: entry.until,
            on: entry.on.clone(),
            replaces: entry.replaces.clone(),
            run_by: entry.run_by.clone(),
        }
    }

    pub(super) fn open(self) -> Result<approvals::Entry, Unreadable> {
        let subject = self.subject.open()?;
        if !subject.facts.is_empty() || (self.set.is_some() && self.add.is_some()) {
            return Err(format!("a change to {} has two values", subject.path).into());
        }
        let key = (!self.key.is_empty()).then(|| v2::open_key(self.key));
        let gain = |Gain { says, id }| approvals::Gain { says, id };
        Ok(approvals::Entry {
            slot: Slot {
                subject: subject.id(),
                key: key.transpose()?,
            },
            adds: self.add.is_some(),
            value: self.set.or(self.add).map(Value::open).transpose()?,
            until: self.until,
            on: self.on,
            replaces: self.replaces,
            run_by: self.run_by,
            gains: self.gains.into_iter().map(gain).collect(),
        })
    }
}
