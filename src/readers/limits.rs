//! Bounds on what agent files may say, so that comparing them takes little time and memory.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::reader::Reading;
use crate::error::{Error, Result};
use crate::facts::grants::weight_of;
use crate::facts::{Facts, Scope, Topic, Value};
use crate::text::{Flaw, Spot};

/// The most entries in one list of tools, models, handoffs or rules.
pub(crate) const MAX_NAMES: usize = 1000;
pub(super) const MAX_LIST_BYTES: usize = 64 << 10;
/// The longest that an agent's name, a permission's pattern, or the keys above a setting may be.
pub(crate) const MAX_NAME_BYTES: usize = 1024;
/// The most facts that one subject may have.
pub(super) const MAX_SETTINGS: usize = 10_000;
/// The most definitions, tools, rules, hooks, servers and settings, over all the files of a tree.
pub(crate) const MAX_FACTS: usize = 250_000;
/// How much of `MAX_FACTS` a fact takes if it gives a finding of its own when it is new.
const FINDING: usize = 4;

/// Refuses a file at the first limit that its reader reached.
pub(super) fn check_file(reading: &Reading) -> Result<(), Flaw> {
    if let Some(limit) = reading.misread.iter().find(|flaw| flaw.over_limit) {
        return Err(limit.clone());
    }
    for subject in &reading.subjects {
        check_count(&subject.facts)?;
    }
    check_count(&reading.settings)
}

pub(crate) fn check_count(facts: &Facts) -> Result<(), Flaw> {
    if facts.len() > MAX_SETTINGS {
        let message = format!("the file has more than {MAX_SETTINGS} guarded settings");
        let help = "remove those that are not in use";
        return Err(Flaw::limit(Spot::START, message, help));
    }
    Ok(())
}

pub(crate) fn too_long(at: Spot, what: &str) -> Flaw {
    let message = format!("{what} is longer than {MAX_NAME_BYTES} bytes");
    Flaw::limit(at.unquoted(), message, "shorten it")
}

/// The facts that the threads reading one tree have found so far.
#[derive(Default)]
pub(crate) struct ReadBudget(AtomicUsize);

impl ReadBudget {
    pub fn is_left(&self) -> bool {
        self.0.load(Ordering::Relaxed) <= MAX_FACTS
    }

    pub fn spend(&self, path: &str, reading: &Reading) {
        let mut cost = cost_of(&reading.settings, path.len());
        for agent in &reading.subjects {
            cost += cost_of(&agent.facts, path.len() + agent.name.len());
        }
        cost += reading.imports.len() + FINDING * reading.shell_if_allowed.len();
        for reference in &reading.references {
            let scope = match &reference.claim.scope {
                Scope::Project(name)
                | Scope::Plugin(name)
                | Scope::Folder(name)
                | Scope::Registry(name) => name.len(),
                Scope::User => 0,
            };
            cost += copies(path.len() + reference.path.len()) + copies(path.len() + scope);
        }
        self.0.fetch_add(cost, Ordering::Relaxed);
    }

    pub fn finish(self) -> Result<()> {
        if self.is_left() {
            return Ok(());
        }
        Err(
            Error::new("the agent files hold too many agents, tools, hooks and settings to check")
                .with_help("list generated folders under `ignore` in the policy"),
        )
    }
}

/// Each finding repeats its path, its agent's name and its key, so long ones count several times.
fn copies(bytes: usize) -> usize {
    1 + bytes / 256
}

fn cost_of(facts: &Facts, name_bytes: usize) -> usize {
    let costs = facts.iter().map(|(key, fact)| {
        let cost = match &fact.value {
            Value::Model(models) => FINDING + models.fallbacks.len(),
            Value::Tools(tools) => tools.weight(),
            Value::Rules(rules) => weight_of(rules),
            Value::Lists(lists) => FINDING * lists.len() + lists.weight(),
            Value::Set(items) => items
                .values()
                .map(|item| FINDING * (1 + item.runs.len()))
                .sum(),
            _ if matches!(key.topic, Topic::Effort | Topic::Level | Topic::OtherName) => 1,
            _ => FINDING,
        };
        cost * copies(name_bytes + key.path.iter().map(String::len).sum::<usize>())
    });
    costs.sum()
}
