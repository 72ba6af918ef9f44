//! agentguard's hook in a client's files. The rest of each file is kept as it is.

use std::path::Path;

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value as Json;

use super::routes::HookState;
use crate::adapters::Adapter;
use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::error::{Error, Result};
use crate::readers::wiring::{Form, is_entry, is_same_text};
use crate::source::read_if_present;
use crate::text::{Text, without_bom};
use crate::writer::Plan;

type Entries = &'static [(&'static str, &'static str)];

pub(crate) fn install(adapter: &Adapter, root: &Path, plan: &mut Plan) -> Result<()> {
    let (path, command) = (root.join(adapter.wiring.path), adapter.wiring.command());
    match adapter.wiring.form {
        Form::Plugin(text) => match read_if_present(&path)? {
            None => plan.write(path, text),
            Some(found) if is_same_text(&found, text) => {}
            Some(_) => {
                return Err(
                    Error::io("write", &path, "it has other code, which would be lost")
                        .with_help("give that file another name, or delete it"),
                );
            }
        },
        Form::Entries { entries, .. } => edit(adapter, &path, plan, |settings| {
            let top = settings.object_value_or_create()?;
            let hooks = top.object_value_or_create("hooks")?;
            if !has_once_at_most(&top, "hooks")
                || !entries
                    .iter()
                    .all(|(event, _)| has_once_at_most(&hooks, event))
            {
                return None;
            }
            for own in entries.chunk_by(|(a, _), (b, _)| a == b) {
                let list = hooks.array_value_or_create(own[0].0)?;
                let present: Vec<_> = list
                    .elements()
                    .iter()
                    .filter_map(CstNode::to_serde_value)
                    .collect();
                if !own
                    .iter()
                    .all(|(_, entry)| present.iter().any(|found| is_entry(found, entry)))
                {
                    remove_own(&list, &command);
                    for (_, entry) in own {
                        list.append(input_of(
                            &json::parse(&Text::new((*entry).into()), Dialect::Strict).ok()?,
                        ));
                    }
                }
            }
            Some(())
        })?,
    }
    Ok(())
}

pub(crate) fn uninstall(adapter: &Adapter, root: &Path, plan: &mut Plan) -> Result<()> {
    let (path, command) = (root.join(adapter.wiring.path), adapter.wiring.command());
    let Some(found) = read_if_present(&path)? else {
        return Ok(());
    };
    match adapter.wiring.form {
        Form::Plugin(text) if is_same_text(&found, text) => plan.remove(path),
        Form::Plugin(_) => {
            return Err(
                Error::io("remove", &path, "it was edited by hand").with_help("delete it yourself")
            );
        }
        Form::Entries { entries, .. } => edit(adapter, &path, plan, |settings| {
            let hooks = settings
                .object_value()
                .and_then(|settings| settings.object_value("hooks"));
            for (event, _) in entries {
                if let Some((list, hooks)) = hooks
                    .as_ref()
                    .and_then(|hooks| Some((hooks.array_value(event)?, hooks)))
                    && remove_own(&list, &command)
                    && is_bare(&list.to_string())
                {
                    hooks.get(event)?.remove();
                    if is_bare(&hooks.to_string()) {
                        settings.object_value()?.get("hooks")?.remove();
                        break;
                    }
                }
            }
            Some(())
        })?,
    }
    Ok(())
}

/// Brackets with nothing between them, not even a comment.
fn is_bare(container: &str) -> bool {
    container
        .trim_matches(['[', ']', '{', '}', ',', ' ', '\t', '\r', '\n'])
        .is_empty()
}

/// Of a key that is there twice, a client reads the last, and an edit would find the first.
fn has_once_at_most(object: &CstObject, key: &str) -> bool {
    let names = object
        .properties()
        .into_iter()
        .filter_map(|property| property.name()?.decoded_value().ok());
    names.filter(|name| name == key).count() <= 1
}

/// The keys keep their order.
fn input_of(node: &Node<'_>) -> CstInputValue {
    if node.is_map() {
        let entries = node.entries().into_iter();
        CstInputValue::Object(
            entries
                .map(|(name, _, value)| (name.to_owned(), input_of(value)))
                .collect(),
        )
    } else if node.is_list() {
        CstInputValue::Array(node.items().iter().map(input_of).collect())
    } else {
        node.text().unwrap_or_default().into()
    }
}

/// Says whether there was any to remove. Some clients list hooks in groups, and some by themselves.
fn remove_own(list: &CstArray, command: &str) -> bool {
    let is_ours = |hook: &CstNode| {
        let hook = hook.to_serde_value().unwrap_or_default();
        ["command", "bash"].iter().any(|key| {
            hook[key]
                .as_str()
                .is_some_and(|line| line.contains(command))
        })
    };
    let mut found = false;
    for entry in list.elements() {
        let group = entry
            .as_object()
            .and_then(|group| group.array_value("hooks"));
        let hooks = group.map_or_else(|| vec![entry.clone()], |hooks| hooks.elements());
        let (ours, others): (Vec<_>, Vec<_>) = hooks.into_iter().partition(is_ours);
        found |= !ours.is_empty();
        if !ours.is_empty() && others.is_empty() {
            entry.remove();
        } else {
            ours.into_iter().for_each(CstNode::remove);
        }
    }
    found
}

