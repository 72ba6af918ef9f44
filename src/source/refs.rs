//! Names of commits. Refs resolve by full name only, so a tag cannot stand in for a branch.

use std::collections::BTreeMap;

use gix::ObjectId;

use super::Repo;
use crate::error::{Context, Error, Result};

/// Git gives up on a chain of symbolic refs before this.
const MAX_SYMBOLIC_DEPTH: usize = 8;

/// A branch, with its commit if this clone has one.
#[derive(Clone, Debug)]
pub(crate) struct Branch {
    /// Without `refs/heads/`.
    pub name: String,
    pub tip: Option<Tip>,
}

/// A commit, and what to call it in a message.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tip {
    pub name: String,
    pub commit: ObjectId,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tags {
    Allowed,
    OnlyByFullName,
}

impl Repo {
    /// gix reads every name in a reftable as "not found".
    fn uses_reftable(&self) -> bool {
        self.config("extensions.refStorage")
            .is_some_and(|format| format != "files")
    }

    fn find_exact(&self, name: &str) -> Result<Option<gix::Reference<'_>>> {
        if gix::validate::reference::name(name.into()).is_err() {
            return Ok(None);
        }
        let found = self
            .git
            .try_find_reference(name)
            .context(format_args!("cannot read {name}"))?;
        Ok(found.filter(|reference| reference.name().as_bstr() == name))
    }

    /// The full name that a symbolic ref points to, whether or not that exists.
    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        if self.uses_reftable() {
            return self.ask_git(&["symbolic-ref", "--quiet", "--", name]);
        }
        Ok(self
            .find_exact(name)?
            .and_then(|reference| Some(reference.target().try_name()?.as_bstr().to_string())))
    }

    /// The commit of a ref, by its full name.
    pub fn commit_of(&self, name: &str) -> Result<Option<ObjectId>> {
        let id = if self.uses_reftable() {
            let exists = self
                .ask_git(&["show-ref", "--verify", "--quiet", "--", name])?
                .is_some();
            let hex = if exists {
                self.ask_git(&["show-ref", "--verify", "--hash", "--", name])?
            } else {
                None
            };
            hex.map(|hex| self.object_id(&hex)).transpose()?
        } else {
            let mut reference = self.find_exact(name)?;
            for _ in 0..MAX_SYMBOLIC_DEPTH {
                let Some(target) = reference
                    .as_ref()
                    .and_then(|found| Some(found.target().try_name()?.as_bstr().to_string()))
                else {
                    break;
                };
                reference = self.find_exact(&target)?;
            }
            reference.and_then(|found| found.target().try_id().map(ToOwned::to_owned))
        };
        Ok(id
            .map(|id| self.objects.peel_to_commit(id))
            .transpose()?
            .flatten())
    }

    pub fn tip_of(&self, name: &str) -> Result<Option<Tip>> {
        let short = name
            .strip_prefix("refs/heads/")
            .or(name.strip_prefix("refs/remotes/"))
            .unwrap_or(name);
        Ok(self.commit_of(name)?.map(|commit| Tip {
            name: short.to_owned(),
            commit,
        }))
    }

    pub fn object_id(&self, hex: &str) -> Result<ObjectId> {
        let id = ObjectId::from_hex(hex.as_bytes())
            .ok()
            .filter(|id| id.kind() == self.git.object_hash());
        id.ok_or_else(|| Error::new(format!("`{hex}` is not an object id of this repository")))
    }

    /// The parents that the next commit will have: `HEAD`, and what is being merged.
    pub fn next_parents(&self) -> Result<Vec<ObjectId>> {
        let merging =
            std::fs::read_to_string(self.git.git_dir().join("MERGE_HEAD")).unwrap_or_default();
        // Before `pre-merge-commit`, git has only named the other heads in the environment.
        let announced = crate::environment::names()
            .filter_map(|name| Some(name.strip_prefix("GITHEAD_")?.to_owned()));
        let others = merging
            .lines()
            .map(str::to_owned)
            .chain(announced)
            .filter_map(|hex| self.object_id(&hex).ok());
        Ok(self
            .commit_of("HEAD")?
            .into_iter()
            .chain(others.filter(|id| self.objects.contains(*id)))
            .collect())
    }

    /// Where the work in this clone left `base`; `base` itself if they share no history.
    pub fn fork_point(&self, base: ObjectId) -> Result<ObjectId> {
        Ok(self
            .objects
            .merge_bases(base, &self.next_parents()?)?
            .first()
            .copied()
            .unwrap_or(base))
    }

    /// A revision as a person types it. `None` if this clone does not have it.
    pub fn resolve(&self, revision: &str, tags: Tags) -> Result<Option<ObjectId>> {
        let (name, steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
        match self.resolve_name(name, tags)? {
            Some(start) if !steps.is_empty() => self.parse_revision(&format!("{start}{steps}")),
            start => Ok(start),
        }
    }

    fn resolve_name(&self, name: &str, tags: Tags) -> Result<Option<ObjectId>> {
        if let Ok(id) = self.object_id(name) {
            return if self.objects.contains(id) {
                self.objects.peel_to_commit(id)
            } else {
                Ok(None)
            };
        }
        if name.starts_with("refs/") || name == "HEAD" {
            return self.commit_of(name);
        }
        let names_a_remote = self
            .git
            .remote_names()
            .iter()
            .any(|remote| name.starts_with(&format!("{remote}/")));
        let remote = self.main_remote();
        let mut candidates = vec![format!("refs/remotes/{name}")];
        // Anyone can push a branch called `origin/main`.
        if !names_a_remote {
            candidates.extend([
                format!("refs/heads/{name}"),
                format!("refs/remotes/{remote}/{name}"),
                format!("refs/remotes/{name}/HEAD"),
            ]);
        }
        if tags == Tags::Allowed {
            candidates.push(format!("refs/tags/{name}"));
        }
        for candidate in candidates {
            if let Some(commit) = self.commit_of(&candidate)? {
                return Ok(Some(commit));
            }
        }
        let is_pseudo_ref =
            ["@", "FETCH_HEAD", "ORIG_HEAD", "MERGE_HEAD"].contains(&name) || name.contains("@{");
        let is_abbreviated_id =
            name.len() >= 4 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        if (is_pseudo_ref || is_abbreviated_id)
            && self.commit_of(&format!("refs/tags/{name}"))?.is_none()
        {
            return self.parse_revision(name);
        }
        Ok(None)
    }

    fn parse_revision(&self, revision: &str) -> Result<Option<ObjectId>> {
        let id = if self.uses_reftable() {
            let hex = self.ask_git(&[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                revision,
            ])?;
            hex.map(|hex| self.object_id(&hex)).transpose()?
        } else {
            self.git
                .rev_parse_single(revision)
                .ok()
                .map(gix::Id::detach)
        };
        Ok(id
            .map(|id| self.objects.peel_to_commit(id))
            .transpose()?
            .flatten())
    }

    /// `origin`, or else the first remote there is.
    pub fn main_remote(&self) -> String {
        let remotes = self.git.remote_names();
        let first = remotes
            .iter()
            .next()
            .filter(|_| !remotes.iter().any(|name| *name == "origin"));
        first.map_or_else(|| "origin".to_owned(), ToString::to_string)
    }

    pub fn has_remotes(&self) -> bool {
        !self.git.remote_names().is_empty()
    }

    /// The remote's `HEAD`, else its `main` or `master`, else the local one.
    pub fn default_branch(&self, remote: &str) -> Result<Option<Branch>> {
        let tracking = format!("refs/remotes/{remote}/");
        let announced = self.symbolic_target(&format!("{tracking}HEAD"))?;
        let usual = [tracking.as_str(), "refs/heads/"]
            .into_iter()
            .flat_map(|folder| ["main", "master"].map(|name| format!("{folder}{name}")));
        for candidate in announced.into_iter().chain(usual) {
            if let Some(tip) = self.tip_of(&candidate)? {
                let name = candidate
                    .strip_prefix(&tracking)
                    .or(candidate.strip_prefix("refs/heads/"))
                    .unwrap_or(&candidate);
                return Ok(Some(Branch {
                    name: name.to_owned(),
                    tip: Some(tip),
                }));
            }
        }
        Ok(None)
    }

    /// The tip of that branch as it was last fetched. `None` where only a local branch stands in for it.
    pub fn fetched_default_tip(&self, remote: &str) -> Result<Option<ObjectId>> {
        match self.default_branch(remote)? {
            Some(branch) => self.commit_of(&format!("refs/remotes/{remote}/{}", branch.name)),
            None => Ok(None),
        }
    }

    /// As a server or a clone knows it.
    pub fn own_default_branch(&self) -> Result<Option<Branch>> {
        if self.is_bare() {
            Ok(self
                .served_default_branches()?
                .pop()
                .filter(|branch| branch.tip.is_some()))
        } else {
            self.default_branch(&self.main_remote())
        }
    }

    pub fn default_tip_or_head(&self) -> Result<Option<Tip>> {
        match self.own_default_branch()?.and_then(|branch| branch.tip) {
            Some(tip) => Ok(Some(tip)),
            None => self.tip_of("HEAD"),
        }
    }

    /// Each commit that a local or remote-tracking branch is at, with the full names of those.
    pub fn branch_tips(&self) -> Result<Vec<(ObjectId, Vec<String>)>> {
        let mut by_commit: BTreeMap<ObjectId, Vec<String>> = BTreeMap::new();
        for (name, is_symbolic) in self.all_refs()? {
            let is_branch = ["refs/heads/", "refs/remotes/"]
                .iter()
                .any(|start| name.starts_with(start));
            if is_branch && !is_symbolic {
                let commit = self.commit_of(&name)?.ok_or_else(|| {
                    Error::new(format!(
                        "the branch {name} leads to no commit that can be read"
                    ))
                    .with_help("rename or delete it")
                })?;
                by_commit.entry(commit).or_default().push(name);
            }
        }
        let mut tips = Vec::from_iter(by_commit);
        tips.sort_by(|(_, a), (_, b)| a.cmp(b));
        Ok(tips)
    }

    /// The default branch's name, even before the first commit.
    /// The tips of a server's branches, as far as this repository knows them.
    pub fn published_tips(&self) -> Result<Vec<ObjectId>> {
        let start = if self.is_bare() {
            "refs/heads/"
        } else {
            "refs/remotes/"
        };
        let mut tips = Vec::new();
        for (name, _) in self
            .all_refs()?
            .iter()
            .filter(|(name, _)| name.starts_with(start))
        {
            tips.extend(self.commit_of(name)?);
        }
        Ok(tips)
    }

    pub fn default_branch_name(&self) -> Result<String> {
        if let Some(branch) = self.default_branch(&self.main_remote())? {
            return Ok(branch.name);
        }
        let head = self.symbolic_target("HEAD")?;
        Ok(head
            .as_deref()
            .and_then(|name| name.strip_prefix("refs/heads/"))
            .unwrap_or("main")
            .to_owned())
    }

    /// A ref's full name, then the name of each ref that it leads to as a symbolic ref.
    pub fn names_behind(&self, name: &str) -> Result<Vec<String>> {
        let mut names = vec![name.to_owned()];
        while names.len() <= MAX_SYMBOLIC_DEPTH
            && let Some(target) = self.symbolic_target(&names[names.len() - 1])?
        {
            names.push(target);
        }
        Ok(names)
    }

    /// The full name of each ref under `refs/`, and whether it is symbolic.
    pub fn all_refs(&self) -> Result<Vec<(String, bool)>> {
        if self.uses_reftable() {
            let listed = self
                .ask_git(&["for-each-ref", "--format=%(refname) %(symref)"])?
                .unwrap_or_default();
            let parts = listed
                .lines()
                .map(|line| line.split_once(' ').unwrap_or((line, "")));
            return Ok(parts
                .map(|(name, target)| (name.to_owned(), !target.is_empty()))
                .collect());
        }
        let refs = self.git.references().context("cannot list the refs")?;
        let mut all = Vec::new();
        for reference in refs.all().context("cannot list the refs")? {
            let reference =
                reference.map_err(|cause| Error::new(format!("cannot list the refs: {cause}")))?;
            all.push((
                reference.name().as_bstr().to_string(),
                reference.target().try_name().is_some(),
            ));
        }
        Ok(all)
    }

    /// On a server: the branch that `HEAD` leads to, and `main` or `master` while that one is
    /// unborn.
    pub fn served_default_branches(&self) -> Result<Vec<Branch>> {
        let mut branches = Vec::new();
        for candidate in ["HEAD", "refs/heads/main", "refs/heads/master"] {
            let Some(name) = self
                .names_behind(candidate)?
                .pop()
                .filter(|name| name != "HEAD")
            else {
                continue;
            };
            let tip = self.tip_of(&name)?;
            let is_born = tip.is_some();
            branches.push(Branch {
                name: name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned(),
                tip,
            });
            if is_born {
                break;
            }
        }
        Ok(branches)
    }
}
