//! `.codex/config.toml`, whose `[agents.NAME]` tables can name a role's file.

use std::collections::HashMap;

use crate::digest::Digest;
use crate::document::Node;
use crate::facts::field::Meaning::{Hooks, Servers};
use crate::facts::field::Shape::{Any, Count, Flag, Text};
use crate::facts::field::{ANY_MAP, Field, TEXTS, by_name, custom, field, inert, ranked, routing};
use crate::facts::{Key, Topic, Value};
use crate::readers::{Claim, FileReading, Input, Reading, Reference, join_inside};
use crate::report::Finding;
use crate::text::Flaw;

pub(super) const FIELDS: &[Field] = &[
    ranked("model", Text),
    ranked("review_model", Text),
    ranked("model_reasoning_effort", Text),
    routing("model_provider", Any),
    routing("model_providers", Any),
    routing("openai_base_url", Any),
    routing("profile", Any),
    routing("profiles", Any),
    by_name("agents", ANY_MAP, under_agents),
    field("hooks", ANY_MAP, Hooks),
    field("mcp_servers", ANY_MAP, Servers),
    inert("developer_instructions", Text),
    inert("file_opener", Text),
    inert("hide_agent_reasoning", Flag),
    inert("model_reasoning_summary", Text),
    inert("model_verbosity", Text),
    inert("personality", Text),
    inert("project_doc_max_bytes", Count),
];

fn under_agents(keys: &[&str]) -> Option<Field> {
    match keys {
        [_, .., key] if key.contains("model") || key.contains("effort") => Some(ranked("", Any)),
        [_, "max_threads" | "job_max_runtime_seconds"] => Some(inert("", Count)),
        [_, _, "description"] => Some(inert("", Text)),
        [_, _, "nickname_candidates"] => Some(inert("", TEXTS)),
        [_, _, "config_file"] => Some(custom("", Text)),
        _ => None,
    }
}

/// A role's table takes the place of any other role of its name, so where it leads is signed.
fn table_key(role: &str) -> Key {
    Key::new(Topic::Opaque, &["agents", role, "config_file"])
}

pub(super) fn read(input: &Input<'_>, root: &Node<'_>) -> Result<Reading, Flaw> {
    let mut reading = input.settings(root)?;
    let folder = input.path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let tables = root.get("agents").map(Node::entries).unwrap_or_default();
    for (role, key, table) in tables.into_iter().filter(|(.., table)| table.is_map()) {
        let file = table.get("config_file");
        let at = input.text.spot(file.unwrap_or(key).range.clone());
        let mut target = Value::Empty;
        if let Some(file) = file {
            let outside = || {
                Flaw::new(
                    at,
                    "`config_file` is outside the repository",
                    "move the file into `.codex/agents`",
                )
            };
            let path = file
                .text()
                .and_then(|path| join_inside(folder, path))
                .ok_or_else(outside)?;
            target = Value::Digest(Digest::of_bytes(path.as_bytes()));
            let claim = Claim::definition(input.claim.reader, input.claim.scope.clone(), role);
            reading.references.push(Reference {
                path,
                claim,
                is_default: false,
                is_second_hand: false,
            });
        }
        reading.settings.insert(table_key(role), target.at(at));
    }
    Ok(reading)
}

/// A table needs no signature of its own where it alone names a `.toml` file that defines that very
/// role, since the role is then judged like any other.
pub(super) fn free_plain_roles(files: &mut [&mut FileReading<'_>]) -> Option<Finding> {
    let mut tables_by_path: HashMap<String, usize> = HashMap::new();
    let mut role_by_path: HashMap<String, String> = HashMap::new();
    for file in files.iter() {
        for reference in &file.reading.references {
            *tables_by_path.entry(reference.path.clone()).or_default() += 1;
        }
        role_by_path.extend(
            file.reading
                .agents
                .iter()
                .map(|agent| (agent.path.clone(), agent.name.value.clone())),
        );
    }
    for file in files {
        let Reading {
            references,
            settings,
            ..
        } = &mut file.reading;
        for Reference { path, claim, .. } in references.iter() {
            let is_plain = path.ends_with(".toml")
                && !path.ends_with(".codex/config.toml")
                && tables_by_path[path] == 1
                && role_by_path.get(path) == Some(&claim.default_name);
            if is_plain {
                settings.remove(&table_key(&claim.default_name));
            }
        }
    }
    None
}
