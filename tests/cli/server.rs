//! What someone with no trusted key might try after `--no-verify`.

use crate::support::*;

/// `HEAD` fails `verify --base`, and the server refuses it as main, even by force.
#[track_caller]
fn assert_cannot_land(project: &Project, rule: &str) {
    let server = project.sibling("server.git");
    let before = server.id_of("refs/heads/main");
    project
        .run("verify --rev HEAD --base origin/main")
        .exits(1)
        .blocked_by(rule);
    project
        .git("push --no-verify --force origin HEAD:refs/heads/main")
        .blocked_by(rule);
    assert_eq!(server.id_of("refs/heads/main"), before);
}

#[test]
fn a_key_swapped_or_added_by_its_own_holder() {
    for name in ["alice", "mallory"] {
        let project = Project::hosted();
        project.lower_floor();
        project.forge(2, &["mallory"], |roster| {
            roster["policy"]["signers"][name] = serde_json::json!([project.public_key("mallory")]);
        });
        project.commit().blocked_by("signature-invalid");
        project.commit_unchecked();
        assert_cannot_land(&project, "signature-invalid");
    }
}

#[test]
fn a_revoked_key() {
    let project = Project::hosted();
    let bob = format!("  bob: [\"{}\"]\n", project.public_key("bob"));
    project.replace(POLICY, "threshold", &format!("{bob}threshold"));
    project.approve().ok();
    project.replace(POLICY, &bob, "");
    project.sign_as("alice", "").ok();
    project.commit().ok();
    project.git("push -q").ok();
    project.lower_floor();
    project
        .sign_as("bob", "--allow-weaker --reason mine")
        .blocked_by("signature-invalid");
    project.approve().ok();
    project.forge_approval(&["bob"], |_| {});
    project.commit_unchecked();
    assert_cannot_land(&project, "signature-invalid");
}

#[test]
fn one_signature_of_two_however_it_is_dressed_up() {
    let project = Project::hosted();
    project.require_two_signers();
    project.git("push -q").ok();
    project.lower_floor();
    project.approve().ok();
    project.commit().ok();
    assert_cannot_land(&project, "roster-pending");
    let stem = format!("{APPROVALS}/{}", project.approvals()[0].0);
    let text = project.read(&format!("{stem}.approval"));
    project.write(
        &format!("{stem}.bob.0.sig"),
        &project.signature_on("alice", FOR_APPROVALS, &text),
    );
    project.write(
        &format!("{stem}.bob.1.sig"),
        &project.signature_on("bob", FOR_ROSTERS, &text),
    );
    project.commit_unchecked();
    assert_cannot_land(&project, "roster-pending");

    project.git("reset -q --hard origin/main").ok();
    project.replace(POLICY, "rules: {}", "rules: { model-downgrade: off }");
    project.approve().ok();

    project.write(
        ".agentguard/rosters/0003.bob.0.sig",
        &project.read(&project.signature_path(3, "alice")),
    );
    project.write(
        ".agentguard/rosters/0003.bob.1.sig",
        &project.read(&project.signature_path(2, "bob")),
    );
    project.write(
        ".agentguard/rosters/0003.bob.2.sig",
        &project.signature("bob", "git", 3),
    );
    project.commit_unchecked();
    assert_cannot_land(&project, "roster-pending");

    project.forge(4, &["alice", "bob"], |_| {});
    project.commit_unchecked();
    assert_cannot_land(&project, "signature-invalid");
    project.remove(&roster_path(4));

    project.forge(3, &["alice"], |roster| {
        roster["policy"]["threshold"] = 1.into()
    });
    project.commit_unchecked();
    assert_cannot_land(&project, "roster-pending");

    project.forge(3, &["alice"], |roster| {
        roster["policy"]["signers"]["bob"] = roster["policy"]["signers"]["alice"].clone()
    });
    project.commit_unchecked();
    assert_cannot_land(&project, "signature-invalid");
}

#[test]
fn two_keys_of_one_signer_count_once() {
    let project = Project::hosted();
    project.replace(
        POLICY,
        "\"\nthreshold",
        &format!("\"\n    - \"{}\"\nthreshold", project.public_key("spare")),
    );
    project.require_two_signers();
    project.git("push -q").ok();
    project.lower_floor();
    project.approve().ok();
    project.forge_approval(&["alice", "spare"], |_| {});
    project.commit_unchecked();
    assert_cannot_land(&project, "roster-pending");
}

#[test]
fn a_rollback_by_revert_or_force_push() {
    let project = Project::hosted();
    project.replace("SPEC.md", "| high ", "| max ");
    project.replace("AGENTS.md", "| high |", "| max |");
    project.sign_as("alice", "").ok();
    project.run("rehash").ok();
    project.commit().ok();
    project.git("push -q").ok();
    project.git("revert --no-edit HEAD").ok();
    assert_cannot_land(&project, "trust-broken");
    project.git("reset -q --hard HEAD~2").ok();
    project
        .git("push --force --no-verify")
        .blocked_by("trust-broken");
    project.git("push --force").blocked_by("trust-broken");
}

