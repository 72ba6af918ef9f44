//! Git hooks: where git looks for them, and how ours get there.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::husky;
use super::managers::Manager;
use crate::error::{Error, Result};
use crate::files::{Access, Plan, expand_home, is_executable};
use crate::source::{Repo, read_if_present};

const SHARED_FOLDER: &str = ".githooks";
const EARLIER_SUFFIX: &str = "before-agentguard";
const SHIM_MARK: &str = "hook of agentguard. `agentguard uninstall` removes it.";

#[derive(Clone, Copy)]
pub(super) struct Hook {
    pub name: &'static str,
    shim: &'static str,
}

const CLONE_HOOKS: [Hook; 3] = [
    Hook { name: "pre-commit", shim: include_str!("../../hooks/pre-commit") },
    Hook { name: "pre-merge-commit", shim: include_str!("../../hooks/pre-merge-commit") },
    Hook { name: "pre-push", shim: include_str!("../../hooks/pre-push") },
];
const SERVER_HOOKS: [Hook; 1] = [Hook { name: "pre-receive", shim: include_str!("../../hooks/pre-receive") }];

impl Hook {
    /// The words that run the check.
    pub fn command(self) -> String {
        format!("agentguard hook {}", self.name.replace("pre-merge-commit", "pre-commit"))
    }
}

/// Whether git would run a hook, and if not, why.
#[derive(Serialize)]
pub(crate) struct HookState {
    pub hook: &'static str,
    pub runs: bool,
    pub detail: String,
}

pub(crate) struct Hooks<'r> {
    repo: &'r Repo,
    /// Where git looks.
    folder: PathBuf,
    /// Other repositories use that folder too, so it is not ours to change.
    is_shared_beyond: bool,
    hooks: &'static [Hook],
}

fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&read_if_present(path).ok().flatten().unwrap_or_default()).into_owned()
}

fn earlier_path(hook: &Path) -> PathBuf {
    hook.with_extension(EARLIER_SUFFIX)
}

impl<'r> Hooks<'r> {
    pub fn of(repo: &'r Repo) -> Self {
        let top = repo.root().map_or_else(|_| repo.common_dir(), Path::to_owned);
        let configured = repo.config("core.hooksPath").map(|path| top.join(expand_home(&path)));
        let folder = configured.unwrap_or_else(|| repo.common_dir().join("hooks"));
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.components().collect());
        let is_inside = (folder.starts_with(&top) || folder.starts_with(repo.common_dir()))
            && !folder.iter().any(|part| part == "..");
        Self {
            repo,
            is_shared_beyond: !is_inside,
            folder,
            hooks: if repo.is_bare() { &SERVER_HOOKS } else { &CLONE_HOOKS },
        }
    }

    /// Gives what the user must still do by hand.
    pub fn install(&self, plan: &mut Plan) -> Result<Vec<String>> {
        let mut advice = Vec::new();
        let shared = self.repo.root().ok().map(|root| root.join(SHARED_FOLDER));
        for &hook in self.hooks {
            let path = self.folder.join(hook.name);
            let manager = Manager::owning(&text_of(&path));
            match (husky::script(&self.folder, hook), manager) {
                _ if self.state(hook).runs && !text_of(&path).contains(SHIM_MARK) => {}
                (Some(script), _) => husky::add(script, hook, plan)?,
                (None, Some(manager)) => advice.push(manager.stanza()),
                (None, None) if self.is_shared_beyond => {
                    advice.push(format!(
                        "core.hooksPath is {}, outside this repository. Have its {} run `{} \"$@\"`.",
                        self.folder.display(),
                        hook.name,
                        hook.command()
                    ));
                }
                (None, None) => place_shim(path, hook, plan)?,
            }
            // The copy that the team shares; someone else's file of that name stays.
            let copy = shared.as_ref().filter(|shared| **shared != self.folder).map(|shared| shared.join(hook.name));
            if let Some(copy) = copy.filter(|copy| !copy.exists() || text_of(copy).contains(SHIM_MARK)) {
                plan.write_with(copy, hook.shim, Access::Executable);
            }
        }
        if let Some(attributes) = shared.map(|shared| shared.join(".gitattributes")).filter(|path| !path.exists()) {
            plan.write(attributes, "# sh cannot run a script with CRLF line ends.\npre-* text eol=lf\n");
        }
        advice.dedup();
        Ok(advice)
    }

    /// The committed copies stay, unless git runs them directly.
    pub fn uninstall(&self, plan: &mut Plan) -> Result<Vec<String>> {
        let mut advice = Vec::new();
        for &hook in self.hooks {
            let path = self.folder.join(hook.name);
            let text = text_of(&path);
            match husky::script(&self.folder, hook) {
                Some(script) => husky::remove(script, plan)?,
                None if text.contains(SHIM_MARK) && !self.is_shared_beyond => match earlier_path(&path) {
                    earlier if earlier.symlink_metadata().is_ok() => plan.rename(earlier, path),
                    _ => plan.remove(path),
                },
                None if self.state(hook).runs => {
                    advice.push(format!("{} still runs agentguard, by a line that you added", hook.name))
                }
                None => {}
            }
        }
        Ok(advice)
    }

    pub fn states(&self) -> Vec<HookState> {
        self.hooks.iter().map(|&hook| self.state(hook)).collect()
    }

    fn state(&self, hook: Hook) -> HookState {
        let path = self.folder.join(hook.name);
        let (text, shown) = (text_of(&path), self.repo.display_path(&path));
        let runs_ours = |text: &str| {
            text.contains(SHIM_MARK)
                || text.lines().any(|line| !line.trim_start().starts_with('#') && line.contains(&hook.command()))
        };
        let manager = Manager::owning(&text);
        let (runs, detail) = match husky::script(&self.folder, hook) {
            _ if !path.exists() => (false, format!("git looks for {shown}, which does not exist")),
            _ if !is_executable(&path) => (false, format!("{shown} is not executable")),
            Some(script) if runs_ours(&text_of(&script)) => {
                (true, format!("through {}", self.repo.display_path(&script)))
            }
            _ if runs_ours(&text) => (true, shown),
            _ if manager.is_some()
                && is_executable(&path.with_extension("legacy"))
                && runs_ours(&text_of(&path.with_extension("legacy"))) =>
            {
                (true, format!("{shown}.legacy"))
            }
            _ => match manager
                .zip(self.repo.root().ok())
                .and_then(|(manager, root)| manager.configuration_that_runs(hook, root))
            {
                Some(file) => (true, format!("through {file}")),
                None => (false, format!("{shown} does not run agentguard")),
            },
        };
        HookState { hook: hook.name, runs, detail }
    }
}

/// A hook that is already there moves aside, and the shim runs it.
fn place_shim(path: PathBuf, hook: Hook, plan: &mut Plan) -> Result<()> {
    if path.symlink_metadata().is_ok() && !text_of(&path).contains(SHIM_MARK) {
        let earlier = earlier_path(&path);
        if earlier.symlink_metadata().is_ok() && text_of(&earlier) != text_of(&path) {
            return Err(Error::new(format!(
                "{} and {} are both someone else's hooks",
                path.display(),
                earlier.display()
            ))
            .with_help("merge them into one, or remove the one that is out of date"));
        }
        plan.rename(path.clone(), earlier);
    }
    plan.write_with(path, hook.shim, Access::Executable);
    Ok(())
}
