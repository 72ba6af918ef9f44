//! `.codex/rules/*.rules`. A `prefix_rule` that allows a command runs it outside the sandbox.

use crate::clients::claude_code;
use crate::digest::Digest;
use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::facts::grants::{Action, Limit, Lists, Pattern, split_call};
use crate::facts::{Item, Items, Key, Topic, Value};
use crate::readers::limits::MAX_NAMES;
use crate::readers::{Input, Reading};
use crate::text::{Spot, Text};

const CALL: &str = "prefix_rule(";

/// The file is a Starlark program. One that is more than a list of such calls is signed whole.
pub(super) fn read(input: &Input<'_>) -> Reading {
    let mut reading = Reading::default();
    match plain_rules(input.text.as_str()) {
        Some(lists) => reading.add_lists(Key::RULES, lists, Spot::START),
        None => {
            let label = "has rules that cannot be read one by one".to_owned();
            let item = Item::new(label, Spot::START);
            let items = Items::from([(Digest::of_lines(input.bytes), item)]);
            // Such a program may forbid something too. The opaque fact keeps it from being deleted
            // without a signature.
            for (topic, value) in [
                (Topic::Helper, Value::Set(items)),
                (Topic::Opaque, Value::Empty),
            ] {
                let key = Key::new(topic, &["rules"]);
                reading.settings.insert(key, value.at(Spot::START));
            }
        }
    }
    reading
}

/// Each rule is stored as `shell(git push *)`.
pub(super) fn read_rule(rule: &str, list: Action) -> Vec<Pattern> {
    claude_code::rules::read_if_of_a_skill(rule, list).unwrap_or_else(|| match split_call(rule) {
        ("shell", Some(command)) => vec![Pattern::new("bash", Limit::Command(command.to_owned()))],
        _ => vec![Pattern::new(rule, Limit::None).in_doubt()],
    })
}

fn plain_rules(source: &str) -> Option<Lists> {
    let text = Text::new(as_json(source)?.into());
    let mut lists = Lists::default();
    for rule in json::parse(&text, Dialect::Relaxed).ok()?.items() {
        let is_known = |(name, ..): &(&str, _, _)| {
            ["pattern", "decision", "justification", "match", "not_match"].contains(name)
        };
        // A key that is unknown, or given twice, is not counted.
        if rule.entries().into_iter().filter(is_known).count() != rule.pairs().len() {
            return None;
        }
        let list = match rule.get("decision").map_or(Some("allow"), Node::text)? {
            "allow" => Action::Allow,
            "prompt" => Action::Ask,
            "forbidden" => Action::Deny,
            _ => return None,
        };
        let prefixes = prefixes(rule.get("pattern")?)?;
        // An example that fails, or a blank reason, keeps the client from loading the rules.
        if rule.get("justification").is_some_and(|reason| {
            !reason.is_quoted() || reason.text().is_some_and(|text| text.trim().is_empty())
        }) {
            return None;
        }
        for (key, should_match) in [("match", true), ("not_match", false)] {
            for example in rule.values_under(key) {
                let words = match example.text() {
                    Some(line) => shlex::split(line)?,
                    None => texts_of(example)?,
                };
                if words.is_empty()
                    || prefixes.iter().any(|prefix| words.starts_with(prefix)) != should_match
                {
                    return None;
                }
            }
        }
        for prefix in prefixes {
            // In a word, a space and a `*` are plain letters.
            let escaped = |word: &String| {
                word.replace('%', "%25")
                    .replace('*', "%2A")
                    .replace(' ', "%20")
            };
            let command = prefix.iter().map(escaped).collect::<Vec<_>>().join(" ");
            let entry = format!("shell({command} *)");
            lists.add(list, entry, text.spot(rule.range.clone()).unquoted());
        }
    }
    Some(lists)
}

/// The items of a list, if each is a text.
fn texts_of(list: &Node<'_>) -> Option<Vec<String>> {
    let text = |item: &Node<'_>| item.text().map(str::to_owned);
    list.items().iter().map(text).collect()
}

/// The commands that a pattern matches. An item that is a list gives alternatives, so
/// `["git", ["push", "pull"]]` gives `git push` and `git pull`.
fn prefixes(pattern: &Node<'_>) -> Option<Vec<Vec<String>>> {
    let mut prefixes = vec![Vec::new()];
    for item in pattern.items() {
        let choices = item.items_or_itself();
        if choices.is_empty() || prefixes.len() * choices.len() * pattern.items().len() > MAX_NAMES
        {
            return None;
        }
        let mut longer = Vec::new();
        for choice in choices {
            let word = choice.text().filter(|_| choice.is_quoted())?;
            for prefix in &prefixes {
                longer.push([prefix, &[word.to_owned()][..]].concat());
            }
        }
        prefixes = longer;
    }
    Some(prefixes).filter(|_| !pattern.items().is_empty())
}

/// Rewrites `prefix_rule(a = [..])` as `{a: [..]},`, and keeps each line where it is.
fn as_json(source: &str) -> Option<String> {
    let (mut json, mut rest, mut is_in_call) = (String::from("["), source, false);
    while let Some(first) = rest.chars().next() {
        let starts_line =
            rest.len() == source.len() || source[..source.len() - rest.len()].ends_with('\n');
        let (length, written) = match first {
            '#' => (rest.find('\n').unwrap_or(rest.len()), ""),
            _ if first.is_whitespace() => (first.len_utf8(), &rest[..first.len_utf8()]),
            _ if !is_in_call && starts_line && rest.starts_with(CALL) => {
                is_in_call = true;
                (CALL.len(), "{")
            }
            _ if !is_in_call => return None,
            '"' | '\'' => {
                let mut is_escaped = false;
                let is_end = |c: char| {
                    let is_end = c == first && !is_escaped;
                    is_escaped = c == '\\' && !is_escaped;
                    is_end
                };
                let length = rest[1..].find(is_end)? + 2;
                let string = &rest[..length];
                // Starlark and JSON agree only on the escapes of a backslash and of quotes.
                let plain = string.replace("\\\\", "").replace("\\\"", "");
                if plain.replace("\\'", "").contains(['\n', '\\']) {
                    return None;
                }
                (length, string)
            }
            ')' => {
                is_in_call = false;
                (1, "},")
            }
            '=' => (1, ":"),
            '[' | ']' | ',' | '_' | 'a'..='z' => (1, &rest[..1]),
            _ => return None,
        };
        json += written;
        rest = &rest[length..];
    }
    Some(json + "\n]")
}
