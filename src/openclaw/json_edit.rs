//! Edits one JSON5 object or array in a single pass, and keeps every other byte. A syntax-tree
//! editor takes time in the square of the number of entries.

use std::ops::Range;

use serde_json::Value;

use crate::document::Node;

pub(super) enum Fate {
    Keep,
    Remove,
    Replace(Value),
}

/// Ranges of the source, each with the text that replaces it.
pub(super) type Edits = Vec<(Range<usize>, String)>;

/// `fate` is asked about each member, with its key if it has one. `added` go at the end.
pub(super) fn edit(
    source: &str,
    container: &Node<'_>,
    mut fate: impl FnMut(Option<&str>, &Node<'_>) -> Fate,
    added: Vec<(Option<String>, Value)>,
) -> Edits {
    let mut members = Vec::new();
    for (key, value) in container.pairs() {
        members.push((key.text(), key.range.start, value));
    }
    for item in container.items() {
        members.push((None, item.range.start, item));
    }
    let first_start = members.first().map(|(_, start, _)| *start);
    let layout = Layout::detect(source, container, first_start);
    let had_trailing_comma = members
        .last()
        .is_some_and(|(.., last)| comma_after(source, last.range.end).is_some());
    let (mut edits, mut last_kept) = (Edits::new(), None);
    for (key, start, value) in members {
        match fate(key, value) {
            Fate::Remove => edits.extend(removal(source, start..value.range.end)),
            Fate::Replace(new) => {
                edits.push((value.range.clone(), layout.render(&new)));
                last_kept = Some(value.range.end);
            }
            Fate::Keep => last_kept = Some(value.range.end),
        }
    }
    // Strict JSON stays strict, and a file that likes trailing commas keeps them.
    match last_kept.map(|end| (end, comma_after(source, end))) {
        Some((end, None)) if !added.is_empty() => edits.push((end..end, ",".to_owned())),
        Some((_, Some(comma))) if added.is_empty() && !had_trailing_comma => {
            edits.push((comma..comma + 1, String::new()))
        }
        _ => {}
    }
    if !added.is_empty() {
        let member = |(key, value): &(Option<String>, Value)| {
            let mut line = format!("{}{}", layout.line_end, layout.inner);
            if let Some(key) = key {
                line += &format!("{}: ", Value::from(key.as_str()));
            }
            line + &layout.render(value)
        };
        let mut text = added.iter().map(member).collect::<Vec<_>>().join(",");
        if had_trailing_comma {
            text.push(',');
        }
        let close = container.range.end - 1;
        let at = source[..close].trim_end().len();
        if !source[at..close].contains('\n') {
            text += &format!("{}{}", layout.line_end, layout.outer);
        }
        edits.push((at..at, text));
    }
    edits
}

/// How the file is indented, so that new members look like their neighbours.
struct Layout<'a> {
    /// The indent of the line on which the container opens.
    outer: &'a str,
    /// The indent of its members.
    inner: String,
    /// One level of indent, such as two spaces or a tab.
    unit: &'a str,
    line_end: &'static str,
}

impl<'a> Layout<'a> {
    fn detect(source: &'a str, container: &Node<'_>, first_member: Option<usize>) -> Self {
        let indent =
            |line: &'a str| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        let line_of = |at: usize| &source[source[..at].rfind('\n').map_or(0, |end| end + 1)..at];
        let unit = source
            .lines()
            .filter(|line| !line.trim_start().starts_with('*'))
            .map(indent)
            .find(|indent| !indent.is_empty())
            .unwrap_or("  ");
        let outer = indent(line_of(container.range.start));
        let own_line = first_member
            .map(line_of)
            .filter(|before| before.trim().is_empty());
        Self {
            outer,
            inner: own_line.map_or_else(|| format!("{outer}{unit}"), str::to_owned),
            unit,
            line_end: crate::text::line_end_of(source.as_bytes()),
        }
    }

    fn render(&self, value: &Value) -> String {
        let pretty = format!("{value:#}");
        let lines = pretty.lines().map(|line| {
            let content = line.trim_start_matches(' ');
            self.unit.repeat((line.len() - content.len()) / 2) + content
        });
        let line_break = format!("{}{}", self.line_end, self.inner);
        lines.collect::<Vec<_>>().join(&line_break)
    }
}

/// The comma that follows a value, past any comments.
fn comma_after(source: &str, end: usize) -> Option<usize> {
    let mut rest = source[end..].trim_start();
    while let Some((_, close)) = [("//", "\n"), ("/*", "*/")]
        .into_iter()
        .find(|(open, _)| rest.starts_with(open))
    {
        rest = rest[2..].split_once(close)?.1.trim_start();
    }
    rest.starts_with(',').then(|| source.len() - rest.len())
}

/// The member and its comma, with the line break before it if nothing else is left on its line.
fn removal(source: &str, member: Range<usize>) -> Edits {
    let comma = comma_after(source, member.end);
    let after = comma
        .filter(|comma| source[member.end..*comma].trim().is_empty())
        .map_or(member.end, |comma| comma + 1);
    let before = source[..member.start].trim_end_matches([' ', '\t']);
    let is_alone = source[after..]
        .trim_start_matches([' ', '\t'])
        .starts_with(['\r', '\n']);
    let start = match before.strip_suffix('\n') {
        Some(above) if is_alone => above.strip_suffix('\r').unwrap_or(above).len(),
        _ => member.start,
    };
    let mut edits = vec![(start..after, String::new())];
    // A comment between the member and its comma stays.
    if let Some(comma) = comma
        && comma >= after
    {
        edits.push((comma..comma + 1, String::new()));
    }
    edits
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::document::json::{Dialect, parse};
    use crate::text::{Text, splice};

    proptest! {
        #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_edit_gives_the_right_list_and_keeps_each_comment(
            members in prop::collection::vec((0..3_u8, 0..6_usize, 0..6_usize), 0..4),
            added in 0..3_usize,
            trailing in any::<bool>(),
            last_gap in 0..6_usize,
        ) {
            let gaps = ["", " ", "\n  ", "\r\n\t", " /* c, */ ", " // c,\n"];
            let items: Vec<String> = members.iter().enumerate().map(|(index, (_, before, after))| format!("{}{index}{}", gaps[*before], gaps[*after])).collect();
            let source = format!("[{}{}{}]", items.join(","), if trailing && !items.is_empty() { "," } else { "" }, gaps[last_gap]);
            let text = Text::new(source.as_str().into());
            let mut fates = members.iter().map(|(fate, ..)| [Fate::Keep, Fate::Remove, Fate::Replace("new".into())].into_iter().nth(usize::from(*fate)).unwrap());
            let edits = edit(&source, &parse(&text, Dialect::Relaxed).unwrap(), |_, _| fates.next().unwrap(), vec![(None, "added".into()); added]);
            let edited = String::from_utf8(splice(source.as_bytes(), edits)).unwrap();

            let kept = members.iter().enumerate().filter(|(_, (fate, ..))| *fate != 1).map(|(index, (fate, ..))| if *fate == 0 { index.into() } else { "new".into() });
            let expected: Value = kept.chain(vec![Value::from("added"); added]).collect();
            let dialect = if trailing || source.contains('/') { Dialect::Relaxed } else { Dialect::Strict };
            prop_assert_eq!(parse(&Text::new(edited.as_str().into()), dialect).map(|list| list.to_json()), Ok(expected), "{}", edited);
            prop_assert_eq!(edited.matches("c,").count(), source.matches("c,").count());
        }
    }
}
