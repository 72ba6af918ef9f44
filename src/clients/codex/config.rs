//! `.codex/config.toml`, whose `[agents.NAME]` tables can name a role's file.

use std::collections::{HashMap, HashSet};

use super::fields::{
    APPROVAL, EFFORT, OPENERS, PERSONALITIES, SHELL, SUMMARIES, TERMINAL, VERBOSITIES, WEB_SEARCH,
};
use crate::digest::Digest;
use crate::document::Node;
use crate::facts::field::Meaning::{Hooks, Servers};
use crate::facts::field::Shape::{Any, Count, Flag, Text};
use crate::facts::field::{
    ANY_MAP, Field, TEXTS, allows, by_name, custom, feature, field, fields, grant, group, helper,
    inert, limit, mode, ranked, routing, safeguard, switch,
};
use crate::facts::model::Models;
use crate::facts::{Bypass, Key, Scale, Topic, UNSET, Value};
use crate::readers::{Claim, FileReading, Input, Reading, Reference, join_inside, settings_file};
use crate::report::Finding;
use crate::text::{Flaw, Located, Spot};

/// Codex reads a project's files only if the project is trusted, and a trusted project starts with
/// `workspace-write`.
const SANDBOX: Scale = Scale {
    name: "",
    rungs: &[
        &["read-only"],
        &[UNSET, "workspace-write"],
        &["danger-full-access"],
    ],
    bypass: Bypass::Words(&["danger-full-access"]),
};
const PROFILE: Scale = Scale {
    name: "",
    // A profile takes the place of `sandbox_mode`, which may be tighter than the default.
    rungs: &[
        &[":read-only"],
        &[UNSET],
        &[":workspace"],
        &[":danger-full-access"],
    ],
    bypass: Bypass::Words(&[":danger-full-access"]),
};
const REVIEWER: Scale = Scale::new(
    "",
    &[&[UNSET, "user"], &["auto_review", "guardian_subagent"]],
);

const FEATURES: &[Field] = &[safeguard("hooks"), switch("shell_tool", &SHELL)];
const WORKSPACE: &[Field] = fields! {
    grant(): "network_access";
    allows(): "writable_roots";
    limit(): "exclude_slash_tmp" "exclude_tmpdir_env_var";
};

/// The keys that are left out are signed, as they are in a role.
pub(super) const FIELDS: &[Field] = fields! {
    ranked(Text): "model" "review_model";
    ranked(EFFORT): "model_reasoning_effort";
    routing(Any): "model_provider" "model_providers" "openai_base_url" "profile" "profiles";
    by_name(ANY_MAP, under_agents): "agents";
    field(ANY_MAP, Hooks): "hooks";
    field(ANY_MAP, Servers): "mcp_servers";
    helper(TEXTS): "notify";
    mode(Text, &SANDBOX): "sandbox_mode";
    mode(Text, &PROFILE): "default_permissions";
    mode(Any, &APPROVAL): "approval_policy";
    mode(Text, &REVIEWER): "approvals_reviewer";
    mode(Text, &WEB_SEARCH): "web_search";
    feature(): "allow_login_shell";
    group(WORKSPACE): "sandbox_workspace_write";
    group(FEATURES): "features";
    group(TERMINAL): "tui";

    inert(Text): "developer_instructions";
    inert(Count): "project_doc_max_bytes";
    inert(OPENERS): "file_opener";
    inert(SUMMARIES): "model_reasoning_summary";
    inert(VERBOSITIES): "model_verbosity";
    inert(PERSONALITIES): "personality";
    inert(Flag): "check_for_update_on_startup" "disable_paste_burst" "hide_agent_reasoning"
        "show_raw_agent_reasoning" "suppress_unstable_features_warning";
};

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

/// The key of the fact for `[agents.ROLE]`. Such a table takes the place of any other role of that
/// name, so the file that it points to is signed.
fn table_key(role: &str) -> Key {
    Key::new(Topic::Opaque, &["agents", role, "config_file"])
}

