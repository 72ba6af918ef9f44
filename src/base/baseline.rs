//! Which branch a change is headed for, and how strictly it is held to it.

use super::ci::{self, Event};
use super::protected::ProtectedGlobs;
use crate::environment;
use crate::error::{Error, Result};
use crate::source::{Branch, ObjectId, Repo, Tags, Tip};
use crate::text::shell_word;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Baseline {
    pub base: Option<Tip>,
    pub strict: bool,
    /// A change that a request lists passes, with a warning.
    pub heeds_requests: bool,
    /// The base is the old value of a protected ref that is being pushed.
    pub replaces_base: bool,
    /// The tree is the new value of a protected ref, so no merge will bring it what the base has.
    pub lands_as_it_is: bool,
    /// The default branch's tip, where the base is another protected branch.
    pub default_tip: Option<ObjectId>,
    /// For `exec` and `sign`: what an older coverage could not hold must be no wider than at the base's
    /// tip, wherever the branch started. A strict check always asks that.
    pub holds_to_tip: bool,
    /// The tip of the remote's default branch, in the commit hook and in a push to a ref that is not
    /// protected. An error that it has too is somebody else's to mend, and so only a warning.
    pub excuses_faults_of: Option<ObjectId>,
    pub unfetched: Unfetched,
}

/// What a check does about a file that a partial clone has not fetched.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Unfetched {
    /// It cannot go on, and exits 2.
    #[default]
    Needed,
    /// Earlier trees are read without it, such as the base after a colleague's approval.
    SkippedInBase,
    /// So is the tree under check. A clone's hook is about the user's own change, and every file of
    /// that is in the clone.
    Skipped,
}

impl Baseline {
    /// For a check of files in this clone. `named` is `--base`.
    pub fn of_check(repo: &Repo, named: Option<&str>) -> Result<Self> {
        match named {
            Some(name) => Ok(Self::strict(named_base(repo, name)?)),
            None if environment::is_ci() => Self::in_ci(repo, ci::event()?),
            None => Self::lenient(repo),
        }
    }

    /// For work in progress: against the default branch, or else `HEAD`.
    pub fn lenient(repo: &Repo) -> Result<Self> {
        Ok(Self {
            base: repo.default_tip_or_head()?,
            heeds_requests: true,
            unfetched: Unfetched::SkippedInBase,
            ..Self::default()
        })
    }

    /// For `sign`. On a protected branch, the next push is held to what the remote has there.
    pub fn of_signing(repo: &Repo, named: Option<&str>) -> Result<Self> {
        if named.is_some() {
            return Self::of_check(repo, named);
        }
        let mut baseline = Self::lenient(repo)?;
        if let Some(head) = repo.symbolic_target("HEAD")?
            && let Some(branch) = head.strip_prefix("refs/heads/")
            && let Some(tip) =
                repo.tip_of(&format!("refs/remotes/{}/{branch}", repo.main_remote()))?
            && ProtectedGlobs::read(repo, baseline.base.as_ref())?.matches(&head)
        {
            baseline.base = Some(tip);
        }
        Ok(baseline)
    }

    /// For the commit hook.
    pub fn of_commit(repo: &Repo) -> Result<Self> {
        let mut baseline = Self::of_check(repo, None)?;
        // A fault on a local default branch is the user's own, so only the remote's counts.
        if !baseline.strict {
            baseline.excuses_faults_of = repo.fetched_default_tip(&repo.main_remote())?;
            baseline.unfetched = Unfetched::Skipped;
        }
        Ok(baseline)
    }

    /// For every branch at once: against the default branch, whatever event started the job.
    pub fn of_all_branches(repo: &Repo, named: Option<&str>) -> Result<Self> {
        if named.is_some() {
            return Self::of_check(repo, named);
        }
        let strict = if environment::is_ci() {
            Self::in_ci(
                repo,
                Event {
                    target: None,
                    ..ci::event()?
                },
            )?
        } else {
            // A bare `HEAD` could be any of the branches, and would vouch for itself.
            Self::strict_default(repo, repo.own_default_branch()?)?
        };
        Ok(Self {
            strict: environment::is_ci(),
            heeds_requests: !environment::is_ci(),
            ..strict
        })
    }

    /// For starting a client. In a clone of one branch, `HEAD` would vouch for itself.
    pub fn of_launch(repo: &Repo) -> Result<Self> {
        let baseline = if repo.has_remotes() {
            Self::of_all_branches(repo, None)?
        } else {
            Self::lenient(repo)?
        };
        Ok(Self {
            heeds_requests: false,
            holds_to_tip: true,
            unfetched: Unfetched::Needed,
            ..baseline
        })
    }

    /// For showing a change: against the branch that it is headed for, where an event names one.
    pub fn of_review(repo: &Repo, named: Option<&str>) -> Result<Self> {
        if named.is_some() || (environment::is_ci() && ci::event()?.target.is_some()) {
            Self::of_check(repo, named)
        } else {
            Self::lenient(repo)
        }
    }

    fn strict(base: Tip) -> Self {
        Self {
            base: Some(base),
            strict: true,
            ..Self::default()
        }
    }

