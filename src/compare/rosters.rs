//! Everything that a signature on one roster approves beyond another.

use std::collections::{HashMap, HashSet};

use super::change::{Change, Effect, What};
use super::comparison::Comparison;
use crate::facts::{Key, Kind, Subject, Subjects, Topic};
use crate::report::Rule;
use crate::text::Spot;
use crate::trust::{POLICY_PATH, Roster};

impl<'a> Comparison<'a> {
    /// For holding something to what `roster` approved.
    pub fn under(roster: &'a Roster) -> Self {
        Self::new(&roster.policy, roster.coverage)
    }

    pub fn of_rosters(old: &'a Roster, new: &Roster) -> Self {
        if old.coverage < new.coverage {
            let mut narrowed = Roster {
                coverage: old.coverage,
                subjects: old.coverage.narrow(new.subjects.clone()),
                ..new.clone()
            };
            keep_sets(&mut narrowed.subjects, &old.subjects);
            return Self::of_upgrade(old, &narrowed, new);
        }
        let mut comparison = Self::under(old);
        let table = new
            .policy
            .table_of_floors()
            .or(old.policy.table_of_floors())
            .unwrap_or(POLICY_PATH);
        comparison.roles(
            old.subjects.of_kind(Kind::Role),
            new.subjects.of_kind(Kind::Role),
            table,
            Spot::START,
        );
        if let Some(path) = &new.policy.working_table {
            let in_working_table =
                |change: &&mut Change| change.key == Some(Key::of(Topic::TableEffort));
            comparison
                .changes
                .iter_mut()
                .filter(in_working_table)
                .for_each(|change| change.path.clone_from(path));
        }
        comparison.files(&old.subjects, &new.subjects);
        comparison
            .changes
            .retain(|change| !matches!(change.what, What::NewName(_)));
        comparison.policy(&old.policy, &new.policy);
        comparison.code(&old.subjects, &new.subjects);
        let adopted = new.legacy_packets.difference(&old.legacy_packets).count();
        if adopted > 0 {
            comparison.changes.push(Change::of_policy(
                What::LegacyPacketsAdded(adopted),
                Effect::Weaker,
            ));
        }
        let dropped = old.legacy_packets.difference(&new.legacy_packets).count();
        if dropped > 0 {
            comparison.changes.push(Change::of_policy(
                What::LegacyPacketsRemoved(dropped),
                Effect::Stronger,
            ));
        }
        if new.coverage < old.coverage {
            comparison.changes.push(Change::of_policy(
                What::Coverage {
                    from: old.coverage,
                    to: new.coverage,
                },
                Effect::Weaker,
            ));
        }
        comparison
    }

    /// `narrowed` says what `new` does, at the coverage of `old`. The rest of `new` is listed as
    /// newly covered.
    pub fn of_upgrade(old: &'a Roster, narrowed: &Roster, new: &Roster) -> Self {
        fn place(subject: &Subject) -> (Kind, Option<&str>, &str, &str) {
            (
                subject.kind,
                subject.client.map(|client| client.id),
                &subject.path,
                &subject.name,
            )
        }
        let mut comparison = Self::of_rosters(old, narrowed);
        comparison.changes.push(Change::of_policy(
            What::Coverage {
                from: old.coverage,
                to: new.coverage,
            },
            Effect::Stronger,
        ));
        let known: HashSet<_> = narrowed.subjects.all.iter().map(place).collect();
        let pinned = narrowed.subjects.contents(Kind::Code);
        for subject in &new.subjects.all {
            // Format 1 takes a lone carriage return for a line end, so nobody has approved one.
            if subject.kind == Kind::Code
                && pinned.get(subject.path.as_str()).copied() != subject.content()
            {
                comparison.note(
                    subject,
                    What::Covered(Box::new(subject.clone())),
                    Effect::Unranked,
                );
                continue;
            }
            if let Some(digest) = subject
                .content()
                .filter(|_| subject.kind == Kind::Unreadable && !known.contains(&place(subject)))
            {
                let what = What::Unreadable {
                    flaw: new.subjects.flaws.get(&subject.path).cloned(),
                    digest,
                };
                comparison
                    .note(subject, what, Effect::Weaker)
                    .breaks(Rule::DefinitionUnreadable);
                continue;
            }
            let mut covered = subject.clone();
            if known.contains(&place(subject)) {
                covered.facts.retain(|key, fact| {
                    fact.items().is_some() || !old.coverage.holds(subject.kind, key)
                });
            }
            if !covered.facts.is_empty() || !known.contains(&place(subject)) {
                comparison.note(subject, What::Covered(Box::new(covered)), Effect::Neutral);
            }
        }
        // A page among agents, or a link to another project's files, is no subject any more.
        let paths: HashSet<&str> = new
            .subjects
            .all
            .iter()
            .map(|subject| subject.path.as_str())
            .collect();
        for gone in narrowed
            .subjects
            .all
            .iter()
            .filter(|subject| !paths.contains(subject.path.as_str()))
        {
            comparison.note(gone, What::Uncovered, Effect::Neutral);
        }
        comparison
    }

    /// All that a first roster holds. It weakens nothing.
    pub fn of_first(roster: &Roster) -> Vec<Change> {
        let mut changes = Comparison::of_rosters(
            &Roster::blank(roster.policy.clone(), roster.coverage),
            roster,
        )
        .finish();
        changes
            .iter_mut()
            .for_each(|change| change.effect = Effect::Neutral);
        changes
    }
}

/// The two formats digest a hook or a server in different ways, so one that both rosters have cannot
/// be compared. It is listed as newly covered.
fn keep_sets(new: &mut Subjects, old: &Subjects) {
    let old: HashMap<_, _> = old
        .agents()
        .map(|agent| ((&agent.path, &agent.name.value), agent))
        .collect();
    for agent in &mut new.all {
        let Some(own) = old.get(&(&agent.path, &agent.name.value)).copied() else {
            continue;
        };
        for (key, fact) in agent
            .facts
            .iter_mut()
            .filter(|(_, fact)| fact.items().is_some())
        {
            if let Some(signed) = own.facts.get(key) {
                *fact = signed.clone();
            }
        }
    }
}
