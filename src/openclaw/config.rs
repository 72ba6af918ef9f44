//! `openclaw.json`: what it holds, and the edits that change only what is ours.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::PREFIX;
use super::json_edit::{self, Fate};
use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::error::{Error, Result};
use crate::source::{read_if_present, read_named_file};
use crate::text::{Text, splice};

const INCLUDE: &str = "$include";
/// The keys that a sync reads or writes.
const EDITED: [&[&str]; 4] = [
    &["agents", "entries"],
    &["agents", "list"],
    &["agents", "ownership"],
    &["bindings"],
];

/// An agent as the configuration has it, or should.
#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    /// Null where only bindings name the agent. The id is not among the fields, because
    /// `agents.entries` has it as the key and `agents.list` as a field.
    pub fields: Value,
    pub bindings: Vec<Value>,
}

impl Entry {
    pub fn is_default(&self) -> bool {
        self.fields["default"] == true
    }

    pub fn model(&self) -> Option<String> {
        self.fields["model"]["primary"].as_str().map(str::to_owned)
    }
}

pub(super) struct Config {
    path: PathBuf,
    /// Absent if there is no file yet.
    pub original: Option<Vec<u8>>,
    pub bytes: Vec<u8>,
    /// All agents by id: the user's own, and those that a sync made.
    pub agents: BTreeMap<String, Entry>,
    pub has_ownership: bool,
    /// The agents are in the array `agents.list`, and not in the object `agents.entries`.
    uses_list: bool,
}

fn with_root<T>(
    path: &Path,
    bytes: &[u8],
    read: impl FnOnce(&Text<'_>, &Node<'_>) -> Result<T>,
) -> Result<T> {
    let unreadable = |flaw| Error::of_flaw(path, flaw);
    let text = Text::decode(bytes).map_err(unreadable)?;
    let root = json::parse(&text, Dialect::Relaxed).map_err(unreadable)?;
    read(&text, &root)
}

fn at<'a>(root: &'a Node<'a>, keys: &[&str]) -> Option<&'a Node<'a>> {
    keys.iter().try_fold(root, |node, key| node.get(key))
}

fn agent_of<'a>(binding: &'a Node<'_>) -> Option<&'a str> {
    binding.get("agentId")?.text()
}

impl Config {
    /// The old plugin's settings, in either place that it kept them.
    pub fn plugin_block(path: &Path) -> Result<Option<Value>> {
        let bytes = read_if_present(path)?.unwrap_or_default();
        if memchr::memmem::find(&bytes, b"canonical-agents").is_none() {
            return Ok(None);
        }
        with_root(path, &bytes, |_, root| {
            let block = at(root, &["plugins", "canonical-agents"])
                .or_else(|| at(root, &["plugins", "entries", "canonical-agents", "config"]));
            Ok(block.map(Node::to_json))
        })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let original = read_if_present(path)?;
        let bytes = original.clone().unwrap_or_else(|| b"{}\n".to_vec());
        with_root(path, &bytes, |_, root| {
            let refuse = |reason: &str| {
                Err(Error::io("edit", path, reason)
                    .with_help("run `openclaw config validate`, and correct it"))
            };
            let [entries, list, ownership, bindings] = EDITED.map(|keys| at(root, keys));
            refuse_includes(path, root)?;
            let mut objects = [Some(root), root.get("agents"), entries]
                .into_iter()
                .flatten();
            let mut arrays = [list, bindings].into_iter().flatten();
            if !objects.all(Node::is_map) || !arrays.all(Node::is_list) {
                return refuse(
                    "it, `agents` and `agents.entries` must be objects, and `agents.list` and `bindings` arrays",
                );
            }
            if entries.is_some() && list.is_some() {
                return refuse("it has both `agents.entries` and `agents.list`");
            }
            let mut agents: BTreeMap<String, Entry> = BTreeMap::new();
            for (id, _, entry) in entries.map(Node::entries).unwrap_or_default() {
                agents.entry(id.to_owned()).or_default().fields = entry.to_json();
            }
            for entry in list.map_or(&[][..], Node::items) {
                if let Some(id) = entry.get("id").and_then(Node::text)
                    && let Value::Object(mut fields) = entry.to_json()
                {
                    fields.remove("id");
                    agents.entry(id.to_owned()).or_default().fields = fields.into();
                }
            }
            for binding in bindings.map_or(&[][..], Node::items) {
                if let Some(id) = agent_of(binding) {
                    let agent = agents.entry(id.to_owned()).or_default();
                    agent.bindings.push(binding.to_json());
                }
            }
            Ok(Self {
                path: path.to_owned(),
                original,
                bytes: bytes.clone(),
                agents,
                has_ownership: ownership.is_some(),
                uses_list: list.is_some(),
            })
        })
    }

