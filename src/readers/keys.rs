//! Turns the keys of a map into facts. Each key is ranked, inert, or else opaque and signed as a
//! digest.

use super::fields::Fields;
use super::limits::{MAX_NAME_BYTES, MAX_SETTINGS, too_long};
use super::secrets::is_credential;
use super::values::{digest_of, ranked_value, setting_value};
use crate::document::Node;
use crate::facts::field::{
    ANY_KEY, ANY_MAP, Field, Meaning, Shape, TEXT_OR_TEXTS, TEXTS, Typing, inert, opaque,
};
use crate::facts::grants::{Action, Tools};
use crate::facts::{Fact, Facts, Key, Topic, Value, add_fact};

const PEOPLE: Shape = Shape::Either(&[Shape::Text, TEXTS, Shape::Map(&Shape::Text)]);

/// Keys that collections of agents carry, and that mean nothing to a client which does not know
/// them.
pub(crate) const HOUSEKEEPING: &[Field] = &[
    inert("$schema", Shape::Text),
    inert("argument-hint", TEXT_OR_TEXTS),
    inert("author", PEOPLE),
    inert("authors", Shape::Either(&[PEOPLE, Shape::List(&PEOPLE)])),
    inert("category", TEXT_OR_TEXTS),
    inert("color", Shape::Text),
    inert("compatibility", Shape::Either(&[TEXT_OR_TEXTS, ANY_MAP])),
    inert("created", Shape::Text),
    inert("date_added", Shape::Text),
    inert("description", Shape::Text),
    inert("disable-model-invocation", Shape::Flag),
    inert("emoji", Shape::Text),
    inert("hidden", Shape::Flag),
    inert("homepage", Shape::Text),
    inert("icon", Shape::Text),
    inert("id", Shape::Text),
    inert("keywords", TEXT_OR_TEXTS),
    inert("last_updated", Shape::Text),
    inert("license", Shape::Text),
    inert("metadata", ANY_MAP),
    inert("origin", Shape::Text),
    inert("risk", Shape::Text),
    inert("source", Shape::Text),
    inert("tags", TEXT_OR_TEXTS),
    inert("title", Shape::Text),
    inert("updated", Shape::Text),
    inert("user-invocable", Shape::Flag),
    inert("version", Shape::Text),
    inert("vibe", Shape::Text),
];

impl<'a> Fields<'a> {
    /// The facts of this map by `table`. A top-level key is free too if it fits one of `free`.
    pub fn facts(&self, table: &[Field], free: &[Field]) -> Facts {
        let mut walk = Walk {
            facts: Facts::new(),
            path: Vec::new(),
            free,
            is_inert_by_policy: false,
        };
        walk.map(*self, table);
        walk.facts
    }
}

struct Walk<'a, 't> {
    facts: Facts,
    /// The keys from the top to the value in hand.
    path: Vec<&'a str>,
    free: &'t [Field],
    /// The policy lists the top-level key in hand, which frees what is opaque under it.
    is_inert_by_policy: bool,
}

