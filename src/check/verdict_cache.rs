//! Judges only once the commits of one run that differ in nothing that a check looks at.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use super::Check;
use crate::base::{Baseline, Unfetched};
use crate::digest::Digest;
use crate::error::Result;
use crate::report::Report;
use crate::source::{ObjectId, PathsRead, Source};

/// Each commit is compared with this many earlier ones at most.
const MAX_VERDICTS: usize = 8;

/// The latest verdicts of one way of judging, newest last.
pub(crate) struct VerdictCache {
    judge: fn(&Check<'_>) -> Result<Option<Report>>,
    verdicts: RefCell<Vec<Verdict>>,
}

struct Verdict {
    settings: Settings,
    paths_read: Rc<RefCell<PathsRead>>,
    /// The commit's merge bases with the base, if the check asked for them.
    forks: Option<Result<Vec<ObjectId>>>,
    report: Option<Report>,
}

/// All that a check goes by, apart from the commit's files and forks.
#[derive(PartialEq)]
struct Settings {
    baseline: Baseline,
    is_the_base: bool,
    trusted: Vec<Digest>,
    has_org: bool,
    outside_queues: Vec<PathBuf>,
    is_quick: bool,
    names_unread: bool,
}

impl Settings {
    fn of_check(check: &Check<'_>) -> Self {
        // Every field is named, so that a new one cannot be overlooked here.
        let Check {
            repo: _,
            source: _,
            tips: _,
            known_forks: _,
            baseline,
            trusted,
            org,
            outside_queues,
            is_quick,
            may_use_a_cache: _,
            names_unread,
        } = *check;
        Self {
            baseline: baseline.clone(),
            is_the_base: check.is_the_base(),
            trusted: trusted.to_vec(),
            has_org: org.is_some(),
            outside_queues: outside_queues.to_vec(),
            is_quick,
            names_unread,
        }
    }
}

impl Default for VerdictCache {
    fn default() -> Self {
        Self::by(|check| check.run())
    }
}

impl VerdictCache {
    pub fn by(judge: fn(&Check<'_>) -> Result<Option<Report>>) -> Self {
        Self {
            judge,
            verdicts: RefCell::default(),
        }
    }

    /// Runs `check` on `commit`, in the place of its own source and tips.
    pub fn commit(&self, commit: ObjectId, check: &Check<'_>) -> Result<Option<Report>> {
        let (repo, tips) = (check.repo, [commit]);
        let (mut source, paths_read) = Source::watched(repo, commit)?;
        if check.baseline.unfetched == Unfetched::Skipped {
            source = source.without_unfetched();
        }
        let check = check.moved_to(&source, &tips);
        let (settings, tree) = (
            Settings::of_check(&check),
            repo.objects.commit(commit)?.tree,
        );
        let mut verdicts = self.verdicts.borrow_mut();
        for verdict in verdicts.iter().rev() {
            if verdict.settings == settings && verdict.holds_for(tree, &check) {
                return Ok(verdict.report.clone());
            }
        }
        let report = (self.judge)(&check)?;
        if verdicts.len() == MAX_VERDICTS {
            verdicts.remove(0);
        }
        verdicts.push(Verdict {
            settings,
            paths_read,
            forks: check.known_forks.into_inner(),
            report: report.clone(),
        });
        Ok(report)
    }
}

impl Verdict {
    fn holds_for(&self, tree: ObjectId, check: &Check<'_>) -> bool {
        if !self.paths_read.borrow_mut().extends_to(check.repo, tree) {
            return false;
        }
        match &self.forks {
            None => true,
            Some(Ok(forks)) => check.forks().is_ok_and(|own| own == forks),
            Some(Err(_)) => false,
        }
    }
}
