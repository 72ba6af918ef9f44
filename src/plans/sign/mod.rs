//! What a key can sign for a tree: an approval, a roster, or a further signature on either.

mod adopt;
mod afterwards;
mod approval;
mod entries;
mod needs;
mod offer;
mod pending;
mod refusals;
mod roster;
mod showing;
mod vetting;
mod wishes;

use jiff::Timestamp;

pub(crate) use offer::Offer;
pub(crate) use wishes::{End, Wishes};

use super::answers::Answers;
use super::proposal::Edits;
use crate::base::Baseline;
use crate::check::{Anchors, ChainStatus, Check, not_guarded};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::report::{Finding, Report};
use crate::source::{ObjectId, Repo, Source};
use crate::tree;
use crate::trust::{ApprovalFiles, Chain, ChainFiles, Policy, Rosters, Signer, approval_path};

pub(crate) struct Signing<'r> {
    repo: &'r Repo,
    baseline: Baseline,
    /// What is signed, in place of the working tree.
    commit: Option<ObjectId>,
    tips: Vec<ObjectId>,
    wishes: Wishes,
    pub edits: Edits,
    pub answers: Answers,
    /// What became of each approval that is taken out.
    pub notes: Vec<String>,
    /// The reasons of the rosters and approvals that are signed again.
    dropped_reasons: Vec<String>,
}

impl<'r> Signing<'r> {
    pub fn new(
        repo: &'r Repo,
        baseline: Baseline,
        commit: Option<ObjectId>,
        wishes: Wishes,
    ) -> Result<Self> {
        let default_tip = repo
            .own_default_branch()?
            .and_then(|branch| branch.tip)
            .map(|tip| tip.commit);
        let default_tip = default_tip.filter(|tip| {
            baseline
                .base
                .as_ref()
                .is_some_and(|base| base.commit != *tip)
        });
        Ok(Self {
            repo,
            // A signer is shown what is wrong, whoever has asked for it.
            baseline: Baseline {
                strict: false,
                heeds_requests: false,
                holds_to_tip: true,
                default_tip,
                ..baseline
            },
            commit,
            tips: commit.map_or_else(|| repo.next_parents(), |commit| Ok(vec![commit]))?,
            wishes,
            edits: Edits::default(),
            answers: Answers::default(),
            notes: Vec::new(),
            dropped_reasons: Vec::new(),
        })
    }

