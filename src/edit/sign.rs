//! Appends a roster, or co-signs the pending one.

use super::{Allowed, chain_status, has_error, now, refusal};
use crate::check::{Baseline, Check};
use crate::compare::{Change, Comparison, Effect};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::files::Plan;
use crate::report::{Finding, Report, Rule};
use crate::scan::{self, Scan};
use crate::source::{Repo, Source, Tip};
use crate::text::joined;
use crate::trust::{
    Chain, ChainFiles, Link, POLICY_PATH, Policy, PublicKey, Roster, Signer, roster_path, signature_path,
};

/// A roster that is ready for a signature.
pub(crate) struct Proposal {
    pub roster: Roster,
    pub changes: Vec<Change>,
    /// The roster's bytes, if it is already on disk and only awaits signatures.
    pending: Option<Vec<u8>>,
    signer: String,
}

pub(crate) struct Signing<'r> {
    repo: &'r Repo,
    baseline: Baseline,
    pub plan: Plan,
    /// The reasons of the rosters that a rebase drops.
    dropped_reasons: Vec<String>,
}

impl<'r> Signing<'r> {
    pub fn new(repo: &'r Repo, baseline: Baseline) -> Self {
        Self { repo, baseline, plan: Plan::default(), dropped_reasons: Vec::new() }
    }

    /// Plans to put the base's chain in place of this branch's.
    pub fn rebase(&mut self) -> Result<()> {
        let no_base = || {
            Error::new("there is no base with a chain to rebase onto")
                .with_help("fetch the default branch, or name one with `--base`")
        };
        let Tip { commit, .. } = self.baseline.base.as_ref().ok_or_else(no_base)?;
        let (base, root) = (Source::commit(self.repo, *commit)?, self.repo.root()?);
        let theirs = ChainFiles::list(&base, &mut Vec::new())?;
        let landed = Chain::verify(&base, &theirs, 1)?;
        landed.newest().ok_or_else(no_base)?;
        for source in self
            .repo
            .next_parents()?
            .into_iter()
            .map(|parent| Source::commit(self.repo, parent))
            .chain([Ok(Source::folder(root))])
        {
            let own = Chain::of(&source?)?;
            let unmerged = own
                .links()
                .iter()
                .filter(|link| landed.link(link.roster.serial).is_none_or(|other| other.digest != link.digest));
            for reason in unmerged.map(|link| &link.roster.reason).filter(|reason| !reason.is_empty()) {
                self.dropped_reasons.extend((!self.dropped_reasons.contains(reason)).then(|| reason.clone()));
            }
        }
        for file in ChainFiles::list(&Source::folder(root), &mut Vec::new())?.all().rev() {
            if !theirs.all().any(|kept| kept.path == file.path) {
                self.plan.remove(root.join(&file.path));
            }
        }
        for file in theirs.all() {
            self.plan
                .write(root.join(&file.path), base.read_up_to(file, u64::MAX, &mut Vec::new())?.unwrap_or_default());
        }
        Ok(())
    }

    /// `None` if there is nothing that `key` could add.
    pub fn propose(&mut self, key: &PublicKey, reason: Option<&str>) -> Result<Allowed<Option<Proposal>>> {
        let source = self.repo.working_tree_after(&self.plan)?;
        let chain_status = chain_status(self.repo, &source, &self.baseline)?;
        let (chain, mut problems) = (chain_status.chain, chain_status.findings);
        let Some(newest) = chain.newest().filter(|_| !has_error(&problems)) else {
            return Ok(Err(refusal(&source, problems)));
        };
        let files = ChainFiles::list(&source, &mut Vec::new())?;
        if newest.awaits.is_some() && !newest.keys.contains(key) {
            return Ok(co_signing(&chain, newest, key, files.bytes_of(&source, newest.roster.serial)?).map(Some));
        }
        let Some(policy) = scan::read_policy(&source, &mut problems)?.map(|file| file.policy) else {
            return Ok(Err(refusal(&source, problems)));
        };
        let mut roster = Scan::read(&source, &policy, Some(&newest.roster), &mut problems)?.draft(&policy);
        policy.apply_levels(&mut problems);
        roster.legacy_packets = newest.roster.legacy_packets.clone();
        let changes = Comparison::of_rosters(&newest.roster, &roster).finish();
        if let Some(pending) =
            problems.iter_mut().find(|problem| problem.rule == Rule::RosterPending && !changes.is_empty())
        {
            *pending = Finding { severity: crate::Severity::Error, ..pending.clone() }
                .help("have it completed first, or replace it with `agentguard sign --rebase`");
        }
        if has_error(&problems) {
            return Ok(Err(refusal(&source, problems)));
        }
        if changes.is_empty() {
            return Ok(Ok(None));
        }
        let Some(signer) = newest.roster.policy.owner_of(key) else {
            return Ok(Err(untrusted(key, &newest.roster.policy)));
        };
        (roster.serial, roster.previous, roster.signed_at) =
            (newest.roster.serial + 1, Some(newest.digest), now().max(newest.roster.signed_at));
        roster.reason = reason.map_or_else(|| self.dropped_reasons.join("; "), str::to_owned).trim().to_owned();
        // Left by a run that was killed before it wrote its roster.
        for orphan in files.signatures_of(roster.serial) {
            self.plan.remove(self.repo.root()?.join(&orphan.path));
        }
        Ok(Ok(Some(Proposal { roster, changes, pending: None, signer: signer.to_owned() })))
    }

