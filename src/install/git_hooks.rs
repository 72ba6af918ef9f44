//! Git hooks: where git looks for them, and how ours get there.

use std::path::{Path, PathBuf};

use super::husky;
use super::managers::Manager;
use super::receive_hook::ReceiveHook;
use super::routes::{HookState, Route, why_not};
use super::server::{self, ServerOptions};
use super::shim::{CLONE_HOOKS, Hook, PRE_RECEIVE, is_shim, text_of};
use super::simple_git_hooks::Configuration;
use crate::error::Result;
use crate::source::Repo;
use crate::writer::{Access, Plan};

const SHARED_FOLDER: &str = ".githooks";
const LINE_ENDS: &str =
    "# sh cannot run a script with CRLF line ends.\npre-* text eol=lf\npost-* text eol=lf\n";

pub(crate) struct Hooks<'r> {
    repo: &'r Repo,
    /// Where git looks.
    folder: PathBuf,
    /// Other repositories use that folder too, so it is not ours to change.
    is_shared_beyond: bool,
    /// Present in a bare repository, which has no other hook.
    receive: Option<ReceiveHook>,
}

impl<'r> Hooks<'r> {
    pub fn locate(repo: &'r Repo) -> Self {
        let top = repo
            .root()
            .map_or_else(|_| repo.common_dir(), Path::to_owned);
        let configured = repo
            .config_path("core.hooksPath")
            // Git puts a slash after the value, even an empty one.
            .map(|path| top.join(format!("{}/", path.display())));
        let folder = configured.unwrap_or_else(|| repo.common_dir().join("hooks"));
        let folder = folder
            .canonicalize()
            .unwrap_or_else(|_| folder.components().collect());
        let is_inside = (folder.starts_with(&top) || folder.starts_with(repo.common_dir()))
            && !folder.iter().any(|part| part == "..");
        let receive = repo.is_bare().then(|| ReceiveHook::locate(repo, &folder));
        Self {
            repo,
            is_shared_beyond: !is_inside,
            folder,
            receive,
        }
    }

    /// Gives what the user must still do by hand. `asked` is for a server.
    pub fn install(&self, asked: ServerOptions, plan: &mut Plan) -> Result<Vec<String>> {
        if let Some(receive) = &self.receive {
            return self.install_on_server(receive, asked, plan);
        }
        let mut advice = Vec::new();
        let shared = self.repo.root()?.join(SHARED_FOLDER);
        for hook in CLONE_HOOKS {
            let route = self.route(hook);
            let path = route.shim();
            let manager = Manager::owning(&text_of(&path));
            match (husky::script(&self.folder, hook), manager) {
                _ if route.state().runs && !route.is_wired() => {}
                (Some(script), _) => {
                    if !self.folder.exists() {
                        advice.push("Nothing is checked in this working tree until you run `npx husky` or `vp config` in it.".to_owned());
                    }
                    if script != path && is_shim(&path) {
                        hook.take_out(path.clone(), plan)?;
                    }
                    husky::add(script.clone(), hook, script == path, plan)?;
                }
                (None, Some(manager)) => advice.push(manager.stanza()),
                (None, None) if self.is_shared_beyond => advice.push(self.line_to_add(hook)),
                (None, None) if self.is_generated() => advice.push(self.line_to_add(hook)),
                (None, None) => hook.place(path, plan)?,
            }
            // The copy that the team shares. Someone else's file of that name stays, and so does an
            // edited one.
            let copy = shared.join(hook.name);
            if shared != self.folder
                && (!copy.exists() || (is_shim(&copy) && hook.refuse_edits_in(&copy).is_ok()))
            {
                plan.write_with(copy, hook.shim, Access::Executable);
            }
        }
        if let Some(configuration) = Configuration::find(self.repo, &self.folder)? {
            advice.extend(configuration.add_checks(plan));
        }
        let attributes = shared.join(".gitattributes");
        if !attributes.exists() {
            plan.write(attributes, LINE_ENDS);
        }
        advice.dedup();
        Ok(advice)
    }

    fn install_on_server(
        &self,
        receive: &ReceiveHook,
        asked: ServerOptions,
        plan: &mut Plan,
    ) -> Result<Vec<String>> {
        let is_ours_to_write = !receive.is_gitlab && !self.is_shared_beyond;
        let mut options = ServerOptions::configured(self.repo)?;
        // A new digest takes the place of the old, as it must after a new chain.
        if !asked.trusted.is_empty() {
            options.trusted.clear();
        }
        if !asked.org.trusted.is_empty() {
            options.org.trusted.clear();
        }
        let options = options.and(asked);
        // The options go first, so that a run killed in between checks no less than before.
        options.store(self.repo, plan)?;
        if is_ours_to_write {
            receive.install(plan)?;
        } else if receive.running().is_none() {
            return Ok(vec![if receive.is_gitlab {
                server::gitlab_advice(&options)
            } else {
                self.line_to_add(PRE_RECEIVE)
            }]);
        }
        Ok(Vec::new())
    }

