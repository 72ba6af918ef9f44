//! OpenClaw agents kept as Markdown: `AGENTS.md` with a header, and `*.agent.md`.

use super::claim::{Claim, Input, Reading};
use super::fields::{Fields, read_markdown};
use super::header::Style;
use super::{Definition, Harness, Mode, Privileges, Reader, Tools};
use crate::document::Node;
use crate::text::Flaw;

const HARNESS: Harness = Harness::Openclaw;
/// A header with none of these belongs to some other tool, such as a documentation site.
const AGENT_KEYS: [&str; 7] = ["id", "description", "model", "tools", "sandbox", "bindings", "workspace"];

pub(super) const READER: Reader =
    Reader { harness: HARNESS, id: "openclaw", folders: &[], header: Some(Style::Forgiving), claim, read };

fn claim(path: &str) -> Option<Claim> {
    let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
    let name = match file.len().checked_sub(".agent.md".len()).and_then(|at| file.split_at_checked(at)) {
        _ if file.eq_ignore_ascii_case("AGENTS.md") => folder.rsplit('/').next().unwrap_or_default(),
        Some((stem, suffix)) if suffix.eq_ignore_ascii_case(".agent.md") => stem,
        _ => return None,
    };
    Some(Claim::definition(HARNESS, String::new(), name.to_owned()))
}

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    // Most files of this name are instructions for whichever agent works in their folder.
    if input.path.to_ascii_lowercase().ends_with("agents.md") && !input.text.as_str().trim_start().starts_with("---") {
        return Ok(Reading::note());
    }
    read_markdown(input, |fields| {
        let has = |key: &&str| fields.map.get(key).is_some();
        let is_nameless = input.claim.default_name.is_empty() && !["id", "model", "tools"].iter().any(has);
        let is_a_page = has(&"title") && !AGENT_KEYS.iter().filter(|key| **key != "description").any(has);
        if is_nameless || is_a_page || !AGENT_KEYS.iter().any(has) {
            return Ok(None);
        }
        fields.require(if input.claim.default_name.is_empty() { &["id", "description"] } else { &["description"] })?;
        let models = match fields.child("model") {
            Some(model) => {
                [model.string("primary").unwrap_or_default()].into_iter().chain(model.strings("fallbacks")).collect()
            }
            None => fields.strings("model"),
        };
        let definition = input.definition(fields.string("id"), fields.assignment(models, None), privileges(fields))?;
        Ok(Some(Definition { is_disabled: fields.get("disabled").and_then(Node::flag) == Some(true), ..definition }))
    })
}

fn privileges(fields: Fields<'_>) -> Privileges {
    let sandbox =
        [("mode", Mode::SessionSandbox), ("scope", Mode::SandboxScope), ("workspaceAccess", Mode::WorkspaceAccess)];
    let modes = fields.child("sandbox").map(|fields| fields.modes(&sandbox)).unwrap_or_default();
    // Outside `.github`, Copilot's files have this name too, and list their tools directly.
    let Some(tools) = fields.child("tools") else {
        let mcp_servers = fields.digests("mcp-servers");
        return Privileges {
            tools: fields.tools("tools", None),
            modes,
            mcp_servers,
            hooks: fields.digests("hooks"),
            ..Privileges::default()
        };
    };
    let providers = tools.get("byProvider").map(Node::entries).unwrap_or_default();
    let tools_by_provider =
        providers.into_iter().map(|(name, _, limits)| (name.to_owned(), lists(tools.within(limits)))).collect();
    Privileges { tools: lists(tools), tools_by_provider, modes, ..Privileges::default() }
}

/// OpenClaw reads an empty `allow` as no limit.
fn lists(fields: Fields<'_>) -> Tools {
    let mut tools = fields.tools("allow", Some("deny"));
    tools.allow.take_if(|allowed| allowed.is_empty());
    tools
}
