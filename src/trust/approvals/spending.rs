//! An approval is spent when it lands. So whatever a change gains over the tree that it starts from
//! must be paid for by an approval that the base lacks, even if the approved state allows it.

use std::collections::{BTreeSet, HashMap};

use super::{Entry, Signed};
use crate::digest::Digest;
use crate::facts::{Kind, Slot};

/// Approvals, some of which are spent.
pub(crate) struct History<'a> {
    all: HashMap<Digest, &'a Signed>,
}

/// The gains that can be paid for whatever the base has allowed before.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Offers(BTreeSet<Digest>);

impl Offers {
    pub fn has(&self, gain: Digest, slot: &Slot) -> bool {
        self.0.contains(&offer(gain, slot))
    }
}

/// An entry pays only for gains of its own fact, since that is all that its signers may have a say in.
/// The files of settings in one folder count as one.
fn offer(gain: Digest, slot: &Slot) -> Digest {
    let subject = &slot.subject;
    let place = if subject.kind == Kind::Project {
        (subject.folder(), "")
    } else {
        (&*subject.path, &*subject.name)
    };
    Digest::of_bytes(
        format!(
            "{:?}",
            (gain, place, subject.kind, &subject.scope, &slot.key)
        )
        .as_bytes(),
    )
}

/// Whether an entry for `other` can be what allows a gain at `slot`. A rule in `settings.json` allows
/// the same rule in `settings.local.json`, and in that project's skills.
fn bears_on(other: &Slot, slot: &Slot) -> bool {
    let (theirs, own) = (&other.subject, &slot.subject);
    let is_around = theirs.kind == Kind::Project && own.scope.is_within(&theirs.scope);
    let is_namesake = (&theirs.name, &theirs.scope) == (&own.name, &own.scope);
    let is_same_fact = other.key == slot.key || slot.key.is_none();
    theirs.client == own.client && (is_namesake || is_around) && is_same_fact
}

impl<'a> History<'a> {
    pub fn new(approvals: impl IntoIterator<Item = &'a Signed>) -> Self {
        let all = approvals.into_iter().map(|signed| (signed.digest, signed));
        Self { all: all.collect() }
    }

    fn entries(&self, is_spent: bool) -> impl Iterator<Item = (Digest, &'a Entry)> {
        let wanted = self
            .all
            .values()
            .filter(move |signed| signed.is_spent == is_spent);
        wanted.flat_map(|signed| {
            signed
                .approval
                .entries
                .iter()
                .map(|entry| (signed.digest, entry))
        })
    }

    /// All that the signers of these approvals are known to have had.
    fn behind(&self, approvals: impl IntoIterator<Item = Digest>) -> BTreeSet<Digest> {
        let (mut found, mut open) = (BTreeSet::new(), Vec::from_iter(approvals));
        while let Some(digest) = open.pop() {
            let named = self
                .all
                .get(&digest)
                .into_iter()
                .flat_map(|signed| signed.approval.named());
            open.extend(named.filter(|earlier| found.insert(*earlier)));
        }
        found
    }

    /// The gains that an unspent approval lists, and whose signer had seen every spent approval that
    /// bears on them. Of two approvals of one grant, the second to land has not seen the first, and so
    /// cannot bring the grant back once it is withdrawn.
    pub fn offers(&self) -> Offers {
        let mut offers = Offers::default();
        let mut behind = HashMap::new();
        for (digest, entry) in self
            .entries(false)
            .filter(|(_, entry)| !entry.gains.is_empty())
        {
            let seen = behind
                .entry(digest)
                .or_insert_with(|| self.behind([digest]));
            let mut spent = self.entries(true);
            if spent.all(|(other, theirs)| {
                seen.contains(&other) || !bears_on(&theirs.slot, &entry.slot)
            }) {
                // A gain of a whole subject, such as a new CI agent, may stand beside any of its facts.
                let whole = Slot {
                    key: None,
                    ..entry.slot.clone()
                };
                offers.0.extend(
                    entry
                        .gains
                        .iter()
                        .flat_map(|gain| [&entry.slot, &whole].map(|slot| offer(gain.id, slot))),
                );
            }
        }
        offers
    }

    /// For a gain that the base's approved state does not allow. Such a gain has not been withdrawn,
    /// unless it landed once and was signed away. Any unspent entry for the fact pays for it, so that
    /// additions to one list land in any order, and a rule can be narrowed after it is approved.
    pub fn pays_for_new(&self, gain: Digest, slot: &Slot) -> bool {
        let is_near = |other: &Slot| match other.subject.kind {
            Kind::Project => true,
            // A workflow has owners of its own.
            Kind::CiAgent => other.subject.path == slot.subject.path,
            _ => other.subject.folder() == slot.subject.folder(),
        };
        let has_landed = self
            .entries(true)
            .any(|(_, entry)| entry.gains.iter().any(|old| old.id == gain));
        !has_landed
            && self
                .entries(false)
                .any(|(_, entry)| bears_on(&entry.slot, slot) && is_near(&entry.slot))
    }

    /// What a new approval with these entries has to name as seen. What it names already, or what
    /// lies behind another of them, is left out.
    pub fn to_be_seen(&self, new: &super::Approval) -> Vec<Digest> {
        let granting = Vec::from_iter(new.entries.iter().filter(|entry| !entry.gains.is_empty()));
        let all = self.entries(true).chain(self.entries(false));
        let related = all.filter(|(_, old)| {
            granting
                .iter()
                .any(|entry| bears_on(&old.slot, &entry.slot))
        });
        let related: BTreeSet<Digest> = related.map(|(digest, _)| digest).collect();
        let mut known = self.behind(related.iter().copied().chain(new.named()));
        known.extend(new.named());
        related.difference(&known).copied().collect()
    }
}
