//! Expands YAML's aliases and merge keys, within the limits of a file that spells all out.

use std::collections::{HashMap, HashSet};

use super::{MAX_DEPTH, MAX_NODES, Node, Value};

#[derive(Default)]
pub(super) struct Anchors<'a> {
    by_id: HashMap<usize, Node<'a>>,
    /// The values copied so far. A long text counts as several.
    copied: usize,
}

impl<'a> Anchors<'a> {
    /// Takes a finished node, which lies `depth` levels down. `None` if that reaches a limit.
    pub fn finish(&mut self, mut node: Node<'a>, id: usize, depth: usize) -> Option<Node<'a>> {
        match &mut node.value {
            Value::Alias => {
                // An alias inside its own anchor finds nothing.
                let Some(anchored) = self.by_id.get(&id) else {
                    return Some(node);
                };
                self.copied += cost(anchored, depth)?;
                return (self.copied <= MAX_NODES).then(|| anchored.clone());
            }
            Value::Map(pairs) => merge(pairs),
            _ => {}
        }
        if id != 0 {
            self.copied += cost(&node, depth)?;
            self.by_id.insert(id, node.clone());
        }
        (self.copied <= MAX_NODES).then_some(node)
    }
}

/// `None` if the node would nest too deeply there.
fn cost(node: &Node<'_>, depth: usize) -> Option<usize> {
    if depth > MAX_DEPTH {
        return None;
    }
    let pairs = node.pairs().iter().flat_map(|(key, value)| [key, value]);
    let inner: Option<usize> = pairs
        .chain(node.items())
        .map(|child| cost(child, depth + 1))
        .sum();
    Some(1 + node.text().map_or(0, |text| text.len() / 32) + inner?)
}

/// A map's own keys win, and then those of the earlier merged map.
fn merge<'a>(pairs: &mut Vec<(Node<'a>, Node<'a>)>) {
    let is_merge_key = |key: &Node<'_>| matches!(&key.value, Value::Bare(key) if key == "<<");
    let merged: Vec<_> = pairs.extract_if(.., |(key, _)| is_merge_key(key)).collect();
    if merged.is_empty() {
        return;
    }
    let name = |key: &Node<'_>| key.text().map(str::to_owned);
    let mut known: HashSet<_> = pairs.iter().map(|(key, _)| name(key)).collect();
    for map in merged.iter().flat_map(|(_, value)| value.items_or_itself()) {
        let new = map
            .pairs()
            .iter()
            .filter(|(key, _)| known.insert(name(key)));
        pairs.extend(new.cloned());
    }
}
