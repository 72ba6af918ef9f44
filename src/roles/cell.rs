//! What the cells of a role table say, under their Markdown.

use crate::facts::model::{Effort, Model};
use crate::text::Piece;

/// In bytes. A longer cell is prose, and is refused in a column that the roster reads.
pub(super) const MAX_CELL: usize = 2000;

/// Remarks that may follow a model's name, as in "Opus 4.7 (default)", and that name no other
/// model.
const MARKS_OF_THE_DEFAULT: [&str; 3] = ["default", "primary", "preferred"];
const OTHER_MARKS: [&str; 5] = ["fallback", "fallbacks", "backup", "pinned", "only"];

/// Splits a line at its unescaped pipes.
pub(super) fn split_row(line: Piece<'_>) -> Vec<Piece<'_>> {
    let line = line.trim_matches(|c| c.is_whitespace() || c == '\u{FEFF}');
    let line = line.after(line.text.len() - line.text.trim_start_matches(['>', ' ']).len());
    let mut cells = Vec::new();
    let mut start = 0;
    let pipes = line.text.match_indices('|').map(|(at, _)| at);
    for at in pipes.filter(|&at| !line.text[..at].ends_with('\\')) {
        if at > 0 {
            cells.push(line.slice(start..at).trim());
        }
        start = at + 1;
    }
    if start < line.text.len() {
        cells.push(line.after(start).trim());
    }
    cells
}

/// The text without emphasis, links, footnote marks and surrounding emoji.
pub(super) fn plain(cell: &str) -> String {
    let mut text = String::with_capacity(cell.len());
    let mut rest = cell;
    while let Some(first) = rest.chars().next() {
        let skip_past = |end: &str| rest.find(end).map(|at| at + end.len());
        let skipped = match first {
            '*' | '`' | '\\' | '\u{FE0F}' => Some(first.len_utf8()),
            // Searching a long cell for the end of each bracket would be quadratic.
            _ if cell.len() > MAX_CELL => None,
            '[' if rest.starts_with("[^") => skip_past("]"),
            '[' if starts_a_link(rest) => Some(1),
            ']' if is_link_tail(rest) => rest[2..].find([')', ']']).map(|close| close + 3),
            '<' if rest.starts_with("<sup>") => skip_past("</sup>"),
            '<' => skip_past(">").filter(|&end| is_emphasis_tag(&rest[1..end - 1])),
            _ => None,
        };
        if skipped.is_none() {
            text.push(if first.is_whitespace() { ' ' } else { first });
        }
        rest = &rest[skipped.unwrap_or(first.len_utf8())..];
    }
    let text = text.replace("&nbsp;", " ").replace("&amp;", "&");
    without_shortcode(text.trim_matches(is_ornament))
        .trim_matches(is_ornament)
        .to_owned()
}

fn starts_a_link(text: &str) -> bool {
    text.find(']').is_some_and(|end| is_link_tail(&text[end..]))
}

fn is_link_tail(text: &str) -> bool {
    text.starts_with("](") || (text.starts_with("][") && !text.starts_with("][^"))
}

fn is_emphasis_tag(tag: &str) -> bool {
    ["b", "i", "em", "strong", "code"].contains(&tag.trim_start_matches('/'))
}

fn is_ornament(c: char) -> bool {
    c.is_whitespace()
        || matches!(
            c,
            '_' | '†' | '‡' | '¹' | '²' | '³' | '\u{2074}'..='\u{2079}' | '\u{200D}' | '\u{2139}'
        )
        || matches!(c, '\u{2190}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}')
}

/// Drops a leading `:shield:`.
fn without_shortcode(text: &str) -> &str {
    let code = text
        .strip_prefix(':')
        .and_then(|rest| rest.split_once(": "));
    code.filter(|(name, _)| !name.contains(' '))
        .map_or(text, |(_, rest)| rest)
}

pub(super) fn is_blank(text: &str) -> bool {
    let text = text.to_lowercase();
    text.chars().all(|c| matches!(c, '-' | '–' | '—' | ' '))
        || ["n/a", "none"].contains(&text.as_str())
}

/// Splits at separators that stand outside brackets. `separator` gives the length of one at an
/// offset.
fn split_outside_brackets<'a>(
    cell: Piece<'a>,
    separator: impl Fn(usize) -> Option<usize>,
) -> Vec<Piece<'a>> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, c) in cell.text.char_indices() {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ if depth > 0 || at < start => {}
            _ => {
                if let Some(length) = separator(at) {
                    parts.push(cell.slice(start..at).trim());
                    start = at + length;
                }
            }
        }
    }
    parts.push(cell.after(start).trim());
    parts.retain(|part| !part.text.is_empty());
    parts
}

fn list_mark(rest: &str, more: &[&str]) -> Option<usize> {
    let marks = [
        ",", "&amp;", "&nbsp;", ";", "<br>", "<br/>", "<br />", "\\|",
    ];
    marks
        .iter()
        .chain(more)
        .find(|mark| rest.starts_with(**mark))
        .map(|mark| mark.len())
}

