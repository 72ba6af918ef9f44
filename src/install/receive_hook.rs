//! The pre-receive hook of a bare repository, wherever its server looks for one.

use std::path::{Path, PathBuf};

use super::server::{self, ServerOptions};
use super::shim::{PRE_RECEIVE, earlier_path, is_shim, text_of};
use crate::error::Result;
use crate::source::Repo;
use crate::writer::{Plan, is_executable};

const PART_NAME: &str = "agentguard";

pub(super) struct ReceiveHook {
    /// The file that the server runs.
    pub entry: PathBuf,
    /// A folder whose scripts are all run too.
    parts: Option<PathBuf>,
    pub is_gitlab: bool,
}

impl ReceiveHook {
    /// `folder` is where git looks for hooks.
    pub fn locate(repo: &Repo, folder: &Path) -> Self {
        if server::is_gitlab(repo) {
            let entry = repo
                .common_dir()
                .join("custom_hooks")
                .join(PRE_RECEIVE.name);
            return Self {
                parts: Some(entry.with_extension("d")),
                entry,
                is_gitlab: true,
            };
        }
        let entry = folder.join(PRE_RECEIVE.name);
        let theirs = if is_shim(&entry) {
            earlier_path(&entry)
        } else {
            entry.clone()
        };
        let parts =
            server::parts_folder(&entry, &text_of(&theirs)).filter(|_| is_executable(&theirs));
        Self {
            entry,
            parts,
            is_gitlab: false,
        }
    }

    fn running_part(&self) -> Option<PathBuf> {
        let listed = std::fs::read_dir(self.parts.as_ref()?)
            .ok()?
            .flatten()
            .map(|entry| entry.path());
        let is_skipped = |path: &Path| {
            path.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        listed
            .filter(|path| !is_skipped(path) && is_executable(path) && PRE_RECEIVE.is_run_by(path))
            .min()
    }

    /// The script through which the server runs the check.
    pub fn running(&self) -> Option<PathBuf> {
        let entry = Some(self.entry.clone())
            .filter(|entry| is_executable(entry) && PRE_RECEIVE.is_run_by(entry));
        entry.or_else(|| self.running_part())
    }

    /// The options that are written in the running script, which may be an administrator's own.
    pub fn written_options(&self) -> ServerOptions {
        ServerOptions::written_in(
            &self
                .running()
                .map(|script| text_of(&script))
                .unwrap_or_default(),
        )
    }

    fn own_part(&self) -> Option<PathBuf> {
        Some(self.parts.as_ref()?.join(PART_NAME))
    }

    pub fn install(&self, plan: &mut Plan) -> Result<()> {
        if self.running().is_some_and(|script| !is_shim(&script)) {
            return Ok(());
        }
        let Some(part) = self.own_part() else {
            return PRE_RECEIVE.place(self.entry.clone(), plan);
        };
        // The folder would run a displaced script a second time.
        if part.exists() && !is_shim(&part) {
            return Err(
                crate::error::Error::io("write", &part, "it is someone else's script")
                    .with_help("give it another name"),
            );
        }
        PRE_RECEIVE.place(part, plan)
    }

    /// Says whether there was a shim to remove.
    pub fn uninstall(&self, plan: &mut Plan) -> Result<bool> {
        let shims: Vec<PathBuf> = self
            .own_part()
            .into_iter()
            .chain([self.entry.clone()])
            .filter(|path| is_shim(path))
            .collect();
        let had_any = !shims.is_empty();
        shims
            .into_iter()
            .try_for_each(|shim| PRE_RECEIVE.take_out(shim, plan))?;
        Ok(had_any)
    }
}
