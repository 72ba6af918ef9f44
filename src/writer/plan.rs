//! A list of writes, which can be shown before it is carried out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::write::{Access, Unfinished, is_unfinished, was_overtaken};
use super::{is_executable, refuse_link_out_of_repository};
use crate::error::{Error, Result};
use crate::source::read_if_present;
use crate::text::counted;

enum Action {
    Write(Vec<u8>, Access),
    /// Rewrites a file only if it still has these bytes.
    Edit {
        from: Vec<u8>,
        to: Vec<u8>,
    },
    /// The same, for a file in a queue.
    EditQueued {
        from: Vec<u8>,
        to: Vec<u8>,
    },
    Create(Vec<u8>, Access),
    /// Puts a script in the place of a file, which stays under another name.
    Displace {
        script: Vec<u8>,
        aside: PathBuf,
    },
    MoveFrom(PathBuf),
    Remove,
}

/// Steps are ordered so that a run killed between any two is finished by running it again.
#[derive(Default)]
pub(crate) struct Plan {
    steps: Vec<(PathBuf, Action)>,
    /// Paths that earlier steps change, so that what is on disk now says nothing about them.
    touched: HashSet<PathBuf>,
}

impl Plan {
    pub fn write(&mut self, path: PathBuf, bytes: impl Into<Vec<u8>>) {
        self.write_with(path, bytes, Access::Usual);
    }

    /// Plans nothing if the file is already so.
    pub fn write_with(&mut self, path: PathBuf, bytes: impl Into<Vec<u8>>, access: Access) {
        let bytes = bytes.into();
        let is_so = read_if_present(&path).is_ok_and(|now| now.as_ref() == Some(&bytes))
            && (access != Access::Executable || is_executable(&path));
        if self.touched.contains(&path) || !is_so {
            self.push(path, Action::Write(bytes, access));
        }
    }

    /// For a file that people or agents also write, and whose edits must not be lost.
    pub fn edit(&mut self, path: PathBuf, from: Vec<u8>, to: Vec<u8>) {
        if from != to {
            self.push(path, Action::Edit { from, to });
        }
    }

    /// For a packet, which an orchestrator may move to another folder at any moment.
    pub fn edit_queued(&mut self, path: PathBuf, from: Vec<u8>, to: Vec<u8>) {
        if from != to {
            self.push(path, Action::EditQueued { from, to });
        }
    }

    /// One of the two is at `path` at every moment, even if the disk is full.
    pub fn displace(&mut self, path: PathBuf, script: Vec<u8>, aside: PathBuf) {
        self.push(path, Action::Displace { script, aside });
    }

    /// Edits the file if it had bytes, and otherwise creates it.
    pub fn edit_or_create(&mut self, path: PathBuf, from: Option<Vec<u8>>, to: Vec<u8>) {
        match from {
            Some(from) => self.edit(path, from, to),
            None => self.create(path, to, Access::Usual),
        }
    }

    pub fn rename(&mut self, from: PathBuf, to: PathBuf) {
        self.touched.insert(from.clone());
        self.push(to, Action::MoveFrom(from));
    }

    pub fn remove(&mut self, path: PathBuf) {
        self.push(path, Action::Remove);
    }

    /// Removes the unfinished files that a killed run left in `folder`, before any other step.
    pub fn remove_leftovers(&mut self, folder: &Path) {
        let listed = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let leftovers = listed.filter(|entry| is_unfinished(&entry.file_name().to_string_lossy()));
        self.steps
            .splice(..0, leftovers.map(|entry| (entry.path(), Action::Remove)));
    }

    fn push(&mut self, path: PathBuf, action: Action) {
        self.touched.insert(path.clone());
        self.steps.push((path, action));
    }

    /// Creates a file that must not exist yet.
    pub fn create(&mut self, path: PathBuf, bytes: Vec<u8>, access: Access) {
        self.push(path, Action::Create(bytes, access));
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Each path with what it will hold; no bytes for one that is removed.
    pub fn outcomes(&self) -> impl Iterator<Item = (&Path, Option<&[u8]>)> {
        let mut outcomes: Vec<(&Path, Option<&[u8]>)> = Vec::new();
        for (path, action) in &self.steps {
            match action {
                Action::Write(bytes, _)
                | Action::Create(bytes, _)
                | Action::Edit { to: bytes, .. }
                | Action::EditQueued { to: bytes, .. } => outcomes.push((path, Some(bytes))),
                Action::Displace { script, aside } => {
                    outcomes.extend([(&**aside, Some(&[][..])), (path, Some(script))])
                }
                Action::MoveFrom(_) => outcomes.push((path, Some(&[]))),
                Action::Remove => outcomes.push((path, None)),
            }
        }
        outcomes.into_iter()
    }

    /// What `apply` would refuse before its first write.
    pub fn check(&self) -> Result<()> {
        self.steps
            .iter()
            .try_for_each(|(path, action)| match action {
                // These act on a link itself, and not on what it points to.
                Action::Displace { .. } | Action::MoveFrom(_) | Action::Remove => {
                    path.parent().map_or(Ok(()), refuse_link_out_of_repository)
                }
                _ => refuse_link_out_of_repository(path),
            })
    }

    pub fn apply(&self) -> Result<()> {
        self.check()?;
        // Syncing each of thousands of packets would take minutes, and git holds their last state.
        let sync = self.steps.len() <= 64;
        let mut overtaken = Vec::new();
        for (path, action) in &self.steps {
            match (action, action.apply(path, sync)) {
                (_, Ok(())) => {}
                // In a busy queue some packet is always on the move, and the others need not wait
                // for it.
                (Action::EditQueued { .. }, Err(cause)) if was_overtaken(&cause) => {
                    overtaken.push(path)
                }
                (Action::Remove, Err(cause)) => return Err(Error::io("remove", path, cause)),
                (_, Err(cause)) => return Err(Error::io("write", path, cause)),
            }
        }
        let Some(first) = overtaken.first() else {
            return Ok(());
        };
        let reason = format!(
            "it moved or changed meanwhile ({} in all)",
            counted(overtaken.len(), "packet")
        );
        Err(Error::io("write", first, reason)
            .with_help("all else was written: run the command again"))
    }
}

impl Action {
    fn apply(&self, path: &Path, sync: bool) -> std::io::Result<()> {
        let make_folder = || path.parent().map_or(Ok(()), std::fs::create_dir_all);
        // Write through a symlink, not over it.
        let through_link = |bytes, access| {
            Unfinished::write(
                path.canonicalize().unwrap_or_else(|_| path.to_owned()),
                bytes,
                access,
                sync,
            )
        };
        match self {
            Self::Write(bytes, access) => {
                make_folder().and_then(|()| through_link(bytes, *access)?.finish())
            }
            Self::Create(bytes, access) => {
                make_folder().and_then(|()| through_link(bytes, *access)?.finish_over(None))
            }
            Self::Edit { from, to } => through_link(to, Access::Usual)?.finish_over(Some(from)),
            Self::EditQueued { from, to } => through_link(to, Access::Usual)?.exchange_for(from),
            Self::Displace { script, aside } => {
                Unfinished::write(path.to_owned(), script, Access::Executable, sync)?
                    .finish_keeping(aside)
            }
            Self::MoveFrom(from) => std::fs::rename(from, path),
            Self::Remove => std::fs::remove_file(path),
        }
    }
}
