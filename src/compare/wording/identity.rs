//! A change as a digest, by which a request lists it.

use super::values::{granted, in_full, listed, title};
use crate::compare::change::{Change, What};
use crate::digest::Digest;
use crate::facts::{Key, Subject, Value};
use crate::report::ChangeId;

impl Change {
    /// It holds what the change leads to, and not what it starts from.
    pub fn id(&self) -> ChangeId {
        let key = &self.key.clone().unwrap_or(Key::MODEL);
        let outcome = match &self.what {
            What::Added(subject)
            | What::Shadows { subject, .. }
            | What::ReplacesBuiltIn(subject) => facts_of(subject),
            What::Value { to, .. } => to.as_ref().map(whole).unwrap_or_default(),
            What::Gained(gain) => granted(&gain.granted),
            What::Listed(entry) => listed(key, entry),
            What::Unreadable { digest, .. } => digest.to_string(),
            _ => self.words().to_string(),
        };
        let identity = serde_json::json!([self.path, self.role, title(key), outcome]);
        ChangeId {
            digest: Digest::of_bytes(identity.to_string().as_bytes()),
            owner: self.owner().to_owned(),
            is_whole: self.key.is_none(),
        }
    }
}

fn facts_of(subject: &Subject) -> String {
    let facts = subject.facts.iter();
    facts
        .map(|(key, fact)| format!("{} {}\n", title(key), whole(fact)))
        .collect()
}

/// People are shown labels, which two commands can share.
fn whole(value: &Value) -> String {
    match value {
        Value::Set(items) => items
            .iter()
            .map(|(digest, item)| format!("{digest} {} ", item.timeout.unwrap_or_default()))
            .collect(),
        Value::Digest(digest) => digest.to_string(),
        _ => in_full(value),
    }
}
