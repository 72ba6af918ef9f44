//! What the commands that write would write. Each gives a plan, or the findings that forbid one.

mod answers;
pub(crate) mod init;
mod pinned_diffs;
mod proposal;
pub(crate) mod rehash;
pub(crate) mod request;
pub(crate) mod sign;
mod stamp;

use crate::base::Baseline;
use crate::check::{Anchors, ChainStatus, Check, not_guarded};
use crate::error::Result;
use crate::report::{Finding, Report};
use crate::source::{Repo, Source};
use crate::writer::{Lock, Plan};

/// Either what was asked for, or why not.
pub(crate) type Allowed<T> = Result<T, Report>;

impl Repo {
    /// Take this before reading anything that a write will depend on.
    pub fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.common_dir().join("agentguard.lock"))
    }

    /// The working tree as `plan` would leave it.
    fn working_tree_after(&self, plan: &Plan) -> Result<Source<'_>> {
        let changes = plan
            .outcomes()
            .map(|(path, bytes)| (self.display_path(path), bytes));
        let is_inside =
            |path: &str| !std::path::Path::new(path).is_absolute() && !path.starts_with(".git/");
        Ok(Source::working_tree(self)?.after(changes.filter(|(path, _)| is_inside(path))))
    }
}

fn chain_status(repo: &Repo, source: &Source<'_>, baseline: &Baseline) -> Result<ChainStatus> {
    Check::new(repo, source, baseline, &repo.next_parents()?)
        .under(&Anchors::configured(repo)?)
        .chain_status()?
        .ok_or_else(not_guarded)
}

fn refusal(source: &Source<'_>, findings: Vec<Finding>) -> Report {
    let mut report = Report::with_findings(findings);
    report.sort();
    source.quote_lines(&mut report.findings);
    report
}

fn has_error(findings: &[Finding]) -> bool {
    findings.iter().any(Finding::is_error)
}

/// The time to record, in whole seconds.
fn now() -> jiff::Timestamp {
    let now = jiff::Timestamp::now();
    jiff::Timestamp::from_second(now.as_second()).unwrap_or(now)
}
