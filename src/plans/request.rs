//! Lists the changes that need a key, for a signer to look at.

use super::{Allowed, chain_status, has_error, refusal};
use crate::base::Baseline;
use crate::check::{Anchors, Check, not_guarded, signers};
use crate::error::{Error, Result};
use crate::report::Finding;
use crate::rules::Family;
use crate::secrets::without_named_secrets;
use crate::source::{Repo, Source};
use crate::trust::{Asked, POLICY_PATH, Policy, Request, Requests};
use crate::writer::Plan;

pub(crate) struct Asking {
    /// `None` if every change that needs a key is asked for already.
    pub request: Option<Request>,
    pub plan: Plan,
    /// Whom to ask, in words.
    pub signers: String,
    /// A push could not tell a branch for review from the default branch.
    pub lacks_default_branch: bool,
    /// The errors that no request excuses.
    pub left: Vec<Finding>,
}

impl Asking {
    pub fn prepare(repo: &Repo, reason: &str) -> Result<Allowed<Self>> {
        let (source, tips) = (Source::working_tree(repo)?, repo.next_parents()?);
        let baseline = Baseline {
            heeds_requests: false,
            ..Baseline::lenient(repo)?
        };
        let status = chain_status(repo, &source, &baseline)?;
        let problems = status.findings();
        let Some(chain) = status.chain.filter(|_| !has_error(&problems)) else {
            return Ok(Err(refusal(&source, problems)));
        };
        let roster = &chain.newest().roster;
        if roster.policy.requests != Requests::Allow {
            return Err(not_allowed(&roster.policy));
        }
        let anchors = Anchors::configured(repo)?;
        let check = Check::new(repo, &source, &baseline, &tips).under(&anchors);
        let mut errors = check.run()?.ok_or_else(not_guarded)?.findings;
        errors.retain(Finding::is_error);
        let open = check.open_requests(&errors, &mut Vec::new())?;
        let landed = match &baseline.base {
            Some(base) => check.landed_requests(base.commit)?,
            None => Vec::new(),
        };
        let (mut changes, mut needed, mut left) = (Vec::new(), Vec::new(), Vec::new());
        for finding in errors {
            let Some(id) = finding.to_request() else {
                left.push(finding);
                continue;
            };
            needed.push(id);
            if !finding.is_requested {
                changes.push(Asked {
                    rule: finding.rule.to_string(),
                    path: finding.path.unwrap_or_default(),
                    change: without_named_secrets(&finding.message),
                    id,
                });
            }
        }
        // Packets and the hash record have commands of their own, which come next.
        left.retain(|finding| {
            finding.change.is_some()
                || finding.rule.family() == Family::Trust
                || finding.rule == crate::rules::Rule::RequirementUnmet
        });

        let mut plan = Plan::default();
        let request = (!changes.is_empty())
            .then(|| Request::new(author(repo), without_named_secrets(reason.trim()), changes));
        if let Some(request) = &request {
            if let Some(old) = landed.iter().find(|old| old.is_same_as(request)) {
                return Err(Error::new(format!("the base has this request already, as {}, and one that has landed counts no more", old.path))
                    .with_help("give another `--reason`"));
            }
            repo.write_tracked(&request.path, request.to_bytes(), &mut plan)?;
        }
        // An earlier request of this branch, for something that it no longer does.
        for old in open {
            if !old.changes.is_empty() && !old.ids().any(|id| needed.contains(&id)) {
                plan.remove(repo.root()?.join(&old.path));
            }
        }
        Ok(Ok(Self {
            request,
            plan,
            signers: signers(&roster.policy),
            lacks_default_branch: repo.has_remotes() && repo.own_default_branch()?.is_none(),
            left,
        }))
    }
}

fn author(repo: &Repo) -> String {
    let name = repo
        .config("user.name")
        .unwrap_or_else(|| "someone".to_owned());
    match repo.config("user.email") {
        Some(address) => format!("{name} <{address}>"),
        None => name,
    }
}

fn not_allowed(policy: &Policy) -> Error {
    Error::new("the signed policy does not allow requests").with_help(format!(
        "ask {} to sign the change; or to add `requests: allow` to {POLICY_PATH} and run `agentguard sign`",
        signers(policy)
    ))
}
