//! Puts changes into words. Nothing else does, and nothing reads these words back.

use std::fmt;

use serde::{Serialize, Serializer};

use super::change::{Change, Effect, What};
use crate::digest::Digest;
use crate::facts::grants::{Action, Granted, Tools};
use crate::facts::{Key, Kind, Subject, Topic, Value};
use crate::report::Rule;
use crate::text::{counted, joined};

/// What became of what, without saying whose.
#[derive(PartialEq, Serialize)]
pub(crate) struct Words {
    pub aspect: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// What a change is held to.
#[derive(Clone, Copy)]
pub(crate) enum Floor {
    Signed,
    /// The reference tree, for a fact that nobody has signed.
    Earlier,
}

impl fmt::Display for Floor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Signed => "signed",
            Self::Earlier => "earlier",
        })
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Weaker => "weaker",
            Self::Unranked => "unranked",
            Self::Neutral => "changed",
            Self::Stronger => "stronger",
        })
    }
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let aspect = &self.aspect;
        match (&self.from, &self.to) {
            (Some(from), Some(to)) => write!(f, "{aspect}: {from} → {to}"),
            (None, Some(to)) => write!(f, "{aspect} added: {to}"),
            (Some(from), None) => write!(f, "{aspect} removed: {from}"),
            (None, None) => f.write_str(aspect),
        }
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            effect: Effect,
            role: &'a Option<String>,
            #[serde(flatten)]
            words: Words,
            path: &'a str,
            rule: Option<Rule>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            facts: Vec<String>,
        }
        let Self { effect, role, path, rule, .. } = self;
        Json { effect: *effect, role, words: self.words(), path, rule: *rule, facts: self.facts() }
            .serialize(serializer)
    }
}

impl Change {
    pub fn words(&self) -> Words {
        let words =
            |aspect: &str, from: Option<String>, to: Option<String>| Words { aspect: aspect.to_owned(), from, to };
        let model = |subject: &Subject| Some(subject.models().label().to_owned());
        let whole = if self.kind == Some(Kind::Role) { "role" } else { "definition" };
        let key = &self.key.clone().unwrap_or(Key::MODEL);
        match &self.what {
            What::Added(subject) => words(whole, None, model(subject)),
            What::Removed(subject) | What::HeaderLost(subject) => words(whole, model(subject), None),
            What::Shadows { path, .. } => words(whole, Some(path.clone()), Some(self.path.clone())),
            What::Moved { from } => words("place", Some(from.clone()), Some(self.path.clone())),
            What::Value { from, to } => values(key, from.as_ref(), to.as_ref()),
            What::Respelled { from, to } => {
                let [from, to] = [from, to].map(|value| value.as_ref().map(in_full));
                words(&format!("{} (in effect as before)", title(key)), from, to)
            }
            What::Bypass(value) => words(&aspect(key), None, Some(brief(value))),
            What::Resolved { from, to } => {
                words(&format!("what the {} stands for", aspect(key)), Some(from.to_string()), Some(to.to_string()))
            }
            What::FallbackAdded(model) => words(&fallback(key), None, Some(model.to_string())),
            What::FallbackRemoved(model) => words(&fallback(key), Some(model.to_string()), None),
            What::Gained(gain) => words(&aspect(key), None, Some(granted(&gain.granted))),
            What::Lost(gain) => words(&aspect(key), Some(lost(&gain.granted)), None),
            What::RulesNarrowed => words("permissions narrowed", None, None),
            What::Unreadable { flaw, digest } => words(
                "unreadable file",
                None,
                Some(flaw.as_ref().map_or_else(|| digest.short(), |flaw| flaw.message.clone())),
            ),
            What::Readable => words("no longer unreadable", None, None),
            What::Policy { key, from, to } => {
                let inner = key.inner.as_ref().map(|name| format!(".{name}")).unwrap_or_default();
                words(&format!("{}{inner}", key.top), from.clone(), to.clone())
            }
            What::PolicyRespelled => words("the order or spelling of the policy's lists", None, None),
            What::PolicyLost => words("the policy is gone or invalid", None, None),
            What::LegacyPacketsAdded(count) => words("legacy packets", None, Some(count.to_string())),
            What::LegacyPacketsRemoved(count) => words("legacy packets", Some(count.to_string()), None),
            What::Coverage { from, to } => {
                words("coverage", Some(from.number().to_string()), Some(to.number().to_string()))
            }
            What::Covered(subject) => {
                words(&format!("newly covered: {}", counted(subject.facts.len(), "fact")), None, None)
            }
            What::Uncovered => words("no longer read: it is a page, or a link to another project's file", None, None),
        }
    }

