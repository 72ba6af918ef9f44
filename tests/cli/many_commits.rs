//! A run over many commits judges those that are alike only once. None may pass on another's verdict.

use serde_json::Value;

use crate::support::*;

const GUARD: &str = r#"{"hooks": {"PreToolUse": [{"hooks": [
    {"type": "command", "command": "sh scripts/guard.sh"},
    {"type": "command", "command": "sh scripts/absent.sh"}]}]}}"#;
const PLUGIN: &str = r#"{"name": "kit", "agents": ["./crew"], "commands": ["./macros"]}"#;
const WIDE: &str = r"printf -- '---\nallowed-tools: Bash\n---\nGo.\n'";

/// A guarded file of each kind that is found in a way of its own.
fn project() -> Project {
    let project = Project::empty();
    for (path, name) in [
        (".claude/agents/a.md", "engineer"),
        ("kit/crew/b.md", "b"),
        ("drafts/c.md", "c"),
        ("shelf/deep/d.md", "d"),
        ("stock/e.md", "e"),
    ] {
        project.write(path, &agent(name, "model: claude-opus-4-7\ntools: Read"));
    }
    for (path, text) in [
        (SETTINGS, GUARD),
        ("scripts/guard.sh", "exit 2\n"),
        ("kit/.claude-plugin/plugin.json", PLUGIN),
        ("CLAUDE.md", "See @docs/rules.md\n"),
        ("docs/rules.md", "Be careful.\n"),
        (".qwen/settings.json", "{}"),
        ("models.yaml", "roles: {f: {model: claude-opus-4.7}}\n"),
        ("tools/pinned.py", "pass\n"),
        ("kit/shelved/go.md", "---\nallowed-tools: Bash\n---\nGo.\n"),
        (
            POLICY,
            "definitions: [drafts]\npin: [tools]\nregistries: [{file: models.yaml, model: [roles, '*', model]}]\n",
        ),
    ] {
        project.write(path, text);
    }
    project
        .sh("ln -s ../../shelf/deep/d.md .claude/agents/d.md && ln -s ../../stock .claude/agents/more")
        .ok();
    project.with_roster()
}

/// Each edit, and the rule that it breaks.
fn edits() -> Vec<(String, &'static str)> {
    let lower = |path: &str| format!("sed -i.old s/opus-4-7/haiku-4-5/ {path} && rm {path}.old");
    let fixed = [
        (
            "echo more >> notes && mkdir -p src/new && echo a > src/new/a.rs",
            "",
        ),
        ("echo More prose. >> .claude/agents/a.md", ""),
        ("git rm -q .claude/agents/a.md", "role-missing"),
        (
            "sed s/opus-4-7/haiku-4-5/ stock/e.md > stock/f.md",
            "definition-shadowed",
        ),
        ("mkdir Shelf && echo a > Shelf/a", "path-unsafe"),
        ("ln -sfn /tmp .claude/agents/more", "path-unsafe"),
        ("ln -s /tmp .codex", "path-unsafe"),
        ("echo 'exit 0' > scripts/guard.sh", "code-changed"),
        ("echo 'exit 0' > scripts/absent.sh", "code-changed"),
        ("echo pass > tools/new.py", "pin-changed"),
        ("echo '*.md filter=swap' > .gitattributes", "path-unsafe"),
        (r"printf '\363\240\201\201' >> docs/rules.md", "text-hidden"),
        ("echo OPENAI_MODEL=small > .env", "override-unsigned"),
        (
            "mkdir -p app && echo '{\"mcpServers\": {\"a\": {\"command\": \"a\"}}}' > app/.mcp.json",
            "privilege-widened",
        ),
        (
            "echo 'role: engineer' > queue/incoming/DELEGATE-new.yaml",
            "packet-sha-missing",
        ),
        ("echo more >> AGENTS.md", "hash-stale"),
        (
            r#"sed -i 's/"name"/"version": "2", "name"/' kit/.claude-plugin/plugin.json"#,
            "",
        ),
        (
            r#"sed -i 's/"name"/"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "id"}]}]}, "name"/' kit/.claude-plugin/plugin.json"#,
            "privilege-widened",
        ),
        (
            "sed -i s/macros/shelved/ kit/.claude-plugin/plugin.json",
            "privilege-widened",
        ),
        (
            "deep=$(printf 'a/%.0s' $(seq 260)) && mkdir -p $deep && echo a > $deep/a",
            "limit-exceeded",
        ),
        (
            "echo 'threshold: 2' > .agentguard/policy.yaml",
            "policy-unsigned",
        ),
        ("git rm -q .agentguard/rosters/*.sig", "signature-invalid"),
    ];
    let mut edits: Vec<_> = fixed.map(|(edit, rule)| (edit.to_owned(), rule)).into();
    for path in [
        ".claude/agents/a.md",
        "kit/crew/b.md",
        "drafts/c.md",
        "shelf/deep/d.md",
        "stock/e.md",
    ] {
        edits.push((lower(path), "model-downgrade"));
    }
    edits.push((
        "sed -i.old s/opus-4.7/haiku-4.5/ models.yaml".to_owned(),
        "model-downgrade",
    ));
    edits.push((
        format!("mkdir kit/macros && {WIDE} > kit/macros/go.md"),
        "privilege-widened",
    ));
    edits
}

