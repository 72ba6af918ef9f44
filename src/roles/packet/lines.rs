//! Reads top-level keys by line, for documents that are not valid YAML.

use std::ops::Range;

use super::fields::{Content, Field, INDIRECT_KEY, Key, Section};
use crate::document::yaml;
use crate::text::{Piece, Text};

/// `lines` are the lines of one document, without those inside a code fence.
pub(super) fn read<'a>(text: &'a Text<'_>, lines: &[Piece<'a>]) -> Section<'a> {
    let mut section = Section::default();
    for (index, &line) in lines.iter().enumerate() {
        if !starts_block(line.text) {
            continue;
        }
        let block = || {
            let rest = lines[index + 1..].iter();
            let continued = rest.take_while(|next| !starts_block(next.text)).count();
            &lines[index..=index + continued]
        };
        if let Some(pair) = Pair::parse(line) {
            section.first_key.get_or_insert(pair.key.range());
            match Key::parse(pair.name) {
                Some(Key::Metrics) => read_metrics(text, block(), &mut section),
                Some(key) => read_field(text, key, &pair, block(), &mut section),
                None if pair.name.contains('\\') => section.doubt(
                    pair.key.range(),
                    "an escape in a key could spell a guarded one",
                ),
                None if pair.name == "<<" => section.doubt(pair.key.range(), INDIRECT_KEY),
                None => {}
            }
        } else if hides_a_key(line.text) {
            section.doubt(line.range(), INDIRECT_KEY);
        }
    }
    if section.first_key.is_none() {
        let is_guarded = |pair: &Pair<'_>| {
            let key = Key::parse(pair.name);
            matches!(key, Some(Key::Role | Key::Model | Key::Hash))
                && pair.name.starts_with(char::is_lowercase)
        };
        let indented = |line: &Piece<'a>| Pair::parse(line.trim_matches(|c| " \t{".contains(c)));
        if let Some(pair) = lines.iter().filter_map(indented).find(is_guarded) {
            section.doubt(
                pair.key.range(),
                "the document is not valid YAML, and its keys are not at the start of their lines",
            );
        }
    }
    section
}

/// A line that is blank, indented, a comment or an item of a list continues the key above it.
fn starts_block(line: &str) -> bool {
    !matches!(
        line.as_bytes(),
        [] | [b' ' | b'\t' | b'#', ..] | [b'-'] | [b'-', b' ', ..]
    )
}

/// A line of the form `key: value`.
pub(super) struct Pair<'a> {
    /// The key as it is written, with any quotes.
    pub key: Piece<'a>,
    pub name: &'a str,
    pub value: Piece<'a>,
}

impl<'a> Pair<'a> {
    pub fn parse(line: Piece<'a>) -> Option<Self> {
        // Files that were joined carry a BOM in the middle.
        let line = line.after(line.text.len() - line.text.trim_start_matches('\u{FEFF}').len());
        let (key_end, name) = match *line.text.as_bytes().first()? {
            quote @ (b'"' | b'\'') => {
                let close = line.text[1..].find(char::from(quote))? + 1;
                (close + 1, &line.text[1..close])
            }
            _ => {
                let is_in_key = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
                match line.text.bytes().position(|byte| !is_in_key(byte))? {
                    0 => return None,
                    end => (end, &line.text[..end]),
                }
            }
        };
        let value = line.text[key_end..]
            .trim_start_matches([' ', '\t'])
            .strip_prefix(':')?;
        Some(Self {
            key: line.slice(0..key_end),
            name,
            value: line.after(line.text.len() - value.len()),
        })
    }

    fn uncommented(&self) -> Piece<'a> {
        let text = self.value.text;
        let mut marks = text.match_indices('#').map(|(at, _)| at);
        let comment = marks.find(|&at| text[..at].ends_with([' ', '\t']));
        let value = self.value.slice(0..comment.unwrap_or(text.len())).trim();
        if value.text.is_empty() {
            self.value.slice(0..0)
        } else {
            value
        }
    }
}

