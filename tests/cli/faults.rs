//! Writers that are killed, run twice at once, or cannot write.

use std::collections::BTreeMap;

use crate::support::*;

/// Every file but git's and our unfinished ones, less what differs from run to run.
fn files(project: &Project) -> BTreeMap<String, String> {
    let paths = project.sh("find . -type f ! -path './.git/*' ! -name '*.agentguard-tmp' ! -name '*-lock'").stdout;
    let steady = |path: &str| match project.read(path) {
        text if path.ends_with(".sig") => text.lines().last().unwrap_or_default().to_owned(),
        text => text
            .split_inclusive('\n')
            .filter(|line| !line.contains("generated_at") && !line.contains("signed_at"))
            .collect(),
    };
    paths.lines().map(|path| (path.to_owned(), steady(path))).collect()
}

/// Commands that write, each with a project in which it has several files to write.
fn writers() -> Vec<(Project, String)> {
    let packets = |stamped: bool| {
        let project = Project::guarded();
        let packet = if stamped {
            project.packet("DELEGATE", "engineer", "claude-sonnet-4.5")
        } else {
            "role: engineer\n".to_owned()
        };
        // Each file is larger than the one written before it, so some size limit stops the run at each.
        (1..=3).for_each(|size| {
            project.write(&format!("queue/z{size}.yaml"), &format!("{packet}#{}\n", "x".repeat(1024 * size)))
        });
        project
    };
    let (rehashing, signing, fixing, syncing) = (packets(true), Project::guarded(), Project::empty(), Project::empty());
    rehashing.append("AGENTS.md", "More.\n");
    signing.append(POLICY, "unknown_agents: deny\n");
    syncing.write("out/c.json", &format!("// {}\n{{}}\n", "x".repeat(3500)));
    for size in 1..=3 {
        fixing.write(
            &format!(".claude/agents/qa{size}.md"),
            &(agent(&format!("qa{size}"), "").replace("Reviews", "Tests: all") + &"x".repeat(1024 * size)),
        );
        syncing.write(&format!("a{size}.agent.md"), &format!("---\ndescription: d\n---\n{}", "x".repeat(1024 * size)));
    }
    let sign = format!("sign --key {}", signing.key("alice"));
    vec![
        (rehashing, "rehash".to_owned()),
        (packets(false), "stamp queue/z1.yaml queue/z2.yaml queue/z3.yaml".to_owned()),
        (signing, sign),
        (fixing, "check-agents --fix --yes".to_owned()),
        (syncing, "openclaw sync --dir . --config out/c.json --workspace-base out/w".to_owned()),
    ]
}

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
