//! A team's ordinary week raises no false alarm.

use crate::support::*;

#[test]
fn a_signed_lowering_is_no_slip() {
    let project = Project::hosted();
    project.replace(POLICY, "rules: {}", "rules: {model-lowered: error}");
    project.approve().ok();
    project.commit().ok();
    project.git("push -q").ok();
    project.lower_floor();
    project.approve().ok();
    project.commit().ok();
    project.git("push -q").ok().never_says("model-lowered");
}

#[test]
fn two_people_co_sign_on_a_branch() {
    let project = Project::hosted();
    project.require_two_signers();
    project.git("push -q").ok();
    project.branch("cheaper");
    project.lower_floor();
    project.approve().ok().says("bob");
    assert_eq!(project.verify(), "roster-pending*");
    project.commit().ok();
    project.git("push -q origin cheaper").ok();
    project.approve().ok().says("nothing to sign");

    let bobs = project.clone_of_server("bobs", "--branch cheaper");
    bobs.sign_as("mallory", "--allow-weaker")
        .blocked_by("signature-invalid");
    bobs.sign_as("bob", "")
        .exits(1)
        .says("agreed")
        .says("--allow-weaker");
    bobs.sign_as("bob", "--allow-weaker").ok();
    bobs.commit().ok();
    bobs.run("verify --base origin/main --each-commit").ok();
    bobs.git("push -q origin HEAD:main").ok();
}

#[test]
fn a_pending_roster_cannot_be_built_on_but_can_be_replaced() {
    let project = Project::hosted();
    project.require_two_signers();
    project.git("push -q").ok();
    project.replace(POLICY, "pin: []", "pin: [a]");
    project.sign_as("alice", "").ok();
    project.replace(POLICY, "pin: [a]", "pin: [b]");
    project.sign_as("alice", "").blocked_by("roster-pending");
    project.sign_as("alice", "--rebase").ok();
    assert_eq!(
        (
            project.roster(3)["policy"]["pin"][0].as_str(),
            project.verify().as_str()
        ),
        (Some("b"), "roster-pending*")
    );
}

#[test]
fn a_key_is_rotated() {
    let project = Project::hosted();
    project.replace(
        POLICY,
        &project.public_key("alice"),
        &project.public_key("new"),
    );
    project
        .sign_as("new", "--reason rotation")
        .blocked_by("signature-invalid");
    project
        .sign_as("alice", "")
        .exits(1)
        .says("--reason")
        .never_says("--allow-weaker");
    project.sign_as("alice", "--reason rotation").ok();
    assert_eq!(project.rules("verify --base origin/main"), "roster-pending");
    project.sign_as("new", "").ok();
    project.commit().ok();
    project.git("push -q").ok();
    project.lower_floor();
    project.approve().blocked_by("signature-invalid");
    project
        .sign_as("new", "--allow-weaker --reason agreed")
        .ok();
}

/// `topic` and `main` each sign a pin of their own, and `topic` is checked out.
fn both_signed() -> Project {
    let project = Project::hosted();
    project.branch("topic");
    project.lower_floor();
    project.append(POLICY, "unknown_agents: deny\n");
    project.approve().ok();
    project.commit().ok();
    project.git("checkout -q main").ok();
    project.replace(POLICY, "pin: []", "pin: [prompts]");
    project.sign_as("alice", "").ok();
    project.commit().ok();
    project.sh("git push -q && git checkout -q topic").ok();
    project
}

#[test]
fn an_old_branch_can_be_pushed_for_review_but_not_landed() {
    let project = both_signed();
    project.commit().ok().says("warning[roster-behind]");
    project.git("push -q origin topic").ok();
    project
        .run("verify --base origin/main")
        .blocked_by("roster-behind");
}

#[test]
fn two_branches_that_both_signed_join_after_sign_rebase() {
    for (join, finish) in [
        ("merge origin/main", "commit -q --no-edit"),
        ("rebase origin/main", "rebase --continue"),
    ] {
        let project = both_signed();
        project.git(join).exits(1);
        project
            .run("verify")
            .blocked_by("signature-invalid")
            .says("sign --rebase");
        project.sign_as("alice", "--rebase").exits(1);
        // A merge has the dropped roster as a parent, so its reason is kept.
        let reason = if join.starts_with("merge") {
            ""
        } else {
            "--reason agreed"
        };
        project
            .sign_as("alice", &format!("--rebase --allow-weaker {reason}"))
            .ok();
        assert_eq!(project.roster(3)["reason"], "agreed");
        project.git("add -A").ok();
        project.git(finish).ok();
        assert_eq!(project.roster(3)["policy"]["pin"][0], "prompts");
        project.git("push -q origin HEAD:main").ok();
    }
}

#[test]
fn two_branches_that_both_edited_the_roster_join_after_rehash() {
    for style in ["merge", "diff3"] {
        let project = Project::hosted();
        for (branch, old, new) in [("topic", "everything", "all"), ("main", "Closing", "Last")] {
            project
                .git(&format!("checkout -q -B {branch} origin/main"))
                .ok();
            project.replace("AGENTS.md", old, new);
            project.run("rehash").ok();
            project.write(
                &format!("queue/done/{branch}.yaml"),
                &project.packet("HANDBACK", "security-engineer", OPUS),
            );
            project.commit().ok();
        }
        project
            .git(&format!("-c merge.conflictStyle={style} merge topic"))
            .exits(1)
            .says(RECORD)
            .says(LIVE);
        project
            .run("verify --staged")
            .exits(2)
            .says("merge conflict");
        assert_eq!(project.rules("rehash"), "");
        assert_eq!(
            project.read(LIVE),
            project.packet("DELEGATE", "security-engineer", OPUS)
        );
        project.commit().ok();
        project.git("push -q").ok();
    }
}

