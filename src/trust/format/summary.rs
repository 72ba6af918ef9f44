//! The approved state as a local cache keeps it. This is no stored format: only the release that wrote
//! a summary ever reads it.

use serde::{Deserialize, Serialize};

use super::{v2, v3};
use crate::digest::Digest;
use crate::trust::approvals::State;
use crate::trust::link::Link;
use crate::trust::roster::Roster;

#[derive(Serialize, Deserialize)]
pub(in crate::trust) struct Summary {
    /// The newest roster, with no subjects where they follow.
    roster: Box<serde_json::value::RawValue>,
    subjects: Option<Vec<v2::Subject>>,
    legacy_packets: Vec<Digest>,
    temporary: Vec<v3::Change>,
    digest: Digest,
    signers: Vec<String>,
    approvals: usize,
}

impl Summary {
    /// `bytes` are those of the newest roster, which is kept as it is if it has an older format.
    pub fn store(link: &Link, state: &State, bytes: Vec<u8>) -> Option<Self> {
        let is_newest_format = link.roster.coverage >= super::Coverage::Three;
        let bytes = if is_newest_format {
            link.roster
                .with_subjects(Default::default())
                .to_bytes()
                .ok()?
        } else {
            bytes
        };
        let standing = if state.temporary.is_empty() {
            &link.roster.subjects
        } else {
            &state.standing
        };
        Some(Self {
            roster: serde_json::from_slice(&bytes).ok()?,
            subjects: is_newest_format.then(|| v2::store_subjects(standing)),
            legacy_packets: link.roster.legacy_packets.iter().copied().collect(),
            temporary: state.temporary.iter().map(v3::Change::store).collect(),
            digest: link.digest,
            signers: link.signers.clone(),
            approvals: link.approvals,
        })
    }

    /// The newest roster with the standing subjects, and the untils.
    pub fn open(self) -> Option<(Link, Vec<crate::trust::approvals::Entry>)> {
        let mut roster = Roster::read(self.roster.get().as_bytes()).ok()?;
        if let Some(subjects) = self.subjects {
            roster.subjects = v2::open_subjects(subjects).ok()?;
        }
        roster.legacy_packets = self.legacy_packets.into_iter().collect();
        let temporary = self.temporary.into_iter().map(|change| change.open().ok());
        let link = Link {
            digest: self.digest,
            signers: self.signers,
            approvals: self.approvals,
            ..Link::on_trial(roster)
        };
        Some((link, temporary.collect::<Option<_>>()?))
    }
}
