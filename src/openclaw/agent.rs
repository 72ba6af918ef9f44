//! Translates one agent file into OpenClaw's terms.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::PREFIX;
use super::config::Entry;
use crate::clients::{self, openclaw::READER};
use crate::document::Node;
use crate::facts::Scope;
use crate::lint::Linted;
use crate::readers::header::{Header, Style};
use crate::readers::{Claim, Found};
use crate::report::Finding;
use crate::rules::Rule;
use crate::source::{File, read_file_within_limit};
use crate::text::{FileOffsets, Text};
use crate::trust::Profile;
use crate::writer::expand_home;

pub(super) const PROMPT_FILE: &str = "AGENTS.md";

pub(crate) struct Agent {
    /// With the prefix, as in `cn_reviewer`.
    pub id: String,
    pub entry: Entry,
    pub workspace: PathBuf,
    pub prompt: Vec<u8>,
    pub is_disabled: bool,
}

/// A file that matches the patterns, and what it gives.
#[derive(Default)]
pub(crate) struct AgentFile {
    pub path: PathBuf,
    /// Kept so that the guard judges the very bytes that are provisioned.
    pub(super) bytes: Vec<u8>,
    /// Absent if the file is no agent, or too broken to name one.
    pub agent: Option<Agent>,
    pub findings: Vec<Finding>,
}

