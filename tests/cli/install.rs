//! Hooks, beside other people's.

use crate::support::*;

#[test]
fn hooks_that_were_there_keep_running_and_come_back() {
    let project = Project::empty();
    project.write_script(".git/hooks/pre-push", "{ echo \"$1\"; cat; } > ../pushed");
    project.write_script(
        ".git/hooks/pre-commit",
        "basename \"$0\" > ../ran; test ! -e ../refuse",
    );
    let original = project.read(".git/hooks/pre-push");
    let project = project.with_roster();
    project.run("install").ok().says("already installed");
    project.add_server(false);
    assert_eq!(project.read("../ran"), "pre-commit\n");
    assert!(project.read("../pushed").starts_with(&format!(
        "origin\nrefs/heads/main {}",
        project.id_of("HEAD")
    )));
    project.write("../refuse", "");
    project.commit().exits(1);
    project.remove("../refuse");

    project.run("uninstall").ok();
    assert_eq!(project.read(".git/hooks/pre-push"), original);
    assert!(!project.has(".git/hooks/pre-merge-commit") && project.has(".githooks/pre-commit"));
    project.downgrade_consistently();
    project.commit().ok();
}

#[test]
fn an_earlier_hook_finds_its_name_and_its_neighbours_however_it_asks() {
    let (own, linked) = (".git/hooks/pre-commit", "scripts/hook");
    for (path, interpreter, body) in [
        (
            own,
            "sh",
            r#"case $(basename "$0") in pre-commit) test ! -e ../refuse;; esac"#,
        ),
        (
            own,
            "sh",
            r#"for part in "$0".d/*; do [ ! -x "$part" ] || "$part" || exit; done"#,
        ),
        (
            own,
            "sh",
            r#"[ -n "$BASH_VERSION" ] || exec bash "$0"; test ! -e ../refuse"#,
        ),
        (own, "sh", r#""$(dirname "$0")/.check""#),
        (
            own,
            "sh",
            r#"[ "${0##*/}" != pre-commit ] || "${0%/*}/.check""#,
        ),
        (
            own,
            "bash",
            r#"[[ ${BASH_SOURCE[0]} != "$0" ]] || "${BASH_SOURCE[0]}.d/a""#,
        ),
        (
            own,
            "perl",
            r#"exit(-e "$0.d/a" && -e '../refuse' ? 1 : 0);"#,
        ),
        (linked, "sh", r#""$(dirname "$(realpath "$0")")/beside""#),
        (
            linked,
            "sh",
            r#""$(dirname "$0")/$(dirname "$(readlink "$0")")/beside""#,
        ),
    ] {
        let project = Project::empty();
        for script in [
            path,
            ".git/hooks/pre-commit.d/a",
            ".git/hooks/.check",
            "scripts/beside",
        ] {
            project.write_script(script, "test ! -e ../refuse");
        }
        project.write(path, &format!("#!/usr/bin/env {interpreter}\n{body}\n"));
        project
            .sh(&format!("[ -e {own} ] || ln -s ../../{linked} {own}"))
            .ok();
        let project = project.with_roster();
        project.write("../refuse", "");
        assert_eq!(project.commit().code, 1, "{body}");
        project.sh("ls -d .git/hooks*").ok().never_says("hooks.");
    }
}

#[test]
fn a_missing_binary_fails_with_advice() {
    let project = Project::guarded().with_env("PATH", "/nonexistent");
    project
        .exec("/bin/sh", &[".githooks/pre-commit"], b"")
        .exits(1)
        .says("docs/getting-started.md")
        .never_says("cargo install");
}

#[test]
fn a_hooks_path_that_is_set_stays() {
    for folder in [".githooks", "tools/hooks"] {
        let project = Project::empty();
        project.git(&format!("config core.hooksPath {folder}")).ok();
        let project = project.with_roster();
        assert_eq!(project.git("config core.hooksPath").stdout.trim(), folder);
        project.downgrade_consistently();
        project.commit().blocked_by("model-downgrade");
    }
    let project = Project::guarded();
    project.git("config core.hooksPath ~/shared-hooks").ok();
    project.run("install").ok().says("agentguard hook pre-push");
    assert!(!project.has("../shared-hooks"));
    project.run("status").ok().says("does not run");
}

#[test]
fn husky_scripts_gain_the_check_and_keep_their_input() {
    let project = Project::empty();
    for hook in [
        "pre-commit",
        "pre-merge-commit",
        "pre-push",
        "post-checkout",
        "post-merge",
    ] {
        project.write_script(
            &format!(".husky/_/{hook}"),
            &format!("sh -e .husky/{hook} \"$@\""),
        );
    }
    project.write(".husky/pre-commit", "touch ../linted\n");
    project.write(".husky/pre-push", "cat > ../pushed\nexit 0\n");
    project.git("config core.hooksPath .husky/_").ok();
    let project = project.with_roster();
    project.add_server(false);
    assert!(project.has("../linted") && project.read("../pushed").starts_with("refs/heads/main "));
    project
        .run("status")
        .ok()
        .says("pre-commit")
        .never_says("does not run");
    project.downgrade_consistently();
    project.commit().blocked_by("model-downgrade");
    project.commit_unchecked();
    project.git("push -q").blocked_by("model-downgrade");
    project.run("uninstall").ok();
    assert_eq!(
        [".husky/pre-commit", ".husky/pre-push"].map(|path| project.read(path)),
        ["touch ../linted\n", "cat > ../pushed\nexit 0\n"]
    );
    assert!(!project.has(".husky/pre-merge-commit"));
}

#[test]
fn a_managers_hook_is_left_alone_and_its_stanza_printed() {
    for (mark, stanza) in [
        ("# File generated by pre-commit", "- repo: local"),
        ("call_lefthook() { :; }", "use_stdin: true"),
    ] {
        let project = Project::empty();
        project.write_script(".git/hooks/pre-commit", mark);
        project.run("install").ok().says(stanza);
        assert_eq!(
            project.read(".git/hooks/pre-commit"),
            format!("#!/bin/sh\n{mark}\n")
        );
    }
}

#[test]
fn the_claude_code_hook_goes_in_and_out_with_the_rest_of_the_file_kept() {
    let project = Project::guarded();
    let settings = "{\n\t\"z\": [1,2],\n\t\"hooks\": {\n\t\t\"PreToolUse\": [\n\t\t\t{\"matcher\": \"Bash\", \"hooks\": []}\n\t\t]\n\t}\n}\n";
    project.write(".claude/settings.json", settings);
    project.run("install --claude-code").ok();
    project
        .run("install --claude-code")
        .ok()
        .says("already installed");
    let written: serde_json::Value =
        serde_json::from_str(&project.read(".claude/settings.json")).unwrap();
    let spawn = &written["hooks"]["PreToolUse"][1]["hooks"][0];
    assert_eq!(
        (spawn["command"].as_str(), spawn["onFailure"].as_str()),
        (Some("agentguard hook claude-code || exit 2"), Some("block"))
    );
    project.run("status").says("claude-code       runs");
    project.write("../.claude/settings.json", r#"{"disableAllHooks": true}"#);
    project.run("status").says("disableAllHooks");
    project.run("uninstall --claude-code").ok();
    assert_eq!(project.read(".claude/settings.json"), settings);
    project.write(".claude/settings.json", r#"{"model": 5}"#);
    project
        .run("install --claude-code")
        .exits(2)
        .says("wrong type");
}
