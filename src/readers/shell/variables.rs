//! Fills in the variables whose values are known.

/// A text that is longer than this is not expanded, since `A=$A$A` doubles a value on each line.
const MAX_BYTES: usize = 16 << 10;

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// `NAME=value` as its two parts.
pub(crate) fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| {
        let name = name.strip_suffix('+').unwrap_or(name);
        !name.is_empty() && name.chars().all(is_name_part)
    })
}

/// Replaces `$NAME`, `${NAME}`, `${NAME:-default}`, `$env:NAME` and `%NAME%`. For `$(command)`,
/// `lookup` is asked for the command.
pub(crate) fn expand(text: &str, lookup: impl Fn(&str) -> Option<String>) -> String {
    if text.len() > MAX_BYTES {
        return text.to_owned();
    }
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(['$', '%']).filter(|_| expanded.len() < MAX_BYTES) {
        expanded += &rest[..start];
        let (mark, after) = rest[start..].split_at(1);
        let reference = match (mark, after.split_at_checked(1)) {
            ("%", _) => after.split_once('%'),
            (_, Some(("{", inside))) => inside.split_once('}'),
            (_, Some(("(", inside))) => inside.split_once(')'),
            _ => {
                let after = after.strip_prefix("env:").unwrap_or(after);
                Some(after.split_at(after.find(|c| !is_name_part(c)).unwrap_or(after.len())))
            }
        };
        let value = reference.and_then(|(name, left)| {
            let name = name.split_once(":-").map_or(name, |(name, _)| name);
            Some((lookup(name.trim_end_matches("[@]"))?, left))
        });
        match value {
            Some((value, left)) => {
                expanded += &value;
                rest = left;
            }
            None => {
                expanded += mark;
                rest = after;
            }
        }
    }
    expanded + rest
}