/// Whether a line that is no plain `key: value` could still give a YAML reader a guarded key, as
/// `<<: *defaults`, `? model` or `&name model: haiku` could.
fn hides_a_key(line: &str) -> bool {
    let (first, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    let decorates_guarded = || {
        let (before_colon, _) = rest.split_once(':').unwrap_or_default();
        let name = before_colon.split_whitespace().next_back();
        let is_guarded =
            |name: &str| name == "<<" || name.contains('\\') || Key::parse(name).is_some();
        let is_tagged =
            line.starts_with("!!") || line.starts_with("!<") || rest.trim_start().starts_with('!');
        rest.contains(':')
            && (is_tagged || name.is_some_and(|name| is_guarded(name.trim_matches(['"', '\'']))))
    };
    match first.as_bytes() {
        [b'<', b'<'] => rest.trim_start().starts_with(':'),
        [b'<', b'<', b':', ..] | [b'?'] => true,
        [b'-', b'-', b'-'] => rest.contains(':') && rest.contains('{'),
        [b'&' | b'!', ..] => decorates_guarded(),
        // An alias as a key, but not Markdown's `*Note*:` or `**Note:**`.
        [b'*', name @ ..] => {
            !name.is_empty()
                && !line[1..].contains('*')
                && (first.ends_with(':') || rest.starts_with(':'))
        }
        _ => false,
    }
}

fn span(block: &[Piece<'_>]) -> Range<usize> {
    block[0].start..block[block.len() - 1].end()
}

fn is_filler(line: &Piece<'_>) -> bool {
    matches!(line.text.trim_start().as_bytes(), [] | [b'#', ..])
}

/// A value that every YAML reader takes as the same plain text, and where it stands with its
/// quotes.
fn simple_value<'a>(pair: &Pair<'a>) -> Option<(&'a str, Range<usize>)> {
    let value = pair.uncommented();
    let inner = ['"', '\'']
        .iter()
        .find_map(|&quote| value.text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(value.text);
    let is_simple = inner.starts_with(|c: char| c.is_ascii_alphanumeric())
        && inner
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b" _-./".contains(&byte))
        && !inner.ends_with(' ')
        && !inner.eq_ignore_ascii_case("null");
    is_simple.then(|| (inner, value.range()))
}

fn read_field<'a>(
    text: &'a Text<'_>,
    key: Key,
    pair: &Pair<'a>,
    block: &[Piece<'a>],
    section: &mut Section<'a>,
) {
    let field = |content, value_range| Field {
        key,
        key_range: pair.key.range(),
        content,
        value_range,
    };
    let simple = simple_value(pair).map(|(value, range)| field(Content::Text(value.into()), range));
    let stands_alone = block[1..].iter().all(is_filler);
    if !(stands_alone && simple.is_some()) {
        // The key's own lines are often valid YAML where the whole document is not.
        let parse_to = |end| {
            let root = yaml::parse(text, pair.key.start..end).ok()?.pop();
            root.filter(|root| root.is_map())
        };
        let first_line = || {
            parse_to(block[0].end())
                .filter(|root| !root.pairs().iter().any(|(_, value)| value.is_null()))
        };
        let parsed = parse_to(span(block).end).or_else(first_line);
        if let Some(root) = parsed {
            return section.add_pairs(text, &root, false);
        }
    }
    let value = pair.uncommented();
    let content = match value.text.as_bytes().first() {
        Some(b'&' | b'*' | b'!') => Content::Indirect,
        None | Some(b'[' | b'{' | b'|' | b'>' | b'"' | b'\'') if key != Key::TaskId => {
            Content::Compound
        }
        _ => Content::Text(value.text.into()),
    };
    let field = simple.unwrap_or_else(|| field(content, value.range()));
    section.fields.push(field);
}

fn read_metrics<'a>(text: &'a Text<'_>, block: &[Piece<'a>], section: &mut Section<'a>) {
    let source = &text.as_str()[span(block)];
    let mut words = source.split(|c: char| !c.is_ascii_alphabetic() && c != '_');
    if !words.any(|word| Key::parse(word).is_some_and(Key::is_metric))
        && !source.contains(['\\', '*', '<', '!'])
    {
        return;
    }
    if let Some(root) = yaml::parse(text, span(block)).unwrap_or_default().pop() {
        return section.add_pairs(text, &root, false);
    }
    if Pair::parse(block[0]).is_some_and(|pair| !pair.uncommented().text.is_empty()) {
        return section.doubt(
            block[0].range(),
            "`metrics` cannot be read, and could hold `model_used`",
        );
    }
    let indent =
        |line: &Piece<'_>| line.text.len() - line.text.trim_start_matches([' ', '\t']).len();
    let children = block.iter().enumerate().skip(1);
    let children = children.filter(|(_, line)| !is_filler(line));
    let depth = children.clone().next().map_or(0, |(_, line)| indent(line));
    for (index, line) in children.filter(|(_, line)| indent(line) <= depth) {
        let line = line.after(indent(line));
        let deeper = block[index + 1..]
            .iter()
            .take_while(|next| is_filler(next) || indent(next) > depth)
            .count();
        match Pair::parse(line) {
            Some(pair) if pair.name == "<<" => section.doubt(line.range(), INDIRECT_KEY),
            Some(pair) => {
                if let Some(key) = Key::parse(pair.name).filter(|key| key.is_metric()) {
                    read_field(text, key, &pair, &block[index..=index + deeper], section);
                }
            }
            None if hides_a_key(line.text) => section.doubt(line.range(), INDIRECT_KEY),
            None => {}
        }
    }
}
