//! Writes that are planned first, then made one whole file at a time.

mod confine;
mod git_config;
mod plan;
mod write;

use std::fs::File;
use std::path::{Path, PathBuf};

pub(crate) use confine::refuse_link_out_of_repository;
pub(crate) use plan::Plan;
pub(crate) use write::{Access, is_unfinished};

use crate::error::{Error, Result};

/// Holds other agentguard writers off until it is dropped, or the process dies.
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).open(path);
        let locked = file.and_then(|file| file.lock().map(|()| file));
        Ok(Self {
            _file: locked.map_err(|cause| Error::io("lock", path, cause))?,
        })
    }
}

#[cfg(unix)]
pub(crate) fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o100 != 0)
}

#[cfg(not(unix))]
pub(crate) fn is_executable(path: &Path) -> bool {
    path.is_file()
}

pub(crate) fn expand_home(path: &str) -> PathBuf {
    match (
        path.strip_prefix("~/").or((path == "~").then_some("")),
        std::env::home_dir(),
    ) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(path),
    }
}
