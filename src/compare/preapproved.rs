//! The allow rules that the policy lets a project or a skill gain with no signature.

use super::comparison::{Comparison, Pair};
use crate::facts::grants::{Limit, Matcher, Pattern, Permission};
use crate::facts::{Kind, Topic};

pub(super) const NOTE: &str = "`preapproved` in the policy covers it";

pub(super) struct Preapproved(Vec<Matcher>);

impl Comparison<'_> {
    /// None apply to an agent's tools, nor to a CI agent's.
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

    /// The same for a rule of an ordered list.
    pub fn covers_rule(&self, rule: &Permission) -> bool {
        let limit = match (rule.tool.as_str(), rule.pattern.as_str()) {
            (_, "*") => Limit::None,
            // There `?` is any character, which a pattern cannot say.
            (_, text) if text.contains('?') => return false,
            ("bash", command) => Limit::Command(command.to_owned()),
            (_, text) => Limit::Text(text.to_owned()),
        };
        self.covers(&Pattern::new(&rule.tool, limit))
    }
}
