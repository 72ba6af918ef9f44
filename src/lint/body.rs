//! The Markdown under a definition's header.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::text::{Located, Spot, Text};

const ENGLISH: [&str; 16] = [
    "the", "and", "you", "your", "for", "with", "that", "are", "is", "to", "of", "when", "this",
    "from", "not", "or",
];
/// Common words of other languages in Latin script that English lacks.
const FOREIGN: [&str; 32] = [
    "der", "das", "und", "ist", "nicht", "du", "ein", "eine", "mit", "le", "les", "des", "et",
    "est", "vous", "une", "el", "los", "las", "que", "por", "para", "una", "de", "la", "não",
    "uma", "você", "il", "che", "het", "een",
];

pub(super) struct Body<'a> {
    pub start: Spot,
    /// Each heading with its level.
    pub headings: Vec<(usize, Located<&'a str>)>,
    /// A code fence that is still open at the end of the file.
    pub open_fence: Option<Spot>,
    prose: Vec<&'a str>,
}

impl<'a> Body<'a> {
    pub fn read(file: &'a Text<'_>, start: usize, is_for_house: bool) -> Self {
        let mut body = Self {
            start: file.spot(start..start).unquoted(),
            headings: Vec::new(),
            open_fence: None,
            prose: Vec::new(),
        };
        let markdown = &file.as_str()[start..];
        let has = |fence: &[u8]| memchr::memmem::find(markdown.as_bytes(), fence).is_some();
        if !is_for_house && !has(b"```") && !has(b"~~~") {
            // Only the house style asks about more than fences.
            return body;
        }
        let spot = |range: &Range<usize>| file.spot(start + range.start..start + range.end);
        let mut is_prose = true;
        for (event, range) in Parser::new(markdown).into_offset_iter() {
            let written = &markdown[range.clone()];
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    is_prose = false;
                    let line = written.lines().next().unwrap_or_default();
                    let title = line.trim_matches(['#', ' ', '\t']);
                    body.headings
                        .push((level as usize, Located::new(title, spot(&range))));
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    is_prose = false;
                    let fence = opening_fence(written);
                    // A fence in a list or a quote ends with it, and swallows nothing.
                    let reaches_the_end = markdown[range.end..].trim().is_empty();
                    if kind.is_fenced() && reaches_the_end && !is_closed(written, fence) {
                        body.open_fence = Some(spot(&(range.start..range.start + fence.len())));
                    }
                }
                Event::End(TagEnd::CodeBlock | TagEnd::Heading(_)) => is_prose = true,
                Event::Text(_) | Event::Html(_) if is_for_house && is_prose => {
                    body.prose.push(written)
                }
                _ => {}
            }
        }
        body
    }

    /// Whether the prose is mostly in Latin script, and has about as many common English words
    /// as common words of other languages, or more.
    pub fn is_mainly_english(&self) -> bool {
        let (mut latin_lead, mut english_lead) = (0_i64, 0_i64);
        for text in &self.prose {
            for word in text.split(|c: char| !c.is_alphabetic()) {
                let is_in = |list: &[&str]| list.iter().any(|own| own.eq_ignore_ascii_case(word));
                latin_lead += word.chars().map(latin_weight).sum::<i64>();
                english_lead += i64::from(is_in(&ENGLISH)) - i64::from(is_in(&FOREIGN));
            }
        }
        latin_lead >= 0 && english_lead >= -1
    }
}

/// Other scripts count against Latin. One ideograph says about as much as three letters.
fn latin_weight(letter: char) -> i64 {
    match letter {
        ..='\u{24F}' => 1,
        '\u{2E80}'.. => -3,
        _ => -1,
    }
}

fn opening_fence(block: &str) -> &str {
    &block[..block.len() - block.trim_start_matches(['`', '~']).len()]
}

fn is_closed(block: &str, fence: &str) -> bool {
    let last = block.trim_end().lines().skip(1).last().unwrap_or_default();
    let last = last.trim_start_matches([' ', '\t', '>']);
    last.starts_with(fence) && last == opening_fence(last)
}
