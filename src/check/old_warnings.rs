//! Keeps a hook from repeating the warnings that were there before the change.

use std::collections::HashMap;

use super::{Anchors, Baseline, Check, Judged};
use crate::report::{Finding, Report};
use crate::source::{ObjectId, Repo, Source};

/// Takes out of `report` each warning that one of the `earlier` commits has too.
pub(crate) fn hide_old_warnings(
    repo: &Repo,
    anchors: &Anchors,
    judged: &Judged,
    earlier: &[ObjectId],
    baseline: &Baseline,
    report: &mut Report,
) {
    let nothing = Source::empty(repo);
    let check = Check {
        skips_old_rosters: true,
        org: anchors.org.as_ref(),
        ..Check::new(repo, &nothing, baseline, &[])
    };
    let mut earlier = earlier.to_vec();
    earlier.dedup();
    for commit in earlier {
        if report.findings.iter().all(Finding::is_error) {
            return;
        }
        // If that commit cannot be checked, every warning is shown.
        let Ok(Some(old)) = judged.commit(commit, &check) else {
            continue;
        };
        // A warning is old also when its lines have moved, or else its file.
        let mut unmatched = old.findings;
        unmatched.retain(|finding| !finding.is_error());
        for with_path in [true, false] {
            let identity = |finding: &Finding| {
                let path = finding.path.clone().filter(|_| with_path);
                (
                    finding.rule,
                    finding.message.clone(),
                    finding.found.clone(),
                    path,
                )
            };
            let mut left: HashMap<_, Vec<Finding>> = HashMap::new();
            for finding in unmatched {
                left.entry(identity(&finding)).or_default().push(finding);
            }
            let is_old = |finding: &mut Finding| {
                !finding.is_error()
                    && left
                        .get_mut(&identity(finding))
                        .and_then(Vec::pop)
                        .is_some()
            };
            report
                .old_warnings
                .extend(report.findings.extract_if(.., is_old));
            unmatched = left.into_values().flatten().collect();
        }
    }
}
