//! Qwen Code's hook. Only a spawn names the agent, so the model is worked out from files.

use std::path::Path;

use serde::Deserialize;

use crate::adapters::{Adapter, Call, Spawn, setting};
use crate::clients::gemini_cli::hook::Payload;
use crate::document::json::Dialect;
use crate::error::Result;
use crate::readers::wiring::{Form, Wiring};
use crate::writer::expand_home;

pub(super) static WIRING: Wiring = Wiring {
    name: "qwen",
    path: ".qwen/settings.json",
    why_skipped,
    form: Form::Entries {
        dialect: Dialect::Relaxed,
        empty: "",
        entries: &[(
            "PreToolUse",
            r#"{"matcher": "^agent$", "hooks": [{"name": "agentguard", "type": "command", "command": "agentguard hook qwen || exit 2"}]}"#,
        )],
    },
};

pub(crate) static ADAPTER: Adapter = Adapter {
    obstacle,
    ..Adapter::new(&super::READER, &WIRING, parse, super::transcript::FORMAT)
};

#[derive(Deserialize)]
struct SpawnInput {
    subagent_type: Option<String>,
    prompt: Option<String>,
}

fn parse(input: &[u8]) -> Result<Option<Call>> {
    let Some((folder, asked)) = Payload::of_tool::<SpawnInput>(input, "PreToolUse", "agent")?
    else {
        return Ok(None);
    };
    let call = Call {
        model: crate::environment::text("QWEN_CODE_MODEL"),
        ..Call::new(&ADAPTER, folder)
    };
    let spawn = Spawn::named_or("general-purpose", asked.subagent_type, asked.prompt);
    Ok(Some(call.spawning(spawn)))
}

fn obstacle(root: &Path) -> Option<String> {
    let files = [root.join(WIRING.path), expand_home("~/.qwen/settings.json")];
    let (path, is_off) = files
        .iter()
        .find_map(|path| Some((path, setting(path, &["disableAllHooks"])?)))?;
    (is_off == true).then(|| format!("{} sets disableAllHooks", path.display()))
}

fn why_skipped(bytes: &[u8]) -> Option<&'static str> {
    let options = jsonc_parser::ParseOptions {
        allow_comments: true,
        ..Dialect::Strict.options()
    };
    let text = String::from_utf8_lossy(crate::text::without_bom(bytes));
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &options);
    parsed
        .is_err()
        .then_some("it has a trailing comma, or something else that JSON does not allow")
}
