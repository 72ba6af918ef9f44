//! `.claude/settings.json` and `settings.local.json`.

use std::path::{Path, PathBuf};

use super::agent::PERMISSION_MODES;
use super::own_hook;
use super::user::user_folder;
use crate::document::json::{self, Dialect};
use crate::document::{Node, Value as Written};
use crate::facts::field::Meaning::{Hooks, Setting};
use crate::facts::field::Shape::{self, Any, Choice, Count, Either, Flag, List, Map, Number, Text};
use crate::facts::field::{
    ANY_MAP, Field, TEXT_OR_TEXTS, TEXTS, Typing, by_name, custom, field, group, inert, opaque,
    ranked, routing,
};
use crate::facts::{Coverage, Facts, Key, Topic, Value};
use crate::readers::{Input, Reading, digest_of, setting_value, variable};
use crate::text::Flaw;

pub(crate) const SHARED_PATH: &str = ".claude/settings.json";
pub(super) const LOCAL_PATH: &str = ".claude/settings.local.json";

const EFFORT: Shape = Choice(&["low", "medium", "high", "xhigh", "max"]);

/// An opaque key is listed for its shape: an empty map in its place would make the client drop the
/// file.
pub(super) const FIELDS: &[Field] = &[
    ranked("model", Text),
    ranked("fallbackModel", TEXT_OR_TEXTS),
    ranked("modelOverrides", Map(&Text)),
    ranked("modelSettings", Any),
    ranked("effortLevel", EFFORT),
    ranked("maxEffortLevel", EFFORT),
    ranked("advisorModel", Text).since(Coverage::Two),
    opaque("switchModelsOnFlag", Flag),
    routing("agent", Text),
    routing("availableModels", TEXTS),
    routing("alwaysThinkingEnabled", Flag),
    by_name("env", Map(&Either(&[Text, Flag, Number])), environment),
    field("enabledPlugins", Map(&Flag), Setting(Topic::Plugin)),
    field("hooks", Map(&List(&ANY_MAP)), Hooks),
    custom("disableAllHooks", Flag),
    group("permissions", PERMISSIONS),
    group("sandbox", SANDBOX),
    group("statusLine", &[]),
    opaque("apiKeyHelper", Text),
    opaque("disabledMcpjsonServers", TEXTS),
    opaque("enableAllProjectMcpServers", Flag),
    opaque("enabledMcpjsonServers", TEXTS),
    opaque("fastMode", Flag),
    opaque("forceLoginMethod", Text),
    inert("attribution", Map(&Either(&[Text, Flag]))),
    inert("cleanupPeriodDays", Count),
    inert("companyAnnouncements", TEXTS),
    inert("includeCoAuthoredBy", Flag),
    inert("includeGitInstructions", Flag),
    inert("language", Text),
    inert("outputStyle", Text),
    inert("prefersReducedMotion", Flag),
    inert("respectGitignore", Flag),
    inert("showTurnDuration", Flag),
    inert("spinnerTipsEnabled", Flag),
    inert("terminalProgressBarEnabled", Flag),
    inert("theme", Text),
    inert("verbose", Flag),
];

const SANDBOX: &[Field] = &[opaque("enabled", Flag)];
const PERMISSIONS: &[Field] = &[
    opaque("allow", TEXTS),
    opaque("ask", TEXTS),
    opaque("deny", TEXTS),
    opaque("additionalDirectories", TEXTS),
    opaque("defaultMode", PERMISSION_MODES),
];

fn environment(keys: &[&str]) -> Option<Field> {
    match keys {
        [_, "PATH"] => Some(field("", Any, Setting(Topic::HookSwitch))),
        // It runs in place of every hook.
        [_, "CLAUDE_CODE_SHELL_PREFIX"] => {
            Some(field("", Any, Setting(Topic::HookSwitch)).since(Coverage::Two))
        }
        [_, name] => variable(name),
        _ => None,
    }
}

