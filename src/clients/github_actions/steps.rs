//! Reads one step: the action that it uses, or the commands of its script.

use std::collections::BTreeMap;

use super::agentic;
use super::expressions::secrets_in;
use super::inherited::{Inherited, allowing};
use super::scripts::{self, Invocation};
use crate::document::Node;
use crate::facts::field::Shape::Any;
use crate::facts::field::{ANY_KEY, Typing, by_name};
use crate::facts::{Facts, Key, Scope, Topic, Value, add_fact};
use crate::readers::limits::check_count;
use crate::readers::shell::Word;
use crate::readers::{
    Call, Claim, Input, Launcher, ReadOptions, Reader, Uses, is_credential, variable,
};
use crate::text::{Flaw, Located, Spot, Text};

/// The most calls of a client that one step may have.
const MAX_CALLS: usize = 200;
/// The inputs in which an action such as `nick-fields/retry` takes a script to run.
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

pub(super) fn starts(
    step: &Node<'_>,
    inherited: &Inherited,
    clients: &[&'static Reader],
    path: &str,
) -> Result<Vec<Start>, Flaw> {
    let text = |key: &str| step.text_under(key);
    let mut facts = inherited.facts.clone();
    let mut all =
        Vec::from_iter(text("uses").and_then(|uses| by_action(uses, step, inherited, clients)));
    // Some actions run a script for the step, to retry it or to give it a container.
    let handed_on = |name: &&str| step.get("with")?.text_under(name);
    if let Some(script) = text("run").or_else(|| SCRIPT_INPUTS.iter().find_map(handed_on)) {
        let script = inherited.values.fill(script);
        let environment = &inherited.environment;
        all.extend(scripts::calls(&script, environment, clients, MAX_CALLS + 1));
        facts.extend(agentic::firewall(&script));
    }
    if all.len() > MAX_CALLS {
        let message = format!("a step calls a client more than {MAX_CALLS} times");
        return Err(Flaw::limit(Spot::START, message, "use a loop"));
    }
    if !inherited.conditions.is_empty() {
        let condition = match &Vec::from_iter(inherited.conditions.iter().cloned())[..] {
            [only] => only.to_string(),
            several => format!("({})", several.join(")&&(")),
        };
        let fact = Located::nowhere(Value::Word(condition));
        facts.insert(Key::for_topic(Topic::Condition), fact);
    }
    // The client reads its settings from its working directory, so another directory is signed.
    let folder = text("run").and(text("working-directory").or(inherited.folder.as_deref()));
    let mut starts = Vec::new();
    for invocation in all {
        starts.extend(read(invocation, path, folder, facts.clone())?);
    }
    Ok(starts)
}

/// Whether a file that does not parse has a line that would start an agent.
pub(super) fn may_start_an_agent(input: &Input<'_>, clients: &[&'static Reader]) -> bool {
    input.text.lines().any(|line| {
        let line = line.text.trim_start_matches([' ', '\t', '-']);
        if line.starts_with('#') {
            return false;
        }
        let lower = line.to_lowercase();
        let launchers = clients.iter().filter_map(|client| client.launcher);
        let mut actions = launchers.flat_map(|launcher| launcher.actions);
        let script = line.strip_prefix("run:").unwrap_or(line);
        let script = script.trim_start_matches([' ', '"', '\'']);

        let calls = scripts::calls(script, &BTreeMap::new(), clients, 8);
        let mut words = calls.iter().flat_map(|call| &call.words);
        let is_flag_or_verb =
            |word: &Word| word.text.starts_with('-') || word.text == "exec" || word.text == "run";
        actions.any(|action| lower.contains(action)) || words.any(is_flag_or_verb)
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
) -> Option<Invocation> {
    let (name, version) = uses.trim().split_once('@')?;
    let name = name.to_lowercase();
    let parts = name
        .trim_start_matches("https://github.com/")
        .split(['/', '\\'])
        .filter(|part| !["", "."].contains(part));
    let name = parts.collect::<Vec<_>>().join("/");
    // A fork of the action under another owner runs the agent too, so the owner is ignored here.
    // The whole name is signed, so a move to a fork is still a change.
    let has_it = |launcher: &Launcher| {
        let mut own = launcher.actions.iter().copied().map(without_owner);
        own.any(|own| own == without_owner(&name))
    };
    let client = clients
        .iter()
        .find(|client| client.launcher.is_some_and(has_it))?;
    let mut inputs = BTreeMap::new();
    for (name, _, value) in step.entries_under("with") {
        let value = value.text().map_or(value.to_json().to_string(), |text| {
            inherited.values.fill(text)
        });
        if !["", "null"].contains(&value.trim()) {
            inputs.insert(name.to_lowercase(), value.trim().to_owned());
        }
    }
    let version = version.to_owned();
    Some(Invocation {
        action: Some(Uses { name, version }),
        inputs,
        ..Invocation::new(client, &inherited.environment)
    })
}

/// Lets the client's own reader turn an invocation into facts, on top of the inherited `facts`.
/// `None` if the invocation runs no agent, as `claude --version` does not.
fn read(
    mut invocation: Invocation,
    path: &str,
    folder: Option<&str>,
    facts: Facts,
) -> Result<Option<Start>, Flaw> {
    let client = invocation.client;
    let Some(launcher) = client.launcher else {
        return Ok(None);
    };
    let pays_for_the_model = |name: &String| {
        let variable = name.to_uppercase().replace('-', "_");
        launcher.credentials.contains(&variable.as_str())
    };
    let (inputs, environment) = (&mut invocation.inputs, &mut invocation.environment);
    inputs.retain(|name, _| !pays_for_the_model(name));
    environment.retain(|name, value| !pays_for_the_model(name) && !value.is_empty());
    let claim = Claim::definition(client, Scope::TOP, "");
    let nothing = Text::new("".into());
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
        action: invocation.action,
        inputs: invocation.inputs,
        words: invocation.words,
        is_piped: invocation.is_piped,
        environment: invocation.environment,
        facts,
        limit: None,
    };
    add_tokens(&mut call);
    if !(launcher.read)(&mut call) {
        return Ok(None);
    }
    add_variables(&mut call, launcher);
    if let Some(action) = &call.action {
        let fact = allowing([action.name.clone()]);
        add_fact(&mut call.facts, Key::new(Topic::Listed, &["action"]), fact);
    }
    if let Some(folder) = folder.filter(|folder| ![".", "./"].contains(folder)) {
        call.sign_text(&["working-directory"], folder);
    }
    check_count(&call.facts)?;
    if let Some(limit) = call.limit {
        return Err(limit);
    }
    let facts = call.facts;
    Ok(Some(Start { client, facts }))
}

/// Every secret that reaches the agent, by its name. A value that is written out is never read.
fn add_tokens(call: &mut Call<'_>) {
    let words = call.words.iter();
    let mut tokens: Vec<String> = words.flat_map(|word| secrets_in(&word.text)).collect();
    for (name, value) in call.inputs.iter().chain(&call.environment) {
        let named = secrets_in(value);
        if named.is_empty() && is_credential(name, !["true", "false"].contains(&value.as_str())) {
            let is_expression = value.starts_with("${{") && value.ends_with("}}");
            tokens.push(if is_expression {
                value.clone()
            } else {
                format!("the value of {name}")
            });
        }
        tokens.extend(named);
    }
    if !tokens.is_empty() {
        let key = Key::for_topic(Topic::Token);
        add_fact(&mut call.facts, key, allowing(tokens));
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
    let read = environment.iter().filter(|(name, _)| reaches(name));
    let entries = read.map(|(name, value)| (name.as_str(), Node::from_text(value)));
    let root = Node::from_entries([("env", Node::from_entries(entries))]);
    let table = [by_name(ANY_KEY, Any, |keys| variable(keys.get(1)?))];
    call.read_map(&root, &table, Typing::Strict, None);
}
