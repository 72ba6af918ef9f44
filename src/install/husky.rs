//! Husky and Vite+ own `core.hooksPath`. They generate stubs in a folder named `_`, and each stub runs
//! the team's script of the same name in the folder above, such as `.husky/pre-commit`.

use std::path::{Path, PathBuf};

use super::shim::{Hook, LONGER_PATH, text_of};
use crate::environment;
use crate::error::Result;
use crate::readers::shell::commands;
use crate::source::read_if_present;
use crate::text::line_end_of;
use crate::writer::{Access, Plan, expand_home};

const BEGIN: &str = "# agentguard: begin";
const END: &str = "# agentguard: end";

/// The team's script for `hook`, if git's `folder` of hooks has this layout under whatever name.
pub(super) fn script(folder: &Path, hook: Hook) -> Option<PathBuf> {
    // A new working tree has the setting, and no stubs until the manager is run there.
    if folder.ends_with("_") && (folder.join("h").exists() || !folder.exists()) {
        return Some(folder.parent()?.join(hook.name));
    }
    // Up to husky 8, git runs the team's scripts itself, and each of them loads `_/husky.sh`.
    let loads_husky = |name| text_of(&folder.join(name)).contains("_/husky.sh");
    let is_older = folder.join("_/husky.sh").exists() || loads_husky("pre-commit");
    is_older.then(|| folder.join(hook.name))
}

/// The block goes before the team's commands, which may change folder, use up standard input or
/// exit. A commit is still checked after them, since they may change what is staged.
fn block(hook: Hook, runs_itself: bool) -> String {
    let command = format!("{LONGER_PATH} {}", hook.command());
    let shell = if runs_itself { "" } else { "sh -e " };
    let lines = match hook.name {
        "pre-push" => format!(
            "agentguard_refs=$(mktemp) && cat >\"$agentguard_refs\" || exit\n\
             {command} -- \"$@\" <\"$agentguard_refs\" || {{ rm -f \"$agentguard_refs\"; exit 1; }}\n\
             exec <\"$agentguard_refs\" && rm -f \"$agentguard_refs\"\n"
        ),
        _ if !hook.can_refuse() => format!("{command} \"$@\" || true\n"),
        _ => format!(
            "# Runs the rest of this script first, and then the check.\n\
             if [ -z \"${{agentguard_inside:-}}\" ]; then\n  \
             [ -f \"$0\" ] || cd \"$(git rev-parse --show-toplevel)\" || exit\n  \
             agentguard_inside=1 {shell}\"$0\" \"$@\" || exit\n  \
             {command}\n  \
             exit\n\
             fi\n\
             unset agentguard_inside\n"
        ),
    };
    format!("{BEGIN}\n{lines}{END}\n")
}

/// An earlier block is replaced. `is_run_directly` says that git itself starts the script.
pub(super) fn add(
    script: PathBuf,
    hook: Hook,
    is_run_directly: bool,
    plan: &mut Plan,
) -> Result<()> {
    let Some(bytes) = read_if_present(&script)? else {
        plan.write_with(
            script,
            format!("#!/bin/sh\n{}", block(hook, false)),
            Access::Executable,
        );
        return Ok(());
    };
    let rest = without_block(&bytes);
    let loads_husky = |text: &[u8]| memchr::memmem::find(text, b"husky.sh").is_some();
    // The team may need its own `PATH` to find agentguard.
    let is_preamble = |line: &&[u8]| {
        let starts = [&b"#"[..], b"export PATH=", b"PATH="];
        starts.iter().any(|start| line.starts_with(start))
            || line.trim_ascii().is_empty()
            || loads_husky(line)
    };
    let lines = rest.split_inclusive(|byte| *byte == b'\n');
    let at: usize = lines.take_while(is_preamble).map(<[u8]>::len).sum();
    let gap = if at == 0 || rest[at - 1] == b'\n' {
        ""
    } else {
        "\n"
    };
    let runs_itself = is_run_directly && !loads_husky(&rest) && !rest.starts_with(b"#!/bin/sh\n");
    let added = format!("{gap}{}", block(hook, runs_itself)).replace('\n', line_end_of(&bytes));
    let edited = [&rest[..at], added.as_bytes(), &rest[at..]].concat();
    plan.edit(script, bytes, edited);
    Ok(())
}

pub(super) fn remove(script: PathBuf, plan: &mut Plan) -> Result<()> {
    let bytes = read_if_present(&script)?.unwrap_or_default();
    match without_block(&bytes) {
        rest if rest == bytes => {}
        rest if rest == b"#!/bin/sh\n" => plan.remove(script),
        rest => plan.edit(script, bytes, rest),
    }
    Ok(())
}

pub(super) fn has_block(script: &Path) -> bool {
    text_of(script).contains(BEGIN)
}

/// Whether a line before the check can end the script as a success.
pub(super) fn may_skip(script: &Path, hook: Hook) -> bool {
    let text = text_of(script);
    let before = text
        .split(BEGIN)
        .next()
        .and_then(|text| text.split(&hook.command()).next());
    // The last line is the one that runs the check.
    let lines = before
        .unwrap_or_default()
        .rsplit_once('\n')
        .map_or("", |(lines, _)| lines);
    // A bare `|| exit` only passes a failure on.
    commands(&format!("{lines}\n").replace("|| exit\n", "\n"))
        .iter()
        .any(|command| {
            let words: Vec<&str> = command
                .words
                .iter()
                .map(|word| word.text.as_str())
                .collect();
            let own = words
                .strip_prefix(&["then"])
                .or(words.strip_prefix(&["else"]))
                .unwrap_or(&words);
            matches!(own, ["exit"] | ["exit", "0"] | ["exec", _, ..])
        })
}

/// The variable by which the user has turned the stubs in `folder` off, here or in a file that the
/// stubs load first.
pub(super) fn switched_off_by(folder: &Path) -> Option<&'static str> {
    let config = environment::path("XDG_CONFIG_HOME").unwrap_or_else(|| expand_home("~/.config"));
    let dispatcher = text_of(&folder.join("h"));
    let (switches, files): (&[&str], &[&str]) = if dispatcher.contains("VP_GIT_HOOKS") {
        (
            &["HUSKY", "VP_GIT_HOOKS", "VITE_GIT_HOOKS"],
            &["vite-plus/hooks-init.sh", "husky/init.sh"],
        )
    } else {
        (&["HUSKY"], &["husky/init.sh"])
    };
    let loaded = files
        .iter()
        .map(|file| config.join(file))
        .find(|file| file.exists());
    let loaded = loaded.map(|file| text_of(&file)).unwrap_or_default();
    switches.iter().copied().find(|name| {
        let sets_it =
            |line: &str| line.trim_end().trim_start_matches("export ") == format!("{name}=0");
        environment::text(name).is_some_and(|value| value == "0") || loaded.lines().any(sets_it)
    })
}

fn without_block(bytes: &[u8]) -> Vec<u8> {
    let find = |mark: &str| memchr::memmem::find(bytes, mark.as_bytes());
    match find(BEGIN)
        .zip(find(END))
        .filter(|(begin, end)| begin < end)
    {
        Some((begin, end)) => {
            let end = (end + END.len() + line_end_of(bytes).len()).min(bytes.len());
            [&bytes[..begin], &bytes[end..]].concat()
        }
        None => bytes.to_owned(),
    }
}
