//! Skills, commands and CI steps that run as an agent. A model, an effort or a list of tools that
//! such a subject states beats the agent's own file, and so must meet that agent's floor.

use super::change::Change;
use super::comparison::{Comparison, Pair};
use crate::facts::model::Models;
use crate::facts::{Key, RoleId, Subject, Subjects, Topic};
use crate::text::Located;

impl Comparison<'_> {
    /// `previous` is the subject that `subject` continues.
    pub(super) fn fork(
        &mut self,
        previous: Option<&Subject>,
        subject: &Subject,
        old: &Subjects,
        new: &Subjects,
    ) {
        let with_same_agent = previous.filter(|previous| previous.fork() == subject.fork());
        let loosely = |a: &str, b: &str| RoleId::loosely(a) == RoleId::loosely(b);
        for agent in agents_of(subject, old, loosely) {
            for key in [Key::MODEL, Key::EFFORT, Key::TOOLS] {
                // A value that was signed for a run as this very agent is a floor of its own.
                let was_signed = with_same_agent.is_some_and(|old| old.get(&key).is_some());
                let pair = Pair::between(agent, subject, &key);
                if pair.new.is_some() && !was_signed {
                    self.hold_to(agent, pair, "runs");
                }
            }
        }
        // A subject with no model of its own ran on the model of its agent. So naming another
        // agent, or none, must not lower the model.
        let Some(previous) = previous else { return };
        if with_same_agent.is_some() || previous.facts.contains_key(&Key::MODEL) {
            return;
        }
        let model = subject.facts.get(&Key::MODEL).cloned().or_else(|| {
            let agents = agents_of(subject, new, str::eq);
            let model = agents.iter().find_map(|agent| agent.get(&Key::MODEL))?;
            // The new agent's model is written in another file, so there is no line to point at.
            let models = Models::named(model.word().unwrap_or_default());
            Some(Located::nowhere(models.into()))
        });
        let key = Key::MODEL;
        for agent in agents_of(previous, old, str::eq) {
            let pair = Pair::between(agent, subject, &key);
            self.hold_to(agent, pair.with(pair.old, model.as_ref()), "ran");
        }
    }

    /// Notes each way in which `pair` breaches the floor of `agent`, unless that is noted already.
    fn hold_to(&mut self, agent: &Subject, pair: Pair<'_>, verb: &str) {
        let mut changes = self.trial(|comparison| match pair.key.topic {
            Topic::Model => comparison.models(pair),
            Topic::Effort => comparison.effort(pair),
            _ => comparison.tools(pair),
        });
        let is_noted = |new: &Change| {
            let latest = self.changes.iter().rev();
            let mut in_the_file = latest.take_while(|old| old.path == new.path);
            in_the_file
                .any(|old| (&old.role, &old.key, old.rule) == (&new.role, &new.key, new.rule))
        };
        changes.retain(|change| change.is_breach() && !is_noted(change));
        for mut change in changes {
            let name = agent.label();
            let note = format!("it {verb} as the agent {name}, and is held to that agent's floor");
            change.cautions.push(note);
            self.changes.push(change);
        }
    }
}

/// The agents that `subject` names as the one to run as. An exact `is_same_name` gives the agents
/// that the client is certain to reach, and a loose one also those that the client might reach.
fn agents_of<'a>(
    subject: &Subject,
    all: &'a Subjects,
    is_same_name: fn(&str, &str) -> bool,
) -> Vec<&'a Subject> {
    let (Some(name), Some(client)) = (subject.fork(), subject.client) else {
        return Vec::new();
    };
    let loads = |id: &str| id == client.id || client.also_loads.contains(&id);
    let is_loaded = |agent: &&Subject| agent.client_id().is_some_and(loads);
    let is_named = |agent: &&Subject| {
        let matches = |own: &str| is_same_name(own, name);
        matches(&agent.label()) || matches(&agent.name) || agent.other_name().is_some_and(matches)
    };
    let mut agents: Vec<&Subject> = all.agents().filter(is_loaded).filter(is_named).collect();
    // An agent of the subject's own project wins over a namesake elsewhere.
    if !name.contains(':')
        && subject.plugin().is_none()
        && agents.iter().any(|agent| agent.scope == subject.scope)
    {
        agents.retain(|agent| agent.scope == subject.scope);
    }
    agents
}
