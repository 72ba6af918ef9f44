//! Appends a roster, or co-signs the pending one.

use std::collections::HashSet;

use super::answers::Answers;
use super::proposal::{Proposal, refusal_of};
use super::{chain_status, has_error, now, pinned_diffs, refusal};
use crate::base::Baseline;
use crate::check::{Anchors, Check};
use crate::compare::{Change, ChangeKind, Effect};
use crate::error::{Error, Result};
use crate::report::{Finding, Partial, Report};
use crate::rules::Rule;
use crate::secrets::without_named_secrets;
use crate::source::{Repo, Source, Tip};
use crate::text::joined;
use crate::tree::{self, Tree};
use crate::trust::{
    Chain, ChainFiles, Coverage, Link, POLICY_PATH, Policy, PolicyFile, PublicKey, Request, Roster,
    Signer, roster_path,
};
use crate::writer::Plan;

pub(crate) struct Signing<'r> {
    repo: &'r Repo,
    baseline: Baseline,
    pub plan: Plan,
    /// `--upgrade` was given. Any roster that is written has the newest format and coverage.
    pub upgrades: bool,
    pub answers: Answers,
    /// The reasons of the rosters that a rebase drops.
    dropped_reasons: Vec<String>,
}

/// What a key can do for the chain.
pub(crate) enum Offer {
    Sign(Box<Proposal>),
    NothingNew,
    Refused(Report),
}

/// The roster that the tree would make.
struct Draft {
    roster: Roster,
    /// Since the roster before it.
    changes: Vec<Change>,
    /// What that roster lacked, and is weaker than in the reference tree.
    unsigned: Vec<Change>,
}

impl<'r> Signing<'r> {
    pub fn new(repo: &'r Repo, baseline: Baseline) -> Self {
        Self {
            repo,
            // A signer is shown what is wrong, whoever has asked for it.
            baseline: Baseline {
                heeds_requests: false,
                holds_to_tip: true,
                ..baseline
            },
            answers: Answers::default(),
            plan: Plan::default(),
            upgrades: false,
            dropped_reasons: Vec::new(),
        }
    }

    /// Plans to put the base's chain in place of this branch's.
    pub fn rebase(&mut self) -> Result<()> {
        let no_base = || {
            Error::new("there is no base with a chain to rebase onto")
                .with_help("fetch the default branch, or name one with `--base`")
        };
        let Tip { commit, .. } = self.baseline.base.as_ref().ok_or_else(no_base)?;
        let (base, root) = (Source::commit(self.repo, *commit)?, self.repo.root()?);
        let landed = Chain::verified_part(&base)?.ok_or_else(no_base)?;
        let parents = self
            .repo
            .next_parents()?
            .into_iter()
            .map(|parent| Source::commit(self.repo, parent));
        for source in parents.chain([Ok(Source::folder(root))]) {
            let Some(own) = Chain::verified_part(&source?)? else {
                continue;
            };
            for dropped in own
                .links()
                .iter()
                .filter(|link| !landed.holds(link.digest))
                .map(|link| &link.roster)
            {
                if !dropped.reason.is_empty() && !self.dropped_reasons.contains(&dropped.reason) {
                    self.dropped_reasons.push(dropped.reason.clone());
                }
            }
        }
        let theirs = ChainFiles::listed_in(&base)?;
        for file in ChainFiles::listed_in(&Source::folder(root))?.all().rev() {
            if !theirs.all().any(|kept| kept.path == file.path) {
                self.plan.remove(root.join(&file.path));
            }
        }
        for file in theirs.all() {
            self.plan.write(
                root.join(&file.path),
                base.read_up_to(file, u64::MAX)?.unwrap_or_default(),
            );
        }
        Ok(())
    }

