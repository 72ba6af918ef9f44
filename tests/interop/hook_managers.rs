//! Git LFS, pre-commit, prek, lefthook and husky.

use crate::support::*;
use crate::with_tools;

#[track_caller]
fn assert_guards(project: &Project) {
    project.commit().ok();
    project.add_server(false);
    project.run("status").ok().never_says("does not run");
    project.branch("side");
    project.write(SETTINGS, PLANTED);
    project.commit_unchecked();
    project.git("checkout -q main").ok().never_says("brought");
    project
        .git("checkout -q side")
        .ok()
        .says("checkout brought power");
    project.git("checkout -q -b merged main").ok();
    project
        .git("merge -q side")
        .ok()
        .says("merge brought power");
    project.git("checkout -q main").ok();
    project.downgrade_consistently();
    project.commit().blocked_by("model-downgrade");
    project.commit_unchecked();
    project
        .git("push origin main")
        .blocked_by("model-downgrade");
}

/// The YAML in what `install` prints for a manager.
fn stanza(project: &Project) -> String {
    let advice = project.run("install --format json").ok().json();
    advice["advice"][0]
        .as_str()
        .unwrap()
        .split_once("\n\n")
        .unwrap()
        .1
        .to_owned()
}

fn without_hooks() -> Project {
    let project = with_tools(&Project::guarded());
    project.run("uninstall").ok();
    project
}

#[test]
fn git_lfs_still_uploads() {
    let project = Project::empty();
    project
        .sh("git lfs install --local && git lfs track '*.bin' && echo large > a.bin")
        .ok();
    let project = project.with_roster();
    assert_guards(&project);
    project
        .sh("find ../server.git/lfs/objects -type f")
        .says(&sha256(b"large\n"));
}

#[test]
fn a_pinned_file_in_lfs_has_one_digest_on_disk_and_in_git() {
    let project = Project::empty();
    project.sh("git lfs install && git lfs track '*.bin' && mkdir pinned && echo early > pinned/early.txt").ok();
    // Larger than any file that is read whole.
    project.write("pinned/a.bin", &"weights\r\n".repeat(1 << 20));
    let project = project.with_roster();
    project.replace(POLICY, "pin: []", "pin: [pinned]");
    project.approve().ok();
    project.commit().ok();
    project.add_server(true);
    assert_eq!(
        [
            project.verify(),
            project.clone_of_server("clone", "").verify()
        ],
        ["", ""]
    );
    project.append("pinned/a.bin", "more");
    assert_eq!(project.verify(), "pin-changed");
    project.commit().blocked_by("pin-changed");
    project.reset();

    // A clone with no LFS would get the pointer in place of the file, so the move needs a key.
    project
        .sh("git lfs track '*.txt' && git add --renormalize .")
        .ok();
    project.commit().blocked_by("pin-changed");
    project.approve().ok();
    project.commit().ok();
}

#[test]
fn pre_commit_and_prek_run_the_printed_stanza() {
    for manager in ["pre-commit", "prek"] {
        let project = without_hooks();
        project.write(".pre-commit-config.yaml", "repos: []\n");
        project
            .sh(&format!(
                "{manager} install -t pre-commit -t pre-merge-commit -t pre-push -t post-checkout -t post-merge"
            ))
            .ok();
        project.write(
            ".pre-commit-config.yaml",
            &format!("repos:\n{}", stanza(&project)),
        );
        assert_guards(&project);
        project
            .sh(&format!(
                "{manager} validate-manifest {}/.pre-commit-hooks.yaml",
                env!("CARGO_MANIFEST_DIR")
            ))
            .ok();
    }
}

