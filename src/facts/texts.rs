//! The texts that a subject keeps as they are written in its file, such as its rules.

use std::collections::BTreeSet;

use super::grants::{Lists, Permission};
use super::{Key, Subject, Topic, Value};
use crate::secrets::{without_named_secrets, without_secrets};
use crate::text::Located;

impl Subject {
    /// Puts a digest in the place of each secret. Rosters, requests and reports are all made from facts.
    pub fn mask_secrets(&mut self) {
        self.replace_texts(|topic, text| {
            let masked = match (topic, text.split_once('(')) {
                // A tool's name may look random, as that of an MCP server with an id does.
                (Some(Topic::Tools), Some((tool, rest))) => {
                    format!("{tool}({}", without_secrets(rest))
                }
                (None | Some(Topic::Tools | Topic::Fork | Topic::OtherName), _) => {
                    without_named_secrets(text)
                }
                _ => without_secrets(text),
            };
            vec![masked]
        });
        for (_, caution) in &mut self.cautions {
            caution.message = without_named_secrets(&caution.message);
        }
        for fact in self.facts.values_mut() {
            if let Value::Set(items) = &mut fact.value {
                for item in items.values_mut() {
                    item.label = without_named_secrets(&item.label);
                }
            }
        }
    }

    /// Every text that [`Self::replace_texts`] is asked about.
    pub fn texts(&self) -> Vec<&str> {
        let mut texts = Vec::new();
        for (key, fact) in &self.facts {
            texts.extend(key.path.iter().map(String::as_str));
            match &fact.value {
                Value::Word(word) => texts.push(word),
                Value::Lists(lists) => {
                    texts.extend(lists.iter().map(|(entry, _)| entry.rule.as_str()))
                }
                Value::Rules(rules) => texts.extend(rules.iter().map(|rule| rule.pattern.as_str())),
                Value::Tools(tools) => {
                    let lists = tools.allow.iter().chain([&tools.deny]);
                    texts.extend(lists.flat_map(|list| list.iter().map(String::as_str)));
                }
                _ => {}
            }
        }
        texts
    }

    /// `replace` gets each text with the topic of its fact, or with none for a part of a key. It gives
    /// one text or more. Outside a list, only the first counts.
    pub fn replace_texts(&mut self, replace: impl Fn(Option<Topic>, &str) -> Vec<String>) {
        for (Key { topic, path }, mut fact) in std::mem::take(&mut self.facts) {
            let replace_value = |text: &str| replace(Some(topic), text);
            match &mut fact.value {
                Value::Word(word) => *word = replace_value(word).swap_remove(0),
                Value::Lists(lists) => {
                    let mut replaced = Lists::default();
                    for (entry, at) in lists.iter() {
                        for rule in replace_value(&entry.rule) {
                            replaced.add(entry.list, rule, at);
                        }
                    }
                    *lists = replaced;
                }
                Value::Rules(rules) => {
                    for rule in std::mem::take(rules) {
                        for pattern in replace_value(&rule.pattern) {
                            let replaced = Permission {
                                pattern,
                                ..rule.value.clone()
                            };
                            rules.push(Located::new(replaced, rule.at));
                        }
                    }
                }
                Value::Tools(tools) => {
                    for list in tools.allow.iter_mut().chain([&mut tools.deny]) {
                        list.value =
                            BTreeSet::from_iter(list.iter().flat_map(|tool| replace_value(tool)));
                    }
                }
                _ => {}
            }
            let path = path
                .iter()
                .map(|name| replace(None, name).swap_remove(0))
                .collect();
            self.facts.insert(Key { topic, path }, fact);
        }
    }
}
