//! The commands that write, for tests that stop them halfway.

use std::collections::BTreeMap;

use super::*;

/// Every file but git's and our unfinished ones, less what differs from run to run.
pub fn files(project: &Project) -> BTreeMap<String, String> {
    let paths = project
        .sh("find . -type f ! -path './.git/*' ! -name '*.agentguard-tmp' ! -name '*-lock'")
        .stdout;
    let steady = |path: &str| match project.read(path) {
        // A new key differs each time.
        _ if path.starts_with("./keys/") => String::new(),
        text if path.ends_with(".sig") => text.lines().last().unwrap_or_default().to_owned(),
        text => text
            .split_inclusive('\n')
            .filter(|line| !line.contains("generated_at") && !line.contains("signed_at"))
            .collect(),
    };
    // An approval is named by its digest, which depends on its time.
    let digest = regex::Regex::new("[0-9a-f]{64}").unwrap();
    paths
        .lines()
        .map(|path| (digest.replace(path, "DIGEST").into_owned(), steady(path)))
        .collect()
}

/// Commands that write, each with a project in which it has several files to write.
pub fn writers() -> Vec<(Project, String)> {
    let packets = |stamped: bool| {
        let project = Project::guarded();
        let packet = if stamped {
            project.packet("DELEGATE", "engineer", "claude-sonnet-4.5")
        } else {
            "role: engineer\n".to_owned()
        };
        // Each file is larger than the one written before it, so some size limit stops the run at
        // each.
        (1..=3).for_each(|size| {
            project.write(
                &format!("queue/z{size}.yaml"),
                &format!("{packet}#{}\n", "x".repeat(1024 * size)),
            )
        });
        project
    };
    let (rehashing, signing, fixing, syncing) = (
        packets(true),
        Project::guarded(),
        Project::empty(),
        Project::empty(),
    );
    rehashing.append("AGENTS.md", "More.\n");
    signing.branch("topic");
    signing.write(SETTINGS, r#"{"permissions": {"allow": ["Bash"]}}"#);
    signing.run("request --reason tests").ok();
    syncing.write("out/c.json", &format!("// {}\n{{}}\n", "x".repeat(3500)));
    for size in 1..=3 {
        fixing.write(
            &format!(".claude/agents/qa{size}.md"),
            &(agent(&format!("qa{size}"), "").replace("Reviews", "Tests: all")
                + &"x".repeat(1024 * size)),
        );
        syncing.write(
            &format!("a{size}.agent.md"),
            &format!("---\ndescription: d\n---\n{}", "x".repeat(1024 * size)),
        );
    }
    let starting = Project::empty();
    starting.write("AGENTS.md", ROSTER);
    starting.write("SPEC.md", &"Why.\n".repeat(400));
    let init = format!("init --key {}", starting.key("alice"));
    let sign = format!("sign --allow-weaker --key {}", signing.key("alice"));
    vec![
        (rehashing, "rehash".to_owned()),
        (
            packets(false),
            "stamp queue/z1.yaml queue/z2.yaml queue/z3.yaml".to_owned(),
        ),
        (signing, sign),
        (starting, init),
        (fixing, "check-agents --fix --yes".to_owned()),
        (
            syncing,
            "openclaw sync --dir . --config out/c.json --workspace-base out/w".to_owned(),
        ),
    ]
}

/// The rest of the commands that write. Their files are too small for a size limit to stop them at each.
pub fn small_writers() -> Vec<(Project, String)> {
    let asking = Project::guarded();
    asking.branch("topic");
    asking.write(SETTINGS, r#"{"permissions": {"allow": ["Edit"]}}"#);
    asking.run("request --reason edits").ok();
    asking.replace(SETTINGS, "Edit", "Bash");

    let rebasing = Project::guarded();
    for (branch, path) in [("theirs", SETTINGS), ("topic", ".claude/agents/a.md")] {
        rebasing.git(&format!("checkout -q -b {branch} main")).ok();
        rebasing.write(
            path,
            &if path == SETTINGS {
                PLANTED.to_owned()
            } else {
                agent("engineer", "model: opus")
            },
        );
        rebasing.append(POLICY, &format!("preapproved: [{branch}]\n"));
        rebasing.approve().ok();
        rebasing.commit().ok();
    }
    rebasing
        .git("checkout -q theirs -- .claude/settings.json")
        .ok();
    let rebase = format!(
        "sign --rebase --allow-weaker --base theirs --key {}",
        rebasing.key("alice")
    );

    let restarting = Project::guarded();
    let restart = format!("init --force --key {}", restarting.key("bob"));
    let uninstalling = Project::guarded();
    uninstalling.run("install --claude-code --gemini").ok();
    let purging = Project::empty();
    purging.write("a.agent.md", "---\ndescription: d\n---\nLook.\n");
    purging
        .run("openclaw sync --dir . --config out/c.json --workspace-base out/w")
        .ok();
    vec![
        (Project::empty(), "keygen keys/new".to_owned()),
        (asking, "request --reason tests".to_owned()),
        (rebasing, rebase),
        (restarting, restart),
        (
            Project::guarded(),
            "install --claude-code --opencode".to_owned(),
        ),
        (uninstalling, "uninstall --claude-code --gemini".to_owned()),
        (
            purging,
            "openclaw purge --yes --config out/c.json".to_owned(),
        ),
    ]
}
