//! The digests by which code and pinned files are signed.

use std::collections::BTreeMap;
use std::io::{self, Write};

use sha2::{Digest as _, Sha256};

use crate::digest::Digest;
use crate::error::Result;
use crate::facts::{Fact, Key, Topic, Value};
use crate::report::Partial;
use crate::source::{File, MAX_FILE_BYTES, Source};
use crate::text::{Spot, lone_carriage_returns};

/// The programs that read these files take either line end, unless a `#!` line starts them.
const ENDINGS_THAT_TAKE_CRLF: [&str; 15] = [
    "bat", "cjs", "cmd", "js", "json", "md", "mjs", "ps1", "psm1", "py", "toml", "ts", "txt",
    "yaml", "yml",
];

#[derive(Clone, Copy)]
pub(super) struct Content {
    /// With each CRLF read as LF, so that a checkout on Windows has the digest of its blob.
    pub digest: Digest,
    /// Of the exact bytes, where git holds some line with CRLF.
    with_crlf: Option<Digest>,
    has_shebang: bool,
    /// Every checkout turns its LF into CRLF, and what reads it cannot take that.
    is_broken_by_checkout: bool,
    /// See [`crate::facts::Subjects::with_lone_returns`].
    pub if_returns_end_lines: Option<Digest>,
}

impl Content {
    /// `sh` stops at `#!/bin/sh\r`, and a guard that cannot start lets every call through.
    pub fn line_ends(&self) -> Option<(Key, Fact)> {
        let value = match self.with_crlf {
            _ if self.is_broken_by_checkout => Value::Empty,
            Some(exact) => Value::Digest(exact),
            None => return None,
        };
        Some((Key::for_topic(Topic::LineEnds), value.at(Spot::START)))
    }

    fn with_digest(digest: Digest) -> Self {
        Self {
            digest,
            with_crlf: None,
            has_shebang: false,
            is_broken_by_checkout: false,
            if_returns_end_lines: None,
        }
    }
}

/// By path. A file in Git LFS has the content of its pointer.
pub(super) fn contents(
    source: &Source<'_>,
    files: &[File],
) -> Result<Partial<BTreeMap<String, Content>>> {
    let (pointers, mut problems) = (source.lfs_pointers(files)?, Vec::new());
    let plain = files
        .iter()
        .filter(|file| !pointers.contains_key(&file.path));
    let (large, small): (Vec<&File>, Vec<&File>) =
        plain.partition(|file| source.size_of(file) > MAX_FILE_BYTES);
    let read = source.read_each_once(
        &small,
        |_| (),
        |_, bytes| {
            let mut hasher = Hasher::default();
            hasher.update(bytes);
            Some(Content {
                if_returns_end_lines: lone_carriage_returns(bytes)
                    .next()
                    .map(|_| Digest::of_text(bytes)),
                ..hasher.finish()
            })
        },
    )?;
    let mut read = Vec::from_iter(
        read.report_to(&mut problems)
            .into_iter()
            .map(|(file, content)| (*file, content)),
    );
    for file in large {
        let mut hasher = Hasher::default();
        if source.stream(file, &mut hasher)?.report_to(&mut problems) {
            read.push((file, hasher.finish()));
        }
    }

    let on_disk = read
        .iter()
        .filter(|(file, content)| content.with_crlf.is_some() && file.location().is_some());
    let only_on_disk = source.with_crlf_only_on_disk(on_disk.map(|(file, _)| *file))?;
    let mut contents = BTreeMap::new();
    for (file, mut content) in read {
        let ending = file
            .name()
            .rsplit_once('.')
            .map_or("", |(_, ending)| ending);
        let takes_crlf =
            !content.has_shebang && ENDINGS_THAT_TAKE_CRLF.contains(&&*ending.to_ascii_lowercase());
        content.is_broken_by_checkout = file.is_checked_out_with_crlf && !takes_crlf;
        if only_on_disk.contains(&file.path) {
            content.with_crlf = None;
        }
        contents.insert(file.path.clone(), content);
    }
    contents.extend(
        pointers
            .into_iter()
            .map(|(path, digest)| (path, Content::with_digest(digest))),
    );
    Ok(Partial::new(contents, problems))
}

/// Takes a file in pieces, since a bundled server may be larger than any file that is read whole.
#[derive(Default)]
struct Hasher {
    lines: Sha256,
    exact: Sha256,
    has_shebang: Option<bool>,
    /// The last piece ended in a CR, which is held back until the next shows whether an LF follows.
    holds_a_return: bool,
}

impl Hasher {
    fn update(&mut self, piece: &[u8]) {
        if piece.is_empty() {
            return;
        }
        self.has_shebang.get_or_insert(piece.starts_with(b"#!"));
        self.exact.update(piece);
        if self.holds_a_return && !piece.starts_with(b"\n") {
            self.lines.update(b"\r");
        }
        self.holds_a_return = piece.ends_with(b"\r");
        let mut start = 0;
        for crlf in memchr::memmem::find_iter(piece, b"\r\n") {
            self.lines.update(&piece[start..crlf]);
            start = crlf + 1;
        }
        self.lines
            .update(&piece[start..piece.len() - usize::from(self.holds_a_return)]);
    }

    fn finish(mut self) -> Content {
        if self.holds_a_return {
            self.lines.update(b"\r");
        }
        let (lines, exact) = (Digest::from(self.lines), Digest::from(self.exact));
        Content {
            with_crlf: (exact != lines).then_some(exact),
            has_shebang: self.has_shebang.unwrap_or(false),
            ..Content::with_digest(lines)
        }
    }
}

impl Write for Hasher {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.update(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_one_digest_wherever_it_is_cut_into_pieces() {
        let bytes = b"a\r\n\r\r\nb\rc\n\r";
        for length in 1..=bytes.len() {
            let mut hasher = Hasher::default();
            bytes.chunks(length).for_each(|piece| hasher.update(piece));
            let content = hasher.finish();
            assert_eq!(content.digest, Digest::of_lines(bytes));
            assert_eq!(content.with_crlf, Some(Digest::of_bytes(bytes)));
        }
    }
}