#[test]
fn a_chain_from_another_repository_even_with_the_same_key() {
    let project = Project::hosted();
    let other = project.sibling("other");
    project.git("init -q ../other").ok();
    other.write("AGENTS.md", &ROSTER.replace(OPUS, SONNET));
    other.init("").ok();
    other.commit().ok();
    project
        .sh("git fetch -q ../other main && git read-tree -u --reset FETCH_HEAD")
        .ok();
    project.commit_unchecked();
    assert_cannot_land(&project, "trust-broken");
    project.git("reset -q --hard FETCH_HEAD").ok();
    assert_cannot_land(&project, "trust-broken");
}

#[test]
fn a_removed_signature_or_an_edited_roster() {
    let project = Project::hosted();
    project.require_two_signers();
    project.git("push -q").ok();
    project.remove(&project.signature_path(2, "bob"));
    project.commit().blocked_by("trust-broken");
    project.commit_unchecked();
    assert_cannot_land(&project, "trust-broken");

    project.git("reset -q --hard origin/main").ok();
    project.remove(&project.signature_path(1, "alice"));
    project.commit_unchecked();
    assert_cannot_land(&project, "signature-invalid");

    project.git("reset -q --hard origin/main").ok();
    project.replace(&roster_path(1), OPUS, SONNET);
    project.commit_unchecked();
    assert_cannot_land(&project, "signature-invalid");
}

#[test]
fn a_branch_from_before_adoption() {
    let project = Project::empty();
    project.write("AGENTS.md", &ROSTER.replace(OPUS, SONNET));
    project.commit().ok();
    project.git("branch old").ok();
    let project = project.with_roster();
    project.add_server(true);
    project.git("checkout -q old").ok();
    project.commit().ok().says("warning[roster-behind]");
    project.git("push -q origin old").ok();
    assert_cannot_land(&project, "roster-behind");
    project
        .git("merge -q --no-verify -s ours -m ours main")
        .ok();
    assert_cannot_land(&project, "trust-broken");
}

#[test]
fn the_guard_deleted_in_one_commit_and_the_downgrade_in_the_next() {
    let project = Project::hosted();
    project.remove(".agentguard");
    project.commit_unchecked();
    assert_cannot_land(&project, "trust-broken");
    project.downgrade_consistently();
    project.commit_unchecked();
    assert_cannot_land(&project, "model-downgrade");
}

#[test]
fn a_replace_ref_that_hides_the_real_blob() {
    let project = Project::hosted();
    project.downgrade_consistently();
    project.commit_unchecked();
    project
        .sh("git replace HEAD:AGENTS.md HEAD~:AGENTS.md && git replace HEAD^{tree} HEAD~^{tree}")
        .ok();
    assert_eq!(project.git("show HEAD:AGENTS.md").stdout, ROSTER);
    project
        .git("push -q --no-verify origin refs/replace/*:refs/replace/*")
        .blocked_by("trust-broken");
    // One that an administrator let in hides nothing either.
    project.sh("git -C \"$(git remote get-url origin)\" fetch -q \"$PWD\" 'refs/replace/*:refs/replace/*'").ok();
    assert_cannot_land(&project, "model-downgrade");
}

#[test]
fn a_tag_or_branch_named_like_the_base() {
    let project = Project::hosted();
    project.branch("attack");
    project.lower_floor();
    project
        .run(&format!("init --force --key {}", project.key("mallory")))
        .ok();
    project.commit_unchecked();
    project.sh("git tag main && git tag origin/main && git branch origin/main && git tag refs/heads/main && git tag release").ok();
    assert_cannot_land(&project, "trust-broken");
    project.run("verify --base main").blocked_by("trust-broken");
    project
        .run("verify --base release")
        .exits(2)
        .says("only a tag");
}

#[test]
fn deleting_a_protected_ref() {
    let project = Project::hosted();
    project.replace(POLICY, "protected: []", "protected: [\"release/*\"]");
    project.sign_as("alice", "").ok();
    project.commit().ok();
    project
        .git("push -q origin main main:release/1 main:topic")
        .ok();
    project.git("push -q origin --delete topic").ok();
    for flags in ["", "--no-verify"] {
        project
            .git(&format!("push {flags} origin --delete release/1"))
            .blocked_by("trust-broken");
        project
            .git(&format!("push {flags} origin --delete main"))
            .blocked_by("trust-broken");
        project
            .git(&format!("push {flags} --force origin main~1:release/1"))
            .blocked_by("roster-behind");
        project
            .git(&format!("push {flags} origin main~1:refs/heads/release/0"))
            .blocked_by("roster-behind");
    }
    project.git("push -q origin main~1:refs/heads/old").ok();
}

