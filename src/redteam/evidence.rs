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
        let mut terms: Vec<String> = match &given["terms"] {
            Value::Array(terms) => terms.iter().take(MAX_TERMS).map(text_of).collect(),
            one => vec![text_of(one)],
        };
        terms.retain(|term| term.contains(char::is_alphanumeric));
        let section = text_of(&given["section"]);
        if terms.is_empty() || !section.contains(char::is_alphanumeric) {
            return None;
        }
        Some(Self { section, terms })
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

/// The words in lower case, with a space on both sides of each, so that a search finds whole words
/// only: "Rate-limit!" gives " rate limit ".
pub(super) fn words_of(text: &str) -> String {
    let mut spaced = String::new();
    for letter in text.to_lowercase().chars() {
        if joins(letter) {
            spaced.push(letter);
        } else if letter.is_alphabetic() {
            spaced.extend([' ', letter, ' ']);
        } else {
            spaced.push(' ');
        }
    }
    format!(" {} ", evened(&spaced))
}

impl<'a> Searchable<'a> {
    /// Where the missing thing belongs, if that place exists and no term is anywhere.
    pub fn locate_omission(&self, omission: &Omission) -> Option<Place> {
        let (lines, is_change) = (&self.artifact.lines, self.artifact.is_change);
        // What a change removes is no longer there.
        let kept = lines
            .iter()
            .filter(|line| line.number.is_some() && !(is_change && line.text.starts_with('-')));
        let all = words_of(&String::from_iter(kept.flat_map(|line| [&line.text, " "])));
        let is_present = |term: &String| {
            let term = words_of(term);
            all.contains(&term) || all.contains(&format!("{}s ", term.trim_end()))
        };
        if omission.terms.iter().any(is_present) {
            return None;
        }
        let section = words_of(&omission.section);
        let named = lines.iter().position(|line| {
            let (path, words) = (&self.artifact.paths[line.file], words_of(&line.text));
            let is_heading = line.text.trim_start_matches(['+', ' ']).starts_with('#');
            let is_its_heading = is_heading && words.contains(&section);
            line.number.is_some()
                && (*path == omission.section || words == section || is_its_heading)
        });
        match named {
            Some(index) => self.place(index, index),
            None => self.locate(&omission.section, 0),
        }
    }

    /// The place from one line of the artifact to another, both given by index.
    fn place(&self, first: usize, last: usize) -> Option<Place> {
        let Artifact { lines, paths, .. } = self.artifact;
        Some(Place {
            path: paths[lines[first].file].clone(),
            first_line: lines[first].number?,
            last_line: lines[last].number?,
            index: first,
        })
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
                evened(artifact.content_of(line))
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
        // A model may copy the number and the sign that the prompt shows, as in "12| +let a = 1;".
        let mut cleaned = Vec::new();
        for mut line in quote.lines() {
            if let Some((number, rest)) = line.split_once("| ")
                && number.trim().parse::<u32>().is_ok()
            {
                line = rest;
            }
            if self.artifact.is_change {
                line = line.strip_prefix(['+', '-']).unwrap_or(line);
            }
            cleaned.push(line);
        }
        self.find(&evened(quote), claimed_line)
            .or_else(|| self.find(&evened(&cleaned.join(" ")), claimed_line))
    }

    fn find(&self, quote: &str, claimed_line: usize) -> Option<Place> {
        if !quote.contains(char::is_alphanumeric) {
            return None;
        }
        let line_at = |at: usize| self.line_starts.partition_point(|start| *start <= at) - 1;
        let words = words_of(quote);
        let is_long = words.split_whitespace().count() >= MIN_QUOTE_WORDS
            && words.replace(' ', "").len() >= MIN_QUOTE_BYTES;
        let is_enough = |at: &usize| {
            let line = &self.artifact.lines[line_at(*at)].text;
            let is_cut = self.is_inside_a_word(*at) || self.is_inside_a_word(at + quote.len());
            !is_cut && (is_long || words_of(line) == words)
        };
        let starts = self.text.match_indices(quote).map(|(at, _)| at);
        let distance = |at: &usize| (line_at(*at) + 1).abs_diff(claimed_line);
        let at = starts.filter(is_enough).min_by_key(distance)?;
        self.place(line_at(at), line_at(at + quote.len() - 1))
    }
}
