//! OpenSSH.

use crate::support::*;

#[test]
fn ssh_keygen_accepts_our_signatures_and_we_accept_its() {
    let project = Project::guarded();
    project.write(
        "../allowed",
        &format!("alice {}\n", project.public_key("alice")),
    );
    let ours = project.signature_path(1, "alice");
    let verify =
        format!("ssh-keygen -Y verify -f ../allowed -I alice -n agentguard-roster-v1 -s {ours}");
    project
        .sh(&format!("{verify} < {}", roster_path(1)))
        .ok()
        .says("Good");
    project.sh(&format!("{verify} < AGENTS.md")).exits(255);

    project.lower_floor();
    project.approve().ok();
    let stem = format!("{APPROVALS}/{}", project.approvals()[0].0);
    project.sh(&format!("ssh-keygen -Y verify -f ../allowed -I alice -n {FOR_APPROVALS} -s {stem}.alice.*.sig < {stem}.approval")).ok().says("Good");

    project.forge(2, &[], |_| {});
    for (options, expected) in [
        ("-n git", "signature-invalid"),
        ("-n agentguard-roster-v1 -O hashalg=sha256", ""),
        ("-n agentguard-roster-v1", ""),
    ] {
        project
            .sh(&format!(
                "ssh-keygen -Y sign {options} -f ../alice < {} > .agentguard/rosters/0002.alice.0.sig",
                roster_path(2)
            ))
            .ok();
        assert_eq!(project.verify(), expected);
    }
}

#[test]
fn its_keys_sign_from_a_file_and_through_a_real_agent() {
    let project = Project::empty();
    project.write("AGENTS.md", ROSTER);
    project.write_script("../askpass", "echo sesame");
    project
        .sh("ssh-keygen -qt ed25519 -N sesame -f ../locked")
        .ok();
    project
        .with_env("SSH_ASKPASS", "../askpass")
        .run("init --key ../locked")
        .ok();
    project.write(
        "../session",
        "SSH_ASKPASS=../askpass SSH_ASKPASS_REQUIRE=force ssh-add ../locked
         echo 'unknown_agents: deny' >> .agentguard/policy.yaml
         agentguard sign --key ../locked
         mv ../locked ../locked-away
         git config --unset agentguard.key
         echo 'lint: default' >> .agentguard/policy.yaml
         git config user.signingkey \"key::$(cat ../locked.pub)\"
         agentguard sign",
    );
    project
        .sh("ssh-agent sh -e ../session")
        .ok()
        .says("signed roster 3");
    assert_eq!(project.verify(), "");
    project.replace(POLICY, "lint: default", "lint: house");
    project.run("sign").exits(2).says("ssh-add");
}

fn add_signer(project: &Project, key: &str) {
    let line = project.read(&format!("../{key}.pub"));
    project.replace(
        POLICY,
        "signers:\n",
        &format!("signers:\n  bob: [\"{}\"]\n", line.trim()),
    );
}

#[test]
fn ecdsa_and_rsa_signatures_hold_both_ways() {
    for options in [
        "-t ecdsa -b 256",
        "-t ecdsa -b 384",
        "-t ecdsa -b 521",
        "-t rsa -b 2048",
        "-t rsa -b 4096",
        "-t rsa -b 2048 -m PEM",
        "-t ecdsa -m PKCS8",
    ] {
        let project = Project::empty();
        project.write("AGENTS.md", ROSTER);
        project.sh(&format!("ssh-keygen -q {options} -N '' -f ../own && echo \"alice $(cat ../own.pub)\" > ../allowed")).ok();
        project.run("init --key ../own --signer alice").ok();
        let ours = project.signature_path(1, "alice");
        project.sh(&format!("ssh-keygen -Y verify -f ../allowed -I alice -n agentguard-roster-v1 -s {ours} < {}", roster_path(1))).ok();
        project.forge(2, &[], |_| {});
        for (options, signed, expected) in [
            ("", 1, "signature-invalid"),
            ("-O hashalg=sha256", 2, ""),
            ("", 2, ""),
        ] {
            project.sh(&format!("ssh-keygen -Y sign -n agentguard-roster-v1 {options} -f ../own < {} > .agentguard/rosters/0002.alice.0.sig", roster_path(signed))).ok();
            assert_eq!(project.verify(), expected, "{options}");
        }
    }
}

#[test]
fn a_short_rsa_key_is_refused_and_another_type_upgrades_format_1() {
    let project = Project::in_format_1(&[("AGENTS.md", ROSTER)]);
    project.sh("ssh-keygen -qt rsa -b 2047 -N '' -f ../short && ssh-keygen -qt ecdsa -N '' -f ../curve").ok();
    project
        .run("sign --key ../short")
        .exits(2)
        .says("2047 bits");
    add_signer(&project, "short");
    project.approve().exits(1).says("2047 bits");
    project.reset();
    add_signer(&project, "curve");
    project.approve().ok().says("coverage: 1 → 3");
    project.append(POLICY, "unknown_agents: deny\n");
    project.run("sign --key ../curve").ok();
    assert_eq!(project.verify(), "");
}

#[test]
fn a_key_opens_in_every_cipher() {
    let project = Project::empty()
        .with_env("SSH_ASKPASS", "../askpass")
        .with_env("SSH_ASKPASS_REQUIRE", "force");
    project.write("AGENTS.md", ROSTER);
    project.write_script("../askpass", "echo sesame");
    for cipher in project.sh("ssh -Q cipher").ok().stdout.lines() {
        project
            .sh(&format!(
                "rm -f ../locked*; ssh-keygen -qt ed25519 -a 1 -Z {cipher} -N sesame -f ../locked"
            ))
            .ok();
        project.run("init --force --no-hooks --key ../locked").ok();
        assert_eq!(project.verify(), "", "{cipher}");
    }
}

#[test]
fn each_setup_with_which_git_signs_a_commit_signs_a_roster() {
    // A password manager holds the private key, and is handed only the public one.
    let vault = "for last; do :; done; touch ../asked; exec ssh-keygen -Y sign -n \"$4\" -f ../hidden \"$last\"";
    for (setup, asks_the_vault) in [
        (
            "git config user.signingkey \"key::$(cat ../own.pub)\"; git config gpg.ssh.program \"$HOME/vault\"",
            true,
        ),
        (
            "git config user.signingkey ../own.pub; git config --global gpg.ssh.program \"$HOME/vault\"",
            true,
        ),
        (
            "ssh-add ../hidden; git config user.signingkey '~/own.pub'",
            false,
        ),
        (
            "ssh-add ../hidden; git config user.signingkey \"$(cat ../own.pub)\"",
            false,
        ),
        (
            "ssh-add ../hidden; git config gpg.ssh.defaultKeyCommand 'ssh-add -L'",
            false,
        ),
    ] {
        let project = Project::empty();
        project.write("AGENTS.md", ROSTER);
        project.write_script("../vault", vault);
        let session = format!(
            "ssh-keygen -qt rsa -b 2048 -N '' -f ../own; mv ../own ../hidden; git config gpg.format ssh; {setup}
             git commit -qS --allow-empty -m signed; rm -f ../asked; agentguard init"
        );
        project
            .exec("ssh-agent", &["sh", "-ec", &session], b"")
            .ok();
        assert_eq!(
            (project.verify().as_str(), project.has("../asked")),
            ("", asks_the_vault),
            "{setup}"
        );
    }
}
