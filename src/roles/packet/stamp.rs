//! Writes a hash into a packet and keeps every other byte.

use std::ops::Range;

use super::fields::{Key, Section};
use super::lines::Pair;
use super::{HASH_KEY, Hash, Packet, Refusal, file_name, read, scan};
use crate::digest::Digest;
use crate::text::{Flaw, Located, Piece, Spot, Text, line_end_of, splice};

pub(crate) fn stamp(path: &str, bytes: &[u8], hash: Digest) -> Result<Vec<u8>, Refusal> {
    let before = read(path, bytes)?;
    let text = Text::decode(bytes)?;
    let stamper = Stamper {
        text: &text,
        hex: hash.to_string(),
        line_end: line_end_of(bytes),
    };
    let sections = scan::packet_sections(file_name(path), &text)?;
    let edits = sections.iter().flat_map(|section| stamper.edits(section));
    let stamped = splice(bytes, edits.collect());

    // Read the result again: each packet must say what it said before, apart from its hash.
    let start = Spot::default();
    let expected = before.into_iter().map(|packet| Packet {
        hash: Some(Located::nowhere(Hash::Valid(hash))),
        start,
        ..packet
    });
    let without_start = |packet| Packet { start, ..packet };
    if read(path, &stamped).is_ok_and(|after| after.into_iter().map(without_start).eq(expected)) {
        return Ok(stamped);
    }
    let message = "the packet cannot be stamped without changing what it says";
    let help = format!("add `{HASH_KEY}: {hash}` to it by hand");
    Err(Flaw::new(Spot::START, message, help).into())
}

/// Resolves merge conflicts that are only about which recorded hash a packet carries.
pub(crate) fn settle_hash_conflicts(
    bytes: &[u8],
    is_recorded: impl Fn(&Digest) -> bool,
) -> Option<Vec<u8>> {
    memchr::memmem::find(bytes, b"<<<<<<<")?;
    let text = Text::decode(bytes).ok()?;
    let lines: Vec<Piece<'_>> = text.lines().collect();
    let is_hash_line = |line: Piece<'_>| hash_on(line).is_some_and(|hash| is_recorded(&hash));
    let mut edits = Vec::new();
    for (index, open) in lines.iter().enumerate() {
        if !open.text.starts_with("<<<<<<<") {
            continue;
        }
        let (ours, theirs, close) = match &lines[index + 1..] {
            [ours, middle, theirs, close, ..] if middle.text == "=======" => (ours, theirs, close),
            [ours, base, _, middle, theirs, close, ..]
                if base.text.starts_with("|||||||") && middle.text == "=======" =>
            {
                (ours, theirs, close)
            }
            _ => continue,
        };
        if is_hash_line(*ours) && is_hash_line(*theirs) && close.text.starts_with(">>>>>>>") {
            edits.push((open.start..ours.start, String::new()));
            edits.push((ours.end()..close.end(), String::new()));
        }
    }
    (!edits.is_empty()).then(|| splice(bytes, edits))
}

/// The hash of a line that has the hash key.
fn hash_on(line: Piece<'_>) -> Option<Digest> {
    let pair = Pair::parse(line.trim()).filter(|pair| Key::parse(pair.name) == Some(Key::Hash))?;
    let mut words = pair.value.text.split(|c: char| !c.is_ascii_alphanumeric());
    Digest::from_lower_hex(words.find(|word| !word.is_empty())?)
}

struct Stamper<'a> {
    text: &'a Text<'a>,
    hex: String,
    line_end: &'static str,
}

impl Stamper<'_> {
    fn edits(&self, section: &Section<'_>) -> Vec<(Range<usize>, String)> {
        if !section.has(Key::Hash) {
            return self.insert(section).into_iter().collect();
        }
        let hashes = section.fields.iter().filter(|field| field.key == Key::Hash);
        let edits = hashes.map(|field| self.replace(section, field.value_range.clone()));
        edits.collect()
    }

    fn replace(&self, section: &Section<'_>, range: Range<usize>) -> (Range<usize>, String) {
        let new = match self.text.as_str()[range.clone()].chars().next() {
            None => format!(" {}", self.value(section)),
            Some(quote @ ('"' | '\'')) => format!("{quote}{}{quote}", self.hex),
            Some(_) => self.value(section),
        };
        (range, new)
    }

    /// The hash, in quotes where a YAML reader could otherwise take it for a number. Of the hex
    /// letters, only `e` and `b` occur in numbers, as in `12e34` and `0b101`.
    fn value(&self, section: &Section<'_>) -> String {
        let is_numeric = !self.hex.contains(['a', 'c', 'd', 'f']);
        if section.is_flow || is_numeric {
            format!("\"{}\"", self.hex)
        } else {
            self.hex.clone()
        }
    }

    /// The new key goes after the first guarded line, or else before the first key.
    fn insert(&self, section: &Section<'_>) -> Option<(Range<usize>, String)> {
        let first = section.first_key.as_ref()?.start;
        let line = self.text.line_around(first);
        let lead = &line.text[..first - line.start];
        let indent = Some(lead).filter(|lead| lead.trim().is_empty());
        let (value, line_end) = (self.value(section), self.line_end);
        if section.is_flow {
            let gap = indent.map_or_else(|| " ".to_owned(), |indent| format!("{line_end}{indent}"));
            return Some((first..first, format!("\"{HASH_KEY}\": {value},{gap}")));
        }
        let indent = indent.unwrap_or("");
        let entry = format!("{indent}{HASH_KEY}: {value}");
        let mut guarded_lines = section.fields.iter().filter_map(|field| {
            let line = self.text.line_around(field.key_range.start);
            let is_whole = !field.value_range.is_empty() && field.value_range.end <= line.end();
            let rest = &self.text.as_str()[self.text.next_line_start(line.start)..];
            let is_continued = rest
                .strip_prefix(indent)
                .is_some_and(|next| next.starts_with([' ', '\t']));
            (is_whole && !is_continued && field.key_range.start == line.start + indent.len())
                .then_some(line)
        });
        Some(match guarded_lines.next() {
            Some(line) => (line.end()..line.end(), format!("{line_end}{entry}")),
            None => (line.start..line.start, format!("{entry}{line_end}")),
        })
    }
}
