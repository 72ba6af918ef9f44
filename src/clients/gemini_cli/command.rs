//! Commands in TOML, whose `!{…}` runs unasked where a rule allows it. Qwen Code has them too.

use crate::document::toml;
use crate::facts::field::Shape::Text;
use crate::facts::field::{Typing, inert};
use crate::readers::{Fields, Input, Reading};
use crate::text::{Flaw, Located, Spot};

pub(crate) fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    // The client skips a file that does not parse, and then nothing runs.
    let root = match toml::parse(input.text) {
        Err(flaw) if !flaw.over_limit && !input.text.as_str().contains("!{") => {
            return Ok(Reading::note());
        }
        root => root?,
    };
    let table = [inert("prompt", Text), inert("name", Text)];
    let (command, _) = Fields::read(input, input.text, &root, Typing::Strict, |fields| {
        fields.prompt(&table, None)
    });
    let mut reading = Reading::with_subject(command?, Vec::new());
    if let Some(prompt) = root.get("prompt") {
        let at = input.spot_of(prompt).unquoted();
        let commands = in_braces(prompt.text().unwrap_or_default(), at);
        input.add_shell_if_allowed(&mut reading, commands);
    }
    Ok(reading)
}

/// Each `!{command}`, whose own braces must be balanced.
pub(crate) fn in_braces(mut prompt: &str, at: Spot) -> Vec<Located<String>> {
    let mut commands = Vec::new();
    while let Some((_, rest)) = prompt.split_once("!{") {
        let mut open = 1;
        let is_end = |c: char| {
            open += i32::from(c == '{') - i32::from(c == '}');
            open == 0
        };
        let Some(end) = rest.find(is_end) else { break };
        commands.push(Located::new(rest[..end].trim().to_owned(), at));
        prompt = &rest[end..];
    }
    commands
}
