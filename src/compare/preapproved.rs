//! The allow rules that the policy lets a project or a skill gain with no signature.

use super::comparison::{Comparison, Pair};
use crate::facts::grants::{Limit, Matcher, Pattern, Permission};
use crate::facts::{Kind, Topic};

pub(super) const NOTE: &str = "`preapproved` in the policy covers it";

pub(super) struct Preapproved(Vec<Matcher>);

impl Comparison<'_> {
    /// The preapproved rules that apply to this fact. No rule applies to an agent or a CI agent.
    pub(super) fn preapproved_for(&self, pair: Pair<'_>) -> Preapproved {
        let applies = matches!(
            pair.subject.kind,
            Kind::Project | Kind::Skill | Kind::Command
        ) && matches!(pair.key.topic, Topic::Rules | Topic::Permissions);
        let Some(client) = pair.subject.client.filter(|_| applies) else {
            return Preapproved(Vec::new());
        };
        Preapproved(self.policy.preapproved_in(client).into())
    }
}

impl Preapproved {
    pub fn covers(&self, pattern: &Pattern) -> bool {
        self.0.iter().any(|matcher| matcher.allows(pattern))
    }

    /// As `covers`, for a rule of an ordered list, such as OpenCode's `permission`.
    pub fn covers_rule(&self, rule: &Permission) -> bool {
        let limit = match (rule.tool.as_str(), rule.pattern.as_str()) {
            (_, "*") => Limit::None,
            // In such a rule `?` is any one character, which a `Pattern` cannot express.
            (_, text) if text.contains('?') => return false,
            ("bash", command) => Limit::Command(command.to_owned()),
            (_, text) => Limit::Text(text.to_owned()),
        };
        self.covers(&Pattern::new(&rule.tool, limit))
    }
}
