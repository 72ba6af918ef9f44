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
    project.sh("ssh-keygen -qt ed25519 -N sesame -f ../locked && ssh-keygen -qt rsa -b 2048 -N '' -f ../rsa && ssh-keygen -qt ecdsa -N '' -f ../ecdsa").ok();
    for other in ["rsa", "rsa.pub", "ecdsa"] {
        project
            .run(&format!("init --key ../{other}"))
            .exits(2)
            .says("use ssh-ed25519");
    }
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
