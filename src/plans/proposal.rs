//! A roster that is ready for a signature, with all that its signer has to see.

use super::pinned_diffs::PinnedDiff;
use crate::compare::{Change, Effect};
use crate::digest::Digest;
use crate::error::Result;
use crate::report::{Consent, Finding};
use crate::rules::Rule;
use crate::source::Repo;
use crate::trust::{PublicKey, Roster, Signer, roster_path, signature_path};
use crate::writer::Plan;

pub(crate) struct Proposal {
    pub roster: Roster,
    pub changes: Vec<Change>,
    pub pinned_diffs: Vec<PinnedDiff>,
    /// The roster is already on disk, and only awaits signatures.
    pub is_co_signing: bool,
    pub(super) has_reason: bool,
    /// The paths of the requests that the roster answers, or that ask for nothing any more.
    pub(super) requests: Vec<String>,
    /// What the signature covers.
    pub(super) bytes: Vec<u8>,
    pub(super) signer: String,
}

impl Proposal {
    pub(super) fn new(roster: Roster, bytes: Vec<u8>, signer: &str) -> Self {
        Self {
            has_reason: !roster.reason.is_empty(),
            roster,
            changes: Vec::new(),
            pinned_diffs: Vec::new(),
            is_co_signing: false,
            requests: Vec::new(),
            bytes,
            signer: signer.to_owned(),
        }
    }

    /// The changes that the signer has not owned up to.
    pub fn unacknowledged(&self, allows_weaker: bool) -> Vec<Finding> {
        let has_reason = self.has_reason;
        let help = |change: &Change| match change.effect {
            Effect::Weaker if !allows_weaker && has_reason => {
                Some("if that is meant, add `--allow-weaker`")
            }
            Effect::Weaker if !allows_weaker => {
                Some("if that is meant, add `--allow-weaker --reason \"…\"`")
            }
            _ if change.consent() > Consent::Plain && !has_reason && !self.is_co_signing => {
                Some("say why with `--reason \"…\"`")
            }
            _ => None,
        };
        let findings = self.changes.iter().filter_map(|change| {
            let verb = match change.effect {
                Effect::Weaker if change.is_of_a_privilege() => "would widen",
                Effect::Weaker => "would weaken",
                _ => "cannot rank a change to",
            };
            let help = help(change)?;
            Some(
                refusal_of(
                    change,
                    format!("signing {verb} {}: {}", change.owner(), change.words()),
                )
                .help(help),
            )
        });
        findings.collect()
    }

    /// Adds the signature, then the roster, and only then removes the requests. So a run that is killed
    /// halfway leaves the chain as it was, and loses no request.
    ///
    /// With no `signer`, as in a dry run, the plan only shows which files there would be.
    pub fn write(
        &self,
        repo: &Repo,
        key: &PublicKey,
        signer: Option<&Signer>,
        plan: &mut Plan,
    ) -> Result<Digest> {
        let signature = signer
            .map(|signer| signer.sign(&self.bytes))
            .transpose()?
            .unwrap_or_default();
        let serial = self.roster.serial;
        repo.write_tracked(&signature_path(serial, &self.signer, key), signature, plan)?;
        repo.write_tracked(&roster_path(serial), self.bytes.clone(), plan)?;
        for path in &self.requests {
            plan.remove(repo.root()?.join(path));
        }
        Ok(Digest::of_bytes(&self.bytes))
    }
}

/// An error about a change, under the rule that a check would give for it.
pub(super) fn refusal_of(change: &Change, message: String) -> Finding {
    let rule = change
        .rule
        .filter(|_| change.is_breach())
        .unwrap_or(Rule::PolicyUnsigned);
    change
        .finding(rule, message)
        .at(&change.path, change.at.unquoted())
}
