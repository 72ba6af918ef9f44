//! The steps that a client's `read` function is made of.

use std::collections::BTreeSet;

use super::fields::Fields;
use super::header::{Header, Style};
use super::keys::HOUSEKEEPING;
use super::limits::{MAX_NAME_BYTES, too_long};
use super::pages::{is_page, is_readme};
use super::plain::other_language;
use super::reader::{Claim, Input, Reading, Reference};
use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::facts::field::{Field, Shape, Typing, inert};
use crate::facts::grants::{Lists, ToolNames, bare_name, is_run_together};
use crate::facts::{Facts, Key, Kind, RoleId, Subject, Topic, Value};
use crate::text::{Flaw, Located, Spot};

impl Reading {
    /// The reading of a file that defines one agent, skill or command.
    pub fn with_subject(subject: Subject, misread: Vec<Flaw>) -> Self {
        Self {
            subjects: vec![subject],
            misread,
            ..Self::default()
        }
    }

    /// Adds a setting that is made of allow and deny lists, unless the lists are all empty.
    pub fn add_lists(&mut self, key: Key, lists: Lists, at: Spot) {
        if !lists.is_empty() {
            self.settings.insert(key, Value::Lists(lists).at(at));
        }
    }

    /// Notes a file that this one spells out, which is then read as `claim` says.
    pub fn refer_to(&mut self, path: String, claim: Claim) {
        let reference = Reference {
            path,
            claim,
            is_default: false,
            is_second_hand: false,
        };
        self.references.push(reference.into());
    }
}

impl Input<'_> {
    /// Reads a Markdown definition. `define` gives `None` for a file that is no agent.
    pub fn markdown(
        &self,
        define: impl FnOnce(Fields<'_>) -> Result<Option<Subject>, Flaw>,
    ) -> Result<Reading, Flaw> {
        let is_wary = self.options.is_wary;
        if is_wary && let Some(flaw) = other_language(self.text) {
            return Err(flaw);
        }
        let style = self.claim.reader.header.unwrap_or(Style::Strict);
        let Some(header) = Header::read(self.text, style)? else {
            return Ok(Reading::note());
        };
        let (agent, misread) =
            Fields::read(self, &header.text, &header.root, Typing::Loose, define);
        // A header that the client reads line by line is no YAML, so it cannot have anchors or
        // tags.
        let is_by_line = style == Style::FallsBackToLines && header.yaml_error.is_some();
        let unplain = if is_wary && !is_by_line {
            header.first_unplain()
        } else {
            None
        };
        let is_skipped_page = is_wary
            && (agent.is_err() || is_readme(self.path))
            && is_page(&header.root)
            && unplain.is_none()
            && header.cut.is_none();
        if is_skipped_page {
            return Ok(Reading::note());
        }
        let Some(agent) = agent.map_err(|flaw| header.lost_key().unwrap_or(flaw))? else {
            return Ok(Reading::default());
        };
        let mut misread: Vec<Flaw> = header.lost_key().into_iter().chain(misread).collect();
        if misread.is_empty() {
            misread.extend(unplain);
        }
        Ok(Reading::with_subject(agent, misread))
    }

    /// Reads the client's main file of settings.
    pub fn settings(&self, root: &Node<'_>) -> Result<Reading, Flaw> {
        self.settings_by(root, self.claim.reader.setting_fields)
    }

    /// Reads a JSON file of other settings.
    pub fn json_by(&self, dialect: Dialect, table: &[Field]) -> Result<Reading, Flaw> {
        self.settings_by(&json::parse(self.text, dialect)?, table)
    }

    pub fn settings_by(&self, root: &Node<'_>, table: &[Field]) -> Result<Reading, Flaw> {
        if !root.is_map() && !root.is_null() {
            let message = "the settings are not a map of keys";
            let help = "put them between `{` and `}`";
            return Err(Flaw::new(Spot::START, message, help));
        }
        let free = [inert("$schema", Shape::Text)];
        let own_hook = self.take_own_hook(root);
        let rest = own_hook.as_ref().map_or(root, |(rest, _)| rest);
        let (mut settings, mut misread) =
            Fields::read(self, self.text, rest, Typing::Strict, |fields| {
                fields.facts(table, &free)
            });
        settings.extend(own_hook.into_iter().flat_map(|(_, facts)| facts));
        // A key in another spelling is an opaque key like any other here.
        misread.retain(|flaw| flaw.over_limit);
        let mut reading = Reading {
            routing: routing_in(root, &settings),
            settings,
            misread,
            ..Reading::default()
        };
        self.follow_paths(root, table, &mut reading);
        Ok(reading)
    }

    /// Whether the client puts a variable's value somewhere into this setting.
    pub(super) fn fills_in(&self, value: &Node<'_>) -> bool {
        let marks = self.claim.reader.client.placeholders;
        let has = |mark: &&str| value.to_json().to_string().contains(mark);
        self.claim.purpose.is_of_the_project() && marks.iter().any(has)
    }
}