pub(super) fn read(input: &Input<'_>, root: &Node<'_>) -> Result<Reading, Flaw> {
    let mut reading = input.settings(root)?;
    let folder = input.folder();
    // A catalogue can change what a model's name or an effort means, so its file is guarded.
    if let Some(catalogue) = root.get("model_catalog_json")
        && let Some(path) = catalogue.text().and_then(|path| join_inside(folder, path))
    {
        let key = Key::new(Topic::Helper, &["model_catalog_json"]);
        let fact = settings_file(&path, Some(path.clone()), input.spot_of(catalogue));
        reading.settings.insert(key, fact);
    }
    let tables = root.entries_under("agents");
    for (role, key, table) in tables.into_iter().filter(|(.., table)| table.is_map()) {
        let file = table.get("config_file");
        let at = input.spot_of(file.unwrap_or(key));
        let mut target = Value::Empty;
        if let Some(file) = file {
            let Some(path) = file.text().and_then(|path| join_inside(folder, path)) else {
                let message = "`config_file` is outside the repository";
                let help = "move the file into `.codex/agents`";
                return Err(Flaw::new(at, message, help));
            };
            target = Value::Digest(Digest::of_bytes(path.as_bytes()));
            let claim = Claim::definition(input.claim.reader, input.claim.scope.clone(), role);
            reading.refer_to(path, claim);
        }
        reading.settings.insert(table_key(role), target.at(at));
    }
    Ok(reading)
}

pub(super) fn apply_tables(files: &mut [&mut FileReading<'_>]) -> Option<Finding> {
    replace_roles(files);
    free_plain_roles(files);
    None
}

/// A table takes the place of the file of its name. Unless it names a file, the role is left with
/// nothing of its own.
fn replace_roles(files: &mut [&mut FileReading<'_>]) {
    let mut tables = HashMap::new();
    for FileReading { found, reading } in files.iter().map(|file| &**file) {
        let with_a_file: HashSet<&str> = (reading.references.iter())
            .filter(|reference| reference.path != found.file.path)
            .map(|reference| reference.claim.default_name.as_str())
            .collect();
        for key in reading.settings.keys() {
            if let [_, role, _] = &key.path[..]
                && *key == table_key(role)
                && !with_a_file.contains(role.as_str())
            {
                let scope = found.claim.scope.clone();
                tables.insert((scope, role.clone()), found.file.path.clone());
            }
        }
    }
    for agent in files.iter_mut().flat_map(|file| &mut file.reading.subjects) {
        if let Some(path) = tables.get(&(agent.scope.clone(), agent.name.value.clone())) {
            agent.facts = [(Key::MODEL, Located::nowhere(Models::default().into()))].into();
            let name = &agent.name.value;
            let message = format!("`[agents.{name}]` in {path} takes the place of this file");
            let help = "name the file in its `config_file`";
            agent.cautions.clear();
            agent.caution(Key::MODEL, Spot::START, message, help);
        }
    }
}

/// A table needs no signature of its own where it alone names a `.toml` file that defines that very
/// role, since the role is then judged like any other.
fn free_plain_roles(files: &mut [&mut FileReading<'_>]) {
    let mut tables_by_path: HashMap<String, usize> = HashMap::new();
    let mut role_by_path: HashMap<String, String> = HashMap::new();
    for file in files.iter() {
        for reference in &file.reading.references {
            *tables_by_path.entry(reference.path.clone()).or_default() += 1;
        }
        for agent in &file.reading.subjects {
            role_by_path.insert(agent.path.clone(), agent.name.value.clone());
        }
    }
    for file in files {
        let reading = &mut file.reading;
        for Reference { path, claim, .. } in reading.references.iter().map(AsRef::as_ref) {
            let is_plain = path.ends_with(".toml")
                && !path.ends_with(".codex/config.toml")
                && tables_by_path[path] == 1
                && role_by_path.get(path) == Some(&claim.default_name);
            if is_plain {
                reading.settings.remove(&table_key(&claim.default_name));
            }
        }
    }
}
