//! The Markdown under a definition's header.

use crate::report::{Finding, Rule};
use crate::text::{Located, Piece, Spot, Text};

const ENGLISH: [&str; 16] =
    ["the", "and", "you", "your", "for", "with", "that", "are", "is", "to", "of", "when", "this", "from", "not", "or"];
/// Common words of other languages in Latin script that English lacks.
const FOREIGN: [&str; 32] = [
    "der", "das", "und", "ist", "nicht", "du", "ein", "eine", "mit", "le", "les", "des", "et", "est", "vous", "une",
    "el", "los", "las", "que", "por", "para", "una", "de", "la", "não", "uma", "você", "il", "che", "het", "een",
];

pub(super) struct Body<'a> {
    pub start: Spot,
    /// Each heading with its level.
    pub headings: Vec<(usize, Located<&'a str>)>,
    open_fence: Option<Spot>,
    prose: Vec<&'a str>,
}

impl<'a> Body<'a> {
    pub fn read(file: &'a Text<'_>, start: usize, keeps_prose: bool) -> Self {
        let mut body = Self {
            start: file.spot(start..start).unquoted(),
            headings: Vec::new(),
            open_fence: None,
            prose: Vec::new(),
        };
        let (mut fence, mut before): (Option<Piece<'_>>, Option<Piece<'_>>) = (None, None);
        for line in file.lines_in(start..file.as_str().len()).map(|line| line.trim()) {
            let mark = line.text.bytes().next().unwrap_or_default();
            let run = line.slice(
                0..if b"`~#=".contains(&mark) { line.text.bytes().take_while(|byte| *byte == mark).count() } else { 0 },
            );
            let rest = &line.text[run.text.len()..];
            match (fence, mark) {
                (Some(open), _) => fence = fence.filter(|_| !(run.text.starts_with(open.text) && rest.is_empty())),
                (None, b'`' | b'~') if run.text.len() >= 3 && !rest.contains('`') => fence = Some(run),
                (None, b'#') if rest.starts_with([' ', '\t']) => {
                    body.headings.push((run.text.len(), file.located(rest.trim(), line.range())))
                }
                (None, b'=') if rest.is_empty() => {
                    body.headings.extend(before.map(|title| (1, file.located(title.text, title.range()))))
                }
                _ => body.prose.extend(keeps_prose.then_some(line.text)),
            }
            before = Some(line).filter(|line| !line.text.is_empty());
        }
        body.open_fence = fence.map(|fence| file.spot(fence.range()));
        body
    }

    pub fn unclosed_fence(&self, path: &str) -> Option<Finding> {
        let finding = Finding::new(
            Rule::FenceUnclosed,
            "this code fence is never closed, so the rest of the prompt reads as code",
        );
        Some(
            finding
                .at(path, self.open_fence?)
                .help("close it; a fence that holds another needs more backticks than that one"),
        )
    }

    pub fn is_mainly_english(&self) -> bool {
        let letters = self.prose.iter().flat_map(|line| line.chars()).filter(|c| c.is_alphabetic());
        // One ideograph says about as much as three letters.
        let weight = |c: char| match c {
            ..='\u{24F}' => 1,
            '\u{2E80}'.. => -3,
            _ => -1,
        };
        let words = self.prose.iter().flat_map(|line| line.split(|c: char| !c.is_alphabetic()));
        let is_in =
            |list: &[&str], word: &str| word.len() <= 5 && list.iter().any(|known| known.eq_ignore_ascii_case(word));
        letters.map(weight).sum::<i64>() >= 0
            && words.map(|word| i64::from(is_in(&ENGLISH, word)) - i64::from(is_in(&FOREIGN, word))).sum::<i64>() >= -1
    }
}
