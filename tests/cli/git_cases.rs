//! Git's less usual states: the right answer, or exit 2 with the cause.

use crate::support::*;

/// A clean commit and push go through, and a downgrade does neither.
#[track_caller]
fn assert_guards(project: &Project) {
    project.commit().ok();
    project.git("push -q origin HEAD").ok();
    project.downgrade_consistently();
    project
        .git("commit -qam weak")
        .blocked_by("model-downgrade");
    project.reset();
    project.remove(".agentguard");
    project.commit().blocked_by("trust-broken");
    project.commit_unchecked();
    project
        .git("push -q origin HEAD")
        .blocked_by("trust-broken");
    project
        .git("push -q --no-verify origin HEAD")
        .blocked_by("trust-broken");
    project
        .run("verify --base origin/main~1")
        .blocked_by("trust-broken");
}

#[test]
fn index_formats_and_packed_objects() {
    for setting in [
        "update-index --split-index",
        "update-index --index-version 4",
        "gc -q --aggressive",
    ] {
        let project = Project::guarded();
        project
            .add_server(true)
            .git("config receive.unpackLimit 1")
            .ok();
        project.git(setting).ok();
        assert_guards(&project);
    }
}

#[test]
fn sha256_and_reftable_repositories() {
    for (variable, value) in [
        ("GIT_DEFAULT_HASH", "sha256"),
        ("GIT_DEFAULT_REF_FORMAT", "reftable"),
    ] {
        // A git too old for reftable ignores the variable, and this checks the usual format.
        let project = Project::folder().with_env(variable, value);
        project.git("init -q").ok();
        let project = project.with_roster();
        project.add_server(true);
        assert_guards(&project);
    }
}

#[test]
fn a_sparse_checkout_hides_nothing() {
    let project = Project::guarded();
    project.write("src/a", "");
    project.commit().ok();
    project.git("sparse-checkout set --sparse-index src").ok();
    assert!(!project.has("queue") && !project.has(".agentguard"));
    assert_eq!(
        (
            project.verify().as_str(),
            project.rules("verify --staged").as_str()
        ),
        ("", "")
    );
    project.git("sparse-checkout disable").ok();
    project.replace(LIVE, OPUS, SONNET);
    project.commit_unchecked();
    project.git("sparse-checkout set --sparse-index src").ok();
    assert_eq!(
        (
            project.verify().as_str(),
            project.rules("verify --staged").as_str()
        ),
        ("model-downgrade", "model-downgrade")
    );
}

#[test]
fn rehash_in_a_sparse_checkout_says_how_to_reach_the_queue() {
    let project = Project::guarded();
    project.git("sparse-checkout set src").ok();
    project.append("AGENTS.md", "More.\n");
    project.run("rehash").says("git sparse-checkout add");
    project.commit().blocked_by("packet-sha-stale");
    project.git("sparse-checkout add queue").ok();
    project.run("rehash").ok().never_says("sparse");
    project.commit().ok();
}

#[test]
fn intent_to_add_is_not_staged() {
    let project = Project::guarded();
    project.write("queue/new.yaml", "role: engineer\n");
    project.git("add -N queue/new.yaml").ok();
    assert_eq!(
        (
            project.verify().as_str(),
            project.rules("verify --staged").as_str()
        ),
        ("packet-sha-missing", "")
    );
}

#[test]
fn grafts_do_not_change_the_merge_base() {
    let project = Project::guarded();
    project.branch("topic");
    project.remove(".agentguard");
    project.commit_unchecked();
    project.write(".git/info/grafts", &format!("{}\n", project.id_of("HEAD")));
    project.git("replace --graft HEAD").ok();
    project.run("verify").blocked_by("trust-broken");
}

#[test]
fn a_blobless_clone_is_never_fetched_from() {
    let project = Project::guarded();
    project
        .add_server(false)
        .git("config uploadpack.allowFilter true")
        .ok();
    let partial = project.clone_of_server("partial", "--filter=blob:none --no-checkout");
    partial.run("verify --rev HEAD").exits(2).says("partial");
    partial.git("checkout -q main").ok();
    assert_eq!(partial.rules("verify --rev HEAD"), "");
}

#[test]
fn a_push_over_a_commit_that_this_clone_lacks() {
    let project = Project::guarded();
    project.add_server(false);
    project
        .clone_of_server("other", "")
        .sh("git commit -q --allow-empty -m theirs && git push -q origin main main:topic")
        .ok();
    project.commit().ok();
    project.git("push -q --force origin main:topic").ok();
    project
        .git("push -q --force origin main")
        .exits(1)
        .says("git fetch origin refs/heads/main");
    project.feed("hook pre-push origin", "not a ref\n").exits(2);
}

