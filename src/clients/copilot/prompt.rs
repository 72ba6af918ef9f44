//! Prompt files. Their model and their tools beat those of the agent that they name.

use crate::facts::field::Meaning::{Models, Tools};
use crate::facts::field::Shape::{Any, Text};
use crate::facts::field::{Field, TEXT_OR_TEXTS, custom, field, inert};
use crate::facts::{Key, Value};
use crate::readers::header::Style;
use crate::readers::{Input, Reading};
use crate::text::{Flaw, Located};

const FIELDS: &[Field] = &[
    field("model", TEXT_OR_TEXTS, Models),
    field("tools", TEXT_OR_TEXTS, Tools(None)),
    custom("agent", Text),
    custom("mode", Text),
    inert("name", Any),
    inert("description", Any),
    inert("argument-hint", Any),
];

pub(super) fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    if !input.ends_with(".prompt.md") {
        return Ok(Reading::note());
    }
    input.prompt(FIELDS, Style::Forgiving, |fields, prompt| {
        prompt.name.value = prompt.name.trim_end_matches(".prompt").to_owned();
        fields.fork("mode", prompt);
        fields.fork("agent", prompt);
        // The editor's own agents have every tool, and the list approves none.
        let is_the_editors = |agent| ["agent", "ask", "edit", "plan"].contains(&agent);
        if prompt.fork().is_none_or(is_the_editors) {
            prompt.facts.remove(&Key::FORK);
            prompt.facts.remove(&Key::TOOLS);
        } else if fields.get("tools").is_some() && !prompt.facts.contains_key(&Key::TOOLS) {
            // `*` limits nothing, but is not the same as leaving the agent its own list.
            let every_tool = Located::nowhere(Value::Tools(Default::default()));
            prompt.facts.insert(Key::TOOLS, every_tool);
        }
    })
}
