//! Fills in the keys that a policy leaves out, from what the repository holds.

use super::policy_text::path_value;
use crate::error::{Error, Result};
use crate::roles::RECORD_PATH;
use crate::source::Source;
use crate::text::joined;
use crate::tree::discover::{self, FoundTable};
use crate::trust::{POLICY_PATH, Policy};

/// What only a person can say.
pub(crate) trait Questions {
    /// Whether to guard a folder of agents that no client reads where it is.
    fn guards_folder(&self, folder: &str) -> Result<bool>;

    /// Whether to guard a file that binds roles to models.
    fn guards_registry(&self, path: &str) -> Result<bool>;

    /// The index of the one of `paths` that is `what`. `None` if nobody can be asked.
    fn which_table(&self, what: &str, paths: &[&str]) -> Result<Option<usize>>;
}

/// `written`, and what was found for each key that it does not state.
pub(super) fn complete(
    source: &Source<'_>,
    written: &Policy,
    states: impl Fn(&str) -> bool,
    questions: &dyn Questions,
    notes: &mut Vec<String>,
) -> Result<Policy> {
    let (tree, mut policy) = (discover::first_look(source, written)?, written.clone());
    let tables = discover::role_tables(source, &tree)?;
    if !states("roster") {
        let roster = choose(
            "roster",
            "the role table",
            tables.working_tables(policy.spec.as_ref()),
            questions,
        )?;
        match roster {
            Some(table) if tables.is_recorded(table) => {
                notes.push(format!(
                    "{} is the role table, since {RECORD_PATH} holds its hash",
                    table.path
                ));
            }
            Some(table) if tables.has_record() => {
                notes.push(format!(
                    "{RECORD_PATH} fits no table as it is now, and {} is taken for the role table",
                    table.path
                ));
            }
            _ => {}
        }
        policy.working_table = roster.map(|table| table.path.clone());
    }
    if !states("spec") {
        let spec = choose(
            "spec",
            "the table of floors",
            tables.specs(policy.working_table.as_ref()),
            questions,
        )?;
        policy.spec = spec.map(|table| table.path.clone());
    }
    if !states("tables") {
        for (path, layout) in [
            (&policy.spec, &mut policy.tables.spec),
            (&policy.working_table, &mut policy.tables.roster),
        ] {
            let Some(table) = tables.all.iter().find(|table| table.is_at(path.as_ref())) else {
                continue;
            };
            layout.role.clone_from(&table.role_column);
            if let Some(column) = &layout.role {
                notes.push(format!(
                    "{}: the `{column}` column names the roles; the policy records that under `tables`",
                    table.path
                ));
            }
        }
    }
    if !states("queues") && policy.working_table.is_some() {
        policy.queues = discover::queues(source, written)?;
    }
    // Settled packets alone would leave every task that can still run unchecked.
    if states("queues") && policy.queues.live.is_empty() && !policy.queues.settled.is_empty() {
        policy.queues.live = discover::queues(source, written)?.live;
    }
    if !states("definitions") {
        for layout in discover::other_layouts(source, written, &tree.agent_files)? {
            if !questions.guards_folder(&layout.folder)? {
                continue;
            }
            let mut note = format!(
                "the agents in {}/ are guarded too, by `definitions` in the policy",
                layout.folder
            );
            if !layout.is_whole() {
                note += "; the folder holds other files as well, so a new agent there may need a glob of its own";
            }
            notes.push(note);
            policy.definitions.extend(layout.globs);
        }
    }
    if !states("registries") {
        for registry in discover::registries(source, written)? {
            if questions.guards_registry(&registry.file)? {
                notes.push(format!(
                    "the roles in {} are guarded too, by `registries` in the policy",
                    registry.file
                ));
                policy.registries.push(registry);
            }
        }
    }
    Ok(policy)
}

fn choose<'t>(
    key: &str,
    what: &str,
    candidates: Vec<&'t FoundTable>,
    questions: &dyn Questions,
) -> Result<Option<&'t FoundTable>> {
    if candidates.len() <= 1 {
        return Ok(candidates.first().copied());
    }
    let paths: Vec<&str> = candidates.iter().map(|table| table.path.as_str()).collect();
    if let Some(index) = questions.which_table(what, &paths)? {
        return Ok(candidates.get(index).copied());
    }
    let lines: Vec<String> = paths
        .iter()
        .map(|path| format!("`{key}: {}`", path_value(path)))
        .collect();
    Err(Error::new(format!(
        "each of {} holds a role table, and nothing says which is {what}",
        joined(&paths)
    ))
    .with_help(format!(
        "write one of these lines in {POLICY_PATH}, then run this again: {}",
        lines.join(" or ")
    )))
}
