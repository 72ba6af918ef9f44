//! Prints the commits that weakened something, with like changes counted together.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::cli::console::Console;
use crate::compare::{Change, noun};
use crate::history::Weakening;
use crate::report::Report;
use crate::text::counted;

/// Up to this many like changes in one commit get a line each.
const MAX_APART: usize = 3;

pub(super) fn print(console: &Console, found: &[Weakening], total: usize, report: &mut Report) {
    let mut entries = Vec::new();
    for Weakening { commit, changes } in found {
        let time = jiff::Timestamp::from_second(commit.time).unwrap_or_default();
        console.answer(format!(
            "{:.12} {} {}: {}",
            commit.id.to_string(),
            time.strftime("%Y-%m-%d"),
            commit.author,
            commit.subject
        ));
        console.table("  ", &rows(changes));
        console.answer("");
        entries.push(json!({
            "commit": commit.id.to_string(),
            "time": time,
            "author": commit.author,
            "subject": commit.subject,
            "changes": changes,
        }));
    }
    console.answer(format!(
        "{} of {} weakened a role or widened an agent's power",
        found.len(),
        counted(total, "commit")
    ));
    let mut counts: BTreeMap<(&str, &str), (usize, BTreeSet<usize>)> = BTreeMap::new();
    for (index, Weakening { changes, .. }) in found.iter().enumerate() {
        for change in changes {
            let (count, commits) = counts
                .entry((kind_of(change), change.effect_in_words()))
                .or_default();
            *count += 1;
            commits.insert(index);
        }
    }
    let (mut table, mut listed) = (Vec::new(), Vec::new());
    for ((kind, effect), (count, commits)) in counts {
        table.push(vec![
            kind.to_owned(),
            effect.to_owned(),
            format!(
                "{} in {}",
                counted(count, "change"),
                counted(commits.len(), "commit")
            ),
        ]);
        listed.push(
            json!({ "kind": kind, "effect": effect, "changes": count, "commits": commits.len() }),
        );
    }
    console.table("  ", &table);
    report.detail("commits", entries);
    report.detail("commits_read", total);
    report.detail("counts", listed);
}

fn kind_of(change: &Change) -> &'static str {
    change.kind.map_or("policy", noun)
}

/// One change to many subjects is one row, and so are many changes to one list of a subject.
fn rows(changes: &[Change]) -> Vec<Vec<String>> {
    let (mut rows, mut apart) = (Vec::new(), Vec::new());
    for alike in grouped(changes.iter(), |change| {
        (change.kind, change.words().to_string())
    }) {
        if alike.len() > MAX_APART {
            let owners = some_of(&alike, |change| change.owner().to_owned());
            rows.push(row(
                alike[0],
                counted(alike.len(), kind_of(alike[0])),
                alike[0].words().to_string(),
                owners,
            ));
        } else {
            apart.extend(alike);
        }
    }
    for alike in grouped(apart.into_iter(), |change| {
        (
            change.owner().to_owned(),
            change.path.clone(),
            change.key.clone(),
        )
    }) {
        let size = if alike.len() > MAX_APART {
            alike.len()
        } else {
            1
        };
        for part in alike.chunks(size) {
            let words = some_of(part, |change| change.words().to_string());
            rows.push(row(
                part[0],
                part[0].owner().to_owned(),
                words,
                part[0].place().unwrap_or_default(),
            ));
        }
    }
    rows
}

fn row(change: &Change, owner: String, words: String, place: String) -> Vec<String> {
    vec![change.effect_in_words().to_owned(), owner, words, place]
}

fn grouped<'c, K: Ord>(
    changes: impl Iterator<Item = &'c Change>,
    key: impl Fn(&Change) -> K,
) -> Vec<Vec<&'c Change>> {
    let (mut groups, mut positions) = (Vec::<Vec<&Change>>::new(), BTreeMap::new());
    for change in changes {
        let position = *positions.entry(key(change)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(change);
    }
    groups
}

fn some_of(changes: &[&Change], name: impl Fn(&Change) -> String) -> String {
    let mut names: Vec<String> = changes
        .iter()
        .take(MAX_APART)
        .map(|change| name(change))
        .collect();
    if changes.len() > MAX_APART {
        names.push(format!("and {} more", changes.len() - MAX_APART));
    }
    names.join(", ")
}
