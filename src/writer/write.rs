//! Puts one whole file in place, so that a reader sees the old bytes or the new.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use crate::digest::Digest;

const UNFINISHED_SUFFIX: &str = ".agentguard-tmp";

/// Whether a file of this name is still being written. One left by a killed run goes with the next.
pub(crate) fn is_unfinished(name: &str) -> bool {
    name.starts_with('.') && name.ends_with(UNFINISHED_SUFFIX)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// As the file has it, or the usual for a new one.
    Usual,
    Executable,
    OwnerOnly,
}

/// New bytes that wait beside their place. Dropping this removes whatever is still there.
pub(super) struct Unfinished {
    path: PathBuf,
    place: PathBuf,
    is_finished: bool,
}

impl Unfinished {
    pub fn write(place: PathBuf, bytes: &[u8], access: Access, sync: bool) -> io::Result<Self> {
        let name = Digest::of_bytes(place.as_os_str().as_encoded_bytes()).short();
        let unfinished = Self {
            path: place.with_file_name(format!(".{name}{UNFINISHED_SUFFIX}")),
            place,
            is_finished: false,
        };
        let _ = std::fs::remove_file(&unfinished.path);
        let existing = unfinished
            .place
            .metadata()
            .ok()
            .map(|file| file.permissions());
        let mut file = create(&unfinished.path, access, existing)?;
        file.write_all(bytes)?;
        if sync {
            file.sync_data()?;
        }
        Ok(unfinished)
    }

    pub fn finish(mut self) -> io::Result<()> {
        std::fs::rename(&self.path, &self.place)?;
        self.is_finished = true;
        Ok(())
    }

    /// Finishes only if the place still holds `expected`, or nothing where that is `None`.
    pub fn finish_over(self, expected: Option<&[u8]>) -> io::Result<()> {
        match expected {
            Some(bytes) => still(std::fs::read(&self.place)? == bytes)?,
            None => still(!self.place.exists())?,
        }
        self.finish()
    }

    /// As [`Self::finish_over`], for a file that another program may move at any moment. A rename
    /// would bring such a file back, and an exchange fails if it is gone.
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    pub fn exchange_for(self, expected: &[u8]) -> io::Result<()> {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        let exchange = || renameat_with(CWD, &self.path, CWD, &self.place, RenameFlags::EXCHANGE);
        still(std::fs::read(&self.place)? == expected)?;
        match exchange() {
            // Network file systems have no exchange.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
                return self.finish_over(Some(expected));
            }
            outcome => outcome?,
        }
        let is_unchanged = std::fs::read(&self.path)? == expected;
        if !is_unchanged {
            exchange()?;
        }
        still(is_unchanged)
    }

    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    pub fn exchange_for(self, expected: &[u8]) -> io::Result<()> {
        self.finish_over(Some(expected))
    }

    /// Keeps what is in the place as `aside`. By a link, so that the place is never empty.
    pub fn finish_keeping(self, aside: &Path) -> io::Result<()> {
        let _ = std::fs::remove_file(aside);
        if std::fs::hard_link(&self.place, aside).is_err() {
            // Not every file system has links, and Linux refuses one to someone else's file.
            std::fs::rename(&self.place, aside)?;
        }
        self.finish()
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if !self.is_finished {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

/// Whether a write failed because something else moved or changed the file.
pub(super) fn was_overtaken(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::ResourceBusy)
}

fn still(is_as_it_was: bool) -> io::Result<()> {
    if is_as_it_was {
        Ok(())
    } else {
        Err(io::Error::new(
            ErrorKind::ResourceBusy,
            "something else changed it meanwhile; run the command again",
        ))
    }
}

#[cfg(unix)]
fn create(path: &Path, access: Access, existing: Option<Permissions>) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let kept = existing.filter(|_| access != Access::Executable);
    let mode = match access {
        Access::Usual if kept.is_none() => 0o666,
        Access::Executable => 0o777,
        _ => 0o600,
    };
    let file = File::options()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)?;
    kept.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    Ok(file)
}

#[cfg(not(unix))]
fn create(path: &Path, _: Access, _: Option<Permissions>) -> io::Result<File> {
    File::create_new(path)
}
