//! Qwen Code: `.qwen/agents`, `.qwen/settings.json` and `.qwen/.env`.

use super::claim::{Claim, Depth, Input, Purpose, Reading};
use super::fields::{Fields, read_markdown};
use super::header::Style;
use super::{Harness, Mode, Privileges, Reader, claude_code};
use crate::document::json::{self, Dialect};
use crate::text::{Flaw, Located};

const HARNESS: Harness = Harness::QwenCode;

pub(super) const READER: Reader = Reader {
    harness: HARNESS,
    id: "qwen-code",
    folders: &[".qwen/agents"],
    header: Some(Style::Forgiving),
    claim,
    read,
};

fn claim(path: &str) -> Option<Claim> {
    Claim::under(HARNESS, path, ".qwen/agents", "md", Depth::Flat)
        .or_else(|| Claim::file(HARNESS, Purpose::Settings, path, ".qwen/settings.json"))
        .or_else(|| Claim::file(HARNESS, Purpose::Environment, path, ".qwen/.env"))
}

fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    match input.claim.purpose {
        Purpose::Environment => Ok(Reading::of_settings(input.environment()?)),
        Purpose::Definition => read_markdown(input, |fields| {
            fields.require(&["name", "description"])?;
            let model = fields.string("model").or_else(|| fields.child("modelConfig")?.string("model"));
            let mut modes = fields.modes(&[("executor", Mode::Executor)]);
            modes.extend(approval_mode(fields)?.map(|mode| (Mode::Approval, mode)));
            let mut privileges = Privileges { modes, ..claude_code::privileges(fields) };
            // Unlike Claude Code, it reads an empty list as every tool.
            privileges.tools.allow.take_if(|tools| tools.is_empty());
            input.definition(fields.string("name"), fields.assignment(model, None), privileges).map(Some)
        }),
        _ => Ok(Reading::of_settings(input.settings(
            &json::parse(input.text, Dialect::Relaxed)?,
            |keys| match keys {
                ["env", name] => super::settings::is_rerouting_variable(name),
                ["security", "auth", "baseUrl" | "selectedType"] => true,
                _ => ["model", "fastModel", "modelFallbacks", "modelProviders", "agents"].contains(&keys[0]),
            },
        )?)),
    }
}

/// `approvalMode`, or else what Qwen Code makes of Claude Code's `permissionMode`.
fn approval_mode(fields: Fields<'_>) -> Result<Option<Located<String>>, Flaw> {
    match fields.string("approvalMode") {
        Some(mode) if Mode::Approval.knows(&mode) => Ok(Some(mode)),
        Some(mode) => Err(Flaw::new(
            mode.at,
            "unknown `approvalMode`, so the harness skips the file",
            "use plan, default, auto-edit or yolo",
        )),
        None => Ok(fields.string("permissionMode").and_then(|mode| {
            let bridged = match mode.as_str() {
                "plan" => "plan",
                "default" | "dontAsk" => "default",
                "acceptEdits" | "auto" => "auto-edit",
                "bypassPermissions" => "yolo",
                _ => return None,
            };
            Some(Located::new(bridged.to_owned(), mode.at))
        })),
    }
}
