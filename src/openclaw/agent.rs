//! Translates one agent file into OpenClaw's terms.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::PREFIX;
use crate::clients::{self, openclaw::READER};
use crate::digest::Digest;
use crate::document::Node;
use crate::facts::Scope;
use crate::lint::Linted;
use crate::readers::header::{Header, Style};
use crate::readers::{Claim, Found};
use crate::report::Finding;
use crate::rules::Rule;
use crate::source::File;
use crate::text::Text;
use crate::trust::Profile;
use crate::writer::expand_home;

pub(super) const PROMPT_FILE: &str = "AGENTS.md";

pub(crate) struct Agent {
    /// With our prefix.
    pub id: String,
    /// Without the id, which the two shapes of configuration keep in different places.
    pub entry: Value,
    pub bindings: Vec<Value>,
    pub workspace: PathBuf,
    pub prompt: Vec<u8>,
    pub is_disabled: bool,
}

/// A file that matches the patterns, and what it gives.
pub(crate) struct AgentFile {
    pub path: PathBuf,
    pub digest: Digest,
    /// Kept so that the guard judges the very bytes that are provisioned.
    pub(super) bytes: Vec<u8>,
    /// Absent if the file is no agent, or too broken to name one.
    pub agent: Option<Agent>,
    pub findings: Vec<Finding>,
}

impl Agent {
    pub fn is_default(&self) -> bool {
        self.entry["default"] == true
    }
}

impl AgentFile {
    pub fn is_refused(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    /// The agent, if it is to be in the configuration.
    pub fn active(&self) -> Option<&Agent> {
        self.agent
            .as_ref()
            .filter(|agent| !agent.is_disabled && !self.is_refused())
    }

    pub fn shown(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    pub(super) fn refuse(&mut self, rule: Rule, message: String, help: &str) {
        self.findings.push(
            Finding::new(rule, message)
                .in_file(&self.shown())
                .help(help),
        );
    }

    pub(super) fn unread(path: PathBuf, problem: Finding) -> Self {
        Self {
            path,
            digest: Digest::of_bytes(b""),
            bytes: Vec::new(),
            agent: None,
            findings: vec![problem],
        }
    }

    pub fn read(path: PathBuf, bytes: Vec<u8>, workspace_base: &Path) -> Self {
        let found = found_at(&path.to_string_lossy(), &path);
        let mut file = Self {
            digest: Digest::of_text(&bytes),
            path,
            bytes,
            agent: None,
            findings: Vec::new(),
        };
        // An editor empties a file before it fills it, which must not read as "no agent here".
        if file.bytes.trim_ascii().is_empty() {
            file.refuse(
                Rule::DefinitionUnreadable,
                "the file is empty".to_owned(),
                "give it a header, or delete it",
            );
            return file;
        }
        let Some(linted) = Linted::check(
            &found,
            &file.bytes,
            Profile::Default,
            has_displaced_header(&file.bytes),
        ) else {
            return file;
        };
        file.findings = linted.findings;
        let text = Text::decode(&file.bytes).ok();
        let header = text
            .as_ref()
            .and_then(|text| Header::read(text, Style::Forgiving).ok()?);
        let Some((definition, header)) = linted.definition.zip(header) else {
            return file;
        };

        let (id, shown) = (&definition.name, file.shown());
        let mut complain = |at, message: &str, help: &str| {
            file.findings.push(
                Finding::new(Rule::FieldInvalid, message)
                    .at(&shown, at)
                    .help(help),
            )
        };
        // The repair of invalid YAML would make text of what is left, and drop the keys that are lost.
        let is_unclosed = |text: &str| {
            ["[]", "{}", "\"\"", "''"]
                .iter()
                .any(|pair| text.starts_with(&pair[..1]) && !text[1..].contains(&pair[1..]))
        };
        if let Some(error) = &header.yaml_error
            && header
                .root
                .pairs()
                .iter()
                .any(|(_, value)| value.text().is_some_and(is_unclosed))
        {
            complain(
                error.at.unquoted(),
                "a bracket or a quote is never closed, so the header seems cut off",
                "close it, or put the whole value in quotes",
            );
        }
        if id.len() > 60
            || id.starts_with('-')
            || !id.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
        {
            complain(
                id.at,
                "an id is up to 60 lower-case letters, digits and hyphens",
                "add or correct `id:`",
            );
            return file;
        }
        let named = definition.models();
        let models = [&named.primary].into_iter().chain(&named.fallbacks);
        for model in models.filter(|model| {
            !model.as_str().is_empty()
                && (!model.as_str().contains('/') || model.as_str().contains("${"))
        }) {
            complain(
                model.at,
                "a model is written `provider/model`",
                "add its provider, as in `anthropic/claude-opus-4-7`",
            );
        }
        let bindings = header.root.get("bindings").map_or(&[][..], Node::items);
        let mut routes = Vec::new();
        for binding in bindings {
            match route(binding) {
                Some(route) => routes
                    .push(json!({ "agentId": format!("{PREFIX}{}", id.value), "match": route })),
                None => complain(
                    header.text.spot(binding.range.clone()),
                    "a binding needs `match.channel`, and a `kind` for its peer",
                    "add it",
                ),
            }
        }
        let folder = file.path.parent().unwrap_or(Path::new("/"));
        let workspace: PathBuf = match header.root.get("workspace").and_then(Node::text) {
            Some(stated) => folder.join(expand_home(stated)).components().collect(),
            None if found.file.name().eq_ignore_ascii_case(PROMPT_FILE) => folder.to_owned(),
            None => workspace_base.join(&id.value),
        };
        let body =
            &file.bytes[crate::text::FileOffsets::detect(&file.bytes).find(header.body_start)..];
        file.agent = Some(Agent {
            id: format!("{PREFIX}{}", id.value),
            entry: entry(&header.root, id, &workspace),
            bindings: routes,
            workspace,
            prompt: body[body
                .iter()
                .take_while(|byte| b"\r\n".contains(byte))
                .count()..]
                .to_owned(),
            is_disabled: definition.is_disabled,
        });
        file
    }
}

/// Whether a file with no header at its top still looks like an agent, as after a merge conflict.
fn has_displaced_header(bytes: &[u8]) -> bool {
    let lines = bytes
        .split(|byte| *byte == b'\n')
        .take(40)
        .take_while(|line| !line.starts_with(b"```"));
    !bytes.starts_with(b"---")
        && lines
            .into_iter()
            .any(|line| line.starts_with(b"description:") || line.starts_with(b"<<<<<<<"))
}

/// `shown` decides the default id, so it must hold the folder of an `AGENTS.md`.
pub(super) fn found_at(shown: &str, location: &Path) -> Found {
    let shown = shown.replace(std::path::MAIN_SEPARATOR, "/");
    let stem = || {
        location
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let claim = clients::claim(&shown).filter(|claim| claim.is_by(&READER));
    Found {
        claim: claim.unwrap_or_else(|| Claim::definition(&READER, Scope::TOP, &stem())),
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

fn entry(header: &Node<'_>, id: &str, workspace: &Path) -> Value {
    let mut entry = Map::from_iter([
        ("name".to_owned(), id.into()),
        ("workspace".to_owned(), workspace.to_string_lossy().into()),
    ]);
    for key in ["name", "description", "model", "tools", "sandbox"] {
        entry.extend(
            header
                .get(key)
                .filter(|value| !value.is_null())
                .map(|value| (key.to_owned(), as_strings(value))),
        );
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
