//! How to get changes approved. A report says that once, after its findings.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Finding, Report};

/// What a signer has to own up to in order to approve a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Consent {
    /// A plain `sign` does, as for a new row in the role table.
    Plain,
    /// Nobody can rank it, so `sign` needs `--reason`.
    Reason,
    /// `sign` needs `--allow-weaker` too.
    Weaker,
}

#[derive(Clone, Debug)]
pub(crate) struct Approvers {
    /// "alice or bob", or "2 of alice, bob, carol".
    pub names: String,
    /// The policy allows requests.
    pub take_requests: bool,
    /// The key that git signs with here is a signer's, so there is nobody to ask.
    pub include_the_user: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Approval {
    /// How many changes need it.
    changes: usize,
    /// Who can give it, in words.
    signers: Option<String>,
    /// The command for a signer.
    with_a_key: String,
    /// What anyone else can do, unless that is done already.
    without: Option<String>,
    #[serde(skip)]
    is_all_asked: bool,
}

impl Report {
    /// `None` if no finding waits for a signature.
    pub fn approval(&self) -> Option<Approval> {
        let is_waiting = |finding: &&Finding| {
            finding.consent.is_some() && (finding.is_error() || finding.is_requested)
        };
        let waiting = self.findings.iter().filter(is_waiting);
        let consent = waiting
            .clone()
            .filter_map(|finding| finding.consent)
            .max()?;
        let mut unasked = waiting
            .clone()
            .filter(|finding| !finding.is_requested)
            .peekable();
        let is_all_asked = unasked.peek().is_none();
        let can_ask = unasked.any(|finding| finding.to_request().is_some());

        let mut with_a_key = "agentguard sign".to_owned();
        if consent == Consent::Weaker {
            with_a_key += " --allow-weaker";
        }
        // A request brings its own reason.
        if consent > Consent::Plain && !is_all_asked {
            with_a_key += " --reason \"…\"";
        }
        let without = match &self.approvers {
            Some(approvers) if is_all_asked || approvers.include_the_user => None,
            Some(approvers) if approvers.take_requests && can_ask => {
                Some("agentguard request --reason \"…\", then push the branch".to_owned())
            }
            Some(approvers) => Some(format!("ask {}", approvers.names)),
            None => None,
        };
        let changes = waiting.filter_map(|finding| Some(finding.change.as_ref()?.digest));
        Some(Approval {
            changes: changes.collect::<HashSet<_>>().len(),
            signers: self
                .approvers
                .as_ref()
                .map(|approvers| approvers.names.clone()),
            with_a_key,
            without,
            is_all_asked,
        })
    }
}

impl Approval {
    pub fn lines(&self) -> Vec<String> {
        let needs = match self.changes {
            1 => "1 change needs".to_owned(),
            count => format!("{count} changes need"),
        };
        let from = self.signers.as_ref().map(|names| format!(" from {names}"));
        let mut lines = vec![
            format!("{needs} approval{}.", from.unwrap_or_default()),
            format!("  with a key:  {}", self.with_a_key),
        ];
        if self.is_all_asked {
            lines.push("  once pushed: agentguard approve BRANCH".to_owned());
        }
        lines.extend(
            self.without
                .iter()
                .map(|step| format!("  without:     {step}")),
        );
        lines
    }
}
