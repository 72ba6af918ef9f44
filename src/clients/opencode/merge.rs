//! Folds each configured agent into the Markdown file of its name, and a project's rules into its
//! agents.

use std::collections::HashMap;

use crate::facts::grants::{Permission, weight_of};
use crate::facts::model::Models;
use crate::facts::{Facts, Key, Scope, Subject, Topic, Value};
use crate::readers::limits::MAX_FACTS;
use crate::readers::{FileReading, Purpose};
use crate::report::{Finding, Rule};
use crate::text::Located;

const BUILT_IN: [&str; 7] = [
    "build",
    "plan",
    "general",
    "explore",
    "title",
    "summary",
    "compaction",
];

/// The finding is a limit that was reached.
pub(super) fn merge(files: &mut [&mut FileReading<'_>]) -> Option<Finding> {
    let is_configuration = |file: &FileReading<'_>| file.found.claim.purpose == Purpose::Settings;
    let mut shared: HashMap<Scope, Vec<Located<Permission>>> = HashMap::new();
    let mut in_markdown = HashMap::new();
    for (index, file) in files.iter().enumerate() {
        if is_configuration(file) {
            shared
                .entry(file.found.claim.scope.clone())
                .or_default()
                .extend(rules_elsewhere(&file.reading.settings));
        } else if let Some(agent) = file.reading.agents.first() {
            in_markdown.insert((agent.scope.clone(), agent.name.value.clone()), index);
        }
    }
    for index in 0..files.len() {
        if !is_configuration(files[index]) {
            continue;
        }
        for configured in std::mem::take(&mut files[index].reading.agents) {
            if let Some(&markdown) =
                in_markdown.get(&(configured.scope.clone(), configured.name.value.clone()))
            {
                fill_in(&mut files[markdown].reading.agents[0], configured);
                continue;
            }
            let reading = &mut files[index].reading;
            if !BUILT_IN.contains(&configured.name.as_str()) {
                // Its model is the agent's own, and reroutes no other.
                reading.settings.remove(&Key::new(
                    Topic::Routing,
                    &["agent", &configured.name, "model"],
                ));
            }
            reading.agents.push(configured);
        }
    }
    let mut copied = 0;
    for agent in files.iter_mut().flat_map(|file| &mut file.reading.agents) {
        let Some(rules) = shared.get(&agent.scope) else {
            continue;
        };
        copied += weight_of(rules);
        if copied > MAX_FACTS {
            let message =
                "the project's shared permission rules, times its agents, are too many to check";
            return Some(
                Finding::new(Rule::LimitExceeded, message)
                    .in_file(&agent.path)
                    .help("use wildcards in the rules"),
            );
        }
        put_first(&mut agent.facts, rules.clone());
    }
    None
}

/// The file's own keys win. A value from the configuration has no place in the file.
fn fill_in(agent: &mut Subject, configured: Subject) {
    agent.is_disabled |= configured.is_disabled;
    if agent.models().primary.as_str().is_empty() {
        let models = Models::named(configured.models().primary.as_str());
        agent
            .facts
            .insert(Key::MODEL, Located::nowhere(models.into()));
    }
    put_first(&mut agent.facts, rules_elsewhere(&configured.facts));
    for (key, fact) in configured.facts {
        agent
            .facts
            .entry(key)
            .or_insert(Located::nowhere(fact.value));
    }
}

fn rules_elsewhere(facts: &Facts) -> Vec<Located<Permission>> {
    match facts.get(&Key::PERMISSIONS).map(|fact| &fact.value) {
        Some(Value::Rules(rules)) => rules
            .iter()
            .map(|rule| Located::nowhere(rule.value.clone()))
            .collect(),
        _ => Vec::new(),
    }
}

fn put_first(facts: &mut Facts, mut rules: Vec<Located<Permission>>) {
    if let Some(Value::Rules(own)) = facts.remove(&Key::PERMISSIONS).map(|fact| fact.value) {
        rules.extend(own);
    }
    if !rules.is_empty() {
        facts.insert(Key::PERMISSIONS, Located::nowhere(Value::Rules(rules)));
    }
}
