//! The parts of a CI agent's condition. It is text, split only at `&&` and `||`.

const MAX_BRACKETS: usize = 32;

/// The offsets of the bytes that are outside all quotes and brackets.
fn outside(text: &str) -> impl Iterator<Item = usize> {
    let (mut open, mut is_in_quotes) = (0, false);
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        match byte {
            b'\'' => is_in_quotes = !is_in_quotes,
            b'(' | b'[' if !is_in_quotes => open += 1,
            b')' | b']' if !is_in_quotes => open -= 1,
            _ => {}
        }
        (open == 0 && !is_in_quotes).then_some(at)
    })
}

pub(crate) fn without_brackets(mut text: &str) -> &str {
    for _ in 0..MAX_BRACKETS {
        if !text.starts_with('(') || outside(text).next() != Some(text.len() - 1) {
            break;
        }
        text = &text[1..text.len() - 1];
    }
    text
}

/// The operator that binds last, and its operands.
pub(crate) fn split(text: &str) -> Option<(&'static str, Vec<&str>)> {
    ["||", "&&"].into_iter().find_map(|operator| {
        let (mut parts, mut start) = (Vec::new(), 0);
        for at in outside(text) {
            if at >= start && text.as_bytes()[at..].starts_with(operator.as_bytes()) {
                parts.push(&text[start..at]);
                start = at + operator.len();
            }
        }
        parts.push(&text[start..]);
        (parts.len() > 1).then_some((operator, parts))
    })
}