    /// Each fact of a subject that the older state did not have.
    pub fn facts(&self) -> Vec<String> {
        let (subject, is_whole) = match &self.what {
            What::Added(subject) | What::Shadows { subject, .. } => (subject, true),
            What::Covered(subject) => (subject, subject.facts.contains_key(&Key::MODEL)),
            _ => return Vec::new(),
        };
        let mut lines: Vec<String> = subject
            .facts
            .iter()
            .map(|(key, fact)| match (key.topic, &fact.value) {
                (Topic::TableEffort, Value::Empty) => format!("{}: none", title(key)),
                (_, value) => format!("{}: {}", title(key), in_full(value)),
            })
            .collect();
        let is_unlimited = !subject.facts.contains_key(&Key::TOOLS) && !subject.facts.contains_key(&Key::PERMISSIONS);
        if is_whole && is_unlimited && subject.client.is_some_and(|client| client.has_tool_list()) {
            lines.push("tools: every tool".to_owned());
        }
        lines
    }

    /// Where to look. A value that could hold a secret is shown as a digest, so its line is given too.
    pub fn place(&self) -> Option<String> {
        let is_hidden = matches!(self.what, What::Value { to: Some(Value::Digest(_) | Value::Set(_)), .. });
        if is_hidden && self.kind != Some(Kind::Code) && self.at.line > 0 {
            return Some(format!("{}:{}", self.path, self.at.line));
        }
        // The file is the owner of any other change.
        self.role.is_some().then(|| self.path.clone())
    }

    /// What would meet the floor, where the old value alone does not say.
    pub fn requirement(&self) -> Option<String> {
        match &self.what {
            What::Value { from: Some(Value::Model(floor)), .. } => Some(floor.requirement()),
            _ => None,
        }
    }