/// The top-level keys under which some setting reroutes a model, with their values as written.
fn routing_in(root: &Node<'_>, settings: &Facts) -> Option<Box<serde_json::Value>> {
    let reroutes = |key: &&Key| matches!(key.topic, Topic::Routing | Topic::Override);
    let names: BTreeSet<&str> = settings.keys().filter(reroutes).map(Key::name).collect();
    let written = names
        .iter()
        .filter_map(|name| Some((*name, root.get(name)?.to_json())));
    (!names.is_empty()).then(|| Box::new(written.collect()))
}

impl Fields<'_> {
    /// The agent that this map defines, by its client's fields. With no `name`, it takes the one
    /// that its path gives.
    pub fn agent(&self, name: Option<Located<String>>) -> Result<Subject, Flaw> {
        let claim = self.input.claim;
        let client = &claim.reader.client;
        let name = name.unwrap_or_else(|| Located::new(claim.default_name.clone(), Spot::START));
        if name.len() > MAX_NAME_BYTES {
            return Err(too_long(name.at, "the name"));
        }
        name.parse::<RoleId>()
            .map_err(|reason| Flaw::new(name.at, reason, "type the name again in plain letters"))?;
        let is_lenient = client.ignores_unknown_keys;
        let free = if is_lenient { HOUSEKEEPING } else { &[] };
        let mut facts = self.facts(client.agent_fields, free);
        facts.entry(Key::MODEL).or_insert_with(|| self.models([]));
        let mut agent = Subject {
            client: Some(client),
            scope: claim.scope.clone(),
            ..Subject::new(Kind::Agent, name, self.input.path, facts)
        };
        caution_about_tools(&mut agent, &client.tool_names);
        Ok(agent)
    }
}

/// Warns of each entry in an agent's tool lists that does not do what it seems to, such as `bash`
/// where the client knows only `Bash`.
fn caution_about_tools(agent: &mut Subject, names: &ToolNames) {
    let Some(Value::Tools(tools)) = agent.get(&Key::TOOLS) else {
        return;
    };
    let allowed = tools.allow.iter().map(|list| (list, "grants"));
    let mut cautions = Vec::new();
    for (list, verb) in allowed.chain([(&tools.deny, "denies")]) {
        for entry in list.iter() {
            let name = bare_name(entry);
            if is_run_together(entry) {
                let message =
                    format!("the client takes `{entry}` for one name, so it {verb} nothing");
                let help = "write a list with one name in each item".to_owned();
                cautions.push((list.at, message, help));
            } else if let Some(right) = (names.mend)(entry) {
                let message = format!("the client does not know `{entry}`, so it {verb} nothing");
                cautions.push((list.at, message, format!("write `{right}`")));
            } else if names.ignores_brackets && entry.ends_with(')') && !entry.ends_with("(*)") {
                let message = format!(
                    "the client ignores the brackets in `{entry}`, so it {verb} all of {name}"
                );
                let help = format!(
                    "write `{name}`, and put the limit under `permissions` in the project's settings"
                );
                cautions.push((list.at, message, help));
            }
        }
    }
    for (at, message, help) in cautions {
        agent.caution(Key::TOOLS, at, message, help);
    }
}
