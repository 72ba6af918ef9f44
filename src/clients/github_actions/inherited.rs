//! What a step has from its job, its workflow and their callers.

use std::collections::{BTreeMap, BTreeSet};

use super::expressions::Values;
use crate::document::Node;
use crate::facts::grants::{Action, Lists};
use crate::facts::{Facts, Key, Topic, Value};
use crate::text::{Located, Spot};

#[derive(Clone, Default)]
pub(super) struct Inherited {
    pub values: Values,
    pub environment: BTreeMap<String, String>,
    /// All of these must hold.
    pub conditions: BTreeSet<String>,
    /// The working directory of a `run` step.
    pub folder: Option<String>,
    pub facts: Facts,
}

impl Inherited {
    /// What it costs to copy this.
    pub fn weight(&self) -> usize {
        let lists = self.facts.values().filter_map(|fact| fact.lists());
        let conditions = self
            .conditions
            .iter()
            .map(|condition| 1 + condition.len() / 256);
        1 + 2 * self.values.weight()
            + self.facts.len()
            + lists.map(Lists::weight).sum::<usize>()
            + conditions.sum::<usize>()
    }

    pub fn add_environment(&mut self, holder: &Node<'_>) {
        let Some(variables) = holder.get("env") else {
            return;
        };
        let filled = |(name, _, value): (&str, _, &Node<'_>)| {
            (
                name.to_owned(),
                self.values.fill(value.text().unwrap_or_default()),
            )
        };
        let mut entries: Vec<(String, String)> =
            variables.entries().into_iter().map(filled).collect();
        // An expression there can set any variable.
        entries.extend(
            variables
                .text()
                .map(|expression| ("*".to_owned(), self.values.fill(expression))),
        );
        for (name, value) in entries {
            self.values.set("env", &name, value.clone());
            self.environment.insert(name, value);
        }
    }

    pub fn add_condition(&mut self, holder: &Node<'_>) {
        let Some(written) = holder.get("if").and_then(Node::text) else {
            return;
        };
        let inner = written
            .trim()
            .strip_prefix("${{")
            .and_then(|rest| rest.strip_suffix("}}"));
        let condition = match inner {
            // With any text around an expression, even a line end, the whole is a string, and true.
            _ if written.contains("${{")
                && (written != written.trim()
                    || inner.is_none_or(|inner| inner.contains("${{"))) =>
            {
                format!("'{}'", self.values.describe(written).replace('\'', "\""))
            }
            _ => self.values.describe(inner.unwrap_or(written)),
        };
        self.conditions.insert(condition);
    }

    pub fn add_matrix(&mut self, job: &Node<'_>) {
        match job
            .get("strategy")
            .and_then(|strategy| strategy.get("matrix"))
        {
            Some(matrix) if matrix.is_map() => {
                let included = matrix.get("include").map_or(&[][..], Node::items);
                for (name, _, values) in
                    [matrix].into_iter().chain(included).flat_map(Node::entries)
                {
                    for value in values.items_or_itself() {
                        self.values.set_usual(
                            "matrix",
                            name,
                            &value
                                .text()
                                .map_or(value.to_json().to_string(), str::to_owned),
                        );
                    }
                }
            }
            Some(matrix) => self
                .values
                .set_usual("matrix", "*", &matrix.to_json().to_string()),
            None => {}
        }
    }

    /// `issues(opened)` for each type of an event, or `issues` for all. Branches, paths and times say
    /// when it runs, and not who can start it.
    pub fn add_events(&mut self, workflow: &Node<'_>) {
        let Some(on) = workflow.get("on") else { return };
        let mut events: Vec<(&str, Option<&Node<'_>>)> = on
            .items_or_itself()
            .iter()
            .filter_map(Node::text)
            .map(|name| (name, None))
            .collect();
        events.extend(
            on.entries()
                .into_iter()
                .map(|(name, _, filters)| (name, Some(filters))),
        );
        let mut names = Vec::new();
        for (event, filters) in events {
            let listed = filters.and_then(|filters| {
                filters.get(if event == "workflow_run" {
                    "workflows"
                } else {
                    "types"
                })
            });
            let mut types: Vec<&str> = listed
                .map_or(&[][..], Node::items_or_itself)
                .iter()
                .filter_map(Node::text)
                .collect();
            if types.is_empty() && ["pull_request", "pull_request_target"].contains(&event) {
                types = vec!["opened", "reopened", "synchronize"];
            }
            if types.is_empty() {
                names.push(format!("{event:.100}"));
            }
            names.extend(
                types
                    .iter()
                    .map(|kind| format!("{event:.100}({kind:.100})")),
            );
        }
        self.facts
            .insert(Key::for_topic(Topic::Trigger), allowing(names));
    }

    pub fn add_token(&mut self, permissions: Option<&Node<'_>>) {
        let levels = match permissions {
            Some(scopes) if scopes.is_map() => scopes
                .entries()
                .into_iter()
                .map(|(scope, _, level)| (scope, level.text()))
                .collect(),
            Some(all) if !all.is_null() => {
                vec![("*", all.text().and_then(|all| all.strip_suffix("-all")))]
            }
            _ => vec![("*", Some("default"))],
        };
        for (scope, level) in levels {
            let level = match level {
                Some("none") => continue,
                Some("default") if scope == "*" => "default",
                Some("read") => "read",
                _ => "write",
            };
            self.facts.insert(
                Key::new(Topic::Token, &[scope]),
                Located::nowhere(Value::Word(level.to_owned())),
            );
        }
    }
}

pub(super) fn allowing(names: impl IntoIterator<Item = String>) -> Located<Value> {
    let mut lists = Lists::default();
    for name in names {
        lists.add(Action::Allow, name, Spot::default());
    }
    Located::nowhere(Value::Lists(lists))
}
