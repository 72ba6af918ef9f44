//! Bytes as text, and places in that text.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// A place in a file, counted from 1. The default is "nowhere in particular".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spot {
    pub line: u32,
    pub column: u32,
    /// In characters. A spot with no width is never quoted in a report.
    pub width: u32,
}

impl Spot {
    pub const START: Self = Self { line: 1, column: 1, width: 0 };

    /// The same place, for a line that may hold a secret.
    pub fn unquoted(self) -> Self {
        Self { width: 0, ..self }
    }
}

/// A value and where a file states it. Only the value is compared and stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct Stated<T> {
    pub value: T,
    #[serde(skip)]
    pub at: Spot,
}

impl<T> Stated<T> {
    pub fn new(value: T, at: Spot) -> Self {
        Self { value, at }
    }
}

impl<T: PartialEq> PartialEq for Stated<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T> Deref for Stated<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Why a reader gave up, and how to mend the file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Flaw {
    pub message: String,
    pub help: String,
    pub at: Spot,
    /// A limit was hit; the input may be well formed.
    pub over_limit: bool,
}

impl Flaw {
    pub fn new(at: Spot, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into(), at, over_limit: false }
    }
}

/// A file's text, less its BOM. Every offset still matches the file, so edits can keep all other
/// bytes: a lone CR reads as LF, and a byte that is not UTF-8 as `?`.
pub(crate) struct Text<'a> {
    content: Cow<'a, str>,
    line_starts: Vec<usize>,
    /// What to add to an offset here to get one in the file.
    pub bom_len: usize,
}

impl<'a> Text<'a> {
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Flaw> {
        if bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF") {
            let help = "save it as UTF-8 (in PowerShell: `Set-Content -Encoding utf8`)";
            return Err(Flaw::new(Spot::START, "the file is UTF-16", help));
        }
        if memchr::memchr(0, bytes).is_some() {
            let message = "the file holds NUL bytes: it is binary, or UTF-16 with no byte order mark";
            return Err(Flaw::new(Spot::START, message, "save it as UTF-8 text"));
        }
        let body = bytes.strip_prefix(BOM).unwrap_or(bytes);
        let mut content = std::str::from_utf8(body).map_or_else(|_| mask_invalid(body).into(), Cow::Borrowed);
        for cr in memchr::memchr_iter(b'\r', body).filter(|cr| body.get(cr + 1) != Some(&b'\n')) {
            content.to_mut().replace_range(cr..=cr, "\n");
        }
        Ok(Self { bom_len: bytes.len() - body.len(), ..Self::new(content) })
    }

    pub fn new(content: Cow<'a, str>) -> Self {
        let mut line_starts = Vec::with_capacity(content.len() / 24 + 2);
        line_starts.push(0);
        line_starts.extend(memchr::memchr_iter(b'\n', content.as_bytes()).map(|at| at + 1));
        Self { content, line_starts, bom_len: 0 }
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// The lines that start in `range`, without their ends.
    pub fn lines_in(&self, range: Range<usize>) -> impl Iterator<Item = Piece<'_>> + Clone {
        let first = self.line_starts.partition_point(|&start| start < range.start);
        let last = self.line_starts.partition_point(|&start| start < range.end);
        (first..last).map(|index| self.line_at_index(index))
    }

    pub fn lines(&self) -> impl Iterator<Item = Piece<'_>> + Clone {
        self.lines_in(0..self.content.len())
    }

    pub fn line(&self, number: u32) -> Option<Piece<'_>> {
        let index = (number as usize).checked_sub(1)?;
        (index < self.line_starts.len()).then(|| self.line_at_index(index))
    }

    pub fn line_around(&self, offset: usize) -> Piece<'_> {
        self.line_at_index(self.line_index(offset))
    }

    /// Where the line after the one that holds `offset` starts.
    pub fn next_line_start(&self, offset: usize) -> usize {
        self.line_starts.get(self.line_index(offset) + 1).copied().unwrap_or(self.content.len())
    }

    pub fn spot(&self, range: Range<usize>) -> Spot {
        let index = self.line_index(range.start);
        let line = self.line_at_index(index);
        // Counting the characters of a huge line for each value on it would be quadratic.
        let count = |range: Range<usize>| match self.content.get(range) {
            Some(part) if part.len() <= 4096 => part.chars().count() as u32,
            part => part.map_or(0, |part| part.len() as u32),
        };
        Spot {
            line: index as u32 + 1,
            column: count(line.start..range.start) + 1,
            width: count(range.start..range.end.min(line.end())).max(1),
        }
    }

    /// Edits of this text, as edits of the file that it came from.
    pub fn in_file(&self, edits: Vec<(Range<usize>, String)>) -> Vec<(Range<usize>, String)> {
        edits.into_iter().map(|(range, new)| (range.start + self.bom_len..range.end + self.bom_len, new)).collect()
    }

    pub fn stated<T>(&self, value: T, range: Range<usize>) -> Stated<T> {
        Stated::new(value, self.spot(range))
    }

    fn line_index(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    fn line_at_index(&self, index: usize) -> Piece<'_> {
        let start = self.line_starts[index];
        let end = self.line_starts.get(index + 1).map_or(self.content.len(), |next| next - 1);
        let line = &self.content[start..end];
        Piece { text: line.strip_suffix('\r').unwrap_or(line), start }
    }
}

