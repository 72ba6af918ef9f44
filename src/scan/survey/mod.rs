//! Works out what there is to guard in a repository, beyond what its policy names.

mod layouts;
mod queues;
mod tables;

pub(crate) use tables::FoundTable;

use crate::error::Result;
use crate::harness::{Agents, Found};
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
    agent_files: Vec<Found>,
    pub agents: Agents,
}

impl<'a> Survey<'a> {
    pub fn of(source: &'a Source<'a>, policy: &'a Policy) -> Result<Self> {
        let agent_files = policy.search(None)?.files(source, &mut Vec::new())?;
        Ok(Self { source, policy, agents: Agents::read(source, &agent_files, &mut Vec::new())?, agent_files })
    }

    /// Shallowest first, less samples and what the policy ignores.
    fn find(&self, globs: &[&str]) -> Result<Vec<File>> {
        self.find_except(globs, &[FOREIGN, SAMPLES])
    }

    fn find_except(&self, globs: &[&str], skipped: &[&str]) -> Result<Vec<File>> {
        let skipped = Globs::new(self.policy.ignore.iter().map(String::as_str).chain(skipped.iter().copied()))?;
        let mut files = self.source.find(&Except(&Globs::new(globs)?, &skipped), &mut Vec::new())?;
        files.sort_by_key(|file| file.path.matches('/').count());
        Ok(files)
    }
}
