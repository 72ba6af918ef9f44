//! OpenCode's commands and plugins. A command's model beats that of the agent which it names, and
//! its inline shell runs even where `bash` is denied.

use crate::digest::Digest;
use crate::document::Node;
use crate::facts::field::Meaning::{Effort, Model};
use crate::facts::field::Shape::{Any, Flag, Text};
use crate::facts::field::{EFFORT, Field, custom, field, inert};
use crate::facts::{Item, Items, Key, Subject, Topic, Value, add_fact};
use crate::readers::header::Style;
use crate::readers::limits::MAX_NAMES;
use crate::readers::{Fields, Input, Reading};
use crate::text::{Flaw, Located, Spot};

const FIELDS: &[Field] = &[
    field("model", Text, Model),
    field("variant", EFFORT, Effort),
    custom("agent", Text),
    inert("subtask", Flag),
    inert("template", Text),
    inert("name", Any),
    inert("description", Any),
    inert("argument-hint", Any),
];

pub(super) fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    let mut reading = input.prompt(FIELDS, Style::QuotesColons, |fields, command| {
        fields.fork("agent", command)
    })?;
    for command in &mut reading.subjects {
        add_shell(input, command, input.commands_between("!`", "`", |_| true))?;
    }
    Ok(reading)
}

/// The commands and plugins of `opencode.json`.
pub(super) fn add_configured(fields: Fields<'_>, reading: &mut Reading) -> Result<(), Flaw> {
    for section in ["command", "commands"] {
        for (name, key, entry) in fields
            .map
            .get(section)
            .map(Node::entries)
            .unwrap_or_default()
        {
            let (entry, at) = (fields.within(entry), fields.spot(key));
            let mut command = entry.prompt(FIELDS, Some(Located::new(name.to_owned(), at)))?;
            entry.fork("agent", &mut command);
            let mut template = entry
                .map
                .get("template")
                .and_then(Node::text)
                .unwrap_or_default();
            let mut shell = Vec::new();
            while let Some((line, rest)) = template
                .split_once("!`")
                .and_then(|(_, rest)| rest.split_once('`'))
            {
                shell.push(Located::new(line.trim().to_owned(), at.unquoted()));
                template = rest;
            }
            add_shell(fields.input, &mut command, shell)?;
            reading.subjects.push(command);
            reading
                .settings
                .remove(&Key::new(Topic::Routing, &[section, name, "model"]));
        }
    }
    for plugin in fields.items("plugin") {
        let (name, at) = (
            plugin.text().unwrap_or_default(),
            fields.spot(plugin).unquoted(),
        );
        let mut launch = fields.input.launch();
        launch.package(name);
        let item = Item::new(format!("loads {}", launch.label()), at);
        let items = Items::from([(
            Digest::of_bytes(name.as_bytes()),
            Item {
                runs: launch.runs,
                ..item
            },
        )]);
        add_fact(
            &mut reading.settings,
            Key::new(Topic::Helper, &["plugin"]),
            Value::Set(items).at(at),
        );
    }
    Ok(())
}

fn add_shell(
    input: &Input<'_>,
    command: &mut Subject,
    lines: Vec<Located<String>>,
) -> Result<(), Flaw> {
    if lines.len() > MAX_NAMES {
        let message = format!("the prompt has more than {MAX_NAMES} inline commands");
        return Err(Flaw::limit(Spot::START, message, "split it up"));
    }
    for line in lines {
        let items = Items::from([input.inline_shell(&line)]);
        add_fact(
            &mut command.facts,
            Key::for_topic(Topic::InlineShell),
            Value::Set(items).at(line.at),
        );
    }
    Ok(())
}
