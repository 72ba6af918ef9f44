//! Permission rules in order, of which the last that matches a call decides it.

use std::collections::BTreeMap;

use super::gain::{Action, Gain, Granted, is_harmless};
use super::wildcard;
use crate::text::{Located, Spot};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Permission {
    pub tool: String,
    pub pattern: String,
    pub action: Action,
}

/// A tool, a pattern, and what a client does with such a call by itself.
pub(crate) type DefaultRule = (&'static str, &'static str, Action);

impl Permission {
    fn covers(&self, other: &Self) -> bool {
        wildcard::covers(&self.tool, &other.tool) && wildcard::covers(&self.pattern, &other.pattern)
    }

    fn may_overlap(&self, other: &Self) -> bool {
        wildcard::may_overlap(&self.tool, &other.tool)
            && wildcard::may_overlap(&self.pattern, &other.pattern)
    }
}

/// What it costs to keep these rules, or to match one rule against each of them.
pub(crate) fn weight_of(rules: &[Located<Permission>]) -> usize {
    let weight = |rule: &Located<Permission>| 1 + (rule.tool.len() + rule.pattern.len()) / 64;
    rules.iter().map(weight).sum()
}

/// How many more pairs of rules one comparison may match, over all its subjects.
pub(crate) struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(12_000_000)
    }
}

impl Budget {
    /// Takes `count` budget, if that many are left.
    pub fn take(&mut self, count: usize) -> bool {
        let left = self.0.checked_sub(count);
        self.0 = left.unwrap_or(self.0);
        left.is_some()
    }
}

/// What `new` may let through more easily than `old`, with one example for each tool.
/// `defaults` decide the calls that no rule matches.
///
/// A call gets looser only if a new rule decides it, and a tighter old rule decided it before. So
/// every such pair of rules counts as a gain, unless it is certain that no call is decided by both:
/// they do not overlap, or a later rule in either list covers one of the two.
pub(crate) fn gains_of_rules(
    new: &[Located<Permission>],
    old: &[Located<Permission>],
    defaults: &[DefaultRule],
    budget: &mut Budget,
) -> Vec<Gain> {
    if new == old {
        return Vec::new();
    }
    if !budget.take((weight_of(new) + weight_of(old)).pow(2)) {
        return vec![Gain {
            granted: Granted::Unknown,
            is_harmless: false,
            at: Spot::default(),
        }];
    }
    let default = |&(tool, pattern, action): &DefaultRule| {
        Located::new(
            Permission {
                tool: tool.to_owned(),
                pattern: pattern.to_owned(),
                action,
            },
            Spot::default(),
        )
    };
    let defaults: Vec<Located<Permission>> = defaults.iter().map(default).collect();
    let [new, old] = [new, old].map(|rules| defaults.iter().chain(rules).collect::<Vec<_>>());
    let (deciding_now, deciding_before) = (deciding(&new, &old), deciding(&old, &new));

    let mut by_tool: BTreeMap<&str, Gain> = BTreeMap::new();
    for now in &deciding_now {
        for before in deciding_before
            .iter()
            .filter(|before| before.rule.action < now.rule.action)
        {
            let is_overruled =
                now.covered_at > Some(before.index) || before.covered_at > Some(now.index);
            if is_overruled || !now.rule.may_overlap(before.rule) {
                continue;
            }
            let tool = narrower(&now.rule.tool, &before.rule.tool);
            let pattern = narrower(&now.rule.pattern, &before.rule.pattern);
            if by_tool.get(tool).is_none_or(|known| known.is_harmless) {
                let (from, to) = (before.rule.action, now.rule.action);
                let granted = Granted::Calls {
                    tool: tool.to_owned(),
                    pattern: pattern.to_owned(),
                    from,
                    to,
                };
                by_tool.insert(
                    tool,
                    Gain {
                        granted,
                        is_harmless: is_harmless(tool) && pattern == "*",
                        at: now.rule.at,
                    },
                );
            }
        }
    }
    by_tool.into_values().collect()
}

/// A rule that no later one in its own list covers.
struct Deciding<'a> {
    rule: &'a Located<Permission>,
    index: usize,
    /// The index of the last rule in the other list that covers it.
    covered_at: Option<usize>,
}

fn deciding<'a>(
    rules: &[&'a Located<Permission>],
    others: &[&Located<Permission>],
) -> Vec<Deciding<'a>> {
    let mut found = Vec::new();
    for (index, &rule) in rules.iter().enumerate() {
        if !rules[index + 1..].iter().any(|later| later.covers(rule)) {
            found.push(Deciding {
                rule,
                index,
                covered_at: others.iter().rposition(|other| other.covers(rule)),
            });
        }
    }
    found
}

fn narrower<'a>(now: &'a str, before: &'a str) -> &'a str {
    if wildcard::covers(now, before) {
        before
    } else {
        now
    }
}