/// `change` gives `None` where the file does not have the shape of settings.
fn edit(
    adapter: &Adapter,
    path: &Path,
    plan: &mut Plan,
    change: impl FnOnce(&CstRootNode) -> Option<()>,
) -> Result<()> {
    let Form::Entries { dialect, empty, .. } = adapter.wiring.form else {
        return Ok(());
    };
    let before = read_if_present(path)?;
    let bytes = before.as_deref().unwrap_or(empty.as_bytes());
    let refuse = |reason: &dyn std::fmt::Display| {
        Error::io("edit", path, reason)
            .with_help("the client would ignore the whole file too: correct it first")
    };
    let text = Text::decode(bytes).map_err(|flaw| refuse(&flaw.message))?;
    let parsed = json::parse(&text, dialect)
        .map_err(|flaw| refuse(&format_args!("line {}: {}", flaw.at.line, flaw.message)))?;
    if let Some(name) = (adapter.mistyped)(&parsed) {
        return Err(refuse(&format_args!("`{name}` has the wrong type")));
    }
    let source = std::str::from_utf8(without_bom(bytes)).map_err(|cause| refuse(&cause))?;
    let settings =
        CstRootNode::parse(source, &dialect.options()).map_err(|cause| refuse(&cause))?;
    change(&settings).ok_or_else(|| {
        refuse(&"`hooks` is not one object of lists, each with a name of its own")
    })?;
    let after = [
        &bytes[..bytes.len() - source.len()],
        settings.to_string().as_bytes(),
    ]
    .concat();
    // Taking the hook out of such a file does no harm.
    let has_hook = memchr::memmem::find(&after, adapter.wiring.command().as_bytes()).is_some();
    if let Some(cause) = (adapter.wiring.why_skipped)(&after).filter(|_| has_hook) {
        return Err(refuse(&cause));
    }
    if after == empty.as_bytes() && before.is_some() && after != bytes {
        plan.remove(path.to_owned());
    } else if after != bytes {
        plan.edit_or_create(path.to_owned(), before.clone(), after);
    }
    Ok(())
}

/// `None` if the hook is not there.
pub(super) fn state(adapter: &Adapter, root: &Path) -> Option<HookState> {
    let wiring = adapter.wiring;
    let bytes = read_if_present(&root.join(wiring.path)).ok()??;
    memchr::memmem::find(&bytes, wiring.command().as_bytes())?;
    let flaw = match wiring.form {
        Form::Plugin(text) => {
            (!is_same_text(&bytes, text)).then(|| "was edited by hand".to_owned())
        }
        Form::Entries {
            dialect, entries, ..
        } => flaw_in(adapter, &bytes, dialect, entries),
    };
    let obstacle = flaw
        .map(|flaw| format!("{} {flaw}", wiring.path))
        .or_else(|| (adapter.obstacle)(root));
    Some(HookState {
        hook: wiring.name,
        runs: obstacle.is_none(),
        detail: obstacle.unwrap_or_else(|| wiring.path.to_owned()),
    })
}

fn flaw_in(adapter: &Adapter, bytes: &[u8], dialect: Dialect, entries: Entries) -> Option<String> {
    let text = Text::decode(bytes).ok();
    let Some(settings) = text
        .as_ref()
        .and_then(|text| json::parse(text, dialect).ok())
    else {
        return Some("does not parse".to_owned());
    };
    if let Some(name) = (adapter.mistyped)(&settings) {
        return Some(format!("is dropped, since `{name}` has the wrong type"));
    }
    if let Some(cause) = (adapter.wiring.why_skipped)(bytes) {
        return Some(format!("is dropped, since {cause}"));
    }
    // The first entry is the one for spawns.
    let (event, written) = entries[0];
    let written: Json = serde_json::from_str(written).ok()?;
    let command = adapter.wiring.command();
    let mut why_not = format!("has no {event} hook for it");
    for group in settings
        .get("hooks")
        .map_or(&[][..], |hooks| hooks.items_under(event))
    {
        let group = group.to_json();
        for hook in hooks_in(&group)
            .iter()
            .filter(|hook| hook.to_string().contains(&command))
        {
            why_not = match cannot_refuse(&group, hook, &written) {
                Some(cause) => format!("has a {event} hook that {cause}"),
                None => return None,
            };
        }
        // An entry for every tool may still be there, but it lets a call through when the binary
        // is missing.
        if group["matcher"] == written["matcher"] && group.to_string().contains(&command) {
            break;
        }
    }
    Some(why_not)
}

/// Some clients list hooks in groups, and some by themselves.
fn hooks_in(group: &Json) -> &[Json] {
    group["hooks"]
        .as_array()
        .map_or(std::slice::from_ref(group), Vec::as_slice)
}

/// Why `hook`, in `group`, may let a spawn through that the entry as `install` has `written` it would
/// refuse. A team may give it flags, a timeout or a description.
fn cannot_refuse(group: &Json, hook: &Json, written: &Json) -> Option<String> {
    const HARMLESS: [&str; 6] = [
        "comment",
        "description",
        "name",
        "statusMessage",
        "timeout",
        "timeoutSec",
    ];
    let usual = hooks_in(written).first()?;
    for (key, value) in hook.as_object()? {
        if usual.get(key).is_none() && !HARMLESS.contains(&key.as_str()) && *value != false {
            return Some(format!("sets `{key}`, and so may refuse nothing"));
        }
    }
    let line = hook["command"].as_str().or(hook["bash"].as_str())?;
    let ending = line.rsplit("agentguard hook").next()?.trim_end();
    if ["|| true", "|| :", "; true", "exit 0", "&"]
        .iter()
        .any(|end| ending.ends_with(end))
    {
        return Some("throws its answer away".to_owned());
    }
    let matcher = group["matcher"]
        .as_str()
        .filter(|text| !["", "*", ".*"].contains(text))?;
    let mut tools = written["matcher"].as_str().unwrap_or("*").split('|');
    let is_matched = |tool| matcher.split('|').any(|own| own == tool);
    (!tools.all(is_matched)).then(|| format!("is only for {matcher}"))
}
