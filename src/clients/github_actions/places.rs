//! Gives each fact of a CI agent a place. A flag is a word inside a string, so it is found by its text.

use std::cell::Cell;
use std::ops::Range;

use crate::facts::{Facts, Topic, Value};
use crate::text::{Spot, Text};

/// After this many searches, facts are placed at their step.
const MAX_SEARCHES: usize = 200;

/// `ranges` are those of the step and of its job. No line is quoted, since it could hold a secret.
pub(super) fn locate(facts: &mut Facts, text: &Text<'_>, [step, job]: &[Range<usize>; 2]) {
    let (source, searches) = (text.as_str(), Cell::new(0));
    let file = 0..source.len().min(1 << 20);
    let find = |word: &str, ranges: &[&Range<usize>]| -> Option<Spot> {
        searches.set(searches.get() + 1);
        let mut ranges = ranges
            .iter()
            .filter(|_| searches.get() <= MAX_SEARCHES && !word.is_empty());
        let at = ranges.find_map(|range| {
            Some(range.start + source.get(range.start..range.end)?.find(word)?)
        })?;
        Some(text.spot(at..at).unquoted())
    };
    for (key, fact) in facts {
        let (name, ranges) = match key.topic {
            Topic::Trigger if key.path.is_empty() => ("on:".to_owned(), &[&file][..]),
            Topic::Token if key.name() == "*" => ("permissions:".to_owned(), &[job, &file][..]),
            Topic::Token => (format!("{}:", key.name()), &[job, &file][..]),
            Topic::Condition => ("if:".to_owned(), &[step, job][..]),
            _ => (
                key.path.last().cloned().unwrap_or_default(),
                &[step, job, &file][..],
            ),
        };
        let name = if matches!(key.topic, Topic::Model | Topic::Effort) {
            fact.word().unwrap_or_default()
        } else {
            &name
        };
        let at = find(name, ranges).unwrap_or(text.spot(step.clone()).unquoted());
        fact.at = at;
        match &mut fact.value {
            Value::Model(models) => {
                models.primary.at = at;
                for fallback in &mut models.fallbacks {
                    fallback.at = find(fallback.as_str(), ranges).unwrap_or(at);
                }
            }
            Value::Lists(lists) if key.topic == Topic::Trigger && key.path.is_empty() => {
                lists.relocate(|event| {
                    find(event.split('(').next().unwrap_or(event), ranges).unwrap_or(at)
                });
            }
            Value::Lists(lists) => {
                lists.relocate(|rule| find(rule, ranges).filter(|_| rule != "*").unwrap_or(at))
            }
            Value::Set(items) => items.values_mut().for_each(|item| item.at = at),
            _ => {}
        }
    }
}
