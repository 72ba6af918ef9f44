//! Husky owns `core.hooksPath`, and runs the scripts that a team keeps in `.husky/`.

use std::path::{Path, PathBuf};

use super::shim::Hook;
use crate::error::Result;
use crate::files::{Access, Plan};
use crate::source::read_if_present;
use crate::text::line_end_of;

const BEGIN: &str = "# agentguard: begin";
const END: &str = "# agentguard: end";

/// The team's script for `hook`, if `folder` is husky's.
pub(super) fn script(folder: &Path, hook: Hook) -> Option<PathBuf> {
    let scripts = if folder.ends_with("_") {
        folder.parent()?
    } else {
        folder
    };
    scripts.ends_with(".husky").then(|| scripts.join(hook.name))
}

/// The check of a push goes first, where no other command has used up standard input. So does
/// any check in a script that ends by `exit` or `exec`.
pub(super) fn add(script: PathBuf, hook: Hook, plan: &mut Plan) -> Result<()> {
    let command = hook.command();
    let lines = match hook.name {
        "pre-push" => format!(
            "agentguard_refs=$(mktemp) && cat >\"$agentguard_refs\" || exit\n\
             {command} -- \"$@\" <\"$agentguard_refs\" || {{ rm -f \"$agentguard_refs\"; exit 1; }}\n\
             exec <\"$agentguard_refs\" && rm -f \"$agentguard_refs\"\n"
        ),
        _ => format!(
            "agentguard_status=$?; [ \"$agentguard_status\" = 0 ] || exit \"$agentguard_status\"\n{command} || exit\n"
        ),
    };
    let block = format!("{BEGIN}\n{lines}{END}\n");
    let Some(bytes) = read_if_present(&script)? else {
        plan.write_with(script, format!("#!/bin/sh\n{block}"), Access::Executable);
        return Ok(());
    };
    if memchr::memmem::find(&bytes, BEGIN.as_bytes()).is_some() {
        return Ok(());
    }
    let lines = || bytes.split_inclusive(|byte| *byte == b'\n');
    let ends_early = lines().any(|line| line.starts_with(b"exit") || line.starts_with(b"exec "));
    let is_preamble = |line: &&[u8]| {
        line.starts_with(b"#!")
            || line.trim_ascii().is_empty()
            || memchr::memmem::find(line, b"husky.sh").is_some()
    };
    let at = if hook.name == "pre-push" || ends_early {
        lines().take_while(is_preamble).map(<[u8]>::len).sum()
    } else {
        bytes.len()
    };
    let gap = if at == 0 || bytes[at - 1] == b'\n' {
        ""
    } else {
        "\n"
    };
    let edited = [
        &bytes[..at],
        format!("{gap}{block}")
            .replace('\n', line_end_of(&bytes))
            .as_bytes(),
        &bytes[at..],
    ]
    .concat();
    plan.edit(script, bytes, edited);
    Ok(())
}

pub(super) fn remove(script: PathBuf, plan: &mut Plan) -> Result<()> {
    let bytes = read_if_present(&script)?.unwrap_or_default();
    let find = |mark: &str| memchr::memmem::find(&bytes, mark.as_bytes());
    if let Some((begin, end)) = find(BEGIN)
        .zip(find(END))
        .filter(|(begin, end)| begin < end)
    {
        let end = (end + END.len() + line_end_of(&bytes).len()).min(bytes.len());
        match [&bytes[..begin], &bytes[end..]].concat() {
            rest if rest == b"#!/bin/sh\n" => plan.remove(script),
            rest => plan.edit(script, bytes, rest),
        }
    }
    Ok(())
}
