//! The text of the files that `init` writes for people to keep.

use std::fmt::Write as _;

use crate::document::yaml;
use crate::model::Assignment;
use crate::roster::{Layout, Table};
use crate::text::{Flaw, Text, joined, line_end_of, splice};
use crate::trust::{Policy, PublicKey};

/// JSON strings are valid YAML, whatever they hold.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    format!("[{}]", joined(items.into_iter().map(|item| quoted(item))))
}

fn signers(name: &str, key: &PublicKey) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        && name != "null";
    format!("signers:\n  {}: [\"{key}\"]\n", if is_plain { name.to_owned() } else { quoted(name) })
}

/// A new policy file with what a survey can find, and the other keys there to be filled in.
pub(super) fn policy(policy: &Policy, signer: &str, key: &PublicKey) -> String {
    let mut text = String::from("# A change here takes effect once it is signed: `agentguard sign`.\nversion: 1\n");
    let plain = |path: &String| {
        if path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) { path.clone() } else { quoted(path) }
    };
    for (name, path) in [("spec", &policy.spec), ("roster", &policy.roster)] {
        text.extend(path.iter().map(|path| format!("{name}: {}\n", plain(path))));
    }
    let column = |name: &str, layout: &Layout| {
        layout.role.as_ref().map(|role| format!("  {name}: {{ role: {} }}\n", quoted(role)))
    };
    let tables: String =
        [column("spec", &policy.tables.spec), column("roster", &policy.tables.roster)].into_iter().flatten().collect();
    if !tables.is_empty() {
        let _ = write!(text, "tables:\n{tables}");
    }
    if policy.roster.is_some() {
        let _ = write!(
            text,
            "queues:\n  live: {}\n  settled: {}\n",
            list(&policy.queues.live),
            list(&policy.queues.settled)
        );
    }
    let _ = write!(
        text,
        "definitions: {}\nignore: {}\npin: []\n{}",
        list(&policy.definitions),
        list(&policy.ignore),
        signers(signer, key)
    );
    text + "threshold: 1\nprotected: []\nladders: []\nrules: {}\n"
}

/// A kept policy with this one signer in place of any others, and every other key as it was.
pub(super) fn with_sole_signer(
    bytes: &[u8],
    signer: &str,
    key: &PublicKey,
    resets_threshold: bool,
) -> Result<Vec<u8>, Flaw> {
    let text = Text::decode(bytes)?;
    let (source, line_end) = (text.as_str(), line_end_of(bytes));
    let documents = yaml::parse(&text, 0..source.len())?;
    let find = |name: &str| documents.iter().flat_map(|root| root.pairs()).find(|(key, _)| key.text() == Some(name));
    let block = signers(signer, key).replace('\n', line_end);
    let mut edits = vec![match find("signers") {
        Some((key, _)) => {
            let below = text.lines_in(text.next_line_start(key.range.start)..source.len());
            let last = below
                .take_while(|line| line.text.is_empty() || line.text.starts_with([' ', '\t', '}', '#']))
                .filter(|line| line.text.starts_with([' ', '\t', '}']))
                .last();
            (key.range.start..text.next_line_start(last.map_or(key.range.start, |line| line.start)), block)
        }
        None => (source.len()..source.len(), format!("{}{block}", if source.ends_with('\n') { "" } else { line_end })),
    }];
    edits
        .extend(find("threshold").filter(|_| resets_threshold).map(|(_, value)| (value.range.clone(), "1".to_owned())));
    Ok(splice(bytes, text.in_file(edits)))
}

/// `existing`, with a table of floors that says what the roster says today.
pub(super) fn spec(existing: Option<&[u8]>, roster: &Table) -> Vec<u8> {
    let mut rows: Vec<_> = roster.roles.iter().collect();
    rows.sort_by_key(|(_, row)| row.at);
    let cell = |text: String| if text.is_empty() { "—".to_owned() } else { text.replace('|', "\\|") };
    let mut section = String::from(
        "Each role's weakest allowed model, effort and fallbacks. A change here needs `agentguard sign`.\n\n\
         | Role | Model | Effort | Fallbacks |\n|---|---|---|---|\n",
    );
    for (role, row) in rows {
        let Assignment { model, effort, fallbacks, .. } = &row.value;
        let cells = [model.to_string(), joined(effort.as_deref()), joined(fallbacks.iter().map(|model| &model.value))]
            .map(cell);
        let _ = writeln!(section, "| {role} | {} |", cells.join(" | "));
    }
    match existing.filter(|bytes| !bytes.is_empty()) {
        None => format!("# Model floors\n\n{section}").into_bytes(),
        Some(bytes) => {
            let gap = if bytes.ends_with(b"\n") { "\n" } else { "\n\n" };
            [bytes, format!("{gap}## Model floors\n\n{section}").replace('\n', line_end_of(bytes)).as_bytes()].concat()
        }
    }
}
