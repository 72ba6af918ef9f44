//! Decides what a key is to sign.

use jiff::{SignedDuration, Timestamp};

use super::approval::Drafted;
use super::needs::Drafter;
use super::pending::unfinished;
use super::refusals::{cannot_end, needs_a_checkout, needs_a_merge, not_theirs, untrusted};
use super::showing::{ends_of, note_ends};
use super::{Signing, roster};
use crate::check::{Anchors, ChainStatus};
use crate::compare::Change;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::plans::answers::Answers;
use crate::plans::proposal::{Document, Proposal, refusal_of};
use crate::plans::{has_error, now, pinned_diffs, refusal};
use crate::report::{Finding, Report};
use crate::rules::Rule;
use crate::secrets::without_named_secrets;
use crate::source::Source;
use crate::tree::Tree;
use crate::trust::approvals::{Approval, Signed};
use crate::trust::{
    ApprovalFiles, Chain, ChainFiles, Coverage, Credential, POLICY_PATH, Policy, PolicyFile,
    Request,
};

/// What a key can do for the chain.
pub(crate) enum Offer {
    Sign(Box<Proposal>),
    NothingNew,
    Refused(Report),
}

impl Signing<'_> {
    /// With no `key`, the offer has all that needs approval, whoever has a say in it.
    pub fn propose(&mut self, key: Option<&Credential>) -> Result<Offer> {
        if let Some((org, key)) = Anchors::configured(self.repo)?.org.zip(key)
            && org.policy.revokes(key)
        {
            return Err(
                Error::new(format!("the organisation has revoked {}", key.label()))
                    .with_help("have another signer approve this"),
            );
        }
        let void = self.status(&self.source()?)?.void;
        self.take_out(void, "counts for nothing here")?;
        let source = self.source()?;
        let status = self.status(&source)?;
        let mut problems = status.findings();
        let Some(chain) = status.chain.as_ref().filter(|_| !has_error(&problems)) else {
            return Ok(Offer::Refused(refusal(&source, problems)));
        };
        let Some(tree) = self
            .read(&source, chain, &mut problems)?
            .filter(|_| !has_error(&problems))
        else {
            return Ok(Offer::Refused(refusal(&source, problems)));
        };
        let co_signing = self.co_sign(&source, &tree, chain, key)?;
        let outdated = match (key, &co_signing) {
            // A second approval on top of one's own unfinished one would ask the others for both.
            (Some(key), None) => self.superseded(&source, &tree, chain, key)?,
            // A reply cannot say `--rebase`, so what no longer fits the tree goes by itself.
            (None, Some(Offer::Refused(_))) => {
                unfinished(chain).map(|signed| signed.digest).collect()
            }
            _ => Vec::new(),
        };
        let edits = self.edits.all().count();
        self.take_out(
            outdated,
            "still awaits signatures, and the tree has changed",
        )?;
        if self.edits.all().count() > edits {
            return self.propose(key);
        }
        let mut offer = match co_signing {
            Some(offer) => offer,
            None => {
                self.answers = Answers::find(&self.check(&source))?;
                self.sign_anew(&source, &tree, &status, key)?
            }
        };
        match &mut offer {
            Offer::Sign(proposal) => {
                let before = &chain.newest().roster;
                proposal.pinned_diffs = pinned_diffs::for_changes(
                    self.repo,
                    &source,
                    &self.tips,
                    before,
                    &proposal.changes,
                )?;
            }
            // An open request stays while there is nothing to sign for it.
            Offer::NothingNew => self
                .answers
                .stale
                .iter()
                .for_each(|path| self.edits.remove(path)),
            Offer::Refused(_) => {}
        }
        Ok(offer)
    }

    /// The tree by its own policy, or by the signed one if that file is not among those named. `None`,
    /// with a problem, if it has no valid policy.
    fn read(
        &self,
        source: &Source<'_>,
        chain: &Chain,
        problems: &mut Vec<Finding>,
    ) -> Result<Option<Tree>> {
        let signed = &chain.newest().roster;
        let mut found = Vec::new();
        let policy = if self.wishes.names(POLICY_PATH) && !self.wishes.retire {
            PolicyFile::required(source)?
                .report_to(&mut found)
                .map(|file| file.policy)
        } else {
            Some(signed.policy.clone())
        };
        let Some(mut policy) = policy else {
            problems.append(&mut found);
            return Ok(None);
        };
        policy.org_models.clone_from(&signed.policy.org_models);
        let tree = Tree::read(source, &policy, Some(signed))?.report_to(&mut found);
        policy.grading().apply(&mut found);
        // No fault of the tree may keep a team from leaving.
        let is_leaving =
            self.wishes.retire || (signed.is_retired && chain.newest().awaits.is_some());
        if !is_leaving {
            problems.extend(found);
        }
        Ok(Some(tree))
    }

    pub(super) fn draft(
        &self,
        source: &Source<'_>,
        tree: &Tree,
        chain: &Chain,
        earlier_policy: &Policy,
        key: Option<&Credential>,
    ) -> Result<Drafted> {
        let (check, wishes) = (&self.check(source), &self.wishes);
        Drafter {
            check,
            tree,
            chain,
            earlier_policy,
            wishes,
            key,
        }
        .draft()
    }

    fn sign_anew(
        &mut self,
        source: &Source<'_>,
        tree: &Tree,
        status: &ChainStatus,
        key: Option<&Credential>,
    ) -> Result<Offer> {
        let Some(chain) = &status.chain else {
            return Ok(Offer::NothingNew);
        };
        let (before, retire) = (&chain.newest().roster, self.wishes.retire);
        let (mut next, roster_changes) = roster::next(&self.check(source), tree, chain, retire)?;
        let is_real = |change: &Change| !change.is_cosmetic() && !change.is_part_of_an_upgrade();
        let has_new_policy = roster_changes.iter().any(is_real);
        if retire && before.is_retired {
            return Ok(Offer::NothingNew);
        }
        let asks_for_an_end = self.wishes.until.is_some_and(|end| end.time().is_some());
        if has_new_policy && asks_for_an_end {
            return Err(Error::new("a change of policy cannot end by itself")
                .with_help("sign the policy first, with `agentguard sign .agentguard`"));
        }
        let needs_a_roster = has_new_policy || !before.takes_approvals();
        let reason = self.reason();
        let mut proposal = Proposal::new(before.serial, &tree.policy);
        let mut ahead = None;
        if needs_a_roster {
            (next.signed_at, next.reason) = (now().max(before.signed_at), reason.clone());
            let bytes = next.to_bytes()?;
            ahead = Some(chain.with_roster(next.clone(), Digest::of_bytes(&bytes)));
            let signer = key
                .and_then(|key| before.policy.signer_of(key))
                .unwrap_or_default();
            proposal.documents.push(Document {
                needs_a_marker: before.coverage < Coverage::Three,
                ..Document::roster(&next, bytes, signer)
            });
            (proposal.serial, proposal.changes) = (next.serial, roster_changes);
        }
        let chain = ahead.as_ref().unwrap_or(chain);
        let signer = key.and_then(|key| tree.policy.approver_of(key));
        let mut drafted = if retire {
            Drafted::default()
        } else {
            self.draft(source, tree, chain, &before.policy, signer.and(key))?
        };
        let is_busy = status
            .problems
            .iter()
            .any(|problem| problem.rule == Rule::RosterPending);
        if drafted.is_free
            && !self.wishes.all
            && self.wishes.until.is_none()
            && (has_new_policy || self.wishes.upgrade || is_busy || !drafted.of_others.is_empty())
        {
            (drafted.entries, drafted.changes) = Default::default();
        }
        // Nobody is asked for what would pass without them.
        if drafted.is_free && key.is_none() {
            drafted = Drafted::default();
        }
        // A root signer's first `sign` upgrades an older chain. Anyone else is only told of real changes.
        let is_root = key.is_none_or(|key| before.policy.signer_of(key).is_some());
        let upgrades = needs_a_roster && (is_root || self.wishes.upgrade);
        if drafted.entries.is_empty() && !has_new_policy && !upgrades {
            return Ok(key
                .zip(drafted.of_others.first())
                .map_or(Offer::NothingNew, |(key, path)| {
                    Offer::Refused(not_theirs(key, path))
                }));
        }
        // A second upgrade would only be a rival of the base's.
        if !before.takes_approvals() && status.is_behind() {
            return Ok(Offer::Refused(needs_a_merge()));
        }
        if self.commit.is_some() && needs_a_roster {
            return Ok(Offer::Refused(needs_a_checkout(has_new_policy)));
        }
        // Nothing can follow a roster that awaits signatures, so here that is an error on any branch.
        if let Some(pending) = status.problems.iter().find(|problem| {
            problem.rule == Rule::RosterPending && problem.path == Some(before.path())
        }) {
            let help = "have it completed first, or replace it with `agentguard sign --rebase`";
            return Ok(Offer::Refused(refusal(
                source,
                vec![pending.clone().help(help)],
            )));
        }
        let breaches = drafted.changes.iter().filter(|change| change.is_breach());
        let mut removals =
            Vec::from_iter(breaches.map(|change| refusal_of(change, change.words().to_string())));
        if source.explain_flattened_links(&mut removals) {
            return Ok(Offer::Refused(refusal(source, removals)));
        }
        if let Some(key) = key {
            if !is_root && (needs_a_roster || signer.is_none()) {
                return Ok(Offer::Refused(untrusted(key, &before.policy)));
            }
            let mut entries = drafted.entries.iter();
            if let Some(entry) = entries.find(|entry| !tree.policy.gives_a_say(key, entry)) {
                return Ok(Offer::Refused(not_theirs(key, &entry.slot.subject.path)));
            }
        }
        if !drafted.entries.is_empty() {
            let mut approval = Approval {
                serial: proposal.serial,
                roster: chain.newest().digest,
                signed_at: after_all_of(chain),
                reason,
                asked_by: self
                    .answers
                    .open
                    .iter()
                    .map(|request| format!("{:.200}", request.requested_by))
                    .collect(),
                seen: Vec::new(),
                entries: drafted.entries,
            };
            approval.seen = chain.history().to_be_seen(&approval);
            if let Some(time) = self.wishes.decided_at {
                approval.signed_at = after_those_named(&approval, chain, time);
            }
            let bytes = approval.to_bytes();
            let unsigned = Signed::unsigned(approval.clone(), Digest::of_bytes(&bytes));
            let document = Document::approval(&unsigned, bytes, signer.unwrap_or_default());
            let after = chain.with_approval(approval.clone(), document.digest);
            let found = tree.draft(Some(&chain.newest().roster));
            let ends = ends_of(&after, &found, &approval, &drafted.changes);
            for &(index, end) in &ends {
                let change = &drafted.changes[index];
                if asks_for_an_end && end.is_none() && tree.policy.refuses(change) {
                    return Err(cannot_end(change));
                }
            }
            let until = note_ends(&mut drafted.changes, &ends, self.wishes.until.is_some());
            proposal.documents.push(Document { until, ..document });
            proposal.changes.extend(drafted.changes);
            proposal.changes.sort_by_key(|change| change.effect);
        }
        // Left by a run that was killed after it wrote a signature.
        let (rosters, approvals) = (
            ChainFiles::listed_in(source)?,
            ApprovalFiles::listed_in(source)?,
        );
        for orphan in rosters
            .signatures_of(next.serial)
            .iter()
            .chain(approvals.orphans())
        {
            self.edits.remove(&orphan.path);
        }
        let is_answered = |request: &&Request| {
            request.changes.iter().all(|asked| {
                self.wishes.names(&asked.path) && !drafted.of_others.contains(&asked.path)
            })
        };
        let answered = self
            .answers
            .open
            .iter()
            .filter(is_answered)
            .map(|request| &request.path);
        proposal.requests = answered.chain(&self.answers.stale).cloned().collect();
        proposal.has_reason = !self.own_reason().is_empty() || self.answers.explain_everything();
        Ok(Offer::Sign(Box::new(proposal)))
    }

    fn own_reason(&self) -> String {
        let reason = self.wishes.reason.clone();
        reason
            .unwrap_or_else(|| self.dropped_reasons.join("; "))
            .trim()
            .to_owned()
    }

    fn reason(&self) -> String {
        let mut reasons = vec![self.own_reason()];
        reasons.extend(self.answers.open.iter().map(Request::credit));
        reasons.retain(|reason| !reason.is_empty());
        without_named_secrets(&reasons.join("; "))
    }
}

/// Now, to the millisecond, so that `log` has approvals in their order. Another signer's clock may be a
/// little ahead.
fn after_all_of(chain: &Chain) -> Timestamp {
    let now = Timestamp::now();
    let latest = chain
        .approvals()
        .last()
        .map(|signed| signed.approval.signed_at + SignedDuration::from_millis(1));
    let time = latest
        .filter(|latest| *latest < now + SignedDuration::from_mins(1))
        .map_or(now, |latest| latest.max(now));
    Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time)
}

/// `time`, unless that is before an approval on which this one builds. A forge counts in whole seconds.
fn after_those_named(approval: &Approval, chain: &Chain, time: Timestamp) -> Timestamp {
    let named = chain
        .approvals()
        .iter()
        .filter(|signed| approval.named().any(|digest| digest == signed.digest));
    named
        .map(|signed| signed.approval.signed_at + SignedDuration::from_millis(1))
        .fold(time, Timestamp::max)
}