    /// Whether a program writes the folder of hooks again, and would drop what we put there.
    fn is_generated(&self) -> bool {
        let ignores_itself = text_of(&self.folder.join(".gitignore")).trim() == "*";
        let inside = self.repo.display_path(&self.folder);
        ignores_itself || inside.split('/').any(|name| name == "node_modules")
    }

    fn line_to_add(&self, hook: Hook) -> String {
        if self.folder == Path::new("/") {
            return "Nothing is checked while core.hooksPath is empty. Unset it, and run `agentguard install` again.".to_owned();
        }
        let (folder, command) = (self.folder.display(), hook.command());
        let whose = if self.is_generated() {
            "which a program generates"
        } else {
            "outside this repository, by core.hooksPath or a symlink"
        };
        format!(
            "Git's hooks are in {folder}, {whose}. Nothing is checked until its {} runs `{command} \"$@\"`.",
            hook.name
        )
    }

    /// What the pre-receive hook checks with: git's configuration, and what is written in the hook.
    pub fn server_options(&self) -> Result<Option<ServerOptions>> {
        let Some(receive) = &self.receive else {
            return Ok(None);
        };
        Ok(Some(
            ServerOptions::configured(self.repo)?.and(receive.written_options()),
        ))
    }

    /// The committed copies stay, unless git runs them directly.
    pub fn uninstall(&self, plan: &mut Plan) -> Result<Vec<String>> {
        let by_own_line = |hook: Hook| {
            format!(
                "{} still runs agentguard, by a line that you added",
                hook.name
            )
        };
        let mut advice = Vec::new();
        if let Some(receive) = &self.receive {
            let was_removed = !self.is_shared_beyond && receive.uninstall(plan)?;
            if was_removed {
                ServerOptions::configured(self.repo)?
                    .and(receive.written_options())
                    .store(self.repo, plan)?;
            } else if receive.running().is_some() {
                advice.push(by_own_line(PRE_RECEIVE));
            }
            return Ok(advice);
        }
        for hook in CLONE_HOOKS {
            let path = self.route(hook).shim();
            match husky::script(&self.folder, hook) {
                Some(script) => husky::remove(script, plan)?,
                None if is_shim(&path) && !self.is_shared_beyond => hook.take_out(path, plan)?,
                None if self.route(hook).state().runs => advice.push(by_own_line(hook)),
                None => {}
            }
        }
        if let Some(configuration) = Configuration::find(self.repo, &self.folder)? {
            configuration.remove_checks(plan);
        }
        Ok(advice)
    }

    pub fn states(&self) -> Vec<HookState> {
        let Some(receive) = &self.receive else {
            return CLONE_HOOKS.map(|hook| self.route(hook).state()).into();
        };
        let (runs, detail) = match receive.running() {
            Some(script) => (true, self.repo.display_path(&script)),
            None if receive.is_gitlab => (
                false,
                "GitLab runs only custom_hooks/ and its global hooks".to_owned(),
            ),
            None => (false, why_not(self.repo, &receive.entry)),
        };
        vec![HookState {
            hook: PRE_RECEIVE.name,
            runs,
            detail,
        }]
    }

    /// A note on the hooks that have stopped running, while another that was installed with them
    /// still does.
    pub fn lapsed(&self) -> Option<String> {
        let hooks = CLONE_HOOKS.into_iter().filter(|hook| hook.can_refuse());
        let routes: Vec<Route<'_>> = hooks.map(|hook| self.route(hook)).collect();
        let states: Vec<HookState> = routes.iter().map(Route::state).collect();
        let is_ours = |(route, state): (&Route<'_>, &HookState)| state.runs && route.is_wired();
        let lapsed: Vec<&str> = states
            .iter()
            .filter(|state| !state.runs)
            .map(|state| state.hook)
            .collect();
        (!lapsed.is_empty() && routes.iter().zip(&states).any(is_ours)).then(|| {
            format!(
                "git no longer runs agentguard for {}; `agentguard status` says why",
                lapsed.join(" and ")
            )
        })
    }

    fn route(&self, hook: Hook) -> Route<'_> {
        Route {
            repo: self.repo,
            folder: &self.folder,
            hook,
        }
    }
}
