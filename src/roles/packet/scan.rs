//! Cuts a file into documents, and reads each strictly where that works.

use std::ops::Range;

use super::Refusal;
use super::fields::{Field, Key, Section};
use super::lines::{self, Pair};
use crate::document::json::{self, Dialect};
use crate::document::yaml;
use crate::text::{Flaw, Piece, Spot, Text};

const MAX_DOCUMENTS: usize = 1000;
const MAX_LINES: usize = 500_000;

/// The documents that are packets: at least one.
pub(super) fn packet_sections<'a>(
    name: &str,
    text: &'a Text<'_>,
) -> Result<Vec<Section<'a>>, Refusal> {
    let mut scan = Scan::whole(name, text)?;
    let is_yaml = has_extension(name, "yaml") || has_extension(name, "yml");
    let counts = |section: &Section<'_>| {
        section.has_indirect_key || section.is_firm(text) || (is_yaml && section.is_packet())
    };
    if !scan.sections.iter().any(counts) {
        let mut fenced = Vec::new();
        for range in scan.fences.drain(..) {
            fenced.extend(Scan::read("", text, range, Shortcut::Allowed)?.sections);
        }
        if fenced.iter().any(counts) {
            scan.sections = fenced;
        }
    }
    let mut sections = scan.sections;
    let could_be_one = |section: &Section<'_>| section.is_packet() || section.doubt.is_some();
    if sections.iter().any(counts) {
        sections.retain(|section| counts(section) || section.doubt.is_some());
    } else if sections.iter().any(could_be_one) {
        sections.retain(could_be_one);
    } else {
        sections.retain(|section| section.first_key.is_some());
        sections.truncate(1);
    }
    if sections.is_empty() {
        let help = "give it `role:` and run `agentguard stamp` on it; or move it out of the queue, or list it under `ignore` in the policy";
        let message = "the file has no top-level keys, so it is no packet";
        return Err(Flaw::new(Spot::START, message, help).into());
    }
    Ok(sections)
}

/// Every document of a text that is mostly prose: fenced or not, and JSON after the prose too.
pub(super) fn every_section<'a>(text: &'a Text<'_>) -> Result<Vec<Section<'a>>, Flaw> {
    let scan = Scan::whole("", text)?;
    let json = json_after_prose(text, &scan.fences);
    let mut sections = scan.sections;
    for range in scan.fences.into_iter().chain(json) {
        sections.extend(Scan::read("", text, range, Shortcut::Allowed)?.sections);
    }
    // Prose before a packet may well have a line that starts "Role:".
    for section in sections.iter_mut().filter(|section| section.is_firm(text)) {
        let first = section.fields.iter().position(|field| field.is_firm(text));
        section.fields.drain(..first.unwrap_or(0));
    }
    Ok(sections)
}

/// The first unfenced JSON object that starts a line other than the first line.
fn json_after_prose(text: &Text<'_>, fences: &[Range<usize>]) -> Option<Range<usize>> {
    let is_fenced = |at: usize| fences.iter().any(|fence| fence.contains(&at));
    let opens = |line: &Piece<'_>| line.text.starts_with('{') && !is_fenced(line.start);
    let start = text.lines().skip(1).find(opens)?.start;
    let close = text
        .lines_in(start..text.as_str().len())
        .find(|line| line.text.starts_with(['{', '}']) && line.text.trim_end().ends_with('}'))?;
    Some(start..text.next_line_start(close.start))
}

/// Whether a file that would be exempt has a kind, role or model key outside its fences.
pub(super) fn has_packet_keys(name: &str, text: &Text<'_>) -> bool {
    // Broken JSON is read by line, as an orchestrator might.
    let Ok(scan) = Scan::whole(name, text).or_else(|_| Scan::whole("", text)) else {
        return true;
    };
    let is_telling = |field: &Field<'_>| {
        field.identifies() && !matches!(field.key, Key::Hash | Key::Effort | Key::EffortUsed)
    };
    scan.sections.iter().any(|section| {
        let is_prose = has_extension(name, "md") && !section.is_firm(text);
        section.has_indirect_key || (section.fields.iter().any(is_telling) && !is_prose)
    })
}

fn has_extension(name: &str, extension: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, found)| found.eq_ignore_ascii_case(extension))
}

/// Whether a plainly laid out document may skip the YAML parser.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shortcut {
    Allowed,
    #[cfg(test)]
    Forbidden,
}

