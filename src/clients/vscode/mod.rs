//! VS Code. Its files are mostly the editor's own, so only what reaches an agent, or runs when the
//! folder is opened, is read.

use std::collections::HashSet;

use crate::document::json::{self, Dialect};
use crate::document::{Node, Value as Written};
use crate::facts::field::Meaning::{Helpers, Mode, Servers};
use crate::facts::field::Shape::{Any, Text};
use crate::facts::field::{ANY_MAP, Field, custom, field, grant, opaque, switch};
use crate::facts::grants::{Action, Limit, Lists, Pattern};
use crate::facts::powers::{Powers, gives};
use crate::facts::{Bypass, Capability, Client, Key, Scale, Topic, UNSET};
use crate::readers::{Input, Place, Purpose, Reader, Reading};
use crate::text::{Flaw, Spot};

const PLACES: &[Place] = &[
    Place::File(".vscode/settings.json", Purpose::OtherSettings),
    Place::File(".vscode/tasks.json", Purpose::OtherSettings),
    Place::File(".vscode/mcp.json", Purpose::Servers),
];

const BYPASS: &[Capability] = &[Capability::Bypass];
const NETWORK: &[Capability] = &[Capability::Network];

const CLIENT: Client = Client {
    other_fields: &[SETTINGS],
    read_rule,
    powers: Powers {
        switches: &[
            gives("chat.tools.autoApprove", &["true"], BYPASS),
            gives("chat.tools.global.autoApprove", &["true"], BYPASS),
            gives(
                "claudeCode.allowDangerouslySkipPermissions",
                &["true"],
                BYPASS,
            ),
            gives("chat.tools.urls.autoApprove", &[], NETWORK),
            gives("chat.agent.sandbox.allowNetwork", &["true"], NETWORK),
            gives("chat.tools.edits.autoApprove", &[], &[Capability::Write]),
        ],
        ..Powers::DEFAULT
    },
    ..Client::new("vscode", &[])
};

pub(super) static READER: Reader = Reader {
    header: None,
    ..Reader::new(CLIENT, PLACES, read)
};

const PERMISSIONS: Scale = Scale {
    name: "",
    rungs: &[
        &[UNSET, "default"],
        &["assisted"],
        &["bypass", "autoApprove", "autopilot"],
    ],
    bypass: Bypass::Words(&["bypass", "autoApprove", "autopilot"]),
};
const SANDBOX: Scale = Scale::new("", &[&["on", "true"], &[UNSET, "off", "false"]]);
const AUTOMATIC_TASKS: Scale = Scale::new("", &[&[UNSET, "off"], &["on"]]);

const TERMINAL: &str = "chat.tools.terminal.autoApprove";
/// Each maps a pattern to whether it is approved.
const APPROVALS: [&str; 3] = [
    TERMINAL,
    "chat.tools.urls.autoApprove",
    "chat.tools.edits.autoApprove",
];

const SETTINGS: &[Field] = &[
    field("chat.permissions.default", Text, Mode(&PERMISSIONS)),
    field("chat.agent.sandbox.enabled", Any, Mode(&SANDBOX)),
    field("task.allowAutomaticTasks", Text, Mode(&AUTOMATIC_TASKS)),
    grant("chat.agent.sandbox.allowNetwork"),
    grant("chat.tools.autoApprove"),
    grant("chat.tools.global.autoApprove"),
    grant("chat.tools.terminal.ignoreDefaultAutoApproveRules"),
    grant("claudeCode.allowDangerouslySkipPermissions"),
    switch(
        "chat.tools.terminal.enableAutoApprove",
        &Scale::GRANT_ON_BY_DEFAULT,
    ),
    custom(APPROVALS[0], ANY_MAP),
    custom(APPROVALS[1], ANY_MAP),
    custom(APPROVALS[2], ANY_MAP),
    field("mcp.servers", ANY_MAP, Servers),
    opaque("claudeCode.claudeProcessWrapper", Text),
    opaque("claudeCode.environmentVariables", Any),
    opaque("claudeCode.initialPermissionMode", Text),
];

