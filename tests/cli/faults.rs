//! Writers that are killed, run twice at once, or cannot write.

use crate::support::writers::{files, writers};
use crate::support::*;

#[test]
fn a_writer_stopped_at_any_write_tears_nothing_and_a_second_run_finishes() {
    for (project, command) in writers() {
        project.commit_unchecked();
        let before = files(&project);
        project.run(&command).ok();
        let after = files(&project);
        // Past the size limit, a write kills the process; with the signal ignored it fails as on a
        // full disk.
        for trap in ["", "trap '' XFSZ;"] {
            let mut stops = 0;
            for blocks in 0.. {
                project.reset();
                let output = project.sh(&format!(
                    "{trap} ulimit -c 0; ulimit -f {blocks}; exec agentguard {command}"
                ));
                if output.code == 0 {
                    break;
                }
                stops += 1;
                assert!(trap.is_empty() || output.exits(2).says("cannot write").code == 2);
                let now = files(&project);
                assert!(
                    before.keys().all(|path| now.contains_key(path)),
                    "{command} lost a file"
                );
                for (path, text) in now.iter().filter(|(path, _)| !path.ends_with("state.json")) {
                    assert!(
                        [before.get(path), after.get(path)].contains(&Some(text)),
                        "{command} tore {path}"
                    );
                }
                project.run(&command).ok();
                assert_eq!(files(&project), after, "{command}");
                assert_eq!(project.sh("find . -name '*.agentguard-tmp'").stdout, "");
            }
            assert!(stops >= 2, "{command}");
        }
    }
}

#[test]
fn two_writers_at_once_give_what_one_would() {
    for (project, command) in writers() {
        project.commit_unchecked();
        project.run(&command).ok();
        let after = files(&project);
        for _ in 0..5 {
            project.reset();
            let both = format!(
                "set +e; agentguard {command} & agentguard {command}; one=$?; wait $!; echo codes $one $?"
            );
            let codes = project
                .sh(&both)
                .ok()
                .stdout
                .lines()
                .last()
                .unwrap()
                .to_owned();
            // The second `init` finds a chain, and `--fix` has no lock: it may find a file changed
            // under it.
            let expected: &[&str] = match command.split(' ').next() {
                Some("init") => &["codes 0 2", "codes 2 0"],
                Some("check-agents") => &["codes 0 0", "codes 0 2", "codes 2 0", "codes 2 2"],
                _ => &["codes 0 0"],
            };
            assert!(expected.contains(&codes.as_str()), "{command}: {codes}");
            if codes == "codes 2 2" {
                project.run(&command).ok();
            }
            assert_eq!(files(&project), after, "{command}");
        }
    }
}

/// Two writers seldom meet by chance, so this one meets a lock that is held.
#[test]
#[cfg(target_os = "linux")]
fn a_writer_waits_for_the_lock_before_it_writes() {
    for (project, command) in writers().into_iter().take(4) {
        let before = files(&project);
        let lock = std::fs::File::create(project.dir.join(".git/agentguard.lock")).unwrap();
        lock.lock().unwrap();
        let mut writer = project
            .command(BINARY)
            .args(command.split(' '))
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let waiting = format!(" {} ", writer.id());
        while !std::fs::read_to_string("/proc/locks")
            .unwrap()
            .lines()
            .any(|line| line.contains("->") && line.contains(&waiting))
        {
            assert!(
                writer.try_wait().unwrap().is_none(),
                "{command} did not wait"
            );
            std::thread::yield_now();
        }
        assert_eq!(files(&project), before, "{command}");
        drop(lock);
        assert!(
            writer.wait().unwrap().success() && files(&project) != before,
            "{command}"
        );
    }
}

#[test]
fn a_closed_pipe_is_silent_and_an_unwritable_place_gives_a_message() {
    let project = Project::guarded();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = project
        .command(BINARY)
        .arg("status")
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!(
        (output.status.code(), output.stderr.is_empty()),
        (Some(2), true)
    );
    project
        .sh("agentguard status > /dev/full")
        .exits(2)
        .says("cannot print");
    project
        .run("keygen AGENTS.md/key")
        .exits(2)
        .says("cannot write");
}

