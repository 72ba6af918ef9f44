//! The last release as an oracle. It is built from this repository's history, and both binaries
//! run over the same scratch repositories.

mod results;
mod stored;

use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

const RELEASE: &str = "dcfbcfb";

/// The release's binary. The first call builds it into the tools folder, which takes a few minutes.
fn released_binary() -> PathBuf {
    let folder = crate::tools().join(format!("release-{RELEASE}"));
    std::fs::create_dir_all(&folder).unwrap();
    let lock = std::fs::File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let binary = folder.join("agentguard");
    if !binary.exists() {
        let script = r#"git archive --output "$2/source.tar" "$1"
            cd "$2" && tar -xf source.tar
            cargo build --locked --quiet --target-dir target
            mv target/debug/agentguard "$3""#;
        let scratch = tempfile::tempdir_in(&folder).unwrap();
        let mut build = Command::new("sh");
        build
            .args(["-ec", script, "sh", RELEASE])
            .arg(scratch.path())
            .arg(&binary);
        let status = build
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .status()
            .unwrap();
        assert!(
            status.success(),
            "cannot build {RELEASE}; a shallow clone needs `git fetch --unshallow`"
        );
    }
    binary
}

const REVIEWER: &str = ".claude/agents/engineer.md";
const SETTINGS: &str = ".claude/settings.json";

/// A repository with something for every reader, which the release adopted and its server holds.
/// The project runs the release.
fn adopted_by_the_release(more: &[(&str, &str)]) -> Project {
    let project = Project::empty().with_binary(released_binary());
    let files = [
        (
            REVIEWER,
            &*agent(
                "engineer",
                "model: claude-opus-4-7\neffort: high\ntools: Read, Grep",
            ),
        ),
        (
            SETTINGS,
            r#"{"model": "opus", "env": {"ANTHROPIC_BASE_URL": "https://proxy.example"}}"#,
        ),
        (
            ".qwen/agents/scribe.md",
            &agent("scribe", "model: qwen3-max\napprovalMode: plan"),
        ),
        (
            ".github/agents/planner.agent.md",
            &agent("planner", "model: [gpt-5.6, opus]\ntools: [read]"),
        ),
        (
            ".codex/agents/fixer.toml",
            &role("fixer", "model = 'gpt-5.5'\nweb_search = 'disabled'"),
        ),
        (
            ".gemini/agents/reader.md",
            &agent("reader", "model: gemini-2.5-pro\ntools: [read_file]"),
        ),
        (
            ".cursor/agents/looker.md",
            &agent("looker", "model: opus\nreadonly: true"),
        ),
        (
            "opencode.json",
            r#"{"agent": {"tester": {"model": "anthropic/claude-opus-4-7", "permission": {"bash": "deny"}}}}"#,
        ),
        (
            "bots/scout.agent.md",
            "---\ndescription: Scouts\nmodel: anthropic/claude-opus-4-7\nsandbox: {mode: all}\n---\nGo.\n",
        ),
        ("prompts/review.txt", "Be careful.\n"),
        ("queue/done/legacy.yaml", "role: engineer\n"),
        ("AGENTS.md", ROSTER),
    ];
    files
        .iter()
        .chain(more)
        .for_each(|(path, text)| project.write(path, text));
    project.init("--adopt").ok();
    project.run("install --claude-code").ok();
    project.replace(POLICY, "pin: []", "pin: [prompts]");
    project.approve().ok();
    project.write(LIVE, &project.packet("DELEGATE", "security-engineer", OPUS));
    project.write(
        SETTLED,
        &project.packet("HANDBACK", "security-engineer", OPUS),
    );
    project.commit().ok();
    project.add_server(true);
    project
}
