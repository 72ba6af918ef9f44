//! Writers on a real file system that is full or read-only, mounted in a namespace of the test's
//! own.

use crate::support::Project;
use crate::support::writers::{files, writers};

#[test]
fn a_full_or_read_only_disk_gives_a_message_and_loses_nothing() {
    for (fault, cause) in [
        (
            "cat /dev/zero > .git/filler 2> /dev/null || true",
            "No space left",
        ),
        ("mount -o remount,ro \"$PWD\"", "Read-only file system"),
    ] {
        for (project, command) in writers() {
            project.commit_unchecked();
            let script = format!(
                "mkdir ../disk; mount -t tmpfs -o size=2m none ../disk; cp -R . ../disk; cd ../disk; {fault}
                agentguard {command} || status=$?; cp -R . ../after; exit ${{status:-0}}"
            );
            let arguments = ["--map-root-user", "--mount", "sh", "-ec", &script];
            project
                .exec("unshare", &arguments, b"")
                .exits(2)
                .says("error: cannot")
                .says(cause);
            assert_eq!(
                files(&project.sibling("after")),
                files(&project),
                "{command}"
            );
        }
    }
}

#[test]
fn a_full_disk_leaves_the_users_own_hook_in_its_place() {
    let project = Project::empty();
    project.write_script(".git/hooks/pre-commit", "echo mine runs");
    let script =
        "mkdir ../disk; mount -t tmpfs -o size=2m none ../disk; cp -R . ../disk; cd ../disk
        cat /dev/zero > .git/filler 2> /dev/null || true
        agentguard install || git hook run pre-commit; ls .git/hooks";
    let output = project.exec(
        "unshare",
        &["--map-root-user", "--mount", "sh", "-ec", script],
        b"",
    );
    output
        .ok()
        .says("No space left")
        .says("mine runs")
        .never_says("before-agentguard");
}
