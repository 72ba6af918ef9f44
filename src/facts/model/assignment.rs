//! The models and the effort that a role or an agent is given.

use super::effort::Effort;
use super::order::{self, Ranking, Verdict};
use super::written::Model;
use crate::text::Located;

/// Readers refuse a longer list, since each fallback is compared with every other.
pub(crate) const MAX_FALLBACKS: usize = 64;

/// A model, and the fallbacks that stand in when that model is not available.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Models {
    pub primary: Located<Model>,
    /// The vendor's id for `primary`; for an alias, the newest version catalogued at signing.
    pub resolved: Option<Model>,
    pub fallbacks: Vec<Located<Model>>,
}

impl Models {
    pub fn new(primary: Located<Model>, fallbacks: Vec<Located<Model>>) -> Self {
        let mut distinct: Vec<Located<Model>> = Vec::new();
        for fallback in fallbacks {
            if fallback != primary && !distinct.contains(&fallback) {
                distinct.push(fallback);
            }
        }
        Self {
            resolved: primary.resolve(),
            primary,
            fallbacks: distinct,
        }
    }

    /// One model, from no place in particular.
    pub fn named(name: &str) -> Self {
        Self::new(Located::nowhere(Model::new(name)), Vec::new())
    }

    pub fn lists_fallback(&self, model: &Model) -> bool {
        self.fallbacks
            .iter()
            .any(|fallback| fallback.value == *model)
    }

    /// How `found` stands against this as a floor. Every check of a model comes here.
    pub fn judge(&self, found: &Model, ranking: Ranking<'_>) -> Verdict {
        order::judge(&self.primary, self.resolved.as_ref(), found, ranking)
    }

    /// Whether `found` would meet this floor, if only it were known to exist.
    pub fn would_admit(&self, found: &Model) -> bool {
        let ranking = Ranking {
            admitted: [std::slice::from_ref(found), &[]],
            ..Ranking::default()
        };
        !found.is_catalogued() && self.judge(found, ranking).passes()
    }

    /// What meets this as a floor, in words.
    pub fn requirement(&self) -> String {
        match &self.resolved {
            Some(resolved) if self.primary.is_alias() => {
                format!("{} ({resolved} or later)", self.primary.value)
            }
            _ if self.primary.is_unpinned() => {
                "a catalogued model above its vendor's lowest tier".to_owned()
            }
            _ => self.label().to_owned(),
        }
    }

    /// The primary's name for a message, which cannot be empty.
    pub fn label(&self) -> &str {
        if self.primary.as_str().is_empty() {
            "no model"
        } else {
            self.primary.as_str()
        }
    }

    /// Whether each name is the same to the letter, where `==` takes two spellings for one model.
    pub fn is_written_as(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|models| models.resolved.as_ref().map(Model::as_str));
        self.names().eq(other.names()) && own == theirs
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let all = [&self.primary].into_iter().chain(&self.fallbacks);
        all.map(|model| model.as_str())
    }
}

/// What a role or an agent runs on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assignment {
    pub models: Models,
    pub effort: Option<Located<Effort>>,
}

impl Assignment {
    pub fn new(
        model: Located<Model>,
        effort: Option<Located<Effort>>,
        fallbacks: Vec<Located<Model>>,
    ) -> Self {
        Self {
            models: Models::new(model, fallbacks),
            effort,
        }
    }
}