impl AgentFile {
    pub fn is_refused(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    /// Whether the file defines an agent, or is a broken attempt at one. An `AGENTS.md` of plain
    /// prose is neither.
    pub fn is_definition(&self) -> bool {
        self.agent.is_some() || self.is_refused()
    }

    /// The agent, unless its header says `disabled: true`.
    pub fn enabled(&self) -> Option<&Agent> {
        self.agent.as_ref().filter(|agent| !agent.is_disabled)
    }

    /// The agent, if it is to be in the configuration.
    pub fn active(&self) -> Option<&Agent> {
        self.enabled().filter(|_| !self.is_refused())
    }

    pub fn shown(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    pub(super) fn refuse(&mut self, rule: Rule, message: impl Into<String>, help: &str) {
        let finding = Finding::new(rule, message).in_file(&self.shown());
        self.findings.push(finding.help(help));
    }

    /// A file that cannot be read is refused, like one with a broken header.
    pub(super) fn read(path: &Path, workspace_base: &Path) -> Self {
        let mut file = Self {
            path: path.to_owned(),
            ..Self::default()
        };
        let on_disk = File::on_disk(file.shown(), path.to_owned());
        if let Err(problem) = read_file_within_limit(&on_disk, &mut file.bytes) {
            file.bytes = Vec::new();
            file.findings.push(*problem);
        } else if file.bytes.trim_ascii().is_empty() {
            // An editor empties a file before it fills it, which must not read as "no agent here".
            let help = "give it a header, or delete it";
            file.refuse(Rule::DefinitionUnreadable, "the file is empty", help);
        } else {
            file.agent = file.translate(workspace_base);
        }
        file
    }

    /// Lints the file, and gives its agent if the header has a usable id. The agent of a file with
    /// other errors is still given, so that a sync knows which entry to keep.
    fn translate(&mut self, workspace_base: &Path) -> Option<Agent> {
        let shown = self.shown();
        let found = found_at(&shown, &self.path);
        let needs_header = has_displaced_header(&self.bytes);
        let linted = Linted::check(&found, &self.bytes, Profile::Default, needs_header)?;
        self.findings = linted.findings;
        let definition = linted.definition?;
        let text = Text::decode(&self.bytes).ok()?;
        let header = Header::read(&text, Style::Forgiving).ok()??;

        let mut complain = |at, message: &str, help: &str| {
            let finding = Finding::new(Rule::FieldInvalid, message).at(&shown, at);
            self.findings.push(finding.help(help));
        };
        // The repair of invalid YAML would make text of what is left, and drop the keys that are lost.
        if let Some(error) = &header.yaml_error
            && has_unclosed_value(&header.root)
        {
            complain(
                error.at.unquoted(),
                "a bracket or a quote is never closed, so the header seems cut off",
                "close it, or put the whole value in quotes",
            );
        }
        let name = &definition.name;
        let is_allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-');
        if name.len() > 60 || name.starts_with('-') || !name.chars().all(is_allowed) {
            let message = "an id is up to 60 lower-case letters, digits and hyphens";
            complain(name.at, message, "add or correct `id:`");
            return None;
        }
        let id = format!("{PREFIX}{}", name.value);
        let models = definition.models();
        for model in [&models.primary].into_iter().chain(&models.fallbacks) {
            let written = model.as_str();
            if !written.is_empty() && (!written.contains('/') || written.contains("${")) {
                let help = "add its provider, as in `anthropic/claude-opus-4-7`";
                complain(model.at, "a model is written `provider/model`", help);
            }
        }
        let mut bindings = Vec::new();
        for binding in header.root.get("bindings").map_or(&[][..], Node::items) {
            if let Some(route) = route(binding) {
                bindings.push(json!({ "agentId": id, "match": route }));
            } else {
                let message = "a binding needs `match.channel`, and a `kind` for its peer";
                complain(header.text.spot(binding.range.clone()), message, "add it");
            }
        }
        let folder = self.path.parent().unwrap_or(Path::new("/"));
        let workspace: PathBuf = match header.root.get("workspace").and_then(Node::text) {
            Some(stated) => folder.join(expand_home(stated)).components().collect(),
            None if found.file.name().eq_ignore_ascii_case(PROMPT_FILE) => folder.to_owned(),
            None => workspace_base.join(&name.value),
        };
        let fields = entry_fields(&header.root, name, &workspace);
        let body = &self.bytes[FileOffsets::detect(&self.bytes).find(header.body_start)..];
        let leading_line_ends = body.iter().take_while(|byte| b"\r\n".contains(byte));
        Some(Agent {
            id,
            entry: Entry { fields, bindings },
            workspace,
            prompt: body[leading_line_ends.count()..].to_owned(),
            is_disabled: definition.is_disabled,
        })
    }
}

/// Whether a value opens a bracket or a quote and never closes it, as `tools: [read, wri` does.
fn has_unclosed_value(header: &Node<'_>) -> bool {
    let pairs = [('[', ']'), ('{', '}'), ('"', '"'), ('\'', '\'')];
    let mut values = header.pairs().iter().filter_map(|(_, value)| value.text());
    values.any(|text| {
        let is_unclosed = |(open, close)| text.starts_with(open) && !text[1..].contains(close);
        pairs.into_iter().any(is_unclosed)
    })
}

/// Whether a file with no header at its top still looks like an agent, as after a merge conflict.
fn has_displaced_header(bytes: &[u8]) -> bool {
    let mut top = bytes
        .split(|byte| *byte == b'\n')
        .take(40)
        .take_while(|line| !line.starts_with(b"```"));
    !bytes.starts_with(b"---")
        && top.any(|line| line.starts_with(b"description:") || line.starts_with(b"<<<<<<<"))
}

/// `shown` decides the default id, so it must hold the folder of an `AGENTS.md`.
pub(super) fn found_at(shown: &str, location: &Path) -> Found {
    let shown = shown.replace(std::path::MAIN_SEPARATOR, "/");
    let stem = location.file_stem().unwrap_or_default().to_string_lossy();
    let claim = clients::claim(&shown).filter(|claim| claim.is_by(&READER));
    Found {
        claim: claim.unwrap_or_else(|| Claim::definition(&READER, Scope::TOP, &stem)),
        file: File::on_disk(shown, location.to_owned()),
    }
}

/// Every scalar as text, since an id such as `-100123` or `007` is no number. Empty keys are left
/// out.
fn as_strings(node: &Node<'_>) -> Value {
    match node.text() {
        Some(text) => text.trim().into(),
        None if node.is_list() => node
            .items()
            .iter()
            .filter(|item| !item.is_null())
            .map(as_strings)
            .collect(),
        None => node
            .entries()
            .into_iter()
            .filter(|(.., value)| !value.is_null())
            .map(|(name, _, value)| (name, as_strings(value)))
            .collect(),
    }
}

/// The agent's object in the configuration. Its `name` is the id unless the header states one.
fn entry_fields(header: &Node<'_>, id: &str, workspace: &Path) -> Value {
    let mut entry = Map::from_iter([
        ("name".to_owned(), id.into()),
        ("workspace".to_owned(), workspace.to_string_lossy().into()),
    ]);
    for key in ["name", "description", "model", "tools", "sandbox"] {
        if let Some(value) = header.get(key)
            && !value.is_null()
        {
            entry.insert(key.to_owned(), as_strings(value));
        }
    }
    if let Some(model) = entry.get_mut("model").filter(|model| model.is_string()) {
        *model = json!({ "primary": model });
    }
    if header.get("default").and_then(Node::flag) == Some(true) {
        entry.insert("default".to_owned(), true.into());
    }
    let mut entry = Value::Object(entry);
    keep_literal(&mut entry);
    entry
}

/// OpenClaw expands `${VAR}`, by which an agent file could read a secret or slip a tool past the
/// guard.
fn keep_literal(value: &mut Value) {
    match value {
        Value::String(text) if text.contains("${") => *text = text.replace("${", "$${"),
        Value::Array(items) => items.iter_mut().for_each(keep_literal),
        Value::Object(fields) => {
            fields.remove("$include");
            fields.values_mut().for_each(keep_literal);
        }
        _ => {}
    }
}

/// OpenClaw now says `channel` for `provider`, and `direct` for `dm`.
fn route(binding: &Node<'_>) -> Option<Value> {
    let mut route = as_strings(binding.get("match")?);
    let fields = route.as_object_mut()?;
    let channel = fields.remove("channel").or(fields.remove("provider"))?;
    fields.insert("channel".to_owned(), channel);
    if let Some(peer) = fields.get_mut("peer") {
        let kind = peer.get_mut("kind")?;
        if kind == "dm" {
            *kind = "direct".into();
        }
    }
    Some(route)
}
