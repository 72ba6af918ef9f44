//! The lines of `.gitattributes` files that make a checkout write other bytes than git holds.
//!
//! Versions and platforms of git differ at the edges. So a line that switches a conversion on is
//! read generously, and one that switches it off counts only in a form that they all honour.

use std::borrow::Cow;
use std::collections::HashMap;

use gix::bstr::{BStr, ByteSlice};
use gix::glob::Pattern;
use gix::glob::pattern::Case;
use gix::glob::wildmatch::Mode;

use crate::text::without_bom;

/// Past this many, the matcher may give up where git's would not.
const MAX_STARS: usize = 8;
/// Git ignores a line of twice this length.
const MAX_PLAIN_LINE: usize = 1024;
const BLANKS: &[u8] = b" \t\r\n\0";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Conversion {
    Encoding,
    Ident,
    Filter,
    Lfs,
    /// Readers take CRLF, but a shell does not.
    Crlf,
    /// Line ends may be converted at all. Unlike the others, this is so until a line says `-text`.
    Text,
}

impl Conversion {
    pub const ALL: [Self; 6] = [
        Self::Encoding,
        Self::Ident,
        Self::Filter,
        Self::Lfs,
        Self::Crlf,
        Self::Text,
    ];

    pub fn attribute(self) -> &'static str {
        match self {
            Self::Encoding => "working-tree-encoding",
            Self::Ident => "ident",
            Self::Filter | Self::Lfs => "filter",
            Self::Crlf => "eol",
            Self::Text => "text",
        }
    }

    pub fn is_named_in(bytes: &[u8]) -> bool {
        let mut others = Self::ALL
            .iter()
            .filter(|conversion| **conversion != Self::Text);
        others.any(|conversion| bytes.contains_str(conversion.attribute()))
    }

    /// `word` is one of a line's `name`, `name=value`, `-name` and `!name`.
    fn is_set_by(self, word: &[u8]) -> bool {
        if self == Self::Text && word == b"!text" {
            return true;
        }
        let Some(value @ ([] | [b'=', ..])) = word.strip_prefix(self.attribute().as_bytes()) else {
            return false;
        };
        match (self, value) {
            // Git holds text as UTF-8, and an empty value names no filter.
            (Self::Encoding, b"=UTF-8" | b"=utf-8" | b"=") | (Self::Filter, b"=lfs" | b"=") => {
                false
            }
            (Self::Lfs, value) => value == b"=lfs",
            (Self::Crlf, value) => value == b"=crlf",
            _ => true,
        }
    }
}

/// For each conversion, in the order of [`Conversion::ALL`]: whether a line switches it on or off.
type Switches = [Option<bool>; 6];

pub(super) struct AttributeRule {
    /// Absent where only git can say what it matches.
    pattern: Option<Pattern>,
    pub line: u32,
    pub switches: Switches,
}

/// A line that is not empty or a comment. gix's own parser drops some lines that git honours.
struct Line<'a> {
    number: u32,
    text: &'a [u8],
    /// A pattern, or `[attr]` and a macro's name; without its quotes.
    subject: Cow<'a, BStr>,
    words: Vec<&'a [u8]>,
}

fn words_of(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| BLANKS.contains(byte))
        .filter(|word| !word.is_empty())
}

fn lines(file: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let lines = without_bom(file).split(|byte| *byte == b'\n');
    lines.zip(1..).filter_map(|(text, number)| {
        let rest = &text[text.find_not_byteset(BLANKS)?..];
        let first = words_of(rest)
            .next()
            .filter(|word| !word.starts_with(b"#"))?;
        let unquoted = gix::quote::ansi_c::undo(rest.as_bstr())
            .ok()
            .filter(|_| rest.starts_with(b"\""));
        let (subject, length) = unquoted.unwrap_or((first.as_bstr().into(), first.len()));
        Some(Line {
            number,
            text,
            subject,
            words: words_of(&rest[length..]).collect(),
        })
    })
}

impl Line<'_> {
    fn macro_name(&self) -> Option<&[u8]> {
        words_of(self.subject.strip_prefix(b"[attr]")?).next()
    }

    /// Whether every version of git reads it as it looks. One bad name makes git drop the whole
    /// line.
    fn is_plain(&self) -> bool {
        let is_plain = |byte: &u8| {
            (byte.is_ascii_graphic() || b" \t\r".contains(byte)) && !b"\"\\[".contains(byte)
        };
        let is_valid = |name: &[u8]| {
            name.first().is_some_and(u8::is_ascii_alphanumeric)
                && name
                    .iter()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte))
                && !name.starts_with(b"builtin_")
        };
        self.text.len() < MAX_PLAIN_LINE
            && self.text.iter().all(is_plain)
            && self.words.iter().all(|word| is_valid(name_in(word)))
    }
}

