//! Checks the ref updates of a push, from the sender's side or the server's.

use super::stance::{default_branch, in_ci, is_protected, missing_base};
use super::{Commits, Stance, Update, ci, combine};
use crate::error::Result;
use crate::report::{Finding, Report, Rule};
use crate::source::{Branch, ObjectId, Repo, Source, Tip};
use crate::trust::{ChainFiles, roster_path};

impl Commits<'_> {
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

fn refused(name: &str, reason: &str, help: &str) -> Finding {
    let finding = Finding::new(Rule::TrustBroken, format!("{name} {reason}")).in_file(&roster_path(1)).help(help);
    Finding { reference: Some(name.to_owned()), ..finding }
}

fn deleted(name: &str) -> Finding {
    let help = "keep the ref; or first take it out of `protected` in the policy, or make another branch the default";
    refused(name, "is protected, and deleting it would drop the chain that anchors it", help)
}

fn replacement(name: &str) -> Finding {
    let help = "leave `refs/replace/` out of the push; an administrator can make such a ref on the server itself";
    refused(name, "would make git show other content than was checked", help)
}

/// The finding for a CI run on a push that deleted a protected ref.
pub(crate) fn deleted_in_ci(repo: &Repo) -> Result<Option<Finding>> {
    let Some(name) = ci::deleted_ref() else { return Ok(None) };
    let default = default_branch(repo)?;
    let is_default = default.as_ref().is_some_and(|branch| name.strip_prefix("refs/heads/") == Some(&branch.name));
    Ok((is_default || is_protected(repo, default.and_then(|branch| branch.tip).as_ref(), &name)?)
        .then(|| deleted(&name)))
}
