//! A protected branch other than the default has its own chain. What newly arrives there must still
//! be good on the default branch, or a leaver, or anyone with an old commit, could use it there for ever.

use super::{ChainStatus, Check};
use crate::error::Result;
use crate::report::Finding;
use crate::rules::Rule;
use crate::source::ObjectId;
use crate::trust::approvals::{Ledger, Name, Signed};
use crate::trust::{Chain, invalid_approval};

impl Check<'_> {
    /// `None` unless the base is another protected branch.
    pub(super) fn default_beside_the_base(&self) -> Option<ObjectId> {
        let base = self.baseline.base.as_ref()?;
        self.baseline.default_tip.filter(|tip| *tip != base.commit)
    }

    /// `landed` is the serial of the base's newest roster.
    pub(super) fn hold_to_the_default_branch(
        &self,
        chain: &Chain,
        landed: u32,
        status: &mut ChainStatus,
    ) -> Result<()> {
        let arriving = Vec::from_iter(chain.current().filter(|signed| !signed.is_spent));
        let is_new = chain.newest().roster.serial > landed;
        let Some(tip) = self
            .default_beside_the_base()
            .filter(|_| is_new || !arriving.is_empty())
        else {
            return Ok(());
        };
        let Some(default) =
            Chain::verified_part(&self.source_at(tip)?)?.and_then(Chain::without_pending)
        else {
            return Ok(());
        };
        let policy = &default.newest().roster.policy;
        let (own, theirs) = (chain.ledger(&[]), default.ledger(&[]));
        for signed in arriving {
            let mut again = signed.clone();
            let fault = if signed.has_landed {
                let is_replaced = default.holds(signed.digest)
                    && live(signed, &theirs)
                        .zip(live(signed, &own))
                        .any(|(there, here)| here && !there);
                is_replaced.then(|| "has since been replaced on the default branch".to_owned())
            } else if let Err(reason) = again.judge(policy, policy) {
                Some(format!("{reason}, by the default branch's policy"))
            } else {
                let awaits = again.standing.awaits.filter(|_| self.baseline.strict);
                awaits.map(|names| {
                    format!("needs the signature of {names}, by the default branch's policy")
                })
            };
            if let Some(fault) = fault {
                status
                    .problems
                    .push(invalid_approval(signed.digest, &fault));
                status.void.push(signed.digest);
            }
        }
        let rosters = chain
            .rosters
            .all()
            .iter()
            .filter(|link| link.roster.serial > landed);
        for link in rosters.filter(|link| {
            link.awaits.is_none() && (link.roster.takes_approvals() || link.roster.is_retired)
        }) {
            let is_last = link.digest == chain.newest().digest;
            let fault = if !default.holds(link.digest) {
                policy.shortfall(&link.keys).map(|names| {
                    format!("needs the signature of {names}, by the default branch's policy")
                })
            } else {
                // Its policy may be looser than the base's, and the default branch has left it behind.
                (is_last && link.digest != default.newest().digest)
                    .then(|| "has been replaced on the default branch".to_owned())
            };
            status.problems.extend(fault.map(|fault| {
                let finding = Finding::new(Rule::SignatureInvalid, format!("roster {} {fault}", link.roster.serial));
                finding.in_file(&link.roster.path()).help("merge the default branch's newest roster too, or sign this branch's own with `agentguard sign --rebase`")
            }));
        }
        Ok(())
    }
}

/// For each entry of an approval, whether it is live.
fn live<'a>(signed: &'a Signed, ledger: &'a Ledger<'_>) -> impl Iterator<Item = bool> {
    let entries = signed.approval.entries.iter();
    entries.map(|entry| {
        ledger
            .live(&entry.slot)
            .all()
            .contains(&Name::Approval(signed.digest))
    })
}
