//! Lints agent definitions: what the client needs, and optionally a house style.

mod body;
pub(crate) mod colour;
pub(crate) mod fields;
pub(crate) mod fix;
mod house;
mod namesakes;
mod references;
pub(crate) mod select;

use serde::Serialize;

use crate::document::{Node, Value, toml};
use crate::error::Result;
use crate::facts::Subject;
use crate::readers::header::Header;
use crate::readers::{Found, Purpose, Reader, Terms};
use crate::report::{Finding, Partial, Rule};
use crate::source::Source;
use crate::text::{Flaw, Spot, Text};
use crate::trust::Profile;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Compliant,
    MissingColor,
    InvalidColor,
    Other,
}

/// What the linter makes of one file.
#[derive(Default)]
pub(crate) struct Linted {
    pub path: String,
    pub definition: Option<Subject>,
    pub colour: Option<String>,
    /// Several where keywords tie, and none where there are none.
    pub fitting_colours: Vec<&'static str>,
    /// Exact lines that the file lacks.
    pub additions: Vec<String>,
    pub findings: Vec<Finding>,
    /// The skills that it preloads.
    skills: Vec<crate::text::Located<String>>,
}

/// A definition's keys, and the text that their places refer to.
struct Document<'a> {
    found: &'a Found,
    text: &'a Text<'a>,
    root: &'a Node<'a>,
}

impl Document<'_> {
    fn finding(
        &self,
        rule: Rule,
        node: Option<&Node<'_>>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Finding {
        // Hooks and servers, which hold secrets, are maps and lists.
        let spot = |node: &Node<'_>| {
            if node.text().is_some() {
                self.text.spot(node.range.clone())
            } else {
                self.text.spot(node.range.clone()).unquoted()
            }
        };
        Finding::new(rule, message).at(&self.found.file.path, node.map_or(Spot::START, spot)).help(help)
    }

    fn string(&self, key: &str) -> Option<&str> {
        self.root.get(key)?.text()
    }

    fn reader(&self) -> &'static Reader {
        self.found.claim.reader
    }
}

impl Linted {
    /// `None` for a file that is evidently not meant as a definition.
    pub fn of(found: &Found, bytes: &[u8], profile: Profile, is_named: bool) -> Option<Self> {
        let path = found.file.path.clone();
        let (definition, flaws) = found.inspect(bytes, Terms::of_the_client());
        let mut linted = Self { path, definition, ..Self::default() };
        if linted.definition.is_none() && flaws.is_empty() {
            if !is_named && select::is_about_agents(found) {
                return None;
            }
            linted.additions = vec![
                "---".to_owned(),
                format!("name: {}", select::stem(found)),
                "description: …".to_owned(),
                "---".to_owned(),
            ];
            linted.unreadable(Flaw::new(
                Spot::START,
                "the file has no header that defines an agent, so the client skips it",
                "open it with a header",
            ));
        }
        if let Some(file) = Text::decode(bytes).ok().filter(|_| !flaws.iter().any(|flaw| flaw.over_limit)) {
            linted.check_text(found, &file, profile);
        }
        // The client's own reader has the last word, where the field checks have not already spoken.
        for flaw in flaws {
            let is_said = |finding: &Finding| {
                finding.is_error()
                    && finding.line == Some(flaw.at.line)
                    && matches!(finding.rule, Rule::FieldMissing | Rule::FieldInvalid | Rule::FieldIgnored)
            };
            if !linted.findings.iter().any(is_said) {
                linted.unreadable(flaw);
            }
        }
        let role = linted.definition.as_ref().map(Subject::label);
        linted.findings.iter_mut().for_each(|finding| finding.role.clone_from(&role));
        crate::report::quote_from(bytes, &mut linted.findings);
        Some(linted)
    }

    /// For a file whose bytes could not be had.
    pub fn unread(problem: Finding) -> Self {
        Self { path: problem.path.clone().unwrap_or_default(), findings: vec![problem], ..Self::default() }
    }

    fn unreadable(&mut self, flaw: Flaw) {
        self.findings.push(Finding::from_flaw(
            Rule::DefinitionUnreadable,
            &self.path,
            Flaw { at: flaw.at.unquoted(), ..flaw },
        ));
    }

    fn check_text(&mut self, found: &Found, file: &Text<'_>, profile: Profile) {
        let Some(style) = found.claim.reader.header else {
            if let Ok(root) = toml::parse(file) {
                self.check_keys(&Document { found, text: file, root: &root }, profile);
            }
            return;
        };
        let Ok(Some(header)) = Header::read(file, style) else { return };
        let document = Document { found, text: &header.text, root: &header.root };
        if let Some(error) = &header.yaml_error {
            let message = format!("the header is not valid YAML, though this client repairs it: {}", error.message);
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
            self.findings.push(finding.at(&self.path, at).help("remove the dashes, or write them another way"));
        }
        let description = header.root.get("description").filter(|node| matches!(node.value, Value::Bare(_)));
        if let Some(node) = description
            && let Some(rest) = header.text.as_str().get(node.range.end..).and_then(|rest| rest.strip_prefix(" #"))
            && rest.starts_with(char::is_alphanumeric)
        {
            let (message, help) = ("YAML takes ` #` for a comment, so the description ends there", "put it in quotes");
            self.findings.push(document.finding(Rule::YamlInvalid, Some(node), message, help));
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
                ["name", "category", "description"].map(|key| document.string(key).unwrap_or_default()),
            );
        }
    }

    pub fn status(&self) -> Status {
        let has = |rule| self.findings.iter().any(|finding| finding.rule == rule && finding.is_error());
        match self.findings.iter().any(Finding::is_error) {
            false => Status::Compliant,
            true if has(Rule::ColorMissing) => Status::MissingColor,
            true if has(Rule::ColorInvalid) => Status::InvalidColor,
            true => Status::Other,
        }
    }

    pub fn recommended_colour(&self) -> Option<&'static str> {
        <[_; 1]>::try_from(&self.fitting_colours[..]).ok().map(|[only]| only)
    }
}

/// Lints each definition among `files`, as the policy's `lint` asks of every check.
pub(crate) fn in_tree(source: &Source<'_>, files: &[Found], profile: Profile) -> Result<Partial<Vec<Finding>>> {
    let definitions: Vec<&Found> = files.iter().filter(|found| found.claim.purpose == Purpose::Definition).collect();
    let linted = source.read_each(&definitions, |found, bytes| Linted::of(found, bytes, profile, false))?;
    // The guard reports unreadable files itself, and knows which of them were signed so.
    let findings = |linted: Vec<Option<Linted>>| {
        let all = linted.into_iter().flatten().flat_map(|linted| linted.findings);
        all.filter(|finding| finding.rule != Rule::DefinitionUnreadable).collect()
    };
    Ok(linted.map(findings))
}
