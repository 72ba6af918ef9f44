//! Works out what there is to guard in a repository, beyond what its policy names.

mod layouts;
mod queues;
mod registries;
mod tables;

pub(crate) use tables::FoundTable;

use std::borrow::Cow;

use super::Scan;
use crate::error::Result;
use crate::facts::{Coverage, Subjects};
use crate::readers::{Found, read_all};
use crate::report::Partial;
use crate::source::{Except, File, Globs, Source};
use crate::trust::Policy;

/// Other people's code.
const FOREIGN: &str = "**/{node_modules,vendor}/**";
/// Where a table, queue or agent is more likely a sample than the team's own.
const SAMPLES: &str = "**/{test,tests,fixtures,testdata,example,examples,templates}/**";

/// A survey only proposes. What is wrong with a file is reported once a policy guards it.
pub(crate) struct Survey<'a> {
    source: &'a Source<'a>,
    /// As much of it as is written so far.
    policy: &'a Policy,
    /// The files that are read as agents' already, and what they say.
    agent_files: Cow<'a, [Found]>,
    pub subjects: Cow<'a, Subjects>,
}

impl<'a> Survey<'a> {
    pub fn of(source: &'a Source<'a>, policy: &'a Policy) -> Result<Self> {
        let search = policy.search(Coverage::NEWEST, None)?;
        let agent_files = as_found(search.files(source)?);
        Ok(Self {
            source,
            policy,
            subjects: Cow::Owned(as_found(read_all(source, &agent_files, search.terms)?)),
            agent_files: Cow::Owned(agent_files),
        })
    }

    /// For a tree that has been read already, at the newest coverage.
    pub fn after(source: &'a Source<'a>, scan: &'a Scan<'a>) -> Self {
        Self {
            source,
            policy: scan.policy,
            agent_files: Cow::Borrowed(&scan.agent_files),
            subjects: Cow::Borrowed(&scan.subjects),
        }
    }

    /// As [`Self::other_layouts`], which needs none of `agent_files` to be read.
    pub fn layouts_beside(
        source: &'a Source<'a>,
        policy: &'a Policy,
        agent_files: &'a [Found],
    ) -> Result<Vec<layouts::OtherLayout>> {
        let survey = Self {
            source,
            policy,
            agent_files: Cow::Borrowed(agent_files),
            subjects: Cow::default(),
        };
        survey.other_layouts()
    }

    /// The policy with all that it lacks. Nobody can be asked, so of several tables the shallowest
    /// is taken.
    pub fn widened(&self) -> Result<Policy> {
        let mut policy = self.policy.clone();
        if policy.working_table.is_none() || policy.spec.is_none() {
            let tables = self.governing_tables()?;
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
        let layouts = self.other_layouts()?.into_iter();
        policy
            .definitions
            .extend(layouts.flat_map(|layout| layout.globs));
        policy.registries.extend(self.registries()?);
        Ok(policy)
    }

    /// Shallowest first, less samples and what the policy ignores.
    fn find(&self, globs: &[&str]) -> Result<Vec<File>> {
        self.find_except(globs, &[FOREIGN, SAMPLES])
    }

    fn find_except(&self, globs: &[&str], skipped: &[&str]) -> Result<Vec<File>> {
        let skipped = Globs::new(
            self.policy
                .ignore
                .iter()
                .map(String::as_str)
                .chain(skipped.iter().copied()),
        )?;
        let mut files = as_found(self.source.find(&Except(Globs::new(globs)?, skipped))?);
        files.sort_by_key(|file| file.path.matches('/').count());
        Ok(files)
    }
}

#[expect(
    clippy::disallowed_methods,
    reason = "a survey only proposes what to guard"
)]
fn as_found<T>(read: Partial<T>) -> T {
    read.despite_problems()
}
