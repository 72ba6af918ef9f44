//! Checks by code what a reviewer claims to have seen.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::artifact::Artifact;
use super::review::text_of;

/// A shorter quote is found almost anywhere, so it counts only as a whole line.
const MIN_QUOTE_WORDS: usize = 2;
const MIN_QUOTE_BYTES: usize = 8;
const MAX_TERMS: usize = 20;

/// The evidence that something is missing.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Omission {
    /// The heading, line or file where it belongs.
    pub section: String,
    /// What the reviewer looked for.
    pub terms: Vec<String>,
}

impl Omission {
    pub(super) fn read(given: &Value) -> Option<Self> {
        let one = std::slice::from_ref(&given["terms"]);
        let terms = given["terms"]
            .as_array()
            .map_or(one, Vec::as_slice)
            .iter()
            .take(MAX_TERMS)
            .map(text_of);
        let terms = Vec::from_iter(terms.filter(|term| term.contains(char::is_alphanumeric)));
        let section = text_of(&given["section"]);
        (!terms.is_empty() && section.contains(char::is_alphanumeric))
            .then_some(Self { section, terms })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Place {
    pub path: String,
    pub first_line: u32,
    pub last_line: u32,
    /// Of the first line, in the artifact.
    pub(super) index: usize,
}

/// The artifact with its spacing evened out, so that a quote may wrap differently.
pub(super) struct Searchable<'a> {
    artifact: &'a Artifact,
    text: String,
    line_starts: Vec<usize>,
}

/// Models drop Markdown's emphasis, and straighten quotes, as they copy.
fn evened(text: &str) -> String {
    let text = text
        .replace(['*', '`'], "")
        .replace(['‘', '’'], "'")
        .replace(['“', '”'], "\"");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a word goes on across such letters. In scripts with no case, such as Chinese, spaces do
/// not part words, so each letter is one.
fn joins(letter: char) -> bool {
    letter.is_lowercase() || letter.is_uppercase() || letter.is_numeric()
}

/// In lower case, with a space on both sides of each word, and nothing else.
pub(super) fn words_of(text: &str) -> String {
    let spaced = text
        .to_lowercase()
        .chars()
        .fold(String::new(), |mut spaced, letter| {
            if joins(letter) {
                spaced.push(letter);
            } else if letter.is_alphabetic() {
                spaced.extend([' ', letter, ' ']);
            } else {
                spaced.push(' ');
            }
            spaced
        });
    format!(" {} ", evened(&spaced))
}

impl<'a> Searchable<'a> {
    /// Where the missing thing belongs, if that place exists and no term is anywhere.
    pub fn locate_omission(&self, omission: &Omission) -> Option<Place> {
        let Artifact {
            lines,
            paths,
            is_change,
        } = self.artifact;
        // What a change removes is no longer there.
        let kept = lines
            .iter()
            .filter(|line| line.number.is_some() && !(*is_change && line.text.starts_with('-')));
        let all = words_of(&String::from_iter(kept.flat_map(|line| [&line.text, " "])));
        let is_present = |term: &String| {
            let term = words_of(term);
            all.contains(&term) || all.contains(&format!("{}s ", term.trim_end()))
        };
        if omission.terms.iter().any(is_present) {
            return None;
        }
        let section = words_of(&omission.section);
        let named = lines.iter().enumerate().find_map(|(index, line)| {
            let (path, words) = (&paths[line.file], words_of(&line.text));
            let is_its_heading = line.text.trim_start_matches(['+', ' ']).starts_with('#')
                && words.contains(&section);
            let number = line
                .number
                .filter(|_| *path == omission.section || words == section || is_its_heading)?;
            Some(Place {
                path: path.clone(),
                first_line: number,
                last_line: number,
                index,
            })
        });
        named.or_else(|| self.locate(&omission.section, 0))
    }

    fn is_inside_a_word(&self, at: usize) -> bool {
        let (before, after) = self.text.split_at(at);
        let is_in_word = |letter: char| joins(letter) || letter == '_';
        before.ends_with(is_in_word) && after.starts_with(is_in_word)
    }

    pub fn new(artifact: &'a Artifact) -> Self {
        let (mut text, mut line_starts) = (String::new(), Vec::new());
        for line in &artifact.lines {
            line_starts.push(text.len());
            // No quote spans one of our own headings.
            let words = if line.number.is_some() {
                evened(
                    line.text
                        .get(usize::from(artifact.is_change)..)
                        .unwrap_or_default(),
                )
            } else {
                "\n".to_owned()
            };
            text.extend([words.as_str(), if words.is_empty() { "" } else { " " }]);
        }
        Self {
            artifact,
            text,
            line_starts,
        }
    }

    /// Where the quote really is, nearest to the line that was claimed for it.
    pub fn locate(&self, quote: &str, claimed_line: usize) -> Option<Place> {
        let unnumbered = |line: &'_ str| {
            line.split_once("| ")
                .filter(|(number, _)| number.trim().parse::<u32>().is_ok())
                .map_or(line, |(_, rest)| rest)
                .to_owned()
        };
        let unsigned = |line: &str| {
            line.strip_prefix(['+', '-'])
                .filter(|_| self.artifact.is_change)
                .unwrap_or(line)
                .to_owned()
        };
        let cleaned = quote
            .lines()
            .map(|line| unsigned(&unnumbered(line)))
            .collect::<Vec<_>>()
            .join(" ");
        [evened(quote), evened(&cleaned)]
            .iter()
            .filter(|quote| quote.contains(char::is_alphanumeric))
            .find_map(|quote| {
                let line_at =
                    |offset: usize| self.line_starts.partition_point(|start| *start <= offset) - 1;
                let words = words_of(quote);
                let is_long = words.split_whitespace().count() >= MIN_QUOTE_WORDS
                    && words.replace(' ', "").len() >= MIN_QUOTE_BYTES;
                let is_enough = |at: &usize| {
                    let line = &self.artifact.lines[line_at(*at)].text;
                    let is_cut =
                        self.is_inside_a_word(*at) || self.is_inside_a_word(at + quote.len());
                    !is_cut && (is_long || words_of(line) == words)
                };
                let at = self
                    .text
                    .match_indices(quote.as_str())
                    .map(|(at, _)| at)
                    .filter(is_enough)
                    .min_by_key(|at| (line_at(*at) + 1).abs_diff(claimed_line))?;
                let (first, last) = (
                    &self.artifact.lines[line_at(at)],
                    &self.artifact.lines[line_at(at + quote.len() - 1)],
                );
                Some(Place {
                    path: self.artifact.paths[first.file].clone(),
                    first_line: first.number?,
                    last_line: last.number?,
                    index: line_at(at),
                })
            })
    }
}
