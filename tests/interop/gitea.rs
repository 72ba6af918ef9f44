//! A real Gitea, on loopback in a network namespace of the test's own.

use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::support::*;
use crate::{tools, with_only_loopback};

const ADDRESS: &str = "127.0.0.1:3000";
const SETTINGS: &str = "\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[repository]
ROOT = repositories
ENABLE_PUSH_CREATE_USER = true
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
";

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn gitea_stays_guarded_after_it_writes_its_hooks_again_and_opens_pull_requests() {
    with_only_loopback(|| {
        let project = Project::guarded();
        let forge = project.sibling("forge");
        let forge = forge
            .with_env("GITEA_WORK_DIR", forge.dir.to_str().unwrap())
            .with_env("USER", "root");
        forge.write("custom/conf/app.ini", SETTINGS);
        let program = tools().join("gitea/bin/gitea").display().to_string();
        let gitea = |line: &str| {
            drop(
                forge
                    .exec(&program, &line.split(' ').collect::<Vec<_>>(), b"")
                    .ok(),
            )
        };
        gitea("migrate");
        gitea(
            "admin user create --username team --password only-for-this-test --email team@example.com --must-change-password=false",
        );
        let mut web = forge.command(&program);
        let _server = Server(
            web.arg("web")
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        let is_up = || {
            TcpStream::connect(ADDRESS)
                .inspect_err(|_| std::thread::sleep(Duration::from_millis(100)))
                .is_ok()
        };
        assert!((0..600).any(|_| is_up()), "Gitea did not start");

        project
            .git(&format!(
                "remote add origin http://team:only-for-this-test@{ADDRESS}/team/project.git"
            ))
            .ok();
        project.git("push -q -u origin main").ok();
        // `assert_stops` takes a server of this name for the project's own.
        project
            .sh("ln -s forge/repositories/team/project.git ../server.git")
            .ok();
        let server = project.sibling("server.git");
        let theirs = server.read("hooks/pre-receive");
        server
            .run(&format!(
                "install --each-commit --trust {}",
                project.digest(1)
            ))
            .ok();
        assert_eq!(server.read("hooks/pre-receive"), theirs);
        project.assert_stops("sed -i s/opus-4.7/haiku-4.5/ AGENTS.md", "model-downgrade");

        server.write("hooks/pre-receive", "#!/bin/sh\n");
        gitea("admin regenerate hooks");
        assert_eq!(server.read("hooks/pre-receive"), theirs);
        server
            .run("status")
            .ok()
            .says("pre-receive.d/agentguard")
            .says("--each-commit is on")
            .never_says("does not run");
        project.assert_stops("rm -r .agentguard", "trust-broken");

        project.branch("topic");
        project.write(
            ".claude/settings.json",
            r#"{"permissions": {"allow": ["Bash"]}}"#,
        );
        project.run("request --reason tests").ok();
        project.commit().ok();
        project.git("push -q origin topic").ok();
        let post = |path: &str, body: &str| {
            let address = format!(
                "http://team:only-for-this-test@{ADDRESS}/api/v1/repos/team/project/{path}"
            );
            let arguments = [
                "-so",
                "/dev/null",
                "-w",
                "%{http_code}",
                "--json",
                body,
                &address,
            ];
            project.exec("curl", &arguments, b"").stdout
        };
        assert_eq!(
            post(
                "pulls",
                r#"{"title": "Shell", "head": "topic", "base": "main"}"#
            ),
            "201"
        );
        assert_eq!(server.id_of("refs/pull/1/head"), project.id_of("HEAD"));
        // Gitea answers 405 while it is still working out whether the branches conflict.
        let merge = || {
            let answers = (0..100).map(|_| {
                std::thread::sleep(Duration::from_millis(200));
                post("pulls/1/merge", r#"{"Do": "merge"}"#)
            });
            answers.into_iter().find(|code| code != "405").unwrap()
        };
        let before = server.id_of("main");
        assert_ne!(merge(), "200");
        assert_eq!(server.id_of("main"), before);
        project.approve().ok();
        project.commit().ok();
        project.git("push -q origin topic").ok();
        assert_eq!(merge(), "200");
        assert_ne!(server.id_of("main"), before);
    });
}
