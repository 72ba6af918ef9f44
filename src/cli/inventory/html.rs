//! An inventory as one page that needs no other file. Its script only filters and sorts.

use std::cmp::Reverse;

use super::{capability_counts, headline, remarks, riskiest_first};
use crate::facts::Capability;
use crate::inventory::{Entry, Repository};
use crate::report::escape::html;
use crate::text::{joined, word_for};

const COLUMNS: [&str; 6] = ["Subject", "Repository", "Kind", "Client", "Model", "State"];

pub(super) fn page(all: &[Repository]) -> String {
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        headline = headline(all),
        counts = counts(all),
        remarks = notes(all),
        headers = headers(),
        rows = rows(all),
    )
}

fn counts(all: &[Repository]) -> String {
    let card = |(capability, count): (Capability, usize)| {
        let class = if count == 0 {
            "none"
        } else {
            class_of(capability)
        };
        format!(
            "<li class=\"{class}\" data-capability=\"{capability}\"><b>{count}</b> {}</li>\n",
            capability.in_words()
        )
    };
    capability_counts(all).map(card).concat()
}

fn class_of(capability: Capability) -> &'static str {
    match capability {
        Capability::PublicTrigger | Capability::Bypass => "high",
        Capability::Hooks | Capability::Shell => "medium",
        _ => "low",
    }
}

fn headers() -> String {
    let plain = COLUMNS.map(|name| format!("<th scope=\"col\">{name}</th>"));
    let grid = Capability::RISKIEST_FIRST.map(|own| {
        format!(
            "<th scope=\"col\" class=\"mark\" data-capability=\"{own}\" title=\"{}\">{own}</th>",
            own.in_words()
        )
    });
    plain.concat() + &grid.concat()
}

fn rows(all: &[Repository]) -> String {
    let mut entries = Vec::new();
    for repository in all {
        entries.extend(repository.subjects.iter().map(|entry| (repository, entry)));
    }
    entries.sort_by_key(|(_, entry)| (Reverse(entry.risk()), entry.state));
    entries
        .into_iter()
        .map(|(repository, entry)| row(repository, entry))
        .collect()
}

fn row(repository: &Repository, entry: &Entry) -> String {
    let with_detail = |text: &str, detail: &str| match detail {
        "" => html(text),
        _ => format!("{} <small>{}</small>", html(text), html(detail)),
    };
    let state = word_for(entry.state);
    let path = if entry.path == entry.name {
        ""
    } else {
        &entry.path
    };
    let marks = Capability::RISKIEST_FIRST.map(|own| {
        if entry.capabilities.contains(&own) {
            let class = class_of(own);
            format!("<td class=\"mark {class}\" title=\"{own}\">●</td>")
        } else {
            "<td class=\"mark\"></td>".to_owned()
        }
    });
    format!(
        "<tr><th scope=\"row\">{}</th><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td class=\"{state}\">{}</td>{}</tr>\n",
        with_detail(&entry.name, path),
        with_detail(&repository.path, &joined(&entry.branches)),
        word_for(entry.kind),
        entry.harness.unwrap_or_default(),
        with_detail(
            entry.model.as_deref().unwrap_or_default(),
            entry.effort.as_deref().unwrap_or_default()
        ),
        with_detail(&state, &joined(&entry.rules)),
        marks.concat()
    )
}

/// Every repository, so that one with no subjects is seen to have been read.
fn notes(all: &[Repository]) -> String {
    let item = |repository: &Repository| {
        let state = match repository.error {
            Some(_) => "<span class=\"breach\">unknown</span>",
            None if repository.guarded => "<span class=\"signed\">guarded</span>",
            None => "not guarded",
        };
        let mut item = format!("<dt>{}: {state}</dt>", html(&repository.path));
        for remark in remarks(repository) {
            item += &format!("<dd>{}</dd>", html(&remark));
        }
        item + "\n"
    };
    riskiest_first(all).into_iter().map(item).collect()
}