fn mask_invalid(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}

/// The line end that the file uses, for lines added to it.
pub(crate) fn line_end_of(bytes: &[u8]) -> &'static str {
    match memchr::memchr2(b'\r', b'\n', bytes).map(|at| &bytes[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

/// Replaces ranges of `bytes` that do not overlap, and keeps the rest.
pub(crate) fn splice(bytes: &[u8], mut edits: Vec<(Range<usize>, String)>) -> Vec<u8> {
    edits.sort_by_key(|(range, _)| range.start);
    let mut output = Vec::with_capacity(bytes.len() + 128);
    let mut kept_from = 0;
    for (range, replacement) in edits {
        output.extend_from_slice(&bytes[kept_from..range.start.max(kept_from)]);
        output.extend_from_slice(replacement.as_bytes());
        kept_from = range.end.max(kept_from);
    }
    output.extend_from_slice(&bytes[kept_from..]);
    output
}

/// A slice of a [`Text`] that remembers its offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Piece<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Piece<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self { start: self.start + range.start, text: &self.text[range] }
    }

    pub fn after(&self, offset: usize) -> Self {
        self.slice(offset..self.text.len())
    }

    pub fn trim_matches(&self, unwanted: impl Fn(char) -> bool + Copy) -> Self {
        let rest = self.text.trim_start_matches(unwanted);
        Self { start: self.end() - rest.len(), text: rest.trim_end_matches(unwanted) }
    }

    pub fn trim(&self) -> Self {
        self.trim_matches(char::is_whitespace)
    }
}

/// Characters that take no room or reorder what is around them.
pub(crate) fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' | '\u{180B}'..='\u{180F}'
            | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{3164}'
            | '\u{FEFF}' | '\u{FFA0}' | '\u{FFF9}'..='\u{FFFB}' | '\u{E0000}'..='\u{E0FFF}')
}

/// "1 role", "2 roles".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// An enum's value as JSON and the policy spell it.
pub(crate) fn word_for(value: impl Serialize) -> String {
    serde_json::to_string(&value).unwrap_or_default().replace('"', "")
}

/// The candidate that `word` most likely misspells.
pub(crate) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = (word.chars().count() / 3).clamp(1, 3);
    let comparable = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= 4 * allowed);
    comparable
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// One shell word, for commands that a report suggests.
pub(crate) fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:@+=,".contains(c);
    match word {
        _ if word.starts_with('-') => shell_word(&format!("./{word}")),
        _ if !word.is_empty() && word.chars().all(is_plain) => word.to_owned(),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