impl<'a> Walk<'a, '_> {
    fn map(&mut self, fields: Fields<'a>, table: &[Field]) {
        table
            .iter()
            .for_each(|field| self.privilege_or_model(fields, field));
        for (name, key, value) in fields.map.entries() {
            let named = |name: &str| table.iter().find(|field| field.name == name).copied();
            let own = named(name);
            if self.path.is_empty() {
                self.is_inert_by_policy =
                    own.is_none() && fields.input.options.inert.contains(name);
                let may_be_free = own.is_none_or(|field| matches!(field.meaning, Meaning::Inert));
                let fits =
                    |field: &Field| field.name == name && field.shape.fits(value, fields.typing);
                if may_be_free && self.free.iter().any(fits) {
                    continue;
                }
            }
            self.path.push(name);
            self.entry(
                fields,
                key,
                value,
                own.or_else(|| named(ANY_KEY))
                    .unwrap_or(opaque(ANY_KEY, Shape::Any)),
            );
            self.path.pop();
        }
    }

    /// These are looked up by name, which also finds the spellings that a client would pass over.
    fn privilege_or_model(&mut self, fields: Fields<'a>, field: &Field) {
        let name = field.name;
        match field.meaning {
            Meaning::Model | Meaning::Models => {
                let is_list = matches!(field.meaning, Meaning::Models);
                let named = if is_list {
                    fields.strings(name)
                } else {
                    Vec::from_iter(fields.string(name))
                };
                self.facts.insert(Key::MODEL, fields.models(named));
            }
            Meaning::Effort => {
                if let Some(effort) = fields.effort(name, field.shape) {
                    self.facts.insert(Key::EFFORT, effort);
                }
            }
            Meaning::Tools(denied) => {
                let tools = fields.tools(name, denied);
                if tools != Tools::default() {
                    self.facts
                        .insert(Key::TOOLS, Value::from(tools).at(Default::default()));
                }
            }
            Meaning::Level(scale) => {
                let Some(level) = fields.level(name, scale) else {
                    return;
                };
                // Where two keys set one level, the one that gives way is still signed.
                if let Some(earlier) = self
                    .facts
                    .insert(Key::new(Topic::Level, &[scale.name]), level)
                {
                    self.facts
                        .insert(Key::new(Topic::Opaque, &[scale.name]), earlier);
                }
            }
            Meaning::Hooks => self.facts.extend(fields.hooks(name)),
            Meaning::Servers => self.facts.extend(fields.servers(name)),
            Meaning::Group if field.name != ANY_KEY => drop(fields.entry(name)),
            _ => {}
        }
    }

    fn entry(&mut self, fields: Fields<'a>, key: &Node<'_>, value: &'a Node<'a>, field: Field) {
        let fits = || field.shape.fits(value, fields.typing);
        match (field.meaning, field.shape) {
            (Meaning::Group, Shape::Record(inner) | Shape::Open(inner))
                if value.is_map() && self.has_room(fields, key) =>
            {
                self.map(fields.within(value), inner)
            }
            (Meaning::Inert | Meaning::Opaque | Meaning::Custom | Meaning::Group, _) if !fits() => {
                self.whole(fields, key, value)
            }
            // One value of the wrong type can make a client drop all of its settings.
            (Meaning::Hooks | Meaning::Servers, _)
                if fields.typing == Typing::Strict && !fits() =>
            {
                self.whole(fields, key, value)
            }
            (Meaning::Opaque, _) => self.leaves(fields, key, value, field),
            (Meaning::Setting(_) | Meaning::Ranked(_) | Meaning::ByName(_), _) => {
                if !fits() {
                    self.whole(fields, key, value);
                }
                self.leaves(fields, key, value, field);
            }
            _ => self.power(fields, key, value, field),
        }
    }

    /// The keys that are ranked by what they allow, or that start a program.
    fn power(&mut self, fields: Fields<'a>, key: &Node<'_>, value: &'a Node<'a>, field: Field) {
        let at = fields.spot(key).unquoted();
        let (topic, facts): (Topic, Vec<Option<Fact>>) = match field.meaning {
            Meaning::Rules(list) => (Topic::Rules, vec![fields.list(value, list, true)]),
            Meaning::Listed(list) => (Topic::Listed, vec![fields.list(value, list, false)]),
            Meaning::Only => (Topic::Only, vec![fields.list(value, Action::Allow, true)]),
            Meaning::People => (
                Topic::Trigger,
                vec![fields.list(value, Action::Allow, false)],
            ),
            Meaning::Mode(scale) => (
                Topic::Mode,
                vec![Some(fields.rung(value, scale).value.at(at))],
            ),
            Meaning::Helper => (Topic::Helper, vec![Some(fields.helper(value, at))]),
            Meaning::Source => (Topic::Helper, vec![Some(fields.source(value, at))]),
            Meaning::Helpers => {
                let helper = |item| Some(fields.helper(item, fields.spot(item).unquoted()));
                (
                    Topic::Helper,
                    value.items_or_itself().iter().map(helper).collect(),
                )
            }
            _ => return,
        };
        if !field.shape.fits(value, fields.typing) {
            self.whole(fields, key, value);
        }
        if value.is_null() || self.facts.len() > MAX_SETTINGS {
            return;
        }
        let path = if topic == Topic::Rules {
            &[]
        } else {
            &self.path[..]
        };
        for fact in facts.into_iter().flatten() {
            add_fact(&mut self.facts, Key::new(topic, path), fact);
        }
    }

    /// A fact for each value under a key. An empty map has none.
    fn leaves(&mut self, fields: Fields<'a>, key: &Node<'_>, value: &'a Node<'a>, field: Field) {
        if value.is_map() {
            if !self.has_room(fields, key) {
                return;
            }
            for (name, key, inner) in value.entries() {
                self.path.push(name);
                self.leaves(fields, key, inner, field);
                self.path.pop();
            }
            return;
        }
        let is_text = value.text().is_some() && value.flag().is_none();
        match field.meaning {
            _ if self
                .path
                .last()
                .is_some_and(|name| is_credential(name, is_text)) =>
            {
                self.add(fields, key, Topic::Credential, Value::Empty);
            }
            Meaning::ByName(find) => match find(&self.path) {
                Some(field) => self.entry(fields, key, value, field),
                None => self.whole(fields, key, value),
            },
            Meaning::Setting(topic) => self.add(fields, key, topic, setting_value(value)),
            Meaning::Ranked(topic) => self.add(fields, key, topic, ranked_value(value)),
            _ => self.whole(fields, key, value),
        }
    }

    fn whole(&mut self, fields: Fields<'a>, key: &Node<'_>, value: &Node<'_>) {
        self.add(fields, key, Topic::Opaque, Value::Digest(digest_of(value)));
    }

    fn add(&mut self, fields: Fields<'a>, key: &Node<'_>, topic: Topic, value: Value) {
        let is_free = self.is_inert_by_policy && matches!(topic, Topic::Opaque | Topic::Credential);
        // One more than the limit is kept, which refuses the file.
        if !is_free && self.facts.len() <= MAX_SETTINGS {
            self.facts.insert(
                Key::new(topic, &self.path),
                value.at(fields.spot(key).unquoted()),
            );
        }
    }

    /// Each value under a key repeats the keys above it, so those must be short.
    fn has_room(&self, fields: Fields<'a>, key: &Node<'_>) -> bool {
        let has_room = self.path.iter().map(|name| name.len()).sum::<usize>() <= MAX_NAME_BYTES;
        if !has_room {
            fields.flag(too_long(fields.spot(key), "this key, with those above it,"));
        }
        has_room
    }
}