    /// The tree with the edits made.
    fn source(&self) -> Result<Source<'r>> {
        match self.commit {
            Some(commit) => Ok(Source::commit(self.repo, commit)?.after(self.edits.all())),
            None => self.repo.working_tree_after(&self.edits.plan(self.repo)?),
        }
    }

    fn check<'a>(&'a self, source: &'a Source<'a>) -> Check<'a> {
        Check::new(self.repo, source, &self.baseline, &self.tips)
    }

    fn status(&self, source: &Source<'_>) -> Result<ChainStatus> {
        let anchors = Anchors::configured(self.repo)?;
        self.check(source)
            .under(&anchors)
            .chain_status()?
            .ok_or_else(not_guarded)
    }

    /// Puts the base's rosters and approvals in place of this branch's rosters, and takes out the
    /// approvals that await signatures.
    pub fn rebase(&mut self) -> Result<()> {
        let no_base = || {
            Error::new("there is no base with a chain to rebase onto")
                .with_help("fetch the default branch, or name one with `--base`")
        };
        let base = Source::commit(
            self.repo,
            self.baseline.base.as_ref().ok_or_else(no_base)?.commit,
        )?;
        let (landed, on_disk) = (
            Chain::verified_part(&base)?.ok_or_else(no_base)?,
            Source::folder(self.repo.root()?),
        );
        for parent in self.tips.clone().into_iter().map(Some).chain([None]) {
            let own = match parent {
                Some(commit) => Rosters::verified_part(&Source::commit(self.repo, commit)?)?,
                None => Rosters::verified_part(&on_disk)?,
            };
            for link in own
                .iter()
                .flat_map(Rosters::all)
                .filter(|link| !landed.holds(link.digest))
            {
                self.keep_reason(&link.roster.reason);
            }
        }
        let (rosters, approvals) = (
            ChainFiles::listed_in(&base)?,
            ApprovalFiles::listed_in(&base)?,
        );
        for file in ChainFiles::listed_in(&on_disk)?.all().rev() {
            if !rosters.all().any(|kept| kept.path == file.path) {
                self.edits.remove(&file.path);
            }
        }
        for file in rosters.all().chain(approvals.all()) {
            self.edits.write(
                &file.path,
                base.read_up_to(file, u64::MAX)?.unwrap_or_default(),
            );
        }
        let status = self.status(&self.source()?)?;
        let pending = status.chain.iter().flat_map(pending::unfinished);
        self.take_out(
            Vec::from_iter(pending.map(|signed| signed.digest)),
            "still awaits signatures",
        )
    }

    fn keep_reason(&mut self, reason: &str) {
        if !reason.is_empty() && !self.dropped_reasons.iter().any(|known| known == reason) {
            self.dropped_reasons.push(reason.to_owned());
        }
    }

    /// Removes approvals that have not landed, so that what the tree still needs is signed again. What
    /// was temporary stays so.
    fn take_out(&mut self, digests: Vec<Digest>, why: &str) -> Result<()> {
        let source = self.source()?;
        let files = ApprovalFiles::listed_in(&source)?;
        for digest in digests {
            // This branch may be meant for a release branch that has it, and that nobody has named.
            if self.baseline.default_tip.is_none()
                && self
                    .check(&source)
                    .is_on_a_protected_ref(&approval_path(digest))?
            {
                continue;
            }
            let read = files.read(&source, [digest].into_iter(), |_| true)?;
            for signed in read.report_to(&mut Vec::new()) {
                self.keep_reason(&signed.approval.reason);
                let end = signed.approval.until();
                let has_passed = |end: &Timestamp| *end <= Timestamp::now();
                self.notes.extend(end.filter(has_passed).map(|end| format!(
                    "approval {} ended on {end}; without `--until`, what it allowed is now approved for good", digest.short())));
                let end = end.filter(|end| !has_passed(end));
                self.wishes.kept_end = self.wishes.kept_end.into_iter().chain(end).min();
            }
            files
                .files_of(digest)
                .rev()
                .for_each(|file| self.edits.remove(&file.path));
            self.notes.push(format!(
                "approval {} {why}, so it is taken out",
                digest.short()
            ));
        }
        Ok(())
    }

    /// Notes on a key that git would commit, and on what a signature would not cover.
    pub fn cautions(&self, signer: &Signer, policy: Option<&Policy>) -> Result<Report> {
        let source = self.source()?;
        let rosters = if policy.is_none() {
            Rosters::verified_part(&source)?
        } else {
            None
        };
        let mut report = match policy.or(rosters
            .as_ref()
            .map(|rosters| &rosters.newest().roster.policy))
        {
            Some(policy) if self.commit.is_none() => {
                tree::gaps::unguarded(self.repo, &source, policy)?
            }
            _ => Report::default(),
        };
        report.notes.extend(signer.cautions(self.repo, &source));
        Ok(report.with_notes(self.notes.clone()))
    }

    pub fn has_an_end(&self) -> bool {
        self.wishes.until.is_some()
    }

    /// What only a strict check would find, because the branch is behind its base.
    /// `known` are the findings of `check_after`.
    pub fn errors_once_merged(&self, known: &[Finding]) -> Result<Vec<Finding>> {
        let (source, mut report) = (self.source()?, Report::with_findings(known.to_vec()));
        let baseline = Baseline {
            strict: true,
            ..self.baseline.clone()
        };
        let check = Check::new(self.repo, &source, &baseline, &self.tips);
        check.judge_as_merged(self.status(&source)?, &mut report)?;
        report.findings.retain(|finding| !known.contains(finding));
        Ok(report.findings)
    }

    /// What `verify` would say once the edits are made.
    pub fn check_after(&self) -> Result<Report> {
        let (source, anchors) = (self.source()?, Anchors::configured(self.repo)?);
        Ok(self
            .check(&source)
            .under(&anchors)
            .run()?
            .unwrap_or_default())
    }
}