    /// The breach of `rule`, as a sentence.
    pub fn sentence(&self, rule: Rule, floor: Floor) -> String {
        let (who, Words { aspect, from, to }) = (self.owner(), self.words());
        let (topic, shown) = (self.key.as_ref().map(|key| key.topic), to.as_deref().unwrap_or_default());
        let name = self.key.as_ref().map_or("", Key::name);
        let model = match &self.what {
            What::FallbackAdded(model) => format!("the {aspect} {model} of {who}"),
            _ => format!("the {aspect} of {who}"),
        };
        match (rule, &self.what) {
            (Rule::ModelDowngrade, What::Value { .. }) if topic == Some(Topic::Model) => {
                format!("{who} is below its {floor} model")
            }
            (Rule::ModelDowngrade, _) => format!("{model} is below its {floor} model"),
            (Rule::ModelUnranked, _) => format!("{model} cannot be ranked against its {floor} model"),
            (Rule::ModelUnpinned, _) => format!("{model} is not pinned, so it could be anything"),
            (Rule::ModelFloating, _) => format!("{model} is an alias, whose version the client picks"),
            (Rule::ModelLowered, _) if to.is_none() => {
                format!("{aspect} is no longer set, so the client picks its own")
            }
            (Rule::ModelLowered, _) => format!("{who} now states a low effort, and had none at signing"),
            (Rule::EffortDowngrade, _) if to.is_none() => format!("{who} no longer states its {floor} effort"),
            (Rule::EffortDowngrade, _) if self.effect == Effect::Unranked => {
                format!("{who} has an effort that cannot be ranked against its {floor} one")
            }
            (Rule::EffortDowngrade, _) => format!("{who} is below its {floor} effort"),
            (Rule::RoleMissing, _) if self.kind == Some(Kind::Role) => format!("the signed role {who} has no row"),
            (Rule::RoleMissing, _) => format!("the signed definition {who} is gone, disabled or renamed"),
            (Rule::RoleUnauthorized, _) => format!("{who} is not a signed role"),
            (Rule::DefinitionNew, _) => format!("{who} is new, so it has no signed floor"),
            (Rule::PinChanged, _) if from.is_none() => format!("{who} is new under a pinned glob"),
            (Rule::PinChanged, _) if to.is_none() => format!("{who} is pinned, and is gone"),
            (Rule::PinChanged, _) => format!("{who} is pinned, and has changed"),
            (Rule::PolicyUnsigned, _) => format!("the policy differs from the signed one: {}", self.words()),
            (Rule::GuardDisabled, _) if topic == Some(Topic::GuardHook) => {
                "agentguard's hook was removed or changed".to_owned()
            }
            (Rule::GuardDisabled, _) => format!("agentguard's hook may not run: {aspect} is now {shown}"),
            (Rule::OverrideUnsigned, _) if to.is_none() => {
                format!("the setting {aspect} is gone, and it may have held a model or a limit in place")
            }
            (Rule::OverrideUnsigned, _) => {
                format!("the setting {aspect} reroutes models or effort, and this value is not signed")
            }
            (Rule::KeyUnsigned, What::Value { from, to }) => {
                let verb = match (from, to) {
                    (None, _) => "is new",
                    (_, None) => "is gone",
                    _ => "has changed",
                };
                let whose = self.role.as_ref().map(|role| format!(" of {role}")).unwrap_or_default();
                format!("the key `{aspect}`{whose} {verb}, and is not known to be harmless")
            }
            (_, What::Shadows { path, .. }) => {
                format!("this file takes the name of {path}, and may be loaded in its place")
            }
            (_, What::HeaderLost(_)) => format!("the file of {who} has no header, so the client skips it"),
            (_, What::Unreadable { .. }) => shown.to_owned(),
            (_, What::Gained(_)) => format!("{who} gains {shown}"),
            (_, What::Bypass(_)) => format!("{who} is new, and sets {aspect} to {shown}"),
            _ => match topic {
                Some(Topic::Plugin) => format!("{aspect} is switched on"),
                Some(Topic::Level) => format!("the {aspect} of {who} is looser than its {floor} one"),
                _ if to.is_none() => format!("{who} loses a {name} hook, which could refuse what an agent does"),
                _ if from.is_none() => format!("{who} has a new {aspect}: {name}"),
                _ => format!("{who} has a changed {aspect}: {name}"),
            },
        }
    }
}

fn values(key: &Key, from: Option<&Value>, to: Option<&Value>) -> Words {
    let name = key.name();
    let (from, to) = match (key.topic, from, to) {
        (_, Some(Value::Set(old)), Some(Value::Set(new))) if new.is_subset(old) => (Some(name.to_owned()), None),
        (_, Some(Value::Set(_)), Some(_)) => (Some(name.to_owned()), Some(format!("{name} (changed)"))),
        (_, Some(Value::Set(_)), None) => (Some(name.to_owned()), None),
        (_, None, Some(Value::Set(_))) => (None, Some(format!("{name} (new)"))),
        (Topic::Level, ..) => [from, to].map(|value| Some(value.map_or("unset".to_owned(), brief))).into(),
        (Topic::Content, ..) => [from, to].map(|value| value.map(|value| brief(value).replace("sha256:", ""))).into(),
        _ => (from.map(brief), to.map(brief)),
    };
    Words { aspect: aspect(key), from, to }
}

