//! Skills, commands and CI steps that run as an agent. What they state beats the agent's own file,
//! so it must meet that agent's floor.

use super::change::Change;
use super::comparison::{Comparison, Pair};
use crate::facts::model::Models;
use crate::facts::{Key, RoleId, Subject, Subjects, Topic};
use crate::text::Located;

impl Comparison<'_> {
    /// `own` is the subject that `subject` continues.
    pub(super) fn fork(
        &mut self,
        own: Option<&Subject>,
        subject: &Subject,
        old: &Subjects,
        new: &Subjects,
    ) {
        let has_same_agent = own.is_some_and(|own| own.fork() == subject.fork());
        for agent in agents_of(subject, old, false) {
            for key in [Key::MODEL, Key::EFFORT, Key::TOOLS] {
                // What was signed for this very agent is a floor of its own.
                let was_signed =
                    has_same_agent && own.is_some_and(|own| own.facts.contains_key(&key));
                let pair = Pair::between(agent, subject, &key);
                if pair.new.is_some() && !was_signed {
                    self.hold_to(agent, pair, "runs");
                }
            }
        }
        // With no model of its own, it had that of the agent which it no longer names.
        let Some(own) = own.filter(|own| !has_same_agent && !own.facts.contains_key(&Key::MODEL))
        else {
            return;
        };
        let now = [subject]
            .into_iter()
            .chain(agents_of(subject, new, true))
            .find_map(|holder| holder.facts.get(&Key::MODEL));
        for agent in agents_of(own, old, true) {
            let mut now = now.cloned();
            // The other agent's model is written in another file.
            if !subject.facts.contains_key(&Key::MODEL) {
                now = now.map(|fact| {
                    Located::nowhere(Models::named(fact.word().unwrap_or_default()).into())
                });
            }
            self.hold_to(
                agent,
                Pair {
                    new: now.as_ref(),
                    ..Pair::between(agent, subject, &Key::MODEL)
                },
                "ran",
            );
        }
    }

    fn hold_to(&mut self, agent: &Subject, pair: Pair<'_>, verb: &str) {
        let mut changes = self.trial(|own| match pair.key.topic {
            Topic::Model => own.models(pair),
            Topic::Effort => own.effort(pair),
            _ => own.tools(pair),
        });
        let is_said = |new: &Change| {
            let mut own = self
                .changes
                .iter()
                .rev()
                .take_while(|old| old.path == new.path);
            own.any(|old| (&old.role, &old.key, old.rule) == (&new.role, &new.key, new.rule))
        };
        changes.retain(|change| change.is_breach() && !is_said(change));
        for mut change in changes {
            change.cautions.push(format!(
                "it {verb} as the agent {}, and is held to that agent's floor",
                agent.label()
            ));
            self.changes.push(change);
        }
    }
}

/// The agents that a subject's name for one could reach. With `is_certain`, only those that it does.
fn agents_of<'a>(subject: &Subject, all: &'a Subjects, is_certain: bool) -> Vec<&'a Subject> {
    let (Some(name), Some(client)) = (subject.fork(), subject.client) else {
        return Vec::new();
    };
    let loosely = RoleId::loosely(name);
    let is_loaded = |agent: &&Subject| {
        agent
            .client
            .is_some_and(|own| own == client || client.also_loads.contains(&own.id))
    };
    let is_named = |agent: &&Subject| {
        let names = [
            Some(agent.label()),
            Some(agent.name.value.clone()),
            agent.other_name().map(str::to_owned),
        ];
        names.iter().flatten().any(|own| {
            if is_certain {
                own == name
            } else {
                RoleId::loosely(own) == loosely
            }
        })
    };
    let mut agents: Vec<&Subject> = all.agents().filter(is_loaded).filter(is_named).collect();
    // Its own project's or plugin's agent wins over a namesake elsewhere.
    if !name.contains(':')
        && subject.plugin().is_none()
        && agents.iter().any(|agent| agent.scope == subject.scope)
    {
        agents.retain(|agent| agent.scope == subject.scope);
    }
    agents
}