pub(super) fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    let root = json::parse(input.text, Dialect::Strict)?;
    let mut reading = input.settings(&root)?;
    let (facts, coverage) = (&mut reading.settings, input.terms.coverage);
    let mut add = |topic, path: &[&str], place: &Node<'_>, value: Value| {
        facts.insert(
            Key::new(topic, path),
            value.at(input.text.spot(place.range.clone()).unquoted()),
        );
    };
    if let Some(switch) = root
        .get("disableAllHooks")
        .filter(|value| value.flag() != Some(false))
    {
        add(
            Topic::HookSwitch,
            &["disableAllHooks"],
            switch,
            setting_value(switch, coverage),
        );
    }
    // A status line with no command makes the client drop the file, even if it is an empty map.
    if let Some(empty) = root
        .get("statusLine")
        .filter(|line| line.is_map() && line.pairs().is_empty())
    {
        add(
            Topic::Opaque,
            &["statusLine"],
            empty,
            Value::Digest(digest_of(empty, coverage)),
        );
    }
    if let Some((_, first)) = own_hook::entries(&root).next() {
        add(
            Topic::GuardHook,
            &["hooks", "agentguard"],
            first,
            Value::Digest(own_hook::digest(&root, coverage)),
        );
        if let Some((name, value)) = mistyped(&root) {
            add(
                Topic::HookSwitch,
                &["hooks", "dropped"],
                value,
                Value::Word(format!("`{name}` has the wrong type")),
            );
        }
    }
    leave_out_free_hooks(input, &root, facts);
    Ok(reading)
}

fn leave_out_free_hooks(input: &Input<'_>, root: &Node<'_>, facts: &mut Facts) {
    let key = Key::new(Topic::Hook, &[own_hook::EVENT]);
    let Some(Value::Set(digests)) = facts.get_mut(&key).map(|fact| &mut fact.value) else {
        return;
    };
    let groups = root
        .get("hooks")
        .and_then(|hooks| hooks.get(own_hook::EVENT))
        .map_or(&[][..], Node::items);
    for group in groups
        .iter()
        .filter(|group| own_hook::needs_no_signature(group))
    {
        digests.remove(&digest_of(group, input.terms.coverage));
    }
    if digests.is_empty() {
        facts.remove(&key);
    }
}

/// A value of the wrong type makes Claude Code drop the whole file, hooks and all.
pub(super) fn mistyped<'a>(root: &'a Node<'a>) -> Option<(&'a str, &'a Node<'a>)> {
    let is_string = |value: &Node<'_>| matches!(value.value, Written::Quoted(_));
    let is_strings = |value: &Node<'_>| value.is_list() && value.items().iter().all(is_string);
    let wrong = root
        .entries()
        .into_iter()
        .find(|(name, _, value)| match *name {
            "model" | "agent" | "apiKeyHelper" | "outputStyle" | "language"
            | "forceLoginMethod" => !is_string(value),
            "fallbackModel" => !is_string(value) && !is_strings(value),
            "availableModels"
            | "enabledMcpjsonServers"
            | "disabledMcpjsonServers"
            | "companyAnnouncements" => !is_strings(value),
            "env" | "hooks" | "modelOverrides" | "enabledPlugins" | "attribution" => {
                !value.is_map()
            }
            "permissions" => !Shape::Open(PERMISSIONS).fits(value, Typing::Strict),
            "sandbox" => !Shape::Open(SANDBOX).fits(value, Typing::Strict),
            "statusLine" => !value.get("command").is_some_and(is_string),
            "alwaysThinkingEnabled"
            | "disableAllHooks"
            | "includeCoAuthoredBy"
            | "enableAllProjectMcpServers"
            | "fastMode"
            | "respectGitignore" => value.flag().is_none(),
            "cleanupPeriodDays" => !Count.fits(value, Typing::Strict),
            _ => false,
        });
    wrong.map(|(name, _, value)| (name, value))
}

/// Weakest in precedence first.
pub(super) fn settings_files(project: &Path) -> [PathBuf; 3] {
    [
        user_folder().join("settings.json"),
        project.join(SHARED_PATH),
        project.join(LOCAL_PATH),
    ]
}