fn name_in(word: &[u8]) -> &[u8] {
    let word = word
        .strip_prefix(b"-")
        .or(word.strip_prefix(b"!"))
        .unwrap_or(word);
    &word[..word.find_byte(b'=').unwrap_or(word.len())]
}

/// The macros that switch each conversion on, by name.
pub(super) struct Macros(HashMap<Vec<u8>, [bool; 6]>);

impl Macros {
    /// Every definition counts, in whichever file it stands and whatever follows it.
    pub fn parse<'a>(files: impl Iterator<Item = &'a [u8]>) -> Self {
        let definitions: Vec<Line<'_>> = files
            .flat_map(lines)
            .filter(|line| line.macro_name().is_some())
            .collect();
        let mut users: HashMap<&[u8], Vec<&[u8]>> = HashMap::new();
        let mut pending = Vec::new();
        for (name, line) in definitions
            .iter()
            .filter_map(|line| Some((line.macro_name()?, line)))
        {
            // Git's own macro means `-text` only while nobody defines it again.
            if name == b"binary" {
                pending.push((name, Conversion::Text));
            }
            for word in &line.words {
                users.entry(word).or_default().push(name);
                let set = Conversion::ALL
                    .into_iter()
                    .filter(|conversion| conversion.is_set_by(word));
                pending.extend(set.map(|conversion| (name, conversion)));
            }
        }
        let mut macros: HashMap<&[u8], [bool; 6]> = HashMap::new();
        while let Some((name, conversion)) = pending.pop() {
            let is_known = std::mem::replace(
                &mut macros.entry(name).or_default()[conversion as usize],
                true,
            );
            if !is_known {
                pending.extend(
                    users
                        .get(name)
                        .into_iter()
                        .flatten()
                        .map(|user| (*user, conversion)),
                );
            }
        }
        Self(
            macros
                .into_iter()
                .map(|(name, sets)| (name.to_owned(), sets))
                .collect(),
        )
    }

    fn sets(&self, word: &[u8], conversion: Conversion) -> bool {
        self.0
            .get(word)
            .is_some_and(|sets| sets[conversion as usize])
    }
}

/// The lines of one file that touch a conversion. Unless it `is_exact`, none switches one off.
pub(super) fn rules(file: &[u8], macros: &Macros, is_exact: bool) -> Vec<AttributeRule> {
    // Git reads a NUL or a BOM one way in the index, and another on disk.
    let is_exact = is_exact && !file.contains(&0);
    let mut rules = Vec::new();
    // Git ignores a negated pattern.
    for line in
        lines(file).filter(|line| line.macro_name().is_none() && !line.subject.starts_with(b"!"))
    {
        let pattern =
            Pattern::from_bytes_without_negation(&line.subject).filter(is_matched_as_by_git);
        let follows_bom = line.number == 1 && without_bom(file).len() < file.len();
        let can_switch_off = is_exact && pattern.is_some() && !follows_bom && line.is_plain();
        let mut switches = Switches::default();
        for word in &line.words {
            for conversion in Conversion::ALL {
                if conversion.is_set_by(word) || macros.sets(word, conversion) {
                    switches[conversion as usize] = Some(true);
                } else if can_switch_off
                    && (name_in(word) == conversion.attribute().as_bytes()
                        || (conversion, *word) == (Conversion::Text, b"binary"))
                {
                    switches[conversion as usize] = Some(false);
                }
            }
        }
        if switches != Switches::default() {
            rules.push(AttributeRule {
                pattern,
                line: line.number,
                switches,
            });
        }
    }
    rules
}

/// Git also lets `name**` cross folders, and ends a pattern at a NUL.
fn is_matched_as_by_git(pattern: &Pattern) -> bool {
    let (start, wildcards) = pattern
        .text
        .split_at(pattern.first_wildcard_pos.unwrap_or(0));
    let crosses_folders =
        wildcards.starts_with(b"**/") && !start.is_empty() && !start.ends_with(b"/");
    !crosses_folders
        && !pattern.text.contains(&0)
        && pattern.text.find_iter("*").count() <= MAX_STARS
}

impl AttributeRule {
    /// About how often a match reads through a path.
    pub fn passes(&self) -> usize {
        self.pattern
            .as_ref()
            .map_or(1, |pattern| pattern.text.find_iter("*").count().max(1))
    }

    /// `path` starts at the folder of the rule's file. Git ignores case on some systems.
    pub fn matches(&self, path: &[u8], case: Case) -> bool {
        let name_start = path.rfind_byte(b'/').map(|slash| slash + 1);
        self.pattern.as_ref().is_none_or(|pattern| {
            pattern.matches_repo_relative_path(
                path.into(),
                name_start,
                Some(false),
                case,
                Mode::NO_MATCH_SLASH_LITERAL,
            )
        })
    }
}
