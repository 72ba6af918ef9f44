//! Which program signs, and what is believed of it.

use crate::support::*;

/// A project with something to sign, whose git names alice's public key.
fn configured() -> Project {
    let project = Project::guarded();
    project
        .exec(
            "git",
            &[
                "config",
                "--global",
                "user.signingkey",
                &project.public_key("alice"),
            ],
            b"",
        )
        .ok();
    project.append(POLICY, "unknown_agents: deny\n");
    project
}

#[test]
fn a_signature_from_a_program_is_verified() {
    let project = configured();
    project.git("config --global gpg.ssh.program ~/vault").ok();
    // It is sound, and by the right key, but over another roster.
    let old = project.signature_path(1, "alice");
    for (body, said) in [
        (
            format!("for last; do :; done; cp {old} \"$last.sig\""),
            "does not verify",
        ),
        ("exit 1".into(), "vault could not sign"),
        ("exit 0".into(), "roster.sig"),
    ] {
        project.write_script("../vault", &body);
        project.run("sign").exits(2).says(said);
        assert!(!project.has(&roster_path(2)));
    }
}

#[test]
fn no_file_in_the_working_tree_names_the_program() {
    let project = configured();
    project.write_script("planted", "touch ../ran");
    project.write(
        "team.gitconfig",
        "[gpg \"ssh\"]\nprogram = ./planted\ndefaultKeyCommand = ./planted\n",
    );
    project.git("config include.path ../team.gitconfig").ok();
    project.git("config --global --unset user.signingkey").ok();
    project.run("sign").exits(2).says("no signing key");
    project.git("config user.signingkey ../alice").ok();
    project.run("sign").ok().says("gpg.ssh.program is not run");
    assert!(!project.has("../ran"));
}

#[test]
fn a_relative_key_is_found_from_the_top_of_the_working_tree() {
    let project = configured();
    project
        .sh("mv ../alice .git/own && git config user.signingkey .git/own")
        .ok();
    project.at("queue").run("sign").ok().says("signed roster 2");
}
