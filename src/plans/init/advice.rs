//! Words a refusal of `init` for someone who has no chain yet, and so nothing signed and no `sign`.

use crate::facts::RoleId;
use crate::report::Finding;
use crate::roles::{RECORD_PATH, Table};
use crate::rules::{Family, Rule};
use crate::source::Source;
use crate::tree::Tree;
use crate::trust::POLICY_PATH;

const AGAIN: &str = "then run `agentguard init` again";

/// `floors` is the table that a person would edit to move a floor.
pub(super) fn reword(
    findings: &mut Vec<Finding>,
    tree: &Tree,
    floors: Option<&Table>,
    source: &Source<'_>,
) {
    let is_there = |path: &str| source.has(path).unwrap_or(true);
    // Warnings are about a roster that will now not be written.
    findings.retain(Finding::is_error);
    for finding in findings {
        (finding.label, finding.consent) = (None, None);
        let path = finding.path.clone().unwrap_or_default();
        let states_roles = tree.tables().any(|table| table.path == path)
            || tree.agent_files.iter().any(|found| found.file.path == path);
        let is_about_a_floor = finding.rule.family() == Family::Models
            || matches!(finding.rule, Rule::RoleMissing | Rule::RoleUnauthorized);
        match (finding.rule, floors) {
            (Rule::HashMissing, _) => {
                finding.help = format!("git ignores it: add `!{RECORD_PATH}` to .gitignore")
            }
            (_, Some(floors)) if is_about_a_floor && states_roles => {
                disagreement(finding, &path, floors)
            }
            (rule, _) if is_about_a_floor || rule.family() == Family::Packets => {
                finding.help =
                    "add `--adopt` to sign the packets that already exist as legacy".to_owned();
            }
            (Rule::TableUnreadable, _) if !is_there(&path) => {
                finding.help =
                    format!("correct its path in {POLICY_PATH}, or write the file; {AGAIN}");
            }
            _ => {}
        }
    }
}

/// Shows what each of the two files says, and both edits that would make them agree.
fn disagreement(finding: &mut Finding, path: &str, floors: &Table) {
    let role = finding.role.clone().unwrap_or_default();
    // A plugin's agent is `plugin:name`.
    let row = RoleId::loosely(role.rsplit(':').next().unwrap_or(&role))
        .find_in(&floors.roles)
        .map(|(_, row)| row);
    let there = row.map_or_else(
        || floors.path.clone(),
        |row| format!("{}:{}", floors.path, row.at.line),
    );
    let (message, edit) = match (
        finding.rule,
        finding.expected.as_deref(),
        finding.found.as_deref(),
    ) {
        (Rule::RoleMissing, floor, _) => (
            format!(
                "{there} gives {role} {}, and {path} has no row for it",
                floor.unwrap_or_default()
            ),
            format!("add the row to {path}, or delete it at {there}"),
        ),
        (Rule::RoleUnauthorized, _, found) => (
            format!(
                "{path} gives {role} {}, and {there} has no row for it",
                found.unwrap_or("a model")
            ),
            format!("add the row to {there}, or delete it from {path}"),
        ),
        (_, None, found) => {
            let (found, floor) = (
                found.unwrap_or_default(),
                row.map_or("", |row| row.models.label()),
            );
            (
                format!(
                    "{path} gives {role} the fallback {found}, and {there} gives it {floor} with no such fallback"
                ),
                format!("remove {found} from {path}, or list it as a fallback at {there}"),
            )
        }
        (_, Some(floor), found) => {
            let found = found.unwrap_or("no effort");
            (
                format!("{path} gives {role} {found}, and {there} gives it {floor}"),
                format!("write {floor} in {path}, or {found} at {there}"),
            )
        }
    };
    (finding.message, finding.help) = (message, format!("{edit}; {AGAIN}"));
}

/// A note for each file of role tables that also has rows with a model which are not read.
#[expect(clippy::disallowed_methods, reason = "only a note comes of it")]
pub(super) fn unread_rows(source: &Source<'_>, tree: &Tree) -> crate::error::Result<Vec<String>> {
    let policy = &tree.policy;
    let mut notes = Vec::new();
    for (path, table) in [
        (
            policy.working_table.as_deref().unwrap_or("AGENTS.md"),
            tree.working_table(),
        ),
        (
            policy.spec.as_deref().unwrap_or("SPEC.md"),
            tree.spec.as_ref(),
        ),
    ] {
        let Some((_, bytes)) = source.load(path)?.despite_problems() else {
            continue;
        };
        let rows = Table::rows_beside(table, &bytes);
        if !rows.is_empty() {
            notes.push(format!(
                "{path} names a model on {}, in no role table, so that is not guarded: a role's row belongs under `| Role | Model |`, with no blank line or comment above it",
                crate::text::joined(rows)
            ));
        }
    }
    Ok(notes)
}
