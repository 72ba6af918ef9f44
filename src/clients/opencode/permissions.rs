//! OpenCode's permission rules, and how it merges them. They are maps, so a key that is set again
//! keeps its first position, and the last rule that matches wins.

use crate::document::Node;
use crate::facts::grants::{Action, Permission};
use crate::facts::{Facts, Key, Topic, Value};
use crate::readers::Fields;
use crate::readers::limits::{MAX_NAME_BYTES, MAX_NAMES, too_long};
use crate::text::{Flaw, Located, Spot};

type Rule = Located<Permission>;
pub(super) type Rules = Vec<Rule>;

/// `bash: deny` and `bash: {"*": deny}` allow the same calls, but only the second survives a merge
/// with another map. So the first has this for a pattern until `finish`.
const NO_PATTERN: &str = "";
/// An empty map has no rule, but it holds a position and wipes out a word. No call has this pattern.
const EMPTY_MAP: &str = "\0";

/// Names that people write for a permission, each with the one that works.
const MISNOMERS: [(&str, &str); 4] = [
    ("shell", "bash"),
    ("write", "edit"),
    ("patch", "edit"),
    ("multiedit", "edit"),
];

/// The rules of the older `tools` map, where they are kept apart from those of `permission`.
pub(super) fn tools_key() -> Key {
    Key::new(Topic::Permissions, &["tools"])
}

/// The rules under `tools` or `permission`. A limit that does nothing, such as `shell: deny` for
/// `bash: deny`, is added to `idle` instead, to be warned about.
pub(super) fn read(fields: Fields<'_>, name: &str, idle: &mut Vec<Flaw>) -> Result<Rules, Flaw> {
    let Some(value) = fields.get(name) else {
        return Ok(Vec::new());
    };
    if !value.is_map() {
        return Ok(vec![rule(fields.spot(value), "*", NO_PATTERN, value)?]);
    }
    let mut rules = Vec::new();
    let mut count = 0;
    for (key, value) in value.pairs() {
        count += value.pairs().len().max(1);
        if count > MAX_NAMES {
            let message = format!("more than {MAX_NAMES} permission rules");
            return Err(Flaw::limit(fields.spot(key), message, "use wildcards"));
        }
        let tool = match key.text().unwrap_or_default() {
            "write" | "patch" if name == "tools" => "edit",
            tool => tool,
        };
        let mut own = Vec::new();
        if !value.is_map() {
            own.push(rule(fields.spot(value), tool, NO_PATTERN, value)?);
        }
        for (pattern, action) in value.pairs() {
            let pattern = pattern.text().unwrap_or_default();
            // An empty pattern matches no call, and must not pass for `NO_PATTERN`.
            if !pattern.is_empty() {
                set_pattern(&mut own, rule(fields.spot(action), tool, pattern, action)?);
            }
        }
        if own.is_empty() {
            own.push(Located::nowhere(permission(tool, EMPTY_MAP, Action::Allow)));
        }
        match MISNOMERS.iter().find(|(wrong, _)| *wrong == tool) {
            Some((_, right)) if own.iter().any(|rule| rule.action != Action::Allow) => {
                let message = format!(
                    "`{name}.{tool}` does nothing, since the client has no such permission"
                );
                let help = format!("write `{right}`");
                idle.push(Flaw::new(fields.spot(key), message, help));
            }
            _ => set_tool(&mut rules, own),
        }
    }
    Ok(rules)
}

fn rule(at: Spot, tool: &str, pattern: &str, action: &Node<'_>) -> Result<Rule, Flaw> {
    let action = match (action.flag(), action.text()) {
        (Some(true), _) | (_, Some("allow")) => Action::Allow,
        (Some(false), _) | (_, Some("deny")) => Action::Deny,
        (_, Some("ask")) => Action::Ask,
        _ => {
            let message = "unknown permission, so OpenCode rejects the file";
            return Err(Flaw::new(at, message, "use allow, ask or deny"));
        }
    };
    if tool.len() + pattern.len() > MAX_NAME_BYTES {
        return Err(too_long(at, "the rule"));
    }
    Ok(Located::new(permission(tool, pattern, action), at))
}

fn permission(tool: &str, pattern: &str, action: Action) -> Permission {
    Permission {
        tool: tool.to_owned(),
        pattern: pattern.to_owned(),
        action,
    }
}

fn set_pattern(own: &mut Rules, rule: Rule) {
    match own.iter_mut().find(|known| known.pattern == rule.pattern) {
        Some(known) => *known = rule,
        None => own.push(rule),
    }
}

/// Puts the rules of one tool in the place of those that it had.
fn set_tool(rules: &mut Rules, own: Rules) {
    let is_its = |rule: &Rule| rule.tool == own[0].tool;
    let start = rules.iter().position(is_its).unwrap_or(rules.len());
    let rest = &rules[start..];
    let length = rest.iter().take_while(|rule| is_its(rule)).count();
    rules.splice(start..start + length, own);
}

fn by_tool(rules: &[Rule]) -> impl Iterator<Item = &[Rule]> {
    rules.chunk_by(|a, b| a.tool == b.tool)
}

/// Each tool of `later` replaces the same one in `rules`.
pub(super) fn assign(rules: &mut Rules, later: &[Rule]) {
    by_tool(later).for_each(|own| set_tool(rules, own.to_vec()));
}

/// Like `assign`, but where both sides give a tool a map of patterns, the two maps are merged.
pub(super) fn merge(rules: &mut Rules, later: &[Rule]) {
    for own in by_tool(later) {
        let is_kept = |rule: &&Rule| {
            rule.tool == own[0].tool && rule.pattern != NO_PATTERN && own[0].pattern != NO_PATTERN
        };
        let mut merged: Rules = rules.iter().filter(is_kept).cloned().collect();
        own.iter()
            .for_each(|rule| set_pattern(&mut merged, rule.clone()));
        set_tool(rules, merged);
    }
}

pub(super) fn take(facts: &mut Facts, key: &Key) -> Rules {
    match facts.remove(key).map(|fact| fact.value) {
        Some(Value::Rules(rules)) => rules,
        _ => Vec::new(),
    }
}

pub(super) fn put(facts: &mut Facts, key: Key, rules: Rules) {
    if !rules.is_empty() {
        facts.insert(key, Located::nowhere(Value::Rules(rules)));
    }
}

/// The rules as they are signed, once nothing more is merged into them.
pub(super) fn finish(mut rules: Rules) -> Rules {
    rules.retain(|rule| rule.pattern != EMPTY_MAP);
    for rule in rules.iter_mut().filter(|rule| rule.pattern == NO_PATTERN) {
        rule.value.pattern = "*".to_owned();
    }
    rules
}
