//! Further files that bind roles to models: YAML, JSON or TOML, or a second table.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columns::Layout;
use super::table::Table;
use crate::document::json::{self, Dialect};
use crate::document::{Node, toml, yaml};
use crate::facts::model::{Assignment, Effort, MAX_FALLBACKS, Model};
use crate::facts::{Kind, RoleId, Scope, Subject};
use crate::report::{Finding, Partial};
use crate::rules::Rule;
use crate::stored::is_default;
use crate::text::{Flaw, Located, Spot, Text, joined};

const ROLE: &str = "*";
const MAX_ROLES: usize = 10_000;
/// In a list, the first of these keys that an item has names its role.
const NAME_KEYS: [&str; 6] = ["name", "id", "slug", "role", "model_name", "agent"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Registry {
    /// Its path. The ending says whether it is YAML, JSON, TOML or Markdown.
    pub file: String,
    /// The keys down to each role's model, with `*` for the role. A table needs none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub model: Vec<String>,
    /// The same for its effort.
    #[serde(default, skip_serializing_if = "is_default")]
    pub effort: Vec<String>,
}

/// A role's name, and the value that the keys lead to, if there is one.
type Entry<'n> = (Located<String>, Option<&'n Node<'n>>);

impl Registry {
    fn has_ending(&self, endings: &[&str]) -> bool {
        let ending = self.file.rsplit('.').next().unwrap_or_default();
        endings
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
    }

    fn is_table(&self) -> bool {
        self.has_ending(&["md", "mdx", "markdown"])
    }

    /// As one line of a policy.
    pub fn to_yaml(&self) -> String {
        let quoted = |text: &String| serde_json::Value::from(text.as_str()).to_string();
        let mut line = format!("{{ file: {}", quoted(&self.file));
        for (name, keys) in [("model", &self.model), ("effort", &self.effort)] {
            if !keys.is_empty() {
                line += &format!(", {name}: [{}]", joined(keys.iter().map(quoted)));
            }
        }
        line + " }"
    }

    pub fn validate(&self) -> Result<(), String> {
        let (file, roles_in) = (&self.file, |keys: &[String]| {
            keys.iter().filter(|key| *key == ROLE).count()
        });
        match (self.is_table(), self.model.is_empty()) {
            (true, true) if self.effort.is_empty() => Ok(()),
            (true, _) => Err(format!(
                "{file} is a table, so it takes no `model` or `effort`"
            )),
            (false, true) => Err(format!(
                "{file} needs `model`, such as `[roles, \"*\", model]`"
            )),
            _ if roles_in(&self.model) > 1 => Err(format!(
                "`model` of {file} can have only one `*`, which is the role"
            )),
            _ if !self.effort.is_empty() && roles_in(&self.effort) != roles_in(&self.model) => Err(
                format!("`model` and `effort` of {file} must both have a `*`, or neither"),
            ),
            _ => Ok(()),
        }
    }

    /// `path` is where the file was found.
    pub fn read(&self, path: &str, bytes: &[u8]) -> Partial<Vec<Subject>> {
        let mut problems = Vec::new();
        let roles = if self.is_table() {
            let table = Table::read(path, bytes, &Layout::default()).report_to(&mut problems);
            table.map(|table| table.subjects()).unwrap_or_default()
        } else {
            self.read_data(path, bytes).unwrap_or_else(|(rule, flaw)| {
                problems.push(Finding::from_flaw(
                    rule,
                    path,
                    Flaw {
                        at: flaw.at.unquoted(),
                        ..flaw
                    },
                ));
                Vec::new()
            })
        };
        // One file can have several registries.
        let scope = Scope::Registry(
            format!("{} {}", self.file, self.model.join("."))
                .trim_end()
                .to_owned(),
        );
        let registered = |role| Subject {
            kind: Kind::Registered,
            scope: scope.clone(),
            ..role
        };
        Partial::new(roles.into_iter().map(registered).collect(), problems)
    }

    fn read_data(&self, path: &str, bytes: &[u8]) -> Result<Vec<Subject>, (Rule, Flaw)> {
        let unreadable = |flaw| (Rule::TableUnreadable, flaw);
        let text = Text::decode(bytes).map_err(unreadable)?;
        let root = if self.has_ending(&["toml"]) {
            toml::parse(&text)
        } else if self.has_ending(&["json", "jsonc", "json5"]) {
            json::parse(&text, Dialect::Relaxed)
        } else {
            yaml::parse_expanding(&text)
        };
        let root = root.map_err(unreadable)?;
        let mut efforts = BTreeMap::new();
        for (name, effort) in self.entries(&text, &root, &self.effort)? {
            if let Some(effort) = effort.filter(|effort| !effort.is_null()) {
                let word = words(&text, effort).map_err(unreadable)?.pop();
                efforts.insert(
                    name.value,
                    word.map(|word| Located::new(Effort::new(&word), word.at)),
                );
            }
        }
        let mut roles: BTreeMap<RoleId, (Located<String>, Vec<Located<String>>)> = BTreeMap::new();
        for (name, value) in self.entries(&text, &root, &self.model)? {
            let role = name.parse().map_err(|reason: String| {
                unreadable(Flaw::new(
                    name.at,
                    reason,
                    "type the name again in plain letters",
                ))
            })?;
            let mut models = value
                .map_or(Ok(Vec::new()), |value| words(&text, value))
                .map_err(unreadable)?;
            if models.is_empty() {
                models.push(Located::new(String::new(), name.at));
            }
            // A router may pick any of the entries that share a name.
            let (_, known) = roles.entry(role).or_insert((name.clone(), Vec::new()));
            known.extend(models);
            if known.len() > MAX_FALLBACKS {
                let message = format!("the role has more than {MAX_FALLBACKS} models");
                return Err(unreadable(Flaw::limit(
                    name.at,
                    message,
                    "shorten the list",
                )));
            }
        }
        if roles.is_empty() {
            let message = format!("the file has no role under `{}`", self.model.join("."));
            return Err(unreadable(Flaw::new(
                Spot::START,
                message,
                "restore it, or correct `registries` in the policy",
            )));
        }
        let subject =
            |(role, (name, models)): (RoleId, (Located<String>, Vec<Located<String>>))| {
                let mut models = models
                    .into_iter()
                    .map(|model| Located::new(Model::new(&model), model.at));
                let effort = efforts.remove(&name.value).flatten();
                let runs_on =
                    Assignment::new(models.next().unwrap_or_default(), effort, models.collect());
                Subject::of_role(&role, &Located::new(runs_on, name.at), path)
            };
        Ok(roles.into_iter().map(subject).collect())
    }

    /// With no `*` there is one role, which is named after the keys of its model.
    fn entries<'n>(
        &self,
        text: &Text<'_>,
        root: &'n Node<'n>,
        keys: &[String],
    ) -> Result<Vec<Entry<'n>>, (Rule, Flaw)> {
        let spot = |node: &Node<'_>| text.spot(node.range.clone()).unquoted();
        let Some(star) = keys.iter().position(|key| key == ROLE) else {
            let value = follow(text, root, keys)?.filter(|_| !keys.is_empty());
            return Ok(Vec::from_iter(value.map(|value| {
                (Located::new(self.model.join("-"), spot(value)), Some(value))
            })));
        };
        let Some(all) = follow(text, root, &keys[..star])? else {
            return Ok(Vec::new());
        };
        if all.pairs().len().max(all.items().len()) > MAX_ROLES {
            let message = format!("the file has more than {MAX_ROLES} roles");
            return Err((
                Rule::TableUnreadable,
                Flaw::limit(spot(all), message, "split it up"),
            ));
        }
        let mut named = Vec::new();
        let mut seen = BTreeSet::new();
        for (key, value) in all.pairs() {
            let name = key.text().unwrap_or_default();
            if !seen.insert(RoleId::loosely(name)) {
                return Err(given_twice(spot(key), name));
            }
            named.push((Located::new(name.to_owned(), spot(key)), value));
        }
        for (item, number) in all.items().iter().zip(1..) {
            let name = NAME_KEYS.iter().find_map(|key| item.get(key)?.text());
            named.push((
                Located::new(
                    name.map_or(format!("entry {number}"), str::to_owned),
                    spot(item),
                ),
                item,
            ));
        }
        let rest = &keys[star + 1..];
        // MergedFiles the roles a file may have a version, or the like.
        named.retain(|(_, value)| rest.is_empty() || value.is_map());
        named
            .into_iter()
            .map(|(name, value)| Ok((name, follow(text, value, rest)?)))
            .collect()
    }
}

