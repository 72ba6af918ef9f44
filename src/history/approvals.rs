//! Says of each change in a diff whether it is free, requested or approved.

use serde::Serialize;

use crate::base::Baseline;
use crate::check::{Anchors, Check};
use crate::compare::Change;
use crate::digest::Digest;
use crate::error::Result;
use crate::report::{ChangeId, Finding};
use crate::source::{ObjectId, Repo, Source, Tip};
use crate::text::joined;
use crate::trust::{Chain, ChainFiles, Request, Step};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    Free,
    /// It needs a key, and nobody has asked for one.
    Unsigned,
    Requested,
    /// Its approval awaits more signatures.
    Pending,
    Approved,
}

#[derive(Clone, Serialize)]
pub(crate) struct Approval {
    pub state: State,
    pub by: Option<String>,
    pub reason: Option<String>,
}

/// One for each of `changes`, which lead from the commit `old` to `new`. `None` where there is no
/// chain to go by.
pub(crate) fn for_each(
    repo: &Repo,
    old: ObjectId,
    new: &Source<'_>,
    tips: &[ObjectId],
    changes: &[Change],
) -> Result<Option<Vec<Approval>>> {
    let (name, commit) = (old.to_string(), old);
    let baseline = Baseline {
        base: Some(Tip { name, commit }),
        ..Baseline::default()
    };
    let anchors = Anchors::configured(repo)?;
    let check = Check::new(repo, new, &baseline, tips).under(&anchors);
    let status = check.chain_status()?;
    let Some(chain) = status.as_ref().and_then(|status| status.chain.as_ref()) else {
        return Ok(None);
    };
    let report = check.run_with(status.as_ref())?;
    let mut errors = report.unwrap_or_default().findings;
    errors.retain(Finding::is_error);
    let requests = check.open_requests(&errors, &mut Vec::new())?;
    let old_chain = ChainFiles::listed_in(&Source::commit(repo, old)?)?;
    let signed = signed_since(chain, old_chain.newest_serial().unwrap_or(0));
    let approval = |change: &Change| match objection(change, &errors) {
        Some(error) => requested(error, &requests),
        None => approved(change, &signed),
    };
    Ok(Some(changes.iter().map(approval).collect()))
}

/// The error that a check gives for this change. The two may start from different states, so a
/// breach also answers to an error about its subject as a whole, and the other way round.
fn objection<'f>(change: &Change, errors: &'f [Finding]) -> Option<&'f Finding> {
    let own = change.id();
    let find = |matches: &dyn Fn(&Finding, &ChangeId) -> bool| {
        errors
            .iter()
            .find(|error| error.change.as_deref().is_some_and(|id| matches(error, id)))
    };
    find(&|_, id| id.digest == own.digest).or_else(|| {
        find(&|error, id| {
            let is_about_the_file = error.path.as_ref() == Some(&change.path);
            let is_new = own.is_whole && change.rule.is_some();
            is_about_the_file && (change.is_breach() || is_new) && id.overlaps(&own)
        })
    })
}

fn requested(error: &Finding, requests: &[Request]) -> Approval {
    let lists_it = |request: &&Request| {
        error.is_requested && request.ids().any(|id| error.to_request() == Some(id))
    };
    let request = requests.iter().find(lists_it);
    Approval {
        state: request.map_or(State::Unsigned, |_| State::Requested),
        by: request.map(|request| request.requested_by.clone()),
        reason: request.map(|request| request.reason.clone()),
    }
}

/// One roster or approval, with what it approves.
struct Signature {
    approval: Approval,
    changes: Vec<ChangeId>,
    /// See [`Change::units`].
    gains: Vec<Digest>,
}

/// The unspent approvals, and each roster after the one with this serial, newest first.
fn signed_since(chain: &Chain, serial: u32) -> Vec<Signature> {
    let steps = chain.steps();
    let mut signed = Vec::new();
    for (index, step) in steps.iter().enumerate().rev() {
        let (is_new, awaits, by, reason, entries) = match step {
            Step::Roster(link) => (
                link.roster.serial > serial,
                &link.awaits,
                joined(&link.signers),
                &link.roster.reason,
                &[][..],
            ),
            Step::Approval(signed) => (
                !signed.is_spent,
                &signed.standing.awaits,
                joined(&signed.standing.signers),
                &signed.approval.reason,
                &*signed.approval.entries,
            ),
        };
        if is_new {
            signed.push(Signature {
                approval: Approval {
                    state: if awaits.is_some() {
                        State::Pending
                    } else {
                        State::Approved
                    },
                    by: Some(by),
                    reason: Some(reason.clone()).filter(|reason| !reason.is_empty()),
                },
                changes: chain
                    .changes_of(&steps[..=index])
                    .iter()
                    .map(Change::id)
                    .collect(),
                gains: entries
                    .iter()
                    .flat_map(|entry| &entry.gains)
                    .map(|gain| gain.id)
                    .collect(),
            });
        }
    }
    signed
}

/// For a change that the check accepts: the newest signature that has it. A change that breaks no rule
/// is free, even if one holds it too.
fn approved(change: &Change, signed: &[Signature]) -> Approval {
    let (own, units) = (change.id(), change.units());
    let has_it = |one: &&Signature| {
        one.changes.iter().any(|id| id.digest == own.digest) || one.gains.contains(&units[0])
    };
    let has_its_subject = |one: &&Signature| one.changes.iter().any(|id| id.owner == own.owner);
    let found = signed
        .iter()
        .find(has_it)
        .or_else(|| signed.iter().find(has_its_subject));
    match found.filter(|_| change.is_breach()) {
        Some(signature) => signature.approval.clone(),
        None => Approval {
            state: State::Free,
            by: None,
            reason: None,
        },
    }
}
