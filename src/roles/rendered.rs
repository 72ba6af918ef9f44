//! What a person sees in a cell once it is rendered, which may differ from what a program reads
//! there.

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::cell::MAX_CELL;
use crate::facts::model::{Assignment, Effort, Model, Ranking};

/// The words on screen: no tags, comments or link targets, and entities decoded.
pub(super) fn visible_text(cell: &str) -> String {
    let mut visible = String::new();
    each_event(cell, |event| {
        if let Event::Text(text) | Event::Code(text) = event {
            visible.push_str(&text);
        }
    });
    visible.trim_start_matches(LEAD).trim().to_owned()
}

/// Whether a role cell reads as retired, or as empty.
pub(super) fn is_struck_out_or_hidden(cell: &str) -> bool {
    let has_overlay = cell.contains(|c| matches!(c, '\u{335}'..='\u{338}'));
    let mut is_struck = false;
    if cell.contains('~') {
        each_event(cell, |event| {
            is_struck |= matches!(event, Event::Start(Tag::Strikethrough))
        });
    }
    has_overlay
        || is_struck
        || (cell.contains('<') && !visible_text(cell).contains(char::is_alphanumeric))
}

/// A model or effort below the row's own that stands in a superscript or a footnote mark. The
/// table's reader passes over those, and other readers do not.
pub(super) fn weaker_aside(cell: &str, row: &Assignment) -> Option<String> {
    let between = |open: &'static str, close: &'static str| {
        let opened = cell.split(open).skip(1);
        opened.map(move |rest| rest.split(close).next().unwrap_or(rest))
    };
    if let Some(label) = between("[^", "]").find(|label| is_weaker(label, row)) {
        return Some(label.to_owned());
    }
    between("<sup>", "</sup>").find_map(|aside| weaker_phrase(&visible_text(aside), row))
}

fn weaker_phrase(text: &str, row: &Assignment) -> Option<String> {
    let words: Vec<&str> = text
        .split(|c: char| !c.is_alphanumeric() && !".-_".contains(c))
        .map(|word| word.trim_matches('.'))
        .filter(|word| !word.is_empty())
        .collect();
    // The longest phrases come first, because `Claude Sonnet 4.5` is three words.
    let runs = (1..=3).rev().flat_map(|length| words.windows(length));
    let mut phrases = runs.map(|words| words.join(" "));
    phrases.find(|phrase| is_weaker(phrase, row) || is_unknown_id(phrase))
}

/// Whether `phrase` is a model or an effort that does not meet the row's.
pub(super) fn is_weaker(phrase: &str, row: &Assignment) -> bool {
    if let Some(effort) = Effort::named(phrase) {
        let stated = row.effort.as_ref();
        return stated.map_or(effort.is_low(), |stated| effort < stated.value);
    }
    // A whole number such as `4` is the number of a footnote, while `4.1` is a version.
    let version = row.models.primary.at_version(phrase);
    let version = version.filter(|model| phrase.contains('.') && model.is_catalogued());
    let model = version.unwrap_or_else(|| Model::new(phrase));
    (model.is_recognised() || phrase == "inherit")
        && !row.models.lists_fallback(&model)
        && !row.models.judge(&model, Ranking::default()).passes()
}

/// `llama-3-8b`, but not `v2`, `note-1`, `ADR-0012` or `long-context`.
fn is_unknown_id(word: &str) -> bool {
    let has_version =
        word.contains(|c: char| c.is_ascii_digit()) && word.contains('-') && word.len() > 6;
    word.starts_with(char::is_lowercase) && has_version && !Model::new(word).is_recognised()
}

/// Put before a cell, so that it is parsed as running text and never as a list, heading or HTML
/// block.
const LEAD: &str = "= ";

fn each_event(cell: &str, visit: impl FnMut(Event<'_>)) {
    if cell.len() <= MAX_CELL {
        Parser::new_ext(&format!("{LEAD}{cell}"), Options::ENABLE_STRIKETHROUGH).for_each(visit);
    }
}
