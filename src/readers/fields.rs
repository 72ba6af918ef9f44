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

    /// Whether the map is YAML or a command line, where text needs no quotes.
    pub(super) fn is_yaml(&self) -> bool {
        self.typing != Typing::Strict
    }

    pub fn flag(&self, flaw: Flaw) {
        let mut misread = self.misread.borrow_mut();
        // One flaw is enough to refuse the file, so the list is capped. A reached limit is still
        // kept, since some callers drop every other flaw.
        if misread.len() < MAX_NAMES
            || (flaw.over_limit && misread.last().is_some_and(|last| !last.over_limit))
        {
            misread.push(flaw);
        }
    }

    /// Notes that the client reads `node` otherwise than it appears.
    pub fn flag_misread(
        &self,
        node: &Node<'_>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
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
                    let message = "a merge key or alias could bring in any key";
                    self.flag_misread(key, message, "write the keys out");
                }
                Some(found) if found == name => {
                    if taken.is_some_and(|(_, first)| first.to_json() != value.to_json()) {
                        let message =
                            format!("`{name}` is given twice, and the client takes the last");
                        self.flag_misread(key, message, "keep one");
                    }
                    taken = Some((key, value));
                }
                Some(found) if found.eq_ignore_ascii_case(name) => {
                    let message = format!("the client ignores `{found}`");
                    self.flag_misread(key, message, format!("write `{name}`"));
                }
                _ => {}
            }
        }
        if let Some(indirect) = taken.and_then(|(_, value)| value.find_indirect()) {
            let message = format!("`{name}` has an anchor, alias or tag behind it");
            self.flag_misread(indirect, message, "write the value itself");
        }
        taken
    }

    pub fn get(&self, name: &str) -> Option<&'a Node<'a>> {
        let (_, value) = self.entry(name)?;
        Some(value).filter(|value| !value.is_null())
    }

    /// The key `name`, if it is written with no value, as in `tools:`.
    pub fn key_without_value(&self, name: &str) -> Option<&'a Node<'a>> {
        let (key, value) = self.entry(name)?;
        value.is_null().then_some(key)
    }

    pub fn child(&self, name: &str) -> Option<Self> {
        let map = self.get(name).filter(|value| value.is_map())?;
        Some(self.within(map))
    }

    pub fn string(&self, name: &str) -> Option<Located<String>> {
        let value = self.get(name)?;
        if value.is_map() || value.is_list() {
            let message = format!("`{name}` must be one value, so the client ignores it");
            self.flag_misread(value, message, format!("write `{name}: VALUE`"));
        }
        self.located(value)
    }

    fn located(&self, node: &Node<'_>) -> Option<Located<String>> {
        let text = node.text().map(str::trim).filter(|text| !text.is_empty())?;
        Some(Located::new(text.to_owned(), self.spot(node)))
    }

    /// One string, or a list of them.
    pub fn strings(&self, name: &str) -> Vec<Located<String>> {
        let read = |value: &Node<'_>| {
            if value.is_map() || value.is_list() {
                let message = format!("`{name}` must hold names only");
                self.flag_misread(value, message, format!("write `{name}` as a list of names"));
            }
            self.located(value)
        };
        self.items(name).iter().filter_map(read).collect()
    }

    /// Fails, naming all that are missing, unless each of `names` has text.
    pub fn require(&self, names: &[&str]) -> Result<(), Flaw> {
        let mut missing = Vec::new();
        for name in names {
            if self.map.text_under(name).unwrap_or("").trim().is_empty() {
                missing.push(format!("`{name}`"));
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let missing = missing.join(" and ");
        let message = format!("the definition lacks {missing}, so the client skips it");
        Err(Flaw::new(Spot::START, message, format!("add {missing}")))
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

    /// The effort under `name`. A word that is an effort elsewhere, but is not among the words of
    /// `shape`, is flagged instead: the client ignores it, though a reviewer would not.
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
            let message = format!("the client does not know the effort `{}`", word.value);
            self.flag(Flaw::new(word.at, message, help));
            return None;
        }
        Some(Value::Effort(effort).at(word.at))
    }

    /// The tools that the keys `allow` and `deny` list. With no `allow` key every tool is allowed.
    pub fn tools(&self, allow: &str, deny: Option<&str>) -> Tools {
        let allowed = self.tool_list(allow);
        Tools::new(allowed, deny.and_then(|deny| self.tool_list(deny)))
    }

    /// The names under one key, split as the client splits them. A list that is over a limit
    /// refuses the file, and comes back empty.
    fn tool_list(&self, name: &str) -> Option<Located<BTreeSet<String>>> {
        let (at, entries) = (self.spot(self.get(name)?), self.strings(name));
        if entries.iter().map(|entry| entry.len()).sum::<usize>() <= MAX_LIST_BYTES {
            let split = self.input.claim.reader.client.tool_names.split;
            let is_list = self.map.get(name).is_some_and(Node::is_list);
            let parts = entries.iter().flat_map(|entry| split(entry, is_list));
            let mut names: BTreeSet<String> = parts.map(|part| part.trim().to_owned()).collect();
            names.remove("");
            if names_in(&names) <= MAX_NAMES {
                return Some(Located::new(names, at));
            }
        }
        self.flag_too_many(at, MAX_NAMES, "names");
        Some(Located::new(BTreeSet::new(), at))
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
