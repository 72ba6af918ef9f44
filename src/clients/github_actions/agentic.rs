//! What the compiled file of an agentic workflow (gh-aw) states outside the agent's own step.

use super::expressions::secrets_in;
use super::inherited::allowing;
use crate::digest::Digest;
use crate::document::Node;
use crate::facts::grants::{Action, Lists};
use crate::facts::{Facts, Key, Topic, Value, add_fact};
use crate::readers::without_secrets;
use crate::text::{Located, Spot};

fn steps<'n>(job: &'n Node<'n>) -> &'n [Node<'n>] {
    job.get("steps").map_or(&[], Node::items)
}

fn names(list: &str) -> impl Iterator<Item = String> {
    let names = list
        .split(',')
        .map(|name| name.trim_matches([' ', '\n', '"', '\'', '\\']));
    names.filter(|name| !name.is_empty()).map(without_secrets)
}

/// Who may start it, and what its output may change. Other jobs check both.
pub(super) fn of_workflow(root: &Node<'_>) -> Facts {
    let mut facts = Facts::new();
    let jobs = root.get("jobs").map_or(&[][..], Node::pairs);
    for variables in jobs
        .iter()
        .flat_map(|(_, job)| steps(job))
        .filter_map(|step| step.get("env"))
    {
        let value = |name: &str| variables.get(name).and_then(Node::text);
        if let Some(roles) = value("GH_AW_REQUIRED_ROLES") {
            add_fact(
                &mut facts,
                Key::new(Topic::Only, &["roles"]),
                allowing(names(roles)),
            );
        }
        if let Some(bots) = value("GH_AW_ALLOWED_BOTS") {
            add_fact(
                &mut facts,
                Key::new(Topic::Trigger, &["bots"]),
                allowing(names(bots)),
            );
        }
        if let Some(outputs) = value("GH_AW_SAFE_OUTPUTS_HANDLER_CONFIG") {
            let kinds: Vec<String> = match serde_json::from_str(outputs) {
                Ok(serde_json::Value::Object(kinds)) => kinds
                    .iter()
                    .flat_map(|(kind, options)| reach_of(kind, options))
                    .collect(),
                _ => vec![format!("sha256:{}", Digest::of_bytes(outputs.as_bytes()))],
            };
            let acts = |kind: &String| {
                !["missing_data", "missing_tool", "noop", "report_incomplete"]
                    .contains(&kind.as_str())
            };
            add_fact(
                &mut facts,
                Key::new(Topic::Listed, &["safe outputs"]),
                allowing(kinds.into_iter().filter(acts)),
            );
        }
    }
    facts.retain(|_, fact| fact.lists().is_some_and(|lists| !lists.is_empty()));
    facts
}

/// A kind of output, and each place beyond the triggering issue that it may be aimed at.
fn reach_of(kind: &str, options: &serde_json::Value) -> Vec<String> {
    let targets = ["target", "target-repo"]
        .into_iter()
        .filter_map(|key| options.get(key)?.as_str())
        .filter(|target| *target != "triggering")
        .map(|target| format!("{kind} in {target}"));
    [kind.to_owned()].into_iter().chain(targets).collect()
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
    for step in steps(job) {
        let script = step.get("run").and_then(Node::text).unwrap_or_default();
        if script.contains("start_mcp_gateway") {
            add_arguments(&mut lists, step, script);
            add_servers(&mut lists, script);
        }
    }
    let key = Key::new(Topic::Listed, &["MCP servers"]);
    Facts::from_iter((!lists.is_empty()).then(|| (key, Located::nowhere(Value::Lists(lists)))))
}

/// What the servers are started with, and which of their tools the agent gets.
fn add_arguments(lists: &mut Lists, step: &Node<'_>, script: &str) {
    let mut allow = |entry: String| lists.add(Action::Allow, entry, Spot::default());
    for list in ["args", "entrypointArgs", "mounts"]
        .iter()
        .flat_map(|key| lists_under(script, key))
    {
        allow(format!(
            "arguments {}",
            without_secrets(&names(list).collect::<Vec<_>>().join(" "))
        ));
    }
    for tool in lists_under(script, "tools").into_iter().flat_map(names) {
        allow(format!("the tool {tool}"));
    }
    let variables = step.get("env").map_or(&[][..], Node::pairs);
    variables
        .iter()
        .filter_map(|(_, value)| value.text())
        .flat_map(secrets_in)
        .for_each(allow);
}

fn add_servers(lists: &mut Lists, script: &str) {
    for line in script.lines() {
        let Some((key, value)) = line
            .trim()
            .strip_prefix('"')
            .and_then(|line| line.split_once("\": "))
        else {
            continue;
        };
        let value = value.trim_matches([',', '"']);
        match key {
            // The compiler moves the version of its own images.
            "container" if value.starts_with("ghcr.io/github/") => {
                lists.add(
                    Action::Allow,
                    value.split([':', '@']).next().unwrap_or(value).to_owned(),
                    Spot::default(),
                );
            }
            "container" | "command" | "url" => {
                lists.add(Action::Allow, without_secrets(value), Spot::default())
            }
            "GITHUB_TOOLSETS" => names(value).for_each(|name| {
                lists.add(Action::Allow, format!("GitHub's {name}"), Spot::default())
            }),
            "GITHUB_READ_ONLY" if value == "1" => lists.add(
                Action::Deny,
                "writing to GitHub".to_owned(),
                Spot::default(),
            ),
            "GITHUB_LOCKDOWN_MODE" if value == "1" => lists.add(
                Action::Deny,
                "reading what strangers wrote".to_owned(),
                Spot::default(),
            ),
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
    let mounts = script
        .split("--mount ")
        .skip(1)
        .filter_map(|rest| rest.split_whitespace().next());
    let host = script
        .contains("--enable-host-access")
        .then_some("the host");
    let openings: Vec<String> = mounts.chain(host).flat_map(names).collect();
    if !openings.is_empty() {
        add_fact(
            &mut facts,
            Key::new(Topic::Listed, &["firewall"]),
            allowing(openings),
        );
    }
    for (start, end) in [
        ("--allow-domains ", ' '),
        ("\"allowDomains\":[", ']'),
        ("\\\"allowDomains\\\":[", ']'),
    ] {
        if let Some((_, rest)) = script.split_once(start) {
            let list = rest.split([end, '\n']).next().unwrap_or_default();
            add_fact(
                &mut facts,
                Key::new(Topic::Only, &["network"]),
                allowing(names(list)),
            );
        }
    }
    facts
}
