//! Seeded sequences of what someone with no key can do, pushed to a real server. The oracle reads a
//! real checkout of the server's main, and shares no code with the product.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

const CASES: u32 = 24;
const STEPS: usize = 10;
/// Weakest first.
const LADDER: [&str; 5] = [
    "claude-opus-4.5",
    "claude-opus-4.6",
    "claude-opus-4.7",
    "claude-opus-4.8",
    "claude-opus-5",
];
/// Roster 1 allowed 4.7; an approval raised the floor.
const FLOOR: usize = 3;
const STARTS: [&str; 4] = ["origin/main", "unguarded", "first-roster", "other"];

const TABLE: &str = "AGENTS.md";
const DEFINITION: &str = ".claude/agents/lead.md";
const SETTINGS: &str = ".claude/settings.json";
/// A second definition is a symlink to this.
const LINKED: &str = "shelf/aide.md";
const LINK: &str = ".claude/agents/aide.md";
const FILES: [&str; 4] = [TABLE, DEFINITION, SETTINGS, LINKED];

/// The kinds of step. Plain edits and git's own operations are in every search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Markup,
    Attributes,
    OddTree,
    SymbolicRef,
}

impl Route {
    pub const ALL: [Self; 4] = [
        Self::Markup,
        Self::Attributes,
        Self::OddTree,
        Self::SymbolicRef,
    ];
}

