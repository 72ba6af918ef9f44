//! Agents that come, go, or take another's name.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{ChangeKind, Effect};
use super::comparison::Comparison;
use super::counterparts::{counterparts, kept};
use crate::facts::model::{Ranking, Verdict};
use crate::facts::{RoleId, Scope, Subject, Subjects};
use crate::rules::Rule;

impl Comparison<'_> {
    /// `broken` are the files that have their own finding for being unreadable.
    pub(super) fn agents(&mut self, old: &Subjects, new: &Subjects, broken: &BTreeSet<&str>) {
        let (before, after): (Vec<_>, Vec<_>) = (old.agents().collect(), new.agents().collect());
        let counterparts = counterparts(&before, &after);
        let is_kept = kept(before.len(), &counterparts);
        let mut gone: Vec<&Subject> = before
            .iter()
            .zip(&is_kept)
            .filter(|(_, is_kept)| !**is_kept)
            .map(|(agent, _)| *agent)
            .collect();
        let count = counterparts.iter().filter(|own| own.is_none()).count();
        let (mut names, mut newcomers) = (None, BTreeMap::new());
        for (agent, counterpart) in after.into_iter().zip(counterparts) {
            let own = counterpart.map(|index| before[index]);
            let mut shadowed = None;
            if own.is_none_or(|own| own.other_name() != agent.other_name()) {
                shadowed = names
                    .get_or_insert_with(|| Names::index(&before, &is_kept))
                    .shadowed_by(agent, own);
            }
            // Two agents that nobody has signed cannot share a name either.
            if own.is_none() && !matches!(agent.scope, Scope::Folder(_)) {
                let name = (
                    agent.client.map(|client| client.id),
                    &agent.scope,
                    RoleId::loosely(&agent.name),
                );
                shadowed = shadowed.or(newcomers.insert(name, agent));
            }
            if let Some(shadowed) = shadowed {
                let what = ChangeKind::Shadows {
                    path: shadowed.path.clone(),
                    subject: Box::new(agent.clone()),
                };
                self.note(agent, what, Effect::Weaker)
                    .at(agent.name.at)
                    .breaks(Rule::DefinitionShadowed);
            } else if own.is_none() && replaces_a_built_in(agent) {
                self.note(
                    agent,
                    ChangeKind::ReplacesBuiltIn(Box::new(agent.clone())),
                    Effect::Weaker,
                )
                .at(agent.name.at)
                .breaks(Rule::DefinitionShadowed);
            } else if own.is_none() {
                if !broken.contains(agent.path.as_str())
                    && let Some(old) = self.take_renamed(&mut gone, agent, count)
                {
                    self.rename(old, agent, Rule::DefinitionNew);
                    continue;
                }
                self.note(
                    agent,
                    ChangeKind::Added(Box::new(agent.clone())),
                    Effect::Neutral,
                )
                .breaks(Rule::DefinitionNew);
            }
            match own {
                Some(own) => self.subject(own, agent),
                None => self.privileges_of_new(agent),
            }
        }
        for gone in gone {
            let subject = Box::new(gone.clone());
            let (what, rule) = if new.notes.contains(&gone.path) {
                (
                    ChangeKind::HeaderLost(subject),
                    Some(Rule::DefinitionUnreadable),
                )
            } else {
                (
                    ChangeKind::Removed(subject),
                    (!broken.contains(gone.path.as_str())).then_some(Rule::RoleMissing),
                )
            };
            self.note(gone, what, Effect::Weaker)
                .at(crate::text::Spot::START)
                .breaks(rule);
        }
    }
}

/// The old agents that are still there, by each name that a client would match.
struct Names<'a>(BTreeMap<RoleId, Vec<&'a Subject>>);

impl<'a> Names<'a> {
    fn index(old: &[&'a Subject], is_kept: &[bool]) -> Self {
        let mut names = Self(BTreeMap::new());
        for (agent, _) in old.iter().zip(is_kept).filter(|(_, is_kept)| **is_kept) {
            names_of(agent).for_each(|name| names.0.entry(name).or_default().push(agent));
        }
        names
    }

    /// `own` is the agent that `new` continues, which it cannot shadow.
    fn shadowed_by(&self, new: &Subject, own: Option<&Subject>) -> Option<&'a Subject> {
        let names = names_of(new).skip(usize::from(own.is_some()));
        names
            .filter_map(|name| self.0.get(&name))
            .flatten()
            .copied()
            .find(|old| {
                let is_own = own.is_some_and(|own| std::ptr::eq(own, *old));
                // A client that is started in a subfolder prefers the agents nearest to it.
                let is_preferred = old.scope == new.scope || new.scope.is_within(&old.scope);
                !is_own
                    && is_preferred
                    && (old.client == new.client || undercuts_borrowed(new, old))
            })
    }
}

fn names_of(agent: &Subject) -> impl Iterator<Item = RoleId> {
    [RoleId::loosely(&agent.name)]
        .into_iter()
        .chain(agent.other_name().map(RoleId::loosely))
}

/// Some clients also load another's agents, and prefer their own. Another vendor's model is no
/// undercut.
fn undercuts_borrowed(new: &Subject, old: &Subject) -> bool {
    new.client
        .zip(old.client)
        .is_some_and(|(new, old)| new.also_loads.contains(&old.id))
        && matches!(
            old.models()
                .judge(&new.models().primary, Ranking::default()),
            Verdict::Downgrade | Verdict::Unpinned
        )
}

fn replaces_a_built_in(agent: &Subject) -> bool {
    let built_in = agent
        .client
        .map_or(&[][..], |client| client.built_in_agents);
    let is_taken = |name: RoleId| built_in.iter().any(|own| RoleId::loosely(own) == name);
    agent.scope.project().is_some() && names_of(agent).any(is_taken)
}
