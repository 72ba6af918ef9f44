//! Reads the guarded keys of a map, noting where a client would read one otherwise than it appears.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::limits::{MAX_LIST_BYTES, MAX_NAMES};
use super::reader::Input;
use super::values::digest_of;
use crate::document::Node;
use crate::facts::field::{Shape, Typing};
use crate::facts::grants::{Tools, names_in};
use crate::facts::model::{Effort, MAX_FALLBACKS, Model, Models};
use crate::facts::{Fact, Scale, Value};
use crate::text::{Flaw, Located, Spot, Text, joined};

#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    pub input: &'a Input<'a>,
    /// The text that the map's places refer to.
    text: &'a Text<'a>,
    pub map: &'a Node<'a>,
    pub(super) typing: Typing,
    misread: &'a RefCell<Vec<Flaw>>,
}

impl<'a> Fields<'a> {
    /// Gives what `reader` makes of `map`, and the places that are misread.
    pub fn read<T>(
        input: &Input<'_>,
        text: &Text<'_>,
        map: &Node<'_>,
        typing: Typing,
        reader: impl FnOnce(Fields<'_>) -> T,
    ) -> (T, Vec<Flaw>) {
        let misread = RefCell::default();
        let result = reader(Fields {
            input,
            text,
            map,
            typing,
            misread: &misread,
        });
        (result, misread.into_inner())
    }

    pub fn spot(&self, node: &Node<'_>) -> Spot {
        self.text.spot(node.range.clone())
    }

    /// There, text needs no quotes.
    pub(super) fn is_yaml(&self) -> bool {
        self.typing != Typing::Strict
    }

    pub fn flag(&self, flaw: Flaw) {
        let mut misread = self.misread.borrow_mut();
        // One is enough to refuse the file, but a limit must be among them.
        if misread.len() < MAX_NAMES
            || (flaw.over_limit && misread.last().is_some_and(|last| !last.over_limit))
        {
            misread.push(flaw);
        }
    }

    fn flag_misread(&self, node: &Node<'_>, message: String, help: impl Into<String>) {
        self.flag(Flaw::new(self.spot(node), message, help));
    }

    /// Refuses the whole file, so the caller need not read on.
    fn flag_too_many(&self, at: Spot, limit: usize, what: &str) {
        let message = format!("the list has more than {limit} {what}, or is too long to check");
        self.flag(Flaw::limit(at.unquoted(), message, "shorten it"));
    }

    /// The items of a list, or the one value that stands in its place.
    pub fn items(&self, name: &str) -> &'a [Node<'a>] {
        let Some(value) = self.get(name) else {
            return &[];
        };
        if value.items().len() > MAX_NAMES {
            self.flag_too_many(self.spot(value), MAX_NAMES, "entries");
            return &[];
        }
        value.items_or_itself()
    }

    pub fn within(&self, map: &'a Node<'a>) -> Self {
        Self { map, ..*self }
    }

    /// The key and value that the client takes for `name`.
    pub fn entry(&self, name: &str) -> Option<(&'a Node<'a>, &'a Node<'a>)> {
        let mut taken: Option<(&Node<'_>, &Node<'_>)> = None;
        for (key, value) in self.map.pairs() {
            match key.text() {
                _ if key.is_indirect() && !key.decorated => {
                    self.flag_misread(
                        key,
                        "a merge key or alias could bring in any key".into(),
                        "write the keys out",
                    );
                }
                Some(found) if found == name => {
                    if taken.is_some_and(|(_, first)| first.to_json() != value.to_json()) {
                        self.flag_misread(
                            key,
                            format!("`{name}` is given twice, and the client takes the last"),
                            "keep one",
                        );
                    }
                    taken = Some((key, value));
                }
                Some(found) if found.eq_ignore_ascii_case(name) => {
                    self.flag_misread(
                        key,
                        format!("the client ignores `{found}`"),
                        format!("write `{name}`"),
                    );
                }
                _ => {}
            }
        }
        if let Some(indirect) = taken.and_then(|(_, value)| value.find_indirect()) {
            self.flag_misread(
                indirect,
                format!("`{name}` has an anchor, alias or tag behind it"),
                "write the value itself",
            );
        }
        taken
    }

    pub fn get(&self, name: &str) -> Option<&'a Node<'a>> {
        self.entry(name)
            .map(|(_, value)| value)
            .filter(|value| !value.is_null())
    }

    pub fn child(&self, name: &str) -> Option<Self> {
        self.get(name)
            .filter(|value| value.is_map())
            .map(|map| self.within(map))
    }