/// Any other key of the editor's agents that has one of these in its name is opaque.
const OF_POWER: [&str; 10] = [
    "agentfileslocations",
    "allowlist",
    "autoapprove",
    "denylist",
    "hook",
    "permission",
    "plugin",
    "sandbox",
    "skillslocations",
    "tools.",
];

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    if input.claim.purpose == Purpose::Servers {
        return input.servers_file();
    }
    let source = input.text.as_str();
    let words = [
        "chat",
        "claudeCode",
        "mcp",
        "AutomaticTasks",
        "runOn",
        "\\u",
    ];
    if !words.iter().any(|word| source.contains(word)) {
        return Ok(Reading::default());
    }
    let root = json::parse(input.text, Dialect::Relaxed)?;
    if input.ends_with("/tasks.json") {
        return input.settings_by(&automatic_tasks(&root), &[field("tasks", Any, Helpers)]);
    }
    let mut pairs = Vec::new();
    flatten(&root, "", &mut pairs);
    let root = Node::new(Written::Map(pairs), 0..0);
    let mut reading = input.settings_by(&root, SETTINGS)?;
    for name in APPROVALS {
        let mut lists = Lists::default();
        for (pattern, key, value) in root.entries_under(name) {
            // Only `false` refuses. `null` lifts one of the editor's own refusals, and so allows.
            let list = match value.get("approve").unwrap_or(value).flag() {
                Some(false) => Action::Deny,
                _ => Action::Allow,
            };
            let rule = match value.flag() {
                Some(_) => pattern.to_owned(),
                None => format!("{pattern}: {}", value.to_json()),
            };
            lists.add(list, rule, input.spot_of(key).unquoted());
        }
        let key = match name {
            TERMINAL => Key::RULES,
            _ => Key::new(Topic::Listed, &[name]),
        };
        reading.add_lists(key, lists, Spot::START);
    }
    Ok(reading)
}

/// The keys that reach an agent. The editor takes `{"a": {"b": 1}}` for `{"a.b": 1}`.
fn flatten<'a>(map: &Node<'a>, above: &str, pairs: &mut Vec<(Node<'a>, Node<'a>)>) {
    for (name, key, value) in map.entries() {
        let name = format!("{above}{name}");
        let lower = name.to_lowercase();
        let is_known = SETTINGS.iter().any(|field| field.name == name);
        let is_of_an_agent = name.starts_with("chat.") || name.starts_with("github.copilot.");
        if value.is_map() && !is_known && name.len() < 200 {
            flatten(value, &format!("{name}."), pairs);
        } else if is_known || (is_of_an_agent && OF_POWER.iter().any(|word| lower.contains(word))) {
            let key = Node::new(Written::Quoted(name.into()), key.range.clone());
            pairs.push((key, value.clone()));
        }
    }
}

/// `{"tasks": […]}` with the tasks that run on opening, those that they depend on, and the options
/// that all tasks share.
fn automatic_tasks<'a>(root: &Node<'a>) -> Node<'a> {
    let mut left = Vec::from_iter(root.items_under("tasks"));
    for system in ["linux", "osx", "windows"] {
        let tasks = root.get_nested(&[system, "tasks"]);
        left.extend(tasks.into_iter().flat_map(Node::items));
    }
    let runs_on_opening = |task: &mut &Node<'_>| {
        let when = task
            .get_nested(&["runOptions", "runOn"])
            .and_then(Node::text);
        when.is_some_and(|when| !when.eq_ignore_ascii_case("default"))
    };
    let mut found: Vec<&Node<'a>> = left.extract_if(.., runs_on_opening).collect();
    let mut followed = 0;
    for round in 0.. {
        let newest = found[followed..].iter();
        let needs = newest.flat_map(|&task| task.values_under("dependsOn"));
        let needed: HashSet<Option<&str>> = needs.map(Node::text).collect();
        if needed.is_empty() {
            break;
        }
        // Where a task is not named by a label, or the chain is very long, any could be meant.
        let is_in_doubt = round > 32 || needed.contains(&None);
        let is_needed = |task: &mut &Node<'_>| {
            is_in_doubt || needed.contains(&task.text_under("label")) || task.get("label").is_none()
        };
        followed = found.len();
        found.extend(left.extract_if(.., is_needed));
    }
    let without = |node: &Node<'a>, keys: &[&str]| node.with_keys(|key| !keys.contains(&key));
    let looks = [
        "detail",
        "group",
        "hide",
        "icon",
        "isBackground",
        "label",
        "presentation",
        "problemMatcher",
    ];
    let mut tasks: Vec<Node<'a>> = found.iter().map(|task| without(task, &looks)).collect();
    let not_shared = [
        "inputs",
        "presentation",
        "problemMatcher",
        "tasks",
        "version",
    ];
    let shared = without(root, &not_shared);
    if !tasks.is_empty() && !shared.pairs().is_empty() {
        tasks.push(shared);
    }
    Node::from_entries([("tasks", Node::from_items(tasks))])
}

/// A command's first words, or `/a regular expression/`.
fn read_rule(rule: &str, _: Action) -> Vec<Pattern> {
    let limit = if rule.starts_with('/') || rule.contains(['*', ':']) {
        Limit::Exact(rule.to_owned())
    } else {
        Limit::Command(format!("{rule} *"))
    };
    vec![Pattern::new("bash", limit)]
}
