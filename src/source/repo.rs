//! An open repository: its folders, configuration and index.

use std::cell::{OnceCell, RefCell};
use std::io::{Seek as _, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use gix::index::entry::Mode;

use super::inputs::Inputs;
use super::memo::Memos;
use super::objects::{Objects, Stores};
use crate::error::{Context, Error, Result};

pub(crate) struct Repo {
    pub(super) git: gix::Repository,
    pub(super) stores: Stores,
    pub objects: Objects,
    /// The other cores have work already.
    pub(super) has_one_thread: bool,
    pub(super) memos: OnceCell<Memos>,
    pub(super) inputs: RefCell<Option<Inputs>>,
    held_index: OnceCell<Arc<gix::index::File>>,
    root: Option<PathBuf>,
    follows_environment: bool,
    /// Further variables for the git program, such as those that carry a token.
    pub git_variables: Vec<(String, String)>,
}

fn open_options() -> gix::open::Options {
    gix::open::Options::default().config_overrides(["core.useReplaceRefs=false"])
}

impl Repo {
    /// The repository that git would use here, with `GIT_DIR` and its kin honoured.
    pub fn from_environment() -> Result<Self> {
        let here = std::env::current_dir().context("cannot find the current folder")?;
        Self::discover(&here, true)
    }

    /// The repository around `folder`, whatever the environment says.
    pub fn around(folder: &Path) -> Result<Self> {
        Self::discover(
            &std::path::absolute(folder).map_err(|cause| Error::io("open", folder, cause))?,
            false,
        )
    }

    /// The repository whose top is `folder`. One around it would be another than was named.
    pub fn at(folder: &Path) -> Result<Self> {
        let whole = folder.canonicalize().context("cannot open the folder")?;
        let git = gix::open_opts(whole, open_options())
            .context("it is not the top of a git repository")?;
        Self::open(git, false)
    }

    fn discover(folder: &Path, use_environment: bool) -> Result<Self> {
        let options = open_options();
        let opened = if use_environment {
            gix::discover_with_environment_overrides_opts(folder, Default::default(), options)
        } else {
            gix::discover_opts(folder, Default::default(), options)
        };
        let git = opened
            .context(format_args!(
                "cannot open a git repository at {}",
                folder.display()
            ))
            .map_err(|error| {
                error.with_help("run this inside a repository, or name one with `-C DIR`")
            })?;
        Self::open(git, use_environment)
    }

    fn open(git: gix::Repository, use_environment: bool) -> Result<Self> {
        let stores = Stores::open(
            git.common_dir().join("objects"),
            git.object_hash(),
            use_environment,
        )?;
        let root = git
            .workdir()
            .map(|root| {
                root.canonicalize()
                    .map_err(|cause| Error::io("open", root, cause))
            })
            .transpose()?;
        Ok(Self {
            objects: stores.reader().with_object_cache(),
            stores,
            has_one_thread: false,
            memos: OnceCell::new(),
            inputs: RefCell::default(),
            held_index: OnceCell::new(),
            git,
            root,
            follows_environment: use_environment,
            git_variables: Vec::new(),
        })
    }

    /// The same repository, for one of the threads that share a history, with caches of its own.
    pub fn for_part_of_a_history(&self) -> Self {
        Self {
            git: self.git.clone(),
            stores: self.stores.clone(),
            objects: self
                .stores
                .reader()
                .with_object_cache()
                .with_room_for_a_history(),
            has_one_thread: true,
            memos: Memos::default().into(),
            inputs: RefCell::default(),
            held_index: self.held_index.clone(),
            root: self.root.clone(),
            follows_environment: self.follows_environment,
            git_variables: self.git_variables.clone(),
        }
    }

    pub fn is_bare(&self) -> bool {
        self.root.is_none()
    }

    /// The top of the working tree.
    pub fn root(&self) -> Result<&Path> {
        self.root.as_deref().ok_or_else(|| {
            Error::new("this repository has no working tree")
                .with_help("run this in a clone, or check a commit with `verify --rev`")
        })
    }

    /// The git folder that all linked worktrees share.
    pub fn common_dir(&self) -> PathBuf {
        self.git
            .common_dir()
            .canonicalize()
            .unwrap_or_else(|_| self.git.common_dir().to_owned())
    }

    pub fn is_shallow(&self) -> bool {
        self.git
            .common_dir()
            .join("shallow")
            .metadata()
            .is_ok_and(|file| file.len() > 0)
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.git
            .config_snapshot()
            .string(key)
            .map(|value| value.to_string())
    }

    /// A path, with `~` and `~user` expanded as git expands them.
    pub fn config_path(&self, key: &str) -> Option<PathBuf> {
        let expanded = self.git.config_snapshot().trusted_path(key).ok().flatten();
        expanded.or_else(|| self.config(key).map(PathBuf::from))
    }

    /// A value that names a program. A file in the working tree has no say, even where the user's
    /// configuration includes it: any branch can rewrite that file.
    pub fn own_config(&self, key: &str) -> Option<String> {
        let is_own = |section: &gix::config::file::Metadata| {
            let file = section
                .path
                .as_ref()
                .and_then(|path| path.canonicalize().ok());
            let is_in_the_tree = file.zip(self.root.as_ref()).is_some_and(|(file, root)| {
                file.starts_with(root) && !file.starts_with(self.common_dir())
            });
            section.trust == gix::sec::Trust::Full && !(section.level > 0 && is_in_the_tree)
        };
        let value = self
            .git
            .config_snapshot()
            .plumbing()
            .string_filter(key, is_own)?;
        Some(value.to_string()).filter(|value| !value.is_empty())
    }

    /// The names under a section, such as `lint` for `hook.lint.command`.
    pub fn config_names(&self, section: &str) -> Vec<String> {
        let config = self.git.config_snapshot();
        let sections = config
            .plumbing()
            .sections_by_name(section)
            .into_iter()
            .flatten();
        sections
            .filter_map(|section| Some(section.header().subsection_name()?.to_string()))
            .collect()
    }

    /// False if the key is not set, and `None` if its value is no boolean.
    pub fn config_flag(&self, key: &str) -> Option<bool> {
        self.git
            .config_snapshot()
            .try_boolean(key)
            .ok()
            .map(Option::unwrap_or_default)
    }

    pub fn config_all(&self, key: &str) -> Vec<String> {
        let values = self.git.config_snapshot().plumbing().strings(key);
        values
            .into_iter()
            .flatten()
            .map(|value| value.to_string())
            .collect()
    }

    /// `path` as reports show it: relative to the working tree if it is inside.
    pub fn display_path(&self, path: &Path) -> String {
        match self
            .root
            .as_deref()
            .and_then(|root| path.strip_prefix(root).ok())
        {
            Some(inside) => inside
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
            None => path.to_string_lossy().into_owned(),
        }
    }

    /// Whether git would pass over a new file at `path`, or with a final slash a new folder.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        let mut excludes = (self
            .git
            .excludes(&**self.index()?, None, Default::default()))
        .context("cannot read the ignore rules")?;
        let mode = if path.ends_with('/') {
            Mode::DIR
        } else {
            Mode::FILE
        };
        let rules = excludes.at_path(path.trim_end_matches('/'), Some(mode));
        Ok(rules.context("cannot read the ignore rules")?.is_excluded())
    }

    /// Whether this is a partial clone, which fetches a file only when git needs it.
    pub fn is_partial(&self) -> bool {
        let promises =
            |remote: &String| self.config_flag(&format!("remote.{remote}.promisor")) == Some(true);
        self.config("extensions.partialClone").is_some()
            || self.config_names("remote").iter().any(promises)
    }

    /// Git names it from the top of the working tree, and a hook's script may have left that.
    fn index_path(&self) -> PathBuf {
        let named = crate::environment::path("GIT_INDEX_FILE").filter(|_| self.follows_environment);
        match named.zip(self.root.as_ref()) {
            Some((path, root)) => root.join(path),
            None => self.git.index_path(),
        }
    }

    /// The index that git names, with its checksum skipped as git itself does.
    pub(super) fn index(&self) -> Result<Arc<gix::index::File>> {
        if let Some(held) = self.held_index.get() {
            return Ok(held.clone());
        }
        let path = self.index_path();
        gix::index::File::at_or_default(&path, self.git.object_hash(), true, Default::default())
            .map(Arc::new)
            .context(format_args!("cannot read the index at {}", path.display()))
    }

    /// From now on the index is what it is at this moment, even if another `git add` runs meanwhile.
    pub fn hold_index(&self) -> Result<()> {
        let index = self.index()?;
        self.held_index.get_or_init(|| index);
        Ok(())
    }

    /// The git program, at work in this repository.
    pub(super) fn git_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            .arg("--no-replace-objects")
            .arg("--git-dir")
            .arg(self.git.git_dir())
            .args(arguments)
            .stdin(Stdio::null());
        if !self.follows_environment {
            // In a hook, these are about the repository that runs it.
            for name in [
                "GIT_COMMON_DIR",
                "GIT_OBJECT_DIRECTORY",
                "GIT_QUARANTINE_PATH",
            ] {
                command.env_remove(name);
            }
        }
        command
    }

    /// Runs the git program as the user would, and gives its output. `index` stands in for their own.
    pub fn run_git(
        &self,
        arguments: &[&str],
        index: Option<&Path>,
        input: &[u8],
    ) -> Result<String> {
        let mut command = Command::new("git");
        command.current_dir(self.root.clone().unwrap_or_else(|| self.common_dir()));
        command.envs(self.git_variables.clone());
        command.envs(index.map(|index| ("GIT_INDEX_FILE", index)));
        run_git(command, arguments, input)
    }

    /// Runs the git program. `None` means that it answered "no" with exit code 1.
    pub fn ask_git(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self
            .git_command(arguments)
            .output()
            .context("cannot run git, which reading reftable refs needs")?;
        match output.status.code() {
            Some(0) => Ok(Some(
                String::from_utf8_lossy(&output.stdout).trim().to_owned(),
            )),
            Some(1) => Ok(None),
            _ => Err(Error::new(format!(
                "git {} failed: {}",
                arguments[0],
                String::from_utf8_lossy(&output.stderr).trim()
            ))),
        }
    }
}

/// Runs `git`, which has its folder and its variables already, and gives its output.
pub(crate) fn run_git(mut git: Command, arguments: &[&str], input: &[u8]) -> Result<String> {
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    file.write_all(input)
        .and_then(|()| file.rewind())
        .context("cannot write a temporary file")?;
    git.arg("--no-replace-objects").args(arguments).stdin(file);
    let output = git.output().context("cannot run git")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let said = Vec::from_iter(said.split_whitespace()).join(" ");
        return Err(Error::new(format!("git {} failed: {said}", arguments[0])));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