    pub fn string(&self, name: &str) -> Option<Located<String>> {
        let value = self.get(name)?;
        if value.is_map() || value.is_list() {
            self.flag_misread(
                value,
                format!("`{name}` must be one value, so the client ignores it"),
                format!("write `{name}: VALUE`"),
            );
        }
        self.located(value)
    }

    fn located(&self, node: &Node<'_>) -> Option<Located<String>> {
        node.text()
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .map(|text| Located::new(text.to_owned(), self.spot(node)))
    }

    /// One string, or a list of them.
    pub fn strings(&self, name: &str) -> Vec<Located<String>> {
        let read = |value: &Node<'_>| {
            if value.is_map() || value.is_list() {
                self.flag_misread(
                    value,
                    format!("`{name}` must hold names only"),
                    format!("write `{name}` as a list of names"),
                );
            }
            self.located(value)
        };
        self.items(name).iter().filter_map(read).collect()
    }

    /// Fails, naming all that are missing, unless each of `names` has text.
    pub fn require(&self, names: &[&str]) -> Result<(), Flaw> {
        let has_text = |name: &str| {
            self.map
                .get(name)
                .and_then(Node::text)
                .is_some_and(|text| !text.trim().is_empty())
        };
        let missing: Vec<String> = names
            .iter()
            .filter(|name| !has_text(name))
            .map(|name| format!("`{name}`"))
            .collect();
        if missing.is_empty() {
            return Ok(());
        }
        let missing = missing.join(" and ");
        Err(Flaw::new(
            Spot::START,
            format!("the definition lacks {missing}, so the client skips it"),
            format!("add {missing}"),
        ))
    }

    /// The first of `names` is the primary, and the rest are its fallbacks.
    pub fn models(&self, names: impl IntoIterator<Item = Located<String>>) -> Fact {
        let mut models = names
            .into_iter()
            .map(|name| Located::new(Model::new(&name), name.at));
        let primary = models.next().unwrap_or_default();
        let fallbacks = models.by_ref().take(MAX_FALLBACKS).collect();
        if let Some(excess) = models.next() {
            self.flag_too_many(excess.at, MAX_FALLBACKS, "fallbacks");
        }
        let at = primary.at;
        Value::from(Models::new(primary, fallbacks)).at(at)
    }

    /// An effort under `name`, unless it only looks like one to a reader: the client knows `shape`.
    pub fn effort(&self, name: &str, shape: Shape) -> Option<Fact> {
        let word = self.string(name)?;
        let (effort, known) = (Effort::new(&word), shape.words());
        let folds_case = self.input.claim.reader.client.folds_case_of_effort;
        let is_known =
            |known: &&str| *known == *word || (folds_case && known.eq_ignore_ascii_case(&word));
        if Effort::named(&word).is_some() && !known.iter().any(is_known) {
            let help = if known.contains(&effort.as_str()) {
                format!("write `{effort}`")
            } else {
                format!("use one of {}", joined(known))
            };
            self.flag(Flaw::new(
                word.at,
                format!("the client does not know the effort `{}`", word.value),
                help,
            ));
            return None;
        }
        Some(Value::Effort(effort).at(word.at))
    }

    /// With no `allow` key every tool is allowed.
    pub fn tools(&self, allow: &str, deny: Option<&str>) -> Tools {
        let listed = |name: &str| {
            let (at, entries) = (self.spot(self.get(name)?), self.strings(name));
            let is_short = entries.iter().map(|entry| entry.len()).sum::<usize>() <= MAX_LIST_BYTES;
            let names = is_short
                .then(|| {
                    let split = self.input.claim.reader.client.tool_names.split;
                    let is_list = self.map.get(name).is_some_and(Node::is_list);
                    let names = entries
                        .iter()
                        .flat_map(|entry| split(entry, is_list))
                        .map(str::trim);
                    names
                        .filter(|name| !name.is_empty())
                        .map(str::to_owned)
                        .collect::<BTreeSet<_>>()
                })
                .filter(|list| names_in(list) <= MAX_NAMES);
            if names.is_none() {
                self.flag_too_many(at, MAX_NAMES, "names");
            }
            Some(Located::new(names.unwrap_or_default(), at))
        };
        Tools::new(listed(allow), deny.and_then(listed))
    }

    /// A word of the scale as it is, and any other value as a digest.
    pub fn level(&self, name: &str, scale: &Scale) -> Option<Fact> {
        Some(self.rung(self.get(name)?, scale))
    }

    pub(super) fn rung(&self, value: &Node<'_>, scale: &Scale) -> Fact {
        match value.text().filter(|word| scale.knows(word)) {
            Some(word) => Value::Word(word.to_owned()).at(self.spot(value)),
            None => Value::Digest(digest_of(value)).at(self.spot(value).unquoted()),
        }
    }
}