/// What a change to this fact is a change of.
fn aspect(key: &Key) -> String {
    let name = key.name();
    match key.topic {
        Topic::Model => "model".to_owned(),
        Topic::Effort | Topic::TableEffort => "effort".to_owned(),
        Topic::FallbackEffort => format!("effort on the fallback {name}"),
        Topic::Handoff => format!("{name} handoff's model"),
        Topic::OtherName => "other name".to_owned(),
        Topic::Tools => format!("{name} tool").trim_start().to_owned(),
        Topic::Permissions => "permission".to_owned(),
        Topic::Hook => "hook".to_owned(),
        Topic::Server => "MCP server".to_owned(),
        Topic::Content => "pinned content".to_owned(),
        Topic::Opaque | Topic::Credential => {
            // Quotes tell a key `"a.b"` from `b` inside `a`.
            let part = |name: &String| if name.contains('.') { format!("{name:?}") } else { name.clone() };
            key.path.iter().map(part).collect::<Vec<_>>().join(".")
        }
        Topic::Level | Topic::Routing | Topic::Override | Topic::Plugin | Topic::GuardHook | Topic::HookSwitch => {
            key.path.join(".")
        }
    }
}

/// What the whole fact is called.
fn title(key: &Key) -> String {
    match key.topic {
        Topic::Tools | Topic::Permissions => aspect(key) + "s",
        Topic::Hook | Topic::Server => format!("{} {}", aspect(key), key.name()),
        Topic::TableEffort => "effort in the working roster".to_owned(),
        Topic::Content => "content".to_owned(),
        _ => aspect(key),
    }
}

fn fallback(key: &Key) -> String {
    if key.topic == Topic::Handoff { format!("{} handoff's fallback", key.name()) } else { "fallback".to_owned() }
}

fn brief(value: &Value) -> String {
    match value {
        Value::Model(models) => models.label().to_owned(),
        _ => in_full(value),
    }
}

fn in_full(value: &Value) -> String {
    match value {
        Value::Model(models) => {
            let mut text = models.label().to_owned();
            if let Some(resolved) = models.resolved.as_ref().filter(|resolved| **resolved != *models.primary) {
                text += &format!(" ({resolved} or later)");
            }
            if !models.fallbacks.is_empty() {
                text += &format!(", falling back to {}", joined(models.fallbacks.iter().map(|model| &model.value)));
            }
            text
        }
        Value::Effort(effort) => effort.to_string(),
        Value::Word(word) => word.clone(),
        Value::Tools(tools) => tool_lists(tools),
        Value::Rules(rules) => {
            joined(rules.iter().map(|rule| format!("{} {}", action(rule.action), calls(&rule.tool, &rule.pattern))))
        }
        Value::Set(digests) => joined(digests.iter().map(|digest| format!("sha256:{}", digest.short()))),
        Value::Digest(digest) => {
            let switch = [true, false].into_iter().find(|&flag| Digest::of_json(&flag.into()) == *digest);
            switch.map_or_else(|| format!("sha256:{}", digest.short()), |flag| flag.to_string())
        }
        Value::Empty => "present".to_owned(),
    }
}

fn tool_lists(Tools { allow, deny }: &Tools) -> String {
    let allowed = match allow {
        None => "every tool".to_owned(),
        Some(list) if list.is_empty() => "none".to_owned(),
        Some(list) => joined(list.iter()),
    };
    if deny.is_empty() { allowed } else { format!("{allowed}; but not {}", joined(deny.iter())) }
}

fn granted(granted: &Granted) -> String {
    match granted {
        Granted::Tool(written) => written.clone(),
        Granted::EveryTool => "every tool (it has no list)".to_owned(),
        Granted::Undenied(written) => format!("{written} (no longer denied)"),
        Granted::Calls { tool, pattern, from, to } => {
            let tool = if tool == "*" { "every other tool" } else { tool };
            format!("{} ({} became {})", calls(tool, pattern), action(*from), action(*to))
        }
        Granted::Unknown => "whatever its rules now allow (they are too many to compare)".to_owned(),
    }
}

fn lost(lost: &Granted) -> String {
    match lost {
        Granted::EveryTool => "every tool".to_owned(),
        Granted::Undenied(written) => written.clone(),
        _ => granted(lost),
    }
}

fn calls(tool: &str, pattern: &str) -> String {
    if pattern == "*" { tool.to_owned() } else { format!("{tool}({pattern})") }
}

fn action(action: Action) -> &'static str {
    match action {
        Action::Deny => "deny",
        Action::Ask => "ask",
        Action::Allow => "allow",
    }
}