    pub fn propose(&mut self, key: &PublicKey, reason: Option<&str>) -> Result<Offer> {
        let source = self.repo.working_tree_after(&self.plan)?;
        let status = chain_status(self.repo, &source, &self.baseline)?;
        let mut problems = status.findings();
        let Some(chain) = status.chain.filter(|_| !has_error(&problems)) else {
            return Ok(Offer::Refused(refusal(&source, problems)));
        };
        let newest = chain.newest();
        if newest.awaits.is_some() && !newest.keys.contains(key) {
            return self.co_sign(&source, &chain, key);
        }
        let before = &newest.roster;
        let draft = self.draft(&source, Some(newest))?.report_to(&mut problems);
        // A signer's first `sign` upgrades an older chain. Anyone else is only told of real changes.
        let upgrades = self.upgrades || before.policy.owner_of(key).is_some();
        let is_worth_signing = |change: &Change| {
            !change.is_cosmetic() && (upgrades || !change.is_part_of_an_upgrade())
        };
        let is_new = draft
            .as_ref()
            .is_some_and(|draft| draft.changes.iter().any(is_worth_signing));
        // No roster can follow one that awaits signatures, so here that is an error on any branch.
        if is_new
            && let Some(pending) = status
                .problems
                .into_iter()
                .find(|problem| problem.rule == Rule::RosterPending)
        {
            problems.retain(|problem| problem.rule != Rule::RosterPending);
            problems
                .push(pending.help(
                    "have it completed first, or replace it with `agentguard sign --rebase`",
                ));
        }
        let Some(Draft {
            mut roster,
            changes,
            unsigned,
        }) = draft.filter(|_| !has_error(&problems))
        else {
            return Ok(Offer::Refused(refusal(&source, problems)));
        };
        let mut removals: Vec<Finding> = changes
            .iter()
            .filter(|change| change.is_breach())
            .map(|change| refusal_of(change, change.words().to_string()))
            .collect();
        if source.explain_flattened_links(&mut removals) {
            return Ok(Offer::Refused(refusal(&source, removals)));
        }
        self.answers = Answers::find(&Check::new(
            self.repo,
            &source,
            &self.baseline,
            &self.repo.next_parents()?,
        ))?;
        if !is_new {
            // An open request stays while there is nothing to sign for it.
            for path in &self.answers.stale {
                self.plan.remove(self.repo.root()?.join(path));
            }
            return Ok(Offer::NothingNew);
        }
        let Some(signer) = before.policy.owner_of(key) else {
            return Ok(Offer::Refused(untrusted(key, &before.policy)));
        };
        (roster.serial, roster.previous) = (before.serial + 1, Some(newest.digest));
        roster.signed_at = now().max(before.signed_at);
        let own = reason.map_or_else(|| self.dropped_reasons.join("; "), str::to_owned);
        let mut reasons = vec![own.trim().to_owned()];
        reasons.extend(self.answers.open.iter().map(Request::credit));
        reasons.retain(|reason| !reason.is_empty());
        roster.reason = without_named_secrets(&reasons.join("; "));
        let bytes = roster.to_bytes()?;
        let changes = with_unsigned(changes, unsigned);
        let pinned_diffs = pinned_diffs::for_changes(self.repo, &source, before, &changes)?;
        // Left by a run that was killed before it wrote its roster.
        for orphan in ChainFiles::listed_in(&source)?.signatures_of(roster.serial) {
            self.plan.remove(self.repo.root()?.join(&orphan.path));
        }
        Ok(Offer::Sign(Box::new(Proposal {
            changes,
            pinned_diffs,
            requests: (self.answers.open.iter().map(|request| request.path.clone()))
                .chain(self.answers.stale.clone())
                .collect(),
            has_reason: !own.trim().is_empty() || self.answers.explain_everything(),
            ..Proposal::new(roster, bytes, signer)
        })))
    }

    /// A co-signer vouches for the tree, so the pending roster may approve nothing that the tree
    /// lacks.
    fn co_sign(&self, source: &Source<'_>, chain: &Chain, key: &PublicKey) -> Result<Offer> {
        let pending = &chain.newest().roster;
        let signed = chain.link(pending.serial - 1);
        let before = signed.map(|link| &link.roster);
        let Some(signer) = before
            .and_then(|before| before.policy.owner_of(key))
            .or(pending.policy.owner_of(key))
        else {
            return Ok(Offer::Refused(untrusted(key, &pending.policy)));
        };
        if self.upgrades && pending.coverage < Coverage::NEWEST {
            return Err(Error::new(format!(
                "roster {} still awaits signatures, and is no upgrade",
                pending.serial
            ))
            .with_help("co-sign it with a plain `agentguard sign`, then upgrade"));
        }
        let mut problems = Vec::new();
        let draft = self.draft(source, signed)?.report_to(&mut problems);
        let Some(mut tree) = draft.filter(|_| !has_error(&problems)) else {
            return Ok(Offer::Refused(refusal(source, problems)));
        };
        if before.is_none() {
            // Only `init` adopts packets, and it lists how many.
            tree.roster
                .legacy_packets
                .clone_from(&pending.legacy_packets);
        }
        let differences = pending.changes_since(&tree.roster);
        let approves_less = |change: &&Change| {
            // A tree may drop a handoff freely, but a roster that drops one leaves it with no floor.
            let drops_a_fact = matches!(change.what, ChangeKind::Respelled { to: None, .. });
            // A label decides nothing, but it is what the co-signer reads.
            let is_mislabelled = matches!(&change.what, ChangeKind::Respelled { to: Some(to), .. } if to.items().is_some());
            drops_a_fact
                || is_mislabelled
                || change.effect <= Effect::Unranked
                || (change.effect == Effect::Neutral && change.rule.is_some())
        };
        let doctored: Vec<Finding> = differences
            .iter()
            .filter(approves_less)
            .map(|change| unlike_the_tree(change, pending))
            .collect();
        if !doctored.is_empty() {
            return Ok(Offer::Refused(Report::with_findings(doctored)));
        }
        let changes = match before {
            None => pending.changes_since_nothing(),
            Some(_) if differences.is_empty() && pending.coverage == Coverage::NEWEST => {
                tree.changes
            }
            Some(before) => pending.changes_since(before),
        };
        // The co-signer is not asked about what the pending roster cannot hold.
        tree.unsigned
            .retain(|change| pending.could_hold(change, &tree.roster.subjects));
        let changes = with_unsigned(changes, tree.unsigned);
        let pinned_diffs = before
            .map(|before| pinned_diffs::for_changes(self.repo, source, before, &changes))
            .transpose()?
            .unwrap_or_default();
        let bytes = ChainFiles::listed_in(source)?.bytes_of(source, pending.serial)?;
        // The signature must cover the very bytes that were compared.
        let bytes =
            bytes.filter(|bytes| crate::digest::Digest::of_bytes(bytes) == chain.newest().digest);
        let bytes = bytes.ok_or_else(|| {
            Error::new("the pending roster changed while it was read").with_help("run this again")
        })?;
        Ok(Offer::Sign(Box::new(Proposal {
            changes,
            pinned_diffs,
            is_co_signing: true,
            ..Proposal::new(pending.clone(), bytes, signer)
        })))
    }

