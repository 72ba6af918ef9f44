//! Patterns in which `*` is any text.

/// Whether all that `narrow` matches is matched by `wide`, where `*` is any text. `git *` covers
/// `git`.
pub(crate) fn covers(wide: &str, narrow: &str) -> bool {
    let mut parts = wide.split('*');
    let matches = narrow
        .strip_prefix(parts.next().unwrap_or(""))
        .is_some_and(|rest| match parts.next_back() {
            None => rest.is_empty(),
            Some(last) => parts
                .try_fold(rest, |rest, part| {
                    Some(&rest[rest.find(part)? + part.len()..])
                })
                .is_some_and(|rest| rest.ends_with(last)),
        });
    matches || wide.strip_suffix(" *") == Some(narrow)
}

/// Whether some text could match both, where `?` is a wildcard too. In doubt, yes.
pub(super) fn may_overlap(a: &str, b: &str) -> bool {
    let forms = |pattern| {
        [Some(pattern), str::strip_suffix(pattern, " *")]
            .into_iter()
            .flatten()
    };
    forms(a).any(|a| forms(b).any(|b| ends_agree(a, b)))
}

fn ends_agree(a: &str, b: &str) -> bool {
    let is_plain = |pattern: &str| !pattern.contains(['*', '?']);
    if !a.contains('?') && is_plain(b) {
        return covers(a, b);
    }
    if !b.contains('?') && is_plain(a) {
        return covers(b, a);
    }
    let [start_a, start_b] =
        [a, b].map(|pattern| pattern.split(['*', '?']).next().unwrap_or_default());
    let [end_a, end_b] =
        [a, b].map(|pattern| pattern.rsplit(['*', '?']).next().unwrap_or_default());
    (start_a.starts_with(start_b) || start_b.starts_with(start_a))
        && (end_a.ends_with(end_b) || end_b.ends_with(end_a))
}