    fn in_ci(repo: &Repo, event: Event) -> Result<Self> {
        let remote = repo.main_remote();
        let tracking =
            |branch: &str| match repo.tip_of(&format!("refs/remotes/{remote}/{branch}"))? {
                // In a fork's pull request, a local branch of that name may be the fork's.
                None if !repo.has_remotes() => repo.tip_of(&format!("refs/heads/{branch}")),
                tip => Ok(tip),
            };
        let default = match &event.default_branch {
            Some(name) => Some(Branch {
                name: name.clone(),
                tip: tracking(name)?,
            }),
            None => repo.own_default_branch()?,
        };
        let Some(target) = &event.target else {
            return Self::strict_default(repo, default);
        };
        let branch = target
            .name
            .strip_prefix("refs/heads/")
            .unwrap_or(&target.name);
        let is_default = default
            .as_ref()
            .is_none_or(|default| default.name == branch);
        let mut default_tip = None;
        if !is_default {
            let against_default = Self::strict_default(repo, default.clone())?;
            if !ProtectedGlobs::read(repo, against_default.base.as_ref())?.matches(&target.name) {
                return Ok(against_default);
            }
            default_tip = against_default.base.map(|tip| tip.commit);
        }
        let recorded = target
            .old_value
            .as_deref()
            .map(|hex| Ok::<_, Error>((hex, repo.resolve(hex, Tags::OnlyByFullName)?)))
            .transpose()?;
        // A pull request's event can lag behind its target, and a clone can lag behind the event.
        let current = if target.is_request {
            tracking(branch)?
        } else {
            None
        };
        let replaces_base = !target.is_request && recorded.is_some();
        let baseline = match (current, recorded) {
            (Some(tip), Some((_, Some(commit))))
                if !repo.objects.is_ancestor(commit, &[tip.commit])? && !repo.is_shallow() =>
            {
                Ok(Self::strict(Tip { commit, ..tip }))
            }
            (Some(tip), _) => Ok(Self::strict(tip)),
            (None, Some((_, Some(commit)))) => Ok(Self::strict(Tip {
                name: branch.to_owned(),
                commit,
            })),
            (None, Some((hex, None))) => {
                Err(missing_base(repo, &format!("{branch} at {hex}"), hex))
            }
            (None, None) if target.is_request => {
                Err(missing_base(repo, branch, &refspec(repo, branch)))
            }
            (None, None) => Self::strict_default(repo, default),
        }?;
        Ok(Self {
            replaces_base,
            lands_as_it_is: !target.is_request,
            default_tip,
            ..baseline
        })
    }

    fn strict_default(repo: &Repo, default: Option<Branch>) -> Result<Self> {
        match default {
            Some(Branch { tip: Some(tip), .. }) => Ok(Self::strict(tip)),
            Some(Branch { name, .. }) => Err(missing_base(repo, &name, &refspec(repo, &name))),
            // Before the first commit there is nothing that a change could be headed for.
            None if repo.commit_of("HEAD")?.is_none() => Ok(Self {
                strict: true,
                ..Self::default()
            }),
            None => Err(missing_base(
                repo,
                "the default branch",
                &refspec(repo, "main"),
            )),
        }
    }
}

fn named_base(repo: &Repo, name: &str) -> Result<Tip> {
    // A push event that created its ref gives an id of zeros.
    if name.len() >= 40 && name.bytes().all(|digit| digit == b'0') {
        return Baseline::strict_default(repo, repo.own_default_branch()?)?
            .base
            .ok_or_else(|| missing_base(repo, name, name));
    }
    match repo.resolve(name, Tags::OnlyByFullName)? {
        Some(commit) => Ok(Tip {
            name: name.to_owned(),
            commit,
        }),
        None if repo.commit_of(&format!("refs/tags/{name}"))?.is_some() => Err(Error::new(
            format!("the base {name} is only a tag here, and a tag cannot stand in for a branch"),
        )
        .with_help(format!(
            "fetch the branch; or, if the tag is meant, pass {}",
            shell_word(&format!("refs/tags/{name}"))
        ))),
        None if repo.object_id(name).is_ok() => Err(missing_base(repo, name, name)),
        None => {
            let remote = format!("{}/", repo.main_remote());
            let branch = ["refs/heads/", "refs/remotes/", &remote]
                .iter()
                .fold(name, |name, prefix| {
                    name.strip_prefix(prefix).unwrap_or(name)
                });
            Err(missing_base(repo, name, &refspec(repo, branch)))
        }
    }
}

fn refspec(repo: &Repo, branch: &str) -> String {
    format!(
        "+refs/heads/{branch}:refs/remotes/{}/{branch}",
        repo.main_remote()
    )
}

pub(crate) fn missing_base(repo: &Repo, what: &str, to_fetch: &str) -> Error {
    let (kind, deepen) = if repo.is_shallow() {
        ("shallow clone", "--unshallow ")
    } else {
        ("clone", "")
    };
    Error::new(format!("this {kind} lacks the base, {what}")).with_help(format!(
        "run `git fetch {deepen}{} {}`, or give `--base` a branch that this clone has",
        shell_word(&repo.main_remote()),
        shell_word(to_fetch)
    ))
}
