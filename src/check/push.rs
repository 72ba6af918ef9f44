//! Checks of commits, and of the ref updates of a push, from the sender's side or the server's.

use std::path::PathBuf;

use super::stance::{default_branch, in_ci, is_protected, missing_base};
use super::{Check, Stance, ci};
use crate::digest::Digest;
use crate::error::Result;
use crate::report::{Finding, Report, Rule};
use crate::source::{Branch, ObjectId, Repo, Source, Tip};
use crate::trust::{ChainFiles, roster_path};

/// One ref of a push. An absent id means that the ref is new, or is being deleted.
pub(crate) struct Update {
    pub name: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

pub(crate) struct Commits<'a> {
    pub repo: &'a Repo,
    pub trusted: &'a [Digest],
    pub outside_queues: &'a [PathBuf],
    pub each_commit: bool,
}

/// Adds `more` to `all`. Either is `None` where there was no chain to check against.
pub(crate) fn combine(all: &mut Option<Report>, more: Option<Report>) {
    if let Some(more) = more {
        all.get_or_insert_default().absorb(more);
    }
}

impl Commits<'_> {
    /// Checks `tip`, and with `each_commit` all that it adds to the base.
    pub fn check(&self, tip: ObjectId, stance: &Stance) -> Result<Option<Report>> {
        let mut report = self.check_one(tip, stance, self.trusted, self.outside_queues)?;
        if self.each_commit {
            // On the way to a tip, a roster may await its co-signer and a branch its merge.
            let on_the_way = Stance { strict: false, ..stance.clone() };
            for commit in self
                .repo
                .objects
                .commits_since(tip, stance.base.as_ref().map(|base| base.commit))?
                .into_iter()
                .filter(|id| *id != tip)
            {
                let mut earlier = self.check_one(commit, &on_the_way, &[], &[])?;
                earlier.iter_mut().for_each(|earlier| earlier.findings.retain(Finding::is_error));
                combine(&mut report, earlier);
            }
        }
        Ok(report)
    }

    fn check_one(
        &self,
        commit: ObjectId,
        stance: &Stance,
        trusted: &[Digest],
        outside_queues: &[PathBuf],
    ) -> Result<Option<Report>> {
        let source = Source::commit(self.repo, commit)?;
        let mut report =
            Check { trusted, outside_queues, ..Check::new(self.repo, &source, stance, &[commit]) }.run()?;
        let in_commit = |finding: &&mut Finding| {
            !finding.path.as_ref().is_some_and(|path| std::path::Path::new(path).is_absolute())
        };
        for finding in report.iter_mut().flat_map(|report| &mut report.findings).filter(in_commit) {
            finding.commit = Some(commit.to_string());
        }
        Ok(report)
    }

    /// `defaults` are the names that count as the default branch; the last one's tip is the base.
    pub fn check_push(&self, updates: &[Update], defaults: &[Branch]) -> Result<Option<Report>> {
        let default = defaults.last().and_then(|branch| branch.tip.as_ref());
        let mut report = None;
        // Notes are commits whose trees are no checkout of the project.
        for update in updates.iter().filter(|update| !update.name.starts_with("refs/notes/")) {
            if update.name.starts_with("refs/replace/") {
                let is_refused = update.new.is_some() && self.is_guarded(default.map(|tip| tip.commit))?;
                combine(&mut report, is_refused.then(|| Report::of(vec![replacement(&update.name)])));
                continue;
            }
            let is_default =
                defaults.iter().any(|branch| update.name.strip_prefix("refs/heads/") == Some(&branch.name));
            let protected = is_default || is_protected(self.repo, default, &update.name)?;
            let mut found = self.check_update(update, protected, default)?;
            for finding in
                found.iter_mut().flat_map(|found| &mut found.findings).filter(|finding| finding.commit.is_some())
            {
                finding.reference = Some(update.name.clone());
            }
            combine(&mut report, found);
        }
        Ok(report)
    }

    fn check_update(&self, update: &Update, protected: bool, default: Option<&Tip>) -> Result<Option<Report>> {
        let objects = &self.repo.objects;
        let name = update.name.strip_prefix("refs/heads/").unwrap_or(&update.name);
        let old = match update.old {
            Some(old) if objects.contains(old) => {
                objects.peel_to_commit(old)?.map(|commit| Tip { name: name.to_owned(), commit })
            }
            Some(old) if protected && self.is_guarded_anywhere(update, default)? => {
                return Err(missing_base(self.repo, &format!("{name} at {old}"), &update.name));
            }
            _ => None,
        };
        let Some(tip) = update.new.map(|new| objects.peel_to_commit(new)).transpose()?.flatten() else {
            let drops_an_anchor = protected
                && update.old.is_some()
                && (self.is_guarded(old.map(|tip| tip.commit))? || self.is_guarded(default.map(|tip| tip.commit))?);
            return Ok(drops_an_anchor.then(|| Report::of(vec![deleted(&update.name)])));
        };
        let base = match protected {
            true => old.or(default.cloned()),
            false => default.cloned().or(old).map_or_else(|| self.repo.tip_of("HEAD"), |base| Ok(Some(base)))?,
        };
        self.check(tip, &Stance { base, strict: protected || in_ci() })
    }

    fn is_guarded(&self, commit: Option<ObjectId>) -> Result<bool> {
        let Some(commit) = commit else { return Ok(false) };
        Ok(ChainFiles::list(&Source::commit(self.repo, commit)?, &mut Vec::new())?.newest_serial().is_some())
    }

    fn is_guarded_anywhere(&self, update: &Update, default: Option<&Tip>) -> Result<bool> {
        let new = update.new.map(|new| self.repo.objects.peel_to_commit(new)).transpose()?.flatten();
        Ok(self.is_guarded(new)? || self.is_guarded(default.map(|tip| tip.commit))?)
    }
}

fn deleted(name: &str) -> Finding {
    let finding = Finding::new(
        Rule::TrustBroken,
        format!("{name} is protected, and deleting it would drop the chain that anchors it"),
    )
    .in_file(&roster_path(1))
    .help("keep the ref; or first take it out of `protected` in the policy, or make another branch the default");
    Finding { reference: Some(name.to_owned()), ..finding }
}

fn replacement(name: &str) -> Finding {
    let finding = Finding::new(Rule::TrustBroken, format!("{name} would make git show other content than was checked"))
        .in_file(&roster_path(1))
        .help("leave `refs/replace/` out of the push; an administrator can make such a ref on the server itself");
    Finding { reference: Some(name.to_owned()), ..finding }
}

/// The finding for a CI run on a push that deleted a protected ref.
pub(crate) fn deleted_in_ci(repo: &Repo) -> Result<Option<Finding>> {
    let Some(name) = ci::deleted_ref() else { return Ok(None) };
    let default = default_branch(repo)?;
    let is_default = default.as_ref().is_some_and(|branch| name.strip_prefix("refs/heads/") == Some(&branch.name));
    Ok((is_default || is_protected(repo, default.and_then(|branch| branch.tip).as_ref(), &name)?)
        .then(|| deleted(&name)))
}
