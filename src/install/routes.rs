//! Whether git would come to run the check for one hook of a clone, and by which way.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::husky;
use super::managers::Manager;
use super::shim::{Hook, earlier_path, is_shim, text_of};
use super::simple_git_hooks::SWITCH;
use crate::environment;
use crate::source::Repo;
use crate::writer::is_executable;

/// Whether git would run a hook, and if not, why.
#[derive(Serialize)]
pub(crate) struct HookState {
    pub hook: &'static str,
    pub runs: bool,
    pub detail: String,
}

pub(super) struct Route<'a> {
    pub repo: &'a Repo,
    /// Where git looks for hooks.
    pub folder: &'a Path,
    pub hook: Hook,
}

impl Route<'_> {
    pub fn state(&self) -> HookState {
        let outcome = match (self.by_file(), self.by_configuration()) {
            (Err(_), Some(configured)) => configured,
            (by_file, _) => by_file,
        };
        let (Ok(detail) | Err(detail)) = outcome.clone();
        HookState {
            hook: self.hook.name,
            runs: outcome.is_ok(),
            detail,
        }
    }

    /// Where our shim is or would go. `pre-commit install` moves one aside, and still runs it.
    pub fn shim(&self) -> PathBuf {
        let path = self.folder.join(self.hook.name);
        let legacy = path.with_extension("legacy");
        if Manager::owning(&text_of(&path)) == Some(Manager::PreCommit) && is_shim(&legacy) {
            legacy
        } else {
            path
        }
    }

    /// Whether `install`, or the team, has wired this hook in.
    pub fn is_wired(&self) -> bool {
        is_shim(&self.shim())
            || husky::script(self.folder, self.hook).is_some_and(|script| husky::has_block(&script))
    }

    /// How the file that git runs comes to run the check, or why it does not.
    fn by_file(&self) -> Result<String, String> {
        let (hook, path) = (self.hook, self.folder.join(self.hook.name));
        let shown = |path: &Path| self.repo.display_path(path);
        let script = husky::script(self.folder, hook);
        if script.is_some() && !self.folder.exists() {
            return Err(format!(
                "this working tree has no {}, which `npx husky` or `vp config` makes",
                shown(self.folder)
            ));
        }
        if !is_executable(&path) {
            return Err(why_not(self.repo, &path));
        }
        if let Some(script) = script.filter(|script| hook.is_run_by(script)) {
            if let Some(name) = husky::switched_off_by(self.folder) {
                return Err(format!("{name}=0 turns husky off"));
            }
            if husky::may_skip(&script, hook) {
                return Err(format!(
                    "{} can exit before it comes to the check",
                    shown(&script)
                ));
            }
            return Ok(format!("through {}", shown(&script)));
        }
        if hook.is_run_by(&path) {
            if environment::text(SWITCH).is_some_and(|value| value == "1")
                && text_of(&path).contains(SWITCH)
            {
                return Err(format!("{SWITCH}=1 turns it off"));
            }
            return Ok(shown(&path));
        }
        let manager = Manager::owning(&text_of(&path)).ok_or_else(|| why_not(self.repo, &path))?;
        let legacy = path.with_extension("legacy");
        if manager == Manager::PreCommit && is_executable(&legacy) && hook.is_run_by(&legacy) {
            let earlier = earlier_path(&legacy);
            if earlier.exists() && !text_of(&legacy).contains(".legacy") {
                return Ok(format!(
                    "{}, which no longer runs {} until `agentguard install`",
                    shown(&legacy),
                    shown(&earlier)
                ));
            }
            return Ok(shown(&legacy));
        }
        match self
            .repo
            .root()
            .ok()
            .and_then(|root| manager.entry_for(hook, root))
        {
            None => Err(format!(
                "{} wrote {}, and its configuration does not run agentguard",
                manager.name(),
                shown(&path)
            )),
            Some(entry) => match entry.flaw {
                None => Ok(format!("through {}", entry.file)),
                Some(flaw) => Err(format!("{} has it, but {flaw}", entry.file)),
            },
        }
    }

    /// The same for git's own `hook.NAME.command`. `None` if none names the check.
    fn by_configuration(&self) -> Option<Result<String, String>> {
        let (repo, hook) = (self.repo, self.hook);
        let name = repo.config_names("hook").into_iter().find(|name| {
            let events = repo.config_all(&format!("hook.{name}.event"));
            // An empty value clears the list.
            let mut in_force = events.iter().rev().take_while(|event| !event.is_empty());
            in_force.any(|event| event == hook.name)
                && repo
                    .config(&format!("hook.{name}.command"))
                    .is_some_and(|command| command.contains(&hook.command()))
        })?;
        let switch = format!("hook.{name}.enabled");
        if repo.config(&switch).is_some() && repo.config_flag(&switch) != Some(true) {
            return Some(Err(format!("{switch} is off")));
        }
        // Only a git that runs such hooks can list them.
        Some(match repo.ask_git(&["hook", "list", hook.name]) {
            Ok(Some(_)) => Ok(format!("through hook.{name}.command")),
            _ => Err(format!("this git is too old to run hook.{name}.command")),
        })
    }
}

pub(super) fn why_not(repo: &Repo, path: &Path) -> String {
    let shown = repo.display_path(path);
    if repo
        .config("core.hooksPath")
        .is_some_and(|folder| folder.is_empty())
    {
        "core.hooksPath is empty, so git runs no hook".to_owned()
    } else if !path.exists() {
        format!("git looks for {shown}, which does not exist")
    } else if !is_executable(path) {
        format!("{shown} is not executable")
    } else {
        format!("{shown} does not run agentguard")
    }
}
