//! A change in brief, for a list or for JSON.

use std::fmt;

use serde::{Serialize, Serializer};

use super::values::{aspect, brief, fallback, granted, in_full, listed, lost, noun, title};
use crate::compare::change::{Change, ChangeKind, Effect};
use crate::facts::{Key, Kind, Subject, Topic, Value};
use crate::rules::Rule;
use crate::text::counted;

/// What became of what, without saying whose.
#[derive(PartialEq, Serialize)]
pub(crate) struct Words {
    pub aspect: String,
    pub from: Option<String>,
    pub to: Option<String>,
    /// The same as one phrase, where that says more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(summary) = &self.summary {
            return f.write_str(summary);
        }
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
        let Self {
            effect,
            role,
            path,
            rule,
            ..
        } = self;
        Json {
            effect: *effect,
            role,
            words: self.words(),
            path,
            rule: *rule,
            facts: self.facts(),
        }
        .serialize(serializer)
    }
}

impl Change {
    /// Models are weaker or stronger, and privileges are widened or narrowed.
    pub fn effect_in_words(&self) -> &'static str {
        match (self.effect, self.is_of_a_privilege()) {
            (Effect::Weaker, true) => "widened",
            (Effect::Weaker, false) => "weaker",
            (Effect::Unranked, _) => "unranked",
            (Effect::Neutral, _) => "changed",
            (Effect::Stronger, true) => "narrowed",
            (Effect::Stronger, false) => "stronger",
        }
    }

    pub fn words(&self) -> Words {
        Words {
            summary: self.summary(),
            ..self.plain_words()
        }
    }

    fn plain_words(&self) -> Words {
        let words = |aspect: &str, from: Option<String>, to: Option<String>| Words {
            aspect: aspect.to_owned(),
            from,
            to,
            summary: None,
        };
        let model = |subject: &Subject| Some(subject.models().label().to_owned());
        let whole = self.kind.map_or("definition", noun);
        let key = &self.key.clone().unwrap_or(Key::MODEL);
        match &self.what {
            ChangeKind::Added(subject) if !subject.has(Topic::Model) => {
                words(&format!("{whole} added"), None, None)
            }
            ChangeKind::Removed(subject) if !subject.has(Topic::Model) => {
                words(&format!("{whole} removed"), None, None)
            }
            ChangeKind::Added(subject) | ChangeKind::NewName(subject) => {
                words(whole, None, model(subject))
            }
            ChangeKind::Removed(subject) | ChangeKind::HeaderLost(subject) => {
                words(whole, model(subject), None)
            }
            ChangeKind::Shadows { path, .. } => {
                words(whole, Some(path.clone()), Some(self.path.clone()))
            }
            ChangeKind::ReplacesBuiltIn(_) => {
                words(whole, Some("built in".to_owned()), Some(self.path.clone()))
            }
            ChangeKind::Moved { from } => {
                words("place", Some(from.clone()), Some(self.path.clone()))
            }
            ChangeKind::Renamed { to } => words("renamed", self.role.clone(), Some(to.clone())),
            ChangeKind::Value { from, to } => values(key, from.as_ref(), to.as_ref()),
            ChangeKind::Respelled { from, to } => {
                let [from, to] = [from, to].map(|value| value.as_ref().map(in_full));
                words(&format!("{} (with no effect)", title(key)), from, to)
            }
            ChangeKind::Bypass(value) => words(&aspect(key), None, Some(brief(value))),
            ChangeKind::Resolved { from, to } => words(
                &format!("what the {} stands for", aspect(key)),
                Some(from.to_string()),
                Some(to.to_string()),
            ),
            ChangeKind::FallbackAdded(model) => {
                words(&fallback(key), None, Some(model.to_string()))
            }
            ChangeKind::FallbackRemoved(model) => {
                words(&fallback(key), Some(model.to_string()), None)
            }
            ChangeKind::Gained(gain) => words(&aspect(key), None, Some(granted(&gain.granted))),
            ChangeKind::Lost(gain) => words(&aspect(key), Some(lost(&gain.granted)), None),
            ChangeKind::Listed(entry) => words(&aspect(key), None, Some(listed(key, entry))),
            ChangeKind::Unlisted(entry) => words(&aspect(key), Some(listed(key, entry)), None),
            ChangeKind::NoLongerRun => words("no longer run", None, None),
            ChangeKind::RunOtherwise => {
                words("the same code, or none, is run in another way", None, None)
            }
            ChangeKind::RulesNarrowed => words("permissions narrowed", None, None),
            ChangeKind::Unreadable { flaw, digest } => words(
                "unreadable file",
                None,
                Some(
                    flaw.as_ref()
                        .map_or_else(|| digest.short(), |flaw| flaw.message.clone()),
                ),
            ),
            ChangeKind::Readable => words("no longer unreadable", None, None),
            ChangeKind::Policy { key, from, to } => {
                let inner = key
                    .inner
                    .as_ref()
                    .map(|name| format!(".{name}"))
                    .unwrap_or_default();
                words(&format!("{}{inner}", key.top), from.clone(), to.clone())
            }
            ChangeKind::PolicyRespelled => {
                words("the order or spelling of the policy's lists", None, None)
            }
            ChangeKind::PolicyLost => words("the policy is gone or invalid", None, None),
            ChangeKind::LegacyPacketsAdded(count) => {
                words("legacy packets", None, Some(count.to_string()))
            }
            ChangeKind::LegacyPacketsRemoved(count) => {
                words("legacy packets", Some(count.to_string()), None)
            }
            ChangeKind::Coverage { from, to } => words(
                "coverage",
                Some(from.number().to_string()),
                Some(to.number().to_string()),
            ),
            ChangeKind::Covered(subject) => words(
                &format!("newly covered: {}", counted(subject.facts.len(), "fact")),
                None,
                None,
            ),
        }
    }

    /// The lines that go under the change.
    pub fn facts(&self) -> Vec<String> {
        let cautions = self
            .cautions
            .iter()
            .map(|caution| format!("note: {caution}"));
        self.new_facts().into_iter().chain(cautions).collect()
    }

    /// Each fact of a subject that the older state did not have.
    fn new_facts(&self) -> Vec<String> {
        let (subject, is_whole) = match &self.what {
            ChangeKind::Added(subject)
            | ChangeKind::Shadows { subject, .. }
            | ChangeKind::ReplacesBuiltIn(subject) => (subject, true),
            ChangeKind::Covered(subject) => (subject, subject.facts.contains_key(&Key::MODEL)),
            _ => return Vec::new(),
        };
        let mut lines: Vec<String> = subject
            .facts
            .iter()
            .map(|(key, fact)| match (key.topic, &fact.value) {
                (Topic::Script, Value::Empty) => "code: not in the repository".to_owned(),
                (Topic::TableEffort, Value::Empty) => format!("{}: none", title(key)),
                (_, value @ (Value::Digest(_) | Value::Set(_)))
                    if fact.at.line > 0 && key.topic != Topic::Content =>
                {
                    format!("{}: {} (line {})", title(key), in_full(value), fact.at.line)
                }
                (_, value) => format!("{}: {}", title(key), in_full(value)),
            })
            .collect();
        let is_unlimited = !subject.facts.contains_key(&Key::TOOLS)
            && !subject.facts.contains_key(&Key::PERMISSIONS);
        if is_whole
            && is_unlimited
            && subject.kind == Kind::Agent
            && subject.client.is_some_and(|client| client.has_tool_list())
        {
            lines.push("tools: every tool".to_owned());
        }
        lines
    }

    /// Where to look. A value that could hold a secret is shown as a digest, so its line is given
    /// too.
    pub fn place(&self) -> Option<String> {
        let is_hidden = matches!(
            self.what,
            ChangeKind::Value {
                to: Some(Value::Digest(_) | Value::Set(_)),
                ..
            }
        );
        let is_hidden = is_hidden || matches!(self.what, ChangeKind::Listed(_));
        if is_hidden && self.kind != Some(Kind::Code) && self.at.line > 0 {
            return Some(format!("{}:{}", self.path, self.at.line));
        }
        // The file is the owner of any other change.
        self.role.is_some().then(|| self.path.clone())
    }

    /// What would meet the floor, where the old value alone does not say.
    pub fn requirement(&self) -> Option<String> {
        match &self.what {
            ChangeKind::Value {
                from: Some(Value::Model(floor)),
                ..
            } => Some(floor.requirement()),
            _ => None,
        }
    }
}

