//! Changes to agent definitions.

use std::collections::HashMap;

use super::{Comparison, Effect, Subject, paired};
use crate::facts::RoleId;
use crate::facts::model::{Assignment, Verdict};
use crate::harness::{Agents, Definition, Harness};
use crate::report::Rule;
use crate::text::Spot;

impl Agents {
    /// For each of `new`'s definitions, the index of the one here that it continues.
    pub fn counterparts(&self, new: &Self) -> Vec<Option<usize>> {
        let mut by_name: HashMap<(Harness, &str), Vec<usize>> = HashMap::new();
        for (index, old) in self.definitions.iter().enumerate() {
            by_name.entry((old.harness, &old.name)).or_default().push(index);
        }
        let closest_first: [fn(&Definition, &Definition) -> bool; 3] = [
            |old, new| old.scope == new.scope && old.path == new.path,
            |old, new| old.scope == new.scope,
            // No harness reads a glob's folders, so a move between them changes nothing.
            |old, new| old.is_under_glob() && new.is_under_glob(),
        ];
        let mut counterparts = vec![None; new.definitions.len()];
        for continues in closest_first {
            for (slot, definition) in counterparts.iter_mut().zip(&new.definitions).filter(|(slot, _)| slot.is_none()) {
                let Some(unclaimed) = by_name.get_mut(&(definition.harness, definition.name.as_str())) else {
                    continue;
                };
                let position = unclaimed.iter().position(|&old| continues(&self.definitions[old], definition));
                *slot = position.map(|position| unclaimed.remove(position));
            }
        }
        counterparts
    }
}

impl Comparison<'_> {
    pub fn agents(&mut self, old: &Agents, new: &Agents) {
        let counterparts = old.counterparts(new);
        let mut is_kept = vec![false; old.definitions.len()];
        counterparts.iter().flatten().for_each(|&index| is_kept[index] = true);
        let mut names = None;
        for (definition, counterpart) in new.definitions.iter().zip(counterparts) {
            let label = definition.label();
            let subject = Subject { role: Some(&label), path: &definition.path, anchor: definition.name.at.unquoted() };
            let before = counterpart.map(|index| &old.definitions[index]);
            let is_newly_named = before.is_none_or(|before| before.other_name != definition.other_name);
            let shadowed = is_newly_named
                .then(|| names.get_or_insert_with(|| Names::of(old, &is_kept)).shadowed_by(definition, before))
                .flatten();
            match (shadowed, before) {
                (Some(shadowed), _) => {
                    self.note(subject, Effect::Weaker, "definition", Some(&shadowed.path), Some(&definition.path))
                        .at(definition.name.at)
                        .breaks(
                            Rule::DefinitionShadowed,
                            format!("this file takes the name of {}, and may be loaded in its place", shadowed.path),
                        );
                }
                (None, Some(before)) => self.definition(subject, before, definition),
                (None, None) => {
                    self.note(subject, Effect::Neutral, "definition", None, Some(definition.runs_on.model_label()))
                        .breaks(Rule::DefinitionNew, format!("{label} is new, so it has no signed floor"));
                    self.privileges_of_new(subject, &definition.privileges);
                }
            }
        }
        for (gone, _) in old.definitions.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
            self.lost_definition(gone, old, new);
        }
        self.unreadable_files(old, new);
        self.settings(old, new);
    }

    fn definition(&mut self, subject: Subject<'_>, old: &Definition, new: &Definition) {
        self.assignment(subject, "", &old.runs_on, &new.runs_on);
        for (agent, before, after) in paired(&old.handoffs, &new.handoffs) {
            // A handoff that names no model leaves the choice to the agent that it goes to.
            let unpinned = Assignment::default();
            if let Some(after) = after {
                self.assignment(subject, &format!("{agent} handoff's "), before.unwrap_or(&unpinned), after);
            }
        }
        self.privileges(subject, new.harness, &old.privileges, &new.privileges);
    }

    fn lost_definition(&mut self, gone: &Definition, old: &Agents, new: &Agents) {
        let label = gone.label();
        let subject = Subject { role: Some(&label), path: &gone.path, anchor: Spot::START };
        let is_newly_unreadable =
            new.unreadable.get(&gone.path).is_some_and(|now| old.unreadable.get(&gone.path) != Some(now));
        let change = self.note(subject, Effect::Weaker, "definition", Some(gone.runs_on.model_label()), None);
        if new.notes.contains(&gone.path) {
            change.breaks(
                Rule::DefinitionUnreadable,
                format!("the file of {label} has no header, so the harness skips it"),
            );
        } else if !is_newly_unreadable {
            change.breaks(Rule::RoleMissing, format!("the signed definition {label} is gone, disabled or renamed"));
        }
    }

    fn unreadable_files(&mut self, old: &Agents, new: &Agents) {
        let accepted: Vec<_> = old.unreadable.values().collect();
        for (path, digest) in new.unreadable.iter().filter(|(_, digest)| !accepted.contains(digest)) {
            let flaw = new.flaws.get(path);
            let subject = Subject { anchor: flaw.map_or(Spot::START, |flaw| flaw.at), ..Subject::file(path) };
            let reason = flaw.map_or_else(|| digest.short(), |flaw| flaw.message.clone());
            self.note(subject, Effect::Weaker, "unreadable file", None, Some(&reason))
                .breaks(Rule::DefinitionUnreadable, reason);
        }
        for path in old.unreadable.keys().filter(|path| !new.unreadable.contains_key(*path)) {
            self.note(Subject::file(path), Effect::Neutral, "no longer unreadable", None, None);
        }
    }
}

