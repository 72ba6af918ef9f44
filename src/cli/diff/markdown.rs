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
        let (reason, path) = (markdown(&file.reason), markdown(&file.path));
        rows.push(["**not read**", "", &reason, &path, ""].map(str::to_owned));
    }
    let columns = if approvals.is_some() { 5 } else { 4 };
    let mut text = title(changes, approvals.unwrap_or_default(), unread) + "\n\n";
    for (index, row) in rows.iter().enumerate() {
        let line = format!("| {} |\n", row[..columns].join(" | "));
        if text.len() + line.len() > MAX_BYTES {
            let left = rows.len() - index;
            return format!("{text}\n… and {left} more; `agentguard diff` lists them all.\n");
        }
        text += &line;
    }
    text
}

fn title(changes: &[Change], approvals: &[Approval], unread: &[Unread]) -> String {
    let is_weaker = |change: &&Change| change.effect == Effect::Weaker;
    let weakenings = counted(changes.iter().filter(is_weaker).count(), "weakening");
    let changes = counted(changes.len(), "change");
    let mut title = format!("**agentguard:** {changes} in meaning, {weakenings}");
    let waits = |approval: &&Approval| !matches!(approval.state, State::Free | State::Approved);
    let waiting = approvals.iter().filter(waits).count();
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
    let mut words = markdown(&change.words().to_string());
    for fact in change.facts() {
        words += &format!("<br>{}", markdown(&fact));
    }
    [
        effect,
        markdown(change.role.as_deref().unwrap_or_default()),
        words,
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
    if let Some(names) = by {
        text += &format!(" by {}", markdown(&format!("{names:.200}")));
    }
    if let Some(reason) = reason {
        text += &format!(": {}", markdown(&format!("{reason:.1000}")));
    }
    text
}