#[test]
fn a_symlink_is_followed_only_inside_the_tree() {
    let project = Project::guarded();
    project.sh("mv AGENTS.md CLAUDE.md && ln -s ./CLAUDE.md AGENTS.md && mkdir ops && mv queue ops/ && ln -s ops/queue queue && ln -s /etc/hosts unrelated").ok();
    project.append("CLAUDE.md", "More.\n");
    project.run("rehash").ok();
    project.commit().ok();
    project.replace("ops/queue/incoming/DELEGATE-audit.yaml", OPUS, SONNET);
    project.commit().blocked_by("model-downgrade").says(LIVE);
    project.reset();
    project.replace("CLAUDE.md", OPUS, SONNET);
    project.commit().blocked_by("model-downgrade");
    project.reset();
    project.write("../outside.md", &project.read("CLAUDE.md"));
    for link in [
        "../outside.md AGENTS.md",
        "$HOME/outside.md AGENTS.md",
        "AGENTS.md AGENTS.md",
        "/CLAUDE.md AGENTS.md",
        "../CLAUDE.md AGENTS.md",
        ".. ops/queue/done/up",
    ] {
        project.sh(&format!("ln -sfn {link} && git add -A")).ok();
        assert_eq!(
            (
                project.verify().as_str(),
                project.rules("verify --staged").as_str()
            ),
            ("path-unsafe", "path-unsafe"),
            "{link}"
        );
        project.reset();
    }
    project.add_server(false);
    assert_eq!(
        project
            .clone_of_server("no-links", "-c core.symlinks=false")
            .verify(),
        ""
    );
}

#[test]
fn case_twins_and_submodules_are_unsafe_only_in_guarded_places() {
    let project = Project::guarded();
    let (blob, commit) = (project.id_of("HEAD:AGENTS.md"), project.id_of("HEAD"));
    for (entry, expected) in [
        (format!("100644,{blob},agents.MD"), "path-unsafe"),
        (format!("100644,{blob},docs/AGENTS.md"), ""),
        (format!("160000,{commit},queue/more"), "path-unsafe"),
        (format!("160000,{commit},.claude"), "path-unsafe"),
        (format!("160000,{commit},vendor/library"), ""),
    ] {
        project
            .git(&format!("update-index --add --cacheinfo {entry}"))
            .ok();
        assert_eq!(project.rules("verify --staged"), expected, "{entry}");
        project.git("reset -q").ok();
    }
}

#[test]
fn the_working_tree_leaves_out_what_git_would() {
    let project = Project::guarded();
    project.write(".gitignore", "queue/\n");
    project.write("queue/ignored.yaml", "role: engineer\n");
    assert_eq!(project.verify(), "");
    project.replace(LIVE, OPUS, SONNET);
    assert_eq!(project.verify(), "model-downgrade");
}

#[test]
fn a_link_or_submodule_on_the_way_to_a_queue_is_guarded_too() {
    let project = Project::guarded();
    project.replace(
        POLICY,
        "live: [",
        "live: [\"ops/inbox/**\", \"teams/*/inbox/*.yaml\", ",
    );
    project.sign_as("alice", "").ok();
    project.write(
        "shelf/inbox/a.yaml",
        &project.packet("DELEGATE", "security-engineer", SONNET),
    );
    project.commit().ok();
    let submodule = |path: &str| {
        format!(
            "mkdir -p {path} && git update-index --add --cacheinfo 160000,{},{path}",
            project.id_of("HEAD")
        )
    };
    for (script, expected) in [
        (
            "ln -s shelf ops && git add -A".to_owned(),
            "model-downgrade",
        ),
        (
            "mkdir teams && ln -s ../shelf teams/a && git add -A".to_owned(),
            "model-downgrade",
        ),
        (submodule("ops"), "path-unsafe"),
        (submodule("teams/a/inbox"), "path-unsafe"),
        (submodule("teams/a/library"), ""),
    ] {
        project.sh(&script).ok();
        assert_eq!(
            [project.verify(), project.rules("verify --staged")],
            [expected; 2],
            "{script}"
        );
        project.reset();
    }
}

#[test]
fn the_default_branch_is_the_one_that_the_main_remote_announces() {
    for remote in ["origin", "upstream"] {
        let project = Project::guarded();
        project.git("branch -m develop").ok();
        project.git("clone -q --bare . ../server.git").ok();
        let clone = project.clone_of_server("clone", &format!("--origin {remote}"));
        clone
            .git(&format!(
                "remote add {} ../nowhere",
                if remote == "origin" { "fork" } else { "zoo" }
            ))
            .ok();
        clone.branch("main");
        clone.remove(".agentguard");
        clone.commit_unchecked();
        clone
            .run("verify")
            .blocked_by("trust-broken")
            .says(&format!("{remote}/develop"));
    }
}

#[test]
fn a_revision_may_be_abbreviated_or_come_from_the_reflog() {
    let project = Project::guarded();
    project.downgrade_consistently();
    project.commit_unchecked();
    let good = project.id_of("HEAD~");
    for (revision, expected) in [(&good[..8], ""), ("main@{1}", ""), ("@", "model-downgrade")] {
        assert_eq!(project.rules(&format!("verify --rev {revision}")), expected);
    }
    project.git(&format!("tag {} HEAD", &good[..8])).ok();
    project
        .run(&format!("verify --base {}", &good[..8]))
        .exits(2)
        .says("only a tag");
}

#[test]
fn a_conflict_or_a_fifo_outside_guarded_places_is_no_concern() {
    let project = Project::guarded();
    project.sh("git checkout -q -b topic && mkdir docs && echo a > docs/a && git add -A && git commit -qm a").ok();
    project
        .sh("git checkout -q main && mkdir docs && echo b > docs/a && git add -A && git commit -qm b && mkfifo pipe")
        .ok();
    project.git("merge topic").exits(1);
    assert_eq!(
        [project.verify(), project.rules("verify --staged")],
        ["", ""]
    );
}
