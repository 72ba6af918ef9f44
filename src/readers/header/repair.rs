//! What each client does with a header that YAML rejects.

use crate::document::{MAX_NODES, Node, Value, too_many_nodes, yaml};
use crate::text::{Flaw, Piece, Spot, Text};

pub(super) fn key_of<'a>(line: Piece<'a>) -> Option<&'a str> {
    let (key, value) = line.text.split_once(':')?;
    let is_key = !key.is_empty()
        && key
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
    (is_key && (value.is_empty() || value.starts_with([' ', '\t']))).then_some(key)
}

/// Claude Code quotes each top-level value that holds a special character, comment and all, and
/// turns leading tabs into spaces.
pub(super) fn quote_specials(header: &Text<'_>) -> String {
    let mut repaired = String::with_capacity(header.as_str().len() + 16);
    for line in header.lines() {
        match needs_quotes(line) {
            Some(value) => {
                repaired += &format!(
                    "{}{}",
                    &line.text[..value.start - line.start],
                    quoted(value.text)
                )
            }
            None => {
                let rest = line.text.trim_start_matches('\t');
                repaired += &"  ".repeat(line.text.len() - rest.len());
                repaired += rest;
            }
        }
        repaired.push('\n');
    }
    repaired
}

/// The value on this line, if the client's repair would quote it.
pub(crate) fn needs_quotes(line: Piece<'_>) -> Option<Piece<'_>> {
    let value = line.after(key_of(line)?.len() + 1).trim();
    let is_wrapped = |open, close| {
        value.text.len() > 1 && value.text.starts_with(open) && value.text.ends_with(close)
    };
    let is_list = is_wrapped('[', ']')
        && yaml::parse(&Text::new(value.text.into()), 0..value.text.len()).is_ok();
    let is_special = value.text.contains([
        '{', '}', '[', ']', '*', '&', '#', '!', '|', '>', '%', '@', '`',
    ]) || value.text.contains(": ");
    (is_special && !is_wrapped('"', '"') && !is_wrapped('\'', '\'') && !is_list).then_some(value)
}

pub(crate) fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}

/// OpenCode quotes only the top-level values that hold a colon.
pub(super) fn quote_colons(header: &Text<'_>) -> String {
    let is_key = |key: &str| {
        key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && key
                .trim_end()
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let repair = |line: Piece<'_>| match line.text.split_once(':') {
        Some((key, value))
            if is_key(key) && value.contains(':') && !value.trim().starts_with(['"', '\'']) =>
        {
            format!("{key}: {}\n", quoted(value.trim()))
        }
        _ => format!("{}\n", line.text),
    };
    header.lines().map(repair).collect()
}

/// Qwen Code reads it line by line. It knows lists and maps that are indented by two spaces, takes
/// any other line with a colon for a key, and leaves brackets, comments and single quotes in a value.
pub(super) fn read_by_line(header: &Text<'_>) -> Result<Node<'static>, Flaw> {
    let is_content =
        |line: &Piece<'_>| !line.text.trim().is_empty() && !line.text.trim().starts_with('#');
    if header.lines().nth(MAX_NODES).is_some() {
        return Err(too_many_nodes(Spot::START));
    }
    let mut lines = header.lines().skip(1).filter(is_content).peekable();
    let mut pairs = Vec::new();
    while let Some(line) = lines.next() {
        let Some((key, mut value)) = pair_on(line).filter(|_| !line.text.starts_with("  - "))
        else {
            continue;
        };
        if value.is_null() {
            let (mut items, mut inner) = (Vec::new(), Vec::new());
            while let Some(item) = lines.next_if(|next| next.text.starts_with("  - ")) {
                items.push(scalar(item.after(4).trim()));
            }
            while let Some(entry) =
                lines.next_if(|next| items.is_empty() && next.text.starts_with("  "))
            {
                // A list further down takes the place of the map.
                if entry.text.starts_with("  - ") {
                    let message = "the header is not valid YAML, and the client misreads this list";
                    return Err(Flaw::new(
                        header.spot(entry.range()),
                        message,
                        "put each value that holds `: ` in quotes",
                    ));
                }
                inner.extend(pair_on(entry));
            }
            value.value = match (items.is_empty(), inner.is_empty()) {
                (true, true) => continue,
                (true, false) => Value::Map(inner),
                (false, _) => Value::List(items),
            };
        }
        pairs.push((key, value));
    }
    Ok(Node::new(Value::Map(pairs), 0..0))
}

fn pair_on(line: Piece<'_>) -> Option<(Node<'static>, Node<'static>)> {
    let (key, _) = line.text.split_once(':')?;
    let name = Node::new(
        Value::Quoted(key.trim().to_owned().into()),
        line.start..line.start + key.len(),
    );
    Some((name, scalar(line.after(key.len() + 1).trim())))
}

fn scalar(written: Piece<'_>) -> Node<'static> {
    let inside = written
        .text
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    let value = match (written.text, inside) {
        ("" | "null", _) => Value::Null,
        (_, Some(inside)) => {
            Value::Quoted(inside.replace("\\\"", "\"").replace("\\\\", "\\").into())
        }
        (text, None) => Value::Bare(text.to_owned().into()),
    };
    Node::new(value, written.range())
}