#[test]
fn lefthook_runs_the_printed_stanza() {
    let project = without_hooks();
    project.write(
        "lefthook.yml",
        "pre-commit:\n  commands:\n    other:\n      run: 'true'\n",
    );
    project.sh("lefthook install").ok();
    project.write("lefthook.yml", &stanza(&project));
    project
        .sh("mkdir .config && mv lefthook.yml .config && lefthook install")
        .ok();
    assert_guards(&project);
    // No file differs between HEAD and its upstream now.
    project
        .sh("git branch weak && git reset -q --hard origin/main")
        .ok();
    project
        .git("push origin weak")
        .blocked_by("model-downgrade");
    project.remove(RECORD);
    project.commit().blocked_by("hash-missing");
    project.reset();
    project.git("worktree add -q ../linked").ok();
    let linked = project.sibling("linked");
    linked.git("push origin weak").blocked_by("model-downgrade");
    linked.downgrade_consistently();
    linked.commit().blocked_by("model-downgrade");
    project.write(
        "lefthook-local.yml",
        "pre-commit: { exclude_tags: [agentguard] }",
    );
    project.run("status").says("can keep it from running");
    project.reset();
    project.replace(".config/lefthook.yml", "{1} # {files}", "{1}");
    project.git("push origin weak").ok();
    project
        .run("status")
        .says("skips it when it finds no pushed file");
    project.replace(".config/lefthook.yml", "pre-merge-commit:", "post-merge:");
    project
        .run("status")
        .says("its configuration does not run agentguard");
}

#[test]
fn lefthook_takes_one_hook_over_and_the_others_say_so() {
    let project = with_tools(&Project::hosted());
    project.write(
        "lefthook.yml",
        "pre-commit:\n  commands:\n    other:\n      run: 'true'\n",
    );
    project.sh("lefthook install").ok();
    project.commit().ok();
    project
        .git("push -q")
        .ok()
        .says("no longer runs agentguard for pre-commit");
    project
        .run("status")
        .says("lefthook wrote .git/hooks/pre-commit");
}

#[test]
fn the_hook_that_was_there_first_outlives_pre_commit_install() {
    let project = without_hooks();
    project.write_script(
        ".git/hooks/pre-commit",
        "touch \"../ran-$(basename \"$0\")\"",
    );
    project.run("install").ok();
    project.write(".pre-commit-config.yaml", "repos: []\n");
    project.sh("pre-commit install").ok();
    assert_guards(&project);
    assert!(project.has("../ran-pre-commit"));
    project.run("install").ok().says("already installed");
    project.run("uninstall").ok();
    assert!(
        project
            .read(".git/hooks/pre-commit.legacy")
            .contains("touch")
    );
}

#[test]
fn a_hook_in_gits_configuration_counts_only_where_git_runs_it() {
    let project = without_hooks();
    project.sh("git config hook.guard.event pre-commit && git config hook.guard.command 'agentguard hook pre-commit'").ok();
    project.downgrade_consistently();
    let path = project.sh("echo \"$PATH\"").stdout;
    let newest = project.with_env(
        "PATH",
        &format!(
            "{}:{}",
            crate::tools().join("gitea/bin").display(),
            path.trim()
        ),
    );
    let runs =
        |project: &Project| project.run("status --format json").json()["hooks"][0]["runs"] == true;
    assert!(runs(&newest));
    newest.commit().blocked_by("model-downgrade");
    assert_eq!(runs(&project), project.commit().code != 0);
    project.git("config hook.guard.enabled false").ok();
    assert!(!runs(&newest));
    newest.commit().ok();
}

#[test]
fn husky_runs_what_was_added_to_its_scripts() {
    let project = without_hooks();
    project
        .sh("husky && echo 'touch ../linted' > .husky/pre-commit")
        .ok();
    project.run("install").ok();
    assert_guards(&project);
    assert!(project.has("../linted"));
}

#[test]
fn husky_checks_a_commit_wherever_the_teams_script_goes_or_ends() {
    for script in [
        "cd frontend",
        "if [ -d frontend ]; then\n  exit 0\nfi\nfalse",
        "exec true",
        "cd \"$(mktemp -d)\"",
    ] {
        let project = without_hooks();
        project.write("frontend/a.js", "");
        project.sh("husky").ok();
        project.write(
            ".husky/pre-commit",
            &format!("echo once >> ../runs\n{script}\n"),
        );
        project.run("install").ok();
        project.commit().ok();
        assert_eq!(project.read("../runs"), "once\n");
        // A desktop client has only the system's PATH.
        project
            .sh(&format!(
                "mkdir -p ~/.cargo/bin && ln -s {BINARY} ~/.cargo/bin"
            ))
            .ok();
        assert_guards(&project.with_env("PATH", "/usr/bin:/bin"));
    }
}

