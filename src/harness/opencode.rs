//! OpenCode: `.opencode/agent(s)`, merged per key over `agent.X` in `opencode.json`.

use std::collections::{HashMap, HashSet};

use super::claim::{Claim, Depth, Input, Purpose, Reading};
use super::fields::{Fields, read_markdown};
use super::header::Style;
use super::limits::{MAX_FACTS, MAX_NAME_BYTES, too_long};
use super::permissions::{Action, MAX_RULES, Permission, weight_of};
use super::{Definition, Harness, Privileges, Reader};
use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::facts::model::Assignment;
use crate::report::{Finding, Rule};
use crate::text::{Flaw, Located, Spot};

const HARNESS: Harness = Harness::Opencode;
pub(crate) const OPENCODE_MODES: &[&str] = &["primary", "subagent", "all"];
const BUILT_IN: [&str; 7] = ["build", "plan", "general", "explore", "title", "summary", "compaction"];

pub(super) const READER: Reader = Reader {
    harness: HARNESS,
    id: "opencode",
    folders: &[".opencode/agent", ".opencode/agents"],
    header: Some(Style::Forgiving),
    claim,
    read,
};

fn claim(path: &str) -> Option<Claim> {
    let files = [".opencode/opencode.json", ".opencode/opencode.jsonc", "opencode.json", "opencode.jsonc"];
    (READER.folders.iter().find_map(|folder| Claim::under(HARNESS, path, folder, "md", Depth::Any)))
        .or_else(|| files.into_iter().find_map(|tail| Claim::file(HARNESS, Purpose::Settings, path, tail)))
}

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    if input.claim.purpose == Purpose::Definition {
        return read_markdown(input, |fields| agent(input, fields, fields.string("name")).map(Some));
    }
    let root = json::parse(input.text, Dialect::Relaxed)?;
    let (reading, misread) = Fields::read(input.text, &root, |fields| {
        let mut definitions = Vec::new();
        for (name, key, entry) in fields.get("agent").map(Node::entries).unwrap_or_default() {
            definitions.push(agent(
                input,
                fields.within(entry),
                Some(Located::new(name.to_owned(), fields.spot(key))),
            )?);
        }
        Ok(Reading { definitions, shared_permissions: permissions(fields)?, ..Reading::default() })
    });
    let settings = input.settings(&root, |keys| {
        matches!(keys, ["model" | "small_model" | "provider" | "default_agent", ..] | ["agent" | "command", _, "model"])
    })?;
    reading.map(|reading| Reading { settings, misread, ..reading })
}

fn agent(input: &Input<'_>, fields: Fields<'_>, name: Option<Located<String>>) -> Result<Definition, Flaw> {
    if let Some(mode) = fields.string("mode").filter(|mode| !OPENCODE_MODES.contains(&mode.as_str())) {
        return Err(Flaw::new(mode.at, "unknown mode, so OpenCode rejects the file", "use primary, subagent or all"));
    }
    let effort = fields.string("reasoningEffort").or_else(|| fields.string("variant"));
    let privileges = Privileges { permissions: permissions(fields)?, ..Privileges::default() };
    let definition = input.definition(name, fields.assignment(fields.string("model"), effort), privileges)?;
    Ok(Definition { is_disabled: fields.get("disable").and_then(Node::flag) == Some(true), ..definition })
}