/// Each role that a cell names. `CI/CD Engineer` and `Research and Development` are one each.
pub(super) fn roles(cell: Piece<'_>) -> Vec<Piece<'_>> {
    let text = cell.text;
    let is_list = text.contains(',');
    split_outside_brackets(cell, |at| {
        let (before, rest) = text.split_at(at);
        let marked_up = before.ends_with(['`', '*']);
        match rest.as_bytes()[0] {
            b'/' if before.ends_with('<') => None,
            b'/' if text.len() > MAX_CELL => Some(1),
            b'/' => (!is_acronym(before.rsplit(' ').next()?)
                && !is_acronym(rest[1..].split(' ').next()?))
            .then_some(1),
            b' ' if is_list || marked_up => list_mark(rest, &[" and ", " & ", " + "]),
            b'&' => None,
            b';' if before.ends_with("&amp") || before.ends_with("&nbsp") => None,
            _ => list_mark(rest, &[]),
        }
    })
}

fn is_acronym(word: &str) -> bool {
    let word = word.trim_matches(['*', '`', '_']);
    (1..=3).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// A model, with the effort that may follow it in brackets.
pub(super) struct Choice<'a> {
    pub model: Model,
    pub effort: Option<Effort>,
    pub piece: Piece<'a>,
}

impl Choice<'_> {
    pub fn is_marked_default(&self) -> bool {
        let text = self.piece.text.to_lowercase();
        MARKS_OF_THE_DEFAULT.iter().any(|mark| text.contains(mark))
    }
}

/// The models of a cell, in order. A bare version takes the tier of `primary`, else of the first.
pub(super) fn models<'a>(cell: Piece<'a>, primary: Option<&Model>) -> Vec<Choice<'a>> {
    let text = cell.text;
    let parts = split_outside_brackets(cell, |at| {
        let (before, rest) = text.split_at(at);
        // A slash after a version or an alias separates two models, as in `4.7/4.6` or
        // `opus/sonnet`. After any other word the slash follows a provider, as in
        // `anthropic/claude-opus-4.7`.
        let lists = before.ends_with(|c: char| c.is_ascii_digit() || " )`*".contains(c))
            || (rest.starts_with('/')
                && before.len() < 200
                && is_alias(before.rsplit([' ', '/']).next()?));
        list_mark(rest, &["→", "->", "=>", " or ", " then "])
            .or((lists && rest.starts_with('/')).then_some(1))
    });
    let mut choices: Vec<Choice<'a>> = Vec::new();
    for piece in parts {
        let (name, effort) = without_remarks(&plain(piece.text));
        if is_blank(&name) {
            continue;
        }
        let tier = primary.or(choices.first().map(|choice| &choice.model));
        let model = tier
            .and_then(|tier| tier.at_version(&name))
            .unwrap_or_else(|| Model::new(&name));
        choices.push(Choice {
            model,
            effort,
            piece: piece.trim_matches(|c| "*` ".contains(c)),
        });
    }
    choices
}

fn is_alias(word: &str) -> bool {
    Model::new(word).is_alias()
}

/// Takes `(default)`, `(fallback)`, `only` and an effort off a name. Any other remark stays, and
/// makes the name unknown: it might say that something else runs.
fn without_remarks(text: &str) -> (String, Option<Effort>) {
    let mut name = text.trim();
    let mut effort = None;
    loop {
        let bracketed = name.strip_suffix([')', ']']);
        let bracketed = bracketed.and_then(|rest| rest.rsplit_once(['(', '[']));
        let last_word = name.rsplit_once(' ');
        let only = last_word.filter(|(_, word)| word.eq_ignore_ascii_case("only"));
        let Some((before, remark)) = bracketed.or(only) else {
            break;
        };
        let remark = remark.to_lowercase().replace("effort", "");
        let remark = remark.trim_matches([' ', ':', '=']);
        match Effort::named(remark) {
            Some(level) if effort.is_none() => effort = Some(level),
            _ if MARKS_OF_THE_DEFAULT.contains(&remark) || OTHER_MARKS.contains(&remark) => {}
            _ => break,
        }
        name = before.trim_end();
    }
    (name.to_owned(), effort)
}

/// The models of a fallback cell, which may start with an answer to a heading such as
/// "Multi-Model?": "Yes (Sonnet 4.6)" gives one fallback, and "No" gives none.
pub(super) fn fallbacks<'a>(cell: Piece<'a>, primary: &Model) -> Vec<Choice<'a>> {
    let answer_end = cell.text.find(['(', ':', ',', '—', '–']);
    let answer_end = answer_end.unwrap_or(cell.text.len());
    let answer = plain(&cell.text[..answer_end]).to_lowercase();
    if !["", "yes", "no", "true", "false", "y", "n"].contains(&answer.as_str()) {
        return models(cell, Some(primary));
    }
    let mut details = cell.after(answer_end).trim_matches(|c| " :,—–".contains(c));
    if details.text.starts_with('(') && details.text.ends_with(')') {
        details = details.slice(1..details.text.len() - 1);
    }
    models(details, Some(primary))
}
