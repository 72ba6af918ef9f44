//! The power that a checkout or a merge has just brought, and that no key holder has approved.

use std::collections::{BTreeSet, HashSet};

use super::branches::identity;
use super::chain_status::ChainStatus;
use super::{Anchors, Baseline, Check};
use crate::error::Result;
use crate::facts::{Coverage, Runs, Subject};
use crate::report::{Finding, Rule};
use crate::scan::Scan;
use crate::source::{ObjectId, Repo, Source, Tip, fold};
use crate::trust::Policy;

/// A weaker model does no harm by being checked out.
const OF_POWER: [Rule; 8] = [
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
        ..Baseline::default()
    };
    let unapproved = |source: &Source<'_>, tips: &[ObjectId]| -> Result<Vec<Finding>> {
        let check = Check {
            skips_old_rosters: true,
            ..Check::new(repo, source, &baseline, tips).under(anchors)
        };
        let status = check.chain_status()?.map(ChainStatus::without_pending);
        let mut findings = check.run_on_branch(status)?.unwrap_or_default().findings;
        findings.retain(brings_power);
        Ok(findings)
    };
    let source = Source::index(repo)?;
    let mut findings = unapproved(&source, &repo.next_parents()?)?;
    if let Some(commit) = before.filter(|_| !findings.is_empty()) {
        // If that commit cannot be checked, everything is new.
        let known =
            Source::commit(repo, commit).and_then(|earlier| unapproved(&earlier, &[commit]));
        let known: HashSet<String> = known.iter().flatten().map(what_it_is).collect();
        findings.retain(|finding| !known.contains(&what_it_is(finding)));
    }
    if findings.is_empty() {
        return Ok(Vec::new());
    }
    let policy = Policy::default();
    #[expect(
        clippy::disallowed_methods,
        reason = "only the names of clients come of it"
    )]
    let scan = Scan::read(&source, &policy, Coverage::NEWEST, None)?.despite_problems();
    let arrival = |finding: Finding| Arrival {
        clients: clients_of(finding.path.as_deref().unwrap_or_default(), &scan),
        finding,
    };
    Ok(findings.into_iter().map(arrival).collect())
}

fn brings_power(finding: &Finding) -> bool {
    match finding.rule {
        Rule::NotCovered => finding
            .uncovered
            .is_some_and(|rule| OF_POWER.contains(&rule)),
        Rule::RequirementUnmet => finding.is_error(),
        // A file that the guard cannot read could hold anything.
        Rule::DefinitionUnreadable | Rule::LimitExceeded => finding.is_error(),
        rule => OF_POWER.contains(&rule),
    }
}

/// One branch may share with the base what another has brought itself.
fn what_it_is(finding: &Finding) -> String {
    identity(&finding.clone().warning_if(true))
}

fn clients_of(path: &str, scan: &Scan<'_>) -> BTreeSet<&'static str> {
    let folded = fold(path);
    let is_run_by = |runs: &Runs| match runs {
        Runs::Program(own) | Runs::Script(own) | Runs::Settings(own) => fold(own) == folded,
        Runs::Folder(folder) => folded.starts_with(&(fold(folder) + "/")),
        Runs::Unfollowed(_) | Runs::Mutable(_) => false,
    };
    let uses_it = |subject: &&Subject| {
        subject.path == path || subject.items().flat_map(|item| &item.runs).any(is_run_by)
    };
    let users = scan.subjects.all.iter().filter(uses_it);
    let mut clients: BTreeSet<_> = users
        .filter_map(|subject| Some(subject.client?.id))
        .collect();
    if clients.is_empty() {
        clients.extend(crate::clients::claim(path).map(|claim| claim.reader.client.id));
    }
    clients
}
