//! What the compiled file of an agentic workflow (gh-aw) states outside the agent's own step.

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
        .map(|name| name.trim_matches([' ', '"', '\'', '\\']));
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
                Ok(serde_json::Value::Object(kinds)) => {
                    kinds.into_iter().map(|(kind, _)| kind).collect()
                }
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

/// The servers that an earlier step of the job starts. Their settings are lines of a script.
pub(super) fn of_job(job: &Node<'_>) -> Facts {
    let mut lists = Lists::default();
    let scripts = steps(job).iter().filter_map(|step| step.get("run")?.text());
    for line in scripts
        .filter(|script| script.contains("start_mcp_gateway"))
        .flat_map(str::lines)
    {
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
            _ => {}
        }
    }
    let key = Key::new(Topic::Listed, &["MCP servers"]);
    Facts::from_iter((!lists.is_empty()).then(|| (key, Located::nowhere(Value::Lists(lists)))))
}

/// The domains that the firewall around the agent lets through.
pub(super) fn firewall(script: &str) -> Facts {
    let mut facts = Facts::new();
    for (start, end) in [
        ("--allow-domains ", ' '),
        ("\"allowDomains\":[", ']'),
        ("\\\"allowDomains\\\":[", ']'),
    ] {
        if let Some((_, rest)) = script.split_once(start).filter(|_| script.contains("awf ")) {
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