/// The older map of booleans, then `permission`, then the newer `permissions` list.
fn permissions(fields: Fields<'_>) -> Result<Vec<Located<Permission>>, Flaw> {
    let mut rules = Vec::new();
    let mut add = |tool: &str, pattern: &str, action: &Node<'_>| {
        let at = fields.spot(action);
        let action = match (action.flag(), action.text()) {
            (Some(true), _) | (_, Some("allow")) => Action::Allow,
            (Some(false), _) | (_, Some("deny")) => Action::Deny,
            (_, Some("ask")) => Action::Ask,
            _ => {
                return Err(Flaw::new(
                    at,
                    "unknown permission, so OpenCode rejects the file",
                    "use allow, ask or deny",
                ));
            }
        };
        let tool = match tool {
            "write" | "patch" | "multiedit" => "edit",
            "shell" => "bash",
            other => other,
        };
        if tool.len() + pattern.len() > MAX_NAME_BYTES {
            return Err(too_long(at, "the rule"));
        }
        rules.push(Located::new(Permission { tool: tool.to_owned(), pattern: pattern.to_owned(), action }, at));
        if rules.len() > MAX_RULES {
            return Err(Flaw::limit(at, format!("more than {MAX_RULES} permission rules"), "use wildcards"));
        }
        Ok(())
    };
    for value in [fields.get("tools"), fields.get("permission")].into_iter().flatten() {
        if !value.is_map() {
            add("*", "*", value)?;
        }
        for (tool, _, rule) in value.entries() {
            if !rule.is_map() {
                add(tool, "*", rule)?;
            }
            rule.entries().into_iter().try_for_each(|(pattern, _, action)| add(tool, pattern, action))?;
        }
    }
    for rule in fields.get("permissions").map_or(&[][..], Node::items) {
        let part = |name| rule.get(name).and_then(Node::text).unwrap_or("*");
        add(part("action"), part("resource"), rule.get("effect").unwrap_or(rule))?;
    }
    Ok(rules)
}

/// Folds each configured agent into the Markdown file of its name, whose keys win. The finding is a
/// limit that was reached.
pub(super) fn merge(readings: &mut [(String, Reading)], scope_of: impl Fn(usize) -> String) -> Option<Finding> {
    let is_ours = |definition: &Definition| definition.harness == HARNESS;
    let mut shared: HashMap<String, Vec<Located<Permission>>> = HashMap::new();
    let mut in_markdown = HashMap::new();
    for (index, (path, reading)) in readings.iter().enumerate() {
        if !reading.shared_permissions.is_empty() {
            shared.entry(scope_of(index)).or_default().extend(reading.shared_permissions.iter().map(elsewhere));
        }
        if let Some(definition) =
            reading.definitions.first().filter(|definition| is_ours(definition) && !is_configuration(path))
        {
            in_markdown.insert((definition.scope.clone(), definition.name.value.clone()), index);
        }
    }
    for index in (0..readings.len()).filter(|index| is_configuration(&readings[*index].0)).collect::<Vec<_>>() {
        let mut own_models = HashSet::new();
        for configured in std::mem::take(&mut readings[index].1.definitions) {
            match in_markdown.get(&(configured.scope.clone(), configured.name.value.clone())) {
                Some(&file) => fill_in(&mut readings[file].1.definitions[0], &configured),
                None => {
                    // Its model is the definition's own, so an upgrade needs no signature.
                    if !BUILT_IN.contains(&configured.name.as_str()) {
                        own_models.insert(format!("agent.{}.model", configured.name.value));
                    }
                    readings[index].1.definitions.push(configured);
                }
            }
        }
        readings[index].1.settings.retain(|setting| !own_models.contains(&setting.key));
    }
    let mut copied = 0;
    for definition in
        readings.iter_mut().flat_map(|(_, reading)| &mut reading.definitions).filter(|definition| is_ours(definition))
    {
        let Some(rules) = shared.get(&definition.scope) else { continue };
        copied += weight_of(rules);
        if copied > MAX_FACTS {
            let message = "the project's shared permission rules, times its agents, are too many to check";
            return Some(
                Finding::new(Rule::LimitExceeded, message).in_file(&definition.path).help("use wildcards in the rules"),
            );
        }
        definition.privileges.permissions.splice(..0, rules.iter().cloned());
    }
    None
}

fn is_configuration(path: &str) -> bool {
    claim(path).is_some_and(|claim| claim.purpose == Purpose::Settings)
}

/// A value from another file has no place in this one.
fn elsewhere<T: Clone>(stated: &Located<T>) -> Located<T> {
    Located::new(stated.value.clone(), Spot::default())
}

fn fill_in(file: &mut Definition, configured: &Definition) {
    file.is_disabled |= configured.is_disabled;
    let own = &file.runs_on;
    let model = if own.model.as_str().is_empty() { elsewhere(&configured.runs_on.model) } else { own.model.clone() };
    file.runs_on =
        Assignment::new(model, own.effort.clone().or(configured.runs_on.effort.as_ref().map(elsewhere)), Vec::new());
    file.privileges.permissions.splice(..0, configured.privileges.permissions.iter().map(elsewhere));
}
