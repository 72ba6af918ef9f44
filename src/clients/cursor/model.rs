//! The options that Cursor writes into a model's name.

use crate::facts::model::{Effort, Model};

type Options<'a> = Vec<(&'a str, &'a str)>;

/// The model alone, and its options, whether written as suffixes or in brackets. An option in
/// brackets comes last, and so wins.
pub(crate) fn split(written: &str) -> (&str, Options<'_>) {
    let (id, options) = split_options(written);
    let (id, suffixes) = split_suffixes(id).unwrap_or((id, Vec::new()));
    (id, [suffixes, options].concat())
}

/// `id[effort=high,context=300k]` gives the id and its options.
pub(super) fn split_options(model: &str) -> (&str, Options<'_>) {
    let opened = model.strip_suffix(']');
    let Some((id, list)) = opened.and_then(|rest| rest.split_once('[')) else {
        return (model, Vec::new());
    };
    let pairs = list.split(',').filter_map(|option| option.split_once('='));
    let options = pairs.map(|(name, value)| (name.trim(), value.trim()));
    (id, options.collect())
}

/// `claude-opus-4-7-thinking-max` gives the model and its options. `max` can also end a model's
/// own name.
pub(super) fn split_suffixes(mut id: &str) -> Option<(&str, Options<'_>)> {
    let mut options = Vec::new();
    while !Model::new(id).is_recognised() {
        let (rest, suffix) = id.rsplit_once('-').filter(|_| options.len() < 3)?;
        options.push(match suffix {
            "thinking" | "fast" => (suffix, "true"),
            _ => ("effort", Effort::named(suffix).and(Some(suffix))?),
        });
        id = rest;
    }
    Some((id, options))
}
