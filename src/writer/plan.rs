//! A list of writes, which can be shown before it is carried out.

use std::collections::HashSet;
use std::io;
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

    pub fn touches(&self, path: &Path) -> bool {
        self.touched.contains(path)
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
        let is_leftover =
            |path: &Path| is_unfinished(&path.file_name().unwrap_or_default().to_string_lossy());
        let (leftovers, steps): (Vec<_>, Vec<_>) =
            self.steps.iter().partition(|(path, _)| is_leftover(path));
        for (path, _) in leftovers {
            std::fs::remove_file(path).map_err(|cause| Error::io("remove", path, cause))?;
        }
        // All new bytes reach the disk before any file is replaced or removed, so a full disk
        // changes nothing. A packet's folder may move at any moment, so its bytes cannot wait there.
        let (mut prepared, mut written, mut removed) = (Vec::new(), HashSet::new(), HashSet::new());
        for (path, action) in &steps {
            let mut unfinished = None;
            if matches!(action, Action::Remove) {
                removed.insert(path);
            } else if !matches!(action, Action::EditQueued { .. }) && written.insert(path) {
                let outcome = action.prepare(path, !removed.contains(path), sync);
                unfinished = outcome.map_err(|cause| Error::io("write", path, cause))?;
            }
            prepared.push(unfinished);
        }
        let mut overtaken = Vec::new();
        for ((path, action), unfinished) in steps.into_iter().zip(prepared) {
            let unfinished = match unfinished {
                None => action.prepare(path, true, sync),
                ready => Ok(ready),
            };
            match (
                action,
                unfinished.and_then(|unfinished| action.finish(path, unfinished)),
            ) {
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
    /// Writes the new bytes beside their place. `None` for an action that has none.
    fn prepare(
        &self,
        path: &Path,
        follows_link: bool,
        sync: bool,
    ) -> io::Result<Option<Unfinished>> {
        let (bytes, access) = match self {
            Self::Write(bytes, access) | Self::Create(bytes, access) => {
                path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                (bytes, *access)
            }
            Self::Edit { to, .. } | Self::EditQueued { to, .. } => (to, Access::Usual),
            Self::Displace { script, .. } => (script, Access::Executable),
            Self::MoveFrom(_) | Self::Remove => return Ok(None),
        };
        // Write through a symlink, not over it. A hook that is displaced keeps its link.
        let place = match path.canonicalize() {
            Ok(target) if follows_link && !matches!(self, Self::Displace { .. }) => target,
            _ => path.to_owned(),
        };
        Unfinished::write(place, bytes, access, sync).map(Some)
    }

    fn finish(&self, path: &Path, unfinished: Option<Unfinished>) -> io::Result<()> {
        match (self, unfinished) {
            (Self::Create(..), Some(new)) => new.finish_over(None),
            (Self::Edit { from, .. }, Some(new)) => new.finish_over(Some(from)),
            (Self::EditQueued { from, .. }, Some(new)) => new.exchange_for(from),
            (Self::Displace { aside, .. }, Some(new)) => new.finish_keeping(aside),
            (_, Some(new)) => new.finish(),
            (Self::MoveFrom(from), None) => std::fs::rename(from, path),
            (_, None) => std::fs::remove_file(path),
        }
    }
}
