//! Settings that reroute a model. They sit among secrets, so most values are kept only as digests.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Harness;
use super::claim::Input;
use super::fields::digest_of;
use super::limits::{MAX_NAME_BYTES, MAX_SETTINGS, too_long};
use crate::document::{MAX_NODES, Node, Value, too_many_nodes};
use crate::facts::model::{Effort, Model};
use crate::text::{Flaw, Located, Spot};

pub(super) const HOOK_KEY: &str = "hooks.agentguard";
pub(super) const HOOKS_DROPPED_KEY: &str = "hooks.dropped";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Setting {
    pub harness: Harness,
    pub path: String,
    /// Nested keys are joined by dots.
    pub key: String,
    /// A model name or plain switch as written, and anything else as `sha256:` and its digest.
    pub value: Located<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SettingKind {
    Reroute,
    Plugin,
    /// agentguard's own hook.
    Hook,
    /// Keeps hooks from running, or from finding the real agentguard.
    HookSwitch,
}

impl Setting {
    pub fn kind(&self) -> SettingKind {
        match self.key.as_str() {
            HOOK_KEY => SettingKind::Hook,
            HOOKS_DROPPED_KEY | "disableAllHooks" | "env.PATH" => SettingKind::HookSwitch,
            key if key.starts_with("enabledPlugins.") => SettingKind::Plugin,
            _ => SettingKind::Reroute,
        }
    }

    /// The value for a message.
    pub fn shown(&self) -> String {
        if self.value.starts_with("sha256:") { self.value.chars().take(19).collect() } else { self.value.value.clone() }
    }
}

impl Input<'_> {
    pub(super) fn setting(&self, key: &str, place: &Node<'_>, value: String) -> Setting {
        let at = self.text.spot(place.range.clone()).unquoted();
        Setting {
            harness: self.claim.harness,
            path: self.path.to_owned(),
            key: key.to_owned(),
            value: Located::new(value, at),
        }
    }

    /// Every value under `root` whose chain of keys `reroutes`.
    pub(super) fn settings(&self, root: &Node<'_>, reroutes: impl Fn(&[&str]) -> bool) -> Result<Vec<Setting>, Flaw> {
        let mut settings = Vec::new();
        visit_leaves(root, &mut Vec::new(), &mut |keys, key, value| {
            // One more than the limit is kept, which refuses the file.
            if settings.len() <= MAX_SETTINGS && reroutes(keys) && !keys.last().is_some_and(|name| is_credential(name))
            {
                settings.push(self.setting(&keys.join("."), key, storable(value)));
            }
        })
        .map_err(|key| too_long(self.text.spot(key), "this key, with those above it,"))?;
        Ok(settings)
    }

    /// The rerouting variables of a dotenv file.
    pub(super) fn environment(&self) -> Result<Vec<Setting>, Flaw> {
        let pairs = self.text.lines().filter_map(|line| {
            let entry = line.text.trim().strip_prefix("export ").unwrap_or(line.text);
            let (name, value) = entry.split_once(['=', ':']).filter(|(name, _)| !name.trim_start().starts_with('#'))?;
            let value = match value.trim().chars().next() {
                Some(quote @ ('"' | '\'' | '`')) => {
                    value.trim()[1..].rsplit_once(quote).map_or(value.trim(), |(inner, _)| inner)
                }
                _ => value.split('#').next().unwrap_or(value).trim(),
            };
            let node = |text: &str| Node::new(Value::Quoted(text.to_owned().into()), line.range());
            Some((node(name.trim()), node(value)))
        });
        let pairs: Vec<_> = pairs.take(MAX_NODES + 1).collect();
        if pairs.len() > MAX_NODES {
            return Err(too_many_nodes(Spot::START));
        }
        self.settings(&Node::new(Value::Map(pairs), 0..0), |keys| is_rerouting_variable(keys[0]))
    }
}

/// An error is the place of a key that is too long to repeat for each value under it.
fn visit_leaves<'a>(
    map: &'a Node<'_>,
    keys: &mut Vec<&'a str>,
    visit: &mut impl FnMut(&[&str], &Node<'_>, &Node<'_>),
) -> Result<(), Range<usize>> {
    for (name, key, value) in map.entries() {
        keys.push(name);
        if !value.is_map() {
            visit(keys, key, value);
        } else if keys.iter().map(|name| name.len()).sum::<usize>() > MAX_NAME_BYTES {
            return Err(key.range.clone());
        } else {
            visit_leaves(value, keys, visit)?;
        }
        keys.pop();
    }
    Ok(())
}

pub(super) fn is_rerouting_variable(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["MODEL", "EFFORT", "THINKING", "BASE_URL", "EXTRA_BODY"].iter().any(|word| name.contains(word))
        || ["CLAUDE_CODE_USE_", "GOOGLE_GENAI_USE_"].iter().any(|prefix| name.starts_with(prefix))
        || ["CODE_ASSIST_ENDPOINT", "OPENAI_API_BASE"].contains(&name.as_str())
}

/// Rotating a credential reroutes nothing, and even its digest is better left unpublished.
fn is_credential(key: &str) -> bool {
    let key = key.to_ascii_lowercase().replace(['_', '-'], "");
    ["apikey", "token", "secret", "password", "authorization"].iter().any(|word| key.ends_with(word))
}

/// How a signed roster would hold this text as a setting's value.
pub(crate) fn stored_form(text: &str) -> String {
    storable(&Node::new(Value::Quoted(text.into()), 0..0))
}

pub(super) fn storable(value: &Node<'_>) -> String {
    let is_plain = |text: &&str| {
        let model = Model::new(text);
        let is_number = text.len() <= 6 && text.bytes().all(|byte| byte.is_ascii_digit());
        model.is_recognised()
            || model.is_unpinned()
            || Effort::named(text).is_some()
            || is_number
            || ["true", "false"].contains(text)
    };
    let plain = |node: &Node<'_>| node.text().map(str::trim).filter(is_plain).map(str::to_owned);
    let shown = match &value.value {
        Value::Null => Some("null".to_owned()),
        Value::List(items) => {
            items.iter().map(plain).collect::<Option<Vec<_>>>().map(|items| format!("[{}]", items.join(", ")))
        }
        _ => plain(value),
    };
    shown.unwrap_or_else(|| format!("sha256:{}", digest_of(value)))
}
