//! Keeps secrets out of the text that is stored and shown, such as the password in the rule
//! `Bash(PGPASSWORD=x psql:*)`. Each becomes its digest, so two texts that differ still differ.
//!
//! Every fact passes through here as its tree is read, in `readers::gather`, and every line as it is
//! printed, in `report::escape`.

mod names;
mod values;

pub(crate) use names::names_a_secret;
use names::{is_a_key, password_flag};
use values::{Quotes, secret_after, value_at};

use crate::digest::Digest;

/// How a mask starts. Twenty hex digits and `>` follow.
const MASK_START: &str = "<sha256:";
pub(crate) const MASK_BYTES: usize = MASK_START.len() + 21;
/// What rosters of coverage 2 hold in place of a secret, whatever its value.
pub(crate) const BLANK_MASK: &str = "<secret>";
/// The rest of a longer secret looks random, and so is not shown either.
pub(crate) const MAX_SECRET_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Care {
    /// Only what its name or its form gives away.
    Named,
    /// Also any word that looks random, or that follows a name such as `--key`.
    InDoubt,
}

/// For a rule or a line of settings: masks whatever could be a secret. Wildcards and the shell's
/// operators stay, so that no power hides in a mask.
pub(crate) fn without_secrets(text: &str) -> String {
    masked(text, Care::InDoubt)
}

/// For prose and code, where commit ids and checksums must stay. Masks stay as they are too, so this
/// can be applied twice.
pub(crate) fn without_named_secrets(text: &str) -> String {
    masked(text, Care::Named)
}

pub(crate) fn mask_of(secret: &str) -> String {
    format!(
        "{MASK_START}{:.20}>",
        Digest::of_bytes(secret.as_bytes()).to_string()
    )
}

/// The mask with which `text` starts, if any.
pub(crate) fn leading_mask(text: &str) -> Option<&str> {
    if text.starts_with(BLANK_MASK) {
        return Some(BLANK_MASK);
    }
    let mask = text.get(..MASK_BYTES)?;
    let digits = mask.strip_prefix(MASK_START)?.strip_suffix('>')?;
    digits
        .bytes()
        .all(|byte| byte.is_ascii_hexdigit())
        .then_some(mask)
}

pub(crate) fn has_a_mask(text: &str) -> bool {
    text.contains(MASK_START) || text.contains(BLANK_MASK)
}

fn masked(text: &str, care: Care) -> String {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let (mut shown, mut at) = (String::with_capacity(text.len()), 0);
    while let Some(start) = text[at..]
        .find(|c| is_part(c) || c == '<')
        .map(|gap| at + gap)
    {
        shown += &text[at..start];
        let rest = &text[start..];
        if rest.starts_with('<') {
            let mask = leading_mask(rest);
            at = start + mask.map_or(1, str::len);
            // Otherwise a rule that spells out a signed mask would pass for the signed rule.
            match mask {
                Some(mask) if care == Care::InDoubt => shown += &mask_of(mask),
                _ => shown += &text[start..at],
            }
            continue;
        }
        let before = &text[text.ceil_char_boundary(start.saturating_sub(MAX_SECRET_BYTES))..start];
        let flag = password_flag(before, rest);
        let length = flag.map(str::len).or(rest.find(|c| !is_part(c)));
        let (word, after) = rest.split_at(length.unwrap_or(rest.len()));
        if is_a_key(word, care) {
            shown += &mask_of(word);
        } else {
            shown += word;
        }
        at = start + word.len();
        let after = &after[..after.floor_char_boundary(MAX_SECRET_BYTES)];
        let secret = match flag {
            Some(_) => value_at(after, 0, Quotes::HoldAPhrase),
            None => secret_after(before, word, after, care),
        };
        if let Some(secret) = secret {
            shown += &after[..secret.start];
            at += secret.end;
            shown += &mask_of(&after[secret]);
        }
    }
    shown + &text[at..]
}
