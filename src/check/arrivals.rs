//! The power that a checkout or a merge has just brought, and that no key holder has approved.

use std::collections::BTreeSet;

use super::chain_status::ChainStatus;
use super::{Anchors, Check};
use crate::base::{Baseline, Unfetched};
use crate::error::Result;
use crate::facts::Subject;
use crate::report::{Earlier, Finding};
use crate::rules::Rule;
use crate::source::{ObjectId, Repo, Source, Tip};
use crate::tree::Tree;
use crate::trust::Policy;

/// A weaker model does no harm by being checked out.
const OF_POWER: [Rule; 10] = [
    Rule::ApprovalExpired,
    Rule::ApprovalConflict,
    Rule::PrivilegeWidened,
    Rule::CodeChanged,
    Rule::KeyUnsigned,
    Rule::OverrideUnsigned,
    Rule::GuardDisabled,
    Rule::DefinitionShadowed,
    Rule::TextHidden,
    Rule::PathUnsafe,
];

pub(crate) struct Arrival {
    pub finding: Finding,
    /// The ids of the clients that load or run its file.
    pub clients: BTreeSet<&'static str>,
}

/// What the index has now, and the commit `before` had not.
pub(crate) fn arrivals(
    repo: &Repo,
    anchors: &Anchors,
    before: Option<ObjectId>,
) -> Result<Vec<Arrival>> {
    let default = repo.own_default_branch()?.and_then(|branch| branch.tip);
    // It heeds no request, since whoever plants a hook can write one too. With no default branch,
    // the commit before is all that was trusted.
    let baseline = Baseline {
        base: default.or(before.map(|commit| Tip {
            name: "the commit before".to_owned(),
            commit,
        })),
        unfetched: Unfetched::Skipped,
        ..Baseline::default()
    };
    let unapproved = |source: &Source<'_>, tips: &[ObjectId]| -> Result<Vec<Finding>> {
        let check = Check {
            is_quick: true,
            may_use_a_cache: true,
            ..Check::new(repo, source, &baseline, tips).under(anchors)
        };
        let status = check
            .quick_chain_status()?
            .map(ChainStatus::without_pending);
        let mut findings = check.run_on_branch(status)?.unwrap_or_default().findings;
        findings.retain(brings_power);
        Ok(findings)
    };
    let source = Source::index(repo)?.without_unfetched();
    let mut findings = unapproved(&source, &repo.next_parents()?)?;
    if let Some(commit) = before.filter(|_| !findings.is_empty()) {
        // If that commit cannot be checked, everything is new.
        let known = Source::commit(repo, commit)
            .and_then(|earlier| unapproved(&earlier.without_unfetched(), &[commit]));
        let mut known: Earlier = known.iter().flatten().collect();
        findings.retain(|finding| !known.take(finding));
    }
    if findings.is_empty() {
        return Ok(Vec::new());
    }
    let policy = Policy::default();
    #[expect(
        clippy::disallowed_methods,
        reason = "only the names of clients come of it"
    )]
    let tree = Tree::read(&source, &policy, None)?.despite_problems();
    let arrival = |finding: Finding| Arrival {
        clients: clients_of(finding.path.as_deref().unwrap_or_default(), &tree),
        finding,
    };
    Ok(findings.into_iter().map(arrival).collect())
}

fn brings_power(finding: &Finding) -> bool {
    match finding.rule {
        Rule::RequirementUnmet => finding.is_error(),
        // A file that the guard cannot read could hold anything.
        Rule::DefinitionUnreadable | Rule::LimitExceeded => finding.is_error(),
        rule => OF_POWER.contains(&rule),
    }
}

fn clients_of(path: &str, tree: &Tree) -> BTreeSet<&'static str> {
    let uses_it = |subject: &&Subject| subject.path == path || subject.runs(path);
    let users = tree.subjects.all.iter().filter(uses_it);
    let mut clients: BTreeSet<_> = users
        .filter_map(|subject| Some(subject.client?.id))
        .collect();
    if clients.is_empty() {
        clients.extend(crate::clients::claim(path).map(|claim| claim.reader.client.id));
    }
    clients
}