#[test]
fn husky_checks_what_the_teams_script_stages_and_keeps_its_failure() {
    let project = without_hooks();
    project.sh("husky && echo 'false' > .husky/pre-commit").ok();
    project.run("install").ok();
    project.commit().exits(1);
    project.sh("mkdir frontend && sed -i '1i cd frontend' .husky/pre-commit && sed -i s/^false/true/ .husky/pre-commit").ok();
    project.commit().ok();
    project
        .sh("sed -i '1d; s/^true/false/' .husky/pre-commit")
        .ok();
    project.replace(
        ".husky/pre-commit",
        "false",
        "sed -i s/opus/haiku/ AGENTS.md && git add AGENTS.md",
    );
    project.commit().blocked_by("model-downgrade");
}

#[test]
fn status_knows_where_husky_would_skip_the_check() {
    let project = without_hooks();
    project.sh("husky").ok();
    let first_release =
        "# agentguard: begin\nagentguard hook pre-commit || exit\n# agentguard: end\n";
    project.write(
        ".husky/pre-commit",
        &format!("if true; then exit; fi\n{first_release}"),
    );
    project
        .run("status")
        .says("can exit before it comes to the check");
    project.run("install").ok();
    project.run("status").never_says("does not run");
    project.commit().ok();
    project
        .with_env("HUSKY", "0")
        .run("status")
        .says("turns husky off");
    project.git("worktree add -q ../linked").ok();
    let linked = project.sibling("linked");
    linked.run("status").says("does not run").says("npx husky");
    linked.run("install").says("npx husky");
    linked.sh("husky").ok();
    linked.downgrade_consistently();
    linked.commit().blocked_by("model-downgrade");
}

#[test]
fn husky_and_vite_plus_are_known_by_their_layout_in_any_folder() {
    for (set_up, folder) in [
        ("husky .config/husky", ".config/husky"),
        ("vp config --hooks --no-agent", ".vite-hooks"),
        (
            "vp config --hooks --no-agent --hooks-dir tools/git",
            "tools/git",
        ),
    ] {
        let project = without_hooks();
        project.write("package.json", "{}");
        project.sh(set_up).ok();
        project.write(&format!("{folder}/pre-commit"), "test ! -e ../refuse\n");
        let generated = || project.sh(&format!("cat {folder}/_/*")).stdout;
        let before = generated();
        project.run("install").ok();
        assert_eq!(generated(), before);
        project.write("../refuse", "");
        project.commit().exits(1);
        project.remove("../refuse");
        // As on the next `npm install`.
        project.sh(set_up).ok();
        assert_guards(&project);
    }
}

#[test]
fn simple_git_hooks_keeps_the_check_when_it_writes_the_hooks_again() {
    let hooks =
        r#"{"pre-commit": "cd .. && test ! -e refuse # lint", "pre-push": "cat > ../refs"}"#;
    for (path, text) in [
        (
            "package.json",
            format!("{{\n  \"simple-git-hooks\": {hooks}\n}}\n"),
        ),
        (".simple-git-hooks.json", hooks.to_owned()),
        (
            "web/package.json",
            format!("{{\"simple-git-hooks\": {hooks}}}"),
        ),
    ] {
        let set_up = format!("cd $(dirname {path}) && simple-git-hooks");
        for runs_again in [false, true] {
            let project = without_hooks();
            project.write("package.json", "{}");
            project.write(path, &text);
            project.sh(&set_up).ok();
            project.run("install").ok();
            if runs_again {
                project.sh(&set_up).ok();
            }
            project.run("install").ok().says("already installed");
            project.write("../refuse", "");
            project.commit().exits(1);
            project.remove("../refuse");
            assert_guards(&project);
            assert!(project.read("../refs").contains("refs/heads/main"));
            project.run("uninstall").ok();
            assert_eq!(
                project.read(path).parse::<serde_json::Value>().unwrap(),
                text.parse::<serde_json::Value>().unwrap()
            );
        }
    }
}
