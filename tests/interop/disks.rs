//! Writers on a real file system that is full or read-only, mounted in a namespace of the test's own.

use crate::support::writers::{files, writers};

#[test]
fn a_full_or_read_only_disk_gives_a_message_and_loses_nothing() {
    for (fault, cause) in [
        ("cat /dev/zero > .git/filler 2> /dev/null || true", "No space left"),
        ("mount -o remount,ro \"$PWD\"", "Read-only file system"),
    ] {
        for (project, command) in writers() {
            project.commit_unchecked();
            let script = format!(
                "mkdir ../disk; mount -t tmpfs -o size=2m none ../disk; cp -R . ../disk; cd ../disk; {fault}
                agentguard {command} || status=$?; cp -R . ../after; exit ${{status:-0}}"
            );
            let arguments = ["--map-root-user", "--mount", "sh", "-ec", &script];
            project.exec("unshare", &arguments, b"").exits(2).says("error: cannot").says(cause);
            assert_eq!(files(&project.sibling("after")), files(&project), "{command}");
        }
    }
}
