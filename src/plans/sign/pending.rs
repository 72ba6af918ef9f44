//! What a key does about rosters and approvals that await signatures.

use super::refusals::{needs_a_checkout, untrusted};
use super::showing::{ends_of, note_ends};
use super::{Offer, Signing, vetting};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::plans::proposal::{Document, Proposal};
use crate::report::Report;
use crate::source::Source;
use crate::tree::Tree;
use crate::trust::approvals::Signed;
use crate::trust::{ApprovalFiles, Chain, ChainFiles, Coverage, Credential};

/// The approvals that the base lacks, and that still await signatures.
pub(super) fn unfinished(chain: &Chain) -> impl Iterator<Item = &Signed> {
    chain
        .current()
        .filter(|signed| !signed.is_spent && signed.standing.awaits.is_some())
}

impl Signing<'_> {
    /// `None` if nothing awaits this key, or with no key anyone.
    pub(super) fn co_sign(
        &self,
        source: &Source<'_>,
        tree: &Tree,
        chain: &Chain,
        key: Option<&Credential>,
    ) -> Result<Option<Offer>> {
        let (check, newest) = (self.check(source), chain.rosters.newest());
        let policy = &newest.roster.policy;
        let mut proposal = Proposal {
            is_co_signing: true,
            ..Proposal::new(newest.roster.serial, policy)
        };
        let changed =
            || Error::new("a pending file changed while it was read").with_help("run this again");
        if newest.awaits.is_some() && key.is_none_or(|key| !newest.keys.contains(key)) {
            let Some(key) = key.filter(|_| self.commit.is_none()) else {
                return Ok(Some(Offer::Refused(needs_a_checkout(true))));
            };
            let (serial, before) = (
                newest.roster.serial,
                chain.rosters.get(newest.roster.serial - 1),
            );
            let Some(signer) = before
                .and_then(|link| link.roster.policy.signer_of(key))
                .or(policy.signer_of(key))
            else {
                return Ok(Some(Offer::Refused(untrusted(key, policy))));
            };
            if self.wishes.upgrade && newest.roster.coverage < Coverage::NEWEST {
                return Err(Error::new(format!(
                    "roster {serial} still awaits signatures, and is no upgrade"
                ))
                .with_help("co-sign it with a plain `agentguard sign`, then upgrade"));
            }
            match vetting::vet_roster(&check, tree, chain)? {
                Ok(changes) => proposal.changes = changes,
                Err(doctored) => return Ok(Some(Offer::Refused(Report::with_findings(doctored)))),
            }
            // The signature must cover the very bytes that were compared.
            let bytes = ChainFiles::listed_in(source)?.bytes_of(source, serial)?;
            let bytes = bytes
                .filter(|bytes| Digest::of_bytes(bytes) == newest.digest)
                .ok_or_else(changed)?;
            proposal
                .documents
                .push(Document::roster(&newest.roster, bytes, signer));
        }
        let signer = key
            .and_then(|key| policy.approver_of(key))
            .unwrap_or_default();
        let awaits_the_key = |signed: &&Signed| {
            let entries = &signed.approval.entries;
            signed.standing.awaits.is_some()
                && !signed.standing.signers.contains(signer)
                && entries.iter().any(|entry| {
                    key.is_none_or(|key| policy.gives_a_say(key, entry))
                        && self.wishes.names(&entry.slot.subject.path)
                })
        };
        let pending = Vec::from_iter(chain.current().filter(awaits_the_key));
        let files = ApprovalFiles::listed_in(source)?;
        for (index, signed) in pending.iter().enumerate() {
            let [before, after] = [index, index + 1].map(|taken| {
                chain.with_only(|one| {
                    pending[taken..]
                        .iter()
                        .all(|later| later.digest != one.digest)
                })
            });
            let mut changes = match vetting::vet_approval(&check, tree, [&before, &after], signed)?
            {
                Ok(changes) => changes,
                Err(doctored) => return Ok(Some(Offer::Refused(Report::with_findings(doctored)))),
            };
            let found = tree.draft(Some(&chain.newest().roster));
            let ends = ends_of(&after, &found, &signed.approval, &changes);
            let until = note_ends(&mut changes, &ends, false);
            proposal.changes.extend(changes);
            let bytes = files.bytes_of(source, signed.digest)?.ok_or_else(changed)?;
            proposal.documents.push(Document {
                until,
                ..Document::approval(signed, bytes, signer)
            });
        }
        if proposal.documents.is_empty() {
            let is_awaited = chain
                .current()
                .any(|signed| signed.standing.awaits.is_some());
            return Ok(key
                .filter(|_| is_awaited && signer.is_empty())
                .map(|key| Offer::Refused(untrusted(key, policy))));
        }
        if self.wishes.until.is_some_and(|end| {
            proposal
                .documents
                .iter()
                .any(|one| one.approval_ends_otherwise(end.time()))
        }) {
            return Err(Error::new("a further signature cannot change when an approval ends")
                .with_help("leave `--until` out; or replace the approval with `agentguard sign --rebase --until WHEN`"));
        }
        Ok(Some(Offer::Sign(Box::new(proposal))))
    }

    /// The pending approvals that only this key has signed, if they no longer say what the tree needs.
    pub(super) fn superseded(
        &self,
        source: &Source<'_>,
        tree: &Tree,
        chain: &Chain,
        key: &Credential,
    ) -> Result<Vec<Digest>> {
        let is_own = |signed: &&Signed| {
            signed.replies.is_empty() && signed.keys.as_deref() == Some(std::slice::from_ref(key))
        };
        let own = Vec::from_iter(unfinished(chain).filter(is_own));
        if own.is_empty() || chain.newest().awaits.is_some() {
            return Ok(Vec::new());
        }
        let check = self.check(source);
        let mut is_outdated = !self
            .draft(source, tree, chain, &tree.policy, Some(key))?
            .is_free;
        for signed in &own {
            let before = chain.with_only(|one| one.digest != signed.digest);
            is_outdated |= vetting::vet_approval(&check, tree, [&before, chain], signed)?.is_err();
        }
        Ok(own
            .iter()
            .filter(|_| is_outdated)
            .map(|signed| signed.digest)
            .collect())
    }
}
