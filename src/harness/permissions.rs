//! OpenCode's ordered permission rules, of which the last that matches wins.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tools::{Gain, is_harmless, wildcard_covers};
use crate::text::Stated;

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

/// What `new` lets through more easily than `old`, found by trying each rule's own pattern on both.
pub(crate) fn widest_gains(new: &[Stated<Permission>], old: &[Stated<Permission>]) -> Vec<Gain> {
    if new == old {
        return Vec::new();
    }
    let all = || new.iter().chain(old);
    let tools: BTreeSet<&str> = all().map(|rule| rule.tool.as_str()).chain(["*"]).collect();
    let mut gains = Vec::new();
    for tool in tools {
        let (new, old) = (rules_for(new, tool), rules_for(old, tool));
        let patterns: BTreeSet<&str> = new.iter().chain(&old).map(|rule| rule.pattern.as_str()).chain(["*"]).collect();
        let crossed = patterns
            .iter()
            .filter(|_| patterns.len() <= MAX_CROSSED)
            .flat_map(|outer| patterns.iter().map(move |inner| outer.replacen('*', inner, 1)));
        let gain = patterns.iter().map(|pattern| (*pattern).to_owned()).chain(crossed).find_map(|probe| {
            let ((now, rule), (before, _)) = (decide(&new, tool, &probe), decide(&old, tool, &probe));
            let name = if tool == "*" { "every other tool" } else { tool };
            let subject = if probe == "*" { name.to_owned() } else { format!("{name}({probe})") };
            let what = format!("{subject} {}", format!("({before:?} became {now:?})").to_lowercase());
            (now > before).then(|| Gain {
                what,
                is_harmless: is_harmless(tool) && probe == "*",
                at: rule.map(|rule| rule.at).unwrap_or_default(),
            })
        });
        gains.extend(gain);
    }
    gains
}

fn rules_for<'a>(rules: &'a [Stated<Permission>], tool: &str) -> Vec<&'a Stated<Permission>> {
    rules.iter().filter(|rule| wildcard_covers(&rule.tool, tool)).collect()
}

fn decide<'a>(rules: &[&'a Stated<Permission>], tool: &str, probe: &str) -> (Action, Option<&'a Stated<Permission>>) {
    let rule = rules.iter().rev().find(|rule| wildcard_covers(&rule.pattern, probe)).copied();
    let default = if ["external_directory", "doom_loop"].contains(&tool) { Action::Ask } else { Action::Allow };
    (rule.map_or(default, |rule| rule.action), rule)
}