#[derive(Default)]
pub(super) struct Scan<'a> {
    pub sections: Vec<Section<'a>>,
    /// What stands inside each code fence.
    fences: Vec<Range<usize>>,
}

impl<'a> Scan<'a> {
    fn whole(name: &str, text: &'a Text<'_>) -> Result<Self, Flaw> {
        Self::read(name, text, 0..text.as_str().len(), Shortcut::Allowed)
    }

    pub fn read(
        name: &str,
        text: &'a Text<'_>,
        range: Range<usize>,
        shortcut: Shortcut,
    ) -> Result<Self, Flaw> {
        let is_json = has_extension(name, "json");
        let mut scan = Self::default();
        if range.len() == text.as_str().len() && text.as_str().trim_start().starts_with(['{', '['])
        {
            match json::parse(text, Dialect::Relaxed) {
                Ok(root) => {
                    scan.sections.push(Section::from_node(text, &root));
                    return Ok(scan);
                }
                Err(flaw) if is_json || flaw.over_limit => return Err(flaw),
                Err(_) => {}
            }
        }
        let mut all = Vec::with_capacity(range.len() / 24);
        all.extend(text.lines_in(range.clone()).take(MAX_LINES + 1));
        let mut unfenced = Vec::with_capacity(all.len());
        let (mut start, mut index) = (range.start, 0);
        let mut may_fence = true;
        while let Some(&line) = all.get(index) {
            if all.len() > MAX_LINES || scan.sections.len() + scan.fences.len() > MAX_DOCUMENTS {
                let message = "the file has too many lines or documents";
                return Err(Flaw::limit(text.spot(line.range()), message, "split it up"));
            }
            index += 1;
            if let Some(fence) = opening_fence(line.text).filter(|_| may_fence) {
                // An unclosed fence hides nothing, and neither does one inside a quoted string.
                let close = all[index..]
                    .iter()
                    .position(|line| closes(line.text, fence))
                    .filter(|_| !quote_is_open(&unfenced));
                if let Some(length) = close {
                    scan.fences
                        .push(all[index].start..all[index + length].start);
                    index += length + 1;
                    continue;
                }
                may_fence = false;
            }
            if is_document_marker(line.text) && line.start > start {
                scan.read_document(text, start..line.start, &unfenced, shortcut)?;
                unfenced.clear();
                start = line.start;
            }
            unfenced.push(line);
        }
        scan.read_document(text, start..range.end, &unfenced, shortcut)?;
        Ok(scan)
    }