#[test]
fn squash_merges_and_rebases_keep_their_approval() {
    for land in [
        "git checkout -q main && git merge -q --squash topic && git commit -qm squash",
        "git rebase -q main && git checkout -q main && git merge -q topic",
    ] {
        let project = Project::hosted();
        project.branch("topic");
        project.lower_floor();
        project.approve().ok();
        project.commit().ok();
        project.sh("git checkout -q main && echo x > other && git add other && git commit -qm other && git push -q && git checkout -q topic").ok();
        project.sh(land).ok();
        project.git("push -q").ok();
        assert_eq!(project.rules("verify --rev topic --base origin/main"), "");
    }
}

#[test]
fn a_branch_with_no_history_in_common_can_be_pushed() {
    let project = Project::hosted();
    project
        .sh("git switch -q --orphan site && echo hello > index.html")
        .ok();
    project.commit().ok();
    project.git("push -q origin site").ok();
}

#[test]
fn each_commit_finds_a_downgrade_that_the_tip_has_undone() {
    let project = Project::hosted();
    project.downgrade_consistently();
    project.commit_unchecked();
    let weak = project.id_of("HEAD");
    project.git("revert --no-edit HEAD").ok();
    assert_eq!(project.rules("verify --base origin/main"), "");
    let report = project.run("verify --base origin/main --each-commit --format json");
    assert_eq!(
        (
            report.rules().as_str(),
            &report.json()["findings"][0]["commit"]
        ),
        ("model-downgrade", &weak.into())
    );
    assert_eq!(project.rules("verify --base HEAD~1 --each-commit"), "");
}

#[test]
fn trust_adds_an_anchor_and_never_excuses_one() {
    let project = Project::guarded();
    let original = project.digest(1);
    assert_eq!(project.rules(&format!("verify --trust {original}")), "");
    project
        .run("verify --trust abc")
        .exits(2)
        .says("64 hex digits");
    project
        .run(&format!("init --force --key {}", project.key("mallory")))
        .ok()
        .says("only signer");
    assert_eq!(
        project.rules(&format!("verify --trust {}", project.digest(1))),
        "policy-unsigned trust-broken"
    );
    project.commit_unchecked();
    assert_eq!(project.with_env("AGENTGUARD_TRUST", "").verify(), "");
    assert_eq!(
        project.with_env("AGENTGUARD_TRUST", &original).verify(),
        "trust-broken"
    );
    assert_eq!(project.rules("verify --rev HEAD"), "");
    let report = project
        .run(&format!(
            "verify --rev HEAD --trust {original} --format json"
        ))
        .exits(1)
        .json();
    assert_eq!(report["findings"][0]["expected"], original);
}

/// Signs as a security key does, with the given flags.
fn hardware_signature(project: &Project, flags: u8) -> (String, String) {
    use ed25519_dalek::Signer;
    use sha2::{Digest, Sha256};
    use ssh_key::public::{Ed25519PublicKey, KeyData, SkEd25519};
    use ssh_key::{Algorithm, HashAlg, LineEnding, Signature, SshSig};
    let secret = ed25519_dalek::SigningKey::from_bytes(
        &Sha256::digest(project.read(&project.key("device"))).into(),
    );
    let key = KeyData::SkEd25519(SkEd25519::new(
        Ed25519PublicKey(secret.verifying_key().to_bytes()),
        "ssh:",
    ));
    let roster = std::fs::read(project.dir.join(roster_path(2))).unwrap_or_default();
    let data = SshSig::signed_data("agentguard-roster-v1", HashAlg::Sha512, &roster).unwrap();
    let trailer = [flags, 0, 0, 0, 9];
    let proof = secret.sign(
        &[
            &Sha256::digest("ssh:")[..],
            &trailer,
            &Sha256::digest(data)[..],
        ]
        .concat(),
    );
    let signature = Signature::new(
        Algorithm::SkEd25519,
        [&proof.to_bytes()[..], &trailer].concat(),
    )
    .unwrap();
    let armoured = SshSig::new(
        key.clone(),
        "agentguard-roster-v1",
        HashAlg::Sha512,
        signature,
    )
    .unwrap()
    .to_pem(LineEnding::LF)
    .unwrap();
    (
        ssh_key::PublicKey::new(key, "").to_openssh().unwrap(),
        armoured,
    )
}

#[test]
fn a_security_key_counts_only_when_it_was_touched() {
    let project = Project::guarded();
    project.replace(
        POLICY,
        "threshold: 1",
        &format!(
            "  bob: [\"{}\"]\nthreshold: 2",
            hardware_signature(&project, 0).0
        ),
    );
    project.approve().ok();
    for (flags, expected) in [(4, "roster-pending*"), (1, "")] {
        project.write(
            ".agentguard/rosters/0002.bob.0.sig",
            &hardware_signature(&project, flags).1,
        );
        assert_eq!(project.verify(), expected);
    }
}

#[test]
fn an_approved_downgrade_is_undone_by_following_the_advice() {
    let project = Project::hosted();
    project.lower_floor();
    project.approve().ok();
    project.commit().ok();
    project.sh("git push -q && git revert --no-edit HEAD").ok();
    let refusal = project.git("push -q").blocked_by("trust-broken").text();
    project
        .sh(refusal
            .split('`')
            .find(|command| command.starts_with("git checkout"))
            .unwrap())
        .ok();
    project.sign_as("alice", "").ok().says("stronger");
    project.commit().ok();
    project.git("push -q").ok();
}
