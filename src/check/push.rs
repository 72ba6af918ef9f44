//! Checks the ref updates of a push, from the sender's side or the server's.

use super::{Commits, combine, hide_old_warnings};
use crate::base::{Baseline, Protection, Unfetched, Update, deleted_ref, has_chain, missing_base};
use crate::environment;
use crate::error::Result;
use crate::report::{Finding, Report};
use crate::rules::Rule;
use crate::source::{ObjectId, Repo, Tip};
use crate::text::shell_word;
use crate::trust::json_path;

/// The refs on which a request counts: branches, and what a forge writes for a pull request. Gitea,
/// for one, opens a pull request by pushing to `refs/pull/N/head` through the server's hook.
const FOR_REVIEW: [&str; 6] = [
    "refs/heads/",
    "refs/for/",
    "refs/pull/",
    "refs/pull-requests/",
    "refs/merge-requests/",
    "refs/changes/",
];

impl Commits<'_> {
    pub fn check_push(
        &self,
        updates: &[Update],
        protection: &Protection,
    ) -> Result<Option<Report>> {
        if updates.len() > 1 {
            self.repo.expect_many_commits();
        }
        let mut report = None;
        for update in updates {
            let mut found = self.check_ref(update, protection)?;
            for finding in found
                .iter_mut()
                .flat_map(|found| &mut found.findings)
                .filter(|finding| finding.commit.is_some())
            {
                finding.reference = Some(update.name.clone());
            }
            combine(&mut report, found);
        }
        Ok(report)
    }

    fn check_ref(&self, update: &Update, protection: &Protection) -> Result<Option<Report>> {
        let default = protection.default.as_ref();
        // A push to a symbolic ref moves the ref behind it.
        let names = if protection.is_server {
            self.repo.names_behind(&update.name)?
        } else {
            vec![update.name.clone()]
        };
        // Notes are commits whose trees are no checkout of the project.
        if names.iter().all(|name| name.starts_with("refs/notes/")) {
            return Ok(None);
        }
        if names.iter().any(|name| name.starts_with("refs/replace/")) {
            let is_guarded = protection.stand_in.is_some()
                || self.anchors.org.is_some()
                || has_chain(self.repo, default.map(|tip| tip.commit))?;
            return Ok((update.new.is_some() && is_guarded)
                .then(|| Report::with_findings(vec![replacement(&update.name)])));
        }
        if let Some(guarded) = &protection.stand_in
            && update.new.is_some()
            && names
                .iter()
                .any(|name| protection.would_replace_the_default(name))
        {
            return Ok(Some(Report::with_findings(vec![new_default(
                &update.name,
                guarded,
            )])));
        }
        let is_for_review = |name: &String| FOR_REVIEW.iter().any(|start| name.starts_with(start));
        self.check_update(
            update,
            names.iter().any(|name| protection.covers(name)),
            names.iter().all(is_for_review),
            protection,
        )
    }

    fn check_update(
        &self,
        update: &Update,
        protected: bool,
        is_for_review: bool,
        protection: &Protection,
    ) -> Result<Option<Report>> {
        let default = protection.default.as_ref();
        let objects = &self.repo.objects;
        let name = update
            .name
            .strip_prefix("refs/heads/")
            .unwrap_or(&update.name);
        let old = match update.old {
            Some(old) if objects.contains(old) => objects.peel_to_commit(old)?.map(|commit| Tip {
                name: name.to_owned(),
                commit,
            }),
            Some(old) if protected && self.is_guarded_anywhere(update, default)? => {
                return Err(missing_base(
                    self.repo,
                    &format!("{name} at {old}"),
                    &update.name,
                ));
            }
            _ => None,
        };
        let Some(tip) = update
            .new
            .map(|new| objects.peel_to_commit(new))
            .transpose()?
            .flatten()
        else {
            let drops_an_anchor = protected
                && update.old.is_some()
                && (has_chain(self.repo, old.map(|tip| tip.commit))?
                    || has_chain(self.repo, default.map(|tip| tip.commit))?);
            return Ok(drops_an_anchor.then(|| Report::with_findings(vec![deleted(&update.name)])));
        };
        let known: Vec<ObjectId> = old.iter().chain(default).map(|tip| tip.commit).collect();
        let mut baseline = if protected {
            let (replaces_base, default_tip) = (old.is_some(), default.map(|tip| tip.commit));
            Baseline {
                base: old.or(default.cloned()),
                strict: true,
                replaces_base,
                lands_as_it_is: true,
                default_tip,
                ..Baseline::default()
            }
        } else {
            let base = default
                .cloned()
                .or(old)
                .map_or_else(|| self.repo.tip_of("HEAD"), |base| Ok(Some(base)))?;
            Baseline {
                base,
                strict: environment::is_ci(),
                // With no default branch to go by, this ref could be it.
                heeds_requests: is_for_review && default.is_some() && !environment::is_ci(),
                excuses_faults_of: protection
                    .published_default
                    .filter(|_| !environment::is_ci()),
                ..Baseline::default()
            }
        };
        if !environment::is_ci() {
            baseline.unfetched = Unfetched::Skipped;
        }
        let mut report = self.check(tip, &baseline)?;
        if let Some(report) = report.as_mut().filter(|_| self.is_a_hook) {
            hide_old_warnings(
                self.repo,
                self.anchors,
                &self.verdicts,
                &known,
                &baseline,
                report,
            );
        }
        Ok(report)
    }

    fn is_guarded_anywhere(&self, update: &Update, default: Option<&Tip>) -> Result<bool> {
        let new = update
            .new
            .map(|new| self.repo.objects.peel_to_commit(new))
            .transpose()?
            .flatten();
        Ok(has_chain(self.repo, new)? || has_chain(self.repo, default.map(|tip| tip.commit))?)
    }
}

fn refused(name: &str, reason: &str, help: &str) -> Finding {
    let finding = Finding::new(Rule::TrustBroken, format!("{name} {reason}"))
        .in_file(&json_path(1))
        .help(help);
    Finding {
        reference: Some(name.to_owned()),
        ..finding
    }
}

fn deleted(name: &str) -> Finding {
    let help = "keep the ref; or first take it out of `protected` in the policy, or make another branch the default";
    refused(
        name,
        "is protected, and deleting it would drop the chain that anchors it",
        help,
    )
}

fn replacement(name: &str) -> Finding {
    let help = "leave `refs/replace/` out of the push; an administrator can make such a ref on the server itself";
    refused(
        name,
        "would make git show other content than was checked",
        help,
    )
}

fn new_default(name: &str, guarded: &str) -> Finding {
    let reason = format!(
        "would become the server's default branch, and {guarded} would lose its protection"
    );
    let head = shell_word(&format!("refs/heads/{guarded}"));
    let help = format!(
        "the server's HEAD names a branch that does not exist: have an administrator run `git symbolic-ref HEAD {head}` there"
    );
    refused(name, &reason, &help)
}

/// The finding for a CI run on a push that deleted a protected ref.
pub(crate) fn deleted_in_ci(repo: &Repo) -> Result<Option<Finding>> {
    let Some(name) = deleted_ref() else {
        return Ok(None);
    };
    Ok(Protection::of_default(repo, repo.own_default_branch()?)?
        .covers(&name)
        .then(|| deleted(&name)))
}
