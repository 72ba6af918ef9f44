//! Up to coverage 2, rosters masked fewer secrets, and some as a blank `<secret>`. Where a stored text
//! still stands for one in the tree, it is given the tree's spelling, so that the two compare as equal.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};

use crate::facts::Subjects;
use crate::secrets::{
    BLANK_MASK, MAX_SECRET_BYTES, has_a_mask, leading_mask, mask_of, without_secrets,
};

/// How many texts and digests may be tried to find what masks stand for. A text that is left over shows as changed.
const MAX_TRIES: usize = 200_000;

/// Whether some text is stored with a blank, of which only a tree can say what it stood for.
pub(crate) fn has_blanks(stored: &Subjects) -> bool {
    let mut texts = stored.all.iter().flat_map(|subject| subject.texts());
    texts.any(|text| text.contains(BLANK_MASK))
}

pub(crate) fn respell_masks(stored: &mut Subjects, now: &Subjects) {
    let mut by_path: HashMap<&str, BTreeSet<&str>> = HashMap::new();
    for subject in &now.all {
        by_path
            .entry(&subject.path)
            .or_default()
            .extend(subject.texts());
    }
    let tries_left = Cell::new(MAX_TRIES);
    for subject in &mut stored.all {
        let Some(texts) = by_path.get(subject.path.as_str()) else {
            continue;
        };
        let stored_texts: BTreeSet<String> =
            subject.texts().into_iter().map(str::to_owned).collect();
        let unmatched = Vec::from_iter(
            texts
                .iter()
                .copied()
                .filter(|text| !stored_texts.contains(*text)),
        );
        let mut by_blanks: HashMap<String, Vec<&str>> = HashMap::new();
        for text in unmatched.iter().filter(|text| has_a_mask(text)) {
            by_blanks
                .entry(replace_masks(text, |_| BLANK_MASK))
                .or_default()
                .push(text);
        }
        let words = unmatched.iter().flat_map(|text| text.split(ends_a_word));
        let by_mask: HashMap<String, &str> = words.map(|word| (mask_of(word), word)).collect();
        subject.replace_texts(|_, old| {
            if texts.contains(old) {
                return vec![old.to_owned()];
            }
            // Nearly every text differs only in its blanks, or was stored with no mask at all.
            let masked = without_secrets(old);
            let unmasked = replace_masks(old, |mask| by_mask.get(mask).copied().unwrap_or(mask));
            let mut same = match by_blanks.get(old) {
                Some(same) => same.clone(),
                None if texts.contains(masked.as_str()) && !has_a_mask(old) => return vec![masked],
                None if texts.contains(unmasked.as_str()) => return vec![unmasked],
                None => Vec::new(),
            };
            if same.is_empty() && (has_a_mask(old) || !by_blanks.is_empty()) {
                let tried = &unmatched[..unmatched.len().min(tries_left.get())];
                tries_left.set(tries_left.get() - tried.len());
                same.extend(tried.iter().filter(|new| stands_for(old, new, &tries_left)));
            }
            if same.is_empty() {
                same.push(old);
            }
            same.into_iter().map(str::to_owned).collect()
        });
    }
}

fn ends_a_word(c: char) -> bool {
    " :()\"'\\,".contains(c)
}

fn replace_masks<'t>(text: &'t str, replace: impl Fn(&'t str) -> &'t str) -> String {
    let (mut replaced, mut rest) = (String::new(), text);
    while let Some(start) = rest.find('<') {
        replaced += &rest[..start];
        let mask = leading_mask(&rest[start..]);
        replaced += mask.map_or("<", &replace);
        rest = &rest[start + mask.map_or(1, str::len)..];
    }
    replaced + rest
}

/// Whether the two are one text, in which other parts are masked.
fn stands_for(mut old: &str, mut new: &str, tries_left: &Cell<usize>) -> bool {
    // The length of the start of `text` for which `mask` stands.
    let masked_by = |mask: &str, text: &str| {
        let longest = text.len().min(MAX_SECRET_BYTES).min(tries_left.get());
        tries_left.set(tries_left.get() - longest);
        let mut ends = 1..=longest;
        ends.find(|end| text.get(..*end).is_some_and(|start| mask_of(start) == mask))
    };
    while let Some(first) = old.chars().next() {
        let lengths = match (leading_mask(old), leading_mask(new)) {
            (Some(BLANK_MASK), Some(mask)) => Some((BLANK_MASK.len(), mask.len())),
            // A word that is no longer taken for a secret, such as the program in `TOKEN= gh`.
            (Some(BLANK_MASK), None) => {
                let word = new.split(ends_a_word).next();
                word.filter(|word| !word.is_empty() && !word.contains('*'))
                    .map(|word| (BLANK_MASK.len(), word.len()))
            }
            (Some(mask), None) => masked_by(mask, new).map(|length| (mask.len(), length)),
            (None, Some(mask)) => masked_by(mask, old).map(|length| (length, mask.len())),
            _ => new
                .starts_with(first)
                .then_some((first.len_utf8(), first.len_utf8())),
        };
        let Some((of_old, of_new)) = lengths else {
            return false;
        };
        (old, new) = (&old[of_old..], &new[of_new..]);
    }
    new.is_empty()
}
