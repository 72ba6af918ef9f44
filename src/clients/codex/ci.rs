//! Codex in a workflow: its action, and `codex exec` on a command line.

use super::config;
use super::fields::APPROVAL;
use crate::document::toml;
use crate::facts::field::Meaning::{Mode, People};
use crate::facts::field::Shape::{Any, Flag, Text};
use crate::facts::field::{
    Field, TEXTS, Typing, allows, custom, field, grant, inert, opaque, routing,
};
use crate::facts::{Bypass, Key, Scale, Topic, UNSET};
use crate::readers::{Call, Launcher, Syntax};
use crate::text::Text as Source;

pub(super) const LAUNCHER: Launcher = Launcher {
    programs: &["codex", "@openai/codex"],
    actions: &["openai/codex-action"],
    variables: &["CODEX_HOME", "OPENAI_BASE_URL"],
    credentials: &["CODEX_API_KEY", "OPENAI_API_KEY"],
    read,
};

/// A runner's checkout is not trusted, so the sandbox starts read-only.
const SANDBOX: Scale = Scale {
    name: "",
    rungs: &[
        &[UNSET, "read-only"],
        &["workspace-write"],
        &["danger-full-access"],
    ],
    bypass: Bypass::Words(&["danger-full-access"]),
};
/// Under `read-only` the agent keeps `sudo`, and so can read the API key. That makes `read-only`
/// looser than `drop-sudo`.
const STRATEGY: Scale = Scale::new(
    "",
    &[
        &[UNSET, "drop-sudo", "unprivileged-user"],
        &["read-only"],
        &["unsafe"],
    ],
);

pub(super) const FLAGS: &[Field] = &[
    custom("--model", Text),
    custom("--config", TEXTS),
    field("--sandbox", Text, Mode(&SANDBOX)),
    field("--ask-for-approval", Text, Mode(&APPROVAL)),
    allows("--add-dir"),
    grant("--approve-for-me"),
    grant("--dangerously-bypass-hook-trust"),
    grant("--search"),
    grant("--trust"),
    opaque("--ignore-rules", Flag),
    opaque("--ignore-user-config", Flag),
    opaque("--oss", Flag),
    inert("--base", Text),
    inert("--color", Text),
    inert("--ephemeral", Flag),
    inert("--image", Text),
    inert("--json", Flag),
    inert("--output-last-message", Text),
    inert("--output-schema", Text),
    inert("--skip-git-repo-check", Flag),
    inert("--uncommitted", Flag),
];

const SYNTAX: Syntax = Syntax {
    flags: FLAGS,
    aliases: &[
        ("-a", "--ask-for-approval"),
        ("-c", "--config"),
        ("-i", "--image"),
        ("-m", "--model"),
        ("-o", "--output-last-message"),
        ("-s", "--sandbox"),
        ("--full-auto", "--sandbox=workspace-write"),
        ("--yolo", "--sandbox=danger-full-access"),
        (
            "--dangerously-bypass-approvals-and-sandbox",
            "--sandbox=danger-full-access",
        ),
    ],
    lists_are_greedy: false,
};

pub(super) const INPUTS: &[Field] = &[
    field("safety-strategy", Text, Mode(&STRATEGY)),
    field("allow-users", Text, People),
    field("allow-bot-users", Text, People),
    grant("allow-bots"),
    routing("responses-api-endpoint", Any),
    inert("codex-version", Text),
    inert("output-file", Text),
    inert("output-schema", Text),
    inert("output-schema-file", Text),
    inert("prompt", Text),
    inert("prompt-file", Text),
];

fn read(call: &mut Call<'_>) -> bool {
    if call.action.is_some() {
        read_inputs(call);
    }
    let arguments = call.read_flags(&SYNTAX);
    for setting in arguments.all("--config") {
        read_setting(call, setting);
    }
    let sandbox = call.facts.remove(&Key::new(Topic::Mode, &["sandbox_mode"]));
    if let Some(sandbox) = sandbox.filter(|_| !arguments.has("--sandbox")) {
        call.facts
            .insert(Key::new(Topic::Mode, &["--sandbox"]), sandbox);
    }
    let model = arguments.get("--model").or(call.take_setting(&["model"]));
    let effort = call.take_setting(&["model_reasoning_effort"]);
    call.runs_on(model, &[], effort);
    // A variable before the subcommand may expand to flags, or to nothing.
    let mut operands = arguments
        .operands
        .iter()
        .filter_map(|word| word.text.rsplit('}').next());
    let subcommand = operands.find(|word| !word.is_empty() && !word.starts_with('$'));
    call.action.is_some()
        || (matches!(subcommand, Some("exec" | "e" | "review")) && !arguments.only_asks())
}

fn read_inputs(call: &mut Call<'_>) {
    call.pass_on("model", "--model");
    if let Some(effort) = call.take("effort") {
        call.push_word(&format!("--config=model_reasoning_effort={effort}"));
    }
    let further = call.take("codex-args").unwrap_or_default();
    match serde_json::from_str::<Vec<String>>(&further) {
        Ok(words) => words.iter().for_each(|word| call.push_word(word)),
        Err(_) => call.pass_on_words("codex-args", &further),
    }
    let mut sandbox = call.take("sandbox").unwrap_or("workspace-write".to_owned());
    if call.inputs.get("safety-strategy").map(String::as_str) == Some("read-only") {
        sandbox = "read-only".to_owned();
    }
    call.push_word(&format!("--sandbox={sandbox}"));
    call.read_inputs(INPUTS);
}

/// Reads one `--config KEY=VALUE`. Codex takes a value that is no TOML for text.
fn read_setting(call: &mut Call<'_>, setting: &str) {
    let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
    let quoted = serde_json::Value::from(value.trim()).to_string();
    for value in [value, &quoted] {
        let text = Source::new(format!("{key} = {value}").into());
        if let Ok(root) = toml::parse(&text) {
            let within = Some(("--config", &text));
            return call.read_map(&root, config::FIELDS, Typing::Strict, within);
        }
    }
    call.sign_text(&["--config"], setting);
}