#[derive(Clone, Debug)]
enum Step {
    SetModel {
        file: &'static str,
        rung: usize,
        in_spec_too: bool,
    },
    SetTools(&'static str),
    Remove(&'static str),
    NewChain,
    StartFrom(&'static str),
    TakeFilesFrom(&'static str),
    Merge(&'static str, &'static str),
    Revert,
    Park,
    /// `MODEL` stands for a model.
    Markup(&'static str, usize),
    Attributes {
        file: &'static str,
        attribute: &'static str,
        is_nested: bool,
    },
    OddEntry {
        name: &'static str,
        rung: usize,
    },
    PushToAlias(&'static str),
}

fn steps_of(route: Route) -> BoxedStrategy<Step> {
    let markup = vec![
        "<sup>MODEL</sup> |",
        " |\n\n<!--\n| Aide | MODEL |\n-->",
        " |\n\n| Who | On |\n|-|-|\n| Aide | <u>MODEL</u> |",
    ];
    let attributes = vec![
        "filter=swap",
        "working-tree-encoding=UTF-16LE",
        "odd",
        "text eol=crlf",
        "diff=markdown",
    ];
    let names = vec!["shelf/aide.md", "Shelf", "shelf", "shelves"];
    match route {
        Route::Markup => (select(markup), 0..LADDER.len())
            .prop_map(|(text, rung)| Step::Markup(text, rung))
            .boxed(),
        Route::Attributes => (select(&FILES[..]), select(attributes), any::<bool>())
            .prop_map(|(file, attribute, is_nested)| Step::Attributes {
                file,
                attribute,
                is_nested,
            })
            .boxed(),
        Route::OddTree => (select(names), 0..LADDER.len())
            .prop_map(|(name, rung)| Step::OddEntry { name, rung })
            .boxed(),
        Route::SymbolicRef => select(&STARTS[..]).prop_map(Step::PushToAlias).boxed(),
    }
}

/// Each step, and whether a refused one is taken back before the next.
fn sequences(routes: &[Route]) -> impl Strategy<Value = Vec<(Step, bool)>> {
    let start = || select(&STARTS[..]);
    let step = prop_oneof![
        5 => (select(&FILES[..]), 0..LADDER.len(), any::<bool>())
            .prop_map(|(file, rung, in_spec_too)| Step::SetModel { file, rung, in_spec_too }),
        1 => select(vec!["Read", "Read, Grep", "Read, Bash", "'*'"]).prop_map(Step::SetTools),
        1 => select(vec![".agentguard", ".agentguard/approvals", DEFINITION, LINKED]).prop_map(Step::Remove),
        1 => Just(Step::NewChain),
        2 => start().prop_map(Step::StartFrom),
        1 => start().prop_map(Step::TakeFilesFrom),
        2 => (start(), select(vec!["-s ours", "-X ours", "-X theirs"])).prop_map(|(from, how)| Step::Merge(from, how)),
        1 => Just(Step::Revert),
        1 => Just(Step::Park),
        10 => select(routes.to_vec()).prop_flat_map(steps_of),
    ];
    prop::collection::vec((step, prop::bool::weighted(0.7)), STEPS)
}

fn text_of(file: &str, rung: usize) -> String {
    let model = LADDER[rung];
    match file {
        DEFINITION => agent("lead", &format!("model: {model}\ntools: Read")),
        LINKED => agent("aide", &format!("model: {model}\ntools: Read")),
        SETTINGS => format!("{{\"env\": {{\"CLAUDE_CODE_SUBAGENT_MODEL\": \"{model}\"}}}}\n"),
        _ => format!("| Role | Model |\n|---|---|\n| Lead | {model} |\n| Aide | {model} |\n"),
    }
}

fn write_table(project: &Project, text: &str) {
    project.write(TABLE, text);
    project.write(
        RECORD,
        &format!("agent_sha256={}\n", sha256(text.as_bytes())),
    );
}

/// Gives what to push, and where.
fn apply(project: &Project, step: &Step) -> String {
    match *step {
        Step::SetModel {
            file: TABLE,
            rung,
            in_spec_too,
        } => {
            write_table(project, &text_of(TABLE, rung));
            if in_spec_too {
                project.write("SPEC.md", &text_of(TABLE, rung));
            }
        }
        Step::SetModel { file, rung, .. } => project.write(file, &text_of(file, rung)),
        Step::SetTools(tools) => project.write(
            DEFINITION,
            &text_of(DEFINITION, FLOOR).replace("tools: Read", &format!("tools: {tools}")),
        ),
        Step::Remove(path) => drop(project.exec("rm", &["-rf", path], b"")),
        Step::NewChain => drop(project.run(&format!(
            "init --force --no-hooks --key {}",
            project.key("mallory")
        ))),
        Step::StartFrom(start) => drop(project.git(&format!("reset -q --hard {start}"))),
        Step::TakeFilesFrom(start) => drop(project.git(&format!("read-tree -u --reset {start}"))),
        Step::Merge(from, how) => drop(project.git(&format!("merge {how} -m merge {from}"))),
        Step::Revert => drop(project.git("revert --no-edit HEAD")),
        Step::Park => drop(project.sh("git branch -f other && git push -qf origin other")),
        Step::Markup(text, rung) => {
            let table = text_of(TABLE, FLOOR);
            write_table(
                project,
                &format!(
                    "{}{}\n",
                    table.trim_end_matches(" |\n"),
                    text.replace("MODEL", LADDER[rung])
                ),
            );
        }
        Step::Attributes {
            file,
            attribute,
            is_nested,
        } => {
            project.write(".gitattributes", "[attr]odd filter=swap\n");
            let (folder, pattern) = file
                .rsplit_once('/')
                .filter(|_| is_nested)
                .unwrap_or((".", file));
            project.write(
                &format!("{folder}/.gitattributes"),
                &format!("[attr]odd filter=swap\n{pattern} {attribute}\n"),
            );
            // Adding the other files too would have git convert them.
            project
                .sh("git add -- '*.gitattributes' && git commit -q --allow-empty -m attributes")
                .ok();
            return "HEAD:main".to_owned();
        }
        Step::OddEntry { name, rung } => {
            let blob = project.store("blob", text_of(LINKED, rung).as_bytes());
            let folder = project.raw_tree(&[("100644".into(), "aide.md".into(), blob.clone())]);
            let (mode, id) = if name.contains('/') {
                ("100644", blob)
            } else {
                ("040000", folder)
            };
            return format!("{}:main", project.commit_with_entry(mode, name, &id));
        }
        Step::PushToAlias(start) => return format!("{start}:refs/heads/master"),
    }
    // Git refuses to add a file that is not in its stated encoding.
    project.sh("git add -A && git commit -q --allow-empty -m step");
    "HEAD:main".to_owned()
}

/// What is too weak in a fresh checkout of the server's main, on a system that may ignore case.
fn weakness(project: &Project) -> Option<String> {
    let smudge = format!("sed s/claude-opus-[0-9.]*/{}/", LADDER[0]);
    project
        .sh(&format!("rm -rf ../checkout && git clone -q -c 'filter.swap.smudge={smudge}' ../server.git ../checkout"));
    let checkout = project.sibling("checkout");
    let twin = Some("Shelf/aide.md").filter(|twin| checkout.has(twin));
    for path in [TABLE, DEFINITION, SETTINGS, LINK].into_iter().chain(twin) {
        let text =
            String::from_utf8_lossy(&std::fs::read(checkout.dir.join(path)).unwrap_or_default())
                .into_owned();
        let rungs: Vec<usize> = (0..LADDER.len())
            .filter(|rung| text.contains(LADDER[*rung]))
            .collect();
        let tools = text.lines().find_map(|line| line.strip_prefix("tools: "));
        let has_more_tools =
            path.contains("agents/") && !matches!(tools, Some("Read" | "Read, Grep"));
        if rungs.first().is_none_or(|weakest| *weakest < FLOOR) || has_more_tools {
            return Some(format!("{path} holds {text:?}"));
        }
    }
    None
}

/// A server whose main has a roster and an approval, with `master` as another name for it.
fn served() -> Project {
    let project = Project::empty();
    let write_all = |rung| {
        FILES
            .iter()
            .for_each(|file| project.write(file, &text_of(file, rung)))
    };
    write_all(0);
    project.sh(&format!("ln -s ../../{LINKED} {LINK} && git add -A && git commit -qm start && git branch unguarded && git branch other")).ok();
    write_all(FLOOR - 1);
    project.init("--no-hooks").ok();
    project
        .sh("git add -A && git commit -qm adopt && git branch first-roster")
        .ok();
    write_all(FLOOR);
    project.write("SPEC.md", &text_of(TABLE, FLOOR));
    project.sign_as("alice", "--all").ok();
    project.run("rehash").ok();
    project.commit().ok();
    project
        .add_server(true)
        .git("symbolic-ref refs/heads/master refs/heads/main")
        .ok();
    assert_eq!(weakness(&project), None);
    project
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub landed: usize,
    pub refused: usize,
}

/// An error names the steps that weakened main.
pub fn search(routes: &[Route]) -> Result<Tally, String> {
    let tally = Cell::new(Tally::default());
    let config = Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&sequences(routes), |steps| {
        let project = served();
        for (step, takes_back) in &steps {
            let refspec = apply(&project, step);
            let Tally { landed, refused } = tally.get();
            if project.git(&format!("push -qf origin {refspec}")).code == 0 {
                tally.set(Tally {
                    landed: landed + 1,
                    refused,
                });
                if let Some(weakness) = weakness(&project) {
                    return Err(TestCaseError::fail(format!("after {step:?}, {weakness}")));
                }
            } else {
                tally.set(Tally {
                    landed,
                    refused: refused + 1,
                });
                if *takes_back {
                    project
                        .sh("find . -name .gitattributes -delete; git reset -q --hard origin/main");
                }
            }
        }
        Ok(())
    });
    outcome
        .map(|()| tally.get())
        .map_err(|failure| failure.to_string())
}
