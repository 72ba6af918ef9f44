//! `qwen` on a command line in a workflow.

use crate::clients::gemini_cli::ci::ALIASES;
use crate::facts::field::Meaning::Mode;
use crate::facts::field::Shape::{Any, Flag, Text};
use crate::facts::field::{
    Field, TEXTS, allows, custom, field, inert, limit, only, routing, rules,
};
use crate::facts::grants::Action;
use crate::facts::{Bypass, Scale, UNSET};
use crate::readers::{Call, Launcher, Syntax};

pub(super) const LAUNCHER: Launcher = Launcher {
    programs: &["qwen", "@qwen-code/qwen-code"],
    actions: &[],
    variables: &["OPENAI_BASE_URL", "OPENAI_MODEL", "QWEN_"],
    credentials: &["DASHSCOPE_API_KEY", "OPENAI_API_KEY"],
    read,
};

/// The flag beats the project's own mode, which may be tighter than the default.
const APPROVAL: Scale = Scale {
    name: "",
    rungs: &[
        &["plan"],
        &["default"],
        &[UNSET],
        &["auto-edit"],
        &["auto"],
        &["yolo"],
    ],
    bypass: Bypass::Words(&["yolo"]),
};

pub(super) const FLAGS: &[Field] = &[
    custom("--model", Text),
    custom("--fallback-model", TEXTS),
    custom("--mcp-config", Text),
    field("--approval-mode", Text, Mode(&APPROVAL)),
    rules("--allowed-tools", Action::Allow),
    rules("--exclude-tools", Action::Deny),
    only("--allowed-mcp-server-names"),
    only("--core-tools"),
    only("--extensions"),
    allows("--add-dir"),
    allows("--include-directories"),
    limit("--sandbox"),
    routing("--openai-base-url", Text),
    inert("--append-system-prompt", Any),
    inert("--debug", Flag),
    inert("--max-session-turns", Text),
    inert("--openai-api-key", Text),
    inert("--output-format", Text),
    inert("--prompt", Any),
    inert("--system-prompt", Any),
];

const SYNTAX: Syntax = Syntax {
    flags: FLAGS,
    aliases: ALIASES,
    lists_are_greedy: true,
};

fn read(call: &mut Call<'_>) -> bool {
    let arguments = call.read_flags(&SYNTAX);
    if let Some(servers) = arguments.get("--mcp-config") {
        call.read_servers("--mcp-config", &servers);
    }
    let model = (arguments.get("--model"))
        .or(call.environment.remove("OPENAI_MODEL"))
        .or(call.environment.remove("QWEN_MODEL"));
    call.runs_on(model, arguments.all("--fallback-model"), None);
    call.looks_like_a_run(&SYNTAX, &arguments)
}
