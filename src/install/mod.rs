//! Wires the guard into a clone, a server or a harness, beside whatever is there already.

pub(crate) mod claude_code;
pub(crate) mod git_hooks;
mod husky;
mod managers;

/// The workflow that `init` prints.
pub(crate) fn github_workflow(trust: &crate::digest::Digest, branch: &str) -> String {
    include_str!("github-workflow.yml")
        .replace("DEFAULT_BRANCH", &serde_json::Value::from(branch).to_string())
        .replace("VERSION", env!("CARGO_PKG_VERSION"))
        .replace("DIGEST", &trust.to_string())
}

/// Whether a hook would find the binary.
pub(crate) fn is_on_path() -> bool {
    let name = format!("agentguard{}", std::env::consts::EXE_SUFFIX);
    let usual = ["~/.cargo/bin", "~/.local/bin"].map(crate::files::expand_home);
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .chain(usual)
        .any(|folder| folder.join(&name).is_file())
}
