//! Gemini CLI: `.gemini/agents`, `.gemini/settings.json` and `.gemini/.env`.

use super::claim::{Claim, Depth, Input, Purpose, Reading};
use super::fields::{Fields, read_markdown};
use super::header::Style;
use super::{Harness, Mode, Privileges, Reader};
use crate::document::json::{self, Dialect};
use crate::document::{Node, Value};
use crate::text::Flaw;

const HARNESS: Harness = Harness::GeminiCli;
pub(crate) const GEMINI_KINDS: &[&str] = &["local", "remote"];
const KEYS: [&str; 13] = [
    "kind",
    "name",
    "description",
    "display_name",
    "tools",
    "mcp_servers",
    "model",
    "temperature",
    "max_turns",
    "timeout_mins",
    "agent_card_url",
    "agent_card_json",
    "auth",
];

pub(super) const READER: Reader = Reader {
    harness: HARNESS,
    id: "gemini-cli",
    folders: &[".gemini/agents"],
    header: Some(Style::Strict),
    claim,
    read,
};

fn claim(path: &str) -> Option<Claim> {
    Claim::under(HARNESS, path, ".gemini/agents", "md", Depth::Flat)
        .filter(|claim| !claim.default_name.starts_with('_'))
        .or_else(|| Claim::file(HARNESS, Purpose::Settings, path, ".gemini/settings.json"))
        .or_else(|| Claim::file(HARNESS, Purpose::Environment, path, ".gemini/.env"))
}

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    match input.claim.purpose {
        Purpose::Environment => Ok(Reading::of_settings(input.environment()?)),
        Purpose::Definition => read_markdown(input, |fields| {
            // A remote agent runs on whatever its card says.
            let modes = fields.modes(&[("agent_card_url", Mode::Executor), ("agent_card_json", Mode::Executor)]);
            fields.require(if modes.is_empty() { &["name", "description"] } else { &["name"] })?;
            refuse_as_the_harness_does(fields)?;
            let privileges = Privileges {
                tools: fields.tools("tools", None),
                mcp_servers: fields.digests("mcp_servers"),
                modes,
                ..Privileges::default()
            };
            input
                .definition(fields.string("name"), fields.assignment(fields.string("model"), None), privileges)
                .map(Some)
        }),
        _ => Ok(Reading::of_settings(input.settings(&json::parse(input.text, Dialect::Relaxed)?, |keys| {
            matches!(keys, ["model" | "modelConfigs", ..] | ["agents", "overrides", ..])
        })?)),
    }
}

fn refuse_as_the_harness_does(fields: Fields<'_>) -> Result<(), Flaw> {
    let pairs = fields.map.pairs();
    for (index, (key, value)) in pairs.iter().enumerate() {
        let name = key.text().unwrap_or_default();
        let (reason, help) = match name {
            _ if !KEYS.contains(&name) => ("an unknown key", format!("remove `{name}`")),
            _ if pairs[..index].iter().any(|(earlier, _)| earlier.text() == Some(name)) => {
                ("a repeated key", "keep one".to_owned())
            }
            "tools" if !value.is_list() => {
                ("`tools` that is not a list", "write `tools: [read_file, glob]`".to_owned())
            }
            "kind" if !value.text().is_some_and(|kind| GEMINI_KINDS.contains(&kind)) => {
                ("an unknown `kind`", "write `local` or `remote`".to_owned())
            }
            "temperature" if number(value).is_none() => {
                ("a `temperature` that is no number", "write a number".to_owned())
            }
            "max_turns" | "timeout_mins" if !number(value).is_some_and(|count| count > 0.0 && count.fract() == 0.0) => {
                ("a limit that is no count", "write a whole number above 0".to_owned())
            }
            _ => continue,
        };
        return Err(Flaw::new(fields.spot(key), format!("Gemini CLI skips a file with {reason}"), help));
    }
    Ok(())
}

fn number(node: &Node<'_>) -> Option<f64> {
    match &node.value {
        Value::Bare(text) => text.parse().ok(),
        _ => None,
    }
}