    fn read_document(
        &mut self,
        text: &'a Text<'_>,
        range: Range<usize>,
        lines: &[Piece<'a>],
        shortcut: Shortcut,
    ) -> Result<(), Flaw> {
        let mut by_line = lines::read(text, lines);
        let source = Piece {
            text: &text.as_str()[range.clone()],
            start: range.start,
        };
        if let Some(key) = key_after_unusual_break(source) {
            let message = "some readers take the character before this key for a line break";
            by_line.doubt(key, message);
        } else if !(shortcut == Shortcut::Allowed && is_plainly_laid_out(source, lines, &by_line)) {
            match yaml::parse(text, range) {
                Err(flaw) if flaw.over_limit => return Err(flaw),
                Ok(roots) if roots.iter().any(|root| root.is_map()) => {
                    let strict = roots.iter().map(|root| Section::from_node(text, root));
                    self.add_strict(strict.collect(), &by_line);
                    return Ok(());
                }
                _ => {}
            }
        }
        self.sections.push(by_line);
        Ok(())
    }

    /// A guarded key that only a line-based reader would see makes the document ambiguous.
    fn add_strict(&mut self, mut strict: Vec<Section<'a>>, by_line: &Section<'a>) {
        let fields = strict.iter().flat_map(|section| &section.fields);
        let seen: Vec<usize> = fields.map(|field| field.key_range.start).collect();
        let mut keys = by_line.fields.iter().map(|field| &field.key_range);
        let unseen = keys.find(|key| seen.binary_search(&key.start).is_err());
        if let Some((key, first)) = unseen.zip(strict.first_mut()) {
            let message = "this line is a key to a line-based reader, and part of a value to YAML";
            first.doubt(key.clone(), message);
        }
        self.sections.extend(strict);
    }
}

/// Whether the YAML parser, if it accepted the document, could only agree with the line reader:
/// every unindented line is a simple key, no guarded key can be inside a string or brackets, and
/// no limit is near. A property test holds the two to that.
fn is_plainly_laid_out(source: Piece<'_>, lines: &[Piece<'_>], by_line: &Section<'_>) -> bool {
    // `lines` lacks the fenced lines, so a gap that is longer than a line end was a fence.
    let has_gap = |pair: &[Piece<'_>]| pair[1].start > pair[0].end() + 2;
    let has_fence = lines.windows(2).any(has_gap)
        || lines.first().is_none_or(|line| line.start > source.start)
        || lines.last().is_none_or(|end| source.end() > end.end() + 2);
    if has_fence
        || by_line.doubt.is_some()
        || source.text.len() > 200_000
        || memchr::memchr2_iter(b'[', b'{', source.text.as_bytes()).count() > 14
    {
        return false;
    }
    let last_field = by_line.fields.last();
    let guarded_end = last_field.map_or(0, |field| field.value_range.end);
    let mut keyed = false;
    lines.iter().all(|&line| {
        let is_lead = |byte: &u8| b" \t-?:".contains(byte);
        let lead = line.text.bytes().take_while(is_lead).count();
        let is_simple = match line.text.as_bytes() {
            [] | [b'#', ..] | b"---" => return true,
            [b' ', ..] | [b'-', b' ', ..] => keyed && lead <= 32,
            [first, ..] => {
                keyed = true;
                first.is_ascii_alphabetic()
                    && Pair::parse(line)
                        .is_some_and(|pair| matches!(pair.value.text.as_bytes(), [] | [b' ', ..]))
            }
        };
        is_simple && (line.start >= guarded_end || !may_span_lines(line.text))
    })
}

/// Whether a string or bracket opened on this line could still be open at its end.
fn may_span_lines(line: &str) -> bool {
    let mut marks = line.bytes().filter(|byte| b"\"'[]{}\\#&*!".contains(byte));
    match (marks.next(), marks.next(), marks.next()) {
        (None | Some(b'#'), None, _) => false,
        (Some(open), Some(close), None) => {
            !matches!(&[open, close], b"\"\"" | b"[]" | b"{}")
                || !line.ends_with(char::from(close))
                || (open == b'"' && !line.contains(": \""))
        }
        _ => true,
    }
}

fn is_document_marker(line: &str) -> bool {
    matches!(line.as_bytes(), [b'-', b'-', b'-', rest @ ..] | [b'.', b'.', b'.', rest @ ..] if matches!(rest, [] | [b' ' | b'\t', ..]))
}

fn opening_fence(line: &str) -> Option<&str> {
    let mark = line.bytes().next().filter(|mark| b"`~".contains(mark))?;
    let (fence, info) = line.split_at(line.bytes().take_while(|byte| *byte == mark).count());
    (fence.len() >= 3 && !info.contains('`')).then_some(fence)
}

fn closes(line: &str, fence: &str) -> bool {
    let line = line.trim();
    line.starts_with(fence) && line.bytes().all(|byte| fence.as_bytes()[0] == byte)
}

/// Whether the last value before a fence opened a quote that its line did not close.
fn quote_is_open(lines: &[Piece<'_>]) -> bool {
    let mut open = None;
    for line in &lines[lines.len().saturating_sub(200)..] {
        let (_, value) = line.text.split_once(": ").unwrap_or_default();
        let value = value.trim_start();
        open = match (open, value.chars().next()) {
            (Some(quote), _) => (!line.text.contains(quote)).then_some(quote),
            (None, Some(quote @ ('"' | '\''))) => (!value[1..].contains(quote)).then_some(quote),
            _ => None,
        };
    }
    open.is_some()
}

/// YAML 1.1 and Python's `splitlines` break lines at more characters than git or an editor shows.
fn key_after_unusual_break(source: Piece<'_>) -> Option<Range<usize>> {
    let is_suspect = |byte: u8| matches!(byte, 0x0B | 0x0C | 0x1C..=0x1E | 0x85 | 0xA8 | 0xA9);
    // With no early exit the compiler can test many bytes at once, which `any` would prevent.
    let bytes = source.text.bytes();
    if !bytes.fold(false, |found, byte| found | is_suspect(byte)) {
        return None;
    }
    let breaks = source.text.match_indices([
        '\u{B}', '\u{C}', '\u{1C}', '\u{1D}', '\u{1E}', '\u{85}', '\u{2028}', '\u{2029}',
    ]);
    breaks.into_iter().find_map(|(at, mark)| {
        let rest = source.after(at + mark.len());
        let pair = Pair::parse(rest.slice(0..rest.text.floor_char_boundary(64)))?;
        Key::parse(pair.name).map(|_| pair.key.range())
    })
}
