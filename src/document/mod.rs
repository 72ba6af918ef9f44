//! One tree with byte ranges for YAML, JSON and TOML, so that readers need not care which they got.

mod aliases;
pub(crate) mod json;
pub(crate) mod toml;
pub(crate) mod yaml;

use std::borrow::Cow;
use std::ops::Range;

use crate::text::{Flaw, Spot};

pub(crate) const MAX_DEPTH: usize = 64;
/// Bounds the memory that one file can take.
pub(crate) const MAX_NODES: usize = 500_000;

#[derive(Clone, Debug)]
pub(crate) struct Node<'a> {
    pub value: Value<'a>,
    pub range: Range<usize>,
    /// Carries a YAML anchor or tag, which readers treat in different ways.
    pub decorated: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Value<'a> {
    Null,
    /// Unquoted, so perhaps a number or a boolean. It stays text: an all-digit hash is no float.
    Bare(Cow<'a, str>),
    Quoted(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// In file order, repeated keys included.
    Map(Vec<(Node<'a>, Node<'a>)>),
    /// A YAML alias, which only `yaml::parse_expanding` follows.
    Alias,
}

impl<'a> Node<'a> {
    pub fn new(value: Value<'a>, range: Range<usize>) -> Self {
        Self {
            value,
            range,
            decorated: false,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Bare(text) | Value::Quoted(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn pairs(&self) -> &[(Node<'a>, Node<'a>)] {
        match &self.value {
            Value::Map(pairs) => pairs,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Node<'a>] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// The items of a list, or the one value that stands in its place.
    pub fn items_or_itself(&self) -> &[Node<'a>] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn is_quoted(&self) -> bool {
        matches!(self.value, Value::Quoted(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// The last value of a key, as most readers take it.
    pub fn get(&self, name: &str) -> Option<&Node<'a>> {
        self.pairs()
            .iter()
            .rev()
            .find(|(key, _)| key.text() == Some(name))
            .map(|(_, value)| value)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Node<'a>> {
        let Value::Map(pairs) = &mut self.value else {
            return None;
        };
        let last = pairs.iter_mut().rfind(|(key, _)| key.text() == Some(name));
        last.map(|(_, value)| value)
    }

    /// Each key once, in file order, with its last value.
    pub fn entries(&self) -> Vec<(&str, &Node<'a>, &Node<'a>)> {
        let mut seen = std::collections::HashSet::new();
        let last_first = self
            .pairs()
            .iter()
            .rev()
            .filter_map(|(key, value)| Some((key.text()?, key, value)));
        let mut entries: Vec<_> = last_first.filter(|(name, ..)| seen.insert(*name)).collect();
        entries.reverse();
        entries
    }

    pub fn flag(&self) -> Option<bool> {
        match &self.value {
            Value::Bare(word) => word.to_ascii_lowercase().parse().ok(),
            _ => None,
        }
    }

    /// The data alone, with keys sorted, so that layout and quoting do not show.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null | Value::Alias => serde_json::Value::Null,
            Value::Bare(word) => match (self.flag(), word.parse::<serde_json::Number>()) {
                (Some(flag), _) => flag.into(),
                (_, Ok(number)) => number.into(),
                _ => word.as_ref().into(),
            },
            Value::Quoted(text) => text.as_ref().into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(_) => {
                let mut entries = self.entries();
                entries.sort_by_key(|(name, ..)| *name);
                entries
                    .into_iter()
                    .map(|(name, _, value)| (name, value.to_json()))
                    .collect()
            }
        }
    }

    pub fn into_owned(self) -> Node<'static> {
        let value = match self.value {
            Value::Null => Value::Null,
            Value::Alias => Value::Alias,
            Value::Bare(text) => Value::Bare(text.into_owned().into()),
            Value::Quoted(text) => Value::Quoted(text.into_owned().into()),
            Value::List(items) => Value::List(items.into_iter().map(Self::into_owned).collect()),
            Value::Map(pairs) => Value::Map(
                pairs
                    .into_iter()
                    .map(|(key, value)| (key.into_owned(), value.into_owned()))
                    .collect(),
            ),
        };
        Node {
            value,
            range: self.range,
            decorated: self.decorated,
        }
    }

    /// The first node, here or below, at which an anchor, alias, tag or merge key stands.
    pub fn find_indirect(&self) -> Option<&Self> {
        let mut children = self
            .items()
            .iter()
            .chain(self.pairs().iter().flat_map(|(key, value)| [key, value]));
        if self.is_indirect() {
            Some(self)
        } else {
            children.find_map(Self::find_indirect)
        }
    }

    /// Whether an anchor, alias, tag or merge key stands at this node itself.
    pub fn is_indirect(&self) -> bool {
        self.decorated
            || matches!(&self.value, Value::Alias)
            || matches!(&self.value, Value::Bare(key) if key == "<<")
    }
}

fn too_deep(at: Spot) -> Flaw {
    over_limit(at, format!("the file nests deeper than {MAX_DEPTH} levels"))
}

pub(crate) fn too_many_nodes(at: Spot) -> Flaw {
    over_limit(at, format!("the file holds more than {MAX_NODES} values"))
}

fn over_limit(at: Spot, message: String) -> Flaw {
    Flaw::limit(
        at.unquoted(),
        message,
        "move that data into a file of its own",
    )
}
