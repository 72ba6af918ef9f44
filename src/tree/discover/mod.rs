//! Works out what there is to guard in a repository, beyond what its policy names. This only
//! proposes: what is wrong with a file is reported once a policy guards it.

mod layouts;
mod queues;
mod registries;
mod tables;

pub(crate) use layouts::other_layouts;
pub(crate) use queues::{packet_outside_queues, queues};
pub(crate) use registries::registries;
pub(crate) use tables::{FoundTable, role_tables};

use super::Tree;
use crate::error::Result;
use crate::report::Partial;
use crate::source::{Except, File, Globs, Source};
use crate::trust::Policy;

/// Other people's code.
const FOREIGN: &str = "**/{node_modules,vendor}/**";
/// Where a table, queue or agent is more likely a sample than the team's own.
const SAMPLES: &str = "**/{test,tests,fixtures,testdata,example,examples,templates}/**";

/// As much of the tree as can be read, for a policy that may not be complete yet.
pub(crate) fn first_look(source: &Source<'_>, policy: &Policy) -> Result<Tree> {
    Ok(as_found(Tree::read(source, policy, None)?))
}

/// The tree's policy with all that it lacks. Nobody can be asked, so of several tables the
/// shallowest is taken.
pub(crate) fn widened(source: &Source<'_>, tree: &Tree) -> Result<Policy> {
    let mut policy = tree.policy.clone();
    if policy.working_table.is_none() || policy.spec.is_none() {
        let tables = tables::governing_tables(source, tree)?;
        if policy.working_table.is_none()
            && let Some(table) = tables.working_tables(policy.spec.as_ref()).first()
        {
            policy.working_table = Some(table.path.clone());
            policy.tables.roster.role.clone_from(&table.role_column);
        }
        if policy.spec.is_none()
            && let Some(table) = tables.specs(policy.working_table.as_ref()).first()
        {
            policy.spec = Some(table.path.clone());
            policy.tables.spec.role.clone_from(&table.role_column);
        }
    }
    let layouts = other_layouts(source, &tree.policy, &tree.agent_files)?.into_iter();
    policy
        .definitions
        .extend(layouts.flat_map(|layout| layout.globs));
    policy.registries.extend(registries(source, &tree.policy)?);
    Ok(policy)
}

/// Shallowest first, less samples and what the policy ignores.
fn find(source: &Source<'_>, policy: &Policy, globs: &[&str]) -> Result<Vec<File>> {
    find_except(source, policy, globs, &[FOREIGN, SAMPLES])
}

fn find_except(
    source: &Source<'_>,
    policy: &Policy,
    globs: &[&str],
    skipped: &[&str],
) -> Result<Vec<File>> {
    let ignored = policy.ignore.iter().map(String::as_str);
    let skipped = Globs::new(ignored.chain(skipped.iter().copied()))?;
    let mut files = as_found(source.find(&Except(Globs::new(globs)?, skipped))?);
    files.sort_by_key(|file| file.path.matches('/').count());
    Ok(files)
}

#[expect(
    clippy::disallowed_methods,
    reason = "this only proposes what to guard"
)]
fn as_found<T>(read: Partial<T>) -> T {
    read.despite_problems()
}