    /// The agents that have an entry, without those that only a binding names.
    pub fn defined(&self) -> impl Iterator<Item = (&String, &Entry)> {
        self.agents
            .iter()
            .filter(|(_, entry)| !entry.fields.is_null())
    }

    /// The ids that a sync manages, such as `cn_reviewer`.
    pub fn ours(&self) -> impl Iterator<Item = &String> {
        self.agents.keys().filter(|id| id.starts_with(PREFIX))
    }

    /// Sets each agent, or removes it where there is no entry.
    pub fn update(&mut self, changes: &BTreeMap<String, Option<Entry>>) -> Result<()> {
        let nothing = Entry::default();
        let (mut fields, mut bindings) = (BTreeMap::new(), BTreeMap::new());
        for (id, change) in changes {
            let old = self.agents.get(id).unwrap_or(&nothing);
            let new = change.as_ref().unwrap_or(&nothing);
            if old.fields != new.fields {
                fields.insert(id.as_str(), &new.fields);
            }
            if old.bindings != new.bindings {
                bindings.insert(id.as_str(), &new.bindings[..]);
            }
        }
        if !fields.is_empty() {
            self.update_entries(&fields)?;
        }
        if !bindings.is_empty() {
            self.update_bindings(&bindings)?;
        }
        for (id, entry) in changes {
            match entry {
                Some(entry) => self.agents.insert(id.clone(), entry.clone()),
                None => self.agents.remove(id),
            };
        }
        Ok(())
    }