/// The signed definitions that are still there, by each name that a harness would match.
struct Names<'a>(std::collections::BTreeMap<RoleId, Vec<&'a Definition>>);

impl<'a> Names<'a> {
    fn of(old: &'a Agents, is_kept: &[bool]) -> Self {
        let mut names = Self(Default::default());
        for (definition, _) in old.definitions.iter().zip(is_kept).filter(|(_, is_kept)| **is_kept) {
            names_of(definition).for_each(|name| names.0.entry(name).or_default().push(definition));
        }
        names
    }

    /// `own` is the signed definition that `new` continues, which it cannot shadow.
    fn shadowed_by(&self, new: &Definition, own: Option<&Definition>) -> Option<&'a Definition> {
        let names = names_of(new).skip(usize::from(own.is_some()));
        names.filter_map(|name| self.0.get(&name)).flatten().copied().find(|old| {
            let is_own = own.is_some_and(|own| std::ptr::eq(own, *old));
            !is_own
                && (old.harness == new.harness || undercuts_shared(new, old))
                && (old.scope == new.scope || is_project_inside(new, old))
        })
    }
}

fn names_of(definition: &Definition) -> impl Iterator<Item = RoleId> {
    [definition.role()].into_iter().chain(definition.other_name.as_ref().map(|name| RoleId::loosely(name)))
}

/// Copilot and Cursor also read Claude Code's folder, and prefer their own. Another vendor's model is no undercut.
fn undercuts_shared(new: &Definition, old: &Definition) -> bool {
    matches!((new.harness, old.harness), (Harness::Copilot | Harness::Cursor, Harness::ClaudeCode))
        && matches!(old.runs_on.judge(&new.runs_on.model, &[]), Verdict::Downgrade | Verdict::Unpinned)
}

/// A harness that is started in a subfolder prefers the definitions nearest to it.
fn is_project_inside(inner: &Definition, outer: &Definition) -> bool {
    let is_project = |definition: &Definition| definition.plugin().is_none() && !definition.is_under_glob();
    is_project(inner)
        && is_project(outer)
        && (outer.scope.is_empty() || inner.scope.starts_with(&format!("{}/", outer.scope)))
}
