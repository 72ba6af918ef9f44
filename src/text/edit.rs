//! Edits that keep every other byte of a file.

use std::iter::Peekable;
use std::ops::Range;
use std::str::Utf8Chunks;

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes)
}

/// Finds offsets of a file's text in the file itself, where a BOM and bytes that are not UTF-8
/// shift them.
pub(crate) struct FileOffsets<'a> {
    chunks: Peekable<Utf8Chunks<'a>>,
    /// Where the next chunk starts.
    in_text: usize,
    in_file: usize,
}

impl<'a> FileOffsets<'a> {
    pub fn detect(bytes: &'a [u8]) -> Self {
        let body = without_bom(bytes);
        Self {
            chunks: body.utf8_chunks().peekable(),
            in_text: 0,
            in_file: bytes.len() - body.len(),
        }
    }

    /// Ask for offsets in rising order.
    pub fn find(&mut self, offset: usize) -> usize {
        while let Some(chunk) = self
            .chunks
            .next_if(|chunk| self.in_text + chunk.valid().len() < offset)
        {
            self.in_text += chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8();
            self.in_file += chunk.valid().len() + chunk.invalid().len();
        }
        self.in_file + offset.saturating_sub(self.in_text)
    }
}

/// The line end that the file uses, for lines added to it.
pub(crate) fn line_end_of(bytes: &[u8]) -> &'static str {
    match memchr::memchr2(b'\r', b'\n', bytes).map(|at| &bytes[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

/// Replaces ranges of the file's text that do not overlap, and keeps every other byte.
pub(crate) fn splice(bytes: &[u8], mut edits: Vec<(Range<usize>, String)>) -> Vec<u8> {
    edits.sort_by_key(|(range, _)| range.start);
    let mut output = Vec::with_capacity(bytes.len() + 128);
    let (mut kept_from, mut offsets) = (0, FileOffsets::detect(bytes));
    for (range, replacement) in edits {
        let range = offsets.find(range.start)..offsets.find(range.end);
        output.extend_from_slice(&bytes[kept_from..range.start.max(kept_from)]);
        output.extend_from_slice(replacement.as_bytes());
        kept_from = range.end.max(kept_from);
    }
    output.extend_from_slice(&bytes[kept_from..]);
    output
}
