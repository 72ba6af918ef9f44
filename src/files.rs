//! Writes that are planned first, then made one whole file at a time.

use std::collections::HashSet;
use std::fs::{File, Permissions};
use std::io::Write as _;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::source::read_if_present;

/// Holds other agentguard writers off until it is dropped, or the process dies.
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).open(path);
        let locked = file.and_then(|file| file.lock().map(|()| file));
        Ok(Self { _file: locked.map_err(|cause| Error::io("lock", path, cause))? })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// As the file has it, or the usual for a new one.
    Usual,
    Executable,
    OwnerOnly,
}

enum Action {
    Write(Vec<u8>, Access),
    /// Rewrites a file only if it still has these bytes.
    Edit {
        from: Vec<u8>,
        to: Vec<u8>,
    },
    Create(Vec<u8>, Access),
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
        self.steps.iter().map(|(path, action)| match action {
            Action::Write(bytes, _) | Action::Create(bytes, _) | Action::Edit { to: bytes, .. } => {
                (path.as_path(), Some(bytes.as_slice()))
            }
            Action::MoveFrom(_) => (path.as_path(), Some([].as_slice())),
            Action::Remove => (path.as_path(), None),
        })
    }

    pub fn apply(&self) -> Result<()> {
        // Syncing each of thousands of packets would take minutes, and git holds their last state.
        let sync = self.steps.len() <= 64;
        for (path, action) in &self.steps {
            let done = match action {
                Action::Write(bytes, access) => write_atomically(path, bytes, *access, sync, || Ok(())),
                Action::Edit { from, to } => {
                    write_atomically(path, to, Access::Usual, sync, || still(std::fs::read(path)? == *from))
                }
                Action::Create(bytes, access) => write_atomically(path, bytes, *access, sync, || still(!path.exists())),
                Action::MoveFrom(from) => std::fs::rename(from, path),
                Action::Remove => std::fs::remove_file(path),
            };
            done.map_err(|cause| {
                Error::io(if matches!(action, Action::Remove) { "remove" } else { "write" }, path, cause)
            })?;
        }
        Ok(())
    }
}

fn still(is_as_it_was: bool) -> std::io::Result<()> {
    if is_as_it_was {
        Ok(())
    } else {
        Err(std::io::Error::other("something else changed it meanwhile; run the command again"))
    }
}

/// Ends the name of a file that is still being written. One left by a killed run is replaced by the next.
pub(crate) const UNFINISHED_SUFFIX: &str = ".agentguard-tmp";

fn write_atomically(
    path: &Path,
    bytes: &[u8],
    access: Access,
    sync: bool,
    last_check: impl Fn() -> std::io::Result<()>,
) -> std::io::Result<()> {
    // Write through a symlink, not over it.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let name = crate::digest::Digest::of_bytes(path.as_os_str().as_encoded_bytes()).short();
    let unfinished = folder.join(format!(".{name}{UNFINISHED_SUFFIX}"));
    let _ = std::fs::remove_file(&unfinished);
    let existing = path.metadata().ok().map(|file| file.permissions());
    let write = || {
        let mut file = create(&unfinished, access, existing.clone())?;
        file.write_all(bytes)?;
        if sync {
            file.sync_data()?;
        }
        drop(file);
        last_check()?;
        std::fs::rename(&unfinished, &path)
    };
    write().inspect_err(|_| drop(std::fs::remove_file(&unfinished)))
}

#[cfg(unix)]
fn create(path: &Path, access: Access, existing: Option<Permissions>) -> std::io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let kept = existing.filter(|_| access != Access::Executable);
    let mode = match access {
        Access::Usual if kept.is_none() => 0o666,
        Access::Executable => 0o777,
        _ => 0o600,
    };
    let file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    kept.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    Ok(file)
}

#[cfg(not(unix))]
fn create(path: &Path, _: Access, _: Option<Permissions>) -> std::io::Result<File> {
    File::create_new(path)
}

#[cfg(unix)]
pub(crate) fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o100 != 0)
}

#[cfg(not(unix))]
pub(crate) fn is_executable(path: &Path) -> bool {
    path.is_file()
}

pub(crate) fn expand_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/").or((path == "~").then_some("")), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(path),
    }
}