fn follow<'n>(
    text: &Text<'_>,
    mut node: &'n Node<'n>,
    keys: &[String],
) -> Result<Option<&'n Node<'n>>, (Rule, Flaw)> {
    for name in keys {
        let mut found = node
            .pairs()
            .iter()
            .filter(|(key, _)| key.text() == Some(name));
        let Some((_, value)) = found.next() else {
            return Ok(None);
        };
        if let Some((again, _)) = found.next() {
            return Err(given_twice(text.spot(again.range.clone()), name));
        }
        node = value;
    }
    Ok(Some(node))
}

fn given_twice(at: Spot, name: &str) -> (Rule, Flaw) {
    let message = format!("`{name:.100}` is given twice, and programs differ in which they take");
    (Rule::TableAmbiguous, Flaw::new(at, message, "keep one"))
}

/// One name, or a list of one and its fallbacks. The line is not quoted, since it may hold a key.
fn words(text: &Text<'_>, value: &Node<'_>) -> Result<Vec<Located<String>>, Flaw> {
    let word = |item: &Node<'_>| {
        let at = text.spot(item.range.clone()).unquoted();
        match item.text() {
            Some(word) if word.len() <= 200 => Ok(Located::new(word.trim().to_owned(), at)),
            _ => Err(Flaw::new(
                at,
                "this is neither a name nor a list of names",
                "write one, or correct `registries` in the policy",
            )),
        }
    };
    value
        .items_or_itself()
        .iter()
        .filter(|item| !item.is_null())
        .map(word)
        .collect()
}
