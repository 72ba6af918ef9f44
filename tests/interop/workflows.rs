//! The workflows and the action: actionlint, zizmor, and their own scripts.

use crate::support::*;
use crate::with_tools;

#[test]
fn the_printed_workflow_the_action_and_our_own_workflow_are_valid() {
    let project = with_tools(&Project::empty());
    project.write("AGENTS.md", ROSTER);
    project.write(
        POLICY,
        "protected: ['release/*', lts, 'v{1,2}', 'refs/tags/v*']\n",
    );
    project.write(
        ".github/workflows/agentguard.yml",
        project.init("--format json").ok().json()["ci_snippet"]
            .as_str()
            .unwrap(),
    );
    project.write(
        ".github/workflows/release.yml",
        &package_file(".github/workflows/release.yml"),
    );
    project.write("action/action.yml", &package_file("action.yml"));
    let user = "on: push\npermissions: {}\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: ./action\n        with: {trust: x, each-commit: true}\n";
    project.write(".github/workflows/user.yml", user);
    project.sh("actionlint").ok();
    let zizmor = "zizmor --offline --strict-collection .github/workflows action/action.yml";
    project.sh(zizmor).ok();
    project.replace(
        ".github/workflows/agentguard.yml",
        "persist-credentials: false",
        "lfs: true",
    );
    project.sh(zizmor).says("artipacked");
    project.replace(".github/workflows/user.yml", "trust", "no-such-input");
    project.sh("actionlint").exits(1);
}

#[test]
fn the_actions_script_writes_the_summary_and_keeps_the_verdict() {
    let project = Project::hosted();
    project.branch("weaker");
    project.downgrade_consistently();
    project.commit_unchecked();
    let action = package_file("action.yml");
    let script = action.rsplit("run: |\n").next().unwrap();
    project
        .sh(&format!(
            "mkdir -p ../agentguard/bin && ln -s {BINARY} ../agentguard/bin"
        ))
        .ok();
    let variables = [
        ("RUNNER_TEMP", ".."),
        ("REPOSITORY", "."),
        ("BASE", "main"),
        ("GITHUB_STEP_SUMMARY", "../summary"),
    ];
    let runner = variables
        .iter()
        .fold(project.clone(), |project, (name, value)| {
            project.with_env(name, value)
        });
    runner
        .exec("bash", &["-ec", script], b"")
        .exits(1)
        .says("::error file=AGENTS.md");
    assert!(project.read("../summary").contains("**needs a key**"));

    project.git("init -q ../org").ok();
    let org = project.sibling("org");
    org.write(
        POLICY,
        "require: [{roles: ['*'], model: [claude-opus-4.7]}]\n",
    );
    org.run(&format!("init --key {} --signer olga", org.key("olga")))
        .ok();
    org.commit().ok();
    let with_org = |path: &str| {
        runner
            .with_env("ORG", path)
            .exec("bash", &["-ec", script], b"")
    };
    with_org("../org").exits(1).says("requirement-unmet");
    with_org("../nowhere").exits(2);
}

/// The script of the first `run: |` step.
fn first_script(yaml: &str) -> String {
    let (_, rest) = yaml.split_once("run: |\n").unwrap();
    let lines = rest.lines().take_while(|line| line.starts_with("        "));
    lines.map(|line| format!("{line}\n")).collect()
}

#[test]
fn an_archive_is_installed_only_if_it_has_the_checksum() {
    let project = Project::empty();
    project.write("AGENTS.md", ROSTER);
    let printed = project.init("--format json").ok().json();
    project.write("release/agentguard", "#!/bin/sh\necho released\n");
    project
        .sh("chmod +x release/agentguard && tar -czf release.tar.gz release")
        .ok();
    let archive = project.dir.join("release.tar.gz");
    let checksum = sha256(&std::fs::read(&archive).unwrap());
    for (yaml, installed) in [
        (
            package_file("action.yml").as_str(),
            "agentguard/bin/agentguard",
        ),
        (
            printed["ci_snippet"].as_str().unwrap(),
            r#""$(cat path)/agentguard""#,
        ),
    ] {
        let install = |checksum: &str| {
            let runner = project
                .with_env("ARCHIVE", &format!("file://{}", archive.display()))
                .with_env("SHA256", checksum)
                .with_env("RUNNER_TEMP", ".")
                .with_env("GITHUB_PATH", "path");
            let script = format!("rm -rf agentguard path\n{}", first_script(yaml));
            runner.exec("bash", &["-ec", &script], b"")
        };
        for wrong in ["", "abc", &sha256(b"another")] {
            assert_ne!(install(wrong).code, 0, "{wrong}");
            assert!(!project.dir.join("agentguard").exists());
        }
        for right in [&checksum, &checksum.to_uppercase()] {
            install(right).ok();
            project.sh(installed).ok().says("released");
        }
    }
}
