//! Runs every check on one file.

use super::document::{Document, is_about_agents, stem};
use super::linted::Linted;
use super::{body, colour, fields, house, references};
use crate::document::{Value, toml};
use crate::facts::Subject;
use crate::readers::header::Header;
use crate::readers::{Found, ReadOptions};
use crate::report::Finding;
use crate::rules::Rule;
use crate::text::{Flaw, Spot, Text};
use crate::trust::Profile;

impl Linted {
    /// `None` for a file that is evidently not meant as a definition.
    pub fn check(found: &Found, bytes: &[u8], profile: Profile, is_named: bool) -> Option<Self> {
        let path = found.file.path.clone();
        let (definition, flaws) = found.inspect(bytes, ReadOptions::as_the_client());
        let mut linted = Self {
            path,
            definition,
            ..Self::default()
        };
        if linted.definition.is_none() && flaws.is_empty() {
            if !is_named && is_about_agents(found) {
                return None;
            }
            linted.additions = vec![
                "---".to_owned(),
                format!("name: {}", stem(found)),
                "description: …".to_owned(),
                "---".to_owned(),
            ];
            linted.unreadable(Flaw::new(
                Spot::START,
                "the file has no header that defines an agent, so the client skips it",
                "open it with a header",
            ));
        }
        if let Some(file) = Text::decode(bytes)
            .ok()
            .filter(|_| !flaws.iter().any(|flaw| flaw.over_limit))
        {
            linted.check_text(found, &file, profile);
        }
        // The client's own reader has the last word, where the field checks have not already
        // spoken.
        for flaw in flaws {
            let is_said = |finding: &Finding| {
                finding.is_error()
                    && finding.line == Some(flaw.at.line)
                    && matches!(
                        finding.rule,
                        Rule::FieldMissing | Rule::FieldInvalid | Rule::FieldIgnored
                    )
            };
            if !linted.findings.iter().any(is_said) {
                linted.unreadable(flaw);
            }
        }
        let role = linted.definition.as_ref().map(Subject::label);
        linted
            .findings
            .iter_mut()
            .for_each(|finding| finding.role.clone_from(&role));
        crate::report::quote_from(bytes, &mut linted.findings);
        Some(linted)
    }

    fn unreadable(&mut self, flaw: Flaw) {
        self.findings.push(Finding::from_flaw(
            Rule::DefinitionUnreadable,
            &self.path,
            Flaw {
                at: flaw.at.unquoted(),
                ..flaw
            },
        ));
    }

    fn check_text(&mut self, found: &Found, file: &Text<'_>, profile: Profile) {
        let Some(style) = found.claim.reader.header else {
            if let Ok(root) = toml::parse(file) {
                self.check_keys(
                    &Document {
                        found,
                        text: file,
                        root: &root,
                    },
                    profile,
                );
            }
            return;
        };
        let Ok(Some(header)) = Header::read(file, style) else {
            return;
        };
        let document = Document {
            found,
            text: &header.text,
            root: &header.root,
        };
        if let Some(error) = &header.yaml_error {
            let message = format!(
                "the header is not valid YAML, though this client repairs it: {}",
                error.message
            );
            self.findings.push(
                Finding::new(Rule::YamlInvalid, message)
                    .at(&self.path, error.at.unquoted())
                    .help("put the value in quotes; `--fix` does so for a description"),
            );
        }
        if let Some((at, None)) = header.cut {
            let finding = Finding::new(
                Rule::YamlInvalid,
                "this `---` ends the header, and the rest of it becomes part of the prompt",
            );
            self.findings.push(
                finding
                    .at(&self.path, at)
                    .help("remove the dashes, or write them another way"),
            );
        }
        let description = header
            .root
            .get("description")
            .filter(|node| matches!(node.value, Value::Bare(_)));
        if let Some(node) = description
            && let Some(rest) = header
                .text
                .as_str()
                .get(node.range.end..)
                .and_then(|rest| rest.strip_prefix(" #"))
            && rest.starts_with(char::is_alphanumeric)
        {
            let (message, help) = (
                "YAML takes ` #` for a comment, so the description ends there",
                "put it in quotes",
            );
            self.findings
                .push(document.finding(Rule::YamlInvalid, Some(node), message, help));
        }
        self.check_keys(&document, profile);
        if let Err(limit) = file.check_markup() {
            return self.unreadable(limit);
        }
        let body = body::Body::read(file, header.body_start, profile == Profile::House);
        self.findings.extend(body.unclosed_fence(&self.path));
        if profile == Profile::House {
            house::check(&document, &body, self);
        }
    }

    fn check_keys(&mut self, document: &Document<'_>, profile: Profile) {
        fields::check(document, profile, self);
        references::check(document, profile, self);
        if document.reader().lint.has_colours {
            self.colour = document.string("color").map(str::to_owned);
            self.fitting_colours = colour::fitting(
                ["name", "category", "description"]
                    .map(|key| document.string(key).unwrap_or_default()),
            );
        }
    }
}
