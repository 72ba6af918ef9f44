//! Writers that strace kills or holds up at an exact system call.

use crate::support::writers::{files, small_writers, writers};
use crate::support::*;

/// A `?` lets strace pass over a call that this processor does not have.
const RENAMES: &str = "?rename,?renameat,renameat2";

#[test]
fn a_writer_that_is_killed_or_fails_at_any_write_is_finished_by_a_second_run() {
    for (project, command) in writers().into_iter().chain(small_writers()) {
        project.write_script(".git/hooks/pre-push", "echo mine");
        project.commit_unchecked();
        project.sh("cp -R .git/hooks ../hooks").ok();
        let before = files(&project);
        project.run(&command).ok();
        let state = || {
            (
                files(&project),
                project
                    .sh("ls -A .git/hooks; find . -name '*.agentguard-tmp'")
                    .stdout,
            )
        };
        let after = state();
        let mut kills = 0;
        let killed = RENAMES.split(',').chain(["linkat", "?unlink"]);
        let faults = (killed.map(|call| (call, "signal=KILL"))).chain(
            RENAMES
                .split(',')
                .chain(["fdatasync"])
                .map(|call| (call, "error=ENOSPC")),
        );
        for (call, fault) in faults {
            for nth in 1.. {
                project.reset();
                project
                    .sh("rm -r .git/hooks && cp -R ../hooks .git/hooks")
                    .ok();
                let inject = format!("strace -f -o /dev/null -e inject={call}:{fault}:when={nth}");
                if project.sh(&format!("{inject} agentguard {command}")).code == 0 {
                    break;
                }
                kills += 1;
                // Every file's bytes are synced before the first takes its place.
                let works_in_steps = ["rehash", "stamp", "openclaw"]
                    .iter()
                    .any(|name| command.starts_with(name));
                if call == "fdatasync" && !works_in_steps {
                    assert_eq!(files(&project), before, "{command} on a full disk");
                }
                project
                    .sh(".git/hooks/pre-push origin < /dev/null")
                    .says("mine");
                let second = project.run(&command);
                assert_eq!(
                    second.code,
                    0,
                    "{command}, killed at {call} {nth}: {}",
                    second.text()
                );
                assert_eq!(state(), after, "{command}, killed at {call} {nth}");
            }
        }
        assert!(kills >= 2, "{command}");
    }
}

#[test]
fn a_packet_that_moves_or_changes_while_it_is_restamped_is_left_as_it_is() {
    for (meanwhile, left) in [
        (
            format!("mv {LIVE} queue/done/"),
            "queue/done/DELEGATE-audit.yaml",
        ),
        (
            "mv queue/incoming queue/processing".to_owned(),
            "queue/processing/DELEGATE-audit.yaml",
        ),
        (format!("echo '# taken' >> {LIVE}"), LIVE),
    ] {
        let project = Project::guarded();
        let (before, other) = (project.read(LIVE), "queue/z.yaml");
        project.write(other, &before);
        project.append("AGENTS.md", "More.\n");
        project.run("rehash --no-restamp").ok();
        // The first packet's last step is held up once strace has logged it.
        let script = format!(
            "strace -o ../calls -e trace={RENAMES} -e inject={RENAMES}:delay_enter=2s:when=1 agentguard rehash &
            until grep -qs DELEGATE ../calls || ! kill -0 $!; do sleep 0.02; done
            {meanwhile}; wait $!"
        );
        project
            .sh(&script)
            .exits(2)
            .says("moved or changed meanwhile");
        assert_eq!(
            project.sh("find queue -name 'DELEGATE*'").stdout.trim(),
            left
        );
        assert!(
            project.read(left).starts_with(&before)
                && project.read(other).contains(&project.hash())
        );
        assert_eq!(project.read(left).contains("# taken"), left == LIVE);
        project.run("rehash").ok();
        assert_eq!(project.verify(), "");
    }
}
