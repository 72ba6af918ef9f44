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
        // Past the size limit, a write kills the process; with the signal ignored it fails as on a full disk.
        for trap in ["", "trap '' XFSZ;"] {
            let mut stops = 0;
            for blocks in 0.. {
                project.reset();
                let output = project.sh(&format!("{trap} ulimit -c 0; ulimit -f {blocks}; exec agentguard {command}"));
                if output.code == 0 {
                    break;
                }
                stops += 1;
                assert!(trap.is_empty() || output.exits(2).says("cannot write").code == 2);
                let now = files(&project);
                assert!(before.keys().all(|path| now.contains_key(path)), "{command} lost a file");
                for (path, text) in now.iter().filter(|(path, _)| !path.ends_with("state.json")) {
                    assert!([before.get(path), after.get(path)].contains(&Some(text)), "{command} tore {path}");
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
            project.sh(&format!("agentguard {command} & agentguard {command} & wait"));
            assert_eq!(files(&project), after, "{command}");
        }
    }
}

#[test]
fn a_closed_pipe_or_an_unwritable_place_gives_a_message() {
    let project = Project::guarded();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = project.command(BINARY).arg("status").stdout(writer).output().unwrap();
    assert_eq!(
        (output.status.code(), String::from_utf8_lossy(&output.stderr).contains("cannot print")),
        (Some(2), true)
    );
    project.run("keygen AGENTS.md/key").exits(2).says("cannot write");
}
