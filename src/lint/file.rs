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
    /// `None` for a file that is evidently not meant as a definition, such as a README with no
    /// header. With `is_named`, someone asked for this very file, so it is always checked.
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
            let name = format!("name: {}", stem(found));
            linted.additions = Vec::from(["---", &name, "description: …", "---"].map(String::from));
            let message = "the file has no header that defines an agent, so the client skips it";
            linted.unreadable(Flaw::new(Spot::START, message, "open it with a header"));
        }
        if !flaws.iter().any(|flaw| flaw.over_limit)
            && let Ok(file) = Text::decode(bytes)
        {
            linted.check_text(found, &file, profile);
        }
        // What the client's reader refuses is reported too, unless a check of the fields already
        // gave an error on that line.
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
        for finding in &mut linted.findings {
            finding.role.clone_from(&role);
        }
        crate::report::quote_from(bytes, &mut linted.findings);
        Some(linted)
    }

    /// The line is not quoted, because a file that does not parse could have a secret anywhere.
    fn unreadable(&mut self, mut flaw: Flaw) {
        flaw.at = flaw.at.unquoted();
        let finding = Finding::from_flaw(Rule::DefinitionUnreadable, &self.path, flaw);
        self.findings.push(finding);
    }

    fn check_text(&mut self, found: &Found, text: &Text<'_>, profile: Profile) {
        let Some(style) = found.claim.reader.header else {
            if let Ok(root) = &toml::parse(text) {
                self.check_keys(&Document { found, text, root }, profile);
            }
            return;
        };
        let Ok(Some(header)) = Header::read(text, style) else {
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
            let help = "put the value in quotes; `--fix` does so for a description";
            self.report(Rule::YamlInvalid, error.at.unquoted(), &message, help);
        }
        if let Some((at, None)) = header.cut {
            let message =
                "this `---` ends the header, and the rest of it becomes part of the prompt";
            let help = "remove the dashes, or write them another way";
            self.report(Rule::YamlInvalid, at, message, help);
        }
        // As in `description: Fixes issue #12`.
        if let Some(node) = header.root.get("description")
            && matches!(node.value, Value::Bare(_))
            && let Some(after) = header.text.as_str().get(node.range.end..)
            && let Some(rest) = after.strip_prefix(" #")
            && rest.starts_with(char::is_alphanumeric)
        {
            let message = "YAML takes ` #` for a comment, so the description ends there";
            let at = document.spot(node);
            self.report(Rule::YamlInvalid, at, message, "put it in quotes");
        }
        self.check_keys(&document, profile);
        if let Err(limit) = text.check_markup() {
            return self.unreadable(limit);
        }
        let body = body::Body::read(text, header.body_start, profile == Profile::House);
        if let Some(at) = body.open_fence {
            let message =
                "this code fence is never closed, so the rest of the prompt reads as code";
            let help = "close it; a fence that holds another needs more backticks than that one";
            self.report(Rule::FenceUnclosed, at, message, help);
        }
        if profile == Profile::House {
            house::check(&document, &body, self);
        }
    }

    fn check_keys(&mut self, document: &Document<'_>, profile: Profile) {
        fields::check(document, profile, self);
        references::check(document, profile, self);
        if document.reader().lint.has_colours {
            self.colour = document.string("color").map(str::to_owned);
            let texts = ["name", "category", "description"].map(|key| document.string(key));
            self.fitting_colours = colour::fitting(texts.map(Option::unwrap_or_default));
        }
    }
}
