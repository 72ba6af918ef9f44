//! What the commands that write would write. Each gives a plan, or the findings that forbid one.

mod answers;
pub(crate) mod approve;
pub(crate) mod init;
mod pinned_diffs;
pub(crate) mod proposal;
pub(crate) mod rehash;
pub(crate) mod request;
pub(crate) mod sign;
mod stamp;

use crate::base::Baseline;
use crate::check::{Anchors, ChainStatus, Check, not_guarded};
use crate::error::Result;
use crate::report::{Finding, Report};
use crate::source::{Repo, Source, read_if_present};
use crate::trust::POLICY_PATH;
use crate::writer::{Lock, Plan};

const OWN_FOLDER: &str = ".agentguard/";
const EXCEPTIONS_PATH: &str = ".agentguard/.gitignore";
const EXCEPTIONS: &str = "\
# Git must track these, whatever other rules such as `*.sig` say.
!/.git*
!/policy.yaml
!/rosters/
!/rosters/[0-9]*
!/approvals/
!/approvals/*.approval
!/approvals/*.sig
!/requests/
!/requests/*.json
";

/// Either what was asked for, or why not.
pub(crate) type Allowed<T> = Result<T, Report>;

impl Repo {
    /// Take this before reading anything that a write will depend on.
    pub fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.common_dir().join("agentguard.lock"))
    }

    /// The working tree as `plan` would leave it.
    fn working_tree_after(&self, plan: &Plan) -> Result<Source<'_>> {
        let is_inside =
            |path: &str| !std::path::Path::new(path).is_absolute() && !path.starts_with(".git/");
        let changes = plan
            .outcomes()
            .map(|(path, bytes)| (self.display_path(path), bytes))
            .filter(|(path, _)| is_inside(path));
        let changes = Vec::from_iter(changes);
        // Ignore rules are read from the disk, where the planned exceptions are not yet.
        let mut excepted = Vec::new();
        if plan.touches(&self.root()?.join(EXCEPTIONS_PATH)) {
            excepted.push(POLICY_PATH.to_owned());
            excepted.extend(changes.iter().map(|(path, _)| path.clone()));
            excepted.retain(|path| path.starts_with(OWN_FOLDER));
        }
        Ok(Source::working_tree_with(self, excepted)?.after(changes.into_iter()))
    }

    /// Plans to write one of agentguard's own files, where git will not ignore it.
    fn write_tracked(&self, path: &str, bytes: Vec<u8>, plan: &mut Plan) -> Result<()> {
        self.except_from_ignore_rules(path, plan)?;
        plan.write(self.root()?.join(path), bytes);
        Ok(())
    }

    /// A team's rule for other files, such as `*.sig`, would keep `path` out of every commit. Nothing
    /// inside the folder can help if git ignores the whole folder.
    fn except_from_ignore_rules(&self, path: &str, plan: &mut Plan) -> Result<()> {
        let exceptions = self.root()?.join(EXCEPTIONS_PATH);
        if !plan.touches(&exceptions) && self.ignores(path)? && !self.ignores(OWN_FOLDER)? {
            let before = read_if_present(&exceptions)?;
            let gap = if before.is_some() { "\n" } else { "" };
            let after = [
                before.as_deref().unwrap_or_default(),
                gap.as_bytes(),
                EXCEPTIONS.as_bytes(),
            ]
            .concat();
            plan.edit_or_create(exceptions, before, after);
        }
        Ok(())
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
