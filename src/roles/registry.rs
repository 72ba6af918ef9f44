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

/// Why a registry gives no roles.
struct Refusal(Rule, Flaw);

impl From<Flaw> for Refusal {
    fn from(flaw: Flaw) -> Self {
        Self(Rule::TableUnreadable, flaw)
    }
}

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
        let file = &self.file;
        let roles_in = |keys: &[String]| keys.iter().filter(|key| *key == ROLE).count();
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
        let mut roles = Vec::new();
        if self.is_table() {
            let table = Table::read(path, bytes, &Layout::default()).report_to(&mut problems);
            roles = table.map(|table| table.subjects()).unwrap_or_default();
        } else {
            match self.read_data(path, bytes) {
                Ok(found) => roles = found,
                Err(Refusal(rule, mut flaw)) => {
                    flaw.at = flaw.at.unquoted();
                    problems.push(Finding::from_flaw(rule, path, flaw));
                }
            }
        }
        // One file can have several registries, which the keys of their models tell apart.
        let scope = format!("{} {}", self.file, self.model.join("."));
        for role in &mut roles {
            role.kind = Kind::Registered;
            role.scope = Scope::Registry(scope.trim_end().to_owned());
        }
        Partial::new(roles, problems)
    }

    fn read_data(&self, path: &str, bytes: &[u8]) -> Result<Vec<Subject>, Refusal> {
        let text = Text::decode(bytes)?;
        let root = if self.has_ending(&["toml"]) {
            toml::parse(&text)?
        } else if self.has_ending(&["json", "jsonc", "json5"]) {
            json::parse(&text, Dialect::Relaxed)?
        } else {
            yaml::parse_expanding(&text)?
        };
        let mut efforts = BTreeMap::new();
        for (name, effort) in self.entries(&text, &root, &self.effort)? {
            if let Some(effort) = effort.filter(|effort| !effort.is_null()) {
                efforts.insert(name.value, words(&text, effort, Effort::new)?.pop());
            }
        }
        let mut roles: BTreeMap<RoleId, (Located<String>, Vec<Located<Model>>)> = BTreeMap::new();
        for (name, value) in self.entries(&text, &root, &self.model)? {
            let (at, help) = (name.at, "type the name again in plain letters");
            let role = name
                .parse::<RoleId>()
                .map_err(|why| Flaw::new(at, why, help))?;
            let mut models = value.map_or(Ok(Vec::new()), |own| words(&text, own, Model::new))?;
            if models.is_empty() {
                models.push(Located::new(Model::new(""), at));
            }
            // A router may pick any of the entries that share a name.
            let (_, known) = roles.entry(role).or_insert((name, Vec::new()));
            known.extend(models);
            if known.len() > MAX_FALLBACKS {
                let message = format!("the role has more than {MAX_FALLBACKS} models");
                return Err(Flaw::limit(at, message, "shorten the list").into());
            }
        }
        if roles.is_empty() {
            let message = format!("the file has no role under `{}`", self.model.join("."));
            let help = "restore it, or correct `registries` in the policy";
            return Err(Flaw::new(Spot::START, message, help).into());
        }
        let mut subjects = Vec::new();
        for (role, (name, mut models)) in roles {
            let effort = efforts.remove(&name.value).flatten();
            let primary = models.remove(0);
            let row = Located::new(Assignment::new(primary, effort, models), name.at);
            subjects.push(Subject::of_role(&role, &row, path));
        }
        Ok(subjects)
    }

    /// With no `*` there is one role, which is named after the keys of its model.
    fn entries<'n>(
        &self,
        text: &Text<'_>,
        root: &'n Node<'n>,
        keys: &[String],
    ) -> Result<Vec<Entry<'n>>, Refusal> {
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
            return Err(Flaw::limit(spot(all), message, "split it up").into());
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
            let name = name.map_or(format!("entry {number}"), str::to_owned);
            named.push((Located::new(name, spot(item)), item));
        }
        let rest = &keys[star + 1..];
        // Beside its roles a map may have other keys, such as `version: 2`.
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
) -> Result<Option<&'n Node<'n>>, Refusal> {
    for name in keys {
        let pairs = node.pairs().iter();
        let mut found = pairs.filter(|(key, _)| key.text() == Some(name));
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

fn given_twice(at: Spot, name: &str) -> Refusal {
    let message = format!("`{name:.100}` is given twice, and programs differ in which they take");
    Refusal(Rule::TableAmbiguous, Flaw::new(at, message, "keep one"))
}

/// One name, or a list of a name and its fallbacks. A finding does not quote the line, which may
/// hold an API key.
fn words<T>(
    text: &Text<'_>,
    value: &Node<'_>,
    parse: fn(&str) -> T,
) -> Result<Vec<Located<T>>, Flaw> {
    let mut words = Vec::new();
    for item in value.items_or_itself().iter().filter(|own| !own.is_null()) {
        let at = text.spot(item.range.clone()).unquoted();
        let Some(word) = item.text().filter(|word| word.len() <= 200) else {
            let message = "this is neither a name nor a list of names";
            let help = "write one, or correct `registries` in the policy";
            return Err(Flaw::new(at, message, help));
        };
        words.push(Located::new(parse(word.trim()), at));
    }
    Ok(words)
}
