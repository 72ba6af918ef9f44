//! Tells which facts of a tree the roster lacks.

use std::collections::{HashMap, HashSet};

use crate::compare::{Change, What, counterparts, skill_counterparts};
use crate::facts::{Coverage, Key, Kind, Subject, Subjects, Topic};
use crate::report::Rule;
use crate::trust::Roster;

pub(super) struct Unsigned<'a> {
    signed: &'a Roster,
    /// What was signed for each agent, by its path and name.
    agents: HashMap<(&'a str, String), &'a Subject>,
    /// The same for each skill and command, beside what it is now.
    skills: HashMap<(&'a str, String), [&'a Subject; 2]>,
    /// In format 1: the path and the dotted key of each setting that is signed or would be.
    settings: HashSet<(&'a str, String)>,
    /// Whether the tree has an agent or an effort that the roster lacks.
    pub has_any: bool,
}

impl<'a> Unsigned<'a> {
    pub fn of(tree: &'a Subjects, signed: &'a Roster) -> Self {
        let (old, new): (Vec<_>, Vec<_>) =
            (signed.subjects.agents().collect(), tree.agents().collect());
        let mut unsigned = Self {
            signed,
            agents: HashMap::new(),
            skills: HashMap::new(),
            settings: HashSet::new(),
            has_any: false,
        };
        if signed.coverage == Coverage::One {
            for project in [tree, &signed.subjects]
                .into_iter()
                .flat_map(|all| all.of_kind(Kind::Project))
            {
                let keys = project
                    .facts
                    .keys()
                    .map(|key| (project.path.as_str(), key.path.join(".")));
                unsigned.settings.extend(keys);
            }
        }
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

    /// Whether the change is to a fact that the roster does not hold.
    pub fn includes(&self, change: &Change) -> bool {
        let coverage = self.signed.coverage;
        match (change.kind, &change.key) {
            (Some(Kind::Agent), Some(key)) => self.lacks_agent_fact(change, key),
            (Some(Kind::Agent), None) => coverage == Coverage::One,
            (Some(Kind::Project), Some(key)) => {
                let is_held = self
                    .settings
                    .contains(&(change.path.as_str(), key.path.join(".")));
                // Format 1 holds some switches, and refuses no change to them.
                let is_newer_rule = matches!(
                    change.rule,
                    Some(Rule::KeyUnsigned | Rule::PrivilegeWidened)
                );
                coverage == Coverage::One && (!is_held || is_newer_rule)
            }
            (Some(Kind::Unreadable), _) => {
                let mut signed = self.signed.subjects.of_kind(Kind::Unreadable);
                coverage == Coverage::One && !signed.any(|file| file.path == change.path)
            }
            (Some(Kind::Code), _) => true,
            (Some(Kind::Skill | Kind::Command | Kind::CiAgent), _) if coverage == Coverage::One => {
                true
            }
            // All else that a skill has is held to the roster, which allows an unsigned one nothing.
            (Some(Kind::Skill | Kind::Command), Some(key))
                if [Key::MODEL, Key::EFFORT].contains(key) =>
            {
                let signed = self
                    .skills
                    .get(&(change.path.as_str(), change.owner().to_owned()));
                // One that was signed with no model may always go back to none.
                signed.is_none_or(|[signed, now]| !signed.has(key.topic) && now.has(key.topic))
            }
            _ => false,
        }
    }

    fn lacks_agent_fact(&self, change: &Change, key: &Key) -> bool {
        let Some(signed) = self
            .agents
            .get(&(change.path.as_str(), change.owner().to_owned()))
        else {
            return true;
        };
        if *key == Key::EFFORT {
            // An agent that was signed with no effort may always go back to none.
            let goes_to_none = matches!(change.what, What::Value { to: None, .. });
            return !signed.has(Topic::Effort) && !goes_to_none;
        }
        !self.signed.coverage.holds(Kind::Agent, key)
    }
}
