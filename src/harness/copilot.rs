//! GitHub Copilot: `.github/agents` and `.github/copilot/settings.json`.

use super::claim::{Claim, Depth, Input, Purpose, Reading};
use super::fields::read_markdown;
use super::header::Style;
use super::{Harness, Privileges, Reader};
use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::text::Flaw;

const HARNESS: Harness = Harness::Copilot;

pub(super) const READER: Reader = Reader {
    harness: HARNESS,
    id: "copilot",
    folders: &[".github/agents", ".github/copilot/settings.json"],
    header: Some(Style::Forgiving),
    claim,
    read,
};

fn claim(path: &str) -> Option<Claim> {
    let definition = Claim::under(HARNESS, path, ".github/agents", "md", Depth::Any).map(|claim| {
        let stem = claim.default_name.rsplit('/').next().unwrap_or_default();
        Claim { default_name: stem.strip_suffix(".agent").unwrap_or(stem).to_owned(), ..claim }
    });
    let settings = [".github/copilot/settings.json", ".github/copilot/settings.local.json"];
    definition.or_else(|| settings.into_iter().find_map(|tail| Claim::file(HARNESS, Purpose::Settings, path, tail)))
}

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    if input.claim.purpose == Purpose::Settings {
        let reroutes = |keys: &[&str]| {
            keys[0] == "enabledPlugins" || keys.iter().any(|key| super::settings::is_rerouting_variable(key))
        };
        return input.settings(&json::parse(input.text, Dialect::Relaxed)?, reroutes).map(Reading::of_settings);
    }
    read_markdown(input, |fields| {
        let privileges = Privileges {
            tools: fields.tools("tools", None),
            hooks: fields.digests("hooks"),
            mcp_servers: fields.digests("mcp-servers"),
            ..Privileges::default()
        };
        let runs_on = fields.assignment(fields.strings("model"), fields.string("reasoning-effort"));
        // The command line knows an agent by its file name, and VS Code by `name`.
        let mut definition = input.definition(None, runs_on, privileges)?;
        definition.other_name =
            fields.string("name").filter(|name| crate::facts::RoleId::loosely(name) != definition.role());
        let handoffs = if fields.get("handoffs").is_some_and(Node::is_list) { fields.items("handoffs") } else { &[] };
        for handoff in handoffs.iter().map(|handoff| fields.within(handoff)) {
            let mut target = handoff.string("agent").map_or_else(String::new, |agent| agent.value);
            while definition.handoffs.contains_key(&target) && target.len() < 256 {
                target.push('+');
            }
            definition.handoffs.insert(target, handoff.assignment(handoff.strings("model"), None));
        }
        Ok(Some(definition))
    })
}
