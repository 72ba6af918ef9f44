//! Checks by code what a reviewer claims to have seen.

use serde::{Deserialize, Serialize};

use super::artifact::Artifact;

/// A shorter quote is found almost anywhere, so it counts only as a whole line.
const MIN_QUOTE_CHARS: usize = 8;
const HEDGES: [&str; 12] = [
    "might",
    "maybe",
    "perhaps",
    "possibly",
    "potentially",
    "probably",
    "presumably",
    "it seems",
    "seems to",
    "appears to",
    "i think",
    "not sure",
];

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

fn evened(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl<'a> Searchable<'a> {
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
            .filter(|quote| !quote.is_empty())
            .find_map(|quote| {
                let line_at =
                    |offset: usize| self.line_starts.partition_point(|start| *start <= offset) - 1;
                let is_enough = |at: &usize| {
                    quote.chars().count() >= MIN_QUOTE_CHARS
                        || (quote.contains(char::is_alphanumeric)
                            && evened(&self.artifact.lines[line_at(*at)].text) == *quote)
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

/// The claim is the title and the problem's first sentence: doubt about an aside does not undo it.
/// Words that the reviewer quotes from the artifact are not its own hedging.
pub(super) fn is_hedged(title: &str, problem: &str, quote: &str) -> bool {
    let claim = &format!("{title} {}", first_sentence(problem));
    let words = |text: &str| {
        format!(
            " {} ",
            evened(
                &text
                    .to_lowercase()
                    .replace(|c: char| !c.is_alphanumeric(), " ")
            )
        )
    };
    let (claim, quote) = (words(claim), words(quote));
    HEDGES
        .iter()
        .map(|hedge| format!(" {hedge} "))
        .any(|hedge| claim.contains(&hedge) && !quote.contains(&hedge))
}

/// It ends at a blank line, or at a stop that a capital follows, which leaves "e.g. this" whole.
fn first_sentence(text: &str) -> &str {
    let paragraph = text.split("\n\n").next().unwrap_or(text);
    let end = paragraph
        .match_indices(['.', '!', '?'])
        .map(|(at, _)| at)
        .find(|at| {
            let rest = paragraph[at + 1..].trim_start_matches(['"', '\'', '`', ')']);
            rest.starts_with(char::is_whitespace)
                && rest.trim_start().starts_with(char::is_uppercase)
        });
    &paragraph[..end.unwrap_or(paragraph.len())]
}