    /// Removes the bindings that these agents have, and adds their new ones at the end.
    fn update_bindings(&mut self, changes: &BTreeMap<&str, &[Value]>) -> Result<()> {
        let bindings = changes.values().copied().flatten();
        let added = bindings.map(|binding| (None, binding.clone())).collect();
        let fate = |_: Option<&str>, binding: &Node<'_>| match agent_of(binding) {
            Some(id) if changes.contains_key(id) => Fate::Remove,
            _ => Fate::Keep,
        };
        self.ensure(&[], "bindings", json!([]))?;
        self.edit(&["bindings"], fate, added)
    }

    /// Replaces each agent's fields where they stand, or adds them at the end. Null removes them.
    fn update_entries(&mut self, changes: &BTreeMap<&str, &Value>) -> Result<()> {
        let uses_list = self.uses_list;
        let written = |id: &str| {
            let mut fields = changes[id].as_object()?.clone();
            if uses_list {
                fields.insert("id".to_owned(), id.into());
            }
            Some(Value::Object(fields))
        };
        let mut added = Vec::new();
        for &id in changes.keys() {
            let is_new = self.agents.get(id).is_none_or(|old| old.fields.is_null());
            if is_new && let Some(fields) = written(id) {
                let key = if uses_list { None } else { Some(id.to_owned()) };
                added.push((key, fields));
            }
        }
        let (key, empty) = if uses_list {
            ("list", json!([]))
        } else {
            ("entries", json!({}))
        };
        self.ensure(&[], "agents", json!({}))?;
        self.ensure(&["agents"], key, empty)?;
        let mut seen = HashSet::new();
        let fate = |key: Option<&str>, entry: &Node<'_>| {
            let id = key.or_else(|| entry.get("id")?.text());
            let Some(id) = id.filter(|id| changes.contains_key(id)) else {
                return Fate::Keep;
            };
            match written(id) {
                // Of two entries with one id, only the first stays.
                Some(fields) if seen.insert(id.to_owned()) => Fate::Replace(fields),
                _ => Fate::Remove,
            }
        };
        self.edit(&["agents", key], fate, added)
    }

    /// Sets `agents.ownership` to "explicit", or removes the key.
    pub fn set_ownership(&mut self, is_explicit: bool) -> Result<()> {
        self.has_ownership = is_explicit;
        if is_explicit {
            return self.ensure(&["agents"], "ownership", "explicit".into());
        }
        let fate = |key: Option<&str>, _: &Node<'_>| match key {
            Some("ownership") => Fate::Remove,
            _ => Fate::Keep,
        };
        self.edit(&["agents"], fate, Vec::new())
    }

    /// Adds `key` to the object at `parent`, unless the key is there.
    fn ensure(&mut self, parent: &[&str], key: &str, value: Value) -> Result<()> {
        let keys = [parent, &[key]].concat();
        let has_key = |_: &Text<'_>, root: &Node<'_>| Ok(at(root, &keys).is_some());
        if with_root(&self.path, &self.bytes, has_key)? {
            return Ok(());
        }
        let added = vec![(Some(key.to_owned()), value)];
        self.edit(parent, |_, _| Fate::Keep, added)
    }

    /// Applies [`json_edit::edit`] to the object or array at `keys`, if there is one.
    fn edit(
        &mut self,
        keys: &[&str],
        fate: impl FnMut(Option<&str>, &Node<'_>) -> Fate,
        added: Vec<(Option<String>, Value)>,
    ) -> Result<()> {
        self.bytes = with_root(&self.path, &self.bytes, |text, root| {
            let edits =
                at(root, keys).map(|node| json_edit::edit(text.as_str(), node, fate, added));
            Ok(splice(&self.bytes, edits.unwrap_or_default()))
        })?;
        Ok(())
    }

    /// Reads the edited text back, so that a slip in editing never reaches the disk.
    pub fn confirm(&self) -> Result<()> {
        with_root(&self.path, &self.bytes, |_, _| Ok(()))
    }
}

/// A key of ours beside an include would replace or double what the included file says.
fn refuse_includes(path: &Path, root: &Node<'_>) -> Result<()> {
    for keys in EDITED {
        if let Some(file) = included_source(path, root, keys, 0)? {
            let reason = format!(
                "`{}` comes from the $include of {}, which cannot be edited safely",
                keys.join("."),
                file.display()
            );
            let help = "move that key into the main file; other includes can stay";
            return Err(Error::io("edit", path, reason).with_help(help));
        }
    }
    Ok(())
}

/// The included file that has a say in the value at `keys` under `node`.
fn included_source(
    path: &Path,
    node: &Node<'_>,
    keys: &[&str],
    depth: usize,
) -> Result<Option<PathBuf>> {
    let beside = |name: &Node<'_>| path.with_file_name(name.text().unwrap_or_default());
    for name in node.get(INCLUDE).map_or(&[][..], Node::items_or_itself) {
        let file = beside(name);
        let has_a_say = |_: &Text<'_>, root: &Node<'_>| {
            let has_keys = at(root, keys).is_some();
            Ok(has_keys || included_source(&file, root, keys, depth + 1)?.is_some())
        };
        if depth > 10 || with_root(&file, &read_named_file(&file)?, has_a_say)? {
            return Ok(Some(file));
        }
    }
    if let Some((key, rest)) = keys.split_first() {
        return match node.get(key) {
            Some(inner) => included_source(path, inner, rest, depth),
            None => Ok(None),
        };
    }
    // An included member, as in `"helper": { "$include": "helper.json" }`, could be a default
    // agent, or one of ours.
    let could_matter = |bytes: Vec<u8>| {
        let text = String::from_utf8_lossy(&bytes);
        text.contains("default") || text.contains(PREFIX) || text.contains(INCLUDE)
    };
    let values = node.pairs().iter().map(|(_, value)| value);
    let members = node.items().iter().chain(values);
    let mut files = members.filter_map(|member| member.get(INCLUDE).map(beside));
    Ok(files.find(|file| node.is_list() || read_named_file(file).map_or(true, could_matter)))
}
