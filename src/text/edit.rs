//! Edits that keep every other byte of a file.

use std::ops::Range;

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