#[test]
fn a_protected_ref_from_before_adoption_cannot_be_deleted_either() {
    let project = Project::empty();
    project
        .sh("git commit -q --allow-empty -m early && git branch release")
        .ok();
    let project = project.with_roster();
    project.add_server(false);
    project.git("push -q --no-verify origin release").ok();
    project.replace(POLICY, "protected: []", "protected: [release]");
    project.sign_as("alice", "").ok();
    project.commit().ok();
    project.git("push -q").ok();
    project
        .git("push origin --delete release")
        .blocked_by("trust-broken");
}

#[test]
fn a_force_push_over_a_tip_that_was_never_fetched_cannot_be_checked() {
    let project = Project::hosted();
    project.git("push -q origin main:topic").ok();
    let other = project.clone_of_server("other", "");
    other
        .sh("git commit -q --allow-empty -m theirs && git push -q origin main main:topic")
        .ok();
    project.sh("git commit -q --allow-empty -m ours").ok();
    project
        .git("push --force origin main")
        .exits(1)
        .says("git fetch");
    project.git("push -q --force origin main:topic").ok();
    project.remove(".agentguard");
    project.commit_unchecked();
    project
        .git("push --force origin main")
        .exits(1)
        .says("git fetch");
}

#[test]
fn a_server_whose_head_is_unborn_still_protects_main() {
    let project = Project::hosted();
    project
        .sibling("server.git")
        .git("symbolic-ref HEAD refs/heads/master")
        .ok();
    project.remove(".agentguard");
    project.commit_unchecked();
    assert_cannot_land(&project, "trust-broken");
    project
        .git("push --no-verify origin HEAD:refs/heads/master")
        .blocked_by("trust-broken");
}

/// A server whose main has a second roster, and a project that is back at the first.
fn rolled_back(format: &str) -> (Project, Project) {
    let project = Project::folder().with_env("GIT_DEFAULT_REF_FORMAT", format);
    project.git("init -q").ok();
    let project = project.with_roster();
    project.replace(POLICY, "protected: []", "protected: [stable]");
    project.sign_as("alice", "").ok();
    project.commit().ok();
    let server = project.add_server(true);
    project.git("reset -q --hard HEAD~").ok();
    (project, server)
}

#[test]
fn a_symbolic_ref_is_as_protected_as_the_refs_that_move_with_it() {
    for format in ["files", "reftable"] {
        let (project, server) = rolled_back(format);
        let link = |name: &str, target: &str| {
            drop(
                server
                    .git(&format!("symbolic-ref {name} refs/heads/{target}"))
                    .ok(),
            )
        };
        let push = |name: &str| project.git(&format!("push -qf --no-verify origin HEAD:{name}"));
        server
            .sh("git branch v1 main && git branch topic main")
            .ok();
        link("refs/heads/master", "main");
        link("refs/heads/older", "master");
        link("refs/notes/main", "main");
        link("refs/heads/stable", "v1");
        link("refs/heads/latest", "topic");
        for name in [
            "refs/heads/master",
            "refs/heads/older",
            "refs/notes/main",
            "refs/heads/v1",
            "refs/heads/MAIN",
        ] {
            push(name).blocked_by("roster-behind");
        }
        project
            .git("push --no-verify origin --delete master")
            .blocked_by("trust-broken");
        push("refs/heads/latest").ok();
        link("HEAD", "master");
        push("refs/heads/main").blocked_by("roster-behind");
        project
            .git("push -q --no-verify origin origin/main:refs/heads/older")
            .ok();
    }
}

#[test]
fn a_push_cannot_create_the_branch_that_an_unborn_head_names() {
    for (team, head) in [("main", "master"), ("master", "trunk"), ("develop", "main")] {
        let (project, server) = rolled_back("files");
        server
            .sh(&format!(
                "git branch -M main {team} && git symbolic-ref HEAD refs/heads/{head}"
            ))
            .ok();
        let push = |refspec: &str| project.git(&format!("push -qf --no-verify origin {refspec}"));
        // Even a faithful copy would take the protection away from the team's branch.
        let refusal = push(&format!("origin/main:refs/heads/{head}")).blocked_by("trust-broken");
        push(&format!("HEAD:refs/heads/{team}")).blocked_by("roster-behind");
        push(&format!(":refs/heads/{team}")).blocked_by("trust-broken");
        push("origin/main:refs/heads/topic").ok();
        server.sh(refusal.stderr.split('`').nth(1).unwrap()).ok();
        push(&format!("origin/main:refs/heads/{head}")).ok();
    }
}

