//! A team with a server, for the tests of approvals. Each grant has lines of its own in its file, so
//! that git merges any two of them.

use super::*;

pub const LOCAL: &str = ".claude/settings.local.json";
pub const WEB: &str = "web/.claude/settings.json";
pub const LEAD: &str = ".claude/agents/lead.md";
pub const PROGRAMS: [&str; 4] = ["curl", "make", "npm", "ssh"];

/// Settings that allow those of `PROGRAMS` which `is_allowed` picks.
pub fn allowing(is_allowed: impl Fn(&str) -> bool) -> String {
    let line = |program: &str| {
        let rule = if is_allowed(program) {
            format!("\"Bash({program} *)\",")
        } else {
            String::new()
        };
        format!("{rule}\n\"Read(docs/{program}/**)\",\n\"Read(src/{program}/**)\",\n")
    };
    format!(
        "{{\"permissions\": {{\"allow\": [\n{}\"Read(README.md)\"]}}}}\n",
        PROGRAMS.map(line).concat()
    )
}

pub fn workflow(job: &str, tools: &str) -> String {
    let step = format!(
        "      - uses: anthropics/claude-code-action@v1\n        with: {{ claude_args: '--allowedTools {tools}' }}\n"
    );
    format!("on: push\njobs:\n  {job}:\n    runs-on: linux\n    steps:\n{step}")
}

impl Project {
    /// alice, bob and carol are root signers, and wendy owns `web/`. Only the server has a hook.
    pub fn team(threshold: usize) -> Self {
        Self::team_that_allows("", threshold)
    }

    /// The same, with one program that the first roster allows at the top.
    pub fn team_that_allows(program: &str, threshold: usize) -> Self {
        let project = Self::empty();
        for path in [SETTINGS, LOCAL, WEB] {
            project.write(path, &allowing(|own| own == program && path == SETTINGS));
        }
        project.write(
            LEAD,
            &agent(
                "lead",
                "model: opus\ncolor: red\neffort: high\nmaxTurns: 9\ntools: Read",
            ),
        );
        let key = |name| format!("{name}: [\"{}\"]\n", project.public_key(name));
        let signers = ["alice", "bob", "carol"]
            .map(|name| format!("  {}", key(name)))
            .concat();
        let owners = format!(
            "owners:\n  - paths: [\"web/**\"]\n    signers:\n      {}",
            key("wendy")
        );
        project.write(POLICY, &format!("version: 1\nsigners:\n{signers}threshold: {threshold}\n{owners}protected: [\"release/*\"]\nrequests: allow\n"));
        project.git("add -A").ok();
        project.init("--no-hooks").ok();
        if threshold > 1 {
            project.sign_as("bob", "").ok();
        }
        project.commit().ok();
        project.add_server(true);
        project
    }

    pub fn allows(&self, path: &str, program: &str) -> bool {
        self.has(path) && self.read(path).contains(&format!("Bash({program} *)"))
    }

    pub fn set_grant(&self, path: &str, program: &str, is_allowed: bool) {
        let text = allowing(|other| {
            if other == program {
                is_allowed
            } else {
                self.allows(path, other)
            }
        });
        self.write(path, &text);
    }

    /// Starts a branch, or starts it again, at `start`.
    pub fn start(&self, branch: &str, start: &str) {
        self.git(&format!("checkout -qf -B {branch} {start}")).ok();
    }

    pub fn approve_as(&self, name: &str, flags: &str) -> Output {
        self.sign_as(name, &format!("--allow-weaker --reason agreed {flags}"))
    }

    /// Joins `branch` to the server's `target` as a forge would, by `merge`, `squash` or `rebase`.
    pub fn land_on(&self, target: &str, branch: &str, how: &str) -> Output {
        let join = match how {
            "merge" => format!(
                "git checkout -qf -B landing origin/{target}; git merge -q --no-ff --no-edit {branch}"
            ),
            "squash" => format!(
                "git checkout -qf -B landing origin/{target}; git merge -q --squash {branch}; git commit -q --allow-empty -m squash"
            ),
            _ => format!(
                "git checkout -qf -B landing {branch}; git rebase -q origin/{target} || {{ git rebase --abort; exit 1; }}"
            ),
        };
        self.sh(&format!("{join}; git push -q origin HEAD:{target}"))
    }

    pub fn land(&self, branch: &str) -> Output {
        self.land_on("main", branch, "merge")
    }

    /// Writes a file and pushes it to main. With `flags`, alice approves it first.
    #[track_caller]
    pub fn push_file(&self, path: &str, text: &str, flags: Option<&str>) -> Output {
        self.write(path, text);
        self.git("add -A").ok();
        if let Some(flags) = flags {
            self.approve_as("alice", flags).ok();
        }
        self.push_to_main()
    }

    /// Commits the working tree, and pushes it to the server's main.
    pub fn push_to_main(&self) -> Output {
        self.sh("git add -A; git commit -q --allow-empty -m change; git push -q origin HEAD:main")
    }
}

/// A seeded source of choices.
pub struct Dice(proptest::test_runner::TestRng);

impl Dice {
    pub fn new(seed: u8) -> Self {
        use proptest::test_runner::{RngAlgorithm, TestRng};
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]))
    }

    pub fn below(&mut self, count: usize) -> usize {
        use proptest::prelude::Rng as _;
        self.0.next_u32() as usize % count
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|index| items.swap(index, self.below(index + 1)));
    }
}

/// The seeds of a search. `AGENTGUARD_SEEDS=40` makes a longer one.
pub fn seeds(usual: u8) -> std::ops::Range<u8> {
    #[expect(clippy::disallowed_methods, reason = "this is no part of the product")]
    let asked = std::env::var("AGENTGUARD_SEEDS").ok();
    0..asked.map_or(usual, |count| count.parse().unwrap())
}
