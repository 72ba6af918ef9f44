//! A checkout must write the bytes that were checked: attributes, and trees that git would not
//! write.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;

const DEFINITION: &str = ".claude/agents/engineer.md";

fn hosted() -> Project {
    let project = Project::signed_with(&[
        ("AGENTS.md", ROSTER),
        (DEFINITION, &agent("engineer", "model: claude-opus-4-7")),
        ("shelf/settings.json", "{}"),
        ("prompts/a.txt", "Be careful.\n"),
        ("agents/logo.png", ""),
    ]);
    project.replace(POLICY, "pin: []", "pin: [prompts]");
    project.replace(POLICY, "definitions: []", "definitions: [agents]");
    project.approve().ok();
    project
        .sh("ln -s ../shelf/settings.json .claude/settings.json")
        .ok();
    project.commit().ok();
    project.add_server(true);
    project
}

#[test]
fn attributes_that_convert_a_guarded_file_are_unsafe_and_others_pass() {
    let project = hosted();
    let top = |text: &str| vec![(".gitattributes", text.to_owned())];
    let both = |outer: &str, inner: &str| {
        vec![
            (".gitattributes", outer.to_owned()),
            (".claude/.gitattributes", inner.to_owned()),
        ]
    };
    let unsafe_cases = [
        top("AGENTS.md working-tree-encoding=UTF-16"),
        top("*.md ident"),
        top("\u{FEFF}SPEC.md\tfilter=swap\r\n"),
        top(".claude/** filter=lfs"),
        top("agents.MD ident"),
        top("\"\\101GENTS.md\" ident"),
        top("\"AGENTS.md\\000x\" ident"),
        top("AGENTS.md ident\0x"),
        top(&format!("{}AGENTS.md ident", "**/".repeat(80))),
        top(".cl**/engineer.md ident"),
        top("[attr]outer inner\n[attr]inner ident\nAGENTS.md outer"),
        top("[attr]binary ident\nAGENTS.md binary"),
        top("\"[attr] odd more\" ident\nAGENTS.md odd"),
        top("[attr]builtin_odd ident\nAGENTS.md builtin_odd"),
        top("shelf/* ident"),
        top("prompts/* filter=swap"),
        top(".agents_verification_sha ident"),
        top("*.sig ident"),
        top("AGENTS.md ident\nagents.md -ident"),
        top("AGENTS.md ident\nAGENTS.md -ident bad/name"),
        top(&format!(
            "AGENTS.md ident\nAGENTS.md -ident {}",
            "x".repeat(2100)
        )),
        both("[attr]odd working-tree-encoding=UTF-7", "agents/* odd"),
        both("engineer.md ident", "\u{FEFF}engineer.md -ident"),
        both("engineer.md ident", "#\0\nengineer.md -ident"),
        vec![("shelf/.gitattributes", "*.json ident".to_owned())],
        vec![(".Claude/.GITATTRIBUTES", "*.md ident".to_owned())],
    ];
    for files in unsafe_cases {
        files
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        assert_eq!(project.verify(), "path-unsafe", "{files:?}");
        // Git itself refuses to add a file that is not in its stated encoding.
        files
            .iter()
            .for_each(|(path, _)| drop(project.sh(&format!("git update-index --add {path}")).ok()));
        project.git("commit -qm change").blocked_by("path-unsafe");
        project.git("commit -qm change --no-verify").ok();
        project.git("push -q").blocked_by("path-unsafe");
        project.git("push -q --no-verify").blocked_by("path-unsafe");
        files.iter().for_each(|(path, _)| project.remove(path));
        project
            .sh("git reset -q origin/main && git clean -qfd")
            .ok();
    }
    for files in [
        top("* text=auto eol=crlf\n*.md diff=markdown linguist-documentation"),
        top(
            "*.png filter=lfs -text\n*.c ident\n*.ps1 working-tree-encoding=UTF-16\ndocs/*.md ident",
        ),
        top("prompts/** filter=lfs diff=lfs merge=lfs -text"),
        top("agents/*.png filter=lfs"),
        top("* working-tree-encoding=UTF-8 filter=\n# *.md ident\n!*.md ident\n.claude/ ident"),
        top("[attr]odd ident\n*.c odd\n*.md -odd"),
        top("*.md ident\r\n*.md !ident\r\n"),
        both(".claude/** filter=swap", "* -filter"),
        vec![("docs/.gitattributes", "* ident".to_owned())],
    ] {
        files
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        assert_eq!(project.verify(), "", "{files:?}");
        project.commit().ok();
        project.git("push -q").ok();
        files.iter().for_each(|(path, _)| project.remove(path));
    }
    project.sh("ln -s 'AGENTS.md ident' .gitattributes").ok();
    project
        .commit()
        .blocked_by("path-unsafe")
        .says(".gitattributes:1:1")
        .says("into AGENTS.md");
}

