//! Reads one step: the action that it uses, or the commands of its script.

use std::collections::BTreeMap;

use super::expressions::secrets_in;
use super::inherited::{Inherited, allowing};
use super::{agentic, scripts};
use crate::document::{Node, Value as Written};
use crate::facts::field::Shape::Any;
use crate::facts::field::{ANY_KEY, Typing, by_name};
use crate::facts::{Facts, Key, Scope, Topic, Value, add_fact};
use crate::readers::limits::check_count;
use crate::readers::shell::Word;
use crate::readers::{
    Call, Claim, Input, Launcher, ReadOptions, Reader, Uses, is_credential, variable,
    without_secrets,
};
use crate::text::{Flaw, Located, Spot, Text};

/// One script can hold no more calls of a client.
const MAX_CALLS: usize = 200;
const SCRIPT_INPUTS: [&str; 4] = ["cmd", "command", "run", "runCmd"];
/// These decide what code any program runs, or where its requests go.
const OF_THE_PROCESS: [&str; 6] = [
    "*",
    "BASH_ENV",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "LD_PRELOAD",
    "GH_AW_MODEL",
];

pub(super) struct Start {
    pub client: &'static Reader,
    pub facts: Facts,
}

/// What a client is started with.
struct Started {
    client: &'static Reader,
    action: Option<Uses>,
    inputs: BTreeMap<String, String>,
    words: Vec<Word>,
    is_piped: bool,
    environment: BTreeMap<String, String>,
}

pub(super) fn starts(
    step: &Node<'_>,
    inherited: &Inherited,
    clients: &[&'static Reader],
    path: &str,
) -> Result<Vec<Start>, Flaw> {
    let text = |key: &str| step.get(key).and_then(Node::text);
    let mut facts = inherited.facts.clone();
    let mut all =
        Vec::from_iter(text("uses").and_then(|uses| by_action(uses, step, inherited, clients)));
    // Some actions run a script for the step, to retry it or to give it a container.
    let handed_on = || {
        SCRIPT_INPUTS
            .iter()
            .find_map(|name| step.get("with")?.get(name)?.text())
    };
    if let Some(script) = text("run").or_else(handed_on) {
        let script = inherited.values.fill(script);
        for found in scripts::calls(&script, &inherited.environment, clients, MAX_CALLS + 1) {
            let scripts::Found {
                client,
                words,
                is_piped,
                environment,
            } = found;
            all.push(Started {
                client,
                action: None,
                inputs: BTreeMap::new(),
                words,
                is_piped,
                environment,
            });
        }
        facts.extend(agentic::firewall(&script));
    }
    if all.len() > MAX_CALLS {
        let message = format!("a step calls a client more than {MAX_CALLS} times");
        return Err(Flaw::limit(Spot::START, message, "use a loop"));
    }
    if !inherited.conditions.is_empty() {
        let parts: Vec<String> = inherited
            .conditions
            .iter()
            .map(|condition| format!("({condition})"))
            .collect();
        let condition = if let [only] = &parts[..] {
            &only[1..only.len() - 1]
        } else {
            &parts.join("&&")
        };
        facts.insert(
            Key::for_topic(Topic::Condition),
            Located::nowhere(Value::Word(without_secrets(condition))),
        );
    }
    // Another folder has other settings, or none.
    let folder = text("run").and(text("working-directory").or(inherited.folder.as_deref()));
    let mut starts = Vec::new();
    for started in all {
        starts.extend(read(started, path, folder, facts.clone())?);
    }
    Ok(starts)
}

/// Whether a file that does not parse has a line that would start an agent.
pub(super) fn may_start_an_agent(input: &Input<'_>, clients: &[&'static Reader]) -> bool {
    input.text.lines().any(|line| {
        let line = line.text.trim_start_matches([' ', '\t', '-']);
        let lower = line.to_lowercase();
        let mut actions = clients
            .iter()
            .filter_map(|client| client.launcher)
            .flat_map(|launcher| launcher.actions);
        let script = line
            .strip_prefix("run:")
            .unwrap_or(line)
            .trim_start_matches([' ', '"', '\'']);
        let has_flag = |found: &scripts::Found| {
            found.words.iter().any(|word| {
                word.text.starts_with('-') || ["exec", "run"].contains(&word.text.as_str())
            })
        };
        !line.starts_with('#')
            && (actions.any(|action| lower.contains(action))
                || scripts::calls(script, &BTreeMap::new(), clients, 8)
                    .iter()
                    .any(has_flag))
    })
}

fn without_owner(action: &str) -> Option<&str> {
    action.split_once('/').map(|(_, rest)| rest)
}