fn values(key: &Key, from: Option<&Value>, to: Option<&Value>) -> Words {
    let name = &if key.path.is_empty() {
        aspect(key)
    } else {
        key.name().to_owned()
    };
    let (from, to) = match (key.topic, from, to) {
        (_, Some(Value::Set(old)), Some(Value::Set(new)))
            if new.len() < old.len() && new.keys().all(|digest| old.contains_key(digest)) =>
        {
            (Some(name.to_owned()), None)
        }
        (_, Some(Value::Set(_)), Some(_)) => {
            (Some(name.to_owned()), Some(format!("{name} (changed)")))
        }
        (_, Some(Value::Set(_)), None) => (Some(name.to_owned()), None),
        (_, None, Some(Value::Set(_))) => (None, Some(format!("{name} (new)"))),
        (Topic::Level | Topic::Mode, ..) => [from, to]
            .map(|value| Some(value.map_or("unset".to_owned(), brief)))
            .into(),
        (Topic::Token, ..) => [from, to]
            .map(|value| Some(value.map_or("unset".to_owned(), brief)))
            .into(),
        (Topic::Content | Topic::Script, ..) => [from, to]
            .map(|value| value.map(|value| brief(value).replace("sha256:", "")))
            .into(),
        _ => (from.map(brief), to.map(brief)),
    };
    Words {
        aspect: aspect(key),
        from,
        to,
        summary: None,
    }
}
