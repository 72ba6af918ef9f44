//! Cursor's files of permissions, its sandbox, and the commands that set up a workspace.

use crate::clients::claude_code;
use crate::document::json::Dialect;
use crate::facts::field::Meaning::{Helpers, Mode};
use crate::facts::field::Shape::{Any, Number, Text};
use crate::facts::field::{
    Field, allows, denies, field, grant, group, helper, inert, limit, rules,
};
use crate::facts::grants::{Action, Limit, Pattern, Root, split_call};
use crate::facts::{Bypass, Scale, UNSET};
use crate::readers::{Input, Reading};
use crate::text::Flaw;

const CLI: &[Field] = &[
    group(
        "permissions",
        &[rules("allow", Action::Allow), rules("deny", Action::Deny)],
    ),
    inert("version", Number),
    inert("editor", Any),
];
const PERMISSIONS: &[Field] = &[allows("terminalAllowlist"), allows("mcpAllowlist")];

const KIND: Scale = Scale {
    name: "",
    rungs: &[
        &["workspace_readonly"],
        &[UNSET, "workspace_readwrite"],
        &["insecure_none"],
    ],
    bypass: Bypass::Words(&["insecure_none"]),
};
const NETWORK: Scale = Scale::new("", &[&[UNSET, "deny"], &["allow"]]);
pub(super) const SANDBOX: &[Field] = &[
    field("type", Text, Mode(&KIND)),
    allows("additionalReadonlyPaths"),
    allows("additionalReadwritePaths"),
    grant("enableSharedBuildCache"),
    limit("disableTmpWrite"),
    group(
        "networkPolicy",
        &[
            field("default", Text, Mode(&NETWORK)),
            allows("allow"),
            denies("deny"),
        ],
    ),
];

const SET_UP: &[Field] = &[
    helper("install", Text),
    helper("start", Text),
    field("terminals", Any, Helpers),
    field("setup-worktree", Any, Helpers),
    field("setup-worktree-unix", Any, Helpers),
    field("setup-worktree-windows", Any, Helpers),
    inert("name", Text),
];

pub(super) fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    let tables = [
        ("/cli.json", CLI),
        ("/permissions.json", PERMISSIONS),
        ("/sandbox.json", SANDBOX),
    ];
    let own = tables.into_iter().find(|(name, _)| input.ends_with(name));
    input.json_by(Dialect::Relaxed, own.map_or(SET_UP, |(_, table)| table))
}

/// `Shell(git)` is every `git` command, and `Shell(npm:test*)` limits the arguments too.
pub(super) fn read_rule(rule: &str, list: Action) -> Vec<Pattern> {
    let pattern = match split_call(rule) {
        ("Shell", Some(command)) => {
            let (program, arguments) = command.split_once(':').unwrap_or((command, "*"));
            let limit = match program {
                "*" if arguments == "*" => Limit::None,
                _ => Limit::Command(format!("{program} {arguments}")),
            };
            let pattern = Pattern::new("bash", limit);
            // Cursor compares only the first word of a command, so a program with a space may never
            // match.
            if program.contains(' ') {
                pattern.in_doubt()
            } else {
                pattern
            }
        }
        (tool @ ("Read" | "Write"), Some(glob)) => {
            let root = match glob.chars().next() {
                Some('/') => Root::System,
                Some('~') => Root::Home,
                _ => Root::Project,
            };
            Pattern::new(&tool.to_lowercase(), Limit::path(root, glob))
        }
        (tool @ ("WebFetch" | "Mcp"), Some(name)) => {
            Pattern::new(tool, Limit::Text(name.to_owned()))
        }
        _ => match claude_code::rules::read_if_of_a_skill(rule, list) {
            Some(patterns) => return patterns,
            None => Pattern::new(rule, Limit::None).in_doubt(),
        },
    };
    vec![pattern]
}
