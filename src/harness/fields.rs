//! Reads the guarded keys of a map, noting where a harness would read one otherwise than it appears.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::claim::{Input, Reading};
use super::header::{Header, Style};
use super::limits::MAX_NAMES;
use super::{Definition, Mode, Tools};
use crate::digest::Digest;
use crate::document::Node;
use crate::facts::model::{Assignment, Effort, MAX_FALLBACKS, Model};
use crate::text::{Flaw, Located, Spot, Text};

#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub text: &'a Text<'a>,
    pub map: &'a Node<'a>,
    misread: &'a RefCell<Vec<Flaw>>,
}

/// Reads a Markdown definition. `define` gives `None` for a file that is no agent.
pub(super) fn read_markdown(
    input: &Input<'_>,
    define: impl FnOnce(Fields<'_>) -> Result<Option<Definition>, Flaw>,
) -> Result<Reading, Flaw> {
    let style = input.claim.harness.header_style().unwrap_or(Style::Strict);
    let Some(header) = Header::read(input.text, style)? else { return Ok(Reading::note()) };
    let (definition, misread) = Fields::read(&header.text, &header.root, define);
    let definition = definition.map_err(|flaw| header.lost_key().unwrap_or(flaw))?;
    let misread = header.lost_key().into_iter().chain(misread).collect();
    Ok(definition.map_or_else(Reading::default, |definition| Reading {
        definitions: vec![definition],
        misread,
        ..Reading::default()
    }))
}

impl<'a> Fields<'a> {
    /// Gives what `reader` makes of `map`, and the places that are misread.
    pub fn read<T>(text: &Text<'_>, map: &Node<'_>, reader: impl FnOnce(Fields<'_>) -> T) -> (T, Vec<Flaw>) {
        let misread = RefCell::default();
        let result = reader(Fields { text, map, misread: &misread });
        (result, misread.into_inner())
    }

    pub fn spot(&self, node: &Node<'_>) -> Spot {
        self.text.spot(node.range.clone())
    }

    pub fn flag_misread(&self, node: &Node<'_>, message: String, help: impl Into<String>) {
        let mut misread = self.misread.borrow_mut();
        // One is enough to refuse the file.
        if misread.len() < MAX_NAMES {
            misread.push(Flaw::new(self.spot(node), message, help));
        }
    }

    /// Refuses the whole file, so the caller need not read on.
    fn flag_too_many(&self, at: Spot, limit: usize, what: &str) {
        let message = format!("the list has more than {limit} {what}, or is too long to check");
        self.misread.borrow_mut().push(Flaw::limit(at.unquoted(), message, "shorten it"));
    }

    /// The items of a list, or the one value that stands in its place.
    pub fn items(&self, name: &str) -> &'a [Node<'a>] {
        let Some(value) = self.get(name) else { return &[] };
        if value.items().len() > MAX_NAMES {
            self.flag_too_many(self.spot(value), MAX_NAMES, "entries");
            return &[];
        }
        if value.is_list() { value.items() } else { std::slice::from_ref(value) }
    }

    pub fn within(&self, map: &'a Node<'a>) -> Self {
        Self { map, ..*self }
    }

    /// The key and value that the harness takes for `name`.
    pub fn entry(&self, name: &str) -> Option<(&'a Node<'a>, &'a Node<'a>)> {
        let mut taken: Option<(&Node<'_>, &Node<'_>)> = None;
        for (key, value) in self.map.pairs() {
            match key.text() {
                _ if key.is_indirect() && !key.decorated => {
                    self.flag_misread(key, "a merge key or alias could bring in any key".into(), "write the keys out");
                }
                Some(found) if found == name => {
                    if taken.is_some_and(|(_, first)| first.to_json() != value.to_json()) {
                        self.flag_misread(
                            key,
                            format!("`{name}` is given twice, and the harness takes the last"),
                            "keep one",
                        );
                    }
                    taken = Some((key, value));
                }
                Some(found) if found.eq_ignore_ascii_case(name) => {
                    self.flag_misread(key, format!("the harness ignores `{found}`"), format!("write `{name}`"));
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
        self.entry(name).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    pub fn child(&self, name: &str) -> Option<Self> {
        self.get(name).filter(|value| value.is_map()).map(|map| self.within(map))
    }

    pub fn string(&self, name: &str) -> Option<Located<String>> {
        let value = self.get(name)?;
        if value.is_map() || value.is_list() {
            self.flag_misread(
                value,
                format!("`{name}` must be one value, so the harness ignores it"),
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
        let has_text = |name: &str| self.map.get(name).and_then(Node::text).is_some_and(|text| !text.trim().is_empty());
        let missing: Vec<String> =
            names.iter().filter(|name| !has_text(name)).map(|name| format!("`{name}`")).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let missing = missing.join(" and ");
        Err(Flaw::new(
            Spot::START,
            format!("the definition lacks {missing}, so the harness skips it"),
            format!("add {missing}"),
        ))
    }

    /// The first of `models` is the primary, and the rest are its fallbacks.
    pub fn assignment(
        &self,
        models: impl IntoIterator<Item = Located<String>>,
        effort: Option<Located<String>>,
    ) -> Assignment {
        let mut models = models.into_iter().map(|model| Located::new(Model::new(&model), model.at));
        let effort = effort.map(|effort| Located::new(Effort::new(&effort), effort.at));
        let primary = models.next().unwrap_or_default();
        let fallbacks = models.by_ref().take(MAX_FALLBACKS).collect();
        if let Some(excess) = models.next() {
            self.flag_too_many(excess.at, MAX_FALLBACKS, "fallbacks");
        }
        Assignment::new(primary, effort, fallbacks)
    }

    /// With no `allow` key every tool is allowed.
    pub fn tools(&self, allow: &str, deny: Option<&str>) -> Tools {
        let listed = |name: &str| {
            let (at, entries) = (self.spot(self.get(name)?), self.strings(name));
            let names = Tools::split_within_limit(&entries);
            if names.is_none() {
                self.flag_too_many(at, MAX_NAMES, "names");
            }
            Some(Located::new(names.unwrap_or_default(), at))
        };
        Tools::new(listed(allow), deny.and_then(listed))
    }

    pub fn modes(&self, keys: &[(&str, Mode)]) -> BTreeMap<Mode, Located<String>> {
        let read = |(name, mode): &(&str, Mode)| {
            let value = self.get(name)?;
            let word = value.text().filter(|word| mode.knows(word));
            let stored = word.map_or_else(|| format!("sha256:{}", digest_of(value)), str::to_owned);
            Some((
                *mode,
                Located::new(stored, if word.is_some() { self.spot(value) } else { self.spot(value).unquoted() }),
            ))
        };
        keys.iter().filter_map(read).collect()
    }

    /// Hooks by event, or servers by name. Only digests are kept, since these hold secrets.
    pub fn digests(&self, name: &str) -> BTreeMap<String, Located<BTreeSet<Digest>>> {
        let mut digests: BTreeMap<String, Located<BTreeSet<Digest>>> = BTreeMap::new();
        for item in self.items(name) {
            // A bare name refers to a server that is configured elsewhere.
            let is_name = |text: &&str| {
                text.len() <= 64 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
            };
            let entries = if item.is_map() {
                item.entries()
            } else {
                vec![(item.text().filter(is_name).unwrap_or(name), item, item)]
            };
            for (label, key, entry) in entries {
                let parts = if entry.is_list() { entry.items() } else { std::slice::from_ref(entry) };
                let stated = || Located::new(BTreeSet::new(), self.spot(key).unquoted());
                digests.entry(label.to_owned()).or_insert_with(stated).value.extend(parts.iter().map(digest_of));
            }
        }
        digests.retain(|_, parts| !parts.is_empty());
        digests
    }
}

pub(super) fn digest_of(node: &Node<'_>) -> Digest {
    Digest::of_bytes(node.to_json().to_string().as_bytes())
}
