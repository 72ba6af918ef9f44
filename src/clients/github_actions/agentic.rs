//! What the compiled file of an agentic workflow (gh-aw) states outside the agent's own step.

use super::expressions::secrets_in;
use super::inherited::allowing;
use crate::digest::Digest;
use crate::document::Node;
use crate::facts::grants::{Action, Lists};
use crate::facts::{Facts, Key, Topic, Value, add_fact};
use crate::text::{Located, Spot};

fn names(list: &str) -> impl Iterator<Item = String> {
    let names = list
        .split(',')
        .map(|name| name.trim_matches([' ', '\n', '"', '\'', '\\']));
    names.filter(|name| !name.is_empty()).map(str::to_owned)
}

/// Who may start the workflow, and what the agent's output may change. Jobs other than the agent's
/// own enforce both.
pub(super) fn of_workflow(root: &Node<'_>) -> Facts {
    let mut facts = Facts::new();
    let mut allow = |topic, name, entries: Vec<String>| {
        add_fact(&mut facts, Key::new(topic, &[name]), allowing(entries));
    };
    let jobs = root.get("jobs").map_or(&[][..], Node::pairs);
    let steps = jobs.iter().flat_map(|(_, job)| job.items_under("steps"));
    for variables in steps.filter_map(|step| step.get("env")) {
        if let Some(roles) = variables.text_under("GH_AW_REQUIRED_ROLES") {
            allow(Topic::Only, "roles", names(roles).collect());
        }
        if let Some(bots) = variables.text_under("GH_AW_ALLOWED_BOTS") {
            allow(Topic::Trigger, "bots", names(bots).collect());
        }
        if let Some(config) = variables.text_under("GH_AW_SAFE_OUTPUTS_HANDLER_CONFIG") {
            allow(Topic::Listed, "safe outputs", safe_outputs(config));
        }
    }
    facts.retain(|_, fact| fact.lists().is_some_and(|lists| !lists.is_empty()));
    facts
}

/// Each kind of output that changes something, such as `add_comment`, and each place beyond the
/// triggering issue that it may be aimed at. A configuration that is no JSON object is signed whole.
fn safe_outputs(config: &str) -> Vec<String> {
    let Ok(serde_json::Value::Object(kinds)) = serde_json::from_str(config) else {
        return vec![format!("sha256:{}", Digest::of_bytes(config.as_bytes()))];
    };
    let mut outputs = Vec::new();
    for (kind, options) in kinds {
        for key in ["target", "target-repo"] {
            if let Some(target) = options[key].as_str().filter(|name| *name != "triggering") {
                outputs.push(format!("{kind} in {target}"));
            }
        }
        if !["missing_data", "missing_tool", "noop", "report_incomplete"].contains(&kind.as_str()) {
            outputs.push(kind);
        }
    }
    outputs
}

/// The text of each list under this key.
fn lists_under<'s>(script: &'s str, key: &str) -> Vec<&'s str> {
    let start = format!("\"{key}\": [");
    let rests = script.split(&start).skip(1);
    rests
        .filter_map(|rest| Some(rest.split_once(']')?.0))
        .collect()
}

/// The servers that an earlier step of the job starts. Their settings are lines of a script.
pub(super) fn of_job(job: &Node<'_>) -> Facts {
    let mut lists = Lists::default();
    for step in job.items_under("steps") {
        let script = step.text_under("run").unwrap_or_default();
        if script.contains("start_mcp_gateway") {
            add_arguments(&mut lists, step, script);
            add_servers(&mut lists, script);
        }
    }
    if lists.is_empty() {
        return Facts::new();
    }
    let key = Key::new(Topic::Listed, &["MCP servers"]);
    Facts::from([(key, Located::nowhere(Value::Lists(lists)))])
}

/// What the servers are started with, and which of their tools the agent gets.
fn add_arguments(lists: &mut Lists, step: &Node<'_>, script: &str) {
    let mut allow = |entry: String| lists.add(Action::Allow, entry, Spot::default());
    for key in ["args", "entrypointArgs", "mounts"] {
        for list in lists_under(script, key) {
            let words = Vec::from_iter(names(list)).join(" ");
            allow(format!("arguments {words}"));
        }
    }
    for tool in lists_under(script, "tools").into_iter().flat_map(names) {
        allow(format!("the tool {tool}"));
    }
    let variables = step.get("env").map_or(&[][..], Node::pairs);
    let values = variables.iter().filter_map(|(_, value)| value.text());
    values.flat_map(secrets_in).for_each(allow);
}

/// Reads the lines of the form `"key": value` in the script that starts the servers.
fn add_servers(lists: &mut Lists, script: &str) {
    let mut add = |action, entry: &str| lists.add(action, entry.to_owned(), Spot::default());
    let entries = script
        .lines()
        .filter_map(|line| line.trim().strip_prefix('"')?.split_once("\": "));
    for (key, value) in entries {
        let value = value.trim_matches([',', '"']);
        match (key, value) {
            // The compiler moves the version of its own images.
            ("container", _) if value.starts_with("ghcr.io/github/") => {
                let image = value.split([':', '@']).next().unwrap_or(value);
                add(Action::Allow, image);
            }
            ("container" | "command" | "url", _) => add(Action::Allow, value),
            ("GITHUB_TOOLSETS", _) => {
                for name in names(value) {
                    add(Action::Allow, &format!("GitHub's {name}"));
                }
            }
            ("GITHUB_READ_ONLY", "1") => add(Action::Deny, "writing to GitHub"),
            ("GITHUB_LOCKDOWN_MODE", "1") => add(Action::Deny, "reading what strangers wrote"),
            _ => {}
        }
    }
}

/// The domains and folders that the firewall around the agent lets through.
pub(super) fn firewall(script: &str) -> Facts {
    let mut facts = Facts::new();
    if !script.contains("awf ") {
        return facts;
    }
    let mut openings = Vec::new();
    for rest in script.split("--mount ").skip(1) {
        openings.extend(names(rest.split_whitespace().next().unwrap_or_default()));
    }
    if script.contains("--enable-host-access") {
        openings.extend(names("the host"));
    }
    if !openings.is_empty() {
        facts.insert(Key::new(Topic::Listed, &["firewall"]), allowing(openings));
    }
    for (start, end) in [
        ("--allow-domains ", ' '),
        ("\"allowDomains\":[", ']'),
        ("\\\"allowDomains\\\":[", ']'),
    ] {
        if let Some((_, rest)) = script.split_once(start) {
            let list = rest.split([end, '\n']).next().unwrap_or_default();
            let key = Key::new(Topic::Only, &["network"]);
            add_fact(&mut facts, key, allowing(names(list)));
        }
    }
    facts
}
