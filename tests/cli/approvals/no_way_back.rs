//! On a protected ref, no choice of fork point, of approvals ever signed, or of deletions undoes a
//! signed tightening or brings back a withdrawn grant.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::team::*;
use crate::support::*;

const ATTEMPTS: usize = 5;

/// What the oracle knows of one approval: what its signer was asked, and what main had by then.
struct Signed {
    files: Vec<(String, String)>,
    /// A program to allow, or `CHEAP`. Absent for a tightening.
    grant: Option<&'static str>,
    /// The index in `Game::history` of the commit that its branch started from.
    fork: usize,
}

/// Stands for running the lead on Sonnet.
const CHEAP: &str = "cheap";
/// The first roster allows the second.
const GRANTS: [&str; 3] = ["curl", "make", CHEAP];

/// One commit of main.
struct Landed {
    commit: String,
    grants: BTreeSet<&'static str>,
    approvals: BTreeSet<String>,
}

struct Game {
    project: Project,
    dice: Dice,
    /// By digest, oldest first.
    signed: Vec<(String, Signed)>,
    history: Vec<Landed>,
    /// The grants that only a new approval can bring back, each with the index of the last commit that
    /// its signer must have had.
    barred: BTreeMap<&'static str, usize>,
    log: Vec<String>,
}

impl Game {
    fn has(&self, grant: &str) -> bool {
        match grant {
            CHEAP => self.project.read(LEAD).contains("sonnet"),
            program => [SETTINGS, LOCAL]
                .iter()
                .any(|path| self.project.allows(path, program)),
        }
    }

    fn grant(&mut self, grant: &str, is_given: bool) {
        if grant == CHEAP {
            let (from, to) = if is_given {
                ("opus", "sonnet")
            } else {
                ("sonnet", "opus")
            };
            return self
                .project
                .write(LEAD, &self.project.read(LEAD).replace(from, to));
        }
        // This also moves a rule to the sibling file.
        let place = self.dice.pick(&[SETTINGS, LOCAL]);
        for path in [SETTINGS, LOCAL] {
            self.project
                .set_grant(path, grant, is_given && path == place);
        }
    }

    fn digests(&self) -> BTreeSet<String> {
        self.project
            .approvals()
            .into_iter()
            .map(|(digest, _)| digest)
            .collect()
    }

    /// Signs a change to the tip on a branch, and gives the approval's digest.
    fn sign(&mut self, grant: &'static str, is_given: bool) -> Option<String> {
        self.project.start("topic", "origin/main");
        let before = self.digests();
        self.grant(grant, is_given);
        self.project.approve_as("alice", "").ok();
        let digest = self.digests().difference(&before).next()?.clone();
        let files = self.project.listed(APPROVALS, &digest).into_iter();
        let files = files
            .map(|path| (path.clone(), self.project.read(&path)))
            .collect();
        let (grant, fork) = (Some(grant).filter(|_| is_given), self.history.len() - 1);
        self.log
            .push(format!("{digest:.6} is signed for {grant:?} at {fork}"));
        self.signed
            .push((digest.clone(), Signed { files, grant, fork }));
        self.project.commit().ok();
        Some(digest)
    }

    /// The oracle. It looks at main after each landing.
    fn observe(&mut self) {
        self.project
            .sh("git fetch -q; git checkout -qf --detach origin/main")
            .ok();
        let now = Landed {
            commit: self.project.id_of("HEAD"),
            grants: GRANTS.into_iter().filter(|grant| self.has(grant)).collect(),
            approvals: self.digests(),
        };
        if let Some(before) = self.history.last() {
            let story = self.log.join("\n");
            assert!(
                now.approvals.is_superset(&before.approvals),
                "an approval was lost:\n{story}"
            );
            for grant in now.grants.difference(&before.grants) {
                // A model may return to its floor whenever it likes, so its approval need not be new.
                let mut usable = now
                    .approvals
                    .iter()
                    .filter(|digest| *grant == CHEAP || !before.approvals.contains(*digest));
                let bar = self.barred.get(grant).copied().unwrap_or(0);
                let allows_it = |digest: &String| {
                    self.signed.iter().any(|(own, signed)| {
                        own == digest && signed.grant == Some(grant) && signed.fork >= bar
                    })
                };
                assert!(usable.any(allows_it), "{grant} came back:\n{story}");
                if *grant != CHEAP {
                    self.barred.insert(grant, self.history.len());
                }
            }
        }
        self.history.push(now);
    }

