//! One entry of the policy's `require`: what holds for every subject, signed or not.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::grants::covers;
use crate::facts::model::Model;
use crate::facts::{Capability, Kind, KindName, RoleId};
use crate::stored::{is_default, or_default};
use crate::text::{joined, word_for};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Requirement {
    /// The names that it is for, in which `*` is any text. With none, it is for all.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub roles: BTreeSet<String>,
    /// The kinds of subject that it is for. With none, it is for all.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub kinds: BTreeSet<KindName>,
    /// Floors, of which a model must meet one.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub model: Vec<Model>,
    /// Capabilities that a subject may not have.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub deny: BTreeSet<Capability>,
}

impl Requirement {
    /// `names` are all those under which a subject runs.
    pub fn is_for(&self, kind: Kind, names: &[String]) -> bool {
        let has_kind = kind
            .name()
            .is_some_and(|kind| self.kinds.is_empty() || self.kinds.contains(&kind));
        let matches = |pattern: &String| {
            let pattern = Vec::from_iter(pattern.split('*').map(letters)).join("*");
            names.iter().any(|name| covers(&pattern, &letters(name)))
        };
        has_kind && (self.roles.is_empty() || self.roles.iter().any(matches))
    }

    /// An entry that could never apply would be a check that cannot fail.
    pub(super) fn validate(&self) -> Result<(), String> {
        if self.model.is_empty() && self.deny.is_empty() {
            return Err("a requirement needs a `model` or a `deny`".to_owned());
        }
        if let Some(model) = self.model.iter().find(|model| model.is_unpinned()) {
            return Err(format!("`{model}` names no model, so it cannot be a floor"));
        }
        let is_odd = |pattern: &&String| {
            pattern.contains(['?', '[', '{', ','])
                || (letters(pattern).is_empty() && !pattern.contains('*'))
        };
        if let Some(pattern) = self.roles.iter().find(is_odd) {
            return Err(format!(
                "`{pattern}` is no name under `roles`, where the only wildcard is `*`"
            ));
        }
        let has_no_name = |kind: &KindName| matches!(kind, KindName::Project | KindName::Code);
        if !self.roles.is_empty() && self.kinds.iter().any(has_no_name) {
            return Err("a project or a file of code has no name for `roles` to match".to_owned());
        }
        Ok(())
    }

    /// The subjects that the requirement is for, such as "every agent named reviewer".
    pub fn audience(&self) -> String {
        let mut audience = match self.kinds.len() {
            0 => "every subject".to_owned(),
            _ => format!("every {}", any_of(self.kinds.iter().map(word_for))),
        };
        if !self.roles.is_empty() {
            audience += &format!(" named {}", any_of(self.roles.clone()));
        }
        audience
    }

    pub fn floors(&self) -> String {
        any_of(self.model.iter().map(Model::to_string))
    }

    /// The whole requirement as a sentence, for a signer to read.
    pub fn in_words(&self) -> String {
        let mut demands = Vec::new();
        if !self.model.is_empty() {
            demands.push(format!("runs on at least {}", self.floors()));
        }
        if !self.deny.is_empty() {
            demands.push(format!("is denied {}", joined(&self.deny)));
        }
        format!("{} {}", self.audience(), demands.join(" and "))
    }

    /// Whether whatever breaks `other` breaks this too.
    pub fn includes(&self, other: &Self) -> bool {
        fn reaches<T: Ord>(own: &BTreeSet<T>, other: &BTreeSet<T>) -> bool {
            own.is_empty() || (!other.is_empty() && other.is_subset(own))
        }
        let has_fewer_floors =
            !self.model.is_empty() && self.model.iter().all(|model| other.model.contains(model));
        reaches(&self.roles, &other.roles)
            && reaches(&self.kinds, &other.kinds)
            && other.deny.is_subset(&self.deny)
            && (other.model.is_empty() || has_fewer_floors)
    }
}

/// As with roles, case and separators do not tell two names apart.
fn letters(name: &str) -> String {
    RoleId::loosely(name).as_str().replace('-', "")
}

fn any_of(words: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(words).join(" or ")
}
