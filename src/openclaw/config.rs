//! `openclaw.json`: what it holds, and the edits that change only what is ours.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::PREFIX;
use super::json_edit::{self, Edits, Fate};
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
pub(super) struct Entry {
    /// Null where only bindings name the agent.
    pub fields: Value,
    pub bindings: Vec<Value>,
}

pub(super) struct Config {
    path: PathBuf,
    /// Absent if there is no file yet.
    pub original: Option<Vec<u8>>,
    pub bytes: Vec<u8>,
    /// Everyone's, by id.
    pub agents: BTreeMap<String, Entry>,
    pub has_ownership: bool,
    uses_list: bool,
}

fn with_root<T>(
    path: &Path,
    bytes: &[u8],
    read: impl FnOnce(&Text<'_>, &Node<'_>) -> Result<T>,
) -> Result<T> {
    let text = Text::decode(bytes).map_err(|flaw| Error::of_flaw(path, flaw))?;
    read(
        &text,
        &json::parse(&text, Dialect::Relaxed).map_err(|flaw| Error::of_flaw(path, flaw))?,
    )
}

fn at<'a>(root: &'a Node<'a>, keys: &[&str]) -> Option<&'a Node<'a>> {
    keys.iter().try_fold(root, |node, key| node.get(key))
}

fn owner(binding: &Node<'_>) -> Option<String> {
    binding.get("agentId")?.text().map(str::to_owned)
}

