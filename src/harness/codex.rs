//! Codex: `.codex/agents` and `.codex/config.toml`.

use super::claim::{Claim, Depth, Input, Purpose, Reading};
use super::fields::Fields;
use super::{Harness, Mode, Privileges, Reader};
use crate::document::{Node, toml};
use crate::text::Flaw;

const HARNESS: Harness = Harness::Codex;
/// Keys that send a model's name somewhere else, in a definition as in the configuration.
const PROVIDER_KEYS: [&str; 5] = ["model_provider", "model_providers", "openai_base_url", "profile", "profiles"];

pub(super) const READER: Reader =
    Reader { harness: HARNESS, id: "codex", folders: &[".codex/agents"], header: None, claim, read };

fn claim(path: &str) -> Option<Claim> {
    // Only a table in the configuration can name a file that does not name itself.
    let definition = Claim::under(HARNESS, path, ".codex/agents", "toml", Depth::Any)
        .map(|claim| Claim { default_name: String::new(), ..claim });
    definition.or_else(|| Claim::file(HARNESS, Purpose::Settings, path, ".codex/config.toml"))
}

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    let root = toml::parse(input.text)?;
    if input.claim.purpose == Purpose::Settings {
        return read_configuration(input, &root);
    }
    let (definition, misread) = Fields::read(input.text, &root, |fields| {
        if input.claim.default_name.is_empty() {
            fields.require(&["name"])?;
        }
        let mut modes = fields.modes(&[
            ("sandbox_mode", Mode::Sandbox),
            ("approval_policy", Mode::ApprovalPolicy),
            ("web_search", Mode::WebSearch),
        ]);
        if let Some(sandbox) = fields.child("sandbox_workspace_write") {
            modes.extend(
                sandbox.modes(&[("network_access", Mode::SandboxNetwork), ("writable_roots", Mode::WritableRoots)]),
            );
        }
        let privileges = Privileges {
            modes,
            hooks: fields.digests("hooks"),
            mcp_servers: fields.digests("mcp_servers"),
            ..Privileges::default()
        };
        let runs_on = fields.assignment(fields.string("model"), fields.string("model_reasoning_effort"));
        input.definition(fields.string("name"), runs_on, privileges)
    });
    let settings = input.settings(&root, |keys| PROVIDER_KEYS.contains(&keys[0]))?;
    Ok(Reading { definitions: vec![definition?], settings, misread, ..Reading::default() })
}

fn read_configuration(input: &Input<'_>, root: &Node<'_>) -> Result<Reading, Flaw> {
    let settings = input.settings(root, |keys| match keys {
        ["model" | "review_model" | "model_reasoning_effort"] => true,
        ["agents", .., key] => key.contains("model") || key.contains("effort"),
        _ => PROVIDER_KEYS.contains(&keys[0]),
    })?;
    let folder = input.path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut references = Vec::new();
    for (name, _, agent) in root.get("agents").map(Node::entries).unwrap_or_default() {
        let Some(file) = agent.get("config_file") else { continue };
        let path = file.text().and_then(|path| Input::resolve(folder, path)).ok_or_else(|| {
            Flaw::new(
                input.text.spot(file.range.clone()),
                "`config_file` is outside the repository",
                "move the file into `.codex/agents`",
            )
        })?;
        references.push((path, Claim::definition(HARNESS, input.claim.scope.clone(), name.to_owned())));
    }
    Ok(Reading { settings, references, ..Reading::default() })
}
