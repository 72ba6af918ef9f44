//! The YAML header of a Markdown definition, as clients find and parse it.

mod repair;

use std::collections::HashSet;
use std::ops::Range;

use repair::key_of;
pub(crate) use repair::{needs_quotes, quoted};

use crate::document::{Node, Value, yaml};
use crate::text::{Flaw, Piece, Spot, Text};

/// How far to look for keys that the client does not see.
const LOOKAHEAD_LINES: usize = 200;
const GUARDED_KEYS: [&str; 9] = [
    "name",
    "model",
    "effort",
    "tools",
    "disallowedTools",
    "permissionMode",
    "isolation",
    "hooks",
    "mcpServers",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// The first `---` ends the header wherever it stands, and bad YAML is retried.
    EndsAtAnyDashes,
    /// A `---` line ends the header, and bad YAML is retried with its values quoted.
    Forgiving,
    /// Any line that starts with `---` ends the header, and only values with a colon are quoted.
    QuotesColons,
    /// Nothing may follow a `---` on its line, and bad YAML is read line by line.
    FallsBackToLines,
    Strict,
}

impl Style {
    fn ends_at(self, line: Piece<'_>) -> bool {
        match self {
            Self::QuotesColons => line.text.starts_with("---"),
            Self::FallsBackToLines => line.text == "---",
            _ => is_mark(line),
        }
    }

    /// To YAML a repeated key is an error, which some parsers overlook.
    fn takes_a_repeated_key(self) -> bool {
        matches!(self, Self::EndsAtAnyDashes | Self::Forgiving)
    }
}

pub(crate) struct Header {
    /// The file up to the header's end. Lines are the file's, also after a repair.
    pub text: Text<'static>,
    pub root: Node<'static>,
    /// What YAML makes of the header as written, if the client has to repair it.
    pub yaml_error: Option<Flaw>,
    /// A `---` that ends the header early, and the guarded key that is lost after it, if any.
    pub cut: Option<(Spot, Option<String>)>,
    /// The header's lines in the file, between its marks.
    pub range: Range<usize>,
    pub body_start: usize,
}

impl Header {
    /// `None` for a file that makes no attempt at a header.
    pub fn read(file: &Text<'_>, style: Style) -> Result<Option<Self>, Flaw> {
        let source = file.as_str();
        if file.line(1).is_none_or(|line| !is_mark(line)) {
            return misplaced(file).map_or(Ok(None), Err);
        }
        if style == Style::FallsBackToLines && file.line(1).is_some_and(|line| line.text != "---") {
            let message = "there are spaces after this `---`, so the client skips the file";
            return Err(Flaw::new(Spot::START, message, "remove them"));
        }
        let start = file.next_line_start(0);
        let end = match style {
            Style::EndsAtAnyDashes => source[start..].find("---").map(|at| start + at),
            _ => file
                .lines_in(start..source.len())
                .find(|line| style.ends_at(*line))
                .map(|line| line.start),
        };
        let end = end.ok_or_else(|| {
            Flaw::new(
                file.spot(0..3),
                "the header is never closed, so the client skips the file",
                "end it with a `---` line",
            )
        })?;
        let written = Text::new(source[..end].to_owned().into());
        let (text, root, yaml_error) = match parse(&written, style) {
            Ok(root) => (written, root, None),
            Err(error) if style == Style::Strict || error.over_limit => {
                return Err(skipped(error, style));
            }
            Err(error) if style == Style::FallsBackToLines => {
                let root = repair::read_by_line(&written)?;
                (written, root, Some(error))
            }
            Err(error) => {
                let repaired = match style {
                    Style::QuotesColons => repair::quote_colons(&written),
                    _ => repair::quote_specials(&written),
                };
                let repaired = Text::new(repaired.into());
                let root = parse(&repaired, style).map_err(|second| {
                    skipped(
                        Flaw {
                            at: second.at.unquoted(),
                            ..second
                        },
                        style,
                    )
                })?;
                (repaired, root, Some(error))
            }
        };
        let cut = early_end(file, end);
        Ok(Some(Self {
            text,
            root,
            yaml_error,
            cut,
            range: start..end,
            body_start: file.next_line_start(end),
        }))
    }

