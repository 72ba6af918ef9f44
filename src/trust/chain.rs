//! A chain: its rosters, the approvals on top of them, and the state that they approve.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::approval_files::{ApprovalFiles, invalid};
use super::approvals::{Approval, Entry, History, Ledger, Name, Offers, Signed, State};
use super::format::Summary;
use super::link::Link;
use super::organisation::Organisation;
use super::roster::Roster;
use super::rosters::Rosters;
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::Subjects;
use crate::report::Partial;
use crate::source::Source;

#[derive(Clone)]
pub(crate) struct Chain {
    pub rosters: Rosters,
    /// Those that a trusted key has signed, oldest first. Some may await signatures.
    approvals: Vec<Signed>,
    /// Its `standing` is filled only where there are untils. `standing()` always has it.
    state: State,
    in_force: Arc<Link>,
    pub offers: Offers,
    /// It comes from a summary, and so has only the newest roster and no approval.
    is_a_summary: bool,
}

/// What a check needs of a chain in which all is well.
#[derive(Serialize, Deserialize)]
pub(crate) struct ChainSummary(Summary, Offers);

impl Chain {
    /// All of a source that verifies, as if it had landed. A check of that source uses `new` instead,
    /// which also says what does not verify.
    #[expect(
        clippy::disallowed_methods,
        reason = "what does not verify is left out, and so authorises nothing"
    )]
    pub fn verified_part(source: &Source<'_>) -> Result<Option<Self>> {
        let Some(rosters) = Rosters::verified_part(source)? else {
            return Ok(None);
        };
        let files = ApprovalFiles::listed_in(source)?;
        let approvals = files
            .read(source, files.digests(), |_| false)?
            .despite_problems();
        Ok(Some(Self::new(rosters, approvals).despite_problems()))
    }

    /// Each problem is an approval that counts for nothing, or one that is folded and missing.
    pub fn new(rosters: Rosters, mut approvals: Vec<Signed>) -> Partial<Self> {
        let (mut problems, newest) = (Vec::new(), &rosters.newest().roster);
        let folded = rosters.all().iter().flat_map(|link| &link.roster.folds);
        let mut missing: BTreeSet<Digest> = folded.copied().collect();
        approvals.retain_mut(|signed| {
            signed.has_landed |= missing.remove(&signed.digest);
            let named = rosters.get(signed.approval.serial);
            let verdict = match named.filter(|link| link.digest == signed.approval.roster) {
                Some(link) if link.roster.takes_approvals() => {
                    signed.judge(&link.roster.policy, &newest.policy)
                }
                None if signed.keys.is_none() && rosters.skips_some() && named.is_none() => Ok(()),
                _ => Err("was signed under a roster that this chain lacks".to_owned()),
            };
            problems.extend(
                verdict
                    .as_ref()
                    .err()
                    .map(|reason| invalid(signed.digest, reason)),
            );
            verdict.is_ok()
        });
        problems.extend(
            missing
                .into_iter()
                .map(|digest| invalid(digest, "is missing, though a roster folds it")),
        );
        approvals.sort_by_key(|signed| signed.approval.signed_at);
        Partial::new(Self::settled(rosters, approvals), problems)
    }

    fn settled(rosters: Rosters, approvals: Vec<Signed>) -> Self {
        let mut chain = Self {
            in_force: rosters.newest().clone(),
            rosters,
            approvals,
            state: State::default(),
            offers: Offers::default(),
            is_a_summary: false,
        };
        if chain.in_force.roster.subjects_in.is_some() || chain.current().next().is_some() {
            let (link, state) = chain.state_under(chain.rosters.newest(), chain.current());
            chain.offers = chain.history().offers();
            chain.rest_on(link, state);
        }
        chain
    }

    /// `link` has no subjects yet.
    fn rest_on(&mut self, link: Link, mut state: State) {
        let now = Timestamp::now();
        let subjects = if state.temporary.is_empty() {
            std::mem::take(&mut state.standing)
        } else {
            state.with_untils(|until| until.lasts_beyond(now))
        };
        (self.in_force, self.state) = (Arc::new(link.with_subjects(subjects)), state);
    }

    /// The roster `link` with no subjects, and the state that these approvals make under it.
    pub(super) fn state_under<'a>(
        &'a self,
        link: &'a Link,
        approvals: impl Iterator<Item = &'a Signed> + Clone,
    ) -> (Link, State) {
        let start = self.rosters.start_of(link);
        let approvals = approvals.filter(|signed| signed.approval.serial >= start.serial);
        let mut link = Link {
            approvals: approvals.clone().count(),
            ..link.with_subjects(Subjects::default())
        };
        link.roster.legacy_packets.clone_from(&start.legacy_packets);
        (
            link,
            Ledger::new(&start.subjects, approvals.map(named)).state(),
        )
    }

    /// The approved state, with the untils that have not ended. It counts what awaits signatures.
    pub fn newest(&self) -> &Link {
        &self.in_force
    }

    /// The same, as a history with no past.
    pub fn present_era(&self) -> &[Arc<Link>] {
        std::slice::from_ref(&self.in_force)
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// The approved subjects, with no until.
    pub fn standing(&self) -> &Subjects {
        if self.state.temporary.is_empty() {
            &self.in_force.roster.subjects
        } else {
            &self.state.standing
        }
    }

    /// The standing subjects, with the untils that `applies` picks on top.
    pub fn with_untils(&self, applies: impl Fn(&Entry) -> bool) -> Subjects {
        if self.state.temporary.is_empty() {
            self.standing().clone()
        } else {
            self.state.with_untils(applies)
        }
    }

    pub fn approvals(&self) -> &[Signed] {
        &self.approvals
    }

    /// The approvals since the subjects were last listed.
    pub fn current(&self) -> impl Iterator<Item = &Signed> + Clone {
        let start = self.in_force.roster.start();
        self.approvals
            .iter()
            .filter(move |signed| signed.approval.serial >= start)
    }

    pub fn history(&self) -> History<'_> {
        History::new(self.current())
    }

    /// `more` are the entries of an approval that is not signed yet.
    pub fn ledger<'a>(&'a self, more: &'a [Entry]) -> Ledger<'a> {
        let first = &self.rosters.start_of(self.rosters.newest()).subjects;
        Ledger::new(first, self.current().map(named).chain([(Name::This, more)]))
    }

    /// The same rosters, with only some of the approvals.
    pub fn with_only(&self, is_kept: impl Fn(&Signed) -> bool) -> Self {
        let kept = self.approvals.iter().filter(|signed| is_kept(signed));
        Self::settled(self.rosters.clone(), kept.cloned().collect())
    }

    /// The same, where an approval that only the default branch has counts as spent too.
    pub fn with_the_landed_spent(&self) -> Self {
        let spent = self.approvals.iter().map(|signed| Signed {
            is_spent: signed.has_landed,
            ..signed.clone()
        });
        Self::settled(self.rosters.clone(), spent.collect())
    }

    /// The chain as it will be once `roster` is signed.
    pub fn with_roster(&self, roster: Roster, digest: Digest) -> Self {
        let mut rosters = self.rosters.clone();
        rosters.links.push(Arc::new(Link {
            digest,
            ..Link::on_trial(roster)
        }));
        Self::settled(rosters, self.approvals.clone())
    }

    /// The chain as it will be once `approval` is signed.
    pub fn with_approval(&self, approval: Approval, digest: Digest) -> Self {
        let signed = Signed {
            is_spent: false,
            has_landed: false,
            ..Signed::landed(approval, digest)
        };
        Self::settled(
            self.rosters.clone(),
            [&self.approvals[..], &[signed]].concat(),
        )
    }

    /// The chain before its newest roster.
    pub fn before_the_newest(&self) -> Option<Self> {
        let mut rosters = self.rosters.clone();
        let serial = rosters.links.pop()?.roster.serial;
        let kept = self
            .approvals
            .iter()
            .filter(|signed| signed.approval.serial < serial);
        (!rosters.links.is_empty()).then(|| Self::settled(rosters, kept.cloned().collect()))
    }

    /// `None` if even the first roster awaits signatures.
    pub fn without_pending(mut self) -> Option<Self> {
        if self.in_force.awaits.is_some() {
            self = self.before_the_newest()?;
        }
        let is_complete = |signed: &Signed| signed.standing.awaits.is_none();
        Some(if self.approvals.iter().all(is_complete) {
            self
        } else {
            self.with_only(is_complete)
        })
    }

    /// Has every roster rank the organisation's models too.
    pub fn join(&mut self, organisation: &Organisation) {
        let models = &organisation.policy.models;
        for link in self.rosters.links.iter_mut().chain([&mut self.in_force]) {
            // A link may be shared with other checks of this run, so changing one copies it.
            if link.roster.policy.org_models != *models {
                Arc::make_mut(link).roster.policy.org_models = models.clone();
            }
        }
    }

    /// Whether it has a roster or an approval with this digest.
    pub fn holds(&self, digest: Digest) -> bool {
        self.rosters.all().iter().any(|link| link.digest == digest)
            || self.approvals.iter().any(|signed| signed.digest == digest)
    }

    pub fn is_retired(&self) -> bool {
        self.in_force.roster.is_retired
    }

    pub fn is_a_summary(&self) -> bool {
        self.is_a_summary
    }

    /// Whether it lacks some of what was approved in the past.
    pub fn skips_history(&self) -> bool {
        self.is_a_summary || self.rosters.skips_some()
    }

    /// `None` if the chain has anything that a summary cannot say. `bytes` are the newest roster's.
    pub fn summary(&self, bytes: Vec<u8>) -> Option<ChainSummary> {
        let is_open = |signed: &Signed| {
            !signed.is_spent && signed.standing.rests_on_owners && signed.approval.has_code()
        };
        if !self.state.conflicts.is_empty() || self.approvals.iter().any(is_open) {
            return None;
        }
        Some(ChainSummary(
            Summary::store(&self.in_force, &self.state, bytes)?,
            self.offers.clone(),
        ))
    }

    pub fn from_summary(ChainSummary(summary, offers): ChainSummary) -> Option<Self> {
        let (mut link, temporary) = summary.open()?;
        let standing = std::mem::take(&mut link.roster.subjects);
        let in_force = Arc::new(link.clone());
        let mut chain = Self {
            rosters: Rosters::of_one(in_force.clone()),
            in_force,
            approvals: Vec::new(),
            state: State::default(),
            offers,
            is_a_summary: true,
        };
        chain.rest_on(
            link,
            State {
                standing,
                temporary,
                conflicts: Vec::new(),
            },
        );
        Some(chain)
    }
}

fn named(signed: &Signed) -> (Name, &[Entry]) {
    (Name::Approval(signed.digest), &signed.approval.entries)
}
