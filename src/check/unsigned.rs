//! Tells which facts of a tree came after the newest roster, with no need for a signature.

use std::collections::HashMap;

use crate::compare::{Change, ChangeKind, counterparts, skill_counterparts};
use crate::facts::{Key, Kind, Subject, Subjects, Topic};
use crate::trust::{Coverage, Roster};

pub(super) struct Unsigned<'a> {
    /// What was signed for each agent, by its path and name.
    agents: HashMap<(&'a str, String), &'a Subject>,
    /// What was signed for each skill and command, beside what it is now.
    skills: HashMap<(&'a str, String), [&'a Subject; 2]>,
    /// Whether the roster may be silent on anything in the tree.
    pub has_any: bool,
}

impl<'a> Unsigned<'a> {
    pub fn new(tree: &'a Subjects, signed: &'a Roster) -> Self {
        let (old, new): (Vec<_>, Vec<_>) =
            (signed.subjects.agents().collect(), tree.agents().collect());
        let mut unsigned = Self {
            agents: HashMap::new(),
            skills: HashMap::new(),
            has_any: signed.coverage < Coverage::NEWEST,
        };
        for (agent, counterpart) in new.iter().zip(counterparts(&old, &new)) {
            let own = counterpart.map(|index| old[index]);
            unsigned.has_any |=
                own.is_none_or(|own| agent.has(Topic::Effort) && !own.has(Topic::Effort));
            if let Some(own) = own {
                unsigned
                    .agents
                    .insert((agent.path.as_str(), agent.label()), own);
            }
        }
        let (old, new): (Vec<_>, Vec<_>) = (
            signed.subjects.skills_and_commands().collect(),
            tree.skills_and_commands().collect(),
        );
        for (skill, counterpart) in new.iter().zip(skill_counterparts(&old, &new)) {
            if let Some(index) = counterpart {
                unsigned
                    .skills
                    .insert((skill.path.as_str(), skill.label()), [old[index], skill]);
            }
        }
        unsigned
    }

    /// Whether the change is to one of those facts.
    pub fn includes(&self, change: &Change) -> bool {
        let place = (change.path.as_str(), change.owner().to_owned());
        match (change.kind, &change.key) {
            (Some(Kind::Agent), Some(key)) => self.agents.get(&place).is_none_or(|signed| {
                // An agent that was signed with no effort may always go back to none.
                let goes_to_none = matches!(change.what, ChangeKind::Value { to: None, .. });
                *key == Key::EFFORT && !signed.has(Topic::Effort) && !goes_to_none
            }),
            // All else that a skill has is held to the roster, which allows an unsigned one nothing.
            (Some(Kind::Skill | Kind::Command), Some(key))
                if [Key::MODEL, Key::EFFORT].contains(key) =>
            {
                // One that was signed with no model may always go back to none.
                self.skills
                    .get(&place)
                    .is_none_or(|[signed, now]| !signed.has(key.topic) && now.has(key.topic))
            }
            _ => false,
        }
    }
}
