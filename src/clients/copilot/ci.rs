//! `copilot` on a command line in a workflow.

use crate::clients::claude_code;
use crate::facts::field::Shape::{Any, Flag, Text};
use crate::facts::field::{Field, TEXTS, allows, custom, denies, grant, inert, limit, only, rules};
use crate::facts::grants::{Action, Limit, Pattern, split_call};
use crate::facts::{Key, Topic};
use crate::readers::{Call, Launcher, Syntax};

pub(super) const LAUNCHER: Launcher = Launcher {
    programs: &["copilot", "@github/copilot"],
    actions: &[],
    variables: &[
        "COPILOT_ALLOW_",
        "COPILOT_HOME",
        "COPILOT_MODEL",
        "COPILOT_PROVIDER_",
    ],
    credentials: &["COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY"],
    read,
};

pub(super) const FLAGS: &[Field] = &[
    custom("--model", Text),
    custom("--reasoning-effort", Text),
    custom("--agent", Text),
    custom("--additional-mcp-config", TEXTS),
    custom("--allow-all", Flag),
    custom("--allow-all-tools", Flag),
    custom("--allow-all-paths", Flag),
    custom("--allow-all-urls", Flag),
    rules("--allow-tool", Action::Allow),
    rules("--deny-tool", Action::Deny),
    only("--available-tools"),
    denies("--excluded-tools"),
    allows("--allow-url"),
    denies("--deny-url"),
    allows("--add-dir"),
    allows("--add-github-mcp-tool"),
    allows("--add-github-mcp-toolset"),
    allows("--plugin-dir"),
    denies("--disable-mcp-server"),
    denies("--secret-env-vars"),
    grant("--enable-all-github-mcp-tools"),
    grant("--share-gist"),
    grant("--trust-folder"),
    limit("--disable-builtin-mcps"),
    limit("--disallow-temp-dir"),
    inert("--autopilot", Flag),
    inert("--interactive", Text),
    inert("--log-dir", Text),
    inert("--log-level", Text),
    inert("--max-ai-credits", Text),
    inert("--max-autopilot-continues", Text),
    inert("--no-ask-user", Flag),
    inert("--no-auto-update", Flag),
    inert("--no-color", Flag),
    inert("--no-custom-instructions", Flag),
    inert("--output-format", Text),
    inert("--prompt", Text),
    inert("--prompt-file", Text),
    inert("--share", Any),
    inert("--silent", Flag),
    inert("--stream", Text),
];

const SYNTAX: Syntax = Syntax {
    flags: FLAGS,
    aliases: &[
        ("-i", "--interactive"),
        ("-p", "--prompt"),
        ("-s", "--silent"),
        ("--yolo", "--allow-all"),
    ],
    lists_are_greedy: true,
};

fn read(call: &mut Call<'_>) -> bool {
    let arguments = call.read_flags(&SYNTAX);
    let listed = |flag| Key::new(Topic::Listed, &[flag]);
    for (flag, key) in [
        ("--allow-all-tools", Key::RULES),
        ("--allow-all-paths", listed("--add-dir")),
        ("--allow-all-urls", listed("--allow-url")),
    ] {
        if arguments.has(flag) || arguments.has("--allow-all") {
            call.list(key, Action::Allow, "*");
        }
    }
    for servers in arguments.all("--additional-mcp-config") {
        call.read_servers("--additional-mcp-config", servers.trim_start_matches('@'));
    }
    let variable = call.environment.remove("COPILOT_MODEL");
    let model = arguments.get("--model").or(variable);
    call.runs_on(model, &[], arguments.get("--reasoning-effort"));
    call.runs_as(arguments.get("--agent"));
    call.looks_like_a_run(&SYNTAX, &arguments)
}

/// `shell(git:*)` is every `git` command. Any other argument is matched exactly.
pub(super) fn read_rule(rule: &str, list: Action) -> Vec<Pattern> {
    if let Some(patterns) = claude_code::rules::read_if_of_a_skill(rule, list) {
        return patterns;
    }
    let (kind, argument) = split_call(rule);
    let tool = match kind {
        "*" if list == Action::Allow => kind.to_owned(),
        "shell" => "bash".to_owned(),
        // The name of a server must not pass for one that all clients share.
        _ => format!("own {}", kind.replace('*', "%2A")),
    };
    let limit = match argument {
        None => Limit::None,
        Some(command) if kind == "shell" && !command.trim_end_matches(":*").contains('*') => {
            Limit::Command(command.replace(":*", " *"))
        }
        Some(argument) => Limit::Exact(argument.to_owned()),
    };
    vec![Pattern::new(&tool, limit)]
}