    /// Notes on a key that git would commit, and on what a signature would not cover.
    pub fn cautions(&self, signer: &Signer) -> Result<Vec<String>> {
        let source = self.repo.working_tree_after(&self.plan)?;
        let chain = Chain::of(&source)?;
        let mut notes = match scan::read_policy(&source, &mut Vec::new())?.zip(chain.newest()) {
            Some((file, signed)) => scan::gaps::unguarded(self.repo, &source, &file.policy, &signed.roster.agents)?,
            None => Vec::new(),
        };
        notes.extend(signer.exposure(self.repo, &source));
        Ok(notes)
    }

    /// What `verify` would say once the plan is applied.
    pub fn check_after(&self) -> Result<Report> {
        let source = self.repo.working_tree_after(&self.plan)?;
        Ok(Check::new(self.repo, &source, &self.baseline, &self.repo.next_parents()?).run()?.unwrap_or_default())
    }
}

fn co_signing(chain: &Chain, pending: &Link, key: &PublicKey, bytes: Option<Vec<u8>>) -> Allowed<Proposal> {
    let roster = pending.roster.clone();
    let blank = Roster::blank(roster.policy.clone());
    let before = chain.link(roster.serial - 1).map_or(&blank, |link| &link.roster);
    let signer = before
        .policy
        .owner_of(key)
        .or(roster.policy.owner_of(key))
        .ok_or_else(|| untrusted(key, &roster.policy))?
        .to_owned();
    let mut changes = Comparison::of_rosters(before, &roster).finish();
    // A first roster weakens nothing.
    changes.iter_mut().filter(|_| roster.serial == 1).for_each(|change| change.effect = Effect::Neutral);
    Ok(Proposal { roster, changes, pending: bytes, signer })
}

fn untrusted(key: &PublicKey, policy: &Policy) -> Report {
    let finding =
        Finding::new(Rule::SignatureInvalid, format!("key {} belongs to no signer of the roster in force", key.id()))
            .in_file(POLICY_PATH)
            .help(format!(
                "sign with a key of {}; a new key signs after one of theirs has",
                joined(policy.signers.keys())
            ));
    Report::of(vec![finding])
}

impl Proposal {
    pub fn first(roster: Roster, signer: String) -> Self {
        Self { roster, changes: Vec::new(), pending: None, signer }
    }

    pub fn is_co_signing(&self) -> bool {
        self.pending.is_some()
    }

    /// The changes that the signer has not owned up to.
    pub fn unacknowledged(&self, allows_weaker: bool) -> Vec<Finding> {
        let has_reason = !self.roster.reason.is_empty();
        let help = |change: &Change| match change.effect {
            Effect::Weaker if !allows_weaker && has_reason => Some("if that is meant, add `--allow-weaker`"),
            Effect::Weaker if !allows_weaker => Some("if that is meant, add `--allow-weaker --reason \"…\"`"),
            Effect::Weaker | Effect::Unranked if !has_reason && !self.is_co_signing() => {
                Some("say why with `--reason \"…\"`")
            }
            _ => None,
        };
        let findings = self.changes.iter().filter_map(|change| {
            let whose = change.role.as_ref().unwrap_or(&change.path);
            let verb = if change.effect == Effect::Weaker { "would weaken" } else { "cannot rank a change to" };
            let rule = change
                .rule
                .filter(|rule| rule.default_severity() == crate::Severity::Error)
                .unwrap_or(Rule::PolicyUnsigned);
            let finding = Finding::new(rule, format!("signing {verb} {whose}: {}", change.describe()))
                .at(&change.path, change.at.unquoted());
            Some(Finding {
                role: change.role.clone(),
                expected: change.from.clone(),
                found: change.to.clone(),
                ..finding.help(help(change)?)
            })
        });
        findings.collect()
    }

    /// Adds the signature, then the roster: a run killed between the two leaves the chain as it was.
    /// With no `signer`, as in a dry run, the plan only shows which files there would be.
    pub fn write(&self, repo: &Repo, key: &PublicKey, signer: Option<&Signer>, plan: &mut Plan) -> Result<Digest> {
        let bytes = self.pending.clone().unwrap_or_else(|| self.roster.to_bytes());
        let signature = signer.map(|signer| signer.sign(&bytes)).transpose()?.unwrap_or_default();
        plan.write(repo.root()?.join(signature_path(self.roster.serial, &self.signer, key)), signature);
        let digest = Digest::of_bytes(&bytes);
        plan.write(repo.root()?.join(roster_path(self.roster.serial)), bytes);
        Ok(digest)
    }
}
