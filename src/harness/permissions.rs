//! OpenCode's ordered permission rules, of which the last that matches wins.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tools::{Gain, is_harmless, wildcard_covers};
use crate::text::{Located, Spot};

/// Beyond this many rules for one tool, where two patterns overlap is not probed.
const MAX_CROSSED: usize = 64;
pub(super) const MAX_RULES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Permission {
    pub tool: String,
    pub pattern: String,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Deny,
    Ask,
    Allow,
}

/// What it costs to keep these rules.
pub(super) fn weight_of(rules: &[Located<Permission>]) -> usize {
    rules.iter().map(|rule| 1 + (rule.tool.len() + rule.pattern.len()) / 64).sum()
}

/// How many more times one comparison may try a rule, over all its agents.
pub(crate) struct Tries(usize);

impl Default for Tries {
    fn default() -> Self {
        Self(20_000_000)
    }
}

struct NoTriesLeft;

impl Tries {
    fn take(&mut self, count: usize) -> Result<(), NoTriesLeft> {
        self.0 = self.0.saturating_sub(count);
        if self.0 == 0 { Err(NoTriesLeft) } else { Ok(()) }
    }
}

/// What `new` lets through more easily than `old`, found by trying each rule's own pattern on both.
/// Once no tries are left, any change counts as a gain.
pub(crate) fn widest_gains(new: &[Located<Permission>], old: &[Located<Permission>], tries: &mut Tries) -> Vec<Gain> {
    if new == old {
        return Vec::new();
    }
    let changed = changed_rules(new, old);
    let tools: BTreeSet<&str> = new.iter().chain(old).map(|rule| rule.tool.as_str()).chain(["*"]).collect();
    let mut gains = Vec::new();
    for tool in tools {
        match gain_in(tool, new, old, &changed, tries) {
            Ok(gain) => gains.extend(gain),
            Err(NoTriesLeft) => {
                let what = "whatever its rules now allow (they are too many to compare)".to_owned();
                return vec![Gain { what, is_harmless: false, at: Spot::default() }];
            }
        }
    }
    gains
}

/// Both lists, less what they start and end with alike. Only what one of these matches can be decided otherwise.
fn changed_rules(new: &[Located<Permission>], old: &[Located<Permission>]) -> Vec<Located<Permission>> {
    let start = new.iter().zip(old).take_while(|(now, before)| now == before).count();
    let (new, old) = (&new[start..], &old[start..]);
    let end = new.iter().rev().zip(old.iter().rev()).take_while(|(now, before)| now == before).count();
    [&new[..new.len() - end], &old[..old.len() - end]].concat()
}

fn gain_in(
    tool: &str,
    new: &[Located<Permission>],
    old: &[Located<Permission>],
    changed: &[Located<Permission>],
    tries: &mut Tries,
) -> Result<Option<Gain>, NoTriesLeft> {
    tries.take(weight_of(new) + weight_of(old))?;
    let (new, old, changed) = (rules_for(new, tool), rules_for(old, tool), rules_for(changed, tool));
    if changed.is_empty() {
        return Ok(None);
    }
    let patterns: BTreeSet<&str> = new.iter().chain(&old).map(|rule| rule.pattern.as_str()).chain(["*"]).collect();
    let crossed = patterns
        .iter()
        .filter(|_| patterns.len() <= MAX_CROSSED)
        .flat_map(|outer| patterns.iter().map(move |inner| outer.replacen('*', inner, 1)));
    for probe in patterns.iter().map(|pattern| (*pattern).to_owned()).chain(crossed) {
        let length = 1 + probe.len() / 32 + probe.matches('*').count() / 4;
        tries.take((1 + changed.len()) * length)?;
        if !changed.iter().any(|rule| wildcard_covers(&rule.pattern, &probe)) {
            continue;
        }
        tries.take((new.len() + old.len()) * length)?;
        let ((now, rule), (before, _)) = (decide(&new, tool, &probe), decide(&old, tool, &probe));
        if now > before {
            let name = if tool == "*" { "every other tool" } else { tool };
            let subject = if probe == "*" { name.to_owned() } else { format!("{name}({probe})") };
            return Ok(Some(Gain {
                what: format!("{subject} {}", format!("({before:?} became {now:?})").to_lowercase()),
                is_harmless: is_harmless(tool) && probe == "*",
                at: rule.map(|rule| rule.at).unwrap_or_default(),
            }));
        }
    }
    Ok(None)
}

fn rules_for<'a>(rules: &'a [Located<Permission>], tool: &str) -> Vec<&'a Located<Permission>> {
    rules.iter().filter(|rule| wildcard_covers(&rule.tool, tool)).collect()
}

fn decide<'a>(rules: &[&'a Located<Permission>], tool: &str, probe: &str) -> (Action, Option<&'a Located<Permission>>) {
    let rule = rules.iter().rev().find(|rule| wildcard_covers(&rule.pattern, probe)).copied();
    let default = if ["external_directory", "doom_loop"].contains(&tool) { Action::Ask } else { Action::Allow };
    (rule.map_or(default, |rule| rule.action), rule)
}
