//! Git LFS, pre-commit, prek, lefthook and husky.

use crate::support::*;
use crate::with_tools;

#[track_caller]
fn assert_guards(project: &Project) {
    project.commit().ok();
    project.add_server(false);
    project.run("status").ok().never_says("does not run");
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
                "{manager} install -t pre-commit -t pre-merge-commit -t pre-push"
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
    project.sh("lefthook install").ok();
    assert_guards(&project);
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