    /// `None`, with a problem, if the tree has no valid policy.
    fn draft(&self, source: &Source<'_>, signed: Option<&Link>) -> Result<Partial<Option<Draft>>> {
        let mut problems = Vec::new();
        let Some(policy) = PolicyFile::required(source)?
            .report_to(&mut problems)
            .map(|file| file.policy)
        else {
            return Ok(Partial::new(None, problems));
        };
        let before = signed.map(|signed| &signed.roster);
        let tree = Tree::read(source, &policy, before)?.report_to(&mut problems);
        let mut draft = Draft {
            roster: tree.draft(before),
            changes: Vec::new(),
            unsigned: Vec::new(),
        };
        if let Some(signed) = signed {
            let tips = self.repo.next_parents()?;
            let check = Check::new(self.repo, source, &self.baseline, &tips);
            let approved = &check.approved_state(&tree, signed)?.roster;
            draft.changes = draft.roster.changes_since(approved);
            draft.unsigned = check.weaker_than_base(&tree, approved)?.unsigned;
        }
        policy.grading().apply(&mut problems);
        Ok(Partial::new(Some(draft), problems))
    }

    /// Notes on a key that git would commit, and on what a signature would not cover.
    pub fn cautions(&self, signer: &Signer, signed: Option<&Roster>) -> Result<Report> {
        let source = self.repo.working_tree_after(&self.plan)?;
        let chain = if signed.is_none() {
            Chain::verified_part(&source)?
        } else {
            None
        };
        let mut report = match signed.or(chain.as_ref().map(|chain| &chain.newest().roster)) {
            Some(roster) => tree::gaps::unguarded(self.repo, &source, &roster.policy)?,
            None => Report::default(),
        };
        report.notes.extend(signer.cautions(self.repo, &source));
        Ok(report)
    }

    /// What `verify` would say once the plan is applied.
    pub fn check_after(&self) -> Result<Report> {
        let source = self.repo.working_tree_after(&self.plan)?;
        Ok(Check::new(
            self.repo,
            &source,
            &self.baseline,
            &self.repo.next_parents()?,
        )
        .under(&Anchors::configured(self.repo)?)
        .run()?
        .unwrap_or_default())
    }
}

/// Adds the weakenings of unsigned facts that `changes` do not show already.
fn with_unsigned(mut changes: Vec<Change>, mut unsigned: Vec<Change>) -> Vec<Change> {
    let shown: HashSet<_> = changes
        .iter()
        .filter(|change| change.is_breach())
        .map(|change| (&change.path, &change.key))
        .collect();
    unsigned.retain(|change| !shown.contains(&(&change.path, &change.key)));
    changes.extend(unsigned);
    changes.sort_by_key(|change| change.effect);
    changes
}

fn unlike_the_tree(change: &Change, pending: &Roster) -> Finding {
    let message = format!(
        "roster {} approves what this tree does not have, for {}: {}",
        pending.serial,
        change.owner(),
        change.words()
    );
    refusal_of(change, message).in_file(&roster_path(pending.serial)).help(
        "do not sign it: check out the commit that it was made for, or replace it with `agentguard sign --rebase`",
    )
}

fn untrusted(key: &PublicKey, policy: &Policy) -> Report {
    let signers = joined(policy.signers.keys());
    let finding = Finding::new(
        Rule::SignatureInvalid,
        format!(
            "key {} belongs to no signer of the roster in force",
            key.id()
        ),
    )
    .in_file(POLICY_PATH)
    .help(format!(
        "sign with a key of {signers}; a new key signs after one of theirs has"
    ));
    Report::with_findings(vec![finding])
}