/// Real git is the oracle. Every line here is in a form that all its versions read alike.
#[test]
fn a_guarded_file_is_unsafe_exactly_when_git_would_convert_it() {
    let project = Project::signed_with(&[(DEFINITION, &agent("engineer", "model: opus"))]);
    let patterns = vec![
        "*.md",
        "e*r.md",
        "/*.md",
        "agents/*",
        "**/agents/*.md",
        "/.claude/**/e*",
        "*/*.md",
        "agents",
        "?.md",
    ];
    let attributes = vec![
        "ident",
        "-ident",
        "!ident",
        "filter=x",
        "-filter",
        "text",
        "odd",
        "ident -ident",
    ];
    let line = (
        0..3_usize,
        prop::sample::select(patterns),
        prop::sample::select(attributes),
    );
    let config = Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    };
    let converted = std::cell::Cell::new(0);
    let outcome = TestRunner::new(config).run(&prop::collection::vec(line, 1..6), |lines| {
        let mut files = [
            "[attr]odd filter=y\n".to_owned(),
            String::new(),
            String::new(),
        ];
        lines
            .iter()
            .for_each(|(depth, pattern, set)| files[*depth] += &format!("{pattern} {set}\n"));
        for (folder, text) in ["", ".claude/", ".claude/agents/"].iter().zip(&files) {
            project.write(&format!("{folder}.gitattributes"), text);
        }
        let said = project
            .git(&format!("check-attr ident filter -- {DEFINITION}"))
            .ok()
            .stdout;
        let converts = said
            .lines()
            .any(|line| !line.ends_with(": unset") && !line.ends_with(": unspecified"));
        converted.set(converted.get() + usize::from(converts));
        prop_assert_eq!(project.verify(), if converts { "path-unsafe" } else { "" });
        Ok(())
    });
    outcome.unwrap();
    assert!(
        (10..50).contains(&converted.get()),
        "both answers must come up: {converted:?}"
    );
}

#[test]
fn trees_that_git_would_not_write_are_unsafe() {
    let project = hosted();
    let weak = project.store("blob", br#"{"model": "haiku"}"#);
    let folder =
        |name: &str, id: &str| project.raw_tree(&[("100644".into(), name.into(), id.into())]);
    let attributes = project.store("blob", b"*.md ident");
    let unsorted =
        project.raw_tree(&["b", "a"].map(|name| ("100644".into(), name.into(), weak.clone())));
    for (mode, name, id, expected) in [
        ("100644", "shelf/settings.json", &weak, "path-unsafe"),
        (
            "100644",
            ".claude/.gitattributes",
            &attributes,
            "path-unsafe",
        ),
        (
            "040000",
            "shelf",
            &folder("settings.json", &weak),
            "path-unsafe",
        ),
        ("100644", "shelf", &weak, "path-unsafe"),
        ("100644", ".claude", &weak, "path-unsafe"),
        ("040000", "SPEC.md", &folder("a", &weak), "path-unsafe"),
        ("040000", "docs", &unsorted, "path-unsafe"),
        (
            "040000",
            "Shelf",
            &folder("settings.json", &weak),
            "path-unsafe",
        ),
        ("040000", "spec.md", &folder("a", &weak), "path-unsafe"),
        ("040000", "shelves", &folder("settings.json", &weak), ""),
        ("100644", "shelf.json", &weak, ""),
    ] {
        let commit = project.commit_with_entry(mode, name, id);
        assert_eq!(
            project.rules(&format!("verify --rev {commit}")),
            expected,
            "{name}"
        );
        let pushed = project.git(&format!("push -qf --no-verify origin {commit}:main"));
        assert_eq!(
            pushed.code == 0,
            expected.is_empty(),
            "{name}: {}",
            pushed.text()
        );
    }
}

#[test]
fn a_twin_of_a_symlinks_target_is_unsafe_unless_git_ignores_it() {
    for (target, twin) in [
        ("shelf/real.md", "shelf/REAL.md"),
        ("caf\u{E9}.md", "cafe\u{301}.md"),
    ] {
        let project = Project::signed_with(&[("AGENTS.md", ROSTER)]);
        project.write(target, ROSTER);
        project.sh(&format!("ln -sf {target} AGENTS.md")).ok();
        project.commit().ok();
        project.write(twin, &ROSTER.replace(OPUS, SONNET));
        project.write(".gitignore", twin);
        assert_eq!(project.verify(), "");
        project.remove(".gitignore");
        project
            .commit()
            .blocked_by("path-unsafe")
            .says("differ only by case or accents");
    }
}
