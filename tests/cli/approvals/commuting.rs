//! Honest work. Approvals of different facts, and additions to one list, land in any order with no new
//! signature; and a new roster voids only the open approvals that no longer meet it.

use crate::support::team::*;
use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ask {
    Rule(&'static str, &'static str),
    Model,
    Tool,
    Agent,
}

const ASKS: [Ask; 9] = [
    Ask::Rule(SETTINGS, "curl"),
    Ask::Rule(SETTINGS, "make"),
    Ask::Rule(SETTINGS, "npm"),
    Ask::Rule(LOCAL, "ssh"),
    Ask::Rule(WEB, "curl"),
    Ask::Rule(WEB, "make"),
    Ask::Model,
    Ask::Tool,
    Ask::Agent,
];

#[derive(Debug)]
struct Request {
    ask: Ask,
    branch: String,
    signers: Vec<&'static str>,
    digest: String,
}

fn make(project: &Project, ask: Ask) {
    match ask {
        Ask::Rule(path, program) => project.set_grant(path, program, true),
        Ask::Model => project.replace(LEAD, "opus", "sonnet"),
        Ask::Tool => project.replace(LEAD, "tools: Read", "tools: Read, Bash"),
        Ask::Agent => project.write(
            ".claude/agents/new.md",
            &agent("new", "permissionMode: bypassPermissions"),
        ),
    }
}

fn open(project: &Project, dice: &mut Dice, ask: Ask, fork: &str, threshold: usize) -> Request {
    let branch = format!(
        "topic-{}",
        ASKS.iter().position(|known| *known == ask).unwrap()
    );
    project.start(&branch, fork);
    make(project, ask);
    let mut signers = vec!["alice", "bob", "carol"];
    dice.shuffle(&mut signers);
    signers.truncate(threshold);
    // A root signer counts towards the owners' threshold, which is one.
    if matches!(ask, Ask::Rule(WEB, _)) {
        signers = vec![dice.pick(&["wendy", signers[0]])];
    }
    let until = if dice.one_in(3) { "--until 20d" } else { "" };
    for signer in &signers {
        project
            .approve_as(signer, until)
            .ok()
            .says("signed approval");
    }
    project.commit().ok();
    let (digest, _) = project.approvals().pop().unwrap();
    Request {
        ask,
        branch,
        signers,
        digest,
    }
}

/// Gives how many requests there were, and how many of them a change of policy made void.
fn week(seed: u8, changes_the_policy: bool) -> (usize, usize) {
    let mut dice = Dice::new(seed);
    let threshold = dice.pick(&[1, 2]);
    let (project, mut asks) = (Project::team(threshold), ASKS);
    project.git("push -q origin main:release/1").ok();
    dice.shuffle(&mut asks);
    let mut forks = vec![project.id_of("main")];
    let (mut waiting, mut void, mut landed) = (Vec::new(), Vec::new(), 0);
    let mut asks = asks[..6].iter().peekable();
    let mut is_policy_due = changes_the_policy;
    while asks.peek().is_some() || !waiting.is_empty() {
        if let Some(ask) = asks.next_if(|_| waiting.len() < 3 || (is_policy_due && landed > 0)) {
            let fork = dice.pick(&forks);
            waiting.push(open(&project, &mut dice, *ask, &fork, threshold));
            continue;
        }
        if is_policy_due && landed > 0 {
            is_policy_due = false;
            let revoked = &waiting[dice.below(waiting.len())].digest;
            project.start("policy", "origin/main");
            project.replace(
                POLICY,
                &format!("  carol: [\"{}\"]\n", project.public_key("carol")),
                "",
            );
            project.append(POLICY, &format!("revoked: [\"{revoked}\"]\n"));
            ["alice", "bob"][..threshold]
                .iter()
                .for_each(|name| drop(project.approve_as(name, "").ok()));
            project.push_to_main().ok();
            let is_void = |request: &&Request| {
                request.signers.contains(&"carol") || request.digest == *revoked
            };
            void = waiting
                .iter()
                .filter(is_void)
                .map(|request| request.ask)
                .collect();
        }
        let request = waiting.remove(dice.below(waiting.len()));
        let how = dice.pick(&["merge", "squash", "rebase"]);
        // Until there is a newer roster, the check of the pull request passes however stale it is.
        if is_policy_due || !changes_the_policy {
            project
                .run(&format!(
                    "verify --rev {} --base origin/main",
                    request.branch
                ))
                .ok();
        }
        let outcome = project.land_on("main", &request.branch, how);
        assert_eq!(
            outcome.code != 0,
            void.contains(&request.ask),
            "seed {seed}, {request:?} by {how}:\n{}",
            outcome.text()
        );
        if outcome.code == 0 {
            forks.push(project.id_of("HEAD"));
            landed += 1;
        }
    }
    project.start("main", "origin/main");
    assert_eq!(
        project
            .rules("verify --base main")
            .replace("definition-new*", ""),
        ""
    );
    project.land_on("release/1", "main", "merge").ok();
    (6, void.len())
}

#[test]
fn approvals_land_in_any_order_with_no_new_signature() {
    let requests: usize = seeds(4).map(|seed| week(seed, false).0).sum();
    println!("{requests} requests landed");
}

#[test]
fn a_new_roster_voids_only_the_open_approvals_that_no_longer_meet_it() {
    let (requests, void): (Vec<_>, Vec<_>) = seeds(4).map(|seed| week(seed + 100, true)).unzip();
    let [requests, void]: [usize; 2] = [requests, void].map(|counts| counts.iter().sum());
    println!("{void} of {requests} requests were void");
    assert!(0 < void && void < requests);
}

/// Here requests may also meet: a rule is removed with a signature, or asked for again, while others
/// are open on the same list. Whatever happens, one more `sign` mends it.
#[test]
fn where_two_approvals_do_meet_one_more_signature_is_enough() {
    let (mut requests, mut again) = (0, 0);
    for seed in seeds(3) {
        let (project, mut dice) = (Project::team(1), Dice::new(seed + 200));
        let mut waiting = Vec::new();
        for number in 0..10 {
            let (path, program) = (dice.pick(&[SETTINGS, WEB]), dice.pick(&PROGRAMS));
            let branch = format!("topic-{number}");
            project.start(&branch, "origin/main");
            let is_a_grant = !project.allows(path, program);
            project.set_grant(path, program, is_a_grant);
            if is_a_grant || dice.one_in(3) {
                project.approve_as("alice", "").ok();
                requests += 1;
            }
            project.commit().ok();
            waiting.push(branch);
            if waiting.len() == 3 && project.land(&waiting.remove(dice.below(3))).code != 0 {
                project.approve_as("alice", "").ok().says("signed approval");
                project.push_to_main().ok();
                again += 1;
            }
        }
    }
    println!("{again} of {requests} signed requests needed a second signature");
    assert!(again * 2 < requests);
}