#[test]
fn no_command_writes_through_a_symlink_out_of_the_working_tree() {
    let guarded = Project::guarded();
    let fresh = guarded.sibling("fresh");
    guarded.git("init -q ../fresh").ok();
    fresh.write("AGENTS.md", ROSTER);
    fresh.commit().ok();
    guarded.write_script("../runner", "echo '{}'");
    let init = format!("init --key {}", guarded.key("alice"));
    let broken = agent("a", "").replace("Reviews", "Tests: all");
    for (project, link, target, text, command) in [
        (&guarded, RECORD, "../outside/file", "# mine\n", "rehash"),
        (&guarded, RECORD, ".git/description", "# mine\n", "rehash"),
        (
            &guarded,
            "queue/a.yaml",
            "../outside/file",
            "role: engineer\n",
            "stamp queue/a.yaml",
        ),
        (
            &guarded,
            "inbox",
            "../outside",
            "role: engineer\n",
            "stamp inbox/file",
        ),
        (
            &guarded,
            "inbox",
            "../outside",
            "role: engineer\n",
            "rehash inb*",
        ),
        (
            &guarded,
            "a.md",
            "../outside/file",
            &broken,
            "check-agents --fix --yes a.md",
        ),
        (
            &guarded,
            ".claude/settings.json",
            "../outside/file",
            "{}",
            "install --claude-code",
        ),
        (
            &guarded,
            "docs",
            "../outside",
            "",
            "red-team AGENTS.md --runner ../runner --auto --lenses design",
        ),
        (&fresh, POLICY, "../outside/file", "version: 1\n", &init),
        (&fresh, ".agentguard", "../outside", "", &init),
        (&fresh, "SPEC.md", "../outside/file", "Mine.\n", &init),
        (&fresh, RECORD, "../outside/file", "# mine\n", &init),
        (&fresh, ".githooks", "../outside", "", &init),
    ] {
        let file = if target.starts_with(".git") {
            target
        } else {
            "../outside/file"
        };
        project.write(file, text);
        project
            .sh(&format!(
                "mkdir -p $(dirname {link}) && ln -sfn \"$PWD/{target}\" {link}"
            ))
            .ok();
        for flag in ["--dry-run", ""]
            .into_iter()
            .filter(|flag| flag.is_empty() || !command.starts_with("red-team"))
        {
            let output = project.run(&format!("{command} {flag}")).says("symlink");
            assert_ne!(output.code, 0, "{command} through {link}");
        }
        assert_eq!(
            (
                project.read(file).as_str(),
                project.sh("ls -A ../outside").stdout.as_str()
            ),
            (text, "file\n")
        );
        project.reset();
    }
    // A place outside is written where it is named, and a link that stays inside is followed.
    guarded.write("../outside/file", "role: engineer\n");
    guarded.write("shelf/a.yaml", "role: engineer\n");
    guarded
        .sh("ln -s ../shelf/a.yaml queue/a.yaml && ln -s outside ../linked")
        .ok();
    guarded.run("stamp ../linked/file queue/a.yaml").ok();
    assert!(
        ["../outside/file", "shelf/a.yaml"]
            .iter()
            .all(|path| guarded.read(path).contains(&guarded.hash()))
    );
}

#[test]
fn a_hook_keeps_running_when_install_cannot_write() {
    for trap in ["", "trap '' XFSZ;"] {
        let project = Project::empty();
        project.write_script(".git/hooks/pre-commit", "echo mine refuses; exit 1");
        assert_ne!(
            project
                .sh(&format!(
                    "{trap} ulimit -c 0; ulimit -f 1; exec agentguard install"
                ))
                .code,
            0
        );
        project.commit().exits(1).says("mine refuses");
        project.run("install").ok();
        project.commit().exits(1).says("mine refuses");
    }
}
