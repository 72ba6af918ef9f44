//! What a check does with a change that needs a key: it heeds a request for it, or says whom to ask.

use std::collections::HashMap;

use super::Check;
use crate::digest::Digest;
use crate::error::Result;
use crate::report::{Family, Finding, Rule, Severity};
use crate::source::Source;
use crate::trust::{Policy, Request, Requests, own_key};

const MAX_NAMES_SHOWN: usize = 5;

impl Finding {
    /// The id under which a request can list it.
    pub(crate) fn to_request(&self) -> Option<Digest> {
        let can_wait = self.is_error() && self.rule.family() != Family::Trust;
        self.change
            .as_ref()
            .filter(|_| can_wait)
            .map(|change| change.digest)
    }
}

impl Check<'_> {
    /// The requests of this source. One that the base has lists nothing, since it would otherwise
    /// excuse its changes for good.
    pub fn open_requests(&self, problems: &mut Vec<Finding>) -> Result<Vec<Request>> {
        let mut requests = Request::all_in(self.source)?.report_to(problems);
        let Some(base) = self.baseline.base.as_ref().filter(|_| !requests.is_empty()) else {
            return Ok(requests);
        };
        let landed = self.landed_requests(base.commit)?;
        for request in &mut requests {
            if landed.iter().any(|old| old.is_same_as(request)) {
                request.changes.clear();
            }
        }
        Ok(requests)
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "what cannot be read excuses nothing there either"
    )]
    pub fn landed_requests(&self, base: crate::source::ObjectId) -> Result<Vec<Request>> {
        Ok(Request::all_in(&Source::commit(self.repo, base)?)?.despite_problems())
    }

    /// Turns each error that a request lists into a warning, where requests count.
    pub fn heed_requests(&self, policy: &Policy, findings: &mut Vec<Finding>) -> Result<()> {
        if policy.requests != Requests::Allow
            || findings
                .iter()
                .all(|finding| finding.to_request().is_none())
        {
            return Ok(());
        }
        let requests = self.open_requests(findings)?;
        let requests = by_change(&requests);
        for finding in findings.iter_mut() {
            let Some(request) = finding.to_request().and_then(|id| requests.get(&id)) else {
                continue;
            };
            finding.is_requested = true;
            // A role's floor comes from SPEC, so signing alone would change nothing.
            let is_in_working_table = finding.path == policy.working_table;
            let first = match &policy.spec {
                Some(spec) if is_in_working_table => format!(", once {spec} says the same"),
                _ => String::new(),
            };
            finding.help = format!(
                "{} can approve it with `agentguard sign` on this branch{first}; the request says: {}",
                signers(policy),
                request.credit()
            );
            if self.baseline.heeds_requests && !self.baseline.strict {
                finding.message += "; this awaits approval";
                (finding.rule, finding.severity) = (Rule::ApprovalPending, Severity::Warning);
            } else {
                finding.help.insert_str(
                    0,
                    "a request counts only on a branch for review, and not in CI; ",
                );
            }
        }
        Ok(())
    }

    /// Adds what someone with no key can do, unless git's own key is a signer's.
    pub(super) fn name_signers(&self, policy: &Policy, findings: &mut [Finding]) {
        let mut unsigned = findings
            .iter_mut()
            .filter(|finding| {
                finding.is_error() && finding.change.is_some() && !finding.is_requested
            })
            .peekable();
        if unsigned.peek().is_none()
            || own_key(self.repo).is_some_and(|key| policy.owner_of(&key).is_some())
        {
            return;
        }
        // A file that does not load, or takes another's name, is mended sooner than signed.
        for finding in unsigned.filter(|finding| {
            ![Rule::DefinitionUnreadable, Rule::DefinitionShadowed].contains(&finding.rule)
        }) {
            let can_ask = policy.requests == Requests::Allow && finding.to_request().is_some();
            let how = if can_ask {
                ": run `agentguard request --reason \"…\"`, and push a branch for review"
            } else {
                ""
            };
            finding.help += &format!("; with no key, ask {}{how}", signers(policy));
        }
    }
}

fn by_change(requests: &[Request]) -> HashMap<Digest, &Request> {
    let changes = |request| Request::ids(request).map(move |id| (id, request));
    requests.iter().flat_map(changes).collect()
}

/// "alice or bob", or "2 of alice, bob, carol".
pub(crate) fn signers(policy: &Policy) -> String {
    let mut names: Vec<&str> = policy.signers.keys().map(String::as_str).collect();
    if names.len() > MAX_NAMES_SHOWN {
        names.splice(MAX_NAMES_SHOWN.., ["another signer"]);
    }
    match policy.threshold {
        1 => names.join(" or "),
        count => format!("{count} of {}", names.join(", ")),
    }
}