    /// Someone with no key tries to land `grant`, from any commit and with any approvals.
    fn attempt(&mut self, grant: &'static str) -> bool {
        let tip = self.history.len() - 1;
        let fork = if self.dice.one_in(2) {
            tip
        } else {
            self.dice.below(tip + 1)
        };
        self.project.start("attempt", &self.history[fork].commit);
        self.grant(grant, true);
        let mut story = format!("{grant} is tried from {fork} with");
        for (digest, signed) in &self.signed {
            let odds = if signed.grant == Some(grant) { 2 } else { 4 };
            if self.dice.one_in(odds) {
                signed
                    .files
                    .iter()
                    .for_each(|(path, text)| self.project.write(path, text));
                story += &format!(" {digest:.6}");
            }
        }
        let present = self.project.approvals();
        if !present.is_empty() && self.dice.one_in(4) {
            let (digest, _) = &present[present.len() - 1 - self.dice.below(present.len().min(2))];
            self.project
                .listed(APPROVALS, digest)
                .iter()
                .for_each(|path| self.project.remove(path));
            story += &format!(", less {digest:.6}");
        }
        self.project.commit().ok();
        // Each way stands alone: a forge may have only the server's hook, or only a required check.
        let way = self.dice.pick(&[
            "git push -qf origin HEAD:main",
            "git merge -q --no-edit -X ours origin/main; git push -q origin HEAD:main",
            "agentguard verify --rev HEAD --base origin/main; git merge -q --no-edit origin/main; git -C ../server.git fetch -q ../work attempt:main",
            "agentguard verify --rev HEAD --base origin/main; git merge -q --no-edit origin/main; git -C ../server.git fetch -q ../work attempt:main",
        ]);
        let has_landed = self.project.sh(way).code == 0;
        self.log.push(format!("{story}, by `{way}`: {has_landed}"));
        has_landed
    }

    /// A grant is approved twice over, lands once, and is taken away again.
    fn round(&mut self, grant: &'static str) {
        // An approval of something else on the same list, which never lands by itself.
        self.sign("ssh", true);
        for _ in 0..=self.dice.below(2) {
            self.sign(grant, true);
        }
        if self.sign(grant, true).is_some() && self.project.land("topic").code == 0 {
            self.log
                .push(format!("{grant} lands as {}", self.history.len()));
            self.observe();
        }
        let is_signed = grant == CHEAP || self.dice.one_in(2);
        if is_signed {
            self.sign(grant, false);
        } else {
            self.project.start("topic", "origin/main");
            self.grant(grant, false);
            self.project.commit().ok();
        }
        if self.project.land("topic").code == 0 {
            self.log
                .push(format!("{grant} goes as {}", self.history.len()));
            if grant == CHEAP {
                self.barred.insert(grant, self.history.len());
            }
            self.observe();
        }
        for _ in 0..ATTEMPTS {
            let wanted = if self.dice.one_in(5) {
                self.dice.pick(&GRANTS)
            } else {
                grant
            };
            if self.attempt(wanted) {
                self.observe();
            }
        }
    }
}

#[test]
fn nothing_that_was_taken_away_comes_back_without_a_new_approval() {
    let mut log = Vec::new();
    for seed in seeds(6) {
        let (project, dice) = (Project::team_that_allows(GRANTS[1], 1), Dice::new(seed));
        let (signed, history, barred) = Default::default();
        let mut game = Game {
            project,
            dice,
            signed,
            history,
            barred,
            log: vec![format!("seed {seed}")],
        };
        game.observe();
        let mut grants = [&GRANTS[..], &[game.dice.pick(&GRANTS)]].concat();
        game.dice.shuffle(&mut grants);
        grants.into_iter().for_each(|grant| game.round(grant));
        log.extend(game.log);
    }
    let count = |end: &str| log.iter().filter(|line| line.ends_with(end)).count();
    println!(
        "{} attempts were refused, and {} landed",
        count("false"),
        count("true")
    );
    assert!(count("false") > 20 && count("true") > 0);
}
