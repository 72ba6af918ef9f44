//! Sorts a command line into flags and operands, by a client's table of flags.

use std::collections::BTreeMap;

use super::shell::Word;
use crate::facts::field::{Field, Shape};

pub(crate) struct Syntax {
    /// A flag's shape says what it takes: a switch nothing, a list many values, and any other one.
    pub flags: &'static [Field],
    /// Other spellings, each with its flag, such as `-m` for `--model`. An alias that stands for a
    /// flag with a value, as `--yolo` does for `--approval-mode=yolo`, wins over that flag.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Whether a list takes every word up to the next flag, as in `--add-dir a b`. Otherwise a list
    /// takes one word each time that its flag is given.
    pub lists_are_greedy: bool,
}

#[derive(Default)]
pub(crate) struct Arguments {
    /// Each flag's values. Only a list has several.
    pub flags: BTreeMap<String, Vec<String>>,
    pub operands: Vec<Word>,
    /// Words that the client may take for flags, though this parser did not, such as `$ARGS`.
    pub doubts: Vec<String>,
}

impl Syntax {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.flags.iter().find(|field| field.name == name)
    }

    pub fn parse(&self, words: &[Word]) -> Arguments {
        let (mut arguments, mut winners) = (Arguments::default(), Vec::new());
        let mut words = words.iter().peekable();
        let is_flag = |word: &Word| {
            word.text.starts_with('-') && word.text.len() > 1 && !word.text.contains('\n')
        };
        while let Some(word) = words.next() {
            if word.text == "--" {
                arguments.operands.extend(words.by_ref().cloned());
                break;
            }
            let (written, attached) = match word.text.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (word.text.as_str(), None),
            };
            if !written.starts_with('-') || written == "-" || written.contains(char::is_whitespace)
            {
                let may_be_several =
                    !word.is_quoted || word.text.contains("$@") || word.text.contains("[@]");
                if word.text.contains('$') && may_be_several {
                    arguments.doubts.push(word.text.clone());
                }
                arguments.operands.push(word.clone());
                continue;
            }
            let alias = self.aliases.iter().find(|(alias, _)| *alias == written);
            let name = alias.map_or(written, |(_, name)| name);
            if let Some(winner) = name.split_once('=') {
                winners.push(winner);
                continue;
            }
            let shape = self.field(name).map(|field| field.shape);
            let mut values = Vec::from_iter(attached.map(str::to_owned));
            let most = match shape {
                _ if attached.is_some() => 0,
                Some(Shape::Flag) => 0,
                Some(Shape::List(_)) if self.lists_are_greedy => usize::MAX,
                _ => 1,
            };
            while values.len() < most
                && let Some(value) = words.next_if(|next| !is_flag(next))
            {
                values.push(value.text.clone());
            }
            if values.is_empty() {
                // Some clients take the next word whatever it is, and so never see that flag.
                if let (Some(Shape::Text), Some(next)) = (shape, words.peek()) {
                    arguments.doubts.push(format!("{name} {}", next.text));
                }
                values.push("true".to_owned());
            }
            arguments.add(name, values, shape);
        }
        for (name, value) in winners {
            let shape = self.field(name).map(|field| field.shape);
            arguments.add(name, vec![value.to_owned()], shape);
        }
        arguments
    }
}

impl Arguments {
    fn add(&mut self, name: &str, values: Vec<String>, shape: Option<Shape>) {
        let known = self.flags.entry(name.to_owned()).or_default();
        if !matches!(shape, None | Some(Shape::List(_))) {
            known.clear();
        }
        known.extend(values);
    }

    pub fn has(&self, name: &str) -> bool {
        self.flags.contains_key(name)
    }

    pub fn all(&self, name: &str) -> &[String] {
        self.flags.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.all(name).last().cloned()
    }

    /// Whether it only prints its version or its help.
    pub fn only_asks(&self) -> bool {
        let flags = ["--version", "-v", "-V", "--help", "-h"];
        flags.iter().any(|flag| self.has(flag))
    }
}