fn by_action(
    uses: &str,
    step: &Node<'_>,
    inherited: &Inherited,
    clients: &[&'static Reader],
) -> Option<Started> {
    let (name, version) = uses.trim().split_once('@')?;
    let name = name.to_lowercase();
    let parts = name
        .trim_start_matches("https://github.com/")
        .split(['/', '\\'])
        .filter(|part| !["", "."].contains(part));
    let name = parts.collect::<Vec<_>>().join("/");
    // A fork under another owner runs the agent too, and its name is signed.
    let has_it = |launcher: &Launcher| {
        let mut own = launcher.actions.iter().copied().map(without_owner);
        own.any(|own| own == without_owner(&name))
    };
    let client = clients
        .iter()
        .find(|client| client.launcher.is_some_and(has_it))?;
    let mut inputs = BTreeMap::new();
    for (name, _, value) in step.get("with").map(Node::entries).unwrap_or_default() {
        let value = value.text().map_or(value.to_json().to_string(), |text| {
            inherited.values.fill(text)
        });
        if !["", "null"].contains(&value.trim()) {
            inputs.insert(name.to_lowercase(), value.trim().to_owned());
        }
    }
    Some(Started {
        client,
        action: Some(Uses {
            name,
            version: version.to_owned(),
        }),
        inputs,
        words: Vec::new(),
        is_piped: false,
        environment: inherited.environment.clone(),
    })
}

/// `None` if the client says that this runs no agent.
fn read(
    started: Started,
    path: &str,
    folder: Option<&str>,
    facts: Facts,
) -> Result<Option<Start>, Flaw> {
    let Started {
        client,
        action,
        mut inputs,
        words,
        is_piped,
        mut environment,
    } = started;
    let Some(launcher) = client.launcher else {
        return Ok(None);
    };
    let pays_for_the_model = |name: &String| {
        launcher
            .credentials
            .contains(&name.to_uppercase().replace('-', "_").as_str())
    };
    inputs.retain(|name, _| !pays_for_the_model(name));
    environment.retain(|name, value| !pays_for_the_model(name) && !value.is_empty());
    let (claim, nothing) = (
        Claim::definition(client, Scope::TOP, ""),
        Text::new("".into()),
    );
    let input = Input {
        path,
        claim: &claim,
        is_link: false,
        bytes: &[],
        text: &nothing,
        options: ReadOptions::for_the_guard(),
    };
    let mut call = Call {
        input: &input,
        action,
        inputs,
        words,
        is_piped,
        environment,
        facts,
        limit: None,
    };
    add_tokens(&mut call);
    if !(launcher.read)(&mut call) {
        return Ok(None);
    }
    add_variables(&mut call, launcher);
    if let Some(action) = &call.action {
        add_fact(
            &mut call.facts,
            Key::new(Topic::Listed, &["action"]),
            allowing([action.name.clone()]),
        );
    }
    if let Some(folder) = folder.filter(|folder| ![".", "./"].contains(folder)) {
        call.sign_text(&["working-directory"], folder);
    }
    check_count(&call.facts)?;
    call.limit.map_or(
        Ok(Some(Start {
            client,
            facts: call.facts,
        })),
        Err,
    )
}

/// Every secret that reaches the agent, by its name. A value that is written out is never read.
fn add_tokens(call: &mut Call<'_>) {
    let mut tokens: Vec<String> = call
        .words
        .iter()
        .flat_map(|word| secrets_in(&word.text))
        .collect();
    for (name, value) in call.inputs.iter().chain(&call.environment) {
        let named = secrets_in(value);
        if named.is_empty() && is_credential(name, !["true", "false"].contains(&value.as_str())) {
            let is_expression = value.starts_with("${{") && value.ends_with("}}");
            tokens.push(if is_expression {
                without_secrets(value)
            } else {
                format!("the value of {name}")
            });
        }
        tokens.extend(named);
    }
    if !tokens.is_empty() {
        add_fact(
            &mut call.facts,
            Key::for_topic(Topic::Token),
            allowing(tokens),
        );
    }
}

/// The variables that the client reads. The rest belong to the job's own programs.
fn add_variables(call: &mut Call<'_>, launcher: &Launcher) {
    let environment = std::mem::take(&mut call.environment);
    let reaches = |name: &str| {
        let mut starts = launcher.variables.iter().chain(&OF_THE_PROCESS);
        starts.any(|start| name.starts_with(start))
            && !name.ends_with("_VERSION")
            && !name.contains("PROMPT")
    };
    let node = |text: &str| Node::new(Written::Quoted(text.to_owned().into()), 0..0);
    let read = environment.iter().filter(|(name, _)| reaches(name));
    let variables = Node::new(
        Written::Map(
            read.map(|(name, value)| (node(name), node(value)))
                .collect(),
        ),
        0..0,
    );
    let root = Node::new(Written::Map(vec![(node("env"), variables)]), 0..0);
    call.read_map(
        &root,
        &[by_name(ANY_KEY, Any, |keys| variable(keys.get(1)?))],
        Typing::Strict,
        None,
    );
}
