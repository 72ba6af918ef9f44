//! The steps that a client's `read` function is made of.

use super::fields::Fields;
use super::header::{Header, Style};
use super::keys::HOUSEKEEPING;
use super::limits::{MAX_NAME_BYTES, too_long};
use super::pages::{is_page, is_readme};
use super::plain::other_language;
use super::reader::{Input, Reading};
use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::facts::field::{Field, Shape, Typing, inert};
use crate::facts::grants::{ToolNames, bare_name, is_run_together};
use crate::facts::{Coverage, Key, Kind, RoleId, Subject, Value};
use crate::text::{Flaw, Located, Spot};

impl Input<'_> {
    /// Reads a Markdown definition. `define` gives `None` for a file that is no agent.
    pub fn markdown(
        &self,
        define: impl FnOnce(Fields<'_>) -> Result<Option<Subject>, Flaw>,
    ) -> Result<Reading, Flaw> {
        let is_first_coverage = self.terms.coverage == Coverage::One;
        if !is_first_coverage && let Some(flaw) = other_language(self.text) {
            return Err(flaw);
        }
        let reader = self.claim.reader;
        let style = if reader.was_taken_as_forgiving && !self.terms.knows_every_skip {
            Style::Forgiving
        } else {
            reader.header.unwrap_or(Style::Strict)
        };
        let Some(header) = Header::read(self.text, style)? else {
            return Ok(Reading::note());
        };
        let (agent, misread) =
            Fields::read(self, &header.text, &header.root, Typing::Loose, define);
        // A header that is read line by line has none of YAML's finer points.
        let is_by_line = style == Style::FallsBackToLines && header.yaml_error.is_some();
        let unplain = if is_first_coverage || is_by_line {
            None
        } else {
            header.first_unplain()
        };
        let is_skipped_page = !is_first_coverage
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
        Ok(Reading {
            subjects: vec![agent],
            misread,
            ..Reading::default()
        })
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
        if !root.is_map() && !root.is_null() && self.terms.coverage > Coverage::One {
            return Err(Flaw::new(
                Spot::START,
                "the settings are not a map of keys",
                "put them between `{` and `}`",
            ));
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
        Ok(Reading {
            settings,
            misread,
            ..Reading::default()
        })
    }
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
        let mut facts = self.facts(
            client.agent_fields,
            if client.ignores_unknown_keys {
                HOUSEKEEPING
            } else {
                &[]
            },
        );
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

/// The entries of an agent's lists that do not do what they seem to.
fn caution_about_tools(agent: &mut Subject, names: &ToolNames) {
    let Some(Value::Tools(tools)) = agent.get(&Key::TOOLS) else {
        return;
    };
    let allowed = tools.allow.iter().map(|list| (list, "grants"));
    let mut cautions = Vec::new();
    for (list, verb) in allowed.chain([(&tools.deny, "denies")]) {
        for entry in list.iter() {
            let name = bare_name(entry);
            let (message, help) = if is_run_together(entry) {
                (
                    format!("the client takes `{entry}` for one name, so it {verb} nothing"),
                    "write a list with one name in each item".to_owned(),
                )
            } else if let Some(right) = (names.mend)(entry) {
                (
                    format!("the client does not know `{entry}`, so it {verb} nothing"),
                    format!("write `{right}`"),
                )
            } else if names.ignores_brackets && entry.ends_with(')') && !entry.ends_with("(*)") {
                (
                    format!(
                        "the client ignores the brackets in `{entry}`, so it {verb} all of {name}"
                    ),
                    format!(
                        "write `{name}`, and put the limit under `permissions` in the project's settings"
                    ),
                )
            } else {
                continue;
            };
            cautions.push((list.at, message, help));
        }
    }
    for (at, message, help) in cautions {
        agent.caution(Key::TOOLS, at, message, help);
    }
}
