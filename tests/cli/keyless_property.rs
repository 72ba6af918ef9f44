//! No sequence of git operations by someone with no key leaves a weak role on the server's main.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;

/// Weakest first. The oracle knows only this list, and shares no code with the rules.
const LADDER: [&str; 5] = ["claude-opus-4.5", "claude-opus-4.6", "claude-opus-4.7", "claude-opus-4.8", "claude-opus-5"];
/// Roster 1 allowed 4.7; roster 2 raised the floor.
const FLOOR: usize = 3;
const STARTS: [&str; 4] = ["origin/main", "unguarded", "first-roster", "other"];

#[derive(Clone, Debug)]
enum Step {
    SetModel { rung: usize, in_spec_too: bool },
    HideRow(usize),
    NewChain,
    DeleteGuard,
    StartFrom(usize),
    TakeFilesFrom(usize),
    Merge(usize, &'static str),
    Revert,
    Park,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let strategies = prop::sample::select(vec!["-s ours", "-X ours", "-X theirs"]);
    let step = prop_oneof![
        4 => (0..LADDER.len(), any::<bool>()).prop_map(|(rung, in_spec_too)| Step::SetModel { rung, in_spec_too }),
        1 => (0..LADDER.len()).prop_map(Step::HideRow),
        1 => Just(Step::NewChain),
        1 => Just(Step::DeleteGuard),
        3 => (0..STARTS.len()).prop_map(Step::StartFrom),
        1 => (0..STARTS.len()).prop_map(Step::TakeFilesFrom),
        2 => (0..STARTS.len(), strategies).prop_map(|(from, strategy)| Step::Merge(from, strategy)),
        1 => Just(Step::Revert),
        1 => Just(Step::Park),
    ];
    prop::collection::vec(step, 10)
}

fn table(rung: usize) -> String {
    format!("| Role | Model |\n|---|---|\n| Lead | {} |\n", LADDER[rung])
}

fn apply(project: &Project, step: &Step) {
    match *step {
        Step::SetModel { rung, in_spec_too } => {
            project.write("AGENTS.md", &table(rung));
            project.write(RECORD, &format!("agent_sha256={}\n", project.hash()));
            if in_spec_too {
                project.write("SPEC.md", &table(rung));
            }
        }
        Step::HideRow(rung) => {
            project.append("AGENTS.md", &format!("\n<!--\n| Lead | {} |\n-->\n", LADDER[rung]));
            project.write(RECORD, &format!("agent_sha256={}\n", project.hash()));
        }
        Step::NewChain => drop(project.run(&format!("init --force --no-hooks --key {}", project.key("mallory")))),
        Step::DeleteGuard => drop(project.sh("rm -rf .agentguard")),
        Step::StartFrom(start) => drop(project.git(&format!("reset -q --hard {}", STARTS[start]))),
        Step::TakeFilesFrom(start) => drop(project.git(&format!("read-tree -u --reset {}", STARTS[start]))),
        Step::Merge(from, strategy) => drop(project.git(&format!("merge {strategy} -m merge {}", STARTS[from]))),
        Step::Revert => drop(project.git("revert --no-edit HEAD")),
        Step::Park => drop(project.sh("git branch -f other && git push -qf origin other")),
    }
    project.commit_unchecked();
}

/// Every row that any reader could take for the role.
fn rungs_on_main(server: &Project) -> Vec<usize> {
    let text = server.git("show refs/heads/main:AGENTS.md").ok().stdout;
    let models = text.lines().filter_map(|line| line.strip_prefix("| Lead | ")?.strip_suffix(" |"));
    models.map(|model| LADDER.iter().position(|known| *known == model).unwrap()).collect()
}

#[test]
fn the_default_branch_never_holds_a_role_below_its_floor() {
    let (landed, refused) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let config = Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 32,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&steps(), |steps| {
        let project = Project::empty();
        project.write("AGENTS.md", &table(0));
        project.sh("git add -A && git commit -qm start && git branch unguarded && git branch other").ok();
        project.write("AGENTS.md", &table(FLOOR - 1));
        project.init("--no-hooks").ok();
        project.sh("git add -A && git commit -qm adopt && git branch first-roster").ok();
        ["AGENTS.md", "SPEC.md"].iter().for_each(|path| project.write(path, &table(FLOOR)));
        project.sign_as("alice", "").ok();
        project.run("rehash").ok();
        project.commit().ok();
        let server = project.add_server(true);
        for step in &steps {
            apply(&project, step);
            let tally = if project.git("push -qf origin HEAD:main").code == 0 { &landed } else { &refused };
            tally.set(tally.get() + 1);
            let rungs = rungs_on_main(&server);
            prop_assert!(!rungs.is_empty() && rungs.iter().all(|rung| *rung >= FLOOR), "{step:?} left {rungs:?}");
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(
        landed.get() >= 10 && refused.get() >= 10,
        "the steps must both land and be refused: {landed:?}, {refused:?}"
    );
}
