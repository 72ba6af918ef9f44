//! An inventory as one flat table: for a spreadsheet, or in Markdown.

use super::{capability_counts, headline, remarks, riskiest_first};
use crate::inventory::{Entry, Repository};
use crate::report::escape;
use crate::text::word_for;

const COLUMNS: [&str; 10] = [
    "repository",
    "kind",
    "harness",
    "name",
    "path",
    "model",
    "effort",
    "capabilities",
    "state",
    "branches",
];

fn cells(repository: &Repository, entry: &Entry) -> [String; 10] {
    [
        repository.path.clone(),
        word_for(entry.kind),
        entry.harness.unwrap_or_default().to_owned(),
        entry.name.clone(),
        entry.path.clone(),
        entry.model.clone().unwrap_or_default(),
        entry.effort.clone().unwrap_or_default(),
        Vec::from_iter(entry.capabilities.iter().map(word_for)).join(" "),
        word_for(entry.state),
        entry.branches.join(" "),
    ]
}

/// What could not be read has a row too, so that no count passes over it.
pub(super) fn csv(all: &[Repository]) -> String {
    let mut text = COLUMNS.join(",") + "\n";
    for repository in all {
        let other = |kind: &str, name: &str, path: &str| {
            [&repository.path, kind, "", name, path, "", "", "", "", ""].map(str::to_owned)
        };
        let (errors, subjects) = (repository.error.iter(), repository.subjects.iter());
        let mut rows = Vec::from_iter(errors.map(|error| other("error", error, "")));
        rows.extend(subjects.map(|entry| cells(repository, entry)));
        rows.extend(
            repository
                .unread
                .iter()
                .map(|path| other("unread", "", path)),
        );
        for row in rows {
            text += &(row.map(|cell| escape::csv(&cell)).join(",") + "\n");
        }
    }
    text
}

pub(super) fn markdown(all: &[Repository]) -> String {
    let mut text = format!("# Agent inventory\n\n{}\n\n", headline(all));
    for (capability, count) in capability_counts(all) {
        if count > 0 {
            text += &format!("- {count} {} (`{capability}`)\n", capability.in_words());
        }
    }
    for repository in riskiest_first(all) {
        text += &format!("\n## {}\n", escape::markdown(&repository.path));
        if repository.error.is_none() {
            text += if repository.guarded {
                "\nGuarded.\n"
            } else {
                "\nNot guarded.\n"
            };
        }
        if !repository.subjects.is_empty() {
            let columns = &COLUMNS[1..];
            text += &format!("\n| {} |\n", columns.join(" | "));
            text += &format!("|{}\n", "---|".repeat(columns.len()));
        }
        for entry in &repository.subjects {
            let row = cells(repository, entry).map(|cell| escape::markdown(&cell));
            text += &format!("| {} |\n", row[1..].join(" | "));
        }
        for (index, remark) in remarks(repository).iter().enumerate() {
            let gap = if index == 0 { "\n" } else { "" };
            text += &format!("{gap}- {}\n", escape::markdown(remark));
        }
    }
    text
}
