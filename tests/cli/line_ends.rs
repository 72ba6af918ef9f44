//! Code is compared as its blob has it. CRLF is forgiven only on disk.

use crate::support::*;

const GUARD: &str = "scripts/start.sh";
const TO_CRLF: &str = r"sed -i 's/$/\r/' scripts/start.sh";

fn with_a_guard() -> Project {
    Project::signed_with(&[(SETTINGS, PLANTED), (GUARD, "#!/bin/sh\nexit 2\n")])
}

#[test]
fn a_guard_that_a_clone_would_get_with_crlf_is_stopped_everywhere() {
    let project = with_a_guard();
    project.assert_stops(TO_CRLF, "code-changed");
    for attributes in [
        "*.sh text eol=crlf",
        "* eol=crlf",
        "[attr]dos eol=crlf\\n*.sh dos",
        "* eol=crlf\\n*.sh -text\\n*.sh text",
    ] {
        project.assert_stops(
            &format!("printf '{attributes}\\n' > .gitattributes"),
            "code-changed",
        );
    }
    project.sh(TO_CRLF).ok();
    project.commit().says("CRLF line ends").says("eol=lf");
    project.approve().ok();
    project.commit().ok();
    // With LF again, it runs as its signer read it.
    project.write(GUARD, "#!/bin/sh\nexit 2\n");
    project.commit().ok();
}

#[test]
fn crlf_that_breaks_nothing_is_free() {
    let project = Project::signed_with(&[
        (
            SETTINGS,
            &PLANTED.replace(
                "sh scripts/start.sh",
                "sh scripts/start.sh; pwsh -File scripts/a.ps1",
            ),
        ),
        (GUARD, "#!/bin/sh\nexit 2\n"),
        ("scripts/a.ps1", "exit 2\n"),
    ]);
    project.write(
        ".gitattributes",
        "* text eol=crlf\n*.sh eol=lf\n.agentguard/** -text\n",
    );
    assert_eq!(project.commit().ok().code, 0);
    for attributes in ["*.sh eol=crlf\n*.sh binary\n", "*.sh -text eol=crlf\n"] {
        project.write(".gitattributes", attributes);
        assert_eq!(project.verify(), "", "{attributes}");
    }
    project.remove(".gitattributes");
    project.commit().ok();
    project.add_server(true);

    let windows = project.clone_of_server("windows", "-c core.autocrlf=true");
    assert!(windows.read(GUARD).contains("\r\n"));
    assert_eq!(windows.verify(), "");
    // What is signed there is what its commit will hold.
    windows.append(GUARD, "# More.\r\n");
    windows.approve().ok();
    windows.commit().ok();
    windows.git("push -q").ok();
    project.git("pull -q").ok();
    project.assert_stops(TO_CRLF, "code-changed");
}

#[test]
fn a_new_script_with_crlf_can_be_signed_and_committed_as_it_is() {
    let project = Project::signed_with(&[(SETTINGS, PLANTED), (GUARD, "exit 2\r\n")]);
    assert_eq!(
        (
            project.verify().as_str(),
            project.rules("verify --staged").as_str()
        ),
        ("", "")
    );
}

#[test]
fn under_coverage_2_the_line_ends_are_held_to_the_base() {
    let project = Project::from_fixture("format-v2/masks");
    project.commit().ok();
    project
        .sh(r"sed -i 's/$/\r/' scripts/stop.sh && git add -A")
        .ok();
    assert_eq!(project.rules("verify --staged"), "code-changed");
    project.commit_unchecked();
    assert_eq!(project.verify(), "not-covered*");
}

#[test]
fn code_of_any_size_is_signed_by_its_digest() {
    let bundle = "// bundled\n".repeat(1 << 20);
    let servers = r#"{"mcpServers": {"own": {"command": "node", "args": ["dist/server.js"]}}}"#;
    let project = Project::signed_with(&[(".mcp.json", servers), ("dist/server.js", &bundle)]);
    let stored = fact(&mut project.roster(1), "dist/server.js", "script").take();
    assert_eq!(stored["digest"], sha256(bundle.as_bytes()));
    project.assert_stops("echo 'run()' >> dist/server.js", "code-changed");
}