impl Config {
    /// The old plugin's settings, in either place that it kept them.
    pub fn plugin_block(path: &Path) -> Result<Option<Value>> {
        let Some(bytes) = read_if_present(path)?
            .filter(|bytes| memchr::memmem::find(bytes, b"canonical-agents").is_some())
        else {
            return Ok(None);
        };
        let places: [&[&str]; 2] = [
            &["plugins", "canonical-agents"],
            &["plugins", "entries", "canonical-agents", "config"],
        ];
        with_root(path, &bytes, |_, root| {
            Ok(places
                .iter()
                .find_map(|keys| at(root, keys))
                .map(Node::to_json))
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
            let is_misshapen = [Some(root), root.get("agents"), entries]
                .into_iter()
                .flatten()
                .any(|node| !node.is_map());
            refuse_includes(path, root)?;
            if is_misshapen
                || [list, bindings]
                    .into_iter()
                    .flatten()
                    .any(|node| !node.is_list())
            {
                return refuse(
                    "it, `agents` and `agents.entries` must be objects, and `agents.list` and `bindings` arrays",
                );
            }
            if entries.is_some() && list.is_some() {
                return refuse("it has both `agents.entries` and `agents.list`");
            }
            let mut agents: BTreeMap<String, Entry> = BTreeMap::new();
            let listed = list
                .map_or(&[][..], Node::items)
                .iter()
                .filter_map(|entry| Some((entry.get("id")?.text()?, entry)));
            for (id, entry) in entries
                .map(Node::entries)
                .unwrap_or_default()
                .into_iter()
                .map(|(id, _, entry)| (id, entry))
                .chain(listed)
            {
                let mut fields = entry.to_json();
                fields
                    .as_object_mut()
                    .filter(|_| list.is_some())
                    .map(|fields| fields.remove("id"));
                agents.entry(id.to_owned()).or_default().fields = fields;
            }
            for (id, binding) in bindings
                .map_or(&[][..], Node::items)
                .iter()
                .filter_map(|binding| Some((owner(binding)?, binding)))
            {
                agents
                    .entry(id)
                    .or_default()
                    .bindings
                    .push(binding.to_json());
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

    pub fn ours(&self) -> impl Iterator<Item = &String> {
        self.agents.keys().filter(|id| id.starts_with(PREFIX))
    }

    /// Sets each agent, or removes it where there is no entry.
    pub fn update(&mut self, changes: &BTreeMap<String, Option<Entry>>) -> Result<()> {
        let differs = |id: &String, part: fn(&Entry, &Entry) -> bool| {
            let nothing = Entry::default();
            part(
                self.agents.get(id).unwrap_or(&nothing),
                changes[id].as_ref().unwrap_or(&nothing),
            )
        };
        let refitted: Vec<&String> = changes
            .keys()
            .filter(|id| differs(id, |old, new| old.fields != new.fields))
            .collect();
        let rerouted: Vec<&String> = changes
            .keys()
            .filter(|id| differs(id, |old, new| old.bindings != new.bindings))
            .collect();
        if !refitted.is_empty() {
            self.update_entries(&refitted, changes)?;
        }
        if !rerouted.is_empty() {
            let bindings = rerouted
                .iter()
                .flat_map(|id| &changes[*id])
                .flat_map(|entry| &entry.bindings);
            let added = bindings.map(|binding| (None, binding.clone())).collect();
            let is_rerouted = |binding: &Node<'_>| {
                owner(binding).is_some_and(|id| rerouted.binary_search(&&id).is_ok())
            };
            self.ensure(&[], "bindings", json!([]))?;
            self.edit(&["bindings"], |source, list| {
                json_edit::edit(
                    source,
                    list,
                    |_, binding| {
                        if is_rerouted(binding) {
                            Fate::Remove
                        } else {
                            Fate::Keep
                        }
                    },
                    added,
                )
            })?;
        }
        for (id, entry) in changes {
            match entry {
                Some(entry) => self.agents.insert(id.clone(), entry.clone()),
                None => self.agents.remove(id),
            };
        }
        Ok(())
    }

    fn update_entries(
        &mut self,
        ids: &[&String],
        changes: &BTreeMap<String, Option<Entry>>,
    ) -> Result<()> {
        let uses_list = self.uses_list;
        let written = |id: &str| {
            let mut fields = changes.get(id)?.as_ref()?.fields.clone();
            let object = fields.as_object_mut()?;
            if uses_list {
                object.insert("id".to_owned(), id.into());
            }
            Some(fields)
        };
        let is_new = |id: &&&String| {
            self.agents
                .get(**id)
                .is_none_or(|entry| entry.fields.is_null())
        };
        let added = ids
            .iter()
            .filter(is_new)
            .filter_map(|id| Some(((!uses_list).then(|| (*id).clone()), written(id)?)))
            .collect();
        let (key, empty) = if uses_list {
            ("list", json!([]))
        } else {
            ("entries", json!({}))
        };
        self.ensure(&[], "agents", json!({}))?;
        self.ensure(&["agents"], key, empty)?;
        let mut seen = HashSet::new();
        let fate = |key: Option<&str>, entry: &Node<'_>| match key
            .or_else(|| entry.get("id")?.text())
            .map(str::to_owned)
        {
            Some(id) if ids.binary_search(&&id).is_ok() => written(&id)
                .filter(|_| seen.insert(id))
                .map_or(Fate::Remove, Fate::Replace),
            _ => Fate::Keep,
        };
        self.edit(&["agents", key], |source, container| {
            json_edit::edit(source, container, fate, added)
        })
    }

    pub fn set_ownership(&mut self, is_explicit: bool) -> Result<()> {
        self.has_ownership = is_explicit;
        if is_explicit {
            return self.ensure(&["agents"], "ownership", "explicit".into());
        }
        let fate = |key: Option<&str>, _: &Node<'_>| {
            if key == Some("ownership") {
                Fate::Remove
            } else {
                Fate::Keep
            }
        };
        self.edit(&["agents"], |source, agents| {
            json_edit::edit(source, agents, fate, Vec::new())
        })
    }

    fn ensure(&mut self, parent: &[&str], key: &str, value: Value) -> Result<()> {
        self.edit(parent, |source, parent| match parent.get(key) {
            Some(_) => Edits::new(),
            None => json_edit::edit(
                source,
                parent,
                |_, _| Fate::Keep,
                vec![(Some(key.to_owned()), value)],
            ),
        })
    }

    fn edit(&mut self, keys: &[&str], edits: impl FnOnce(&str, &Node<'_>) -> Edits) -> Result<()> {
        self.bytes = with_root(&self.path, &self.bytes, |text, root| {
            let edits = at(root, keys)
                .map(|container| edits(text.as_str(), container))
                .unwrap_or_default();
            Ok(splice(&self.bytes, edits))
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
            return Err(Error::io(
                "edit",
                path,
                format_args!(
                    "`{}` comes from the $include of {}, which cannot be edited safely",
                    keys.join("."),
                    file.display()
                ),
            )
            .with_help("move that key into the main file; other includes can stay"));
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
    let included = node.get(INCLUDE).map_or(&[][..], |files| {
        if files.is_list() {
            files.items()
        } else {
            std::slice::from_ref(files)
        }
    });
    for file in included
        .iter()
        .map(|file| path.with_file_name(file.text().unwrap_or_default()))
    {
        let has_a_say =
            |_: &Text<'_>, root: &Node<'_>| {
                Ok(at(root, keys).is_some()
                    || included_source(&file, root, keys, depth + 1)?.is_some())
            };
        if depth > 10 || with_root(&file, &read_named_file(&file)?, has_a_say)? {
            return Ok(Some(file));
        }
    }
    match keys.split_first() {
        Some((key, rest)) => node
            .get(key)
            .map_or(Ok(None), |inner| included_source(path, inner, rest, depth)),
        // An included member could be a default agent, or one of ours.
        None => {
            let members = node
                .items()
                .iter()
                .chain(node.pairs().iter().map(|(_, member)| member));
            let mut files = members.filter_map(|member| {
                Some(path.with_file_name(member.get(INCLUDE)?.text().unwrap_or_default()))
            });
            let could_matter = |bytes: Vec<u8>| {
                ["default", PREFIX, INCLUDE]
                    .iter()
                    .any(|word| String::from_utf8_lossy(&bytes).contains(word))
            };
            Ok(files
                .find(|file| node.is_list() || read_named_file(file).map_or(true, could_matter)))
        }
    }
}
