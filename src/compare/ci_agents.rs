//! CI agents that come, go or change, and what their tokens may do.

use std::collections::HashMap;

use super::change::{Change, ChangeKind, Effect};
use super::comparison::{Comparison, Pair};
use super::counterparts::{counterparts, kept};
use crate::facts::{Key, Kind, Subject, Subjects, Topic};
use crate::rules::Rule;

/// Pairs that are tried, to find what a renamed step was called before.
const MAX_TRIALS: usize = 2000;

impl Comparison<'_> {
    pub(super) fn ci_agents(&mut self, old: &Subjects, new: &Subjects) {
        let (before, after): (Vec<_>, Vec<_>) = (
            old.of_kind(Kind::CiAgent).collect(),
            new.of_kind(Kind::CiAgent).collect(),
        );
        let counterparts = self.continued(&before, &after);
        for (gone, is_kept) in before.iter().zip(kept(before.len(), &counterparts)) {
            if !is_kept {
                self.note(
                    gone,
                    ChangeKind::Removed(Box::new((*gone).clone())),
                    Effect::Stronger,
                );
            }
        }
        for (agent, counterpart) in after.into_iter().zip(counterparts) {
            match counterpart.map(|index| before[index]) {
                Some(own) => {
                    self.subject(own, agent);
                    self.fork(Some(own), agent, old, new);
                }
                None => drop(
                    self.note(
                        agent,
                        ChangeKind::Added(Box::new(agent.clone())),
                        Effect::Weaker,
                    )
                    .breaks(Rule::PrivilegeWidened),
                ),
            }
        }
    }

    /// A step is known by its name. One that is renamed or renumbered continues a step that is
    /// gone, if it is no wider than that.
    fn continued(&mut self, before: &[&Subject], after: &[&Subject]) -> Vec<Option<usize>> {
        let by_name = counterparts(before, after);
        let job = |agent: &Subject| {
            Some((
                agent.path.clone(),
                agent.name.rsplit_once('#')?.0.to_owned(),
            ))
        };
        let mut lost: HashMap<_, isize> = HashMap::new();
        for (agents, step) in [(before, 1), (after, -1)] {
            for job in agents.iter().filter_map(|agent| job(agent)) {
                *lost.entry(job).or_default() += step;
            }
        }
        let may_have_moved = |agent: &Subject| job(agent).is_some_and(|job| lost[&job] != 0);
        let mut continued: Vec<_> = after
            .iter()
            .zip(&by_name)
            .map(|(agent, own)| own.filter(|_| !may_have_moved(agent)))
            .collect();
        let (mut is_kept, mut trials) = (kept(before.len(), &continued), 0..MAX_TRIALS);
        for (agent, slot) in after
            .iter()
            .zip(&mut continued)
            .filter(|(_, slot)| slot.is_none())
        {
            let mut gone = (0..before.len())
                .filter(|&index| !is_kept[index] && before[index].client == agent.client);
            let is_no_wider = |index: &usize| {
                trials.next().is_some()
                    && !self
                        .trial(|own| own.subject(before[*index], agent))
                        .iter()
                        .any(Change::is_breach)
            };
            *slot = gone.find(is_no_wider);
            if let Some(index) = *slot {
                is_kept[index] = true;
            }
        }
        let or_namesake = |(own, namesake): (Option<usize>, Option<usize>)| {
            own.or(namesake.filter(|&index| !is_kept[index]))
        };
        continued
            .into_iter()
            .zip(by_name)
            .map(or_namesake)
            .collect()
    }

    /// With no `permissions`, a token has the repository's default, which may be to read or to write.
    pub(super) fn token(&mut self, old: &Subject, pair: Pair<'_>) {
        let level = |subject: &Subject, default: u8| {
            let for_all = subject.get(&Key::new(Topic::Token, &["*"]));
            match subject
                .get(pair.key)
                .or(for_all)
                .and_then(|level| level.word())
            {
                None => 0,
                Some("default") if pair.key.name() == "id-token" => 0,
                Some("default") => default,
                Some("read") => 1,
                Some(_) => 3,
            }
        };
        if level(pair.subject, 2) > level(old, 1) {
            self.note_values(pair, Effect::Weaker)
                .breaks(Rule::PrivilegeWidened);
        } else if level(pair.subject, 2) < level(old, 1) {
            self.note_values(pair, Effect::Stronger);
        }
    }
}