    /// The flaw of a header whose early end loses a guarded key.
    pub fn lost_key(&self) -> Option<Flaw> {
        let (at, key) = self.cut.as_ref()?;
        let message = format!(
            "this `---` ends the header, so the client never sees `{}`",
            key.as_ref()?
        );
        Some(Flaw::new(
            *at,
            message,
            "remove the dashes, or write them another way",
        ))
    }
}

/// Whether a file opens with a header that has an agent's keys, valid or not.
pub(crate) fn looks_like_an_agent(bytes: &[u8]) -> bool {
    let top = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    let has = |key: &str| top.lines().take(30).any(|line| line.starts_with(key));
    top.trim_start_matches('\u{FEFF}')
        .trim_start()
        .starts_with("---")
        && ["name:", "model:", "tools:"].into_iter().any(has)
}

fn is_mark(line: Piece<'_>) -> bool {
    line.text.trim_end() == "---"
}

fn skipped(flaw: Flaw, style: Style) -> Flaw {
    if flaw.over_limit {
        return flaw;
    }
    let outcome = match style {
        Style::QuotesColons => "skips the file, or loads it with the default model and permissions",
        _ => "skips the file",
    };
    Flaw::new(
        flaw.at,
        format!(
            "the header does not parse, so the client {outcome}: {}",
            flaw.message
        ),
        "put the value in quotes on one line, or write `key: |` and indent the lines under it",
    )
}

/// A header that is there, but does not open the file.
fn misplaced(file: &Text<'_>) -> Option<Flaw> {
    let top = file
        .lines()
        .filter(|line| !line.text.trim().is_empty())
        .take(12)
        .take_while(|line| !line.text.starts_with("```"));
    let mut keys = top
        .filter_map(|line| key_of(line.trim()))
        .filter(|key| ["name", "description", "model", "tools"].contains(key));
    keys.nth(1)?;
    let message = "the header does not open the file, so the client skips it";
    Some(Flaw::new(
        Spot::START,
        message,
        "make `---` the very first line, with nothing before it",
    ))
}

fn repeated_key<'n>(node: &'n Node<'n>) -> Option<&'n Node<'n>> {
    let mut seen = HashSet::new();
    let own = node
        .pairs()
        .iter()
        .map(|(key, _)| key)
        .find(|key| !seen.insert(key.text()));
    let inner = node
        .pairs()
        .iter()
        .map(|(_, value)| value)
        .chain(node.items());
    own.or_else(|| inner.into_iter().find_map(repeated_key))
}

fn parse(text: &Text<'_>, style: Style) -> Result<Node<'static>, Flaw> {
    let start = text.next_line_start(0);
    let mut documents = yaml::parse(text, start..text.as_str().len())?;
    if !style.takes_a_repeated_key()
        && let Some(key) = documents.iter().find_map(repeated_key)
    {
        return Err(Flaw::new(
            text.spot(key.range.clone()),
            "this key is given twice",
            "",
        ));
    }
    match documents.pop() {
        Some(root) if !documents.is_empty() || !(root.is_map() || root.is_null()) => {
            Err(Flaw::new(
                text.spot(root.range),
                "it is not a list of `key: value` lines",
                "",
            ))
        }
        root => Ok(root.map_or(Node::new(Value::Null, start..start), Node::into_owned)),
    }
}

/// Whether what looks like the header goes on after `end`.
fn early_end(file: &Text<'_>, end: usize) -> Option<(Spot, Option<String>)> {
    let line = file.line_around(end);
    let is_on_own_line = line.start == end && line.text.trim_end().bytes().all(|byte| byte == b'-');
    let after = file
        .lines_in(file.next_line_start(end)..file.as_str().len())
        .take(LOOKAHEAD_LINES);
    let rest = after.clone().take(
        after
            .clone()
            .position(is_mark)
            .unwrap_or(if is_on_own_line { 0 } else { LOOKAHEAD_LINES }),
    );
    let is_yaml = |line: Piece<'_>| {
        key_of(line).is_some() || line.text.is_empty() || line.text.starts_with([' ', '\t', '-'])
    };
    if is_on_own_line && !rest.clone().all(is_yaml) {
        return None;
    }
    let own_key = key_of(line).filter(|_| !line.text[..end - line.start].contains(" #"));
    let lost = rest
        .filter_map(key_of)
        .chain(own_key)
        .find(|key| GUARDED_KEYS.contains(key));
    (lost.is_some() || !is_on_own_line).then(|| (file.spot(end..end + 3), lost.map(str::to_owned)))
}
