//! One start of a client in CI, by an action or on a command line. The client's own reader turns it
//! into facts.

use super::fields::Fields;
use super::files::settings_file;
use super::flags::{Arguments, Syntax};
use super::reader::Call;
use super::secrets::without_secrets;
use super::shell::{Word, words};
use crate::digest::Digest;
use crate::document::json::{self, Dialect};
use crate::document::{Node, Value as Written, yaml};
use crate::facts::field::{Field, Shape, Typing};
use crate::facts::grants::{Action, Lists};
use crate::facts::model::{Effort, MAX_FALLBACKS, Model, Models};
use crate::facts::{Key, Topic, Value, add_fact};
use crate::text::{Flaw, Located, Spot, Text};

impl Call<'_> {
    pub fn take(&mut self, input: &str) -> Option<String> {
        self.inputs.remove(input)
    }

    /// Passes an input on as a flag.
    pub fn pass_on(&mut self, input: &str, flag: &str) {
        if let Some(value) = self.take(input) {
            self.words.push(format!("{flag}={value}").as_str().into());
        }
    }

    /// Passes on an input that holds further arguments.
    pub fn pass_on_words(&mut self, input: &str, text: &str) {
        let (words, comment) = words(text);
        self.words.extend(words);
        // An action may take all that follows for the comment, or only its line.
        if let Some((_, rest)) = comment
            .split_once('\n')
            .filter(|(_, rest)| !rest.trim().is_empty())
        {
            self.sign_text(&[input, "after a comment"], rest.trim());
        }
    }

    /// Reads the inputs that are left. One that `table` lacks is opaque.
    pub fn read_inputs(&mut self, table: &[Field]) {
        let inputs = std::mem::take(&mut self.inputs);
        let entries = inputs
            .iter()
            .map(|(name, value)| (name.as_str(), scalar(value)));
        self.read_map(&map_of(entries), table, Typing::Loose, None);
    }

    pub fn read_flags(&mut self, syntax: &Syntax) -> Arguments {
        let arguments = syntax.parse(&self.words);
        let entries = arguments.flags.iter().map(|(name, values)| {
            let is_list = syntax
                .field(name)
                .is_none_or(|field| matches!(field.shape, Shape::List(_)));
            match &values[..] {
                [value] if !is_list => (name.as_str(), scalar(value)),
                _ => (
                    name.as_str(),
                    Node::new(
                        Written::List(values.iter().map(|value| scalar(value)).collect()),
                        0..0,
                    ),
                ),
            }
        });
        self.read_map(&map_of(entries), syntax.flags, Typing::Loose, None);
        if !arguments.doubts.is_empty() {
            self.sign_text(&["further arguments"], &arguments.doubts.join("\n"));
        }
        arguments
    }

    /// Whether a program of this name is plainly the client at work, and no namesake or other
    /// subcommand.
    pub fn looks_like_a_run(&self, syntax: &Syntax, arguments: &Arguments) -> bool {
        let is_subcommand = |word: &Word| !word.is_quoted && !word.text.starts_with(['-', '$']);
        self.action.is_some()
            || (!arguments.only_asks()
                && !self.words.first().is_some_and(is_subcommand)
                && (self.is_piped
                    || !arguments.operands.is_empty()
                    || arguments
                        .flags
                        .keys()
                        .any(|flag| syntax.field(flag).is_some())))
    }

    /// Reads an argument that is JSON, or else the path of a file. `name` is the flag or the input.
    pub fn read_json(&mut self, name: &str, value: &str, table: &[Field]) {
        if !value.trim_start().starts_with('{') {
            return self.read_path(name, value);
        }
        let text = Text::new(with_expressions_quoted(value).into());
        match json::parse(&text, Dialect::Strict) {
            Ok(root) => self.read_map(&root, table, Typing::Strict, Some((name, &text))),
            Err(_) => self.sign_text(
                &[name],
                &value.split_whitespace().collect::<Vec<_>>().join(" "),
            ),
        }
    }

    /// A file of settings that the call names.
    pub fn read_path(&mut self, name: &str, path: &str) {
        let path = path.trim_start_matches("./");
        let fact = settings_file(path, self.input.launch().resolve(path), Spot::default());
        add_fact(&mut self.facts, Key::new(Topic::Helper, &[name]), fact);
        // Whatever the file restricts is lost with the argument.
        if name == "settings" {
            self.list(Key::new(Topic::Listed, &[name]), Action::Deny, path);
        }
    }

    /// `within` is the argument that holds the map, and the text that the map was parsed from.
    pub fn read_map(
        &mut self,
        map: &Node<'_>,
        table: &[Field],
        typing: Typing,
        within: Option<(&str, &Text<'_>)>,
    ) {
        let nothing = Text::new("".into());
        let text = within.map_or(&nothing, |(_, text)| text);
        let free = [crate::facts::field::inert("$schema", Shape::Text)];
        let (facts, misread) = Fields::read(self.input, text, map, typing, |fields| {
            fields.facts(table, &free)
        });
        self.limit = self
            .limit
            .take()
            .or(misread.into_iter().find(|flaw| flaw.over_limit));
        for (mut key, fact) in facts {
            if let Some((name, _)) =
                within.filter(|_| matches!(key.topic, Topic::Opaque | Topic::Credential))
            {
                key.path.insert(0, name.to_owned());
            }
            add_fact(&mut self.facts, key, fact);
        }
    }

    /// Takes out a model or an effort that settings gave, to weigh it against the flags.
    pub fn take_setting(&mut self, path: &[&str]) -> Option<String> {
        let key = Key::new(Topic::Routing, path);
        let word = self.facts.get(&key)?.word()?.to_owned();
        self.facts.remove(&key);
        Some(word)
    }

    pub fn runs_on(&mut self, model: Option<String>, fallbacks: &[String], effort: Option<String>) {
        let named = |name: &str| {
            Located::nowhere(Model::new(&format!(
                "{:.200}",
                without_secrets(name.trim())
            )))
        };
        let fallbacks: Vec<&str> = fallbacks.iter().flat_map(|list| list.split(',')).collect();
        if fallbacks.len() > MAX_FALLBACKS {
            let message = format!("the step has more than {MAX_FALLBACKS} fallbacks");
            self.limit = Some(Flaw::limit(Spot::START, message, "shorten the list"));
            return;
        }
        let models = Models::new(
            named(&model.unwrap_or_default()),
            fallbacks.into_iter().map(named).collect(),
        );
        self.facts
            .insert(Key::MODEL, Located::nowhere(models.into()));
        if let Some(effort) = effort {
            let effort = Effort::new(&format!("{:.200}", without_secrets(&effort)));
            self.facts
                .insert(Key::EFFORT, Located::nowhere(Value::Effort(effort)));
        }
    }

    /// The call runs as the agent of this name, whose limits it has.
    pub fn runs_as(&mut self, agent: Option<String>) {
        if let Some(agent) = agent {
            self.sign_text(&["agent"], &agent);
            let name = format!("{:.200}", without_secrets(&agent));
            self.facts
                .insert(Key::FORK, Located::nowhere(Value::Word(name)));
        }
    }

    pub fn list(&mut self, key: Key, list: Action, entry: &str) {
        let mut lists = Lists::default();
        lists.add(list, without_secrets(entry), Spot::default());
        add_fact(&mut self.facts, key, Located::nowhere(Value::Lists(lists)));
    }

    /// For what nothing can rank.
    pub fn sign_text(&mut self, path: &[&str], text: &str) {
        let key = Key::new(Topic::Opaque, path);
        // A flag can be given twice.
        let text = match self.facts.get(&key).map(|fact| &fact.value) {
            Some(Value::Digest(earlier)) => format!("{earlier} {text}"),
            _ => text.to_owned(),
        };
        self.facts.insert(
            key,
            Located::nowhere(Value::Digest(Digest::of_bytes(text.as_bytes()))),
        );
    }
}

fn scalar(text: &str) -> Node<'_> {
    Node::new(yaml::bare(text.trim().into()), 0..0)
}

fn map_of<'n>(entries: impl Iterator<Item = (&'n str, Node<'n>)>) -> Node<'n> {
    let pairs = entries.map(|(name, value)| (Node::new(Written::Quoted(name.into()), 0..0), value));
    Node::new(Written::Map(pairs.collect()), 0..0)
}

/// A workflow fills in `${{ … }}` before the client parses the JSON. One that stands for a whole
/// value is read as text.
fn with_expressions_quoted(json: &str) -> String {
    let (mut quoted, mut rest) = (String::new(), json);
    let mut is_in_text = false;
    while let Some((before, after)) = rest.split_once("${{")
        && let Some((expression, after)) = after.split_once("}}")
    {
        is_in_text ^= before
            .replace("\\\\", "")
            .replace("\\\"", "")
            .matches('"')
            .count()
            % 2
            == 1;
        let whole = format!("${{{{{expression}}}}}");
        quoted += before;
        quoted += &if is_in_text {
            whole
        } else {
            serde_json::Value::from(whole).to_string()
        };
        rest = after;
    }
    quoted + rest
}
