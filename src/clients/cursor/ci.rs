//! `cursor-agent` on a command line in a workflow.

use super::model::{split_options, split_suffixes};
use crate::facts::field::Meaning::Mode;
use crate::facts::field::Shape::{Flag, Text};
use crate::facts::field::{Field, custom, field, grant, inert};
use crate::facts::{Scale, UNSET};
use crate::readers::{Call, Launcher, Syntax};

pub(super) const LAUNCHER: Launcher = Launcher {
    programs: &["cursor-agent"],
    actions: &[],
    variables: &["CURSOR_CONFIG_DIR"],
    credentials: &["CURSOR_API_KEY"],
    read,
};

const SANDBOX: Scale = Scale::new("", &[&["enabled"], &[UNSET], &["disabled"]]);

pub(super) const FLAGS: &[Field] = &[
    custom("--model", Text),
    field("--sandbox", Text, Mode(&SANDBOX)),
    grant("--approve-mcps"),
    grant("--force"),
    grant("--trust"),
    inert("--api-key", Text),
    inert("--output-format", Text),
    inert("--print", Flag),
    inert("--stream-partial-output", Flag),
];

const SYNTAX: Syntax = Syntax {
    flags: FLAGS,
    aliases: &[
        ("-f", "--force"),
        ("-m", "--model"),
        ("-p", "--print"),
        ("--yolo", "--force"),
    ],
    lists_are_greedy: false,
};

fn read(call: &mut Call<'_>) -> bool {
    let arguments = call.read_flags(&SYNTAX);
    let written = arguments.get("--model").unwrap_or_default();
    let (id, mut options) = split_options(&written);
    let (id, suffixes) = split_suffixes(id).unwrap_or((id, Vec::new()));
    options.extend(suffixes);
    let effort = options
        .iter()
        .find(|(name, _)| ["effort", "reasoning"].contains(name));
    let effort = effort.map(|(_, effort)| (*effort).to_owned());
    call.runs_on(Some(id.to_owned()), &[], effort);
    call.looks_like_a_run(&SYNTAX, &arguments)
}
