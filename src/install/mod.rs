//! Wires the guard into a clone, a server or a client, beside whatever is there already.

pub(crate) mod git_hooks;
mod husky;
mod managers;
mod receive_hook;
mod routes;
mod server;
mod shim;
mod workflow;

pub(crate) use routes::HookState;
pub(crate) use server::ServerOptions;
pub(crate) use workflow::{github_workflow, push_filters};

/// Whether a hook would find the binary.
pub(crate) fn is_on_path() -> bool {
    let name = format!("agentguard{}", std::env::consts::EXE_SUFFIX);
    let usual = ["~/.cargo/bin", "~/.local/bin"].map(crate::files::expand_home);
    crate::environment::paths("PATH")
        .into_iter()
        .chain(usual)
        .any(|folder| folder.join(&name).is_file())
}

/// Each hook that is or should be wired in, and whether it would run.
pub(crate) fn hook_states(repo: &crate::source::Repo) -> Vec<HookState> {
    let mut hooks = git_hooks::Hooks::of(repo).states();
    hooks.extend(
        repo.root()
            .ok()
            .and_then(crate::clients::claude_code::install::state)
            .map(|state| HookState {
                hook: "claude-code",
                runs: state.is_ok(),
                detail: state
                    .err()
                    .unwrap_or_else(|| crate::clients::claude_code::SHARED_PATH.to_owned()),
            }),
    );
    for hook in hooks.iter_mut().filter(|hook| hook.runs && !is_on_path()) {
        let effect = if hook.hook.starts_with("post-") {
            "checks nothing"
        } else {
            "refuses everything"
        };
        (hook.runs, hook.detail) = (false, format!("agentguard is not on PATH, so it {effect}"));
    }
    hooks
}
