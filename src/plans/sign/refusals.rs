//! Why a key may not sign.

use crate::compare::Change;
use crate::error::Error;
use crate::report::{Finding, Report};
use crate::rules::Rule;
use crate::text::joined;
use crate::trust::{Credential, POLICY_PATH, Policy};

fn refused(rule: Rule, message: String, path: &str, help: &str) -> Report {
    Report::with_findings(vec![Finding::new(rule, message).in_file(path).help(help)])
}

pub(super) fn untrusted(key: &Credential, policy: &Policy) -> Report {
    let message = match policy.approver_of(key) {
        Some(owner) => format!("{owner} is an owner, and only a root signer can sign a roster"),
        None => format!(
            "{} belongs to no signer of the roster in force",
            key.label()
        ),
    };
    let help = format!(
        "sign with a key of {}, which `--key` or `git config agentguard.key` names; a new key signs after one of theirs has",
        joined(policy.signers.keys())
    );
    refused(Rule::SignatureInvalid, message, POLICY_PATH, &help)
}

pub(super) fn not_theirs(key: &Credential, path: &str) -> Report {
    let message = format!("{} may not approve the change to {path}", key.label());
    refused(
        Rule::SignatureInvalid,
        message,
        path,
        "ask a root signer, or one of the `owners` that the policy gives it",
    )
}

/// As with the model of an agent that is new: once the approval has ended, no floor would refuse it.
pub(super) fn cannot_end(change: &Change) -> Error {
    Error::new(format!("nothing would refuse this after the end ({}: {})", change.owner(), change.words()))
        .with_help("first land the file without this change and sign it with `--all`, which also records a move; then approve the change for a time")
}

pub(super) fn needs_a_merge() -> Report {
    let message = "the base has a newer signed roster, and this branch has one of an older release"
        .to_owned();
    let help = "merge the base first; if that conflicts in .agentguard/rosters, run `agentguard sign --rebase`";
    refused(Rule::RosterBehind, message, POLICY_PATH, help)
}

pub(super) fn needs_a_checkout(has_new_policy: bool) -> Report {
    let cause = if has_new_policy {
        "this branch changes the policy"
    } else {
        "this branch has a roster of an older release"
    };
    let help = "check the branch out, and run `agentguard sign`";
    refused(
        Rule::PolicyUnsigned,
        format!("{cause}, so it needs a new roster, which `approve` never signs"),
        POLICY_PATH,
        help,
    )
}
