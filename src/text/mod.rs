//! Bytes as text, line by line.

mod edit;
mod spot;
mod words;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use edit::{line_end_of, splice};
pub(crate) use spot::{Flaw, Located, Spot};
pub(crate) use words::{counted, joined, nearest, shell_word, word_for};

pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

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

    pub fn located<T>(&self, value: T, range: Range<usize>) -> Located<T> {
        Located::new(value, self.spot(range))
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