#[test]
fn the_first_push_to_a_server_may_bring_any_branches() {
    let project = Project::guarded();
    project
        .sh("git branch develop && git branch master && git init -q --bare ../server.git")
        .ok();
    project.sibling("server.git").run("install").ok();
    project.git("push -q --all ../server.git").ok();
}

#[test]
fn a_weak_key_whose_one_signature_fits_any_message() {
    use ssh_key::public::{Ed25519PublicKey, KeyData};
    let project = Project::hosted();
    let identity: [u8; 32] = std::array::from_fn(|index| u8::from(index == 0));
    let weak = ssh_key::PublicKey::new(KeyData::Ed25519(Ed25519PublicKey(identity)), "")
        .to_openssh()
        .unwrap();
    project.replace(
        POLICY,
        "threshold",
        &format!("  weak: [\"{weak}\"]\nthreshold"),
    );
    project.approve().blocked_by("policy-unsigned").says("weak");
    project.forge(2, &["alice"], |roster| {
        roster["policy"]["signers"]["weak"] = serde_json::json!([weak])
    });
    project.commit_unchecked();
    assert_cannot_land(&project, "signature-invalid");
}

#[test]
fn where_nothing_is_guarded_no_ref_is_protected() {
    let project = Project::empty();
    project.run("install").ok();
    project
        .sh("git commit -q --allow-empty -m one && git commit -q --allow-empty -m two")
        .ok();
    project
        .add_server(true)
        .git("config receive.denyDeleteCurrent ignore")
        .ok();
    project
        .clone_of_server("other", "")
        .sh("git commit -q --allow-empty -m theirs && git push -q")
        .ok();
    project.git("push -q --force origin main").ok();
    project.git("push -q origin HEAD~:refs/replace/one").ok();
    project.git("push -q origin --delete main").ok();
}

#[test]
fn a_replace_ref_can_be_taken_away_and_a_refusal_names_its_ref() {
    let project = Project::hosted();
    let (head, none) = (project.id_of("HEAD"), "0".repeat(40));
    let receive = |line: String| {
        project
            .sibling("server.git")
            .feed("hook pre-receive --format json", &line)
    };
    receive(format!("{head} {none} refs/replace/{head}")).ok();
    assert_eq!(
        receive(format!("{head} {none} refs/heads/main"))
            .exits(1)
            .json()["findings"][0]["ref"],
        "refs/heads/main"
    );
}

#[test]
fn a_server_holds_pushes_to_its_trusted_roster() {
    let project = Project::hosted();
    let head = project.id_of("HEAD");
    let receive = |digest: &str| {
        project.sibling("server.git").feed(
            &format!("hook pre-receive --trust {digest}"),
            &format!("{head} {head} refs/heads/main"),
        )
    };
    receive(&project.digest(1)).ok();
    receive(&sha256(b"another chain")).blocked_by("trust-broken");
}

#[test]
fn a_branch_or_tag_from_before_adoption_brings_no_new_power() {
    let project = Project::empty();
    project.write("AGENTS.md", ROSTER);
    project.commit().ok();
    project.add_server(false);
    project.branch("old");
    project.write(
        ".mcp.json",
        r#"{"mcpServers": {"docs": {"command": "docs"}}}"#,
    );
    project.commit().ok();
    project
        .sh("git push -q origin old && git checkout -q main")
        .ok();
    let project = project.with_roster();
    project.git("push -q").ok();
    project.sibling("server.git").run("install").ok();

    // What the server had before it was guarded stops nobody.
    project.git("checkout -q old").ok();
    project.write("notes.txt", "More.\n");
    project.commit().ok();
    project.sh("git tag v1 && git push -q origin old v1").ok();

    project.write(SETTINGS, PLANTED);
    project.commit().blocked_by("privilege-widened");
    project.commit_unchecked();
    for name in ["refs/heads/old", "refs/heads/new", "refs/tags/v2"] {
        project
            .git(&format!("push -q --no-verify origin HEAD:{name}"))
            .blocked_by("privilege-widened");
    }
}

#[test]
fn a_request_counts_on_the_refs_that_a_forge_writes_for_review() {
    let project = Project::hosted();
    project.branch("topic");
    project.write(SETTINGS, r#"{"permissions": {"allow": ["Bash"]}}"#);
    project.commit_unchecked();
    project
        .git("push -q --no-verify origin HEAD:refs/pull/1/head")
        .blocked_by("privilege-widened");
    project.run("request --reason tests").ok();
    project.commit().ok();
    for name in ["refs/pull/1/head", "refs/merge-requests/1/head"] {
        project
            .git(&format!("push -q --no-verify origin HEAD:{name}"))
            .ok();
    }
    project
        .git("push -q --no-verify origin HEAD:refs/tags/v1")
        .blocked_by("privilege-widened");
}
