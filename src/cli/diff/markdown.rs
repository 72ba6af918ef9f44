//! A diff as a table, for a pull request or a step summary.

use crate::compare::{Change, Effect};
use crate::history::approvals::{Approval, State};
use crate::report::Unread;
use crate::report::escape::markdown;
use crate::text::counted;

/// GitHub drops a step summary of more than 1 MiB.
const MAX_BYTES: usize = 900_000;

pub(super) fn table(
    changes: &[Change],
    approvals: Option<&[Approval]>,
    unread: &[Unread],
) -> String {
    if changes.is_empty() && unread.is_empty() {
        return "**agentguard:** no change in meaning.\n".to_owned();
    }
    let mut rows = vec![
        ["Effect", "Role", "Change", "File", "Approval"].map(str::to_owned),
        ["---"; 5].map(str::to_owned),
    ];
    for (index, change) in changes.iter().enumerate() {
        rows.push(row(change, approvals.map(|all| &all[index])));
    }
    for file in unread {
        rows.push([
            "**not read**".to_owned(),
            String::new(),
            markdown(&file.reason),
            markdown(&file.path),
            String::new(),
        ]);
    }
    let columns = if approvals.is_some() { 5 } else { 4 };
    let mut text = title(changes, approvals.unwrap_or_default(), unread) + "\n\n";
    for (index, row) in rows.iter().enumerate() {
        let line = format!("| {} |\n", row[..columns].join(" | "));
        if text.len() + line.len() > MAX_BYTES {
            return text
                + &format!(
                    "\n… and {} more; `agentguard diff` lists them all.\n",
                    rows.len() - index
                );
        }
        text += &line;
    }
    text
}

fn title(changes: &[Change], approvals: &[Approval], unread: &[Unread]) -> String {
    let weakenings = changes
        .iter()
        .filter(|change| change.effect == Effect::Weaker)
        .count();
    let mut title = format!(
        "**agentguard:** {} in meaning, {}",
        counted(changes.len(), "change"),
        counted(weakenings, "weakening")
    );
    let waiting = approvals
        .iter()
        .filter(|approval| ![State::Free, State::Approved].contains(&approval.state))
        .count();
    if waiting > 0 {
        title += &format!("; {} still to be signed", counted(waiting, "change"));
    }
    if !unread.is_empty() {
        title += &format!("; {} could not be read", counted(unread.len(), "file"));
    }
    title + "."
}

fn row(change: &Change, approval: Option<&Approval>) -> [String; 5] {
    let mut effect = change.effect_in_words().to_owned();
    if change.effect <= Effect::Unranked {
        effect = format!("**{effect}**");
    }
    let lines = [change.words().to_string()]
        .into_iter()
        .chain(change.facts());
    [
        effect,
        markdown(change.role.as_deref().unwrap_or_default()),
        lines
            .map(|line| markdown(&line))
            .collect::<Vec<_>>()
            .join("<br>"),
        markdown(&change.path),
        approval.map(describe).unwrap_or_default(),
    ]
}

fn describe(Approval { state, by, reason }: &Approval) -> String {
    let mut text = match state {
        State::Free => "free",
        State::Unsigned => "**needs a key**",
        State::Requested => "**requested**",
        State::Pending => "**awaits a co-signer**, signed",
        State::Approved => "approved",
    }
    .to_owned();
    text.extend(
        by.iter()
            .map(|names| format!(" by {}", markdown(&format!("{names:.200}")))),
    );
    text.extend(
        reason
            .iter()
            .map(|reason| format!(": {}", markdown(&format!("{reason:.1000}")))),
    );
    text
}
