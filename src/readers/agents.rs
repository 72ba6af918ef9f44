//! The steps that a client's `read` function is made of.

use super::fields::Fields;
use super::header::{Header, Style};
use super::keys::HOUSEKEEPING;
use super::limits::{MAX_NAME_BYTES, too_long};
use super::pages::{is_page, is_readme};
use super::plain::other_language;
use super::reader::{Input, Reading};
use crate::document::Node;
use crate::facts::field::{Field, Shape, Typing, inert};
use crate::facts::{Coverage, Key, Kind, RoleId, Subject};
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
        let style = self.claim.reader.header.unwrap_or(Style::Strict);
        let Some(header) = Header::read(self.text, style)? else {
            return Ok(Reading::note());
        };
        let (agent, misread) =
            Fields::read(self, &header.text, &header.root, Typing::Loose, define);
        let unplain = if is_first_coverage {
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
            agents: vec![agent],
            misread,
            ..Reading::default()
        })
    }

    /// Reads the client's main file of settings.
    pub fn settings(&self, root: &Node<'_>) -> Result<Reading, Flaw> {
        self.settings_by(root, self.claim.reader.setting_fields)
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
        let (settings, mut misread) =
            Fields::read(self, self.text, root, Typing::Strict, |fields| {
                fields.facts(table, &free)
            });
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
        Ok(Subject {
            client: Some(client),
            scope: claim.scope.clone(),
            ..Subject::new(Kind::Agent, name, self.input.path, facts)
        })
    }
}
