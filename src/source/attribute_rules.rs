//! The lines of `.gitattributes` files that make a checkout write other bytes than git holds.
//!
//! Versions and platforms of git differ at the edges. So a line that switches a conversion on is
//! read generously, and one that switches it off counts only in a form that they all honour.

use std::collections::HashMap;

use gix::bstr::ByteSlice;
use gix::glob::Pattern;
use gix::glob::pattern::Case;
use gix::glob::wildmatch::Mode;
use gix_attributes::parse::{Iter, Kind};
use gix_attributes::{AssignmentRef, StateRef};

use crate::text::BOM;

/// Past this many, the matcher may give up where git's would not.
const MAX_STARS: usize = 8;
/// Git ignores a line of twice this length.
const MAX_PLAIN_LINE: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Conversion {
    Encoding,
    Ident,
    Filter,
    Lfs,
}

impl Conversion {
    pub const ALL: [Self; 4] = [Self::Encoding, Self::Ident, Self::Filter, Self::Lfs];

    pub fn attribute(self) -> &'static str {
        match self {
            Self::Encoding => "working-tree-encoding",
            Self::Ident => "ident",
            Self::Filter | Self::Lfs => "filter",
        }
    }

    pub fn is_named_in(bytes: &[u8]) -> bool {
        Self::ALL.iter().any(|conversion| bytes.contains_str(conversion.attribute()))
    }

    fn is_set_by(self, assignment: &AssignmentRef<'_>) -> bool {
        let value = match assignment.state {
            _ if assignment.name.as_str() != self.attribute() => return false,
            StateRef::Unset | StateRef::Unspecified => return false,
            StateRef::Set => None,
            StateRef::Value(value) => Some(value.as_bstr().to_str_lossy()),
        };
        match (self, value.as_deref()) {
            // Git holds text as UTF-8, and an empty value names no filter.
            (Self::Encoding, Some("UTF-8" | "utf-8" | "")) | (Self::Filter, Some("lfs" | "")) => false,
            (Self::Lfs, value) => value == Some("lfs"),
            _ => true,
        }
    }
}

/// For each conversion, in the order of [`Conversion::ALL`]: whether a line switches it on or off.
type Switches = [Option<bool>; 4];

pub(super) struct AttributeRule {
    /// Absent where only git can say what it matches.
    pattern: Option<Pattern>,
    pub line: u32,
    pub switches: Switches,
}

/// The names of the macros that switch each conversion on.
pub(super) struct Macros(HashMap<String, [bool; 4]>);

impl Macros {
    /// Every definition counts, in whichever file it stands and whatever follows it.
    pub fn of<'a>(files: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut users: HashMap<String, Vec<String>> = HashMap::new();
        let mut pending = Vec::new();
        for line in files.flat_map(lines) {
            let Some(Ok((Kind::Macro(name), assignments, _))) = gix_attributes::parse(&line).next() else { continue };
            for assignment in assignments.flatten() {
                if assignment.state.is_set() {
                    users.entry(assignment.name.as_str().to_owned()).or_default().push(name.as_str().to_owned());
                }
                let set = Conversion::ALL.into_iter().filter(|conversion| conversion.is_set_by(&assignment));
                pending.extend(set.map(|conversion| (name.as_str().to_owned(), conversion)));
            }
        }
        let mut macros: HashMap<String, [bool; 4]> = HashMap::new();
        while let Some((name, conversion)) = pending.pop() {
            let is_known = std::mem::replace(&mut macros.entry(name.clone()).or_default()[conversion as usize], true);
            if !is_known {
                pending.extend(users.get(&name).into_iter().flatten().map(|user| (user.clone(), conversion)));
            }
        }
        Self(macros)
    }

    fn sets(&self, assignment: &AssignmentRef<'_>, conversion: Conversion) -> bool {
        assignment.state.is_set() && self.0.get(assignment.name.as_str()).is_some_and(|sets| sets[conversion as usize])
    }
}

/// Each line as git ends it. The leading space keeps the parser from taking its start for a BOM.
fn lines(file: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let lines = file.strip_prefix(BOM).unwrap_or(file).split(|byte| *byte == b'\n');
    lines.map(|line| [b" ", &line[..line.find_byte(0).unwrap_or(line.len())]].concat())
}

/// The lines of one file that touch a conversion. Unless it `is_exact`, none switches one off.
pub(super) fn rules(file: &[u8], macros: &Macros, is_exact: bool) -> Vec<AttributeRule> {
    // Git reads a NUL or a BOM one way in the index, and another on disk.
    let is_exact = is_exact && !file.contains(&0);
    let mut rules = Vec::new();
    for (line, number) in lines(file).zip(1..) {
        let (pattern, assignments) = match gix_attributes::parse(&line).next() {
            Some(Ok((Kind::Pattern(pattern), assignments, _))) => {
                (Some(pattern).filter(is_matched_as_by_git), assignments)
            }
            None if line.trim_start().starts_with(b"\"") => (None, Iter::new(line.as_bstr())),
            _ => continue,
        };
        let assignments: Vec<_> = assignments.map(Result::ok).collect();
        let is_plain = |byte: &u8| (byte.is_ascii_graphic() || b" \t\r".contains(byte)) && !b"\"\\[".contains(byte);
        let can_switch_off = is_exact
            && pattern.is_some()
            && !(number == 1 && file.starts_with(BOM))
            && line.len() < MAX_PLAIN_LINE
            && line.iter().all(is_plain)
            && assignments.iter().all(|assignment| assignment.is_some_and(|valid| !valid.name.as_str().is_empty()));
        let mut switches = Switches::default();
        for assignment in assignments.iter().flatten() {
            for conversion in Conversion::ALL {
                if conversion.is_set_by(assignment) || macros.sets(assignment, conversion) {
                    switches[conversion as usize] = Some(true);
                } else if can_switch_off && assignment.name.as_str() == conversion.attribute() {
                    switches[conversion as usize] = Some(false);
                }
            }
        }
        if switches != Switches::default() {
            rules.push(AttributeRule { pattern, line: number, switches });
        }
    }
    rules
}

/// Git also lets `name**` cross folders, and ends a pattern at a NUL.
fn is_matched_as_by_git(pattern: &Pattern) -> bool {
    let (start, wildcards) = pattern.text.split_at(pattern.first_wildcard_pos.unwrap_or(0));
    let crosses_folders = wildcards.starts_with(b"**/") && !start.is_empty() && !start.ends_with(b"/");
    !crosses_folders && !pattern.text.contains(&0) && pattern.text.find_iter("*").count() <= MAX_STARS
}

impl AttributeRule {
    /// About how often a match reads through a path.
    pub fn passes(&self) -> usize {
        self.pattern.as_ref().map_or(1, |pattern| pattern.text.find_iter("*").count().max(1))
    }

    /// `path` starts at the folder of the rule's file. Git ignores case on some systems.
    pub fn matches(&self, path: &[u8], case: Case) -> bool {
        let name_start = path.rfind_byte(b'/').map(|slash| slash + 1);
        self.pattern.as_ref().is_none_or(|pattern| {
            pattern.matches_repo_relative_path(path.into(), name_start, Some(false), case, Mode::NO_MATCH_SLASH_LITERAL)
        })
    }
}