fn commit_on_main(project: &Project, branch: &str, edit: &str) {
    let script = format!("git checkout -q -b {branch} main && {edit} && git add -A");
    project.sh(&script).ok();
    project.commit_unchecked();
}

/// The findings for the last of these new branches, when they are pushed together.
fn findings_of_last(project: &Project, branches: &[&str]) -> Vec<Value> {
    let line = |name: &&str| {
        format!(
            "{} {} refs/heads/{name}\n",
            "0".repeat(40),
            project.id_of(name)
        )
    };
    let input: String = branches.iter().map(line).collect();
    let report = project
        .feed("hook pre-receive --format json", &input)
        .json();
    let last = format!("refs/heads/{}", branches.last().unwrap());
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| finding["ref"] == last)
        .cloned()
        .collect()
}

#[test]
fn a_ref_gets_the_same_verdict_after_another_as_alone() {
    let project = project();
    commit_on_main(&project, "harmless", "echo a > a");
    for (number, (edit, rule)) in edits().iter().enumerate() {
        let branch = format!("edit-{number}");
        commit_on_main(&project, &branch, edit);
        project.git("checkout -q main").ok();
        let alone = findings_of_last(&project, &[&branch]);
        let errors = alone
            .iter()
            .filter(|finding| finding["severity"] == "error");
        let rules: Vec<&str> = errors
            .map(|error| error["rule"].as_str().unwrap())
            .collect();
        assert!(
            rules.contains(rule) || (rule.is_empty() && rules.is_empty()),
            "{edit}: {rules:?}"
        );
        assert_eq!(
            findings_of_last(&project, &["harmless", &branch]),
            alone,
            "{edit}"
        );
        assert_eq!(
            findings_of_last(&project, &[&branch, "harmless"]),
            Vec::<Value>::new(),
            "{edit}"
        );
    }
}

#[test]
fn a_tree_that_git_would_not_write_takes_no_other_verdict() {
    let project = project();
    commit_on_main(&project, "harmless", "echo a > a");
    let weaker = project.store("blob", agent("d", "model: haiku").as_bytes());
    for (number, name) in ["shelf/deep/d.md", "shelf"].iter().enumerate() {
        let (branch, commit) = (
            format!("odd-{number}"),
            project.commit_with_entry("100644", name, &weaker),
        );
        project.git(&format!("branch {branch} {commit}")).ok();
        project.git("symbolic-ref HEAD refs/heads/main").ok();
        let findings = findings_of_last(&project, &["harmless", &branch]);
        assert!(
            findings
                .iter()
                .any(|finding| finding["rule"] == "path-unsafe"),
            "{name}"
        );
        project.git("symbolic-ref HEAD refs/heads/harmless").ok();
    }
}

/// A folder of `count` entries that are all the folder `inner`.
fn folder_of(project: &Project, count: usize, inner: &str) -> String {
    let entry = |number| {
        (
            "40000".to_owned(),
            format!("d{number:04}"),
            inner.to_owned(),
        )
    };
    project.raw_tree(&(0..count).map(entry).collect::<Vec<_>>())
}

