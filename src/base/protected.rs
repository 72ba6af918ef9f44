//! Which refs are protected: the default branch, and those that its signed policy names.

use crate::error::Result;
use crate::source::{Branch, Globs, ObjectId, Repo, Source, Tip, fold};
use crate::trust::ChainFiles;

pub(crate) fn has_chain(repo: &Repo, commit: Option<ObjectId>) -> Result<bool> {
    let Some(commit) = commit else {
        return Ok(false);
    };
    Ok(ChainFiles::listed_in(&Source::commit(repo, commit)?)?
        .newest_serial()
        .is_some())
}

/// The `protected` globs of the default branch's signed policy.
pub(super) struct ProtectedGlobs(Globs);

impl ProtectedGlobs {
    pub fn read(repo: &Repo, default: Option<&Tip>) -> Result<Self> {
        let Some(default) = default else {
            return Ok(Self(Globs::default()));
        };
        let mut source = Source::commit(repo, default.commit)?;
        if !crate::environment::is_ci() {
            // A clone's hook goes by the newest roster that the clone has.
            source = source.without_unfetched();
        }
        let files = ChainFiles::listed_in(&source)?;
        let globs = match files
            .newest_serial()
            .map(|newest| files.read(&source, newest))
            .transpose()?
        {
            None => Globs::default(),
            Some(Ok(link)) if link.roster.is_retired => Globs::default(),
            Some(Ok(link)) => Globs::new(&link.roster.policy.protected)?,
            // If the policy cannot be read, nothing can be shown to be unprotected.
            Some(Err(_)) => Globs::new(["**"])?,
        };
        Ok(Self(globs))
    }

    /// `name` is a ref's full name.
    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
            || name
                .strip_prefix("refs/heads/")
                .is_some_and(|branch| self.0.matches(branch))
    }
}

/// The refs that a push must move strictly, and may not delete.
pub(crate) struct Protection {
    /// The tip of the default branch.
    pub default: Option<Tip>,
    /// The same, unless it is only a local branch that stands in for the remote's.
    pub published_default: Option<ObjectId>,
    globs: ProtectedGlobs,
    /// Full names, folded: on macOS and Windows, a push to `Main` can write the file of `main`.
    names: Vec<String>,
    /// Unborn branches that would become the default in place of a guarded one, folded.
    usurpers: Vec<String>,
    /// A guarded branch that the server's `HEAD` could name, while it names an unborn one.
    pub stand_in: Option<String>,
    /// Whether the refs of this repository are the ones that are pushed to.
    pub is_server: bool,
}

fn folded_name(branch: &Branch) -> String {
    fold(&format!("refs/heads/{}", branch.name))
}

impl Protection {
    /// As far as a clone can tell.
    pub fn of_remote(repo: &Repo, remote: &str) -> Result<Self> {
        Ok(Self {
            published_default: repo.fetched_default_tip(remote)?,
            ..Self::of_default(repo, repo.default_branch(remote)?)?
        })
    }

    pub fn of_default(repo: &Repo, default: Option<Branch>) -> Result<Self> {
        let names = default.iter().map(folded_name).collect();
        let default = default.and_then(|branch| branch.tip);
        let globs = ProtectedGlobs::read(repo, default.as_ref())?;
        Ok(Self {
            published_default: default.as_ref().map(|tip| tip.commit),
            default,
            globs,
            names,
            usurpers: Vec::new(),
            stand_in: None,
            is_server: false,
        })
    }

    pub fn of_server(repo: &Repo) -> Result<Self> {
        let candidates = repo.served_default_branches()?;
        let born = candidates.last().filter(|branch| branch.tip.is_some());
        let mut protection = Self {
            is_server: true,
            ..Self::of_default(repo, born.cloned())?
        };
        let unborn: Vec<String> = candidates
            .iter()
            .filter(|branch| branch.tip.is_none())
            .map(folded_name)
            .collect();
        protection.names.extend(unborn.iter().cloned());

        if !unborn.is_empty() {
            let guarded = match born {
                Some(default)
                    if has_chain(repo, protection.default.as_ref().map(|tip| tip.commit))? =>
                {
                    vec![default.name.clone()]
                }
                _ => guarded_branches(repo)?,
            };
            if born.is_none() {
                // Nothing says which of them the team builds on.
                protection.names.extend(
                    guarded
                        .iter()
                        .map(|name| fold(&format!("refs/heads/{name}"))),
                );
            }
            protection.stand_in = guarded.into_iter().next();
            if protection.stand_in.is_some() {
                protection.usurpers = unborn;
            }
        }
        if !protection.globs.0.is_empty() {
            // A protected name that is a symbolic ref moves with the ref behind it.
            for (name, is_symbolic) in repo.all_refs()? {
                if is_symbolic && protection.globs.matches(&name) {
                    protection
                        .names
                        .extend(repo.names_behind(&name)?.iter().map(|name| fold(name)));
                }
            }
        }
        Ok(protection)
    }

    pub fn covers(&self, name: &str) -> bool {
        self.names.contains(&fold(name)) || self.globs.matches(name)
    }

    pub fn would_replace_the_default(&self, name: &str) -> bool {
        self.usurpers.contains(&fold(name))
    }
}

/// The tips of the protected refs, as far as this repository knows them. In a clone, those are the
/// remote's branches.
pub(crate) fn protected_tips(repo: &Repo) -> Result<Vec<ObjectId>> {
    let protection = Protection::of_default(repo, repo.own_default_branch()?)?;
    let tracking = format!("refs/remotes/{}/", repo.main_remote());
    let mut tips = Vec::new();
    for (name, _) in repo.all_refs()? {
        let on_the_server = match name.strip_prefix(&tracking) {
            Some(branch) => format!("refs/heads/{branch}"),
            None if repo.is_bare() || !repo.has_remotes() => name.clone(),
            None => continue,
        };
        if protection.covers(&on_the_server) {
            tips.extend(repo.commit_of(&name)?);
        }
    }
    Ok(tips)
}

fn guarded_branches(repo: &Repo) -> Result<Vec<String>> {
    let mut guarded = Vec::new();
    for (name, _) in repo.all_refs()? {
        if let Some(branch) = name.strip_prefix("refs/heads/")
            && has_chain(repo, repo.commit_of(&name)?)?
        {
            guarded.push(branch.to_owned());
        }
    }
    Ok(guarded)
}
