//! The hook in `.claude/settings.json`. The rest of that file is kept as it is.

use std::path::Path;

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstRootNode};
use jsonc_parser::json;

use super::own_hook;
use super::settings::{SHARED_PATH, mistyped, settings_files};
use crate::document::json::{self as strict_json, Dialect};
use crate::error::{Error, Result};
use crate::files::Plan;
use crate::source::read_if_present;
use crate::text::{Text, without_bom};

fn groups() -> [CstInputValue; 2] {
    own_hook::groups().map(|(matcher, command)| json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command, "onFailure": "block" }] }))
}

pub(crate) fn install(root: &Path, plan: &mut Plan) -> Result<()> {
    edit(root, plan, |settings| {
        let hooks = settings
            .object_value_or_create()
            .and_then(|settings| settings.object_value_or_create("hooks"));
        let list = hooks.and_then(|hooks| hooks.array_value_or_create(own_hook::EVENT))?;
        let wanted = CstRootNode::parse("", &Dialect::Strict.options()).ok()?;
        wanted.set_value(CstInputValue::Array(groups().into()));
        let present: Vec<_> = list
            .elements()
            .iter()
            .map(CstNode::to_serde_value)
            .collect();
        if !wanted
            .array_value()?
            .elements()
            .iter()
            .all(|group| present.contains(&group.to_serde_value()))
        {
            remove_own(&list);
            groups()
                .into_iter()
                .for_each(|group| drop(list.append(group)));
        }
        Some(())
    })
}

pub(crate) fn uninstall(root: &Path, plan: &mut Plan) -> Result<()> {
    edit(root, plan, |settings| {
        let hooks = settings
            .object_value()
            .and_then(|settings| settings.object_value("hooks"));
        if let Some((list, hooks)) =
            hooks.and_then(|hooks| Some((hooks.array_value(own_hook::EVENT)?, hooks)))
            && remove_own(&list)
            && list.elements().is_empty()
        {
            hooks.get(own_hook::EVENT)?.remove();
            if hooks.properties().is_empty() {
                settings.object_value()?.get("hooks")?.remove();
            }
        }
        Some(())
    })
}

/// Says whether there was any to remove.
fn remove_own(groups: &CstArray) -> bool {
    let is_ours = |entry: &CstNode| {
        entry.to_serde_value().is_some_and(|entry| {
            entry["command"]
                .as_str()
                .is_some_and(|command| command.contains(own_hook::COMMAND))
        })
    };
    let mut found = false;
    for group in groups.elements() {
        let entries = group
            .as_object()
            .and_then(|group| group.array_value("hooks"))
            .map(|entries| entries.elements())
            .unwrap_or_default();
        let (ours, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_ours);
        found |= !ours.is_empty();
        match (ours.is_empty(), others.is_empty()) {
            (false, true) => group.remove(),
            _ => ours.into_iter().for_each(CstNode::remove),
        }
    }
    found
}

/// `change` gives `None` where the file does not have the shape of settings.
fn edit(
    root: &Path,
    plan: &mut Plan,
    change: impl FnOnce(&CstRootNode) -> Option<()>,
) -> Result<()> {
    let path = root.join(SHARED_PATH);
    let before = read_if_present(&path)?;
    let bytes = before.as_deref().unwrap_or_default();
    let refuse = |reason: &dyn std::fmt::Display| {
        Error::io("edit", &path, reason)
            .with_help("Claude Code would ignore the whole file too: correct it first")
    };
    let text = Text::decode(bytes).map_err(|flaw| refuse(&flaw.message))?;
    let parsed = strict_json::parse(&text, Dialect::Strict)
        .map_err(|flaw| refuse(&format_args!("line {}: {}", flaw.at.line, flaw.message)))?;
    if let Some((name, _)) = mistyped(&parsed) {
        return Err(refuse(&format_args!("`{name}` has the wrong type")));
    }
    let source = std::str::from_utf8(without_bom(bytes)).map_err(|cause| refuse(&cause))?;
    let settings =
        CstRootNode::parse(source, &Dialect::Strict.options()).map_err(|cause| refuse(&cause))?;
    change(&settings).ok_or_else(|| refuse(&"`hooks.PreToolUse` is not a list in an object"))?;
    let after = [
        &bytes[..bytes.len() - source.len()],
        settings.to_string().as_bytes(),
    ]
    .concat();
    if after != bytes {
        plan.edit_or_create(path, before.clone(), after);
    }
    Ok(())
}

/// Whether the hook would run, and if it is there but would not, why.
pub(crate) fn state(root: &Path) -> Option<Result<(), String>> {
    let inspect = |path: &Path, question: &dyn Fn(&crate::document::Node<'_>) -> Option<String>| {
        let bytes = read_if_present(path).ok()??;
        question(&strict_json::parse(&Text::decode(&bytes).ok()?, Dialect::Strict).ok()?)
    };
    let project = root.join(SHARED_PATH);
    inspect(&project, &|settings| {
        own_hook::entries(settings).next().map(|_| String::new())
    })?;
    let dropped = inspect(&project, &|settings| {
        mistyped(settings).map(|(name, _)| format!("`{name}` in {SHARED_PATH} has the wrong type"))
    });
    let disabled = || {
        settings_files(root).into_iter().find_map(|path| {
            inspect(&path, &|settings| {
                (settings.get("disableAllHooks")?.flag()?)
                    .then(|| format!("{} sets disableAllHooks", path.display()))
            })
        })
    };
    Some(dropped.or_else(disabled).map_or(Ok(()), Err))
}