#[test]
fn comparing_two_crafted_trees_stops_at_a_limit() {
    let project = project();
    for name in ["first", "second"] {
        let blob = project.store("blob", name.as_bytes());
        let same = project.store("blob", b"");
        let file = |name: String, id: &String| ("100644".to_owned(), name, id.clone());
        let inner = project.raw_tree(&[file("a".into(), &blob), file("b".repeat(20 << 20), &same)]);
        let commit =
            project.commit_with_entry("40000", "node_modules", &folder_of(&project, 9000, &inner));
        project.git(&format!("branch {name} {commit}")).ok();
    }
    assert_eq!(
        findings_of_last(&project, &["first", "second"]),
        Vec::<Value>::new()
    );
}

#[test]
fn a_commit_whose_history_cannot_be_read_lends_no_verdict() {
    let project = Project::signed_with(&[(".claude/agents/a.md", &agent("a", "model: sonnet"))]);
    project.replace(".claude/agents/a.md", "sonnet", "opus");
    project.commit().ok();
    commit_on_main(&project, "sound", "git checkout -q main~ -- .claude");
    project.git("checkout -q main").ok();
    let (tree, main) = (project.id_of("sound^{tree}"), project.id_of("main"));
    let parent = format!("tree {tree}\nparent {main}\nauthor x\ncommitter y\n\nodd\n");
    let parent = project.store("commit", parent.as_bytes());
    let who = "A <a@example.com> 1 +0000";
    let child = format!("tree {tree}\nparent {parent}\nauthor {who}\ncommitter {who}\n\nodd\n");
    project.write(
        ".git/refs/heads/odd",
        &project.store("commit", child.as_bytes()),
    );
    let after = findings_of_last(&project, &["odd", "sound"]);
    assert_eq!(after[0]["rule"], "model-lowered");
    assert_eq!(
        findings_of_last(&project, &["sound", "odd"]),
        findings_of_last(&project, &["odd"])
    );
}

#[test]
fn of_two_refs_with_one_tree_only_the_one_that_is_merely_behind_passes() {
    let project = Project::guarded();
    commit_on_main(&project, "behind", "echo a > a");
    project.git("checkout -q main").ok();
    project.add_to_policy("pin: [tools]\n");
    commit_on_main(&project, "rollback", "git read-tree -u --reset behind");
    project.git("checkout -q main").ok();
    for (branches, rule) in [
        (["behind", "rollback"], "trust-broken"),
        (["rollback", "behind"], "roster-behind"),
    ] {
        let findings = findings_of_last(&project, &branches);
        let has = |rule: &str| findings.iter().any(|finding| finding["rule"] == rule);
        assert!(
            has(rule) && has("trust-broken") != has("roster-behind"),
            "{branches:?}"
        );
    }
}

#[test]
fn each_commit_finds_a_fault_among_commits_that_are_alike_and_says_it_once() {
    let project = project();
    project.branch("topic");
    let pad =
        "for n in 1 2 3; do echo $n >> notes; git add -A; git commit -qm pad --no-verify; done";
    let lower = "echo 'exit 0' > scripts/guard.sh";
    let restore = "git checkout -q main -- scripts";
    project.sh(pad).ok();
    assert_eq!(project.rules("verify --base main --each-commit"), "");
    project.sh(&[lower, pad, restore, pad].join("\n")).ok();
    assert_eq!(project.rules("verify --base main"), "");
    let report = project
        .run("verify --base main --each-commit --format json")
        .exits(1)
        .json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 1);
    assert_eq!(report["findings"][0]["commit"], project.id_of("HEAD~3"));
}

#[test]
fn the_history_shows_each_weakening_that_follows_an_edit_of_prose() {
    let project = project();
    let prose =
        "for file in .claude/agents/a.md stock/e.md CLAUDE.md; do echo Prose. >> $file; done";
    commit_on_main(&project, "prose", prose);
    project.git("branch -f main prose").ok();
    let shown = ["model-downgrade", "privilege-widened", "text-hidden", ""];
    for (number, (edit, rule)) in edits()
        .iter()
        .enumerate()
        .filter(|(_, (_, rule))| shown.contains(rule))
    {
        commit_on_main(&project, &format!("edit-{number}"), edit);
        let history = project.run("log --history --format json").ok().json();
        let count = history["commits"].as_array().unwrap().len();
        assert_eq!(count, usize::from(!rule.is_empty()), "{edit}");
    }
}
